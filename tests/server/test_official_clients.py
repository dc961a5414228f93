"""The official Python clients with the examples, directly and through the gateway."""

import asyncio
import json
from contextlib import asynccontextmanager
from pathlib import Path

import grpc
import httpx
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_stream_response_text, new_text_message
from a2a.server.tasks.task_manager import append_artifact_to_task
from a2a.utils import errors as official_errors

import a2a_wire as a2a
from a2a_wire.server import App, Gateway
from agent import card, echo
from support.apps import chunked, in_loop, under_uvicorn
from support.processes import ROOT, run

TEXT = "several tokens é😀"


@asynccontextmanager
async def client_for(url, binding, streaming=True):
    async with httpx.AsyncClient(verify=False, timeout=60) as http:  # no TLS, so load no roots
        config = ClientConfig(
            httpx_client=http,
            streaming=streaming,
            supported_protocol_bindings=[binding],
            grpc_channel_factory=grpc.aio.insecure_channel,
        )
        async with await create_client(url, config) as client:
            yield client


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
                async with client_for(url, binding, streaming) as client:
                    *events, whole = await send(client, TEXT)
                    assert a2a.text_of(whole.task) == TEXT
                    assert "".join(map(get_stream_response_text, events)) == TEXT * streaming
                    asked = (await send(client, "ask"))[0].task
                    answered = await send(client, "red", task_id=asked.id)
                    assert answered[0].task.id == asked.id
                    assert a2a.is_terminal(a2a.convert(answered[-1], a2a.StreamResponse))
                    with pytest.raises(official_errors.TaskNotFoundError):
                        await client.get_task(types.GetTaskRequest(id="nope"))
                    with pytest.raises(official_errors.TaskNotFoundError):
                        await send(client, "hi", task_id="nope")
                    with pytest.raises(official_errors.TaskNotCancelableError):
                        await client.cancel_task(types.CancelTaskRequest(id=asked.id))


@in_loop
async def test_the_client_of_1_4_takes_artifacts_that_end_with_an_empty_chunk():
    app = App(chunked, card)
    async with under_uvicorn(app) as url, app.serve_grpc("127.0.0.1:0"):
        for binding in ("JSONRPC", "HTTP+JSON", "GRPC"):
            async with client_for(url, binding) as client:
                first, *events = await send(client, "hi")
            for event in filter(lambda event: event.HasField("artifact_update"), events):
                append_artifact_to_task(first.task, event.artifact_update)
            text, file = first.task.artifacts
            assert [part.text for part in text.parts] == ["a", "b", ""]
            assert [part.raw for part in file.parts] == [b"a", b"b", b""]


@in_loop
async def test_the_client_of_0_3(example_agent):
    script = Path(__file__).with_name("old_client.py")
    async with (
        under_uvicorn(App(echo, card)) as function,
        under_uvicorn(App(Gateway(example_agent))) as gateway,
        under_uvicorn(App(chunked, card)) as chunks,
    ):
        urls = [chunks, function, example_agent, gateway]
        output = await asyncio.to_thread(run, ROOT / ".tools/v03/bin/python", script, *urls)
    (text, file), *conversations = json.loads(output)
    assert [part["text"] for part in text] == ["a", "b", ""]
    assert [part["file"]["bytes"] for part in file] == ["YQ==", "Yg==", ""]
    expected = {"echoed": TEXT, "states": ["input-required", "completed"], "errors": [-32001] * 2}
    assert conversations == [expected] * 6
