import asyncio
import os
import sys
import time

import httpx
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_stream_response_text, new_text_message
from a2a.utils import errors as official_errors

import a2a_wire as a2a
from a2a_wire.client import Client
from support.processes import ROOT, run, serving

EXAMPLES = ROOT / "examples"


def test_round_trip():
    output = run(sys.executable, EXAMPLES / "round_trip.py")
    assert (output.count(": True"), "parts[1].raw: not base64" in output) == (2, True)


@pytest.mark.parametrize("peer", ["official_agent", "example_agent"])
def test_file_exchange_and_clarification(peer, request, tmp_path):
    url = request.getfixturevalue(peer)
    (tmp_path / "dot.png").write_bytes(b"\x89PNG\x00")
    run(sys.executable, EXAMPLES / "file_exchange.py", url, tmp_path / "dot.png", tmp_path / "in")
    assert (tmp_path / "in/dot.png").read_bytes() == b"\x89PNG\x00"
    assert (
        run(sys.executable, EXAMPLES / "clarification.py", url)
        == "Agent: Which boat?\nAgent: You chose red\n"
    )


def test_the_webhook_rebuilds_what_the_official_agent_pushes(official_agent):
    command = [sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLES, "webhook:app", "--port"]
    with (
        serving(*command, env={**os.environ, "WEBHOOK_TOKEN": "t"}) as hook,
        Client.connect(official_agent) as agent,
    ):
        config = a2a.TaskPushNotificationConfig(
            url=f"{hook.url}/events", authentication={"scheme": "Bearer", "credentials": "t"}
        )
        task = agent.send_message("stream", push_config=config)
        for _ in range(100):
            answer = httpx.get(f"{hook.url}/tasks/{task.id}", headers={"Authorization": "Bearer t"})
            if "COMPLETED" in answer.text:
                break
            time.sleep(0.05)
        pushed = a2a.from_json(answer.content, a2a.Task)
        assert (pushed.status, a2a.text_of(pushed)) == (task.status, a2a.text_of(task))
        assert httpx.post(f"{hook.url}/events", json={}).status_code == 401


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
@pytest.mark.parametrize("streaming", [True, False])
def test_the_official_client_talks_to_the_example_agent(example_agent, binding, streaming):
    async def converse():
        config = ClientConfig(streaming=streaming, supported_protocol_bindings=[binding])
        async with await create_client(example_agent, config) as client:

            async def send(text):
                message = new_text_message(text, role=types.Role.ROLE_USER)
                return [
                    e async for e in client.send_message(types.SendMessageRequest(message=message))
                ]

            text = "a sentence of more than one chunk é😀"
            assert "".join(map(get_stream_response_text, await send(text))) == text
            task_id = (await send("ask"))[0].task.id
            assert len((await client.get_task(types.GetTaskRequest(id=task_id))).artifacts) == 2
            canceled = await client.cancel_task(types.CancelTaskRequest(id=task_id))
            assert canceled.status.state == types.TaskState.TASK_STATE_CANCELED
            with pytest.raises(official_errors.TaskNotCancelableError):
                await client.cancel_task(types.CancelTaskRequest(id=task_id))
            with pytest.raises(official_errors.TaskNotFoundError):
                await client.get_task(types.GetTaskRequest(id="nope"))

    asyncio.run(converse())
