"""The little that a store needs of a database.

The statements are the same for every database. They mark values with `?`, and read the database's
own clock with `now_ms()`, so that workers whose clocks differ still agree about a lease.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from typing import Any

Statement = tuple[Any, ...]
"""The SQL, and then its values."""

Change = tuple[str, int] | None
"""A task's id and its new version, or None if any task may have changed."""

RETRY_SECONDS = 20  # for how long to keep trying a database that is locked or out of reach
POLL_SECONDS = 0.05


class Database:
    """Each kind of database overrides the first three methods, and any others that it needs."""

    location: str
    """The file or the host, for error messages. It never holds a password."""

    async def create_tables(self, statements: list[str]) -> None:
        """Run these statements, unless the table `a2a_format` exists."""
        raise NotImplementedError

    async def read(self, sql: str, *values: Any) -> Sequence[Sequence[Any]]:
        raise NotImplementedError

    async def write(self, *statements: Statement) -> list[int]:
        """How many rows each statement changed, all in one transaction.

        The first is the condition for the rest: if it changes no row, the result is empty.
        """
        raise NotImplementedError

    async def changes(self) -> AsyncGenerator[Change, None]:
        """What other workers write, from now on. By default, the caller has to poll."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            yield None

    async def wait_for_earlier_writes(self) -> None:
        """Return once every write of a task that began before our last write has ended."""

    async def erase_deleted_rows(self) -> None:
        """Remove what is left of deleted rows from the files, if they are ours to rewrite."""

    def is_full(self) -> bool:
        return False

    async def open(self) -> None: ...

    async def close(self) -> None: ...
