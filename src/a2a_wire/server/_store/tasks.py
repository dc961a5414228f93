"""Tasks in a database, which any number of workers share.

A task is a snapshot and a numbered log of the events since. Adding events costs only their size,
and a subscriber reads exactly those after the number that it has reached.

Every change is one transaction that applies only if the task's version is still the one that its
writer knows. That is the only lock, and so a terminal state never changes.

A worker that runs a task's function holds the task, with a lease that `upkeep.py` renews. It may
have streamed chunks that it has yet to store. So a cancel, or the answer to a question, first
recalls the task: it moves the version, and the worker, which can then write in no other way, stores
those chunks with `hand_over`.
"""

import asyncio
import json
import random
import re
import sys
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from typing import Any

from a2a_wire_pb import (
    ListTasksRequest,
    ListTasksResponse,
    StreamResponse,
    Task,
    TaskState,
    TaskStatus,
)

from ..._messages.content.events import TERMINAL
from ..._messages.content.messages import agent_message
from ..._messages.tasks.assembler import TaskAssembler
from ...bindings import errors
from .._results import Trimmer
from .database import Database, Statement
from .records import (
    DIRECT_ANSWER,
    Record,
    Snapshot,
    Webhook,
    hash_of_owner,
    key_of,
    microseconds_now,
    stamp,
)

LEASE_SECONDS = 20.0
RECALL_SECONDS = 2.0  # after which a worker that does not hand a task over loses it anyway
ROWS_AT_ONCE = 500
STOPPED = "The agent stopped before the task was done"
_SMALL_BYTES = 2**16  # larger tasks are read one at a time
_PAGE_SIZE = 50
_PAGE_BYTES = 3 * 2**20  # gRPC clients take 4 MiB by default
_DELETED = sys.maxsize  # as a version, it is newer than any that a watcher knows

_RECORD = """id, context_id, owner, is_private, created, state, updated, t.event_count, version,
    write_id, lease IS NOT NULL"""
_JOINED = "a2a_tasks t JOIN a2a_snapshots s ON task_id = id"
_write_ids = random.SystemRandom()

