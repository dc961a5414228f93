"""New, empty stores of each kind, and other routes to PostgreSQL.

PostgreSQL is among the kinds when tests/recipes/with-postgres has set DATABASE_URL.
"""

import asyncio
import os
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest

from support.processes import free_port, serving

SERVER = os.environ.get("DATABASE_URL", "").replace("+psycopg", "")
STORES = ["memory", "sqlite", *(["postgresql"] if SERVER else [])]
on_postgres = pytest.mark.parametrize("store", STORES[2:], indirect=True)


async def on_server(sql, *values, url=SERVER):
    import psycopg

    connecting = psycopg.AsyncConnection.connect(
        url, autocommit=True, cursor_factory=psycopg.AsyncRawCursor
    )
    async with await connecting as connection:
        cursor = await connection.execute(sql, values or None)
        return await cursor.fetchall() if cursor.description else []


@asynccontextmanager
async def new_store(kind, folder):
    """What to pass as `store=`."""
    if kind != "postgresql":
        yield f"sqlite:///{folder}/tasks.db" if kind == "sqlite" else None
        return
    name = f"a2a_{uuid4().hex}"
    address, mark, query = SERVER.partition("?")
    await on_server(f"CREATE DATABASE {name}")
    try:
        yield f"{address.rpartition('/')[0]}/{name}{mark}{query}"
    finally:
        await on_server(f"DROP DATABASE {name} WITH (FORCE)")


def through(port, store):
    """The store's URL by way of a proxy or a pooler on loopback."""
    return f"postgresql://postgres@127.0.0.1:{port}/{_options(store)['dbname']}?gssencmode=disable"


def _options(store):
    from psycopg.conninfo import conninfo_to_dict

    return conninfo_to_dict(store)


@contextmanager
def pgbouncer(store):
    """The store's URL through PgBouncer in transaction mode, with few connections to share."""
    port = free_port()
    with TemporaryDirectory() as folder:
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n* = host={_options(store)['host']} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 8\n"
            "server_round_robin = 1\nignore_startup_parameters = options\n"
        )
        as_user = "--user nobody" if os.geteuid() == 0 else ""  # it refuses to run as root
        with serving("sh", "-c", f"exec pgbouncer {as_user} {settings}", port=port):
            yield through(port, store)


class Proxy:
    """A route to PostgreSQL whose connections can go silent, as when a firewall forgets them."""

    def __init__(self, store):
        self._store, self._writers, self._silent = store, [], set()
        self.silence_after = None  # these bytes reach the server, and then nothing comes back

    def silence_open_connections(self):
        self._silent.update(self._writers)

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = through(self._server.sockets[0].getsockname()[1], self._store)
        return self

    async def __aexit__(self, *error):
        self._server.close()
        for writer in self._writers:
            writer.close()

    async def _serve(self, from_client, to_client):
        path = f"{_options(self._store)['host']}/.s.PGSQL.5432"
        from_server, to_server = await asyncio.open_unix_connection(path)
        self._writers += [to_client, to_server]

        async def pass_on(reader, writer):
            with suppress(OSError):
                while data := await reader.read(2**16):
                    if writer not in self._silent:
                        writer.write(data)
                    if writer is to_server and self.silence_after and self.silence_after in data:
                        self.silence_after = None
                        self._silent.update([to_client, to_server])
            if writer not in self._silent:
                writer.close()

        await asyncio.gather(pass_on(from_client, to_server), pass_on(from_server, to_client))
