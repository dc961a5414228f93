"""Following a task until it ends or pauses, wherever the connection breaks.

Chunks are trusted only on the connection that sent the message, since only that one saw the turn
from its start. On any other, the events cannot show whether a chunk repeats the snapshot: servers
open a subscription ahead of their chunks, behind them, or with a bare task, and an agent may say a
word twice. So after a gap, the follower goes in rounds of two steps:

1. Listen to a subscription. It says what the status is, and when to look.
2. Look at the stored task, and hand on what it adds.

The first step is left out where it could do harm. The official v0.3 server, and 1.x with its
`LegacyRequestHandler`, store a chunk once more for a subscriber who joins in the middle of an
artifact, which garbles the task for good. So we never join while content is growing, and never
subscribe to a v0.3 agent. The rounds are then plain polling, as for an agent that cannot stream.

If the agent keeps no tasks, what the subscription adds up to stands in for the stored task.
"""

import logging
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import a2a_wire_pb as pb

from .._content.events import ENDING, TERMINAL, as_stream_response
from .._protojson.problems import DecodeError
from .._tasks.assembler import TaskAssembler, is_beginning_of, is_older
from .._tasks.chunks import chunks_between
from ..bindings import errors, operations
from . import _phases as phases
from ._errors import (
    DeadlineError,
    IncompleteStreamError,
    NotConnectedError,
    SilenceError,
    TaskTimeoutError,
    TransportError,
    is_passing,
)
from ._generators import Nested
from ._mending import Mender
from ._time import deadline_in, least, retry_after, seconds_until

if TYPE_CHECKING:
    from ._calls import AgentCall, CallSettings
    from ._core import Core

log = logging.getLogger("a2a_wire")

Events = AsyncGenerator[pb.StreamResponse, None]

GRACE_SECONDS = 1.8  # for a final snapshot, after the update that settles the task
RETRY_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)  # after each failure in a row
FIRST_PAUSE, _GROWTH, LONGEST_PAUSE = 0.05, 1.5, 5.0  # between rounds
LOOK_PAUSE = 0.2  # between looks, while content keeps coming
_LOOK_BYTES_PER_SECOND = 2_000_000  # so that a larger task is fetched less often
GROWING_SECONDS = 2.0  # content that has changed within this time counts as growing
OPENING_SECONDS = 2.0  # a subscription that opens with nothing may have missed the task's end
QUIET_SECONDS = 30.0  # a replica that does not run the task may never send an event
STORE_LAG_SECONDS = 10.0  # for a stored task to learn of the end that a stream has told
_MAX_HELD_BYTES = 8 * 2**20  # of events, which are held only to compare snapshots with

_FAILURES = (errors.ProtocolError, TransportError)
_NO_SUCH_ROUTE = (404, 405, 501)


async def read_once(core: "Core", call: "AgentCall", progress: phases.Progress) -> Events:
    """The events of one request. If they stop too early, this raises `IncompleteStreamError`."""
    try:
        async with Nested(core.responses(call)) as events:
            async for event in events:
                progress.see(event, call.saw_final)
                yield event
                # The grace starts only now, so that the caller's own time does not use it up.
                if progress.phase not in phases.COMPLETE_IF_OPEN:
                    call.deadline = None
                elif call.deadline is None:
                    call.deadline = deadline_in(GRACE_SECONDS)
    except DeadlineError:
        return
    except errors.InvalidAgentResponseError as error:
        if progress.phase not in phases.COMPLETE_IF_OPEN:
            raise
        # Some servers sign off with a frame of their own, such as `event: end`.
        log.warning("Ignored what followed the last update of a stream: %s", error)
    except TransportError as error:
        if progress.phase is phases.START:
            raise
        if progress.phase not in phases.COMPLETE_IF_BROKEN:
            reason = f"the stream stopped before its task ended ({error})"
            raise IncompleteStreamError(reason, progress.task_id) from error
    if progress.phase not in phases.COMPLETE_IF_CLOSED:
        how = "was empty" if progress.phase is phases.START else "stopped before its task ended"
        raise IncompleteStreamError(f"the stream {how}", progress.task_id)


