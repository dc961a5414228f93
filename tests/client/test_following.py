"""The rules of the follower, one by one, against scripted agents."""

import json
import time
from contextlib import nullcontext
from email.utils import formatdate

import pytest

import a2a_wire as a2a
from a2a_wire import TaskAssembler, text_of
from a2a_wire.bindings import errors, headers
from a2a_wire.client import Client, IncompleteStreamError, TaskTimeoutError, _delivered
from a2a_wire.client._time import retry_after
from a2a_wire.server import App, Handler
from support.apps import CARD
from support.clients import both_clients, connected
from support.following import follow, gateway_to, in_thread
from support.samples import message_json, task_json
from support.scripted import SUBMITTED, WORKING, chunk, holding, in_turn, status, streaming

STREAM, SUBSCRIBE, GET = "/message:stream", "/tasks/t1:subscribe", "/tasks/t1"
END = status("COMPLETED")
pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def agent(server):
    with Client.connect(server.url, timeout=20) as client:
        yield client


def told(events):
    assembler = TaskAssembler()
    return "".join(map(assembler.apply, events)), text_of(assembler.task)


@pytest.mark.parametrize("way", ["stream", "subscribe", "wait", "send"])
@pytest.mark.parametrize("busy", [GET, SUBSCRIBE])
def test_retry_after_is_obeyed(server, way, busy, capsys, clock):
    def noting(answer):
        return lambda handler: (times.append(clock.monotonic()), answer(handler))

    times, done = [], holding("hi", "COMPLETED")
    server.routes["/message:send"] = in_turn(SUBMITTED)
    server.routes[STREAM] = server.routes[SUBSCRIBE] = streaming(WORKING, then="drop")
    refusal = noting(lambda h: h.reply("", 503, retry_after=0.2))
    server.routes[GET] = in_turn(task_json(), refusal, noting(in_turn(done)))
    if busy == SUBSCRIBE:
        server.routes[SUBSCRIBE] = refusal
        server.routes[GET] = lambda h: noting(in_turn(done))(h) if times else h.reply(task_json())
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


def test_a_cut_reply_outlasts_an_old_question_that_a_gateway_passes_on(server):
    history = [message_json(messageId="question", role="ROLE_AGENT"), message_json(taskId="t1")]
    answered = task_json("INPUT_REQUIRED", history=history)
    server.routes[STREAM] = streaming({"task": answered}, then="drop")
    server.routes[GET] = in_turn(answered, answered, answered, holding("hi", "COMPLETED"))
    with gateway_to(server.url) as url, Client.connect(url) as agent:
        events = agent.stream_message(a2a.from_dict(history[1], a2a.Message))
        assert told(events) == ("hi", "hi")


def test_a_stream_names_its_task_when_the_agent_behind_a_gateway_has_died(server):
    server.routes[STREAM] = streaming(WORKING, then="drop")
    server.routes[GET] = server.routes[SUBSCRIBE] = lambda h: h.reply("", 502)
    with (
        gateway_to(server.url) as url,
        Client.connect(url) as agent,
        pytest.raises(IncompleteStreamError, match="behind this gateway") as caught,
    ):
        list(agent.stream_message("x"))
    assert caught.value.task_id == "t1"


@pytest.mark.parametrize("route", ["direct", "gateway"])
@pytest.mark.parametrize("code", [400, 503])
def test_an_agents_own_error_in_a_stream_reaches_the_caller(route, code):
    class Failing(Handler):
        async def stream_message(self, request, call):
            yield a2a.from_dict(task_json(), a2a.Task)
            raise errors.ProtocolError("The model is down", code=code, http_status=code)

    with (
        in_thread(App(Failing(), CARD)) as url,
        gateway_to(url) if route == "gateway" else nullcontext(url) as routed,
        Client.connect(routed) as agent,
        pytest.raises(errors.ProtocolError, match="The model is down"),
    ):
        list(agent.stream_message("x"))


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


def test_the_content_of_an_ended_task_does_not_hold_a_subscription_up(agent, server):
    server.routes[GET] = in_turn(holding("hi", "COMPLETED"))
    server.routes[SUBSCRIBE] = streaming({"task": holding("hi", "COMPLETED")})
    assert (told(agent.subscribe_to_task("t1")), server.count(SUBSCRIBE)) == (("hi", "hi"), 1)


