"""Following a task until it ends or pauses: the four ways in, and the stream of a message.

Only the connection that sent the message saw the turn from its start, so only its chunks are handed
on as they come. Wherever that connection stops short, and for any caller who has none, `_watch.py`
takes over, and takes content from the stored task. So it does for the rest of a stream in which a
snapshot has run ahead of the chunks.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import a2a_wire_pb as pb

from .._messages.content.events import (
    TERMINAL_OR_INTERRUPTED,
    as_stream_response,
    is_interrupted,
    is_terminal,
)
from ..bindings import errors, operations
from . import _phases as phases
from ._errors import FAILURES, DeadlineError, IncompleteStreamError, SilenceError, TransportError
from ._generators import Nested
from ._mending import Mender
from ._shown import Shown
from ._time import deadline_in
from ._watch import Caller, Events, Heard, Watch

if TYPE_CHECKING:
    from ._calls import AgentCall, CallSettings
    from ._core import Core

log = logging.getLogger("a2a_wire")

GRACE_SECONDS = 1.8  # for a final snapshot, after the update that settles the task
_SECONDS_TO_MOVE_ON = 0.2  # for the stored task to leave a pause that a message has answered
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


class Follower:
    """Follows one task for one caller, through `stream`, `subscribe`, `send` or `wait`."""

    def __init__(self, core: "Core", settings: "CallSettings", mender: Mender | None = None):
        self._core, self._settings, self._mender = core, settings, mender or Mender()

    async def stream(self, request: pb.SendMessageRequest) -> Events:
        task_id = request.message.task_id
        watch = self._watch(Caller.STREAMS, phases.Progress(task_id, bool(task_id)), request)
        progress, heard, cause = watch.shown.progress, Heard(), None
        streams = self._core.can_stream
        try:
            if streams:
                async with Nested(self._read_turn(request, watch, heard)) as events:
                    async for event in events:
                        yield event
                if not heard.is_over:
                    return
        except FAILURES as error:
            if _is_break(error, progress):
                log.debug("Following a task whose stream stopped before its end")
                watch.note_retry_after(cause := error)
            elif progress.phase is phases.START and self._refuses_streaming(error, request):
                streams = False
            else:
                raise
        if not streams:
            event = self._mender.mend(as_stream_response(await self._send(request)))
            is_done = (
                event.HasField("message") or event.task.status.state in TERMINAL_OR_INTERRUPTED
            )
            progress.see(event)
            watch.shown.add(event)
            yield event
            if is_done:
                return
            watch.may_subscribe = False
        with _naming_the_task(progress, cause):
            async with Nested(watch.events(heard)) as events:
                async for event in events:
                    yield event

    async def subscribe(self, request: pb.SubscribeToTaskRequest) -> Events:
        progress = phases.Progress(request.id, may_be_paused=True)
        watch = self._watch(Caller.SUBSCRIBES, progress)
        watch.callers_request = request
        with _naming_the_task(progress):
            async with Nested(watch.events()) as events:
                async for event in events:
                    yield event

    async def send(self, request: pb.SendMessageRequest) -> pb.Task | pb.Message:
        deadline = deadline_in(self._settings.silence)
        response = await self._send(request)
        if response.HasField("message"):
            return response.message
        if (
            request.configuration.return_immediately
            or response.task.status.state in TERMINAL_OR_INTERRUPTED
        ):
            return response.task
        progress = phases.Progress(response.task.id, may_be_paused=False)
        watch = self._watch(Caller.WAITS, progress, request)
        watch.deadline = deadline
        watch.shown.news_in_event(as_stream_response(response))
        with _naming_the_task(progress):
            return await watch.result()

    async def wait(self, task_id: str, history_length: int | None) -> pb.Task:
        watch = self._watch(Caller.WAITS, phases.Progress(task_id, may_be_paused=False))
        watch.history_length, watch.deadline = history_length, deadline_in(self._settings.silence)
        return await watch.result()

    def _watch(
        self, caller: Caller, progress: phases.Progress, sent: pb.SendMessageRequest | None = None
    ) -> Watch:
        watch = Watch(self._core, self._settings, self._mender, Shown(progress), caller)
        if sent and sent.configuration.HasField("history_length"):
            watch.history_length = sent.configuration.history_length
        return watch

    async def _send(self, request: pb.SendMessageRequest) -> pb.SendMessageResponse:
        response = await self._core.fetch(operations.SEND_MESSAGE, request, self._settings)
        if not (response.HasField("task") or response.HasField("message")):
            raise errors.InvalidAgentResponseError("The answer holds neither a task nor a message")
        return response

    def _refuses_streaming(self, error: Exception, request: pb.SendMessageRequest) -> bool:
        """Whether it was streaming that the agent refused, so that a plain send is its first."""
        if isinstance(error, errors.UnsupportedOperationError):
            # An agent whose card promises streaming means something else by "unsupported".
            return self._core.card is None and not request.message.task_id
        if type(error) is errors.ProtocolError and self._core.endpoints[0].binding == "HTTP+JSON":
            return error.http_status in _NO_SUCH_ROUTE
        return isinstance(error, errors.MethodNotFoundError)

    async def _read_turn(
        self, request: pb.SendMessageRequest, watch: Watch, heard: Heard
    ) -> Events:
        """`heard` is filled in only if the stored task has to complete what the stream gave."""
        call = self._core.prepare(operations.SEND_STREAMING_MESSAGE, request, self._settings)
        shown, progress, mender = watch.shown, watch.shown.progress, self._mender
        has_chunks, trusts_chunks = False, True
        async with Nested(read_once(self._core, call, progress)) as events:
            async for event in events:
                mender.mend(event, progress.task_id)
                if event.HasField("artifact_update"):
                    has_chunks = True
                    if not trusts_chunks:
                        for news in await watch.in_place_of(event, heard):
                            yield news
                        continue
                elif progress.phase in phases.COMPLETE_IF_OPEN:
                    # A last task with less than its chunks may be a copy from a store that lags.
                    is_short = bool(event.task.artifacts) and shown.is_ahead_of(event.task)
                    if (heard.missed or is_short) and (is_terminal(event) or is_interrupted(event)):
                        heard.end = event  # which must not overtake the content
                        heard.add(event)
                        return
                    if event.HasField("task"):  # a closing task
                        if shown.add_if_news(event) or mender.is_for_relay:
                            yield event
                        continue
                elif has_chunks and event.task.artifacts:
                    # A snapshot among chunks may be a copy from a store that is out of step.
                    if shown.is_ahead_of(event.task):
                        event.task.ClearField("artifacts")
                    elif trusts_chunks:  # if it has more, the next chunks may be repeats
                        trusts_chunks = shown.has_content_of(event.task)
                last_words = mender.last_words(event) if call.saw_final else ()
                shown.add(event)
                yield event
                for message in last_words:
                    yield message

        if progress.phase is phases.OLD_PAUSE:  # the whole answer, or a stream that was cut short?
            watch.next_look = time.monotonic() + _SECONDS_TO_MOVE_ON
        heard.is_complete = progress.phase is phases.OLD_PAUSE or bool(heard.missed)


def _is_break(error: Exception, progress: phases.Progress) -> bool:
    """Whether the agent has the message, and has only lost its connection to us."""
    if progress.phase in (phases.START, *phases.COMPLETE_IF_BROKEN) or not progress.task_id:
        return False
    if isinstance(error, errors.ProtocolError):  # as a gateway reports a break behind it
        return 503 in (error.http_status, error.code)
    return not isinstance(error.__cause__, SilenceError)  # which has used up the timeout


@contextmanager
def _naming_the_task(progress: phases.Progress, cause: Exception | None = None) -> Iterator[None]:
    """Once the caller has had an event, no failure may hide which task to pick up."""
    try:
        yield
    except FAILURES as error:
        if isinstance(error, IncompleteStreamError) or progress.phase is phases.START:
            raise
        if isinstance(cause, errors.ProtocolError):
            raise cause from error
        lead = getattr(cause, "reason", "the agent has the task")
        reason = f"{lead}, and following it failed ({error})"
        raise IncompleteStreamError(reason, progress.task_id) from error
