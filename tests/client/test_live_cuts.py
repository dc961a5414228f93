"""Following tasks on real servers, in real time, behind a proxy that cuts streams."""

import asyncio
import json
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import islice

import httpx
import pytest

import a2a_wire as a2a
from a2a_wire import TaskAssembler, text_of
from a2a_wire.bindings import errors, headers
from a2a_wire.client import AsyncClient, Client
from a2a_wire.server import App, Gateway
from peers.counting import numbers_until
from support.apps import CARD, client_of, in_loop, under_uvicorn, until
from support.following import WAYS, follow, gateway_to, in_thread
from support.processes import ROOT, serving

ROUNDS = int(os.environ.get("SIMULATION_SEEDS", "1"))
INPUT_REQUIRED = a2a.TaskState.TASK_STATE_INPUT_REQUIRED
both_routes = pytest.mark.parametrize("route", ["direct", "gateway"])


async def count(message, call):
    """Like the official agents in `tests/peers`."""
    if (text := text_of(message)) == "repeat":
        for token in "100100001100":
            await asyncio.sleep(0.01)
            yield token
    elif text.startswith("ask"):
        yield a2a.new_status(INPUT_REQUIRED, None if text == "ask silently" else "Which?")
    else:
        async for number in numbers_until(text.removeprefix("numbers ")):
            yield f"{number};"


@pytest.fixture(scope="module")
def our_agent():
    with in_thread(App(count, CARD)) as url:
        yield url


@pytest.fixture(scope="module")
def legacy_agent():
    with serving(sys.executable, ROOT / "tests/peers/official_agent.py", "--legacy") as server:
        yield server.url


@pytest.fixture(params=["our_agent", "official_agent", "legacy_agent", "old_agent"])
def agent(request):
    with Client.connect(request.getfixturevalue(request.param), "JSONRPC") as client:
        yield client


@pytest.fixture
def cuts(agent, scripted, http):
    """The proxy cuts every stream after a few events. Gives the method of each that it has cut."""
    return cut_streams(agent, scripted, http, most_events=4)


@pytest.fixture
def http():
    with httpx.Client(timeout=60) as client:
        yield client


def cut_streams(agent, scripted, http, most_events):
    rng, cut = random.Random(1), []

    def forward(handler):
        sent = {name: handler.headers[name] for name in ("a2a-version", "content-type")}
        with http.stream("POST", agent.interface.url, content=handler.body, headers=sent) as got:
            if headers.SUBSCRIPTIONS in got.headers:
                scripted.headers[headers.SUBSCRIPTIONS] = got.headers[headers.SUBSCRIPTIONS]
            if not got.headers["content-type"].startswith("text/event-stream"):
                return handler.reply(got.read(), got.status_code)
            events = (f"{line}\n\n".encode() for line in got.iter_lines() if line[:5] == "data:")
            handler.stream(then="drop")
            for event in islice(events, rng.randint(1, most_events)):
                handler.send_event(event)
            return cut.append(json.loads(handler.body)["method"])

    scripted.offer(("/rpc", "JSONRPC", agent.interface.protocol_version))
    scripted.routes["/rpc"] = forward
    return cut


def routed(route, url):
    return gateway_to(url) if route == "gateway" else nullcontext(url)


@both_routes
def test_a_follower_ends_with_the_stored_task(agent, cuts, route, scripted, capsys):
    with routed(route, scripted.url) as url:
        for way in WAYS * ROUNDS:
            try:
                shown, task = follow(way, url, "repeat", capsys)
            except errors.UnsupportedOperationError:  # a slow machine subscribes after the end
                assert way == "subscribe"
                continue
            assert shown == "100100001100", way
            if task is not None:
                stored = agent.get_task(task.id)
                assert (task.status, text_of(task)) == (stored.status, text_of(stored)), way
                assert stored.status.state == a2a.TaskState.TASK_STATE_COMPLETED
    assert len(cuts) >= 2 * ROUNDS