class _Shown:
    """What the caller has been given. Most streams never need it, so it is folded on demand."""

    def __init__(self) -> None:
        self._assembler: TaskAssembler | None = None
        self._unfolded: list[bytes] = []
        self._size = 0

    def add(self, event: pb.StreamResponse, compares: bool = False) -> bool:
        """With `compares`, says whether the event changes the task."""
        if self._size > _MAX_HELD_BYTES:  # then any snapshot counts as news, which does no harm
            self._assembler, self._size = TaskAssembler(pb.Task(status=self.status)), 0
        before = self.fold().task if compares else None
        self._unfolded.append(wire := event.SerializeToString())
        self._size += len(wire)
        return before is None or before != self.fold().task

    def fold(self) -> TaskAssembler:
        assembler = self._assembler or TaskAssembler()
        for event in map(pb.StreamResponse.FromString, self._unfolded):
            try:
                assembler.apply(event)
            except ValueError:  # the agent has gone over to another task
                assembler = TaskAssembler()
                assembler.apply(event)
        self._assembler, self._unfolded = assembler, []
        return assembler

    @property
    def status(self) -> pb.TaskStatus:
        return self.fold().status

    def is_ahead_of(self, task: pb.Task) -> bool:
        shown = self.fold().task
        return shown is not None and is_beginning_of(task.artifacts, shown.artifacts)


