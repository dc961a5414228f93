"""When a stream is over, how a broken one resumes, and waiting for a task."""

import asyncio
import json
import random
import threading
import time
from contextlib import nullcontext

import pytest

import a2a_wire as a2a
from a2a_wire import is_terminal, text_of
from a2a_wire.bindings import errors
from a2a_wire.client import (
    AsyncClient,
    Client,
    IncompleteStreamError,
    TaskTimeoutError,
    _sending,
)
from support.clients import both_clients, connected
from support.samples import message_json, task_json
from support.scripted import (
    DONE,
    PAUSED,
    SUBMITTED,
    WORKING,
    chunk,
    grpc_server,
    holding,
    in_turn,
    status,
    streaming,
)

STREAM, SUBSCRIBE, GET = "/message:stream", "/tasks/t1:subscribe", "/tasks/t1"
SAID = {"message": message_json(role="ROLE_AGENT")}
FOLLOW_UP = a2a.user_message("x", task_id="t1")
OLD_FINAL = {"kind": "status-update", "taskId": "t1", "status": {"state": "working"}, "final": True}
pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def agent(cls, server):
    with connected(cls, server.url, timeout=20) as client:
        yield client


@pytest.fixture
def short_grace(monkeypatch):
    monkeypatch.setattr(_sending, "GRACE_SECONDS", 0.03)


def told(events):
    assembler = a2a.TaskAssembler()
    text = "".join(map(assembler.apply, events))
    assert assembler.finished
    return text


@both_clients
@pytest.mark.parametrize(
    ("events", "then", "complete"),
    [
        ([WORKING], "end", False),
        ([], "end", False),
        ([WORKING, b"data: {"], "end", False),
        ([WORKING], "drop", False),
        ([PAUSED, chunk("a")], "end", False),
        ([WORKING, status("AUTH_REQUIRED")], "drop", False),
        ([WORKING, SAID], "drop", False),
        ([SAID, SAID], "drop", False),
        ([WORKING, {"message": message_json()}], "end", False),
        ([WORKING, SAID], "end", True),
        ([WORKING, OLD_FINAL], "end", True),
        ([WORKING, status("AUTH_REQUIRED")], "end", True),
        ([PAUSED], "end", True),
        ([SAID], "end", True),
        ([SAID], "drop", True),
        ([WORKING, DONE], "drop", True),
        ([DONE, status("WORKING")], "end", True),
    ],
)
def test_how_a_stream_ends(agent, server, events, then, complete):
    server.routes[STREAM] = streaming(*events, then=then)
    if complete:
        assert len(list(agent.stream_message("x"))) == len(events)
        assert len(server.requests) == 2
    else:
        with pytest.raises(IncompleteStreamError) as caught:
            list(agent.stream_message("x"))
        assert caught.value.task_id == ("t1" if events and events[0] != SAID else "")
    assert server.count(STREAM) == 1


@both_clients
def test_silence_is_not_waited_out_again(agent, server):
    server.routes[STREAM] = streaming(WORKING, then="stall")
    with pytest.raises(IncompleteStreamError, match='silent.*subscribe_to_task."t1"'):
        list(agent.stream_message("x", timeout=0.4))
    assert (len(server.requests), server.is_idle()) == (2, True)


@both_clients
def test_leaving_a_stream_early_closes_its_connection(agent, server):
    server.routes[STREAM] = streaming(WORKING, then="stall")
    for _ in agent.stream_message("x"):
        break
    assert server.is_idle()


@both_clients
@pytest.mark.parametrize("then", ["ping", "stall"])
@pytest.mark.parametrize("last", [status("FAILED"), status("INPUT_REQUIRED"), OLD_FINAL])
def test_a_stream_that_is_kept_open_ends(agent, server, last, then, short_grace):
    server.routes[STREAM] = streaming(WORKING, last, then=then)
    assert len(list(agent.stream_message("x", timeout=None))) == 2
    assert server.is_idle()


def test_and_so_it_does_over_tls(tls_server, short_grace):
    secure, http = tls_server
    secure.offer((secure.url, "HTTP+JSON"))
    secure.routes[STREAM] = streaming(DONE, then="stall")
    assert len(list(Client.connect(secure.url, http_client=http).stream_message("x"))) == 1
    assert secure.is_idle()


