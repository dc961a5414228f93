"""Reading a stream to its end, and resuming one that breaks."""

import logging
import time
from collections.abc import AsyncGenerator
from typing import Any

from a2a_wire_pb import (
    GetTaskRequest,
    SendMessageRequest,
    StreamResponse,
    SubscribeToTaskRequest,
    Task,
    TaskState,
)

from .._content.events import INTERRUPTED, is_terminal
from ..bindings import as_stream_response, operations
from ..bindings.errors import InvalidAgentResponseError, ProtocolError
from . import _waiting
from ._call import Call
from ._errors import DeadlineError, IncompleteStreamError, SilenceError, TransportError
from ._http import is_passing
from ._nested import Nested
from ._overlap import without_overlap
from ._progress import Progress
from ._session import Session
from ._time import deadline_in

log = logging.getLogger("a2a_wire")

GRACE_SECONDS = 1.8  # for a final snapshot, after the update that settles the task
_MAX_ATTEMPTS = 100
_HEALTHY_SECONDS = 10.0  # a connection that lasts this long was cut by some proxy's time limit

Events = AsyncGenerator[StreamResponse, None]


def history_length_of(params: object) -> int | None:
    if isinstance(params, SendMessageRequest) and params.configuration.HasField("history_length"):
        return params.configuration.history_length
    return None


def _progress_of(call: Call[Any, StreamResponse]) -> Progress:
    params = call.params
    return Progress(params.message.task_id if isinstance(params, SendMessageRequest) else params.id)


async def read_once(
    session: Session, call: Call[Any, StreamResponse], progress: Progress | None = None
) -> Events:
    """The events of one request. If they stop too early, this raises `IncompleteStreamError`."""
    progress = progress or _progress_of(call)
    try:
        async with Nested(session.responses(call)) as events:
            async for event in events:
                progress.see(event, call.saw_final)
                yield event
                # The grace starts only now, so that the caller's own time does not use it up.
                if not progress.is_settled:
                    call.deadline = None
                elif call.deadline is None:
                    call.deadline = deadline_in(GRACE_SECONDS)
    except DeadlineError:
        return
    except InvalidAgentResponseError as error:
        if not progress.is_settled:
            raise
        # Some servers sign off with a frame of their own, such as `event: end`.
        log.warning("Ignored what followed the last update of a stream: %s", error)
    except TransportError as error:
        if not progress.events:
            raise
        if not progress.may_break:
            raise progress.incomplete(error) from error
    if not progress.may_close:
        raise progress.incomplete(None)


def _read_checked(
    session: Session, call: Call[Any, StreamResponse], progress: Progress | None = None
) -> Events:
    """`read_once`, less the chunks with which a subscription repeats its snapshot."""
    events = read_once(session, call, progress)
    if call.operation is not operations.SUBSCRIBE_TO_TASK:
        return events
    request = GetTaskRequest(id=call.params.id, history_length=0)
    return without_overlap(
        events, lambda: session.fetch(Call(operations.GET_TASK, request, call.options))
    )


async def read_and_resume(session: Session, call: Call[Any, StreamResponse]) -> Events:
    """`read_once`, and after a break what the agent can still tell. Nothing is sent again."""
    progress = _progress_of(call)
    failure: IncompleteStreamError | ProtocolError | None = None
    try:
        async with Nested(_read_checked(session, call, progress)) as events:
            async for event in events:
                yield event
    except IncompleteStreamError as error:
        # Silence has already used up the time that the caller allows.
        is_silence = isinstance(error.__cause__, SilenceError)
        if is_silence or not (progress.events and progress.task_id):
            raise
        failure = error
    except ProtocolError as error:
        # "Unavailable" is how a gateway reports that its own stream from the agent broke.
        is_break = 503 in (error.http_status, error.code) and not progress.may_break
        if not (is_break and progress.events and progress.task_id):
            raise
        failure = error

    resumption = _Resumption(session, call, progress)
    if failure is None and not await resumption.was_closed_early():
        return
    async with Nested(resumption.events()) as events:
        async for event in events:
            yield event
    if not resumption.is_done:
        raise failure or progress.incomplete(None)