class Follower:
    """Follows one task for one caller, through `stream`, `subscribe`, `send` or `wait`."""

    def __init__(self, core: "Core", settings: "CallSettings", mender: Mender | None = None):
        self._core, self._settings, self._mender = core, settings, mender or Mender()
        self._progress = phases.Progress("", False)
        self._history_length: int | None = None
        self._is_waiting = False  # the caller wants only the last task, within the timeout
        self._is_subscriber = False  # the caller stays through a pause for consent
        self._deadline = deadline_in(settings.silence)
        self._failures = 0  # in a row
        self._not_before = 0.0  # as the agent's `Retry-After` asks

        self._shown = _Shown()
        self._last_stored: pb.Task | None = None  # the one whose artifacts the caller has exactly
        self._has_news = self._is_done = False

        self._is_subscription_refused = False
        self._heard: TaskAssembler | None = None  # what the last subscription adds up to
        self._heard_end: pb.StreamResponse | None = None  # until the stored task confirms it
        self._heard_end_at = 0.0
        self._store_refusal: Exception | None = None
        self._next_look = 0.0
        self._closed_in: phases.Phase | None = None  # if the agent closed the last subscription
        self._has_looked = False
        self._content_size, self._grew_at = 0, float("-inf")

    # The four ways in

    async def stream(self, request: pb.SendMessageRequest) -> Events:
        self._begin(request)
        cause: Exception | None = None
        streams = self._core.can_stream
        try:
            if streams:
                async with Nested(self._read_turn(request)) as events:
                    async for event in events:
                        yield event
        except _FAILURES as error:
            if self._is_break(error):
                cause = error
                self._note_retry_after(error)
            elif isinstance(error, TransportError) or not self._refuses_streaming(error, request):
                raise
            else:
                streams = False
        if not streams:
            event = self._mender.mend(as_stream_response(await self._send(request)))
            self._is_done = event.HasField("message") or event.task.status.state in ENDING
            self._is_subscription_refused = True
            self._hand_on(event)
            yield event
        if self._is_done:
            return
        log.debug("Following a task whose stream stopped before its end")
        self._deadline = deadline_in(self._settings.silence)
        async with Nested(self._rounds(cause, names_the_task=True)) as events:
            async for event in events:
                yield event

    async def subscribe(self, request: pb.SubscribeToTaskRequest) -> Events:
        self._progress, self._is_subscriber = phases.Progress(request.id, True), True
        self._deadline = deadline_in(self._settings.silence)
        async with Nested(self._rounds(subscription=request)) as events:
            async for event in events:
                yield event

    async def send(self, request: pb.SendMessageRequest) -> pb.Task | pb.Message:
        response = await self._send(request)
        if response.HasField("message"):
            return response.message
        if request.configuration.return_immediately or response.task.status.state in ENDING:
            return response.task
        self._begin(request)
        self._shown.add(as_stream_response(response))
        return await self.wait(response.task.id, self._history_length, names_the_task=True)

    async def wait(
        self, task_id: str, history_length: int | None, names_the_task: bool = False
    ) -> pb.Task:
        self._progress, self._is_waiting = phases.Progress(task_id, False), True
        self._history_length = history_length
        async with Nested(self._rounds(names_the_task=names_the_task)) as events:
            async for _ in events:
                pass
        assert self._last_stored is not None
        return self._last_stored

    # The connection that sends the message

    def _begin(self, request: pb.SendMessageRequest) -> None:
        self._progress = phases.Progress(request.message.task_id, bool(request.message.task_id))
        if request.configuration.HasField("history_length"):
            self._history_length = request.configuration.history_length

    async def _send(self, request: pb.SendMessageRequest) -> pb.SendMessageResponse:
        response = await self._core.fetch(operations.SEND_MESSAGE, request, self._settings)
        if not (response.HasField("task") or response.HasField("message")):
            raise errors.InvalidAgentResponseError("The answer holds neither a task nor a message")
        return response

    def _refuses_streaming(self, error: errors.ProtocolError, request: Any) -> bool:
        """Whether it was streaming that the agent refused, so that a plain send is its first."""
        if self._progress.phase is not phases.START:
            return False
        if isinstance(error, errors.UnsupportedOperationError):
            # An agent whose card promises streaming means something else by "unsupported".
            return self._core.card is None and not request.message.task_id
        if type(error) is errors.ProtocolError and self._core.endpoints[0].binding == "HTTP+JSON":
            return error.http_status in _NO_SUCH_ROUTE
        return isinstance(error, errors.MethodNotFoundError)

    async def _read_turn(self, request: pb.SendMessageRequest) -> Events:
        call = self._core.prepare(operations.SEND_STREAMING_MESSAGE, request, self._settings)
        progress, mender, has_chunks, must_check = self._progress, self._mender, False, False
        async with Nested(read_once(self._core, call, progress)) as events:
            async for event in events:
                mender.mend(event, progress.task_id)
                is_closing = False
                if event.HasField("artifact_update"):
                    has_chunks, self._grew_at = True, time.monotonic()
                elif event.HasField("task"):
                    is_closing = progress.phase in phases.COMPLETE_IF_OPEN
                    if has_chunks and event.task.artifacts and not is_closing:
                        must_check = True  # it may be a copy from a store that is out of step
                        if self._shown.is_ahead_of(event.task):
                            event.task.ClearField("artifacts")
                last_words = mender.last_words(event) if call.saw_final else ()
                if self._shown.add(event, compares=is_closing) or mender.is_for_relay:
                    yield event
                for message in last_words:
                    yield message

        if progress.phase is phases.OLD_PAUSE:  # the whole answer, or a stream that was cut short?
            await self._core.transport.sleep(RETRY_PAUSES[1])
            stored = None
            with suppress(errors.ProtocolError):
                stored = await self._stored_task()
            self._is_done = stored is None or progress.points_to(stored) is phases.OLD_PAUSE
        elif must_check and self._shown.status.state in TERMINAL:
            self._heard, self._heard_end_at = self._shown.fold(), time.monotonic()
            self._heard_end = as_stream_response(pb.Task(status=self._shown.status))
        else:
            self._is_done = True

    def _is_break(self, error: Exception) -> bool:
        """Whether the agent has the message, and has only lost its connection to us."""
        progress = self._progress
        if progress.phase in (phases.START, *phases.COMPLETE_IF_BROKEN) or not progress.task_id:
            return False
        if isinstance(error, errors.ProtocolError):  # as a gateway reports a break behind it
            return 503 in (error.http_status, error.code)
        return not isinstance(error.__cause__, SilenceError)  # which has used up the timeout

    # After a gap

    async def _rounds(
        self,
        cause: Exception | None = None,
        names_the_task: bool = False,
        subscription: pb.SubscribeToTaskRequest | None = None,
    ) -> Events:
        """Once the agent has taken a message, a failure must not hide which task it became."""
        pause = FIRST_PAUSE
        while True:
            started, self._has_news = time.monotonic(), False
            try:
                async with Nested(self._round(subscription)) as events:
                    async for event in events:
                        yield event
                        if not self._is_waiting:
                            self._deadline = deadline_in(self._settings.silence)
                self._failures = 0
            except DeadlineError:
                self._deadline = started
            except _FAILURES as error:
                has_begun = self._progress.phase is not phases.START
                if self._gives_up(error):
                    if isinstance(cause, errors.ProtocolError):
                        raise cause from error
                    if names_the_task or (self._is_subscriber and has_begun):
                        lead = getattr(cause, "reason", "the agent has the task")
                        reason = f"{lead}, and following it failed ({error})"
                        raise IncompleteStreamError(reason, self._progress.task_id) from error
                    raise
                self._wait_at_least(RETRY_PAUSES[self._failures])
                self._failures += not self._note_retry_after(error)
            if self._is_done:
                return
            is_busy = self._heard_end or (self._has_news and not self._is_waiting)
            await self._sleep_until(max(started + pause, self._next_look, self._not_before))
            pause = min(pause * _GROWTH, LOOK_PAUSE if is_busy else LONGEST_PAUSE)

    def _gives_up(self, error: Exception) -> bool:
        is_start = self._is_subscriber and self._progress.phase is phases.START
        if is_start and isinstance(error, NotConnectedError):  # nothing has broken: nobody is there
            return True
        return self._failures == len(RETRY_PAUSES) or not is_passing(error)

    def _wait_at_least(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _note_retry_after(self, error: Exception) -> bool:
        """Says whether the agent is only asking for patience, which counts as no failure."""
        if not isinstance(error, errors.ProtocolError):
            return False
        seconds = retry_after(error.headers)
        self._wait_at_least(seconds or 0)
        return seconds is not None or error.http_status == 429

    async def _sleep_until(self, moment: float) -> None:
        if seconds := seconds_until(least(moment, self._deadline)):
            await self._core.transport.sleep(seconds)
        if self._core.transport.is_closed:
            raise IncompleteStreamError("the client was closed", self._progress.task_id)
        if self._deadline is not None and self._deadline <= max(moment, time.monotonic()):
            reason = "the task had not ended or paused when the timeout ran out"
            if not self._is_waiting:
                reason = "the task was silent for longer than the timeout"
            raise TaskTimeoutError(reason, self._progress.task_id)

    @property
    def _subscribes(self) -> bool:
        is_safe = self._core.endpoints[0].version != "0.3" or self._store_refusal is not None
        return self._core.can_stream and is_safe and not self._is_subscription_refused

    @property
    def _is_growing(self) -> bool:
        return not self._store_refusal and time.monotonic() - self._grew_at < GROWING_SECONDS

    async def _round(self, callers_request: pb.SubscribeToTaskRequest | None) -> Events:
        is_first, failure, self._closed_in = not self._has_looked, None, None
        was_quiet, self._has_looked = False, True
        if is_first:
            stored = await self._stored_task()
            if callers_request and stored and stored.task.status.state in TERMINAL:
                if self._subscribes:  # the agent says what a subscription to it gives
                    stored = None
                elif self._mender.is_for_relay:
                    raise errors.UnsupportedOperationError("The task has ended")
            for event in self._news_in(stored, takes_status=True):
                yield event
        if self._subscribes and not (self._is_done or self._is_growing or self._heard_end):
            try:
                async with Nested(self._listen(callers_request)) as events:
                    async for event in events:
                        yield event
            except DeadlineError:
                was_quiet = True
            except (*_FAILURES, ValueError) as error:
                failure = error
                self._note_retry_after(error)
                if not is_passing(error):  # as when the task has just ended
                    is_callers = callers_request and self._progress.phase is phases.START
                    if is_callers and not isinstance(error, errors.MethodNotFoundError):
                        raise
                    self._is_subscription_refused = True
            if self._not_before > time.monotonic():
                await self._sleep_until(self._not_before)
        elif is_first and not self._store_refusal:
            return
        if self._is_done:
            return

        stored, closed_in = await self._stored_task(), self._closed_in
        for event in self._news_in(stored, takes_status=closed_in is not phases.REPLYING):
            yield event
        if closed_in is phases.REPLYING and not self._is_waiting:
            self._is_done = True
        elif closed_in and self._is_subscriber:
            self._is_done |= self._progress.phase in phases.COMPLETE_IF_CLOSED
        if self._store_refusal and not (
            self._is_done or (stored and (self._has_news or was_quiet))
        ):
            if not self._subscribes:
                raise self._store_refusal
            raise failure or TransportError(f"the agent gives no task back: {self._store_refusal}")

    async def _listen(self, callers_request: pb.SubscribeToTaskRequest | None) -> Events:
        progress, self._heard = self._progress, None
        request = callers_request or pb.SubscribeToTaskRequest(id=progress.task_id)
        call = self._core.prepare(operations.SUBSCRIBE_TO_TASK, request, self._settings)
        call.deadline = self._deadline_for_event(OPENING_SECONDS)
        heard, count, must_look, last_event_at = TaskAssembler(), 0, False, float("inf")
        try:
            async with Nested(self._core.responses(call)) as events:
                async for event in events:
                    count += 1
                    heard.apply(self._mender.mend(event, progress.task_id))
                    is_opening = count == 1 and event.HasField("task")
                    if is_opening or progress.phase is phases.START:
                        self._heard = heard
                    if call.saw_final or self._is_rest(event):
                        self._heard_end, self._heard_end_at = event, time.monotonic()
                        return

                    if is_opening:
                        for news in self._news_in(event, takes_status=True):
                            yield news
                    elif event.WhichOneof("payload") in ("task", "artifact_update"):
                        must_look = not self._is_waiting
                    if count == 2 and event.artifact_update.append:
                        self._grew_at = time.monotonic()
                    if count <= 2 and self._is_growing:  # we have joined in the middle after all
                        self._wait_at_least(LOOK_PAUSE)
                        return

                    if must_look and time.monotonic() >= self._next_look:
                        before, stored = self._content_size, await self._stored_task()
                        for news in self._news_in(stored, takes_status=False):
                            yield news
                        if self._is_done:
                            return
                        is_chunk = event.HasField("artifact_update")  # it may not be stored yet
                        must_look = is_chunk and before == self._content_size
                    if self._is_worth_passing_on(event):
                        self._hand_on(event)
                        yield event

                    # A read cannot be left and taken up again. So in a lull with content still
                    # unseen, the subscription is given up, and a later round opens another.
                    last_event_at = time.monotonic()
                    lull = max(self._next_look - last_event_at, 0) + 2 * LOOK_PAUSE
                    call.deadline = self._deadline_for_event(lull if must_look else QUIET_SECONDS)
            self._closed_in = progress.phase
        finally:
            if call.read_at > last_event_at and not self._is_waiting:  # keep-alives are no silence
                self._deadline = deadline_in(self._settings.silence)

    def _deadline_for_event(self, seconds: float) -> float | None:
        whole = self._deadline if self._is_waiting else None
        if self._store_refusal:  # only a subscription can tell, so it gets its time
            seconds = QUIET_SECONDS
        if whole is not None:  # leave time for a look
            seconds = min(seconds, (self._settings.silence or 0) / 2)
        return least(whole, deadline_in(seconds))

    def _is_rest(self, event: pb.StreamResponse) -> bool:
        target = self._progress.points_to(event)
        if target is phases.CONSENT:
            return not (self._is_subscriber and self._subscribes)
        return target in phases.COMPLETE_IF_OPEN

    def _is_worth_passing_on(self, event: pb.StreamResponse) -> bool:
        if event.HasField("status_update"):
            status, shown = event.status_update.status, self._shown.status
            is_repeat = status == shown and not event.status_update.HasField("metadata")
            return not (is_repeat or is_older(status, shown))
        return event.WhichOneof("payload") not in ("task", "artifact_update")

    async def _stored_task(self) -> pb.StreamResponse | None:
        """As an event. None if the agent does not give it, and no subscription has either."""
        if self._store_refusal is None:
            request = pb.GetTaskRequest(
                id=self._progress.task_id, history_length=self._history_length
            )
            deadline = self._deadline if self._is_waiting else None
            try:
                task = await self._core.fetch(
                    operations.GET_TASK, request, self._settings, deadline
                )
            except (errors.ProtocolError, DecodeError) as error:
                is_last_try = self._heard_end and self._failures == len(RETRY_PAUSES)
                if is_passing(error) and not is_last_try:
                    self._note_retry_after(error)
                    raise
                self._store_refusal = error
            except SilenceError:
                raise DeadlineError from None
            else:
                pause = task.ByteSize() / _LOOK_BYTES_PER_SECOND
                self._next_look = time.monotonic() + pause + LOOK_PAUSE * (not self._is_waiting)
                return self._mender.mend(as_stream_response(task))
        return self._heard_task()

    def _heard_task(self) -> pb.StreamResponse | None:
        task, shown = self._heard and self._heard.task, self._shown.fold().task or pb.Task()
        if not task:
            return None
        self._next_look = time.monotonic() + task.ByteSize() / _LOOK_BYTES_PER_SECOND
        ours, theirs = shown.artifacts, task.artifacts
        if ours and not is_beginning_of(ours, theirs, or_all=True):  # it has missed the beginning
            return None
        if self._history_length is not None:
            del task.history[: max(len(task.history) - self._history_length, 0)]
        return as_stream_response(task)

    def _news_in(
        self, stored: pb.StreamResponse | None, takes_status: bool
    ) -> Iterator[pb.StreamResponse]:
        """What the stored task adds, as events. This is where following comes to its end."""
        if stored is None:
            return
        size = sum(artifact.ByteSize() for artifact in stored.task.artifacts)
        if size and size != self._content_size:
            self._content_size, self._grew_at = size, time.monotonic()
        status, end = stored.task.status, self._heard_end
        is_stale = status.state not in TERMINAL and is_older(status, self._shown.status)
        self._is_done = self._is_rest(stored) and not is_stale
        if end and not self._is_done:
            if self._store_refusal:
                self._is_done = True
            elif self._progress.points_to(end) is not phases.ENDED:
                self._heard_end = None  # the task has gone on from that pause
            elif time.monotonic() - max(self._heard_end_at, self._grew_at) > STORE_LAG_SECONDS:
                stored, self._is_done = self._completed(stored, end), True
            else:
                return
        task, status = stored.task, stored.task.status
        if not self._is_done and (is_stale or self._shown.is_ahead_of(task)):
            return

        before, self._last_stored = self._last_stored, pb.Task()
        self._last_stored.CopyFrom(task)
        if self._is_waiting:
            self._has_news = before != task
            return
        chunks = chunks_between(before, task) if before and self._core.can_stream else None
        updates = [as_stream_response(chunk) for chunk in chunks or ()]
        is_status_news = (takes_status or self._is_done) and status != self._shown.status
        if chunks is not None and is_status_news:
            is_as_heard = end is not None and end.status_update.status == status
            update = as_stream_response(pb.TaskStatusUpdateEvent(task_id=task.id, status=status))
            updates.append(end if end and is_as_heard else self._mender.mend(update))
        for event in updates:
            self._hand_on(event)
            yield event
        if (chunks is None or self._is_done) and self._hand_on(stored):
            yield stored

    def _completed(self, stored: pb.StreamResponse, end: pb.StreamResponse) -> pb.StreamResponse:
        """A stored task that never learns of its end, with what the subscription adds to it."""
        log.warning("A stream said that its task had ended, but the stored task stays at work")
        heard = self._heard_task()
        if heard and is_beginning_of(stored.task.artifacts, heard.task.artifacts):
            return heard
        stored.task.status.CopyFrom(
            (end.task if end.HasField("task") else end.status_update).status
        )
        return stored

    def _hand_on(self, event: pb.StreamResponse) -> bool:
        """Note an event that is about to be yielded. Says False of a snapshot that adds nothing."""
        self._progress.see(event)
        adds = self._shown.add(event, compares=event.HasField("task"))
        self._has_news |= adds
        return adds
