"""SQLite as a store's database, in memory or in a file."""

import asyncio
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .database import POLL_SECONDS, Database, Statement

T = TypeVar("T")

_SLOWEST_VACUUM = 10 * 2**20  # in bytes a second
_FASTEST_WRITING = 10**7  # in pages a second, which is more than memory can be copied at


class Memory(Database):
    """SQLite with no file. It never waits, so it runs on the event loop.

    Closing it does nothing: the tasks stay for as long as the app does, which may start again.
    """

    location = "memory"

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._max_pages = 0  # until it has its tables
        self._has_room_until = 0.0
        self._lock = threading.Lock()  # a test client runs each request in a thread of its own

    async def create_tables(self, statements: list[str]) -> None:
        if not self._max_pages:
            self._connection = _connect(":memory:", owner=self)
            _create_tables(self._connection, statements)
            when_empty = self._number("PRAGMA page_count")
            self._max_pages = when_empty + self._max_bytes // self._number("PRAGMA page_size")

    async def read(self, sql: str, *values: Any) -> Sequence[Sequence[Any]]:
        with self._lock:
            return _read(self._connection, sql, values)

    async def write(self, *statements: Statement) -> list[int]:
        with self._lock:
            return _write(self._connection, statements)

    def is_full(self) -> bool:
        # Asking is slow beside a small send, so we wait until the room could have been used up.
        if (now := time.monotonic()) < self._has_room_until:
            return False
        room = self._max_pages - self._number("PRAGMA page_count")
        self._has_room_until = now + room / _FASTEST_WRITING
        return room < 0 and -room > self._number("PRAGMA freelist_count")

    def _number(self, sql: str) -> int:
        return int(self._connection.execute(sql).fetchone()[0])


class SqliteFile(Database):
    """A file that any number of processes share.

    SQLite lets one connection write at a time. Reads have a connection of their own, so that they
    go on while a write waits for its turn.
    """

    def __init__(self, path: str, timeout: float) -> None:
        self.location, self._timeout = path, timeout
        self._threads: list[_ConnectionThread] = []

    async def open(self) -> None:
        await self.close()
        with suppress(FileExistsError):  # it holds what callers said, and their webhooks' secrets
            os.close(os.open(self.location, os.O_CREAT | os.O_EXCL, 0o600))
        self._threads = [_ConnectionThread(self.location, self._timeout) for _ in range(2)]
        self._reader, self._writer = self._threads
        await self._writer.run(_read, "PRAGMA journal_mode = WAL")

    async def create_tables(self, statements: list[str]) -> None:
        await self._writer.run(_create_tables, statements)

    async def read(self, sql: str, *values: Any) -> Sequence[Sequence[Any]]:
        return await self._reader.run(_read, sql, values)

    async def write(self, *statements: Statement) -> list[int]:
        return await self._writer.run(_write, statements)

    async def erase_deleted_rows(self) -> None:
        # SQLite's `secure_delete` is not enough. It misses what was deleted while it was off, and
        # the copies that stay behind when rows move between pages.
        await self._writer.run(_read, "VACUUM")
        # The old pages stay until the write-ahead log has replaced them, which any reader delays.
        deadline = time.monotonic() + self._timeout
        while (await self._writer.run(_read, "PRAGMA wal_checkpoint(TRUNCATE)"))[0][0]:
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"The tasks are deleted, but another program is reading {self.location}, and "
                    "so their content is still in the file. Try again when it has finished."
                )
            await asyncio.sleep(POLL_SECONDS)

    async def close(self) -> None:
        threads, self._threads = self._threads, []
        for thread in threads:
            await thread.close()


class _ConnectionThread:
    """A connection to a file, and the thread that does its waiting."""

    def __init__(self, path: str, timeout: float) -> None:
        self._path, self._timeout = path, timeout
        self._connection = _connect(path, owner=self)
        self._thread = ThreadPoolExecutor(1, "a2a-wire-store")

    async def run(self, job: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(
            self._thread, self._retry_while_locked, time.monotonic(), job, arguments
        )

    def _retry_while_locked(self, asked: float, job: Callable[..., T], arguments: Any) -> T:
        while True:
            try:
                return job(self._connection, *arguments)
            except sqlite3.OperationalError as error:
                # The lock may be another worker's VACUUM, which takes longer on a larger file.
                limit = self._timeout + Path(self._path).stat().st_size / _SLOWEST_VACUUM
                if "locked" not in str(error) or time.monotonic() - asked > limit:
                    raise
            time.sleep(POLL_SECONDS)  # for some locks, SQLite does not wait at all

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._connection.close))
        self._thread.shutdown()


def _connect(path: str, owner: object) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=0.1, isolation_level=None, check_same_thread=False)
    weakref.finalize(owner, connection.close).atexit = False  # a mounted app is never closed
    # SQLite calls a deterministic function once for a statement, and can then use an index.
    connection.create_function("now_ms", 0, lambda: time.time_ns() // 10**6, deterministic=True)
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


def _read(connection: sqlite3.Connection, sql: str, values: Sequence[Any] = ()) -> list[Any]:
    return connection.execute(sql, values).fetchall()


def _write(connection: sqlite3.Connection, statements: Sequence[Statement]) -> list[int]:
    counts = []
    with connection:  # which rolls back after an error
        connection.execute("BEGIN IMMEDIATE")
        for sql, *values in statements:
            counts.append(connection.execute(sql, values).rowcount)
            if not counts[0]:
                break
        connection.execute("COMMIT")  # a cached statement, whereas `commit` compiles a new one
    return counts if counts[0] else []


def _create_tables(connection: sqlite3.Connection, statements: list[str]) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if not _read(connection, "PRAGMA table_info(a2a_format)"):
            for statement in statements:
                connection.execute(statement)
