"""Agent functions that give fixed outputs, and the tasks and events that come of them."""

import a2a_wire as a2a
from a2a_wire.bindings import operations
from a2a_wire.server import App, Call, task_events
from support.apps import CARD, client_of


def giving(*outputs):
    async def agent(message, call):
        for output in outputs:
            if isinstance(output, Exception):
                raise output
            yield output

    return agent


async def answer_of(function, text="hi"):
    return await (await client_of(App(function, CARD))).send_message(text)


async def events_of(function, **configuration):
    request = a2a.SendMessageRequest(message=a2a.user_message("hi"), configuration=configuration)
    return [event async for event in task_events(function, Call(request))]


async def sent_and_streamed(function):
    """The task that a plain send gives, and the one that a stream adds up to."""
    agent, assembler = await client_of(App(function, CARD)), a2a.TaskAssembler()
    async for event in agent.stream_message("hi"):
        assembler.apply(event)
    return [await agent.send_message("hi"), assembler.task]


async def raw_stream(agent):
    request = a2a.SendMessageRequest(message=a2a.user_message("hi"))
    return [event async for event in agent.call(operations.SEND_STREAMING_MESSAGE, request)]


def parts_of(task):
    return [a2a.to_dict(artifact)["parts"] for artifact in task.artifacts]
