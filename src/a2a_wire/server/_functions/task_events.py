"""Running an agent function with no store."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from a2a_wire_pb import Task

from ..._codec.schema.official import as_ours
from ..._messages.content.events import Payload, payload_of
from .._call import Call
from .._user_code import outputs_of
from .claims import opening_of
from .outputs import AgentFunction
from .phases import Phase
from .turn import Turn, TurnEvent


async def task_events(
    function: AgentFunction, call: Call, task: Task | None = None
) -> AsyncGenerator[Payload, None]:
    """Run an agent function for the call's message, and yield its task's events, or one message.

    This is for tests, and for a `Handler` with a store of its own. `task` is the stored task that
    the message continues. If the function fails before its first output, this raises a
    `ProtocolError` for the caller; after that, it fails the task. For a request with
    `returnImmediately`, the task comes at once, before the function starts.

    Nothing is kept between turns. So fill `call.state` before, and store it afterwards, and expect
    `call.delegate` to start a new task at the other agent in each turn.
    """
    events: list[TurnEvent] = []

    def new_events() -> Iterator[Payload]:
        while events:
            yield payload_of(events.pop(0))

    call.task = as_ours(task)
    turn = Turn(call, opening_of(call, call.task), lambda event, *_: events.append(event))
    try:
        if call.request.configuration.return_immediately:
            turn.begin()
            yield next(new_events())
        try:
            outputs = outputs_of(function, call.request.message, call, marks_last=True)
            async with aclosing(outputs):
                async for output in outputs:
                    turn.add(output)
                    for event in new_events():
                        yield event
            if answer := turn.answer_in_one_write():
                yield answer.task.status.message
            turn.finish()
        except Exception as error:
            if refusal := turn.fail(error):
                raise refusal from refusal.__cause__
        for event in new_events():
            yield event
    finally:
        turn.delegations.is_closed = True
        kept = turn.open_questions() if turn.phase is Phase.INTERRUPTED else []
        await turn.delegations.close({question.task_id for question in kept})
