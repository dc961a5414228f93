"""Storing the events of one function at work, and telling the message's sender of them.

Events are stored in batches, so a function that ends quickly costs one write. The writer holds its
task until it has stored the last of them, or until another writer changes the task, as a cancel
does. After that it stores nothing.
"""

import asyncio
import math
from collections.abc import Coroutine, Sequence
from functools import cached_property
from typing import Any

from a2a_wire_pb import SendMessageResponse, StreamResponse, Task, TaskState, TaskStatus

from ..._messages.content.events import TERMINAL, TERMINAL_OR_INTERRUPTED
from ..._messages.tasks.assembler import TaskAssembler
from ...bindings import errors
from .._store.database import Statement
from .._store.tasks import STOPPED, Record, Snapshot, Store
from .._user_code import log
from .sender import ReadOn, Sender
from .turn import TurnEvent

BATCH_SECONDS = 0.05
_STATUS_SECONDS = 0.005  # with none, a flood of statuses would keep other writers from SQLite
_MIN_LOG_BYTES = 2**16  # a shorter log is quick to read, so it is not worth a new snapshot
_in_background: set[asyncio.Task[None]] = set()  # the event loop keeps no task alive


class _Journal:
    """The events that wait for a write, and the task that all the events add up to."""

    def __init__(self) -> None:
        self.size = 0  # of all the events, in bytes
        self.unsaved: list[bytes] = []
        self.has_unsaved_status = False
        self._tokens: list[str] = []  # the assembler takes these far quicker as one chunk
        self._last_token_event = b""
        self._snapshot_due = 0  # at this size

    @cached_property
    def _assembler(self) -> TaskAssembler:
        return TaskAssembler()

    @property
    def status(self) -> TaskStatus:
        return self._assembler.status

    def add(self, event: TurnEvent, serialized: bytes, token: str) -> None:
        self.size += len(serialized)
        self.unsaved.append(serialized)
        if token:
            self._tokens.append(token)
            self._last_token_event = serialized
        else:
            self._apply_tokens()
            self._assembler.apply(event)

    def snapshot(self, is_needed: bool) -> Task | None:
        """One that is not needed waits until the log outweighs the last, for a linear cost."""
        if not is_needed and self.size < self._snapshot_due:
            return None
        self._apply_tokens()
        task = self._assembler.task
        assert task is not None
        self._snapshot_due = self.size + task.ByteSize() + _MIN_LOG_BYTES
        return task

    def _apply_tokens(self) -> None:
        if self._tokens:
            event = StreamResponse.FromString(self._last_token_event)
            event.artifact_update.artifact.parts[0].text = "".join(self._tokens)
            self._assembler.apply(event)
            self._tokens = []


