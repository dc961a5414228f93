"""The official Python clients with the examples, directly and through the gateway."""

import asyncio
import json
from pathlib import Path

import grpc
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_stream_response_text, new_text_message
from a2a.server.tasks.task_manager import append_artifact_to_task
from a2a.utils import errors as official_errors

import a2a_wire as a2a
from a2a_wire.server import App, Gateway
from agent import card, echo
from support.apps import in_loop, under_uvicorn
from support.processes import ROOT, run

TEXT = "several tokens é😀"


def client_for(url, binding, streaming=True):
    config = ClientConfig(
        streaming=streaming,
        supported_protocol_bindings=[binding],
        grpc_channel_factory=grpc.aio.insecure_channel,
    )
    return create_client(url, config)


async def send(client, text, **ids):
    message = new_text_message(text, role=types.Role.ROLE_USER, **ids)
    return [event async for event in client.send_message(types.SendMessageRequest(message=message))]


@pytest.mark.parametrize("is_gateway", [False, True], ids=["function", "gateway"])
@in_loop
async def test_the_client_of_1_4(is_gateway, example_agent):
    app = App(Gateway(example_agent)) if is_gateway else App(echo, card)
    async with under_uvicorn(app) as url, app.serve_grpc("127.0.0.1:0"):
        for binding in ("JSONRPC", "HTTP+JSON", "GRPC"):
            for streaming in (True, False):
                async with await client_for(url, binding, streaming) as client:
                    assert "".join(map(get_stream_response_text, await send(client, TEXT))) == TEXT
                    asked = (await send(client, "ask"))[0].task
                    answered = await send(client, "red", task_id=asked.id)
                    assert answered[0].task.id == asked.id
                    assert a2a.is_terminal(a2a.convert(answered[-1], a2a.StreamResponse))
                    with pytest.raises(official_errors.TaskNotFoundError):
                        await client.get_task(types.GetTaskRequest(id="nope"))
                    with pytest.raises(official_errors.TaskNotFoundError):
                        await send(client, "hi", task_id="nope")
                    if is_gateway:
                        with pytest.raises(official_errors.TaskNotCancelableError):
                            await client.cancel_task(types.CancelTaskRequest(id=asked.id))


@in_loop
async def test_the_official_sdk_takes_a_file_that_ends_with_an_empty_chunk():
    def files(message, call):
        ids = {"task_id": call.task_id, "context_id": call.context_id}
        yield from a2a.artifact_chunks([b"a", b"b"], filename="f", **ids)

    async with under_uvicorn(App(files, card)) as url, await client_for(url, "JSONRPC") as client:
        first, *chunks, _ = await send(client, "hi")
    for event in chunks:
        append_artifact_to_task(first.task, event.artifact_update)
    assert [part.raw for part in first.task.artifacts[0].parts] == [b"a", b"b", b""]


@in_loop
async def test_the_client_of_0_3(example_agent):
    script = Path(__file__).with_name("old_client.py")
    async with (
        under_uvicorn(App(echo, card)) as function,
        under_uvicorn(App(Gateway(example_agent))) as gateway,
    ):
        command = [ROOT / ".tools/v03/bin/python", script, function, example_agent, gateway]
        output = await asyncio.to_thread(run, *command)
    expected = {"echoed": TEXT, "states": ["input-required", "completed"], "errors": [-32001] * 2}
    assert json.loads(output) == [expected] * 6