@both_clients
def test_and_over_grpc(cls, scripted, short_grace):
    def stream(request, context):
        context.add_callback(hung_up.set)
        yield a2a.to_binary(a2a.from_dict(DONE, a2a.StreamResponse))
        hung_up.wait(20)

    hung_up = threading.Event()
    with grpc_server(SendStreamingMessage=stream) as address:
        scripted.offer((address, "GRPC"))
        with connected(cls, scripted.url) as agent:
            assert (len(list(agent.stream_message("x"))), hung_up.wait(10)) == (1, True)


@both_clients
def test_the_callers_own_time_counts_as_neither_silence_nor_grace(cls, scripted, monkeypatch):
    def stream(request, context):
        for event in (status("COMPLETED"), last):
            yield a2a.to_binary(a2a.from_dict(event, a2a.StreamResponse))

    last = {"task": holding("hi", "COMPLETED")}
    monkeypatch.setattr(_sending, "GRACE_SECONDS", 0.5)
    with grpc_server(SendStreamingMessage=stream) as address:
        scripted.offer((address, "GRPC"))
        with connected(cls, scripted.url) as agent:
            events = agent.stream_message("x", timeout=0.5)
            next(events)
            time.sleep(0.55)
            assert list(map(a2a.to_dict, events)) == [last]


@both_clients
def test_a_final_snapshot_is_still_delivered(agent, server):
    assert 1.5 < _sending.GRACE_SECONDS < 2
    last = {"task": holding("hi", "COMPLETED")}
    server.routes[STREAM] = streaming(WORKING, status("COMPLETED"), 0.05, last)
    assert told(agent.stream_message("x")) == "hi"


@both_clients
@pytest.mark.parametrize("pause", [PAUSED, status("AUTH_REQUIRED")])
def test_an_old_pause_or_one_for_authorization_is_waited_out(agent, server, pause, short_grace):
    server.routes[STREAM] = streaming(pause, 0.1, chunk("hi"), status("COMPLETED"))
    assert told(agent.stream_message(FOLLOW_UP)) == "hi"


@both_clients
@pytest.mark.parametrize(
    ("subscription", "stored"),
    [
        ([{"task": holding("one two ")}, chunk("three"), status("COMPLETED")], []),
        ([chunk("three"), status("COMPLETED")], [holding("one two three", "COMPLETED")]),
        (None, [holding("one two "), holding("one two three", "COMPLETED")]),
    ],
    ids=["snapshot", "no snapshot", "no subscription"],
)
def test_a_broken_stream_resumes(agent, server, subscription, stored):
    server.routes[STREAM] = streaming(WORKING, chunk("one ", False), then="drop")
    if subscription:
        server.routes[SUBSCRIBE] = streaming(*subscription)
    if stored:
        server.routes[GET] = in_turn(*stored)
    assert told(agent.stream_message("x", headers={"x-key": "k"})) == "one two three"
    assert server.count(STREAM) == 1
    assert {headers["x-key"] for _, _, headers, _ in server.requests[1:]} == {"k"}


@both_clients
def test_resuming_is_bounded(agent, server):
    server.routes[STREAM] = server.routes[SUBSCRIBE] = streaming(WORKING, then="drop")
    server.routes[GET] = lambda h: h.reply("", 502)
    with pytest.raises(IncompleteStreamError, match="broke.*502"):
        list(agent.stream_message("x"))
    assert (server.count(STREAM), server.count(GET)) == (1, 5)  # six failures, with the break
    server.routes[GET] = in_turn(task_json())
    with pytest.raises(TaskTimeoutError, match="silent"):
        list(agent.stream_message("x", timeout=0.5))


@both_clients
def test_a_break_after_an_old_pause_is_no_success(agent, server):
    server.routes[STREAM] = streaming(PAUSED, then="drop")
    server.routes[GET] = in_turn(PAUSED["task"])
    with pytest.raises(IncompleteStreamError):
        list(agent.stream_message(FOLLOW_UP, timeout=0.3))
    server.routes[GET] = in_turn(PAUSED["task"], holding("hi", "COMPLETED"))
    assert told(agent.stream_message(FOLLOW_UP)) == "hi"


