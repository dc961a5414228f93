"""The follower against agents that are busy, or that bend the specification."""

import json
import time
from contextlib import nullcontext
from email.utils import formatdate

import pytest

import a2a_wire as a2a
from a2a_wire import TaskAssembler, text_of
from a2a_wire.bindings import errors, rest
from a2a_wire.client import Client, IncompleteStreamError, TaskTimeoutError, _shown, _watch
from a2a_wire.client._time import retry_after
from support.clients import both_clients, connected
from support.following import follow, gateway_to
from support.samples import message_json, task_json
from support.scripted import DONE, SUBMITTED, WORKING, chunk, holding, in_turn, status, streaming

STREAM, SUBSCRIBE, GET = "/message:stream", "/tasks/t1:subscribe", "/tasks/t1"
END = status("COMPLETED")


@pytest.fixture
def agent(server):
    with Client.connect(server.url, timeout=20) as client:
        yield client


def told(events):
    assembler = TaskAssembler()
    return "".join(map(assembler.apply, events)), text_of(assembler.task)


@pytest.mark.parametrize("way", ["stream", "subscribe", "wait", "send"])
@pytest.mark.parametrize("busy", [GET, SUBSCRIBE])
def test_retry_after_is_obeyed(server, way, busy, capsys):
    def noting(answer):
        return lambda handler: (times.append(time.monotonic()), answer(handler))

    times, done = [], holding("hi", "COMPLETED")
    server.routes["/message:send"] = in_turn(SUBMITTED)
    server.routes[STREAM] = server.routes[SUBSCRIBE] = streaming(WORKING, then="drop")
    refusal = noting(lambda h: h.reply("", 503, retry_after=0.2))
    server.routes[GET] = in_turn(task_json(), *[refusal] * (busy == GET), noting(in_turn(done)))
    if busy == SUBSCRIBE:
        server.routes[SUBSCRIBE] = refusal
    assert follow(way, server.url, "x", capsys)[0] == "hi"
    assert times[1] - times[0] >= 0.2


def test_the_forms_of_retry_after():
    assert 50 < retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}) <= 60
    values = ["7", "0", formatdate(0), "soon", "-1", "nan", "²", ""]
    assert [retry_after({"retry-after": value}) for value in values] == [7, 0, 0, *[None] * 5]


def test_429s_are_waited_out_until_the_timeout(agent, server):
    server.routes[GET] = in_turn(*[lambda h: h.reply("", 429)] * 8, holding("hi", "COMPLETED"))
    assert text_of(agent.wait("t1")) == "hi"
    server.routes[GET] = lambda h: h.reply("", 429, retry_after=3600)
    with pytest.raises(TaskTimeoutError, match="outlasts the timeout.*429"):
        agent.wait("t1", timeout=600)


def test_a_store_may_be_slow_to_learn_of_a_task(server):
    server.routes["/message:send"] = in_turn(SUBMITTED)
    _, unknown = rest.write_error(errors.TaskNotFoundError())
    server.routes[GET] = in_turn(*[lambda h: h.reply(unknown, 404)] * 3, holding("hi", "COMPLETED"))
    with Client.connect(server.url) as agent:
        assert text_of(agent.send_message("x")) == "hi"


@pytest.mark.parametrize("route", ["direct", "gateway"])
def test_a_follow_up_that_is_cut_before_any_status_does_not_end_at_the_old_pause(server, route):
    history = [message_json(messageId="question", role="ROLE_AGENT"), message_json()]
    paused = [holding(text, "INPUT_REQUIRED") | {"history": history} for text in ("0", "00")]
    server.routes[STREAM] = streaming(chunk("0", False), then="drop")
    server.routes[GET] = in_turn(*paused, *paused[1:] * 3, holding("000", "COMPLETED"))
    routed = gateway_to(server.url) if route == "gateway" else nullcontext(server.url)
    with routed as url, Client.connect(url) as agent:
        events = list(agent.stream_message(a2a.user_message("red", task_id="t1")))
    assert told(events) == ("000", "000")
    assert not any(map(a2a.is_interrupted, events))


