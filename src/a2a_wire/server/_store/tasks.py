"""Tasks in a database, which any number of workers share.

A task is a snapshot and a numbered log of the events since. Adding events costs only their size,
and a subscriber reads exactly those after the number that it has reached.

Every change is one transaction that applies only if the task's version is still the one that its
writer knows. That is the only lock. A cancel, or the answer to a question, moves the version, so
the function that was at work can store nothing more, and a terminal state never changes.

A task at work has a lease, which its worker renews. Any worker fails a task whose lease has run
out, since its own worker must have died.
"""

import asyncio
import hashlib
import json
import re
import secrets
import threading
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from json.encoder import encode_basestring_ascii
from typing import Any, NamedTuple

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
from .._functions.turn import stamp
from .._user_code import log
from .database import Database, Statement, database_at

FORMAT = 1
TABLES = f"""
CREATE TABLE a2a_format (version BIGINT NOT NULL);
INSERT INTO a2a_format VALUES ({FORMAT});
CREATE TABLE a2a_tasks (
    id TEXT PRIMARY KEY,
    context_id BYTEA NOT NULL,      -- in UTF-8, since a caller's text may hold a NUL
    owner TEXT NOT NULL,            -- key_of(tenant, owner)
    context TEXT NOT NULL,          -- key_of(that, context id)
    is_private BIGINT NOT NULL,     -- 0 if a stranger could guess the context
    created BIGINT NOT NULL,        -- in microseconds
    updated BIGINT NOT NULL,        -- the time of the status, in microseconds
    state BIGINT NOT NULL,          -- 0 for a direct answer, which only conversations show
    event_count BIGINT NOT NULL,
    version BIGINT NOT NULL,
    write_id BIGINT NOT NULL,       -- lets a writer recognise a commit that it never heard of
    lease BIGINT);                  -- when it runs out, in milliseconds, or NULL at rest
CREATE INDEX a2a_tasks_newest ON a2a_tasks (owner, updated, id, state);
CREATE INDEX a2a_tasks_in_context ON a2a_tasks (context, created);
CREATE INDEX a2a_tasks_at_work ON a2a_tasks (lease) WHERE lease IS NOT NULL;
CREATE INDEX a2a_tasks_at_rest ON a2a_tasks (updated) WHERE lease IS NULL;
CREATE TABLE a2a_snapshots (
    task_id TEXT PRIMARY KEY REFERENCES a2a_tasks ON DELETE CASCADE,
    event_count BIGINT NOT NULL,    -- how many events it includes
    follow_ups TEXT NOT NULL,       -- in JSON, as in Snapshot
    task BYTEA NOT NULL);
CREATE TABLE a2a_events (
    task_id TEXT NOT NULL REFERENCES a2a_tasks ON DELETE CASCADE,
    event_count BIGINT NOT NULL,    -- the number of the batch's last event
    written BIGINT NOT NULL,        -- in milliseconds
    events BYTEA NOT NULL,          -- a MessagePack array of StreamResponses
    PRIMARY KEY (task_id, event_count));
CREATE INDEX a2a_events_oldest ON a2a_events (written);
CREATE TABLE a2a_webhooks (
    task_id TEXT NOT NULL REFERENCES a2a_tasks ON DELETE CASCADE,
    id TEXT NOT NULL,
    protocol_version TEXT NOT NULL,
    config BYTEA NOT NULL,
    delivered BIGINT NOT NULL,      -- it has been told of the events up to this number,
    wanted BIGINT NOT NULL,         -- and must be told of those up to this one
    due BIGINT NOT NULL DEFAULT 0,  -- no worker takes it before this time, in milliseconds
    failures BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (task_id, id));
CREATE INDEX a2a_webhooks_behind ON a2a_webhooks (due) WHERE delivered < wanted
""".split(";")

LEASE_SECONDS = 20.0
ROUND_SECONDS = 4.0  # how often a worker renews its leases, and looks for those that ran out
_LOG_SECONDS = 15 * 60  # how long events that a snapshot includes are kept, for slow subscribers
_FETCH_SECONDS = 10  # for which a full memory store keeps an answer, while others are at work
_BATCH = 500  # rows for one statement
_SMALL_BYTES = 2**16  # larger tasks are read one at a time
_PAGE_SIZE = 50
_LONGEST_KEY = 400  # an index takes no long values
STOPPED = "The agent stopped before the task was done"

_RECORD = "id, context_id, owner, state, updated, t.event_count, version"
_JOINED = "a2a_tasks t JOIN a2a_snapshots s ON task_id = id"


def key_of(*names: str) -> str:
    """Callers' names as JSON strings with a + between: one short text, safe in any database."""
    key = "+".join(map(encode_basestring_ascii, names))
    return key if len(key) <= _LONGEST_KEY else hashlib.sha256(key.encode()).hexdigest()