class Writer:
    def __init__(self, store: Store, record: Record, sender: Sender) -> None:
        self.record = record
        self.follow_ups: list[tuple[int, int]] = []  # as in `Snapshot`
        self.if_refused: Snapshot | None = None  # the task before a follow-up, until it has output
        self.webhook: Statement | None = None  # the message's own, until it is stored
        self.is_open = True  # whether it takes more events
        self.lost: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Done if it cannot go on, because another writer has the task or the store has failed."""
        self._store, self._sender = store, sender
        self._journal = _Journal()
        self._holds_task = True
        self._saving = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None

    def hold(self) -> None:
        """Have the task's lease renewed, and hear of other writers."""
        self._store.watch(self.record.id, self._hear_of, holds_lease=True)

    def let_go(self) -> None:
        self._holds_task = False
        self._store.unwatch(self.record.id, self._hear_of)

    # Taking events

    def add(self, event: TurnEvent, max_bytes: float = math.inf, token: str = "") -> bool:
        """Says whether there was room. `token` is the event's text, if that is all that it adds."""
        journal, serialized = self._journal, event.SerializeToString()
        is_first, delay = not journal.size, BATCH_SECONDS
        if not is_first and journal.size + len(serialized) > max_bytes:
            return False
        journal.add(event, serialized, token)
        if is_first:  # a subscriber has had its snapshot, and lacks only the status
            journal.unsaved[0] = self.record.event_of(journal.status).SerializeToString()
            self.if_refused = None

        if not token and event.WhichOneof("payload") != "artifact_update":
            if not journal.has_unsaved_status:
                journal.has_unsaved_status = True
                self._sender.hold_back()
            # After a pause or an end, the function mostly returns, and one write does for both.
            if self._sender.is_streamed and journal.status.state not in TERMINAL_OR_INTERRUPTED:
                delay = 0 if is_first else _STATUS_SECONDS
        self._sender.add(event, serialized)
        if self._timer is None or delay < BATCH_SECONDS:
            self.save_within(delay)
        return True

    def fail(self, reason: str) -> None:
        """End with a failure. A shutdown leaves a question open, for another worker."""
        if self.is_open and self._journal.size:
            status = self._journal.status
            is_kept = status.state == TaskState.TASK_STATE_INPUT_REQUIRED and reason == STOPPED
            if not (is_kept or status.state in TERMINAL):
                self.record.take(status)
                self.add(self.record.status_event(TaskState.TASK_STATE_FAILED, reason))
        self.is_open = False

    # Storing them

    def save_within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is not None:
            if self._timer.when() <= loop.time() + seconds:
                return
            self._timer.cancel()
        self._timer = loop.call_later(seconds, lambda: _start(self.save()))

    async def save(self) -> None:
        """Store the events so far. If that fails, the lease runs out and the task fails."""
        async with self._saving:
            if self._timer is not None:
                self._timer.cancel()
                self._timer = None
            if self._holds_task and self._journal.size:
                await self._save_events()
            elif self._holds_task and not self.is_open and self.if_refused:
                await self._ask_again(self.if_refused)

    async def save_whole(self, answer: SendMessageResponse, task: Task) -> None:
        """Store an answer that needed no events, as this task."""
        self.let_go()
        self.record.take(task.status)
        self.record.state = answer.task.status.state  # which is 0 for a message
        await self._write(snapshot=Snapshot(task, []), is_at_work=False)
        self._sender.conclude(answer)

    async def _ask_again(self, paused: Snapshot) -> None:
        """The event is for those who have found the task at work meanwhile."""
        self.let_go()
        self.record.take(paused.task.status)
        event = self.record.event_of(paused.task.status).SerializeToString()
        await self._write([event], paused, is_at_work=False, has_status=True)

    async def _save_events(self) -> None:
        journal, sender, state = self._journal, self._sender, self._journal.status.state
        is_over = not self.is_open or state in TERMINAL
        if not (journal.unsaved or is_over):
            return
        is_answer = sender.is_waiting and (is_over or sender.is_answered_by(state))
        task = journal.snapshot(is_needed=is_over or is_answer)
        self.record.take(journal.status)

        events, journal.unsaved = journal.unsaved, []
        has_status, journal.has_unsaved_status = journal.has_unsaved_status, False
        webhook, self.webhook = self.webhook, None
        snapshot = task and Snapshot(task, self.follow_ups)
        if await self._write(
            events, snapshot, is_at_work=not is_over, has_status=has_status, webhook=webhook
        ):
            if has_status:
                sender.release()
            if is_answer:
                sender.conclude(SendMessageResponse(task=task))
            if is_over:  # though the function may go on, to tidy up
                self.let_go()

    async def _write(
        self, events: Sequence[bytes] = (), snapshot: Snapshot | None = None, **options: Any
    ) -> bool:
        """`Store.save`, which tells the sender and the function if it does not succeed."""
        place = ReadOn(self.record.id, self.record.event_count)
        try:
            if await self._store.save(self.record, events, snapshot, **options):
                return True
            self._lose(place)
        except BaseException as error:
            self._lose(errors.InternalError("The task could not be stored"))
            if not isinstance(error, Exception):
                raise
            log.exception("Task %s could not be stored", self.record.id)
        return False

    # Other writers

    def _hear_of(self, version: int) -> None:
        if version > self.record.version:
            _start(self._give_way())

    async def _give_way(self) -> None:
        async with self._saving:  # a write under way may have come first, and then it counts
            if self._holds_task:
                self._lose(ReadOn(self.record.id, self.record.event_count))

    def _lose(self, outcome: ReadOn | Exception) -> None:
        self.is_open = False
        self.let_go()
        self._sender.conclude(outcome)
        self.lost.set_result(None)


def _start(job: Coroutine[None, None, None]) -> None:
    _in_background.add(task := asyncio.create_task(job))
    task.add_done_callback(_in_background.discard)