def test_a_subscription_that_opens_on_an_older_pause_does_not_end_the_turn(agent, server):
    def at(second, state):
        stamped = {"state": f"TASK_STATE_{state}", "timestamp": f"2026-01-01T00:00:0{second}Z"}
        return task_json() | {"status": stamped}

    server.routes[STREAM] = streaming({"task": at(2, "WORKING")}, then="drop")
    server.routes[SUBSCRIBE] = streaming({"task": at(1, "INPUT_REQUIRED")}, then="drop")
    server.routes[GET] = in_turn(*[at(1, "INPUT_REQUIRED")] * 3, holding("hi", "COMPLETED"))
    assert told(agent.stream_message(a2a.user_message("red", task_id="t1"))) == ("hi", "hi")


@pytest.mark.parametrize("end", [[], [END]])
@pytest.mark.parametrize("stored", ["12", "1", None])
def test_the_store_decides_if_a_last_task_has_less_than_its_chunks(agent, server, end, stored):
    last = {"task": holding("1", "COMPLETED")}
    server.routes[STREAM] = streaming(WORKING, chunk("1", False), chunk("2"), *end, last)
    if stored:
        server.routes[GET] = in_turn(holding(stored, "COMPLETED"))
    assert told(agent.stream_message("x")) == ("12", stored or "1")


def test_appends_to_the_opening_task_are_trusted(agent, server):
    server.routes[STREAM] = streaming({"task": holding("0")}, chunk("0"), chunk("0"), END)
    assert (told(agent.stream_message("x")), server.count(GET)) == (("000", "000"), 0)


def test_a_follow_up_that_is_cut_ends_at_a_later_pause_though_that_says_nothing(agent, server):
    paused = holding("0") | {"history": [message_json()]}
    paused["status"] = {"state": "TASK_STATE_INPUT_REQUIRED", "timestamp": "2999-01-01T00:00:00Z"}
    server.routes[STREAM] = streaming(chunk("0", False), then="drop")
    server.routes[GET] = in_turn(paused)
    *_, last = agent.stream_message(a2a.user_message("red", task_id="t1"))
    assert a2a.is_interrupted(last)


def test_the_content_of_an_ended_task_does_not_hold_a_subscription_up(agent, server, monkeypatch):
    monkeypatch.setattr(_watch, "GROWING_SECONDS", 600)
    server.routes[GET] = in_turn(holding("hi", "COMPLETED"))
    server.routes[SUBSCRIBE] = streaming({"task": holding("hi", "COMPLETED")})
    assert (told(agent.subscribe_to_task("t1")), server.count(SUBSCRIBE)) == (("hi", "hi"), 1)


def test_a_subscription_gives_what_grew_as_chunks(agent, server):
    server.routes[SUBSCRIBE] = streaming(WORKING, chunk("0", False), chunk("0"), then="ping")
    stored = [task_json(), *map(holding, ["0", "00", "000"]), holding("000", "COMPLETED")]
    server.routes[GET] = in_turn(*stored)
    events = list(map(a2a.to_dict, agent.subscribe_to_task("t1")))
    first = chunk("0")
    del first["artifactUpdate"]["append"]
    assert events == [WORKING, first, chunk("0"), chunk("0"), END]


def test_nobody_subscribes_while_content_is_growing(agent, server, monkeypatch):
    monkeypatch.setattr(_watch, "GROWING_SECONDS", 60)
    server.routes[GET] = in_turn(*map(holding, ["0", "00"]), holding("000", "COMPLETED"))
    assert (told(agent.subscribe_to_task("t1")), server.count(SUBSCRIBE)) == (("000", "000"), 0)


def test_a_store_that_keeps_failing_gives_way_to_the_subscription(agent, server):
    server.routes[SUBSCRIBE] = streaming(WORKING, chunk("hi", False), END)
    server.routes[GET] = lambda h: h.reply("", 500)
    assert text_of(agent.wait("t1")) == "hi"


