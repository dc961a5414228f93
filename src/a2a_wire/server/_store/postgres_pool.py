"""Connections to PostgreSQL that ride out restarts, failovers and networks that go silent.

Each attempt at a job has a time limit. If it fails, its connection is closed, and so are the idle
ones, since they lead to the same server by the same route. The job is then tried on a new one.
"""

import asyncio
import math
import random
import socket
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.types.numeric import Int8BinaryDumper

from .database import RETRY_SECONDS

T = TypeVar("T")
Connection = psycopg.AsyncConnection[Any]

ATTEMPT_SECONDS = 4.0  # for a first attempt; later ones get longer, in case the job is just slow
_MAX_CONNECTIONS = 4  # for one worker, beside the one that listens
_CONFLICTS = (errors.LockNotAvailable, errors.DeadlockDetected, errors.SerializationFailure)
_TEMPORARY = (
    psycopg.OperationalError,  # which includes the conflicts
    errors.ReadOnlySqlTransaction,
    errors.IdleInTransactionSessionTimeout,
)


class Pool:
    def __init__(self, options: dict[str, Any]) -> None:
        """The options are libpq's."""
        self.is_behind_pooler = False
        self._options = options
        self._idle: list[Connection] = []
        self._slots = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._is_reachable, self._is_closed = True, False

    async def open(self) -> None:
        """This tries only once, so that a wrong URL stops the start at once."""
        self._idle.append(await self.connect())

    async def connect(self) -> Connection:
        """A new connection, which is not one of the pool's."""
        try:
            connection = await psycopg.AsyncConnection.connect(
                **self._options, autocommit=True, cursor_factory=psycopg.AsyncRawCursor
            )
        except psycopg.OperationalError:
            self._is_reachable = False
            raise
        self._is_reachable = True
        try:
            with time_limit(connection, ATTEMPT_SECONDS):
                row = await (await connection.execute("SELECT pg_backend_pid()")).fetchone()
        except BaseException:
            await connection.close()
            raise
        # A pooler such as PgBouncer greets us with a process id that it made up. It may give each
        # transaction to another process, which lacks the statements that we have prepared.
        self.is_behind_pooler = row != (connection.info.backend_pid,)
        connection.prepare_threshold = None if self.is_behind_pooler else 1
        connection.adapters.register_dumper(int, Int8BinaryDumper)  # as all our columns are
        return connection

    async def run(self, job: Callable[[Connection], Awaitable[T]]) -> T:
        deadline, seconds, pause = math.inf, ATTEMPT_SECONDS, 0.01
        while True:
            queued = time.monotonic()
            try:
                async with self._slots:
                    if not self._is_reachable and time.monotonic() - queued > RETRY_SECONDS:
                        raise ConnectionError("PostgreSQL is out of reach")
                    return await self._attempt(job, seconds)
            except _TEMPORARY as error:
                if not isinstance(error, _CONFLICTS):
                    await self._close_idle()
                # Count from the first failure, which may have come from a pause of this process.
                deadline = min(deadline, time.monotonic() + RETRY_SECONDS)
                if time.monotonic() >= deadline:
                    raise
            await asyncio.sleep(pause * random.uniform(0.5, 1))  # so that rivals do not meet again
            seconds, pause = min(2 * seconds, RETRY_SECONDS), min(2 * pause, 1.0)

    async def _attempt(self, job: Callable[[Connection], Awaitable[T]], seconds: float) -> T:
        if self._is_closed:
            raise RuntimeError("the store is closed")
        connection = self._idle.pop() if self._idle else await self.connect()
        try:
            with time_limit(connection, seconds):
                result = await job(connection)
        except BaseException:
            await connection.close()
            raise
        self._idle.append(connection)
        if self._is_closed:
            await self._close_idle()
        return result

    async def _close_idle(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    async def close(self) -> None:
        self._is_closed = True
        await self._close_idle()


@contextmanager
def time_limit(connection: Connection, seconds: float) -> Iterator[None]:
    """After that time, shut the socket, so that whatever waits on it gets `OperationalError`."""

    def shut_socket() -> None:
        with (
            suppress(OSError, psycopg.OperationalError),  # it has just been closed
            socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as duplicate,
        ):
            duplicate.shutdown(socket.SHUT_RDWR)

    timer = asyncio.get_running_loop().call_later(seconds, shut_socket)
    try:
        yield
    finally:
        timer.cancel()
