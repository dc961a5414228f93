"""New, empty stores of each kind. PostgreSQL is among them when DATABASE_URL names a server."""

import os
from contextlib import asynccontextmanager
from uuid import uuid4

SERVER = os.environ.get("DATABASE_URL", "").replace("+psycopg", "")
STORES = ["memory", "sqlite", *(["postgresql"] if SERVER else [])]


async def on_server(sql, *values, url=SERVER):
    import asyncpg

    connection = await asyncpg.connect(url)
    try:
        return await connection.fetch(sql, *values)
    finally:
        await connection.close()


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
