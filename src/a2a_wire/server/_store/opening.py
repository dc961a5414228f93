"""Finding a store's database, and checking at start-up that this agent can use it."""

from ..._extras import needs_extra
from .database import Database
from .records import key_of
from .sqlite import Memory, SqliteFile
from .tables import ADDED_IN_FORMAT_2, FORMAT, FORMAT_1
from .urls import read_postgres_url, read_sqlite_url

_ANOTHER_AGENT = (
    "it belongs to the agent {theirs}, and this agent's card is named {ours}. Two agents on one "
    "store would answer each other's questions, so give each its own file, database or schema. If "
    "the agent was only renamed, run this SQL on the store and start again: DELETE FROM a2a_agent"
)


def database_at(url: str | None, max_memory_bytes: int) -> Database:
    if url is None:
        return Memory(max_memory_bytes)
    scheme, _, rest = str(url).partition("://")
    kind = scheme.partition("+")[0]  # SQLAlchemy's URLs name a driver
    if kind == "sqlite" and rest.startswith("/") and "cipher" not in scheme:
        return SqliteFile(*read_sqlite_url(rest[1:]))
    if kind in ("postgresql", "postgres"):
        with needs_extra("postgres"):
            from .postgres import Postgres
        return Postgres(read_postgres_url(rest))
    # The URL is not quoted, since it may hold a password.
    raise ValueError('store is "sqlite:///tasks.db", "postgresql://...", or None for memory')


async def open_with_tables(database: Database, agent_name: str) -> None:
    try:
        await database.open()
        await _create_or_upgrade_tables(database)
        await _claim_for_agent(database, agent_name)
        return
    except Exception as error:
        reason = str(error).strip()
    # A driver's exception may carry its options, password and all, so it is not kept as the cause.
    raise RuntimeError(f"the store in {database.location} cannot be opened: {reason}")


async def _create_or_upgrade_tables(database: Database) -> None:
    await database.create_tables(FORMAT_1.split(";"))
    # Of several workers that start together, only the first finds the old version.
    upgrade = "UPDATE a2a_format SET version = 2 WHERE version = 1"
    await database.write((upgrade,), *((sql,) for sql in ADDED_IN_FORMAT_2.split(";")))
    ((found,),) = await database.read("SELECT version FROM a2a_format")
    if found != FORMAT:
        raise ValueError(f"it has format {found}, and this a2a-wire reads format {FORMAT}")


async def _claim_for_agent(database: Database, agent_name: str) -> None:
    ours = key_of(agent_name)
    await database.write(("INSERT INTO a2a_agent VALUES (1, ?) ON CONFLICT DO NOTHING", ours))
    for (theirs,) in await database.read("SELECT name FROM a2a_agent WHERE name != ?", ours):
        raise ValueError(_ANOTHER_AGENT.format(theirs=theirs, ours=ours))
