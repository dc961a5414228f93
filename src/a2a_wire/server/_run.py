"""One function at work on one message: storing its events, and telling the message's sender.

The work has an asyncio task of its own, so it outlives the sender. Its events are stored in
batches. The sender hears of a chunk at once, but of a status, and of all behind it, only when that
is stored. A function that ends quickly therefore costs one write.

If another writer changes the task, as a cancel does, the function is stopped, and the sender reads
the rest from the store like any subscriber.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from a2a_wire_pb import (
    Message,
    SendMessageResponse,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
)

from .._content.events import (
    ENDING,
    TERMINAL,
    as_response,
    as_stream_response,
    is_terminal,
    payload_of,
)
from .._tasks.assembler import TaskAssembler
from ..bindings import errors
from ._call import Call
from ._conversation import conversation
from ._database import Statement
from ._results import copy_of
from ._store import STOPPED, Record, Snapshot, Store, key_of
from ._turn import AgentFunction, Token, Turn
from ._user_code import CallThread, log
from ._webhooks import new_webhook, require_room

_BATCH_SECONDS = 0.05
_STATUS_SECONDS = 0.005  # with none, a flood of statuses would keep other writers from SQLite
_MIN_LOG_BYTES = 2**16  # a shorter log is quick to read, so it is not worth a new snapshot
_OPENING_SECONDS = 1.0  # how long a stream waits for a first output before it names its task
_GRACE_SECONDS = 5  # for a function to finish after its question has been answered
_MAX_CLOSING_BYTES = 2**20
_TOO_LARGE = "The task is over this agent's limit of {} bytes"


def owner_key(call: Call) -> str:
    return key_of(call.tenant, call.owner)


class Run:
    def __init__(self, store: Store, call: Call, max_bytes: int, is_streamed: bool) -> None:
        self.thread = CallThread()
        self.task_id = call.task_id
        self._store, self._call, self._max_bytes = store, call, max_bytes
        self._turn: Turn | None = None
        self._function: asyncio.Task[None] | None = None  # while the function is running
        self._is_stopped = False  # whether its further outputs count for nothing
        self._is_held = True  # whether this run may still write the task

        is_private = bool(call.owner) or not call.request.message.context_id
        context_id = call.context_id.encode()
        self._record = Record(call.task_id, context_id, owner_key(call), is_private=is_private)
        self._assembler = TaskAssembler()
        self._tokens: list[str] = []  # that the assembler has yet to see
        self._last_token = StreamResponse()
        self._lone_answer: SendMessageResponse | None = None  # which needed no events
        self._turns: list[int] = []
        self._webhook: Statement | None = None  # the message's own, until it is stored
        self._unsaved: list[bytes] = []
        self._size = self._size_at_snapshot = self._snapshot_bytes = 0
        self._saving = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._savers: set[asyncio.Task[None]] = set()

        # Events are numbered from 1. The sender may hear those up to `_audible`.
        self._count = self._last_status = self._audible = self._stored = 0
        self._first_stored = 0  # how many the task had before this run
        self._for_stream: deque[bytes] | None = deque() if is_streamed else None
        self._answers_at_once = call.request.configuration.return_immediately and not is_streamed
        self._has_text_in_pieces = False
        self._outcome: SendMessageResponse | Exception | Record | None = (
            None  # a record: follow that
        )
        self._news = asyncio.Event()

    # The sender's side

    async def answer(self) -> SendMessageResponse:
        """The task at its first pause or end, or the direct answer."""
        try:
            while self._outcome is None:
                await self._news.wait()
        finally:
            self._let_sender_go()
        if not isinstance(self._outcome, SendMessageResponse):
            async for _ in self._rest():
                pass
        assert isinstance(self._outcome, SendMessageResponse)
        return self._outcome

    async def stream(self) -> AsyncGenerator[StreamResponse, None]:
        events, sent = self._for_stream, 0
        assert events is not None
        try:
            while sent < self._audible or self._outcome is None:
                if sent < self._audible:
                    sent += 1
                    yield StreamResponse.FromString(events.popleft())
                else:
                    self._news.clear()
                    await self._news.wait()
        finally:
            self._let_sender_go()
        async with aclosing(self._rest()) as rest:
            async for event in rest:
                yield event

        assert isinstance(self._outcome, SendMessageResponse)
        if not sent or self._needs_closing(self._outcome.task):
            yield as_stream_response(self._outcome)

    def _needs_closing(self, task: Task) -> bool:
        """Some v1.0 clients take the last event for the answer. v0.3's refuse a second task."""
        is_wanted = self._has_text_in_pieces and self._call.version != "0.3"
        return is_wanted and task.ByteSize() <= _MAX_CLOSING_BYTES

    async def _rest(self) -> AsyncGenerator[StreamResponse, None]:
        """Raise the refusal, or follow a task that another writer took, until it rests."""
        if isinstance(self._outcome, Exception):
            raise self._outcome
        if isinstance(self._outcome, Record):
            async with aclosing(self._store.follow(self._outcome)) as events:
                async for event in events:
                    if self._audible:  # or the sender has yet to see the task
                        yield event
                    if event.status_update.status.state in ENDING:
                        break
            _, snapshot = await self._store.load(self.task_id)
            self._outcome = SendMessageResponse(task=snapshot.task)

    def _let_sender_go(self) -> None:
        self._for_stream = None
        if self._outcome is None:
            self._conclude(errors.InternalError("The sender has left"))
            self._open_task()

    def _open_task(self) -> None:
        """Stop waiting for a first output. With no task, nobody can find this work or cancel it."""
        if self._function and self._turn and self._turn.state is None and not self._is_stopped:
            self._add(self._turn.begin())

    def _conclude(self, outcome: SendMessageResponse | Exception | Record) -> None:
        if self._outcome is None:
            self._outcome = outcome
            self._news.set()

    # The function's side

    async def work(self, function: AgentFunction) -> None:
        refusal = None
        try:
            self._turn = turn = await self._take_turn()
            self._store.watch(self.task_id, self._hear_of, holds_lease=True)
            if self._call.request.configuration.return_immediately or self._outcome:
                self._add(turn.begin())
                await self.save()
            await self._run_function(function, turn)
        except Exception as error:
            refusal = error
        self._is_stopped = True
        if self._turn is not None:
            await self.save()
        self._let_task_go()
        if self._outcome is None:
            self._conclude(refusal or errors.InternalError(STOPPED))

    async def _take_turn(self) -> Turn:
        call, store = self._call, self._store
        settings = call.request.configuration
        if settings.HasField("task_push_notification_config"):
            self._webhook = new_webhook(settings.task_push_notification_config, call)[1]
        snapshot = None
        while call.request.message.task_id:
            record, snapshot = await store.load(call.task_id, self._record.owner)
            turn = self._new_turn(copy_of(snapshot.task))
            if not record.takes_message:
                raise errors.UnsupportedOperationError("The task is at work, and takes no message")
            if self._webhook:
                await require_room(store, self._webhook)
            record.takes_message = False
            if await store.save(record, is_at_work=True):
                self._record, self._first_stored = record, record.event_count
                self._turns = [*snapshot.turns, len(snapshot.task.artifacts)]
                break
        else:
            turn = self._new_turn(None)
        recall = partial(conversation, store, self._record, snapshot)
        call._recall = recall, asyncio.get_running_loop()
        return turn

    def _new_turn(self, stored: Task | None) -> Turn:
        turn = Turn(self._call, stored)
        room = self._max_bytes - turn.opening.ByteSize()
        if room < 0:
            raise errors.InvalidParamsError(_TOO_LARGE.format(self._max_bytes))
        if self._for_stream is None and not self._webhook:
            turn.room = room
        return turn

    async def _run_function(self, function: AgentFunction, turn: Turn) -> None:
        if self._is_stopped:
            return
        self._function, opener = asyncio.current_task(), None
        if self._for_stream is not None and self._call.task is None:
            opener = asyncio.get_running_loop().call_later(_OPENING_SECONDS, self._open_task)
        try:
            async with aclosing(turn.events(function, self.thread)) as events:
                async for event in events:
                    if not self._is_stopped:
                        self._add(event)
                    if self._is_stopped:
                        break
        except asyncio.CancelledError:  # by `_stop_function`, or because the event loop is ending
            self.abort()
        finally:
            self._function = None
            if opener is not None:
                opener.cancel()

    def abort(self, reason: str = STOPPED) -> None:
        """Stop the function and fail its task. A question stays open for another worker."""
        self._add_gathered_text()
        state = self._assembler.state
        is_open = state == TaskState.TASK_STATE_INPUT_REQUIRED and reason == STOPPED
        if self._count and not (self._is_stopped or is_open or state in TERMINAL):
            self._record.take(self._assembler.status)
            self._is_stopped = True
            self._add(self._record.status_event(TaskState.TASK_STATE_FAILED, reason))
        self._is_stopped = True
        self._stop_function()

    def _stop_function(self) -> None:
        if self._function is not None and self._function is not asyncio.current_task():
            self._function.cancel()

    def _add(self, event: StreamResponse | SendMessageResponse | Token) -> None:
        if isinstance(event, Token):
            if event.event is not None and self._queue(event.event.SerializeToString()):
                self._tokens.append(event.text)
                self._last_token = event.event
            if self._timer is None:
                self._save_within(_BATCH_SECONDS)
            return
        payload = payload_of(event)
        if isinstance(payload, Message) or (isinstance(payload, Task) and is_terminal(payload)):
            self._lone_answer = as_response(event, SendMessageResponse)
            return

        is_chunk = isinstance(payload, TaskArtifactUpdateEvent)
        if not self._queue(event.SerializeToString(), is_status=not is_chunk):
            return
        self._fold_tokens()
        self._assembler.apply(payload)
        if isinstance(payload, Task):  # a subscriber has had its snapshot, and lacks only this
            self._unsaved[-1] = self._record.event_of(payload.status).SerializeToString()
        elif isinstance(payload, TaskArtifactUpdateEvent) and not self._has_text_in_pieces:
            is_text = any(part.HasField("text") for part in payload.artifact.parts)
            self._has_text_in_pieces = is_text and (payload.append or not payload.last_chunk)
        # After a pause or an end, the function mostly returns, and one write does for both.
        if self._for_stream is None or is_chunk or self._assembler.state in ENDING:
            self._save_within(_BATCH_SECONDS)
        else:
            self._save_within(_STATUS_SECONDS if self._stored else 0)

    def _queue(self, wire: bytes, is_status: bool = False) -> bool:
        """Line an event up for the store and the sender, if the task has room for it."""
        self._size += len(wire)
        if self._size > self._max_bytes and self._count and not self._is_stopped:
            log.error("Task %s has failed, since it outgrew max_task_bytes", self.task_id)
            self.abort(_TOO_LARGE.format(self._max_bytes))
            return False
        self._count += 1
        self._unsaved.append(wire)
        if is_status:
            self._last_status = self._count
        if self._for_stream is not None:
            self._for_stream.append(wire)
            if self._last_status <= self._stored:
                self._audible = self._count
                self._news.set()
        return True

    def _fold_tokens(self) -> None:
        """The assembler takes a run of tokens far quicker as one chunk."""
        if self._tokens:
            self._last_token.artifact_update.artifact.parts[0].text = "".join(self._tokens)
            self._assembler.apply(self._last_token)
            self._tokens, self._last_token = [], StreamResponse()

    def _add_gathered_text(self) -> None:
        for event in list(self._turn.release_text()) if self._turn else ():
            if not self._is_stopped:
                self._add(event)

    # The store's side

    def _save_within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is not None:
            if self._timer.when() <= loop.time() + seconds:
                return
            self._timer.cancel()
        self._timer = loop.call_later(seconds, self._save_in_background)

    def _save_in_background(self) -> None:
        saver = asyncio.create_task(self.save())
        self._savers.add(saver)
        saver.add_done_callback(self._savers.discard)

    async def save(self) -> None:
        """Store the events so far. If that fails, the lease runs out and the task fails."""
        async with self._saving:
            if self._timer is not None:
                self._timer.cancel()
                self._timer = None
            if not self._is_held:
                return
            try:
                await self._save()
            except BaseException as error:
                self._let_task_go()
                self._stop_function()
                self._conclude(errors.InternalError("The task could not be stored"))
                if not isinstance(error, Exception):
                    raise
                log.exception("Task %s could not be stored", self.task_id)

    async def _save(self) -> None:
        self._add_gathered_text()
        self._fold_tokens()
        record, assembler = self._record, self._assembler
        is_over = self._is_stopped or assembler.state in TERMINAL
        if not self._count:
            if is_over:
                await self._save_with_no_events()
            return
        if not (self._unsaved or is_over):
            return

        events, self._unsaved, count = self._unsaved, [], self._count
        has_status = self._last_status > self._stored
        if has_status:
            record.take(assembler.status)
        is_blocking = self._for_stream is None and self._outcome is None
        answers = is_over or (is_blocking and (self._answers_at_once or record.state in ENDING))
        # A new snapshot waits until the log outweighs the last one, which keeps the cost linear.
        has_long_log = self._size - self._size_at_snapshot > self._snapshot_bytes + _MIN_LOG_BYTES
        snapshot = None
        if (answers or has_long_log or not self._stored) and (task := assembler.task):
            snapshot = Snapshot(task, self._turns)
            self._size_at_snapshot, self._snapshot_bytes = self._size, task.ByteSize()

        webhook, self._webhook = self._webhook, None
        if not await self._store.save(
            record, events, snapshot, is_at_work=not is_over, has_status=has_status, webhook=webhook
        ):
            self._lose_task()
            return
        self._stored = count
        self._audible = self._count if self._last_status <= count else count
        if self._for_stream is not None:
            self._news.set()
        if answers and snapshot:
            self._conclude(SendMessageResponse(task=snapshot.task))
        if is_over:
            self._is_held = False
            self._store.unwatch(self.task_id, self._hear_of)

    async def _save_with_no_events(self) -> None:
        record, answer = self._record, self._lone_answer
        self._let_task_go()
        if record.version:  # a follow-up was refused, so the question is open again
            record.takes_message = True
            await self._store.save(record, is_at_work=False)
        elif answer is not None and self._turn is not None:
            task = answer.task
            if answer.HasField("message"):  # it is no task, and is kept for the conversation
                task = self._turn.begin(TaskState.TASK_STATE_COMPLETED).task
                task.status.message.CopyFrom(answer.message)
            record.take(task.status)
            record.state = answer.task.status.state
            await self._store.save(record, (), Snapshot(task, []), is_at_work=False)
            self._conclude(answer)

    def _hear_of(self, version: int) -> None:
        if version > self._record.version and not self._saving.locked():
            self._lose_task()
        elif version > self._record.version:  # the write under way may have come just before it
            asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._hear_of, version)

    def _lose_task(self) -> None:
        if not self._is_held:
            return
        self._let_task_go()
        record = self._record
        reached = self._first_stored + self._stored
        self._conclude(Record(record.id, record.context_id, record.owner, event_count=reached))
        is_answered = self._assembler.state == TaskState.TASK_STATE_INPUT_REQUIRED
        if is_answered:  # it may still be saving what the next turn needs
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._stop_function)
        else:
            self._stop_function()

    def _let_task_go(self) -> None:
        self._is_held, self._is_stopped = False, True
        self._store.unwatch(self.task_id, self._hear_of)
