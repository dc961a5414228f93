"""What the clients make of answers that bend the specification."""

import datetime as dt
import json

import pytest

import a2a_wire as a2a
from a2a_wire import text_of
from a2a_wire.bindings import errors
from support.clients import both_clients, connected
from support.samples import card_json, message_json, task_json
from support.scripted import DONE, WORKING, grpc_server, holding, in_turn, streaming

pytestmark = both_clients


@pytest.fixture
def agent(cls, server):
    with connected(cls, server.url) as client:
        yield client


def test_a_missing_required_field_is_a_warning(cls, agent, server, caplog):
    server.routes["/message:send"] = in_turn({"message": {"parts": [{"text": "hi"}]}})
    assert text_of(agent.send_message("x")) == "hi"
    assert "messageId" in caplog.text
    with connected(cls, server.url, strict=True) as strict, pytest.raises(a2a.DecodeError):
        strict.send_message("x")


def test_and_so_it_is_over_grpc(cls, scripted, caplog):
    answer = a2a.SendMessageResponse(message={"parts": [{"text": "hi"}]}).SerializeToString()
    with grpc_server(SendMessage=lambda *_: answer) as address:
        scripted.offer((address, "GRPC"))
        with connected(cls, scripted.url) as agent:
            assert text_of(agent.send_message("x")) == "hi"
    assert "messageId" in caplog.text


def test_an_answer_that_means_nothing_or_would_change_is_an_error(agent, server):
    for answer in [
        {},
        {"task": {"id": "t1"}},
        {"task": {"status": {"state": "TASK_STATE_COMPLETED"}}},
        {"task": task_json("FINISHED")},
        {"message": message_json(parts="hi")},
        {"message": message_json(parts=[{"raw": "!!"}])},
        {"message": message_json(parts=[{"data": 2**53 + 1}])},
    ]:
        server.routes["/message:send"] = in_turn(answer)
        with pytest.raises(a2a.DecodeError) as caught:
            agent.send_message("x")
        assert "send it as" not in str(caught.value)  # which only the agent could do


def test_a_timestamp_with_no_zone_is_in_utc(cls, agent, server, caplog):
    status = {"state": "TASK_STATE_COMPLETED", "timestamp": "2026-03-01T10:30:00"}
    server.routes["/tasks/t1"] = in_turn(task_json(status=status))
    moment = a2a.timestamp_of(agent.get_task("t1"))
    assert moment == dt.datetime(2026, 3, 1, 10, 30, tzinfo=dt.timezone.utc)
    with (
        connected(cls, server.url, strict=True) as strict,
        pytest.raises(a2a.DecodeError) as caught,
    ):
        strict.get_task("t1")
    assert "with Z" not in caplog.text + str(caught.value)


def test_an_unknown_role_or_kind_of_part_is_not_lost(agent, server):
    message = message_json(role="assistant", parts=[{"text": "hi"}, {"hologram": {"frames": 3}}])
    server.routes["/message:send"] = in_turn({"message": message})
    assert a2a.to_dict(agent.send_message("x")) == message


def test_keep_unknown(cls, agent, server):
    task = task_json("COMPLETED", karma={"points": 2**60})
    server.offer((server.url, "HTTP+JSON"), pricing="free")
    server.routes["/tasks/t1"] = in_turn(task)
    server.routes["/message:stream"] = streaming(WORKING, {"vote": {}}, {"task": task})
    request = a2a.GetTaskRequest(id="t1")
    assert a2a.unknown_of(agent.get_task("t1")) == {}
    assert a2a.to_dict(agent.call("GetTask", request, keep_unknown=True)) == task
    with connected(cls, server.url, keep_unknown=True) as keeping:
        assert a2a.unknown_of(keeping.card) == {"pricing": "free"}
        message = message_json(parts=[{"hologram": 1}], mood="glad")
        events = keeping.stream_message(a2a.from_dict(message, a2a.Message, keep_unknown=True))
        assert list(map(a2a.to_dict, events)) == [WORKING, {"vote": {}}, {"task": task}]
        assert json.loads(server.requests[-1][3]) == {"message": message}


def test_updates_without_ids_belong_to_the_streams_task(agent, server):
    piece = {"artifactUpdate": {"artifact": {"artifactId": "a", "parts": [{"text": "hi"}]}}}
    server.routes["/message:stream"] = streaming(WORKING, piece, DONE)
    update = list(agent.stream_message("x"))[1].artifact_update
    assert (update.task_id, update.context_id, text_of(update)) == ("t1", "c1", "hi")


def test_a_stream_sent_as_json_lines_or_as_one_body(agent, server):
    last = json.dumps({"task": holding("hi", "COMPLETED")})
    for body in (f"{json.dumps(WORKING)}\n{last}\n", last):
        server.routes["/message:stream"] = lambda h, body=body: h.reply(body)
        assert text_of(list(agent.stream_message("x"))[-1]) == "hi"


def test_subscribing_with_get_after_a_405(agent, server):
    server.routes["/tasks/t1:subscribe"] = lambda h: (
        h.stream(DONE) if h.command == "GET" else h.reply("", 405)
    )
    assert [len(list(agent.subscribe_to_task("t1"))) for _ in range(2)] == [1, 1]
    assert [method for method, path, *_ in server.requests if ":" in path] == ["POST", "GET", "GET"]


def test_any_confirmation_of_a_delete(agent, server):
    for body in ("", "OK", "true", '{"deleted": 1}'):
        server.routes["/tasks/t1/pushNotificationConfigs/w"] = lambda h, body=body: h.reply(body)
        assert agent.delete_push_config("t1", "w") is None


def test_an_unwrapped_status_keeps_its_explanation(agent, server):
    info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "TASK_NOT_FOUND"}
    body = {"code": 5, "message": "expired yesterday", "details": [info]}
    server.routes["/tasks/t1"] = lambda h: h.reply(body, 404)
    with pytest.raises(errors.TaskNotFoundError, match="expired yesterday"):
        agent.get_task("t1")


def test_an_extended_card_may_have_faults_too(agent, server):
    server.routes["/extendedAgentCard"] = in_turn(card_json(name="More", capabilities=["x"]))
    assert agent.get_extended_card().name == "More"


def test_a_charset_in_the_content_encoding_is_no_compression(cls, server):
    server.routes["/message:send"] = lambda h: h.reply(DONE, content_encoding="UTF-8")
    with connected(cls, server.url) as agent:
        assert agent.send_message("x").id == "t1"