@both_routes
@pytest.mark.parametrize("round_", range(ROUNDS))
def test_a_cut_sender_a_subscriber_and_a_waiter_each_get_every_token_once(
    agent, cuts, route, scripted, tmp_path, round_
):
    def read(events, assembler, tokens=None):
        """The text that the events add, until there are so many tokens."""
        text = ""
        while (tokens is None or text.count(";") < tokens) and (event := next(events, None)):
            text += assembler.apply(event)
        return text

    stop, sent, subscribed = tmp_path / "stop", TaskAssembler(), TaskAssembler()
    with (
        routed(route, scripted.url) as url,
        Client.connect(url, timeout=60) as client,
        ThreadPoolExecutor() as threads,
    ):
        try:
            sender = client.stream_message(f"numbers {stop}")
            senders_text = read(sender, sent, tokens=5)  # which is past the cut
            senders_rest = threads.submit(read, sender, sent)
            waiter = threads.submit(client.wait, task_id := sent.task.id)
            subscriber = client.subscribe_to_task(task_id)
            subscribers_text = read(subscriber, subscribed, tokens=1)
            subscribers_text += read(subscriber, subscribed, tokens=20)
        finally:
            stop.touch()
        subscribers_text += read(subscriber, subscribed)
        senders_text += senders_rest.result()

    stored = text_of(agent.get_task(task_id))
    assert stored == "".join(f"{number};" for number in range(stored.count(";")))
    assert senders_text == subscribers_text == text_of(waiter.result()) == stored
    assert (sent.finished, subscribed.finished, stored.count(";") > 20) == (True, True, True)
    assert cuts[0] in ("SendStreamingMessage", "message/stream")


@both_routes
@pytest.mark.parametrize("text", ["ask again", "ask silently"])
def test_a_reply_that_is_sent_again_and_cut_ends_at_the_next_question(
    our_agent, route, text, scripted, http
):
    with routed(route, our_agent) as url, Client.connect(url, "JSONRPC") as agent:
        reply = a2a.reply(agent.send_message("ask"), text)
        asked_again = agent.send_message(reply)
        cuts = cut_streams(agent, scripted, http, most_events=1)
        with Client.connect(scripted.url) as behind_proxy:
            events = list(islice(behind_proxy.stream_message(reply, timeout=2), 2))
    assert [event.task.status for event in events] == [asked_again.status]
    assert cuts[0] == "SendStreamingMessage"


@both_routes
@pytest.mark.parametrize("text", ["ask again", "ask silently"])
def test_a_waiter_gets_our_agents_second_question(our_agent, route, text):
    with routed(route, our_agent) as url, Client.connect(url) as agent:
        asked_again = agent.send_message(a2a.reply(agent.send_message("ask"), text))
        assert agent.wait(asked_again.id, timeout=20) == asked_again


class Gate:
    """An agent that yields "a", waits until it is opened, and yields "b" and "c"."""

    def __init__(self):
        self.opened, self.methods = asyncio.Event(), []
        self.app = App(self.function, CARD, owner=self.note)

    async def function(self, message, call):
        yield "a"
        await self.opened.wait()
        yield "b"
        yield "c"

    def note(self, call):
        self.methods.append(type(call.request).__name__.removesuffix("Request"))
        return "me"


@both_routes
@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "0.3", "GRPC"])
@in_loop
async def test_our_agent_is_followed_live_however_quiet_it_is(binding, route):
    gate = Gate()
    async with under_uvicorn(gate.app) as inner, AsyncClient(inner) as direct:
        app = App(Gateway(direct), CARD) if route == "gateway" else gate.app
        async with under_uvicorn(app) as url, app.serve_grpc("127.0.0.1:0") as port:
            place = {"0.3": (url,), "GRPC": (f"http://127.0.0.1:{port}", "GRPC")}
            version = "0.3" if binding == "0.3" else "1.0"
            async with AsyncClient(*place.get(binding, (url, binding)), version=version) as agent:
                task = await direct.send_message("x", return_immediately=True)
                texts = []

                async def subscribe():
                    async for event in agent.subscribe_to_task(task.id):
                        texts.append(text_of(event))

                subscribing = asyncio.create_task(subscribe())
                waiting = asyncio.create_task(agent.wait(task.id))
                await until(lambda: gate.methods.count("SubscribeToTask") == 2)
                await asyncio.sleep(0.3)  # in which a poller would poll
                gate.opened.set()
                await subscribing
                assert (text_of(await waiting), "".join(texts)) == ("abc", "abc")
    # Each has polled once and subscribed once, and the waiter has fetched the ended task.
    assert sorted(gate.methods) == ["GetTask"] * 3 + ["SendMessage"] + ["SubscribeToTask"] * 2