def test_polling_gives_the_task_and_then_what_grew(agent, server):
    stored = [task_json(), *map(holding, ["0", "00", "000"]), holding("000", "COMPLETED")]
    server.routes[GET] = in_turn(*stored)
    events = list(map(a2a.to_dict, agent.subscribe_to_task("t1")))
    first = chunk("0")
    del first["artifactUpdate"]["append"]
    assert events == [WORKING, first, chunk("0"), chunk("0"), END]


def test_a_task_with_artifacts_is_only_polled_and_ever_less_often(agent, server, clock):
    server.routes[GET] = in_turn(*[holding("0")] * 15, holding("00"), holding("000", "COMPLETED"))
    assert (told(agent.subscribe_to_task("t1")), server.count(SUBSCRIBE)) == (("000", "000"), 0)
    assert (4 < max(clock.pauses) < 5.01, clock.pauses[-1] < 0.21) == (True, True)


def test_an_agent_that_answers_slowly_is_polled_less_often(agent, server, clock):
    def slowly(handler):
        clock.skipped += 1
        handler.reply(holding("0"))

    server.routes[GET] = in_turn(slowly, holding("0", "COMPLETED"))
    agent.wait("t1")
    assert sum(clock.pauses) > 3


def test_a_copy_that_is_behind_is_ignored(agent, server):
    server.routes[STREAM] = streaming(WORKING, chunk("0", False), chunk("1"), then="drop")
    server.routes[GET] = in_turn(*map(holding, ["0", "012", "01"]), holding("0123", "COMPLETED"))
    assert [text_of(event) for event in agent.stream_message("x")] == ["", "0", "1", "012", "3", ""]


def test_progress_that_fell_between_two_polls_is_recovered(agent, server):
    def at(step):
        *earlier, last = (message_json(messageId=n, role="ROLE_AGENT") for n in "abcd"[:step])
        state = "TASK_STATE_COMPLETED" if step == 4 else "TASK_STATE_WORKING"
        history = [message_json(), *earlier]
        return task_json(
            status={"state": state, "message": last}, history=history, metadata={"n": step}
        )

    server.routes[GET] = in_turn(at(1), at(4))
    first, *updates = agent.subscribe_to_task("t1")
    assert a2a.to_dict(first.task) == at(1)
    assert [event.status_update.status.message.message_id for event in updates] == ["b", "c", "d"]
    assert updates[-1].status_update.metadata["n"] == 4


@pytest.mark.parametrize(
    "keeps_question", [False, True], ids=["moved to history", "also in status"]
)
def test_an_answered_question_counts_as_working(agent, server, keeps_question):
    question = message_json(messageId="question", role="ROLE_AGENT")
    answered = task_json("INPUT_REQUIRED", history=[message_json(), question, message_json()])
    if keeps_question:
        answered["status"]["message"] = question
    server.routes[GET] = in_turn(answered, answered, holding("hi", "COMPLETED"))
    assert text_of(agent.wait("t1")) == "hi"
    answered["status"]["message"] = message_json(messageId="another", role="ROLE_AGENT")
    server.routes[GET] = in_turn(answered)
    assert agent.wait("t1").status.message.message_id == "another"


def test_no_event_of_a_subscription_that_is_slept_on_is_handed_on(agent, server):
    server.routes[SUBSCRIBE] = streaming(WORKING, chunk("twice", False), then="ping")
    server.routes[GET] = in_turn(*[task_json()] * 4, holding("once", "COMPLETED"))
    assert (told(agent.subscribe_to_task("t1")), server.count(SUBSCRIBE)) == (("once", "once"), 1)


@pytest.mark.parametrize("artifact", [True, False])
def test_a_quiet_task_does_not_time_out_its_subscriber(agent, server, clock, artifact):
    quiet = holding("0") if artifact else task_json()
    server.routes[SUBSCRIBE] = streaming(WORKING)
    server.routes[GET] = in_turn(*[quiet] * 20, holding("00", "COMPLETED"))
    assert told(agent.subscribe_to_task("t1", timeout=4)) == ("00", "00")
    assert clock.skipped > 20


