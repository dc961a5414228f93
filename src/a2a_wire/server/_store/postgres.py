"""PostgreSQL as a store's database, through asyncpg. It is imported only if an app names one."""

import asyncio
import itertools
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import asyncpg

from .._user_code import log
from .database import PATIENCE_SECONDS, Statement

T = TypeVar("T")

_MAX_CONNECTIONS = 4  # for one worker, beside the one that listens
_TIMEOUT_SECONDS = 10  # after which a silent connection counts as broken
_NOW = "(extract(epoch FROM statement_timestamp()) * 1000)::bigint"
# A new task needs no notice: nobody can be waiting for it yet.
_NOTIFY = """
CREATE OR REPLACE FUNCTION a2a_notify() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN PERFORM pg_notify('a2a_tasks', NEW.id || ' ' || NEW.version); RETURN NULL; END $$;
CREATE TRIGGER a2a_notify AFTER UPDATE OF version ON a2a_tasks
    FOR EACH ROW EXECUTE FUNCTION a2a_notify()
"""
_TEMPORARY = (
    OSError,
    asyncio.TimeoutError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.TooManyConnectionsError,
    asyncpg.TransactionRollbackError,
)


class Postgres:
    def __init__(self, url: str) -> None:
        self._url = url
        self._pool: Any = None

    async def open(self, tables: list[str]) -> None:
        self._pool = await asyncpg.create_pool(
            self._url,
            min_size=1,
            max_size=_MAX_CONNECTIONS,
            timeout=_TIMEOUT_SECONDS,
            command_timeout=PATIENCE_SECONDS,
            reset=_keep_session,
        )
        async with self._pool.acquire() as connection, connection.transaction():
            await connection.execute("SELECT pg_advisory_xact_lock(hashtext('a2a_format'))")
            exists = "SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = (current_schema, $1)"
            if not await connection.fetchval(exists, "a2a_format"):
                await connection.execute(";".join([*tables, _NOTIFY]))

    async def read(self, sql: str, *values: Any) -> Sequence[Sequence[Any]]:
        return list(await self._patiently(lambda each: each.fetch(_dialect(sql), *values)))

    async def write(self, *statements: Statement) -> list[int]:
        async def attempt(connection: Any) -> list[int]:
            counts = []
            async with connection.transaction(isolation="read_committed"):
                for sql, *values in statements:
                    outcome = await connection.execute(_dialect(sql), *values)  # as "UPDATE 1"
                    count = outcome.rpartition(" ")[2]
                    counts.append(int(count) if count.isdigit() else 0)
                    if not counts[0]:
                        return []
            return counts

        return await self._patiently(attempt)

    async def _patiently(self, attempt: Callable[[Any], Awaitable[T]]) -> T:
        """Try again on a new connection, which rides out a restart of the server."""
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.01
        while True:
            if self._pool is None:
                raise RuntimeError("the store is closed")
            try:
                async with self._pool.acquire(timeout=PATIENCE_SECONDS) as connection:
                    return await attempt(connection)
            except _TEMPORARY:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(pause)
            pause = min(2 * pause, 1.0)

    async def changes(self) -> AsyncGenerator[tuple[str, int] | None, None]:
        notices: asyncio.Queue[tuple[str, int] | None] = asyncio.Queue()
        listening = asyncio.create_task(self._listen(notices.put_nowait))
        try:
            while True:
                yield await notices.get()
        finally:
            listening.cancel()
            await asyncio.wait([listening])

    async def _listen(self, tell: Callable[[tuple[str, int] | None], None]) -> None:
        def on_notice(connection: Any, process: int, channel: str, payload: str) -> None:
            task_id, _, version = payload.rpartition(" ")
            tell((task_id, int(version)))

        while True:
            try:
                connection = await asyncpg.connect(self._url, timeout=_TIMEOUT_SECONDS)
                try:
                    await connection.add_listener("a2a_tasks", on_notice)
                    tell(None)  # whatever changed while nobody listened
                    await _until_broken(connection)
                finally:
                    connection.terminate()
            except (*_TEMPORARY, asyncpg.PostgresError) as error:
                log.warning("The connection that listens to PostgreSQL broke: %r", error)
            await asyncio.sleep(1)

    def is_full(self) -> bool:
        return False

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            with suppress(*_TEMPORARY):  # the pool then cuts its connections
                await asyncio.wait_for(pool.close(), _TIMEOUT_SECONDS)


async def _until_broken(connection: Any) -> None:
    closed = asyncio.Event()
    connection.add_termination_listener(lambda _: closed.set())
    while True:
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(closed.wait(), _TIMEOUT_SECONDS)
        await connection.execute("SELECT 1", timeout=_TIMEOUT_SECONDS)


async def _keep_session(connection: Any) -> None:
    """The statements change no settings, so the pool need not reset them after each."""


@lru_cache(maxsize=256)
def _dialect(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).replace("now_ms()", _NOW)
