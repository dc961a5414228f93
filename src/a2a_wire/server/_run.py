"""One function at work on one message: storing its events, and telling the message's sender.

The work has an asyncio task of its own, so it outlives the sender. Its events collect in a
`_Journal`, and are stored in batches; a function that ends quickly costs one write. The `Sender`
hears of a chunk at once, but of a status, and of all behind it, only when that is stored.

If another writer changes the task, as a cancel does, the function is stopped, and the sender reads
the rest from the store like any subscriber.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing, suppress
from functools import cached_property, partial

from a2a_wire_pb import SendMessageResponse, StreamResponse, Task, TaskState

from .._content.events import ENDING, TERMINAL, as_stream_response
from .._tasks.assembler import TaskAssembler
from ..bindings import errors
from ._call import Call
from ._database import Statement
from ._store import STOPPED, Record, Snapshot, Store, key_of
from ._turn import AgentFunction, Token, Turn
from ._user_code import CallThread, log
from ._webhooks import new_webhook, require_room

_BATCH_SECONDS = 0.05
_STATUS_SECONDS = 0.005  # with none, a flood of statuses would keep other writers from SQLite
_OPENING_SECONDS = 1.0  # how long a stream waits for a first output before it names its task
_GRACE_SECONDS = 2.0  # for a function to finish after its question has been answered
_MIN_LOG_BYTES = 2**16  # a shorter log is quick to read, so it is not worth a new snapshot
_MAX_CLOSING_BYTES = 2**20
_TOO_LARGE = "The task is over this agent's limit of {} bytes"
_WHOLE = {*TERMINAL, 0}  # a finished task, or a message, which has no state
_Event = StreamResponse | SendMessageResponse  # which are alike in binary form


def owner_key(call: Call) -> str:
    return key_of(call.tenant, call.owner)


class _Journal:
    """The events of one run, numbered from 1, and the task that they add up to."""

    def __init__(self) -> None:
        self.count = self.last_status = self.stored = 0
        self.size = 0  # of all the events, in bytes
        self.unsaved: list[bytes] = []
        self._tokens: list[str] = []  # the assembler takes these far quicker as one chunk
        self._last_token: StreamResponse | None = None
        self._snapshot_due = 0  # at this size

    @cached_property
    def assembler(self) -> TaskAssembler:
        return TaskAssembler()

    def add(self, event: _Event, wire: bytes, token: Token | None) -> None:
        self.count += 1
        self.size += len(wire)
        self.unsaved.append(wire)
        if token is not None:
            self._tokens.append(token.text)
            self._last_token = token.event
            return
        self._fold_tokens()
        self.assembler.apply(event)
        if event.WhichOneof("payload") != "artifact_update":
            self.last_status = self.count

    def snapshot(self, is_needed: bool) -> Task | None:
        """One that is not needed waits until the log outweighs the last, for a linear cost."""
        if not is_needed and self.size < self._snapshot_due:
            return None
        self._fold_tokens()
        task = self.assembler.task
        assert task is not None
        self._snapshot_due = self.size + task.ByteSize() + _MIN_LOG_BYTES
        return task

    def _fold_tokens(self) -> None:
        if self._last_token is not None:
            self._last_token.artifact_update.artifact.parts[0].text = "".join(self._tokens)
            self.assembler.apply(self._last_token)
            self._tokens, self._last_token = [], None


class Sender:
    """The request that brought the message, for as long as it waits."""

    def __init__(self, store: Store, is_streamed: bool, on_leaving: Callable[[], None]) -> None:
        self.events: deque[bytes] | None = deque() if is_streamed else None
        self.is_waiting = True
        self.wants_closing_task = False
        self._store, self._on_leaving = store, on_leaving
        self._audible = 0  # how many events it may hear
        # A record means that another writer has the task, and says where to read on.
        self._outcome: SendMessageResponse | Exception | Record | None = None
        self._news = asyncio.Event()

    def let_hear(self, count: int) -> None:
        if self.events is not None:
            self._audible = count
            self._news.set()

    def conclude(self, outcome: SendMessageResponse | Exception | Record) -> None:
        if self.is_waiting:
            self.is_waiting, self._outcome = False, outcome
            self._news.set()

    async def answer(self) -> SendMessageResponse:
        """The task at its first pause or end, or the direct answer."""
        try:
            await self._news.wait()
        finally:
            self._leave()
        if isinstance(self._outcome, Record):
            async for _ in self._follow(self._outcome):
                pass
        return self._result()

    async def stream(self) -> AsyncGenerator[StreamResponse, None]:
        events, sent = self.events, 0
        assert events is not None
        try:
            while sent < self._audible or self.is_waiting:
                if sent < self._audible:
                    sent += 1
                    yield StreamResponse.FromString(events.popleft())
                else:
                    self._news.clear()
                    await self._news.wait()
        finally:
            self._leave()
        if isinstance(self._outcome, Record):
            async with aclosing(self._follow(self._outcome)) as rest:
                async for event in rest:
                    if sent:  # or it has yet to see the task
                        yield event
        result = self._result()
        if not sent or (self.wants_closing_task and result.ByteSize() <= _MAX_CLOSING_BYTES):
            yield as_stream_response(result)

    async def _follow(self, record: Record) -> AsyncGenerator[StreamResponse, None]:
        async with aclosing(self._store.follow(record)) as events:
            async for event in events:
                yield event
                if event.status_update.status.state in ENDING:
                    break
        self._outcome = SendMessageResponse(task=(await self._store.load(record.id))[1].task)

    def _result(self) -> SendMessageResponse:
        outcome, self._outcome = self._outcome, None  # the function may go on for long
        if isinstance(outcome, Exception):
            raise outcome
        assert isinstance(outcome, SendMessageResponse)
        return outcome

    def _leave(self) -> None:
        was_waiting, self.is_waiting, self.events = self.is_waiting, False, None
        if was_waiting:
            self._on_leaving()
        del self._on_leaving  # with that cycle, a large message would wait for the collector


class Run:
    def __init__(self, store: Store, call: Call, max_bytes: int, is_streamed: bool) -> None:
        self.sender = Sender(store, is_streamed, on_leaving=self._open_task)
        self.thread = CallThread()
        self.task_id = call.task_id
        self._store, self._call, self._max_bytes = store, call, max_bytes
        self._answers_at_once = call.request.configuration.return_immediately and not is_streamed
        self._turn: Turn | None = None
        self._function: asyncio.Task[None] | None = None  # while the function is running
        self._is_stopped = False  # whether its further outputs count for nothing
        self._is_held = True  # whether this run may still write the task

        self._record = Record(call.task_id, call.context_id.encode(), owner_key(call))
        self._record.is_private = bool(call.owner) or not call.request.message.context_id
        self._journal = _Journal()
        self._earlier_events = 0  # how many the task had before this run
        self._turns: list[int] = []
        self._webhook: Statement | None = None  # the message's own, until it is stored
        self._lone_answer: SendMessageResponse | None = None  # which needed no events
        self._saving = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._helpers: set[asyncio.Task[None]] = set()

    # The function

    async def work(self, function: AgentFunction) -> None:
        refusal = None
        try:
            try:
                self._turn = turn = await self._take_turn()
                self._store.watch(self.task_id, self._hear_of, holds_lease=True)
                if self._answers_at_once or not self.sender.is_waiting:
                    self._add(turn.begin())
                    await self.save()
                if not self._is_stopped:
                    await self._run_function(function, turn)
            except Exception as error:
                refusal = error
                self.abort()
            self._is_stopped = True
            if self._turn is not None:
                await self.save()
        finally:
            self._let_task_go()
            if self.sender.is_waiting:
                self.sender.conclude(refusal or errors.InternalError(STOPPED))

    async def _take_turn(self) -> Turn:
        """Check the message, and take the task that it continues from whoever has it."""
        call, store, settings = self._call, self._store, self._call.request.configuration
        if settings.HasField("task_push_notification_config"):
            self._webhook = new_webhook(settings.task_push_notification_config, call)[1]
        snapshot = None
        while call.request.message.task_id and not self._record.version:
            record, snapshot = await store.load(call.task_id, self._record.owner)
            turn = self._new_turn(snapshot.task)
            if not record.takes_message:
                raise errors.UnsupportedOperationError("The task is at work, and takes no message")
            if self._webhook:
                await require_room(store, self._webhook)
            record.takes_message = False
            if await store.save(record, is_at_work=True):
                self._record, self._earlier_events = record, record.event_count
                call._turn_starts = snapshot.turns
                self._turns = [*snapshot.turns, len(snapshot.task.artifacts)]
        recall = partial(store.others_in_context, self._record)
        call._recall = recall, asyncio.get_running_loop()
        return turn if snapshot else self._new_turn(None)

    def _new_turn(self, stored: Task | None) -> Turn:
        turn = Turn(self._call, stored)
        room = self._max_bytes - turn.opening.ByteSize()
        if room < 0:
            raise errors.InvalidParamsError(_TOO_LARGE.format(self._max_bytes))
        if self.sender.events is None and not self._webhook:
            turn.room = room
        return turn

    async def _run_function(self, function: AgentFunction, turn: Turn) -> None:
        self._function, opener = asyncio.current_task(), None
        if self.sender.events is not None and self._call.task is None:
            opener = asyncio.get_running_loop().call_later(_OPENING_SECONDS, self._open_task)
        try:
            async with aclosing(turn.events(function, self.thread)) as events:
                async for event in events:
                    self._add(event)
                    if self._is_stopped:
                        break
        except asyncio.CancelledError:  # by `_stop_function`, or because the event loop is ending
            self.abort()
        finally:
            self._function = None
            if opener is not None:
                opener.cancel()

    def _open_task(self) -> None:
        """Stop waiting for a first output. With no task, nobody can find this work or cancel it."""
        if self._function and self._turn and self._turn.state is None:
            self._add(self._turn.begin())

    def abort(self, reason: str = STOPPED) -> None:
        """Stop the function and fail its task. A shutdown leaves a question for another worker."""
        self._add_gathered_text()
        status = self._journal.assembler.status
        is_kept = status.state == TaskState.TASK_STATE_INPUT_REQUIRED and reason == STOPPED
        if self._journal.count and not (self._is_stopped or is_kept or status.state in TERMINAL):
            self._record.take(status)
            failure = self._record.status_event(TaskState.TASK_STATE_FAILED, reason)
            self._append(failure, failure.SerializeToString())
        self._is_stopped = True
        self._stop_function()

    def _stop_function(self) -> None:
        if self._function is not None and self._function is not asyncio.current_task():
            self._function.cancel()

    # Its events

    def _add(self, event: _Event | Token) -> None:
        if self._is_stopped:
            return
        token = None
        if isinstance(event, Token):
            if event.event is None:
                self._save_within(_BATCH_SECONDS)
                return
            token, event = event, event.event
        elif isinstance(event, SendMessageResponse) and event.task.status.state in _WHOLE:
            self._lone_answer = event
            return
        wire = event.SerializeToString()
        if self._journal.count and self._journal.size + len(wire) > self._max_bytes:
            log.error("Task %s has failed, since it outgrew max_task_bytes", self.task_id)
            self.abort(_TOO_LARGE.format(self._max_bytes))
        else:
            self._append(event, wire, token)

    def _append(self, event: _Event, wire: bytes, token: Token | None = None) -> None:
        journal, sender, delay = self._journal, self.sender, _BATCH_SECONDS
        journal.add(event, wire, token)
        if journal.count == 1:  # a subscriber has had its snapshot, and lacks only the status
            status = self._record.event_of(journal.assembler.status)
            journal.unsaved[0] = status.SerializeToString()
        if sender.events is not None:
            sender.events.append(wire)
            if journal.last_status <= journal.stored:
                sender.let_hear(journal.count)
            # After a pause or an end, the function mostly returns, and one write does for both.
            elif journal.last_status == journal.count and journal.assembler.state not in ENDING:
                delay = _STATUS_SECONDS if journal.stored else 0
            # Some v1.0 clients take the last event for the answer. v0.3's refuse a second task.
            if not sender.wants_closing_task and self._call.version != "0.3":
                sender.wants_closing_task = _is_piece_of_text(event)
        if self._timer is None or delay < _BATCH_SECONDS:
            self._save_within(delay)

    def _add_gathered_text(self) -> None:
        for event in list(self._turn.release_text()) if self._turn else ():
            self._add(event)

    # The store

    def _save_within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is not None:
            if self._timer.when() <= loop.time() + seconds:
                return
            self._timer.cancel()
        self._timer = loop.call_later(seconds, lambda: self._in_background(self.save()))

    def _in_background(self, job: Coroutine[None, None, None]) -> None:
        self._helpers.add(helper := asyncio.create_task(job))
        helper.add_done_callback(self._helpers.discard)

    async def save(self) -> None:
        """Store the events so far. If that fails, the lease runs out and the task fails."""
        async with self._saving:
            self._add_gathered_text()
            if self._timer is not None:
                self._timer.cancel()
                self._timer = None
            try:
                if self._is_held and self._journal.count:
                    await self._save_events()
                elif self._is_held and self._is_stopped:
                    await self._save_with_no_events()
            except BaseException as error:
                self._let_task_go()
                self._stop_function()
                self.sender.conclude(errors.InternalError("The task could not be stored"))
                if not isinstance(error, Exception):
                    raise
                log.exception("Task %s could not be stored", self.task_id)

    async def _save_events(self) -> None:
        record, journal, sender = self._record, self._journal, self.sender
        is_over = self._is_stopped or journal.assembler.state in TERMINAL
        if not (journal.unsaved or is_over):
            return
        record.take(journal.assembler.status)
        ends_send = sender.events is None and (self._answers_at_once or record.state in ENDING)
        answers = sender.is_waiting and (is_over or ends_send)
        task = journal.snapshot(is_needed=is_over or answers)

        events, journal.unsaved, count = journal.unsaved, [], journal.count
        webhook, self._webhook = self._webhook, None
        if not await self._store.save(
            record,
            events,
            task and Snapshot(task, self._turns),
            is_at_work=not is_over,
            has_status=journal.last_status > journal.stored,
            webhook=webhook,
        ):
            self._lose_task()
            return
        journal.stored = count
        sender.let_hear(journal.count if journal.last_status <= count else count)
        if answers:
            sender.conclude(SendMessageResponse(task=task))
        if is_over:  # though the function may go on, to tidy up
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
            self.sender.conclude(answer)

    # Other writers

    def _hear_of(self, version: int) -> None:
        if version > self._record.version and self._saving.locked():
            # The write under way may have come before that one, and then it counts.
            asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._hear_of, version)
        elif version > self._record.version:
            self._lose_task()

    def _lose_task(self) -> None:
        if not self._is_held:
            return
        self._let_task_go()
        ours, reached = self._record, self._earlier_events + self._journal.stored
        record = Record(ours.id, ours.context_id, ours.owner, event_count=reached)
        self.sender.conclude(record)
        if self._journal.assembler.state == TaskState.TASK_STATE_INPUT_REQUIRED:
            # Its question has been answered, and it may still be saving what the answer needs.
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._stop_function)
            self._in_background(self._stop_if_canceled())
        else:
            self._stop_function()

    async def _stop_if_canceled(self) -> None:
        with suppress(Exception):  # it stops soon in any case
            if (await self._store.record(self.task_id)).state == TaskState.TASK_STATE_CANCELED:
                self._stop_function()

    def _let_task_go(self) -> None:
        self._is_held, self._is_stopped = False, True
        self._store.unwatch(self.task_id, self._hear_of)


def _is_piece_of_text(event: _Event) -> bool:
    if isinstance(event, SendMessageResponse):
        return False
    chunk = event.artifact_update
    is_text = any(part.HasField("text") for part in chunk.artifact.parts)
    return is_text and (chunk.append or not chunk.last_chunk)