class _Resumption:
    """Each attempt subscribes, and asks for the task if that does not lead to the end.

    Where subscribing is not safe, an attempt polls, and subscribes only if the agent refuses that.
    """

    def __init__(
        self, session: Session, call: Call[Any, StreamResponse], progress: Progress
    ) -> None:
        self.is_done = False
        self._session = session
        self._call = call
        self._progress = progress
        self._last_snapshot: Task | None = None
        self._most_content = 0

    @property
    def _is_unanswered(self) -> bool:
        """A follow-up has so far got nothing but the pause that it answers."""
        is_send = isinstance(self._call.params, SendMessageRequest)
        return is_send and self._progress.old_pause is not None

    async def was_closed_early(self) -> bool:
        """One paused task may be an agent's whole answer, or the start of a stream cut short."""
        if not self._is_unanswered:
            return False
        await self._session.transport.sleep(_waiting.RETRY_PAUSES[1])
        try:
            task = await self._get_task()
        except (ProtocolError, TransportError) as error:
            return isinstance(error, TransportError)
        return not self._progress.is_old_pause(task.status)

    async def events(self) -> Events:
        fruitless = 0
        for _ in range(_MAX_ATTEMPTS):
            if fruitless == len(_waiting.RETRY_PAUSES) or self._session.transport.is_closed:
                return
            await self._session.transport.sleep(_waiting.RETRY_PAUSES[fruitless])
            log.debug("Resuming a stream that stopped before its task ended")
            started, content = time.monotonic(), self._most_content
            try:
                async with Nested(self._attempt()) as events:
                    async for event in events:
                        yield event
            except (ProtocolError, TransportError) as error:
                if isinstance(error, SilenceError) or not is_passing(error):
                    return
            if self.is_done:
                return
            was_healthy = time.monotonic() - started > _HEALTHY_SECONDS
            fruitless = 0 if was_healthy or self._most_content > content else fruitless + 1

    async def _attempt(self) -> Events:
        if not self._session.subscribes_safely:
            try:
                async with Nested(self._poll()) as events:
                    async for event in events:
                        yield event
                return
            except (ProtocolError, TransportError) as error:
                if is_passing(error):  # and yet it has outlasted the retries of polling
                    raise SilenceError from error
        if self._session.can_stream:
            try:
                async with Nested(self._subscribe()) as events:
                    async for event in events:
                        yield event
            except (ProtocolError, TransportError) as error:  # as when the task has just ended
                if isinstance(error, SilenceError) or isinstance(error.__cause__, SilenceError):
                    raise SilenceError from error
        if self.is_done or self._session.transport.is_closed:
            return
        if snapshot := self._note_stored(await self._get_task()):
            yield snapshot

    async def _poll(self) -> Events:
        call, task_id = self._call, self._progress.task_id
        length = history_length_of(call.params)
        watch = _waiting.Watch(self._session, task_id, length, call.options, None)
        async with Nested(watch.changes(self._last_snapshot)) as snapshots:
            async for task in snapshots:
                if event := self._note_stored(task):
                    yield event

    def _note_stored(self, task: Task) -> StreamResponse | None:
        """The task as an event, if it has changed."""
        progress, state_before = self._progress, self._progress.state
        event = self._note(as_stream_response(task)) if task != self._last_snapshot else None
        has_newly_paused = progress.state in INTERRUPTED and progress.state != state_before
        self.is_done = progress.is_settled or has_newly_paused
        return event

    async def _subscribe(self) -> Events:
        request = SubscribeToTaskRequest(id=self._progress.task_id)
        call = Call(operations.SUBSCRIBE_TO_TASK, request, self._call.options)
        is_whole = None  # whether the subscription opened with all that was missed
        async with Nested(_read_checked(self._session, call)) as events:
            async for event in events:
                is_first = is_whole is None
                if is_first:
                    is_whole = event.HasField("task")
                # After a gap, chunks would garble the text. The task's last snapshot holds them.
                if is_whole or _is_remark(event):
                    yield self._note(event)
                if is_first and self._progress.is_settled:
                    break
        self.is_done = bool(is_whole) and not self._is_unanswered

    async def _get_task(self) -> Task:
        length = history_length_of(self._call.params)
        request = GetTaskRequest(id=self._progress.task_id, history_length=length)
        return await self._session.fetch(Call(operations.GET_TASK, request, self._call.options))

    def _note(self, event: StreamResponse) -> StreamResponse:
        self._progress.see(event)
        if event.HasField("task"):
            task = self._last_snapshot = Task()
            task.CopyFrom(event.task)
            content = len(task.history) + sum(artifact.ByteSize() for artifact in task.artifacts)
            self._most_content = max(self._most_content, content)
        return event


def _is_remark(event: StreamResponse) -> bool:
    """A status update after which the stream goes on."""
    state = event.status_update.status.state
    asks = state == TaskState.TASK_STATE_INPUT_REQUIRED
    return event.HasField("status_update") and not (asks or is_terminal(state))
