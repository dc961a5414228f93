"""Both directions with the official JS SDK. Run `make test-js`."""

import json
from pathlib import Path

import pytest

import a2a_wire as a2a
from a2a_wire.bindings import errors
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


def test_their_client_and_our_server(binding, example_agent):
    got = json.loads(run("node", HERE / "client.js", example_agent, binding))
    parts = [part for artifact in got["echoed"]["artifacts"] for part in artifact["parts"]]
    assert parts == [{"text": "é😀"}, {"raw": "AP8="}, {"data": {"n": 3}}]
    texts = [a2a.text_of(a2a.from_dict(event, a2a.StreamResponse)) for event in got["events"]]
    assert "".join(texts) == "a sentence of more than one chunk"
    assert got["canceled"]["status"]["state"] == "TASK_STATE_CANCELED"
    assert "TaskNotFound" in got["error"]
