"""Sending a message, and reading the stream that answers it.

That stream has the turn from its start, so its events are handed on as they come. If it breaks, or
the agent answers before its task is done, a `Follower` takes over. No message is sent twice.
"""

import logging
from typing import TYPE_CHECKING

import a2a_wire_pb as pb

from .._messages.content.events import TERMINAL_OR_INTERRUPTED, as_stream_response
from ..bindings import errors, operations
from . import _phases as phases
from ._errors import FAILURES, DeadlineError, IncompleteStreamError, SilenceError, TransportError
from ._follower import Events, Follower, Goal
from ._generators import Nested
from ._repairs import Repairer
from ._time import deadline_in

if TYPE_CHECKING:
    from ._calls import AgentCall, CallSettings
    from ._core import Core

log = logging.getLogger("a2a_wire")

GRACE_SECONDS = 1.8  # for a closing task, after the update that ends the turn
_NO_SUCH_ROUTE = (404, 405, 501)


async def send(
    core: "Core", settings: "CallSettings", request: pb.SendMessageRequest
) -> pb.Task | pb.Message:
    """A direct answer, or the task once it has ended or is interrupted."""
    deadline = deadline_in(settings.timeout)
    response = await _send_once(core, settings, request)
    if response.HasField("message"):
        return response.message
    if request.configuration.return_immediately or _ends_turn(response):
        return response.task
    follower = Follower(core, settings, Goal.WAIT, response.task.id, _history_length(request))
    follower.pacer.deadline = deadline
    follower.progress.advance(event := as_stream_response(response))
    follower.delivered.add(event)
    with follower.naming_the_task():
        return await follower.wait()


async def stream(
    core: "Core",
    settings: "CallSettings",
    request: pb.SendMessageRequest,
    repairer: Repairer | None = None,
    keeps_closing_task: bool = False,
) -> Events:
    """The events of a turn, whether the agent can stream or not.

    A closing task that only repeats the events before it is left out, unless `keeps_closing_task`.
    """
    task_id, history_length = request.message.task_id, _history_length(request)
    follower = Follower(core, settings, Goal.STREAM, task_id, history_length, repairer)
    progress, delivered, repairer = follower.progress, follower.delivered, follower.repairer
    follower.sent_message = request.message
    is_sent, cause = False, None
    if core.can_stream:
        call = core.prepare(operations.SEND_STREAMING_MESSAGE, request, settings)
        try:
            async with Nested(read_stream(core, call, progress)) as events:
                async for event in events:
                    repairer.repair(event, progress.task_id)
                    if progress.phase in phases.TURN_IS_OVER and event.HasField("task"):
                        if delivered.add_if_new(event) or keeps_closing_task:
                            yield event
                        continue
                    closing_messages = repairer.closing_messages(event) if call.saw_final else ()
                    delivered.add(event)
                    yield event
                    for message in closing_messages:
                        yield message
            return
        except FAILURES as error:
            if _is_break(core, error, progress):
                log.debug("Following a task whose stream stopped before its end")
                is_sent, cause = True, error
                follower.pacer.note_failure(error)
            elif progress.phase is not phases.START or not _refuses_streaming(core, error, request):
                raise

    if not is_sent:  # the agent cannot stream
        response = await _send_once(core, settings, request)
        progress.advance(event := repairer.repair(as_stream_response(response)))
        delivered.add(event)
        yield event
        if _ends_turn(response):
            return
        follower.is_polling_only = True
    with follower.naming_the_task(cause):
        async with Nested(follower.events()) as events:
            async for event in events:
                yield event


async def read_stream(core: "Core", call: "AgentCall", progress: phases.Progress) -> Events:
    """The events of one request. If they stop too early, this raises `IncompleteStreamError`."""
    try:
        async with Nested(core.responses(call)) as events:
            async for event in events:
                progress.advance(event, call.saw_final)
                yield event
                # The grace starts only now, so that the caller's own time does not use it up.
                if progress.phase not in phases.TURN_IS_OVER:
                    call.deadline = None
                elif call.deadline is None:
                    call.deadline = deadline_in(GRACE_SECONDS)
    except DeadlineError:
        return
    except errors.InvalidAgentResponseError as error:
        if progress.phase not in phases.TURN_IS_OVER:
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


async def _send_once(
    core: "Core", settings: "CallSettings", request: pb.SendMessageRequest
) -> pb.SendMessageResponse:
    response = await core.fetch(operations.SEND_MESSAGE, request, settings)
    if not (response.HasField("task") or response.HasField("message")):
        raise errors.InvalidAgentResponseError("The answer holds neither a task nor a message")
    return response


def _ends_turn(response: pb.SendMessageResponse) -> bool:
    return response.HasField("message") or response.task.status.state in TERMINAL_OR_INTERRUPTED


def _history_length(request: pb.SendMessageRequest) -> int | None:
    configuration = request.configuration
    return configuration.history_length if configuration.HasField("history_length") else None


def _is_break(core: "Core", error: Exception, progress: phases.Progress) -> bool:
    """Whether the agent has the message, and has only lost its connection to us."""
    if progress.phase in (phases.START, *phases.COMPLETE_IF_BROKEN) or not progress.task_id:
        return False
    if isinstance(error, errors.ProtocolError):  # as a gateway reports a break behind it
        return 503 in (error.http_status, error.code)
    if isinstance(error.__cause__, SilenceError):
        # That has used up the timeout. But gRPC hides keep-alives, so there the task may only be
        # quiet, and a live subscription will tell.
        return core.endpoints[0].binding == "GRPC" and core.endpoints[0].has_exact_subscriptions
    return True


def _refuses_streaming(core: "Core", error: Exception, request: pb.SendMessageRequest) -> bool:
    """Whether the agent refused only to stream, so that a plain send would not be a repeat."""
    if isinstance(error, errors.UnsupportedOperationError):
        # An agent whose card promises streaming means something else by "unsupported".
        return core.card is None and not request.message.task_id
    if type(error) is errors.ProtocolError and core.endpoints[0].binding == "HTTP+JSON":
        return error.http_status in _NO_SUCH_ROUTE
    return isinstance(error, errors.MethodNotFoundError)
