"""An agent that is one function."""

import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable
from contextlib import aclosing
from typing import TypedDict

from a2a_wire_pb import (
    Artifact,
    Message,
    Part,
    SendMessageRequest,
    SendMessageResponse,
    Task,
    TaskStatus,
)

from .._content.events import Event, Payload, is_terminal, payload_of
from .._schema.options import Unpack
from ..bindings import errors
from ._call import Call
from ._handler import Handler
from ._results import assembled
from ._task_ids import context_of
from ._turn import Turn
from ._user_code import outputs_of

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
    output, this raises a `ProtocolError` for the caller; after that, it fails the task. For a
    request with `returnImmediately`, the task comes at once, before the function starts.
    """
    message = call.request.message
    if task is not None:
        if is_terminal(task):
            raise errors.UnsupportedOperationError("The task has ended, and takes no more messages")
        if message.context_id not in ("", task.context_id):
            raise errors.InvalidParamsError("message.contextId: the task is in another context")
        call.task_id, call.context_id = task.id, task.context_id

    turn = Turn(call, task)
    if call.request.configuration.return_immediately:
        yield turn.begin()
    async with aclosing(_events(function, call, turn)) as events:
        async for event in events:
            yield payload_of(event)


async def _events(function: AgentFunction, call: Call, turn: Turn) -> AsyncGenerator[Event, None]:
    try:
        async with aclosing(outputs_of(function, call.request.message, call)) as outputs:
            async for output in outputs:
                for event in turn.add(output):
                    yield event
    except Exception as error:
        ending = turn.fail(error)
    else:
        ending = turn.finish()
    for event in ending:
        yield event


class TaskOptions(TypedDict, total=False):
    """The keywords of `App` that only a function agent takes."""

    store: str | None
    expire_after: float | None
    max_running: int
    max_task_bytes: int
    max_memory_bytes: int
    allow_webhooks: Iterable[str]


class FunctionHandler(Handler):
    def __init__(self, function: AgentFunction, **options: Unpack[TaskOptions]) -> None:
        try:
            if inspect.isclass(function):
                raise TypeError("this is a class")
            inspect.signature(function).bind("message", "call")
        except TypeError as error:
            raise TypeError(
                f"a handler is a function of (message, call), or an instance of Handler: {error}"
            ) from None
        self._function = function

    async def send_message(
        self, request: SendMessageRequest, call: Call
    ) -> Task | Message | SendMessageResponse:
        _recognise_task(request, call)
        turn = Turn(call, is_streamed=False)
        events: list[Event] = []
        try:
            async with aclosing(outputs_of(self._function, request.message, call)) as outputs:
                async for output in outputs:
                    events += turn.add(output)
        except Exception as error:
            return assembled([*events, *turn.fail(error)])
        return turn.text_answer() or assembled([*events, *turn.finish()])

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