@in_loop
async def test_a_client_that_has_fetched_our_card_subscribes_without_polling_first():
    gate = Gate()
    async with under_uvicorn(gate.app) as url, AsyncClient.connect(url) as agent:
        task = await (await client_of(gate.app)).send_message("x", return_immediately=True)
        opening = await anext(events := agent.subscribe_to_task(task.id))
        gate.opened.set()
        assert "".join(map(text_of, [opening, *[event async for event in events]])) == "abc"
    assert gate.methods == ["SendMessage", "SubscribeToTask"]


@in_loop
async def test_a_stream_over_grpc_outlasts_its_timeout_though_keep_alives_are_hidden():
    async def read(events):
        return "".join(map(TaskAssembler().apply, [event async for event in events]))

    gate = Gate()
    async with (
        gate.app.serve_grpc("127.0.0.1:0") as port,
        AsyncClient(f"http://127.0.0.1:{port}", "GRPC") as agent,
    ):
        task = await agent.send_message("x", return_immediately=True)
        subscriber = read(agent.subscribe_to_task(task.id, timeout=1.5))
        sender = read(agent.stream_message("x", timeout=1.5))
        asyncio.get_running_loop().call_later(2, gate.opened.set)
        assert await asyncio.gather(subscriber, sender) == ["abc", "abc"]


@in_loop
async def test_a_wait_ends_at_a_question_though_the_transport_holds_streams_back():
    async def ask(message, call):
        await asyncio.sleep(0.1)
        yield a2a.new_status(INPUT_REQUIRED, "Which?")

    agent = await client_of(App(ask, CARD))
    task = await agent.send_message("x", return_immediately=True)
    assert text_of(await agent.wait(task.id)) == "Which?"


@in_loop
async def test_a_wait_gets_a_silent_second_question_though_the_transport_holds_streams_back():
    agent = await client_of(App(count, CARD))
    asked_again = await agent.send_message(
        a2a.reply(await agent.send_message("ask"), "ask silently")
    )
    assert await agent.wait(asked_again.id, timeout=20) == asked_again


@in_loop
async def test_many_open_streams_share_small_pools_that_close_after_them():
    gate = Gate()
    async with under_uvicorn(gate.app) as url, AsyncClient(url) as agent:
        task = await agent.send_message("x", return_immediately=True)
        streams = [
            agent.call("SubscribeToTask", a2a.SubscribeToTaskRequest(id=task.id)) for _ in range(50)
        ]
        await asyncio.gather(*map(anext, streams))
        pools = agent._core.transport._own.requests
        clients = list(pools)
        assert list(pools.values()) == [20, 20, 10]
        gate.opened.set()
        for stream in streams:
            await stream.aclose()
        assert list(pools.values()) == [0]
        assert sorted(client.is_closed for client in clients) == [False, True, True]


@in_loop
async def test_a_call_that_is_canceled_while_its_response_closes_frees_its_connection():
    async def trace(step, details):
        if step.endswith(".response_closed.started"):
            calling.cancel()
            await asyncio.sleep(0)

    async def watch(request):
        request.extensions["trace"] = trace

    async with (
        under_uvicorn(App(count, CARD)) as url,
        httpx.AsyncClient(event_hooks={"request": [watch]}) as http,
    ):
        calling = asyncio.create_task(AsyncClient(url, http_client=http).send_message("ask"))
        with pytest.raises(asyncio.CancelledError):
            await calling
        await until(lambda: all(each.is_idle() for each in http._transport._pool.connections))