def test_keep_alives_are_no_silence(agent, server, monkeypatch):
    monkeypatch.setattr(_watch, "QUIET_SECONDS", 0.6)
    server.routes[SUBSCRIBE] = in_turn(
        *[streaming(WORKING, then="ping")] * 2, streaming({"task": holding("hi", "COMPLETED")})
    )
    server.routes[GET] = lambda h: h.reply(
        holding("hi", "COMPLETED") if server.count(SUBSCRIBE) > 2 else task_json()
    )
    assert told(agent.subscribe_to_task("t1", timeout=1)) == ("hi", "hi")


def test_subscriptions_that_bring_nothing_new_are_silence(agent, server):
    server.routes[SUBSCRIBE] = streaming({"task": holding("0")}, 0.01, chunk("0"), then="drop")
    server.routes[GET] = in_turn(holding("0"))
    with pytest.raises(TaskTimeoutError):
        list(agent.subscribe_to_task("t1", timeout=0.3))


@pytest.mark.parametrize("rest", [[], ["1"], ["0", "0"]])
def test_a_gap_that_nothing_can_fill_is_an_error(agent, server, rest):
    server.routes[STREAM] = streaming(WORKING, chunk("0", False), then="drop")
    server.routes[SUBSCRIBE] = streaming(WORKING, *map(chunk, rest), END)
    with pytest.raises(IncompleteStreamError, match="404"):
        list(agent.stream_message("x"))


@pytest.mark.parametrize("copy", ["0", "000"], ids=["behind", "ahead"])
def test_a_heartbeat_that_is_out_of_step_does_not_spoil_the_task(agent, server, copy):
    events = [chunk("0", False), chunk("0"), {"task": holding(copy)}, chunk("0"), END]
    server.routes[STREAM] = streaming(*events)
    server.routes[GET] = in_turn(holding("000", "COMPLETED"))
    assert told(agent.stream_message("x")) == ("000", "000")


@pytest.mark.parametrize("end", ["COMPLETED", "INPUT_REQUIRED", "AUTH_REQUIRED"])
@pytest.mark.parametrize("whole", ["00000", "0000000"], ids=["repeated", "new"])
def test_the_store_decides_about_chunks_after_a_snapshot_that_has_more(agent, server, whole, end):
    events = [chunk("0", False), {"task": holding("000")}, *[chunk("0")] * 4, status(end)]
    server.routes[STREAM] = streaming(*events)
    server.routes[GET] = in_turn(holding("0000"), holding(whole, end))
    assert told(agent.stream_message("x")) == (whole, whole)
    del server.routes[GET]
    assert told(agent.stream_message("x")) == ("0000000", "0000000")


def test_a_task_that_is_not_stored_yet_is_asked_for_again(agent, server):
    server.routes[SUBSCRIBE] = streaming({"task": holding("00")}, chunk("0"), chunk("1"), END)
    server.routes[GET] = in_turn(lambda h: h.reply("", 404), holding("001", "COMPLETED"))
    assert text_of(agent.wait("t1")) == "001"


def test_chunks_that_are_not_stored_until_the_end_are_no_silence(agent, server, monkeypatch):
    def serve(handler):
        handler.stream(WORKING, *[chunk("0"), 0.05] * 25, then="drop")
        server.routes[GET] = in_turn(holding("0" * 25, "COMPLETED"))
        handler.send_event(END)

    monkeypatch.setattr(_watch, "LOOK_PAUSE", 0.4)
    server.routes[SUBSCRIBE], server.routes[GET] = serve, in_turn(task_json())
    assert told(agent.subscribe_to_task("t1", timeout=1))[0] == "0" * 25


def test_with_no_stored_task_a_subscription_is_passed_on(agent, server):
    events = [WORKING, chunk("0"), chunk("0"), END]
    server.routes[SUBSCRIBE] = streaming(*events[:2], WORKING, *events[2:])
    assert list(map(a2a.to_dict, agent.subscribe_to_task("t1"))) == events


