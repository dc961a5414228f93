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

import itertools
import logging
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import a2a_wire_pb as pb

from .._content.events import ENDING, TERMINAL, as_stream_response
from .._protojson.problems import DecodeError
from .._tasks.assembler import TaskAssembler, is_beginning_of, is_older
from .._tasks.chunks import chunks_between
from ..bindings import errors, operations
from . import _phases as phases
from . import _time as timing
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
from ._time import deadline_in, least, seconds_until

if TYPE_CHECKING:
    from ._calls import AgentCall, CallSettings
    from ._core import Core

log = logging.getLogger("a2a_wire")

Events = AsyncGenerator[pb.StreamResponse, None]

GRACE_SECONDS = 1.8  # for a final snapshot, after the update that settles the task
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
        self.stored: pb.Task | None = None
        """The last stored task that was handed on. The caller has exactly its artifacts."""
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

    def has_status_of(self, event: pb.StreamResponse) -> bool:
        """Whether an event is a status update that we have, or are past."""
        update = event.status_update
        is_same = update.status == self.status and not update.HasField("metadata")
        return update.HasField("status") and (is_same or is_older(update.status, self.status))

    def is_ahead_of(self, task: pb.Task) -> bool:
        shown = self.fold().task
        return shown is not None and is_beginning_of(task.artifacts, shown.artifacts)