@dataclass(slots=True)
class Record:
    """What is known of a task without reading its content."""

    id: str
    context_id: bytes
    owner: str
    state: int = 0
    updated: int = 0
    event_count: int = 0
    version: int = 0  # 0 until it is stored
    is_private: bool = False

    @property
    def context(self) -> str:
        return key_of(self.owner, self.context_id.decode())

    def take(self, status: TaskStatus) -> None:
        self.state = status.state
        # A status has milliseconds. The clock's microseconds order the tasks within one.
        start = status.timestamp.ToMicroseconds()
        if not start <= self.updated <= start + 999:
            self.updated = min(max(start, time.time_ns() // 1000), start + 999)

    def status_event(self, state: TaskState.ValueType, text: str = "") -> StreamResponse:
        """An event that does not come from the task's function."""
        status = TaskStatus(state=state)
        stamp(status, self.updated // 1000)
        if text:
            message = agent_message(text, task_id=self.id, context_id=self.context_id.decode())
            status.message.CopyFrom(message)
        return self.event_of(status)

    def event_of(self, status: TaskStatus) -> StreamResponse:
        event = StreamResponse()
        update = event.status_update
        update.task_id, update.context_id = self.id, self.context_id.decode()
        update.status.CopyFrom(status)
        return event


class Snapshot(NamedTuple):
    task: Task
    follow_ups: list[tuple[int, int]]  # how many messages and artifacts it had before each


class Store:
    def __init__(self, url: str | None, max_memory_bytes: int, expire_after: float | None) -> None:
        self._new_database = partial(database_at, url, max_memory_bytes)
        self.database = self._new_database()
        self.is_shared = url is not None
        self._last_round = 0.0
        self.webhooks_due = asyncio.Event()
        self._expire_after = expire_after
        # By task: whom to tell of each new version, and whether they hold the task's lease.
        self._watchers: dict[str, dict[Callable[[int], None], bool]] = {}

    async def open(self) -> None:
        self.webhooks_due = asyncio.Event()
        try:
            await self.database.open(TABLES)
        except Exception as error:  # a driver may say no more than "No such file or directory"
            raise RuntimeError(f"the database of store= cannot be opened: {error!r}") from error
        ((found,),) = await self.database.read("SELECT version FROM a2a_format")
        if found != FORMAT:
            raise RuntimeError(f"the store has format {found}, and this a2a-wire reads {FORMAT}")

    def jobs(self) -> list[Callable[[], Awaitable[None]]]:
        """What each worker keeps doing while the store is open."""
        shared = [self._hear_other_workers, self._stand_in_for_the_loop] if self.is_shared else []
        return [self._keep_leases, self._delete_what_is_old, *shared]

    # Reading

    async def record(self, task_id: str, owner: str | None = None) -> Record:
        """A task of that owner, or of any."""
        query = f"SELECT {_RECORD} FROM a2a_tasks t WHERE id = ? AND state != 0"
        for row in await self.database.read(query, task_id) if task_id.isprintable() else ():
            record = Record(*row)
            if owner in (None, record.owner):
                return record
        raise errors.TaskNotFoundError

    async def load(self, task_id: str, owner: str | None = None) -> tuple[Record, Snapshot]:
        if task_id.isprintable():
            for row in await self._select("id = ? AND state != 0", task_id):
                if owner in (None, row[2]):
                    return await self._assemble(row)
        raise errors.TaskNotFoundError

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
                raise errors.InternalError("The task's events have expired; get the task")

    async def follow(self, task_id: str, after: int) -> AsyncGenerator[StreamResponse, None]:
        """A task's events with numbers above `after`, as they are stored, until its end."""
        changed, known_version = asyncio.Event(), 0

        def tell(version: int) -> None:
            if version > known_version:
                changed.set()

        self.watch(task_id, tell)
        try:
            while True:
                changed.clear()
                record = await self.record(task_id)
                async for event in self.events(task_id, after, record.event_count):
                    yield StreamResponse.FromString(event)
                if record.state in TERMINAL:
                    return
                after, known_version = record.event_count, record.version
                # Nobody tells of a task that has expired, so look again now and then.
                timer = asyncio.get_running_loop().call_later(60, changed.set)
                try:
                    await changed.wait()
                finally:
                    timer.cancel()
        finally:
            self.unwatch(task_id, tell)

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
        for row in rows[: page.page_size]:
            record, snapshot = await self._assemble(row)
            if not request.include_artifacts:
                snapshot.task.ClearField("artifacts")
            page.tasks.append(snapshot.task)
            if len(rows) > page.page_size:
                page.next_page_token = f"{record.updated}:{record.id}"
        return page

    async def others_in_context(self, record: Record) -> list[Snapshot]:
        """The oldest first. A context that a stranger could guess has none."""
        where = "context = ? AND is_private = 1 AND id != ? ORDER BY created"
        rows = await self._select(where, record.context, record.id)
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
        *fields, included, follow_ups, stored = row
        record, task = Record(*fields), Task.FromString(stored)
        if included < record.event_count:
            assembler = TaskAssembler(task)
            async for event in self.events(record.id, included, record.event_count):
                assembler.apply(StreamResponse.FromString(event))
            task = assembler.task or task
        return record, Snapshot(task, json.loads(follow_ups))

    # Writing

    async def save(
        self,
        record: Record,
        events: Sequence[bytes] = (),
        snapshot: Snapshot | None = None,
        *,
        is_at_work: bool,
        has_status: bool = False,
        webhook: Statement | None = None,
    ) -> bool:
        """Store the record as it now is, unless someone else has changed the task meanwhile."""
        is_new, write_id = not record.version, secrets.randbits(63)
        record.version += 1
        record.event_count += len(events)
        statements = [_row_statement(record, write_id, is_at_work)]
        if snapshot is not None:
            statements.append(_snapshot_statement(record, snapshot))
        if events and (webhook or not is_new):  # nobody can have subscribed to a new task
            statements.append(_events_statement(record, events))
        if webhook:
            statements.append((*webhook, record.event_count - len(events)))
        may_push = has_status and (webhook or not is_new)
        if may_push:
            wanted = "UPDATE a2a_webhooks SET wanted = ? WHERE task_id = ?"
            statements.append((wanted, record.event_count, record.id))

        counts = await self.database.write(*statements)
        # If the connection broke during the commit, it was the second attempt that was refused.
        ours = "SELECT 1 FROM a2a_tasks WHERE id = ? AND write_id = ?"
        if not counts and not await self.database.read(ours, record.id, write_id):
            return False
        self._announce(record.id, record.version)
        if may_push and (not counts or counts[-1]):
            self.webhooks_due.set()
        return True

    async def make_room(self) -> bool:
        """Delete the oldest tasks at rest from a full memory store. Says whether it has room."""
        while self.database.is_full():
            # Tasks at work must not push out an answer before its caller could fetch it.
            spared_seconds = _FETCH_SECONDS if self._watchers else 0
            if not await self._delete_oldest((time.time() - spared_seconds) * 1e6, 1):
                return False
        return True

    async def cancel(self, task_id: str, owner: str) -> bool:
        """Cancel a task, whoever works on it. Says whether it had not ended already."""
        has_fenced = False
        while (record := await self.record(task_id, owner)).state not in TERMINAL:
            if await self._set_status(record, TaskState.TASK_STATE_CANCELED):
                return True
            if not has_fenced:  # a function that writes without pause would always come first
                fence = "UPDATE a2a_tasks SET version = version + 1 WHERE id = ?"
                has_fenced = bool(await self.database.write((fence, task_id)))
        return False

    async def _set_status(self, record: Record, state: TaskState.ValueType, text: str = "") -> bool:
        event = record.status_event(state, text)
        record.take(event.status_update.status)
        events = [event.SerializeToString()]
        return await self.save(record, events, is_at_work=False, has_status=True)

    # Hearing of changes

    def watch(self, task_id: str, tell: Callable[[int], None], holds_lease: bool = False) -> None:
        """Call `tell` with the task's version when it changes, and at times when it has not."""
        self._watchers.setdefault(task_id, {})[tell] = holds_lease

    def unwatch(self, task_id: str, tell: Callable[[int], None]) -> None:
        watchers = self._watchers.get(task_id, {})
        if watchers.pop(tell, None) is not None and not watchers:
            del self._watchers[task_id]

    def _announce(self, task_id: str, version: int) -> None:
        for tell in list(self._watchers.get(task_id, ())):
            tell(version)

    async def _announce_all(self) -> None:
        for marks, ids in _batches(list(self._watchers)):
            query = f"SELECT id, version FROM a2a_tasks WHERE id IN ({marks})"
            for task_id, version in await self.database.read(query, *ids):
                self._announce(task_id, version)

    async def _hear_other_workers(self) -> None:
        async with aclosing(self.database.changes()) as changes:
            async for change in changes:
                if change is None:
                    await self._announce_all()
                else:
                    self._announce(*change)

    # Upkeep

    async def _keep_leases(self) -> None:
        while True:
            await self._renew(self.database)
            query = f"SELECT {_RECORD} FROM a2a_tasks t WHERE lease < now_ms()"
            abandoned = [Record(*row) for row in await self.database.read(query)]
            # After a gap, the database or this machine was away, and the others need a round too.
            earlier, self._last_round = self._last_round, time.time()
            if self._last_round - earlier < 2 * ROUND_SECONDS:
                await asyncio.gather(*map(self._give_up, abandoned))
            await self._announce_all()  # in case a notice was lost
            self.webhooks_due.set()
            await asyncio.sleep(ROUND_SECONDS)

    async def _renew(self, database: Database) -> None:
        renew = "UPDATE a2a_tasks SET lease = now_ms() + ? WHERE lease IS NOT NULL AND id IN ({})"
        held = [task_id for task_id, by in self._watchers.copy().items() if True in by.values()]
        for marks, ids in _batches(held):
            await database.write((renew.format(marks), _lease_ms(), *ids))

    async def _stand_in_for_the_loop(self) -> None:
        """An async function that blocks the event loop must not make its worker look dead."""

        async def renew(database: Database) -> None:
            try:
                await database.open(TABLES)
                await self._renew(database)
            finally:
                await database.close()

        def stand_by() -> None:
            while not is_closed.wait(ROUND_SECONDS):
                if self._watchers and time.time() - self._last_round > 2 * ROUND_SECONDS:
                    with suppress(Exception):  # if the database is away, the loop reports it
                        asyncio.run(renew(self._new_database()))

        is_closed = threading.Event()
        threading.Thread(target=stand_by, name="a2a-wire-leases", daemon=True).start()
        try:
            await asyncio.Event().wait()
        finally:
            is_closed.set()

    async def _give_up(self, record: Record) -> None:
        if record.state == TaskState.TASK_STATE_INPUT_REQUIRED:  # any worker can take the answer
            await self.save(record, is_at_work=False)
        elif await self._set_status(record, TaskState.TASK_STATE_FAILED, STOPPED):
            log.warning("Task %s has failed, since its worker stopped", record.id)

    async def _delete_what_is_old(self) -> None:
        old_events = f"""DELETE FROM a2a_events WHERE (task_id, event_count) IN (
            SELECT e.task_id, e.event_count FROM a2a_events e JOIN a2a_snapshots s USING (task_id)
            WHERE written < now_ms() - ? AND e.event_count <= s.event_count AND NOT EXISTS (
                SELECT 1 FROM a2a_webhooks w
                WHERE w.task_id = e.task_id AND delivered < e.event_count)
            LIMIT {_BATCH})"""
        while True:
            while await self.database.write((old_events, int(_LOG_SECONDS * 1000))):
                await asyncio.sleep(0)
            if self._expire_after is not None:
                while await self._delete_oldest((time.time() - self._expire_after) * 1e6, _BATCH):
                    await asyncio.sleep(0)
            await self.make_room()
            await asyncio.sleep(min(60, self._expire_after or 60))

    async def _delete_oldest(self, before: float, count: int) -> bool:
        oldest = "SELECT id FROM a2a_tasks WHERE lease IS NULL AND updated < ? ORDER BY updated"
        delete = f"DELETE FROM a2a_tasks WHERE lease IS NULL AND id IN ({oldest} LIMIT {count})"
        return bool(await self.database.write((delete, int(max(before, 0)))))


def _row_statement(record: Record, write_id: int, is_at_work: bool) -> Statement:
    changing = (
        record.updated,
        record.state,
        record.event_count,
        record.version,
        write_id,
        _lease_ms() if is_at_work else None,
    )
    if record.version > 1:
        update = """UPDATE a2a_tasks SET updated = ?, state = ?, event_count = ?, version = ?,
            write_id = ?, lease = now_ms() + ? WHERE id = ? AND version = ?"""
        return (update, *changing, record.id, record.version - 1)
    # A context is as private as its first task made it, even when that task has expired.
    insert = """INSERT INTO a2a_tasks VALUES (?, ?, ?, ?,
        coalesce((SELECT is_private FROM a2a_tasks WHERE context = ? LIMIT 1), ?),
        ?, ?, ?, ?, ?, ?, now_ms() + ?) ON CONFLICT DO NOTHING"""
    context = record.context
    fixed = (record.id, record.context_id, record.owner, context, context, int(record.is_private))
    return (insert, *fixed, time.time_ns() // 1000, *changing)


def _snapshot_statement(record: Record, snapshot: Snapshot) -> Statement:
    upsert = """INSERT INTO a2a_snapshots VALUES (?, ?, ?, ?) ON CONFLICT (task_id) DO UPDATE
        SET event_count = excluded.event_count, follow_ups = excluded.follow_ups,
            task = excluded.task"""
    task = snapshot.task.SerializeToString()
    return (upsert, record.id, record.event_count, json.dumps(snapshot.follow_ups), task)


def _events_statement(record: Record, events: Sequence[bytes]) -> Statement:
    from msgspec import msgpack

    insert = "INSERT INTO a2a_events VALUES (?, ?, now_ms(), ?)"
    return (insert, record.id, record.event_count, msgpack.encode(events))


def _lease_ms() -> int:
    return int(LEASE_SECONDS * 1000)


def _batches(ids: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The marks and the values for each `IN (...)`."""
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        yield ", ".join("?" * len(batch)), batch