@both_clients
@pytest.mark.parametrize("first", [[WORKING], [WORKING, status("AUTH_REQUIRED")]])
def test_a_stream_that_was_cut_ends_at_auth_required(agent, server, first):
    server.routes[STREAM] = streaming(*first, then="drop")
    server.routes[SUBSCRIBE] = streaming({"task": task_json("AUTH_REQUIRED")}, then="ping")
    server.routes[GET] = in_turn(task_json("AUTH_REQUIRED"))
    assert a2a.is_interrupted(list(agent.stream_message("x"))[-1])


@both_clients
def test_a_new_question_ends_a_resumed_follow_up(agent, server):
    asking = {"state": "TASK_STATE_INPUT_REQUIRED", "message": SAID["message"]}
    server.routes[STREAM] = streaming(PAUSED, then="drop")
    server.routes[SUBSCRIBE] = streaming({"task": task_json(status=asking)}, then="ping")
    assert text_of(list(agent.stream_message(FOLLOW_UP))[-1]) == "hi"


@both_clients
def test_send_message_sleeps_on_a_subscription(agent, server):
    server.routes["/message:send"] = in_turn(SUBMITTED)
    server.routes[SUBSCRIBE] = streaming(WORKING, chunk("hi"), status("COMPLETED"), then="ping")
    assert text_of(agent.send_message("x")) == "hi"  # though the agent gives no task back
    server.routes[GET] = in_turn(task_json(), task_json(), holding("hi, stored", "COMPLETED"))
    assert text_of(agent.send_message("x")) == "hi, stored"
    assert not is_terminal(agent.send_message("x", return_immediately=True))
    assert [server.count(path) for path in ("/message:send", SUBSCRIBE, GET)] == [3, 2, 4]


@both_clients
@pytest.mark.parametrize("subscription", [None, streaming(then="ping"), streaming(WORKING)])
def test_wait_polls_if_subscribing_fails(agent, server, subscription):
    if subscription:
        server.routes[SUBSCRIBE] = subscription
    server.routes[GET] = in_turn(task_json(), lambda h: h.reply("", 503), PAUSED["task"])
    assert a2a.is_interrupted(agent.wait("t1"))


@both_clients
def test_the_timeout_limits_the_whole_wait(agent, server):
    server.routes[GET] = in_turn(task_json())
    for subscription in (streaming(WORKING, then="ping"), lambda h: h.reply("", 404)):
        server.routes[SUBSCRIBE] = subscription
        with pytest.raises(TaskTimeoutError) as caught:
            agent.wait("t1", timeout=0.15)
        assert (isinstance(caught.value, TimeoutError), caught.value.task_id) == (True, "t1")
    assert server.count(GET) < 20  # the pauses grow


@both_clients
def test_a_failure_while_waiting_names_the_task(agent, server):
    server.routes["/message:send"] = in_turn(SUBMITTED)
    with pytest.raises(IncompleteStreamError, match='404.*wait."t1"'):
        agent.send_message("x")
    with pytest.raises(errors.ProtocolError):
        agent.wait("t1")
    done = a2a.from_dict(DONE["task"], a2a.Task)
    assert agent.wait(done) is done


@both_clients
def test_an_agent_that_cannot_stream_is_called_without_streaming(cls, server):
    server.offer((server.url, "HTTP+JSON"), capabilities={})
    with connected(cls, server.url) as agent:
        assert list(map(a2a.to_dict, agent.stream_message("x"))) == [DONE]
        server.routes["/message:send"] = in_turn(SUBMITTED)
        for call in (agent.stream_message, agent.subscribe_to_task, lambda _: [agent.wait("t1")]):
            server.routes[GET] = in_turn(holding("a"), holding("a"), holding("ab", "COMPLETED"))
            assert told(call("t1")) == "ab"
    assert server.count(STREAM) == server.count(SUBSCRIBE) == 0


@both_clients
@pytest.mark.parametrize(
    ("reason", "has_card", "sends_plainly"),
    [
        ("METHOD_NOT_FOUND", True, True),
        ("UNSUPPORTED_OPERATION", False, True),
        ("UNSUPPORTED_OPERATION", True, False),
    ],
)
def test_an_agent_that_refuses_to_stream(agent, server, reason, has_card, sends_plainly):
    info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason}
    server.routes[STREAM] = lambda h: h.reply({"error": {"code": 400, "details": [info]}}, 400)
    agent._core.card = agent.card if has_card else None
    with nullcontext() if sends_plainly else pytest.raises(errors.UnsupportedOperationError):
        assert list(map(a2a.to_dict, agent.stream_message("x"))) == [DONE]
    assert server.count("/message:send") == sends_plainly