def test_a_subscriber_times_out_if_the_agent_stops_answering(agent, server):
    server.routes[GET] = in_turn(holding("0"), lambda h: h.stall())
    with pytest.raises(TaskTimeoutError):
        list(agent.subscribe_to_task("t1", timeout=0.3))


def test_an_exact_agent_is_followed_live_once_its_store_has_caught_up(agent, server):
    server.headers[headers.SUBSCRIPTIONS] = headers.EXACT
    server.routes[STREAM] = streaming(WORKING, chunk("0", False), chunk("0"), then="drop")
    server.routes[SUBSCRIBE] = in_turn(
        streaming({"task": holding("0")}, chunk("0"), chunk("1"), END),
        streaming({"task": holding("00")}, chunk("1"), then="drop"),
        streaming({"task": holding("001")}, chunk("2"), END),
    )
    assert [text_of(event) for event in agent.stream_message("x")] == ["", "0", "0", "1", "2", ""]
    assert server.count(GET) == 0


def test_a_subscription_that_lacks_the_header_is_not_trusted(agent, server):
    exact = {headers.SUBSCRIPTIONS: headers.EXACT}
    server.routes[GET] = in_turn(
        *[lambda h: h.reply(holding("0"), **exact)] * 3, holding("01", "COMPLETED")
    )
    server.routes[SUBSCRIBE] = streaming({"task": holding("0")}, chunk("0"), chunk("1"), END)
    assert (told(agent.subscribe_to_task("t1")), server.count(SUBSCRIBE)) == (("01", "01"), 1)


@pytest.mark.parametrize(
    ("proxy", "attempts"), [(lambda h: h.stall(), 1), (lambda h: h.reply("", 502), 6)]
)
def test_subscriptions_that_a_proxy_blocks_give_way_to_polling(agent, server, proxy, attempts):
    server.headers[headers.SUBSCRIPTIONS] = headers.EXACT
    server.routes[SUBSCRIBE] = proxy
    server.routes[GET] = in_turn(holding("0"), holding("01"), holding("012", "COMPLETED"))
    assert told(agent.subscribe_to_task("t1", timeout=2 * attempts)) == ("012", "012")
    assert server.count(SUBSCRIBE) == attempts


@pytest.mark.parametrize("rest", [[], ["1"], ["0", "0"]])
def test_a_gap_that_nothing_can_fill_is_an_error(agent, server, rest):
    server.routes[STREAM] = streaming(WORKING, chunk("0", False), then="drop")
    server.routes[SUBSCRIBE] = streaming(WORKING, *map(chunk, rest), END)
    with pytest.raises(IncompleteStreamError, match="404"):
        list(agent.stream_message("x"))


def test_with_no_stored_task_a_subscription_is_passed_on(agent, server):
    events = [WORKING, chunk("0"), chunk("0"), END]
    server.routes[SUBSCRIBE] = streaming(*events)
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


def test_missing_ids_and_false_last_chunks_are_repaired(agent, server):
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
    monkeypatch.setattr(_delivered, "_MAX_HELD_BYTES", 1000)
    delivered = _delivered.Delivered()
    for event in [WORKING, *[chunk("0" * 100)] * 100]:
        delivered.add(a2a.from_dict(event, a2a.StreamResponse))
    assert (len(text_of(delivered.task)) < 1000, delivered.status.state) == (True, 2)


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
        sent.append((request["method"], request["params"]))
        handler.stream(*({"jsonrpc": "2.0", "id": request["id"], "result": e} for e in events))

    sent, params, events = [], {"id": "t1", "newer": 1}, [{"task": holding("0")}, chunk("1"), END]
    scripted.offer(("/rpc", "JSONRPC"))
    scripted.routes["/rpc"] = answer
    request = a2a.from_dict(params, a2a.SubscribeToTaskRequest, keep_unknown=True)
    with gateway_to(scripted.url) as url, Client(url, keep_unknown=True) as agent:
        assert list(map(a2a.to_dict, agent.call("SubscribeToTask", request))) == events
    assert sent == [("SubscribeToTask", params)]
