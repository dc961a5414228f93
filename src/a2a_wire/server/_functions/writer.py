"""Storing the events of one turn, and passing them to the message's sender.

Events are stored in batches, so a function that ends quickly costs one write. A chunk is streamed
at once, but a status, and all that comes behind it, only when it has been stored.

The writer holds its task until it has stored the turn's last event, or until the task is recalled,
as by a cancel. It then hands over the chunks that it has streamed, so that the stored task has all
that the caller was shown.
"""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any, NamedTuple, Protocol

from a2a_wire_pb import SendMessageResponse

from ...bindings import errors
from .._store.records import DIRECT_ANSWER, Record, Snapshot
from .._store.tasks import Store
from .._user_code import log
from .claims import Claim
from .phases import Phase
from .sender import Sender
from .snapshots import SnapshotBuilder
from .turn import Turn, TurnEvent

BATCH_SECONDS = 0.05
_STATUS_SECONDS = 0.005  # with none, a flood of statuses would keep other writers from SQLite
_in_background: set[asyncio.Task[None]] = set()  # the event loop keeps no task alive


class _Run(Protocol):
    turn: Turn

    def lose_task(self) -> None: ...


class _Withheld(NamedTuple):
    """An event that the sender gets only after a write."""

    to_send: bytes
    to_store: bytes
    has_status: bool