Watcher = Callable[[int], None]
"""Is called with a task's version when that changes, and at times when it has not."""


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.webhooks_due: asyncio.Queue[str | None] = asyncio.Queue()  # a task's id, or any task
        self.held: dict[Watcher, Record] = {}  # the tasks of this worker's running functions
        self._watchers: dict[str, set[Watcher]] = {}

    # Reading

    async def records(self, where: str, *values: Any) -> list[Record]:
        query = f"SELECT {_RECORD} FROM a2a_tasks t WHERE {where}"
        return [Record(*row) for row in await self.database.read(query, *values)]

    async def record(self, task_id: str, owner: str | None = None) -> Record:
        """A task of that owner, or of any."""
        if task_id.isprintable():
            for record in await self.records("id = ? AND state != 0", task_id):
                if owner in (None, record.owner):
                    return record
        raise errors.TaskNotFoundError

    async def load(self, task_id: str, owner: str | None = None) -> tuple[Record, Snapshot]:
        if task_id.isprintable():
            for row in await self._select("id = ? AND state != 0", task_id):
                if owner in (None, _record_in(row).owner):
                    return await self._assemble(row)
        raise errors.TaskNotFoundError

    async def notes(self, task_id: str) -> str:
        rows = await self.database.read("SELECT notes FROM a2a_notes WHERE task_id = ?", task_id)
        return rows[0][0] if rows else ""

    async def events(self, task_id: str, after: int, until: int) -> AsyncGenerator[bytes, None]:
        """The events with numbers above `after`, up to `until`."""
        from msgspec import msgpack

        query = """SELECT event_count, events FROM a2a_events
            WHERE task_id = ? AND event_count > ? ORDER BY event_count LIMIT 64"""
        while after < until:
            reached = after
            for last, batch in await self.database.read(query, task_id, after):
                events = msgpack.decode(batch)
                before = last - len(events)
                if not before <= after < until:
                    break
                for event in events[after - before : until - before]:
                    yield event
                after = min(last, until)
            if after == reached:
                await self.record(task_id)  # which raises if the whole task has been deleted
                raise errors.InternalError("The task's events have expired; get the task")

    async def page(self, owner: str | None, request: ListTasksRequest) -> ListTasksResponse:
        """The newest first. A page's token is the time and the id of its last task."""
        token = re.fullmatch(r"([0-9]{1,18}):([ -~]*)", request.page_token or f"{10**18 - 1}:")
        if token is None:
            raise errors.InvalidParamsError("pageToken: not a token that this agent gave")
        page = ListTasksResponse(page_size=request.page_size or _PAGE_SIZE)
        if owner is None:
            return page

        milliseconds = -(-request.status_timestamp_after.ToNanoseconds() // 10**6)  # rounded up
        where = f"updated >= ? AND state {'=' if request.status else '!='} ? AND "
        values: list[Any] = [milliseconds * 1000, request.status]
        where += "context = ?" if request.context_id else "owner = ?"
        values.append(key_of(owner, request.context_id) if request.context_id else owner)
        count = f"SELECT count(*) FROM a2a_tasks WHERE {where}"
        ((page.total_size,),) = await self.database.read(count, *values)

        where += " AND (updated, id) < (?, ?) ORDER BY updated DESC, id DESC LIMIT ?"
        rows = await self._select(where, *values, int(token[1]), token[2], page.page_size + 1)
        trimmer, size = Trimmer(request), 0
        for row in rows[: page.page_size]:
            with suppress(errors.TaskNotFoundError):  # it was deleted just now
                task = trimmer.trimmed((await self._assemble(row))[1].task)
                size += task.ByteSize()
                if page.tasks and size > _PAGE_BYTES:
                    break
                page.tasks.append(task)
            last = _record_in(row)
            page.next_page_token = "" if row is rows[-1] else f"{last.updated}:{last.id}"
        return page

    async def count_by_state(self) -> dict[TaskState.ValueType, int]:
        query = "SELECT state, count(*) FROM a2a_tasks WHERE state != 0 GROUP BY state"
        return {row[0]: row[1] for row in await self.database.read(query)}

    async def others_in_context(self, record: Record) -> list[Snapshot]:
        """The oldest first. A context that a stranger could guess has none."""
        where = "context = ? AND is_private = 1 AND id != ? ORDER BY created"
        rows = await self._select(where, record.context_key, record.id)
        return [(await self._assemble(row))[1] for row in rows]

    async def _select(self, where: str, *values: Any) -> Sequence[Sequence[Any]]:
        if_small = f"CASE WHEN length(task) <= {_SMALL_BYTES} THEN task END"
        query = f"SELECT {_RECORD}, s.event_count, follow_ups, {if_small} FROM {_JOINED}"
        return await self.database.read(f"{query} WHERE {where}", *values)

    async def _assemble(self, row: Sequence[Any]) -> tuple[Record, Snapshot]:
        if row[-1] is None:
            query = f"SELECT {_RECORD}, s.event_count, follow_ups, task FROM {_JOINED} WHERE id = ?"
            rows = await self.database.read(query, row[0])
            if not rows:
                raise errors.TaskNotFoundError
            row = rows[0]
        included, follow_ups, stored = row[-3:]
        record, task = _record_in(row), Task.FromString(stored)
        if included < record.event_count:
            assembler = TaskAssembler(task)
            try:
                async for event in self.events(record.id, included, record.event_count):
                    assembler.apply(StreamResponse.FromString(event))
            except errors.InternalError:  # a sweep may have just put them in a newer snapshot
                for newer in await self._select("id = ? AND s.event_count > ?", row[0], included):
                    return await self._assemble(newer)
                raise
            task = assembler.task or task
        return record, Snapshot(task, json.loads(follow_ups))

    # Writing

    async def save(
        self,
        record: Record,
        events: Sequence[bytes] = (),
        snapshot: Snapshot | None = None,
        *,
        keeps_lease: bool,
        has_status: bool = False,
        webhook: Webhook | None = None,
        notes: str | None = None,
    ) -> Record | None:
        """Store a change, and give the new record, or None if someone else has changed the task."""
        is_new, events_before = not record.version, record.event_count
        record = record._replace(
            event_count=events_before + len(events),
            version=record.version + 1,
            write_id=_new_id(),
            has_lease=keeps_lease,
        )
        statements = [_insert_row(record) if is_new else _update_row(record)]
        if snapshot is not None:
            statements.append(_put_snapshot(record, snapshot))
        if notes is not None:
            statements.append(_put_notes(record, notes))
        if webhook:
            statements.append(put_webhook(webhook, events_before))
        may_be_followed = webhook or not is_new  # nobody can have subscribed to a new task
        if events and may_be_followed:
            statements.append(_add_events(record, events))
        may_push = has_status and may_be_followed
        if may_push:
            wanted = "UPDATE a2a_webhooks SET wanted = ? WHERE task_id = ?"
            statements.append((wanted, record.event_count, record.id))

        counts = await self.database.write(*statements)
        if not counts and not await self._has_write(record):
            return None
        self.announce(record.id, record.version)
        if may_push and (not counts or counts[-1]):
            self.webhooks_due.put_nowait(record.id)
        return record

    async def _has_write(self, record: Record) -> bool:
        """If a connection broke during a commit, it was the second attempt that was refused."""
        return bool(await self.records("id = ? AND write_id = ?", record.id, record.write_id))

    async def end(self, record: Record, state: TaskState.ValueType, text: str = "") -> bool:
        """Give a task a terminal state that does not come from its function."""
        status = TaskStatus(state=state)
        stamp(status, record.updated // 1000)
        if text:
            context_id = record.context_id.decode()
            status.message.CopyFrom(agent_message(text, task_id=record.id, context_id=context_id))
        record, events = record.with_status(status), [record.status_event(status)]
        return bool(await self.save(record, events, keeps_lease=False, has_status=True))

    async def cancel(self, task_id: str, owner: str) -> bool:
        """Cancel a task, whoever works on it. Says whether it had not ended already."""
        while (record := await self.record(task_id, owner)).state not in TERMINAL:
            if record.is_held:
                await self.recall(record)
            elif await self.end(record, TaskState.TASK_STATE_CANCELED):
                return True
        return False

    async def recall(self, record: Record) -> None:
        """Take a task from the worker that holds it, unless its state has changed meanwhile."""
        held = "id = ? AND state = ? AND lease IS NOT NULL AND write_id > 0"
        ask = f"UPDATE a2a_tasks SET version = version + 1 WHERE {held}"
        if not await self.database.write((ask, record.id, record.state)):
            return
        asked = await self.record(record.id)
        self.announce(asked.id, asked.version)
        if asked.is_held and not await self.wait_until(
            asked.id, lambda now: now.write_id != asked.write_id, RECALL_SECONDS
        ):
            await self.hand_over(asked)

    async def hand_over(
        self, record: Record, chunks: Sequence[bytes] = (), notes: str | None = None
    ) -> Record:
        """A recalled task's last write by its worker. It applies unless another has written.

        The lease stays and runs out, so the task fails if whoever recalled it should die.
        """
        after = record._replace(event_count=record.event_count + len(chunks), write_id=-_new_id())
        update = """UPDATE a2a_tasks SET version = version + 1, event_count = ?, write_id = ?
            WHERE id = ? AND write_id = ?"""
        statements = [(update, after.event_count, after.write_id, record.id, record.write_id)]
        if chunks:
            statements.append(_add_events(after, chunks))
        if notes is not None:
            statements.append(_put_notes(after, notes))
        if not await self.database.write(*statements) and not await self._has_write(after):
            return record
        await self.announce_versions([record.id])
        return after

    async def tenants_of(self, name: str) -> list[str]:
        """Up to 20 tenants in which an owner of this name has anything stored. "" is no tenant.

        The `owner` column holds `key_of(tenant, name)`, such as `"shop"+"ada"`, so this looks for
        keys with that ending. It cannot find a key that was so long that `key_of` hashed it.
        """
        ending = f"+{key_of(name)}"
        query = """SELECT DISTINCT owner FROM a2a_tasks
            WHERE substr(owner, length(owner) + 1 - length(?)) = ? ORDER BY owner LIMIT 20"""
        rows = await self.database.read(query, ending, ending)
        return [json.loads(key.removesuffix(ending)) for (key,) in rows]

    async def delete_all_of(self, owner: str) -> int:
        """Delete an owner's tasks and direct answers, and say how many tasks there were."""
        # A function that has given no output has no row to delete. This note stops it, on any
        # worker, and keeps it from storing one.
        note = """INSERT INTO a2a_deletions VALUES (?, ?)
            ON CONFLICT (owner_hash) DO UPDATE SET deleted = excluded.deleted"""
        await self.database.write((note, hash_of_owner(owner), microseconds_now()))
        await self.database.wait_for_earlier_writes()  # which could not see the note
        deleted = 0
        while records := await self.records(f"owner = ? LIMIT {ROWS_AT_ONCE}", owner):
            ((marks, ids),) = in_batches([record.id for record in records])
            await self.database.write((f"DELETE FROM a2a_tasks WHERE id IN ({marks})", *ids))
            deleted += sum(record.state != DIRECT_ANSWER for record in records)
            await asyncio.sleep(0)
        await self.announce_deletions()
        await self.announce_versions()
        await self.database.erase_deleted_rows()
        return deleted

    # Waiting for changes

    async def follow(self, task_id: str, after: int) -> AsyncGenerator[StreamResponse, None]:
        """A task's events with numbers above `after`, as they are stored, until its end."""
        async with aclosing(self._changes_of(task_id)) as records:
            async for record in records:
                async for event in self.events(task_id, after, record.event_count):
                    yield StreamResponse.FromString(event)
                if record.state in TERMINAL:
                    return
                after = record.event_count

    async def wait_until(
        self, task_id: str, condition: Callable[[Record], bool], seconds: float
    ) -> Record | None:
        """A task's record as soon as it meets the condition, or None after that many seconds."""

        async def wait() -> Record:
            async with aclosing(self._changes_of(task_id)) as records:
                while not condition(record := await anext(records)):
                    pass
            return record

        try:
            return await asyncio.wait_for(wait(), seconds)
        except asyncio.TimeoutError:
            return None

    async def _changes_of(self, task_id: str) -> AsyncGenerator[Record, None]:
        """A task's record now, and again whenever it has changed."""
        changed, known_version = asyncio.Event(), 0

        def watcher(version: int) -> None:
            if version > known_version:
                changed.set()

        self._watch(task_id, watcher)
        try:
            while True:
                changed.clear()
                record = await self.record(task_id)
                known_version = record.version
                yield record
                await changed.wait()
        finally:
            self._unwatch(task_id, watcher)

    def hold(self, record: Record, watcher: Watcher) -> None:
        """Have a task's lease renewed, and be told of other writers, until `release`."""
        self.held[watcher] = record
        self._watch(record.id, watcher)

    def release(self, watcher: Watcher) -> None:
        if record := self.held.pop(watcher, None):
            self._unwatch(record.id, watcher)

    def _watch(self, task_id: str, watcher: Watcher) -> None:
        self._watchers.setdefault(task_id, set()).add(watcher)

    def _unwatch(self, task_id: str, watcher: Watcher) -> None:
        self._watchers[task_id].remove(watcher)
        if not self._watchers[task_id]:
            del self._watchers[task_id]

    def announce(self, task_id: str, version: int) -> None:
        for watcher in list(self._watchers.get(task_id, ())):
            watcher(version)

    async def announce_versions(self, task_ids: list[str] | None = None) -> None:
        """Tell watchers the stored version of these tasks, or of all that are watched."""
        for marks, ids in in_batches(task_ids or list(self._watchers)):
            query = f"SELECT id, version FROM a2a_tasks WHERE id IN ({marks})"
            versions = {row[0]: row[1] for row in await self.database.read(query, *ids)}
            for task_id in ids:
                for watcher in list(self._watchers.get(task_id, ())):
                    # A held task may have no row yet. `announce_deletions` covers those.
                    watcher(versions.get(task_id, 0 if watcher in self.held else _DELETED))

    async def announce_deletions(self) -> None:
        """Tell the functions that began before their owner's tasks were deleted."""
        if not self.held:
            return
        oldest = min(record.created for record in self.held.copy().values())
        query = "SELECT owner_hash, deleted FROM a2a_deletions WHERE deleted >= ?"
        if deleted := {row[0]: row[1] for row in await self.database.read(query, oldest)}:
            for watcher, record in self.held.copy().items():
                if record.created <= deleted.get(hash_of_owner(record.owner), 0):
                    watcher(_DELETED)


def _record_in(row: Sequence[Any]) -> Record:
    return Record(*row[: len(Record._fields)])


def _new_id() -> int:
    return _write_ids.getrandbits(62) + 1


def lease_ms() -> int:
    return int(LEASE_SECONDS * 1000)


def in_batches(ids: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The marks and the values for each `IN (...)`."""
    for start in range(0, len(ids), ROWS_AT_ONCE):
        batch = ids[start : start + ROWS_AT_ONCE]
        yield ", ".join("?" * len(batch)), batch


def _changing_columns(record: Record) -> tuple[int | None, ...]:
    lease = lease_ms() if record.has_lease else None
    return record.updated, record.state, record.event_count, record.version, record.write_id, lease


def _insert_row(record: Record) -> Statement:
    context = record.context_key
    fixed = [record.id, record.context_id, record.owner, context]
    if record.is_private:
        is_private = "1"
    else:  # a context is as private as its first task made it, even when that task has expired
        is_private = "coalesce((SELECT is_private FROM a2a_tasks WHERE context = ? LIMIT 1), 0)"
        fixed.append(context)
    insert = f"""INSERT INTO a2a_tasks
        SELECT ?, ?, ?, ?, {is_private}, ?, ?, ?, ?, ?, ?, now_ms() + ?
        WHERE NOT EXISTS (SELECT 1 FROM a2a_deletions WHERE owner_hash = ? AND deleted >= ?)
        ON CONFLICT DO NOTHING"""
    not_deleted = (hash_of_owner(record.owner), record.created)
    return (insert, *fixed, record.created, *_changing_columns(record), *not_deleted)


def _update_row(record: Record) -> Statement:
    update = """UPDATE a2a_tasks SET updated = ?, state = ?, event_count = ?, version = ?,
        write_id = ?, lease = now_ms() + ? WHERE id = ? AND version = ?"""
    return (update, *_changing_columns(record), record.id, record.version - 1)


def _put_snapshot(record: Record, snapshot: Snapshot) -> Statement:
    upsert = """INSERT INTO a2a_snapshots VALUES (?, ?, ?, ?) ON CONFLICT (task_id) DO UPDATE
        SET event_count = excluded.event_count, follow_ups = excluded.follow_ups,
            task = excluded.task"""
    follow_ups = json.dumps(snapshot.follow_ups) if snapshot.follow_ups else "[]"
    return (upsert, record.id, record.event_count, follow_ups, snapshot.task.SerializeToString())


def _put_notes(record: Record, notes: str) -> Statement:
    upsert = """INSERT INTO a2a_notes VALUES (?, ?)
        ON CONFLICT (task_id) DO UPDATE SET notes = excluded.notes"""
    return (upsert, record.id, notes)


def _add_events(record: Record, events: Sequence[bytes]) -> Statement:
    from msgspec import msgpack

    insert = "INSERT INTO a2a_events VALUES (?, ?, now_ms(), ?)"
    return (insert, record.id, record.event_count, msgpack.encode(events))


def put_webhook(webhook: Webhook, event_count: int) -> Statement:
    """The webhook is owed every status after the task's first `event_count` events."""
    upsert = """INSERT INTO a2a_webhooks (task_id, id, protocol_version, config, wanted, delivered)
        VALUES (?, ?, ?, ?, 0, ?) ON CONFLICT (task_id, id) DO UPDATE
        SET protocol_version = excluded.protocol_version, config = excluded.config, failures = 0"""
    config = webhook.config
    stored = config.SerializeToString()
    return (upsert, config.task_id, key_of(config.id), webhook.version, stored, event_count)
