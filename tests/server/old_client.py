"""The official client 0.3 talks to agents, and prints what it got.

Usage: CHUNKS_URL ECHO_URL...
"""

import asyncio
import json
import sys

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_text_message_object
from a2a.client.errors import A2AClientJSONRPCError


def text_of(task):
    return "".join(part.root.text for artifact in task.artifacts for part in artifact.parts)


async def connect(http, url, streaming):
    card = await A2ACardResolver(http, url).get_agent_card()
    return ClientFactory(ClientConfig(streaming=streaming, httpx_client=http)).create(card)


async def streamed_parts(http, url):
    client = await connect(http, url, streaming=True)
    *_, (task, _) = [event async for event in client.send_message(create_text_message_object())]
    return [artifact.model_dump()["parts"] for artifact in task.artifacts]


async def converse(http, url, streaming):
    client = await connect(http, url, streaming)

    async def send(text, task_id=None, context_id=None):
        message = create_text_message_object(content=text)
        message.task_id, message.context_id = task_id, context_id
        *_, (task, _) = [event async for event in client.send_message(message)]
        return task

    async def code_of(attempt):
        try:
            await attempt
        except A2AClientJSONRPCError as error:
            return error.error.code
        return None

    asked = await send("ask")
    answered = await send("red", asked.id, asked.context_id)
    return {
        "echoed": text_of(await send("several tokens é😀")),
        "states": [asked.status.state.value, answered.status.state.value],
        "errors": [
            await code_of(client.get_task(types.TaskQueryParams(id="nope"))),
            await code_of(send("hi", "nope")),
        ],
    }


async def main():
    async with httpx.AsyncClient(timeout=60) as http:
        got = [await streamed_parts(http, sys.argv[1])]
        got += [await converse(http, url, mode) for url in sys.argv[2:] for mode in (True, False)]
    print(json.dumps(got))


asyncio.run(main())
