"""The little that a store needs of a database, and SQLite's two ways to give it.

The statements are the same for every database. They mark values with `?`, and read the database's
own clock with `now_ms()`, so that workers whose clocks differ still agree about a lease.
"""

import asyncio
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ..._extras import needs_extra

T = TypeVar("T")
Statement = tuple[Any, ...]
"""The SQL, and then its values."""

PATIENCE_SECONDS = 20  # for a database that is locked or out of reach
_POLL_SECONDS = 0.05


class Database(Protocol):
    async def open(self, tables: list[str]) -> None:
        """Connect, and run these statements unless the table `a2a_format` exists."""

    async def read(self, sql: str, *values: Any) -> Sequence[Sequence[Any]]: ...

    async def write(self, *statements: Statement) -> list[int]:
        """How many rows each statement changed, all in one transaction.

        The first is the condition for the rest: if it changes no row, the result is empty.
        """

    def changes(self) -> AsyncGenerator[tuple[str, int] | None, None]:
        """Other workers' writes: a task's id and version, or None if any task may have changed."""

    def is_full(self) -> bool: ...

    async def close(self) -> None: ...


def database_at(url: str | None, max_memory_bytes: int) -> Database:
    if url is None:
        return Memory(max_memory_bytes)
    scheme, _, rest = str(url).partition("://")
    if scheme == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:"):
        return SqliteFile(str(Path(rest[1:]).resolve()))
    if scheme.partition("+")[0] in ("postgresql", "postgres"):  # SQLAlchemy's URLs name a driver
        with needs_extra("postgres"):
            from .postgres import Postgres
        return Postgres(f"postgresql://{rest}")
    # The URL is not quoted, since it may hold a password.
    raise ValueError('store is "sqlite:///tasks.db", "postgresql://...", or None for memory')


class _Sqlite:
    _connection: sqlite3.Connection

    async def _run(self, job: Callable[..., T], *arguments: Any) -> T:
        raise NotImplementedError

    async def read(self, sql: str, *values: Any) -> Sequence[Sequence[Any]]:
        return await self._run(lambda: self._connection.execute(sql, values).fetchall())

    async def write(self, *statements: Statement) -> list[int]:
        return await self._run(self._write, statements)

    async def changes(self) -> AsyncGenerator[None, None]:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            yield None

    def _write(self, statements: tuple[Statement, ...]) -> list[int]:
        counts = []
        with self._connection as connection:  # which commits, or rolls back
            connection.execute("BEGIN IMMEDIATE")
            for sql, *values in statements:
                counts.append(connection.execute(sql, values).rowcount)
                if not counts[0]:
                    return []
        return counts

    def _connect(self, path: str) -> None:
        self._connection = connection = sqlite3.connect(
            path, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, connection.close).atexit = False  # a mounted app is never closed
        connection.create_function("now_ms", 0, lambda: time.time_ns() // 10**6)
        connection.execute("PRAGMA foreign_keys = ON")

    def _create(self, tables: list[str]) -> None:
        with self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not connection.execute("PRAGMA table_info(a2a_format)").fetchall():
                for statement in tables:
                    connection.execute(statement)


class Memory(_Sqlite):
    """SQLite with no file. It never waits, so it runs on the event loop."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._max_pages = 0  # until it is open
        self._lock = threading.Lock()  # a test client runs each request in a thread of its own

    async def open(self, tables: list[str]) -> None:
        if not self._max_pages:
            self._connect(":memory:")
            self._create(tables)
            when_empty = self._number("PRAGMA page_count")
            self._max_pages = when_empty + self._max_bytes // self._number("PRAGMA page_size")

    async def _run(self, job: Callable[..., T], *arguments: Any) -> T:
        with self._lock:
            return job(*arguments)

    def is_full(self) -> bool:
        excess = self._number("PRAGMA page_count") - self._max_pages
        return excess > 0 and excess > self._number("PRAGMA freelist_count")

    def _number(self, sql: str) -> int:
        return int(self._connection.execute(sql).fetchone()[0])

    async def close(self) -> None:
        """The tasks stay for as long as the app does, which may be started again."""


class SqliteFile(_Sqlite):
    """A file that any number of processes share. One thread does the waiting for it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._thread: ThreadPoolExecutor | None = None

    async def open(self, tables: list[str]) -> None:
        await self.close()
        with suppress(FileExistsError):  # it holds what callers said, and their webhooks' secrets
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        self._connect(self._path)
        self._thread = ThreadPoolExecutor(1, "a2a-wire-store")
        await self._run(self._use_write_ahead_log)
        await self._run(self._create, tables)

    def _use_write_ahead_log(self) -> None:
        """Readers then never wait. SQLite does not wait its turn for this, as it does to write."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_SECONDS)

    async def _run(self, job: Callable[..., T], *arguments: Any) -> T:
        if self._thread is None:
            raise RuntimeError("the store is closed")
        return await asyncio.get_running_loop().run_in_executor(self._thread, job, *arguments)

    def is_full(self) -> bool:
        return False

    async def close(self) -> None:
        thread, self._thread = self._thread, None
        if thread is not None:
            await asyncio.wrap_future(thread.submit(self._connection.close))
            thread.shutdown()
