"""PostgreSQL as a store's database, through psycopg. It is imported only if an app names one.

Nothing here depends on a session's state, except listening for changes, so a pooler may give each
transaction to another session.
"""

import asyncio
import itertools
import random
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import lru_cache
from typing import Any

import psycopg

from .._user_code import log
from .database import POLL_SECONDS, Change, Database, Statement
from .postgres_pool import ATTEMPT_SECONDS, Connection, Pool, time_limit
from .urls import PostgresUrl

PROBE_SECONDS = 3.0  # with no notification for so long, a worker checks that they still reach it
# The first timeout makes the server release the locks of a worker that is frozen or cut off. The
# second keeps those who wait for such a lock from taking up all of their own worker's connections.
BEGIN = """BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '250ms'"""
_NOW = "(extract(epoch FROM statement_timestamp()) * 1000)::bigint"
# A new task needs no notification: nobody can be waiting for it yet.
_TRIGGER = """
CREATE OR REPLACE FUNCTION a2a_notify() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN PERFORM pg_notify('a2a_tasks', NEW.id || ' ' || NEW.version); RETURN NULL; END $$;
CREATE TRIGGER a2a_notify AFTER UPDATE OF version ON a2a_tasks
    FOR EACH ROW EXECUTE FUNCTION a2a_notify()
"""
_LIBPQ_OPTIONS = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
_AMBIGUOUS = (
    "the reason is left out, since it might quote a password. In a password or an option of the "
    "URL, write @ as %40, ? as %3F and & as %26"
)


class Postgres(Database):
    def __init__(self, url: PostgresUrl) -> None:
        given = url.options
        self._settings = {name: given[name] for name in given if name not in _LIBPQ_OPTIONS}
        self._options = _libpq_options(given, self._settings)
        host = given.get("host") or given.get("hostaddr") or "the default host"
        self.location = "PostgreSQL" if url.is_ambiguous else f"PostgreSQL at {host}"
        # After "?password=a&b=c", the server would complain of an unknown setting "b".
        may_be_cut_short = url.has_password_option and bool(self._settings)
        self._may_quote_password = url.is_ambiguous or may_be_cut_short

    async def open(self) -> None:
        self._pool = Pool(self._options)
        try:
            await self._pool.open()
        except Exception:
            if self._may_quote_password:
                raise ValueError(_AMBIGUOUS) from None
            raise
        is_in_force = "SELECT current_setting(?, true) = set_config(?, ?, true)"
        for name, value in self._settings.items() if self._pool.is_behind_pooler else ():
            if await self.read(is_in_force, name, name, value) != [(True,)]:
                raise ValueError(f"the pooler drops the URL's {name}=, so set it with ALTER ROLE")

    async def create_tables(self, statements: list[str]) -> None:
        exists = "SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = (current_schema, $1)"

        async def create(connection: Connection) -> None:
            await connection.execute(BEGIN)
            await connection.execute("SELECT pg_advisory_xact_lock(hashtext('a2a_format'))")
            if not (await connection.execute(exists, ["a2a_format"])).rowcount:
                await connection.execute(";".join([*statements, _TRIGGER]))
            await connection.commit()

        await self._pool.run(create)

    async def read(self, sql: str, *values: Any) -> Sequence[Sequence[Any]]:
        async def select(connection: Connection) -> list[Any]:
            return await (await connection.execute(_dialect(sql), values, binary=True)).fetchall()

        return await self._pool.run(select)

    async def write(self, *statements: Statement) -> list[int]:
        if combined := _as_one_statement(*(statement[0] for statement in statements)):
            values = [value for statement in statements for value in statement[1:]]
            return [1] * len(statements) if await self.read(combined, *values) else []

        async def transaction(connection: Connection) -> list[int]:
            cursor, counts = connection.cursor(), []
            await cursor.execute(BEGIN, prepare=False)
            for sql, *values in statements:
                counts.append((await cursor.execute(_dialect(sql), values)).rowcount)
                if not counts[0]:
                    break
            await connection.commit()
            return counts if counts[0] else []

        return await self._pool.run(transaction)

    async def wait_for_earlier_writes(self) -> None:
        writers = """SELECT virtualtransaction FROM pg_locks JOIN pg_database d ON d.oid = database
            WHERE datname = current_database() AND relation = 'a2a_tasks'::regclass
                AND mode = 'RowExclusiveLock'"""
        earlier = set(await self.read(writers))
        while earlier := earlier.intersection(await self.read(writers)):
            await asyncio.sleep(POLL_SECONDS)

    async def changes(self) -> AsyncGenerator[Change, None]:
        """Listen while notifications are known to arrive, and poll at all other times."""
        while True:
            if not self._pool.is_behind_pooler:  # or LISTEN would apply to someone else's session
                try:
                    async with aclosing(self._listen()) as changes:
                        async for change in changes:
                            yield change
                except psycopg.Error as error:
                    log.warning("Polling PostgreSQL for now, since listening failed: %s", error)
            for _ in range(round(PROBE_SECONDS / POLL_SECONDS)):
                yield None
                await asyncio.sleep(POLL_SECONDS)

    async def _listen(self) -> AsyncGenerator[Change, None]:
        """A silent connection looks like a quiet store, so after a quiet spell we send a probe.

        PostgreSQL wakes every listener for each notification. So one worker's probe serves them
        all, and spells differ in length, so that the workers do not all send one at once.
        """
        async with await self._pool.connect() as connection:
            with time_limit(connection, ATTEMPT_SECONDS):
                await connection.execute("LISTEN a2a_tasks; LISTEN a2a_probes")
            yield None  # for whatever changed before now
            quiet_spells = 0
            while quiet_spells < 2:
                if quiet_spells:
                    await self.read("SELECT pg_notify('a2a_probes', '')")
                quiet_spells += 1
                seconds = PROBE_SECONDS * random.uniform(0.5, 1)
                async with aclosing(connection.notifies(timeout=seconds)) as notifications:
                    async for channel, payload, _ in notifications:
                        quiet_spells = 0
                        if channel == "a2a_tasks":
                            task_id, _space, version = payload.rpartition(" ")
                            yield task_id, int(version)
        raise psycopg.OperationalError("a notification did not arrive")

    async def close(self) -> None:
        await self._pool.close()