class Follower:
    """Follows one task for one caller, through `stream`, `subscribe`, `send` or `wait`."""

    def __init__(self, core: "Core", settings: "CallSettings", mender: Mender | None = None):
        self._core, self._settings, self._mender = core, settings, mender or Mender()
        self._history_length: int | None = None
        self._is_waiting = False  # the caller wants only the last task, within the timeout
        self._subscription: pb.SubscribeToTaskRequest | None = None  # if the caller asked for one
        self._deadline = deadline_in(settings.silence)
        self._pace = timing.Pace()

        # What the caller has been given
        self._progress = phases.Progress("", False)
        self._shown = _Shown()
        self._has_news = False  # in this round
        self._is_done = False

        # What subscriptions have told
        self._is_subscription_refused = False
        self._heard: TaskAssembler | None = None  # what the last one adds up to
        self._heard_end: pb.StreamResponse | None = None  # until the stored task confirms it
        self._heard_end_at = 0.0
        self._closed_in: phases.Phase | None = None  # if the agent closed this round's

        # What the stored task has told
        self._store_refusal: Exception | None = None
        self._content_size = 0
        self._left_at_size = -1  # if the store has not grown since we left, only listening helps
        self._grew_at, self._seen_at = float("-inf"), 0.0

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
                self._pace.obey(error)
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
        self._note_sign_of_life()
        async with Nested(self._rounds(cause, names_the_task=True)) as events:
            async for event in events:
                yield event

    async def subscribe(self, request: pb.SubscribeToTaskRequest) -> Events:
        self._progress, self._subscription = phases.Progress(request.id, True), request
        self._note_sign_of_life()
        async with Nested(self._rounds()) as events:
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
        assert self._shown.stored is not None
        return self._shown.stored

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
            await self._core.transport.sleep(timing.RETRY_PAUSES[1])
            with suppress(*_FAILURES, DeadlineError):
                stored = await self._stored_task()
                self._is_done = not stored or progress.points_to(stored) is phases.OLD_PAUSE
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

    async def _rounds(self, cause: Exception | None = None, names_the_task: bool = False) -> Events:
        """`names_the_task` says that the agent has taken a message, so failures name its task."""
        for number in itertools.count():
            started, self._has_news = time.monotonic(), False
            try:
                async with Nested(self._round(is_first=not number)) as events:
                    async for event in events:
                        yield event
                        self._note_sign_of_life()
                self._pace.failures = 0
            except DeadlineError:
                self._deadline = started
            except _FAILURES as error:
                is_new = self._subscription and self._progress.phase is phases.START
                is_nobody_there = is_new and isinstance(error, NotConnectedError)
                if is_passing(error) and not (is_nobody_there or self._is_last_try):
                    self._pace.failed(error)
                elif isinstance(cause, errors.ProtocolError):
                    raise cause from error
                elif names_the_task or (self._subscription and not is_new):
                    lead = getattr(cause, "reason", "the agent has the task")
                    reason = f"{lead}, and following it failed ({error})"
                    raise IncompleteStreamError(reason, self._progress.task_id) from error
                else:
                    raise
            if self._is_done:
                return
            longest = timing.LONGEST_PAUSE
            if self._has_news or self._heard_end:
                longest = timing.LOOK_PAUSE * (5 if self._is_waiting else 1)
            await self._sleep_until(self._pace.next_round(started, longest))

    @property
    def _is_last_try(self) -> bool:
        return self._pace.failures == len(timing.RETRY_PAUSES)

    def _note_sign_of_life(self) -> None:
        if not self._is_waiting:  # then the timeout limits only silence
            self._deadline = deadline_in(self._settings.silence)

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
        can_poll = not self._store_refusal and self._pace.failures < 2
        return can_poll and self._seen_at - self._grew_at < GROWING_SECONDS

    async def _round(self, is_first: bool) -> Events:
        if is_first:  # to see whether it is safe to subscribe
            for event in self._news_in(await self._first_stored_task()):
                yield event
        listens = self._subscribes and not (self._is_growing or self._heard_end)
        if self._is_done or (is_first and not (listens or self._store_refusal)):
            return

        ending: Exception | None = None
        self._closed_in = None
        if listens:
            try:
                async with Nested(self._listen()) as events:
                    async for event in events:
                        yield event
            except (*_FAILURES, ValueError, DeadlineError) as error:
                self._note_failed_subscription(ending := error)
            if self._is_done:
                return
            if self._pace.not_before > time.monotonic():
                await self._sleep_until(self._pace.not_before)

        stored, has_replied = await self._stored_task(), self._closed_in is phases.REPLYING
        for event in self._news_in(stored, takes_status=not has_replied):
            yield event
        if self._closed_in and not self._is_waiting:
            is_complete = self._progress.phase in phases.COMPLETE_IF_CLOSED
            self._is_done |= has_replied or (is_complete and self._subscription is not None)
        goes_on = stored and (self._has_news or isinstance(ending, DeadlineError))
        if self._store_refusal and not (self._is_done or goes_on):
            if not self._subscribes:
                raise self._store_refusal
            raise TransportError(f"the agent gives no task back: {self._store_refusal}") from ending

    async def _first_stored_task(self) -> pb.StreamResponse | None:
        stored = await self._stored_task()
        if self._subscription and stored and stored.task.status.state in TERMINAL:
            if self._subscribes:  # the agent says what a subscription to an ended task gives
                return None
            if self._mender.is_for_relay:
                raise errors.UnsupportedOperationError("The task has ended, and has no more events")
        return stored

    def _note_failed_subscription(self, error: Exception) -> None:
        self._pace.obey(error)
        if is_passing(error) or isinstance(error, DeadlineError):
            return
        is_new = self._subscription and self._progress.phase is phases.START
        if is_new and not isinstance(error, errors.MethodNotFoundError):
            raise error
        self._is_subscription_refused = True  # as when the task has just ended

    async def _listen(self) -> Events:
        progress, pace, self._heard = self._progress, self._pace, None
        request = self._subscription or pb.SubscribeToTaskRequest(id=progress.task_id)
        call = self._core.prepare(operations.SUBSCRIBE_TO_TASK, request, self._settings)
        call.deadline = self._deadline_for_event(OPENING_SECONDS)
        heard, count, must_look, last_event_at = TaskAssembler(), 0, False, float("inf")
        try:
            async with Nested(self._core.responses(call)) as events:
                async for event in events:
                    count, last_event_at = count + 1, time.monotonic()
                    heard.apply(self._mender.mend(event, progress.task_id))
                    is_opening = count == 1 and event.HasField("task")
                    if is_opening or progress.phase is phases.START:
                        self._heard = heard
                    if call.saw_final or self._is_rest(event):
                        self._heard_end, self._heard_end_at = event, time.monotonic()
                        return

                    is_content = event.WhichOneof("payload") in ("task", "artifact_update")
                    must_look |= is_content and not (is_opening or self._is_waiting)
                    if event.HasField("task") and not is_opening:  # a heartbeat
                        self._note_sign_of_life()
                    for news in self._news_in(event if is_opening else None):
                        yield news
                    is_mid_artifact = count == 2 and event.artifact_update.append
                    if is_mid_artifact and self._left_at_size != self._content_size:
                        self._grew_at, self._left_at_size = last_event_at, self._content_size
                    if count <= 2 and self._is_growing:  # we have joined in the middle after all
                        pace.hold(timing.LOOK_PAUSE)
                        return

                    if must_look and time.monotonic() >= pace.next_look:
                        size = self._content_size
                        for news in self._news_in(await self._stored_task(), takes_status=False):
                            yield news
                        if self._is_done:
                            return
                        # A chunk may be sent before it is stored.
                        must_look = event.HasField("artifact_update") and size == self._content_size
                    if not (is_content or self._shown.has_status_of(event)):
                        self._hand_on(event)
                        yield event

                    # A read cannot be left and taken up again. So in a lull with content still
                    # unseen, the subscription is given up, and a later round opens another.
                    lull = max(pace.next_look - time.monotonic(), 0) + 2 * timing.LOOK_PAUSE
                    call.deadline = self._deadline_for_event(lull if must_look else QUIET_SECONDS)
            self._closed_in = progress.phase
        finally:
            if call.read_at > last_event_at:  # a keep-alive
                self._note_sign_of_life()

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
            return not (self._subscription and self._subscribes)  # a subscriber stays
        return target in phases.COMPLETE_IF_OPEN

    async def _stored_task(self) -> pb.StreamResponse | None:
        """As an event. None if the agent does not give it, and no subscription has either."""
        if self._store_refusal:
            return self._heard_task()
        request = pb.GetTaskRequest(id=self._progress.task_id, history_length=self._history_length)
        deadline = self._deadline if self._is_waiting else None
        try:
            task = await self._core.fetch(operations.GET_TASK, request, self._settings, deadline)
        except (errors.ProtocolError, DecodeError) as error:
            if is_passing(error) and not (self._heard_end and self._is_last_try):
                raise
            self._store_refusal = error
            return self._heard_task()
        except SilenceError:
            raise DeadlineError from None
        self._pace.looked(task.ByteSize(), 0 if self._is_waiting else timing.LOOK_PAUSE)
        return self._mender.mend(as_stream_response(task))

    def _heard_task(self) -> pb.StreamResponse | None:
        task, shown = self._heard.task if self._heard else None, self._shown.fold().task
        if task is None:
            return None
        self._pace.looked(task.ByteSize(), 0)
        if shown and not is_beginning_of(shown.artifacts, task.artifacts, or_all=True):
            return None  # the subscription has missed the beginning
        if self._history_length is not None:
            del task.history[: max(len(task.history) - self._history_length, 0)]
        return as_stream_response(task)

    def _news_in(
        self, stored: pb.StreamResponse | None, takes_status: bool = True
    ) -> Iterator[pb.StreamResponse]:
        """What the stored task adds, as events. This is where following comes to its end."""
        if stored is None:
            return
        size = sum(artifact.ByteSize() for artifact in stored.task.artifacts)
        self._seen_at = time.monotonic()
        if size > self._content_size:
            self._content_size, self._grew_at, self._has_news = size, self._seen_at, True
        status, end = stored.task.status, self._heard_end
        is_stale = status.state not in TERMINAL and is_older(status, self._shown.status)
        self._is_done = self._is_rest(stored) and not is_stale
        if end and not self._is_done:  # the subscription and the stored task disagree
            if self._store_refusal:
                self._is_done = True
            elif self._progress.points_to(end) is not phases.ENDED:
                self._heard_end = None  # the task has gone on from that pause
            elif self._seen_at - max(self._heard_end_at, self._grew_at) > STORE_LAG_SECONDS:
                stored, self._is_done = self._completed(stored, end), True
            else:
                return
        if not self._is_done and (is_stale or self._shown.is_ahead_of(stored.task)):
            return

        before, task = self._shown.stored, deepcopy(stored.task)
        self._shown.stored = task
        if self._is_waiting:
            return
        chunks = chunks_between(before, task) if before and self._core.can_stream else None
        updates = [as_stream_response(chunk) for chunk in chunks or ()]
        takes_status = (takes_status or self._is_done) and task.status != self._shown.status
        if chunks is not None and takes_status:
            update = pb.TaskStatusUpdateEvent(task_id=task.id, status=task.status)
            is_as_heard = end and end.status_update.status == task.status  # which has its metadata
            updates.append(end if end and is_as_heard else as_stream_response(update))
        for event in updates:
            self._hand_on(self._mender.mend(event))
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
