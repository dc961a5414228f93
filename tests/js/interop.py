"""Both directions with the official JS SDK. Run `make test-js`."""

import asyncio
import json
from pathlib import Path

import pytest

import a2a_wire as a2a
from a2a_wire.bindings import errors
from a2a_wire.server import App, Gateway
from agent import card, echo
from support.apps import chunked, in_loop, under_uvicorn
from support.clients import both_clients, connected
from support.processes import run, serving

HERE = Path(__file__).parent
pytestmark = pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])


@pytest.fixture(scope="module")
def js_agent():
    with serving("node", HERE / "agent.js") as server:
        yield server.url


@both_clients
def test_our_client_and_their_server(cls, binding, js_agent):
    with connected(cls, js_agent, binding) as agent:
        flow = agent.card.security_schemes["o"].oauth2_security_scheme.flows.client_credentials
        assert dict(flow.scopes) == {"read": "Reads"}
        parts = [
            a2a.text_part("é\u2028😀"),
            a2a.raw_part(b"\0\xff", filename="a"),
            a2a.data_part({"n": 3}),
        ]
        task = agent.send_message(a2a.user_message(*parts))
        assert list(agent.get_task(task.id).artifacts[0].parts) == parts
        assert [t.id for t in agent.list_tasks(context_id=task.context_id)] == [task.id]

        *_, question = agent.stream_message("ask")
        assert (
            "".join(
                map(a2a.TaskAssembler().apply, agent.stream_message(a2a.reply(question, "red")))
            )
            == "red"
        )

        waiting = agent.send_message("ask")
        config = a2a.TaskPushNotificationConfig(task_id=waiting.id, id="w", url=js_agent)
        assert agent.create_push_config(config) == agent.get_push_config(waiting.id, "w") == config
        assert list(agent.list_push_configs(waiting.id)) == [config]
        agent.delete_push_config(waiting.id, "w")
        assert next(agent.subscribe_to_task(waiting.id)).task.id == waiting.id
        assert a2a.is_terminal(agent.cancel_task(waiting.id))
        with pytest.raises(errors.TaskNotFoundError):
            agent.get_task("nope")


async def their_client(app, binding, *options):
    async with under_uvicorn(app) as url:
        output = await asyncio.to_thread(run, "node", HERE / "client.js", url, binding, *options)
    return json.loads(output)


@pytest.mark.parametrize("server", ["function", "gateway", "gateway to v0.3"])
@in_loop
async def test_their_client_and_our_server(binding, server, request):
    if server == "function":
        app = App(echo, card)
    else:
        peer = "example_agent" if server == "gateway" else "old_agent"
        app = App(Gateway(request.getfixturevalue(peer)))
    got = await their_client(app, binding)

    parts = [part for artifact in got["echoed"]["artifacts"] for part in artifact["parts"]]
    assert parts == [{"text": "é😀"}, {"raw": "AP8="}, {"data": {"n": 3}}]
    assembler = a2a.TaskAssembler()
    texts = [assembler.apply(a2a.from_dict(event, a2a.StreamResponse)) for event in got["events"]]
    assert "".join(texts) == "a sentence of more than one chunk"
    assert [(task["id"], task["status"]["state"]) for task in got["turns"]] == [
        (got["turns"][0]["id"], "TASK_STATE_INPUT_REQUIRED"),
        (got["turns"][0]["id"], "TASK_STATE_COMPLETED"),
    ]
    assert "CANCELED" in str(got["canceled"])
    assert "TaskNotFound" in got["error"]


@in_loop
async def test_their_client_takes_artifacts_that_end_with_an_empty_chunk(binding):
    _, *events, end, whole = await their_client(App(chunked, card), binding, "--only-stream")
    chunks = [event["artifactUpdate"] for event in events]
    assert [chunk["artifact"]["parts"] for chunk in chunks if chunk.get("lastChunk")] == [
        [{"text": ""}],
        [{"raw": ""}],
    ]
    assert end["statusUpdate"]["status"]["state"] == "TASK_STATE_COMPLETED"
    assert whole["task"]["artifacts"][0]["parts"] == [{"text": "ab"}]
