"""What each worker keeps doing while its store is open.

It renews the leases of its own tasks, and fails any task whose lease has run out, since that task's
worker must have died. It passes on other workers' changes, and deletes what is old.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from a2a_wire_pb import TaskState

from ...bindings import errors
from .._user_code import log
from .database import Database
from .records import Record
from .tasks import ROWS_AT_ONCE, STOPPED, Store, in_batches, lease_ms

ROUND_SECONDS = 4.0  # how often a worker renews its leases, and checks for those that ran out
_LOG_SECONDS = 15 * 60  # how long events are kept for slow subscribers
_DELETION_SECONDS = 24 * 3600  # how long every worker has to learn that an owner was deleted
_FETCH_SECONDS = 10  # for which a full memory store keeps an answer, while other tasks run
_DELIVERY_SECONDS = 4 * 3600  # how long expiry waits for notifications, which covers their retries
_DELETED_UNDELIVERED = "Task %s was deleted before its notifications could be delivered"


class Upkeep:
    def __init__(
        self, store: Store, expire_after: float | None, connect: Callable[[], Database] | None
    ) -> None:
        """`connect` makes another connection to the database, if workers can share it."""
        self._store, self._database = store, store.database
        self._expire_after, self._connect = expire_after, connect
        self._last_round = 0.0

    def jobs(self) -> list[Callable[[], Awaitable[None]]]:
        jobs: list[Callable[[], Awaitable[None]]] = [self._keep_leases, self._delete_what_is_old]
        if self._connect:
            jobs += [self._announce_other_workers_changes, self._renew_while_the_loop_is_blocked]
        return jobs

    async def _announce_other_workers_changes(self) -> None:
        async with aclosing(self._database.changes()) as changes:
            async for change in changes:
                if change is None:
                    await self._store.announce_versions()
                else:
                    self._store.announce(*change)

    # Leases

    async def _keep_leases(self) -> None:
        store = self._store
        while True:
            await self._renew(self._database)
            abandoned = await store.records("lease < now_ms()")
            # After a gap, the database or this machine was away, and the others need a round too.
            earlier, self._last_round = self._last_round, time.time()
            if self._last_round - earlier < 2 * ROUND_SECONDS:
                await asyncio.gather(*map(self._give_up, abandoned))
            await store.announce_deletions()
            await store.announce_versions()  # in case a notice was lost
            store.webhooks_due.put_nowait(None)
            await asyncio.sleep(ROUND_SECONDS)

    async def _renew(self, database: Database) -> None:
        renew = "UPDATE a2a_tasks SET lease = now_ms() + ? WHERE lease IS NOT NULL AND id IN ({})"
        held = [record.id for record in self._store.held.copy().values()]
        # Write even with no task. A worker that cannot write then has a gap in its rounds, and so
        # does not blame the others for leases that they could not renew.
        for marks, ids in in_batches(held or [""]):
            await database.write((renew.format(marks), lease_ms(), *ids))

    async def _renew_while_the_loop_is_blocked(self) -> None:
        """An async function that blocks the event loop must not make its worker seem dead."""

        async def renew() -> None:
            assert self._connect
            database = self._connect()
            try:
                await database.open()
                await self._renew(database)
            finally:
                await database.close()

        def stand_by() -> None:
            while not is_closed.wait(ROUND_SECONDS):
                if self._store.held and time.time() - self._last_round > 2 * ROUND_SECONDS:
                    with suppress(Exception):  # if the database is away, the loop reports it
                        asyncio.run(renew())

        is_closed = threading.Event()
        threading.Thread(target=stand_by, name="a2a-wire-leases", daemon=True).start()
        try:
            await asyncio.Event().wait()
        finally:
            is_closed.set()

    async def _give_up(self, record: Record) -> None:
        if record.state == TaskState.TASK_STATE_INPUT_REQUIRED:  # any worker can take the answer
            await self._store.save(record, keeps_lease=False)
        elif await self._store.end(record, TaskState.TASK_STATE_FAILED, STOPPED):
            log.warning("Task %s has failed, since its worker stopped", record.id)

    # Deleting

    async def _delete_what_is_old(self) -> None:
        while True:
            await self._complete_snapshots()
            await self._delete_old_events()
            if self._expire_after is not None:
                while await self._delete_oldest_tasks(
                    self._expire_after, _DELIVERY_SECONDS, ROWS_AT_ONCE
                ):
                    await asyncio.sleep(0)
            await self.make_room()
            forget = "DELETE FROM a2a_deletions WHERE deleted < ?"
            await self._database.write((forget, _microseconds_ago(_DELETION_SECONDS)))
            await asyncio.sleep(min(60, self._expire_after or 60))

    async def _delete_old_events(self) -> None:
        """Only those that a snapshot includes, and that no webhook is still owed."""
        delete = f"""DELETE FROM a2a_events WHERE (task_id, event_count) IN (
            SELECT e.task_id, e.event_count FROM a2a_events e JOIN a2a_snapshots s USING (task_id)
            WHERE written < now_ms() - ? AND e.event_count <= s.event_count AND NOT EXISTS (
                SELECT 1 FROM a2a_webhooks w
                WHERE w.task_id = e.task_id AND delivered < e.event_count)
            LIMIT {ROWS_AT_ONCE})"""
        while await self._database.write((delete, int(_LOG_SECONDS * 1000))):
            await asyncio.sleep(0)

    async def _complete_snapshots(self) -> None:
        """A cancel or a worker's death leaves events that no snapshot includes yet."""
        behind = """SELECT DISTINCT id FROM a2a_events e
            JOIN a2a_snapshots s USING (task_id) JOIN a2a_tasks ON id = e.task_id
            WHERE written < now_ms() - ? AND e.event_count > s.event_count AND lease IS NULL"""
        update = """UPDATE a2a_snapshots SET task = ?, event_count = ?
            WHERE task_id = ? AND event_count < ?"""
        for (task_id,) in await self._database.read(behind, int(_LOG_SECONDS * 1000)):
            with suppress(errors.TaskNotFoundError):  # it was deleted just now
                record, snapshot = await self._store.load(task_id)
                task, count = snapshot.task.SerializeToString(), record.event_count
                await self._database.write((update, task, count, task_id, count))
            await asyncio.sleep(0)

    async def make_room(self) -> bool:
        """Delete the oldest tasks from a full memory store. Says whether it now has room."""
        while self._database.is_full():
            # Running tasks must not push out an answer before its caller could fetch it. A webhook
            # gets as long, but no longer, or a dead one would keep everyone else's tasks out.
            age = _FETCH_SECONDS if self._store.held else 0
            if not await self._delete_oldest_tasks(age, _FETCH_SECONDS, 1):
                return False
        return True

    async def _delete_oldest_tasks(self, age: float, delivery_seconds: float, count: int) -> bool:
        """Delete up to `count` tasks that are `age` seconds old, and say whether there were any.

        A task whose function is running stays. One with undelivered notifications stays for
        `delivery_seconds` more, and is then logged.
        """
        is_owed = "EXISTS (SELECT 1 FROM a2a_webhooks WHERE task_id = t.id AND delivered < wanted)"
        oldest = f"""SELECT id, {is_owed} FROM a2a_tasks t
            WHERE lease IS NULL AND updated < ? AND (updated < ? OR NOT {is_owed})
            ORDER BY updated LIMIT {count}"""
        limit, owed_limit = _microseconds_ago(age), _microseconds_ago(age + delivery_seconds)
        tasks = {row[0]: row[1] for row in await self._database.read(oldest, limit, owed_limit)}
        for marks, ids in in_batches(list(tasks)):
            # A task may have been continued since it was read.
            delete = (
                f"DELETE FROM a2a_tasks WHERE lease IS NULL AND updated < ? AND id IN ({marks})"
            )
            if await self._database.write((delete, limit, *ids)):
                for task_id in filter(tasks.get, ids):
                    log.warning(_DELETED_UNDELIVERED, task_id)
        return bool(tasks)


def _microseconds_ago(seconds: float) -> int:
    return int(max(time.time() - seconds, 0) * 10**6)