def _libpq_options(given: dict[str, str], settings: dict[str, str]) -> dict[str, str]:
    options = {"connect_timeout": "10"}
    if "," in given.get("host", ""):  # of several hosts, take the primary
        options["target_session_attrs"] = "read-write"
    options |= {name: value for name, value in given.items() if name not in settings}
    # The server refuses a setting that it does not know, so a misspelt option is never ignored.
    for name, value in settings.items():
        escaped = re.sub(r"[\s\\]", r"\\\g<0>", f"{name}={value}")
        options["options"] = f"{options.get('options', '')} -c {escaped}"
    return options | {"client_encoding": "UTF8"}


@lru_cache(maxsize=256)
def _as_one_statement(first: str, *others: str) -> str | None:
    """Combine a write that only inserts rows, such as a new task, into one round trip from four.

    The result gives a row if the first insert did, and the others select their values from that.
    """
    if not first.startswith("INSERT"):
        return None
    parts = [f"inserted AS ({first} RETURNING 1)"]
    for number, sql in enumerate(others):
        insert = re.fullmatch(r"(INSERT INTO \w+) VALUES \(([?, ]+)\)(.*)", sql, re.DOTALL)
        if insert is None:
            return None
        into, values, on_conflict = insert.groups()
        parts.append(f"part_{number} AS ({into} SELECT {values} FROM inserted {on_conflict})")
    return f"WITH {', '.join(parts)} SELECT 1 FROM inserted"


@lru_cache(maxsize=256)
def _dialect(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).replace("now_ms()", _NOW)