@both_clients
def test_a_closing_task_that_adds_nothing_is_left_out_and_the_connection_kept(cls, server):
    def serve(handler):
        ports.add(handler.client_address[1])
        handler.stream(*events, {"task": holding(closing, "COMPLETED")})

    ports, events = set(), [WORKING, chunk("h", False), chunk("i"), END]
    server.routes[STREAM] = serve
    with connected(cls, server.url) as agent:
        for closing in ("hi", "hi!"):
            assert len(list(agent.stream_message("x"))) == len(events) + (closing != "hi")
    assert len(ports) == 1


def test_missing_ids_and_false_last_chunks_are_mended(agent, server):
    marked = {"artifact": chunk("0")["artifactUpdate"]["artifact"], "lastChunk": True}
    chunks = [{"artifactUpdate": {**marked, "append": number > 0}} for number in range(3)]
    server.routes[STREAM] = streaming(WORKING, *chunks, END)
    events = list(agent.stream_message("x"))
    updates = [event.artifact_update for event in events[1:4]]
    assert told(events) == ("000", "000")
    assert {(update.task_id, update.context_id) for update in updates} == {("t1", "c1")}
    assert [update.last_chunk for update in updates] == [True, False, False]


@pytest.mark.parametrize("place", ["status", "artifact"])
def test_an_answer_that_ends_in_a_final_working_status(scripted, place, capsys):
    def answer(handler):
        request = json.loads(handler.body)
        envelope = {"jsonrpc": "2.0", "id": request["id"]}
        assert request["method"] == "message/stream"
        handler.stream(*({**envelope, "result": result} for result in results))

    said = {"message": message_json(role="ROLE_AGENT")} if place == "status" else {}
    last = {"kind": "status-update", "taskId": "t1", "status": {"state": "working", **said}}
    results = [task_json() if said else holding("hi"), {**last, "final": True}]
    scripted.offer(("/rpc", "JSONRPC", "0.3"))
    scripted.routes["/rpc"] = answer
    with gateway_to(scripted.url) as gateway:
        for url in (scripted.url, gateway):
            shown, task = follow("stream", url, "x", capsys)
            assert (shown, text_of(task)) == ("hi", "hi")


def test_a_long_stream_is_not_held_in_memory(monkeypatch):
    monkeypatch.setattr(_shown, "_MAX_HELD_BYTES", 1000)
    shown = _shown.Shown(None)
    for event in [WORKING, *[chunk("0" * 100)] * 100]:
        shown.add(a2a.from_dict(event, a2a.StreamResponse))
    assert (len(text_of(shown.fold().task)) < 1000, shown.status.state) == (True, 2)


def test_a_wait_with_no_stored_task_outlasts_an_outage_but_hides_no_gap(agent, server):
    server.routes[GET] = in_turn(*[lambda h, c=code: h.reply("", c) for code in (404, 503, 404)])
    server.routes[SUBSCRIBE] = in_turn(
        streaming(WORKING, chunk("0", False), then="drop"), streaming(WORKING, chunk("1"), END)
    )
    with pytest.raises(errors.ProtocolError, match="404"):
        agent.wait("t1")


def test_a_gateway_passes_on_what_it_does_not_know_of_a_subscription(scripted):
    def answer(handler):
        request = json.loads(handler.body)
        envelope, sent[request["method"]] = (
            {"jsonrpc": "2.0", "id": request["id"]},
            request["params"],
        )
        if request["method"] == "GetTask":
            return handler.reply({**envelope, "result": DONE["task"]})
        return handler.stream({**envelope, "result": DONE})

    sent, params = {}, {"id": "t1", "newer": 1}
    scripted.offer(("/rpc", "JSONRPC"))
    scripted.routes["/rpc"] = answer
    request = a2a.from_dict(params, a2a.SubscribeToTaskRequest, keep_unknown=True)
    with gateway_to(scripted.url) as url, Client(url, keep_unknown=True) as agent:
        assert list(map(a2a.to_dict, agent.call("SubscribeToTask", request))) == [DONE]
    assert sent["SubscribeToTask"] == params