def test_a_blocking_stream_outlives_an_event_loop_that_it_started_in(server):
    async def start():
        return next(events)

    server.routes[STREAM] = streaming(WORKING, DONE)
    with Client.connect(server.url) as agent:
        events = agent.stream_message("x")
        assert [a2a.to_dict(event) for event in (asyncio.run(start()), *events)] == [WORKING, DONE]


def test_an_async_stream_that_is_canceled_or_left_open_closes_quietly(server, caplog):
    async def scenario():
        async with AsyncClient.connect(server.url) as agent:
            canceled, left = agent.stream_message("x"), agent.stream_message("x")
            await anext(canceled)
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(anext(canceled), 0.02)
            await anext(left)
        return left

    server.routes[STREAM] = streaming(WORKING, then="stall")
    asyncio.run(scenario())
    assert (caplog.text, server.is_idle()) == ("", True)


def test_any_overlap_with_a_store_that_is_ahead(server):
    chance = random.Random(3)
    with Client.connect(server.url) as agent:
        for _ in range(60):
            tokens = chance.choices(["0", "0", "1", " ", "ab", "b"], k=chance.randint(1, 8))
            stored = chance.randint(1, len(tokens))
            rest = map(chunk, tokens[chance.randint(max(stored - 3, 0), stored) :])
            opening = {"task": holding("".join(tokens[:stored]))}
            server.routes[SUBSCRIBE] = streaming(opening, *rest, status("COMPLETED"))
            server.routes[GET] = in_turn(holding("".join(tokens), "COMPLETED"))
            assert told(agent.subscribe_to_task("t1")) == "".join(tokens)


@both_clients
def test_a_servers_own_last_frame_does_not_spoil_a_whole_answer(agent, server, caplog):
    server.routes[STREAM] = streaming(chunk("hi"), status("COMPLETED"), b"data: bye\n\n")
    assert (told(agent.stream_message("x")), "bye" in caplog.text) == ("hi", True)
    server.routes[STREAM] = streaming(chunk("hi"), b"data: bye\n\n")
    with pytest.raises(errors.InvalidAgentResponseError):
        list(agent.stream_message("x"))


@both_clients
@pytest.mark.parametrize("code", [404, 405, 501, 500])
def test_an_agent_with_no_route_for_streams(agent, server, code):
    server.routes[STREAM] = lambda h: h.reply("", code)
    with pytest.raises(errors.ProtocolError) if code == 500 else nullcontext():
        assert list(map(a2a.to_dict, agent.stream_message("x"))) == [DONE]
    assert server.count("/message:send") == (code != 500)


@both_clients
@pytest.mark.parametrize("has_get", [True, False])
def test_a_v03_agent_is_polled_since_subscribing_garbles_its_store(cls, scripted, has_get):
    stored = [*[holding("one ")] * 8, holding("one two", "COMPLETED")]

    def answer(handler):
        request = json.loads(handler.body)
        methods.append(request["method"])
        envelope = {"jsonrpc": "2.0", "id": request["id"]}
        if methods[-1] == "message/stream":
            handler.stream({**envelope, "result": holding("one ")}, then="drop")
        elif methods[-1] == "tasks/resubscribe":
            handler.stream({**envelope, "result": stored[-1]})
        elif has_get:
            handler.reply({**envelope, "result": stored[methods.count("tasks/get") - 1]})
        else:
            handler.reply({**envelope, "error": {"code": -32601, "message": "no"}})

    scripted.offer(("/rpc", "JSONRPC", "0.3"))
    scripted.routes["/rpc"] = answer
    with connected(cls, scripted.url) as agent:
        methods = []
        assert told(agent.stream_message("x")) == "one two"
        assert ("tasks/resubscribe" in methods) != has_get
        if has_get:
            methods = []
            assert (text_of(agent.wait("t1")), set(methods)) == ("one two", {"tasks/get"})