class Writer:
    def __init__(self, store: Store, claim: Claim, sender: Sender, run: _Run) -> None:
        self._store, self._claim, self._sender = store, claim, sender
        self._record = claim.record  # as last stored
        self._run: _Run | None = run  # for as long as we hold the task
        self._stored_notes = claim.notes
        self._snapshots = SnapshotBuilder()
        # The events that are not stored yet. The second list is empty, or starts with a status.
        self._streamed: list[bytes] = []
        self._withheld: list[_Withheld] = []
        self._saving = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None

    def hold(self) -> None:
        self._store.hold(self._record, self._watch_version)

    def add(self, event: TurnEvent, serialized: bytes, token: str) -> None:
        if self._run is None:
            return
        self._snapshots.add(event, serialized, token)
        delay = BATCH_SECONDS
        if token or (kind := event.WhichOneof("payload")) == "artifact_update":
            self._queue(serialized, serialized, has_status=False)
        else:
            # A subscriber has had its snapshot, and lacks only the status of the opening task.
            is_opening, turn = kind == "task", self._run.turn
            to_store = self._record.status_event(turn.status) if is_opening else serialized
            self._queue(serialized, to_store, has_status=True)
            # After a question or an end, the function mostly returns, and one write does for both.
            if self._sender.is_streamed and turn.phase is Phase.WORKING:
                delay = 0 if is_opening else _STATUS_SECONDS
        if self._timer is None or delay < BATCH_SECONDS:
            self._save_within(delay)

    def _queue(self, to_send: bytes, to_store: bytes, has_status: bool) -> None:
        if has_status or self._withheld:
            self._withheld.append(_Withheld(to_send, to_store, has_status))
        else:
            self._streamed.append(to_store)
            self._sender.send(to_send)

    def _save_within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is not None:
            if self._timer.when() <= loop.time() + seconds:
                return
            self._timer.cancel()
        self._timer = loop.call_later(seconds, lambda: _start(self.save()))

    async def save(self, is_last: bool = False) -> None:
        """Store the events so far. After the last, or a terminal status, give up the task."""
        async with self._saving:
            if self._timer is not None:
                self._timer.cancel()
                self._timer = None
            if self._run is None:
                return
            turn = self._run.turn
            if turn.phase is Phase.REFUSED:
                await self._restore_question(turn)
            elif self._streamed or self._withheld or is_last:
                await self._save_events(turn, is_last or turn.phase is Phase.TERMINAL)

    async def save_whole(self, answer: SendMessageResponse) -> None:
        """Store what `Turn.answer_in_one_write` gave."""
        task, is_direct = answer.task, answer.task.status.HasField("message")
        record = self._record.with_status(task.status)
        if is_direct:
            record, answer = record._replace(state=DIRECT_ANSWER), SendMessageResponse()
            answer.message.CopyFrom(task.status.message)
        async with self._saving:
            if self._run and await self._write(record, [], Snapshot(task, []), keeps_lease=False):
                self._sender.conclude(answer)

    async def _restore_question(self, turn: Turn) -> None:
        if (before := self._claim.before) is None:
            self.release()
            return
        # The event is for subscribers who have found the task working meanwhile.
        status = before.task.status
        record, events = self._record.with_status(status), [self._record.status_event(status)]
        notes = self._new_notes(turn)
        await self._write(record, events, before, keeps_lease=False, has_status=True, notes=notes)

    async def _save_events(self, turn: Turn, is_last: bool) -> None:
        sender, streamed_count, withheld = self._sender, len(self._streamed), self._withheld[:]
        is_answer = sender.is_waiting and (is_last or sender.is_answered_by(turn.status.state))
        task = self._snapshots.snapshot(is_needed=is_last or is_answer)
        notes = self._new_notes(turn)
        if not await self._write(
            self._record.with_status(turn.status),
            self._streamed + [event.to_store for event in withheld],
            task and Snapshot(task, self._claim.follow_ups),
            keeps_lease=not is_last,
            has_status=bool(withheld),
            webhook=None if self._record.version else self._claim.webhook,
            notes=notes,
        ):
            return
        if notes is not None:
            self._stored_notes = notes
        # More events may have come during the write.
        del self._streamed[:streamed_count]
        later, self._withheld = self._withheld[len(withheld) :], []
        for event in withheld if sender.is_streamed else ():
            sender.send(event.to_send)
        for event in later:
            self._queue(*event)
        if is_answer:
            sender.conclude(SendMessageResponse(task=task))

    def _new_notes(self, turn: Turn) -> str | None:
        return None if turn.notes == self._stored_notes else turn.notes

    async def _write(
        self, record: Record, events: Sequence[bytes], snapshot: Snapshot | None, **options: Any
    ) -> bool:
        """`Store.save`, which tells the run and the sender if it does not succeed."""
        try:
            saved = await self._store.save(record, events, snapshot, **options)
        except BaseException as error:  # the lease then runs out, and the task fails
            self._report_store_failure(error)
            return False
        if saved is None:
            await self._hand_over()
            return False
        self._record = saved
        if not saved.has_lease:
            self.release()
        return True

    # Other writers

    def _watch_version(self, version: int) -> None:
        is_writing = self._saving.locked()
        our_version = self._record.version + 1 if is_writing else self._record.version
        if version > our_version:
            _start(self._hand_over_after_write())

    async def _hand_over_after_write(self) -> None:
        async with self._saving:  # a write under way may have come first, and then it counts
            await self._hand_over()

    async def _hand_over(self) -> None:
        if (run := self._run) is None:
            return
        # Notes belong to a question, so they must not get ahead of a status that is dropped.
        notes = None if self._withheld else self._new_notes(run.turn)
        self.release()
        run.lose_task()
        try:
            record = await self._store.hand_over(self._record, self._streamed, notes)
        except BaseException as error:
            self._report_store_failure(error)
        else:
            self._sender.read_from_store(after=record.event_count)

    def _report_store_failure(self, error: BaseException) -> None:
        if (run := self._run) is not None:
            self.release()
            run.lose_task()
        self._sender.conclude(errors.InternalError("The task could not be stored"))
        if not isinstance(error, Exception):
            raise error
        log.error("Task %s could not be stored", self._record.id, exc_info=error)

    def release(self) -> None:
        self._run = None
        self._store.release(self._watch_version)


def _start(job: Coroutine[None, None, None]) -> None:
    _in_background.add(task := asyncio.create_task(job))
    task.add_done_callback(_in_background.discard)
