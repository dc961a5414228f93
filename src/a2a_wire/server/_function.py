"""An agent that is one function."""

import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable
from contextlib import aclosing

from a2a_wire_pb import Artifact, Message, Part, SendMessageRequest, Task, TaskStatus

from .._content.events import Event, Payload, is_terminal, payload_of
from ..bindings import errors
from ._call import Call
from ._handler import Handler
from ._results import assembled
from ._task_ids import context_of
from ._turn import Turn
from ._user_code import log, outputs_of

Output = str | Part | Artifact | TaskStatus | Event | None
"""What an agent function may yield or return."""

_Outputs = Output | Iterable[Output] | AsyncIterable[Output]
AgentFunction = Callable[[Message, Call], _Outputs | Awaitable[_Outputs]]
"""A function or a generator, async or not, that takes the caller's message and the call."""


async def task_events(
    function: AgentFunction, call: Call, task: Task | None = None
) -> AsyncGenerator[Payload, None]:
    """Run an agent function for the call's message, and yield its task's events, or one message.

    `task` is the stored task that the message continues. If the function fails before its first
    output, this raises its exception; after that, it logs the exception and fails the task.
    """
    message = call.request.message
    if task is not None:
        if is_terminal(task):
            raise errors.UnsupportedOperationError("The task has ended, and takes no more messages")
        if message.context_id not in ("", task.context_id):
            raise errors.InvalidParamsError("message.contextId: the task is in another context")
        call.task_id, call.context_id = task.id, task.context_id

    async with aclosing(_events(function, call, Turn(call, task))) as events:
        async for event in events:
            yield payload_of(event)


async def _events(function: AgentFunction, call: Call, turn: Turn) -> AsyncGenerator[Event, None]:
    outputs = outputs_of(function, call.request.message, call)
    try:
        try:
            async for output in outputs:
                for event in turn.add(output):
                    yield event
        finally:
            await outputs.aclose()
    except Exception as error:
        if not turn.has_begun:
            raise
        if isinstance(error, errors.ProtocolError):
            ending = turn.fail(error.message)
        else:
            log.exception("The agent function failed")
            ending = turn.fail("The agent failed")
    else:
        ending = turn.finish()
    for event in ending:
        yield event


class FunctionHandler(Handler):
    def __init__(self, function: AgentFunction) -> None:
        try:
            if inspect.isclass(function):
                raise TypeError("this is a class")
            inspect.signature(function).bind("message", "call")
        except TypeError as error:
            raise TypeError(
                f"a handler is a function of (message, call), or an instance of Handler: {error}"
            ) from None
        self._function = function

    async def send_message(self, request: SendMessageRequest, call: Call) -> Task | Message:
        _recognise_task(request, call)
        turn = Turn(call, is_streamed=False)
        return assembled([event async for event in _events(self._function, call, turn)])

    async def stream_message(
        self, request: SendMessageRequest, call: Call
    ) -> AsyncGenerator[Event, None]:
        _recognise_task(request, call)
        async with aclosing(_events(self._function, call, Turn(call))) as events:
            async for event in events:
                yield event


def _recognise_task(request: SendMessageRequest, call: Call) -> None:
    if request.message.task_id:
        context_id = context_of(call.task_id, call.context_id)
        if context_id is None:
            raise errors.TaskNotFoundError(
                "No such task is in this context; send the task's contextId with its id"
            )
        call.context_id = context_id
