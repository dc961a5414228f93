import asyncio
import json
import re
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from string import digits

import httpx
import pytest
from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import PlainTextResponse

import a2a_wire as a2a
from a2a_wire import text_of
from a2a_wire.bindings import errors
from a2a_wire.client import AsyncClient
from a2a_wire.server import App, Gateway, Handler, _exchange
from a2a_wire.server._gateway import upstream as _upstream
from agent import echo
from support.apps import (
    BINDINGS,
    CARD,
    MESSAGE,
    OLD_MESSAGE,
    Caller,
    Streaming,
    client_of,
    connected,
    data_lines,
    http_to,
    in_loop,
    rpc,
    under_uvicorn,
    until,
)
from support.processes import free_port

CARD_PATH = "/.well-known/agent-card.json"


def keeping_agent():
    card = a2a.new_card("A", "B", capabilities=a2a.AgentCapabilities(push_notifications=True))
    return App(echo, card, owner=lambda call: "me", allow_webhooks=["127.0.0.1"])


@asynccontextmanager
async def through_gateway(app, inner="JSONRPC", outer="JSONRPC", **options):
    async with (
        connected(app, inner) as agent,
        connected(App(Gateway(agent, **options), CARD), outer) as caller,
    ):
        yield caller


def gateway_to(answer):
    """A gateway to an agent that answers each request's JSON with the results that it lists."""

    def respond(request):
        sent = json.loads(request.content)
        results = [
            json.dumps({"jsonrpc": "2.0", "id": sent["id"], "result": r}) for r in answer(sent)
        ]
        if sent["method"] != "SendStreamingMessage":
            return httpx.Response(200, text=results[0])
        events = "".join(f"data: {result}\n\n" for result in results)
        return httpx.Response(200, text=events, headers={"Content-Type": "text/event-stream"})

    http = httpx.AsyncClient(transport=httpx.MockTransport(respond))
    return http_to(App(Gateway(AsyncClient("http://agent.test", http_client=http)), CARD))


@pytest.mark.parametrize("outer", BINDINGS)
@pytest.mark.parametrize("inner", BINDINGS)
@in_loop
async def test_any_binding_or_version_in_and_any_out(inner, outer):
    async with through_gateway(keeping_agent(), inner, outer, share_tasks=True) as agent:
        parts = [a2a.raw_part(b"\0\xff", filename="a"), a2a.data_part({"n": 3})]
        task = await agent.send_message(a2a.user_message("é 😀", *parts))
        assert (text_of(task), [a.parts[0] for a in task.artifacts[1:]]) == ("é 😀", parts)
        assert await agent.get_task(task.id) == task
        if "0.3" not in (inner, outer):
            assert [listed.id async for listed in agent.list_tasks()] == [task.id]
        assert "".join([text_of(e) async for e in agent.stream_message("a b c")]) == "a b c"

        asked = await agent.send_message("ask")
        config = a2a.TaskPushNotificationConfig(task_id=asked.id, id="w", url="http://127.0.0.1/")
        assert await agent.create_push_config(config) == config
        assert await agent.get_push_config(asked.id, "w") == config
        assert [listed async for listed in agent.list_push_configs(asked.id)] == [config]
        await agent.delete_push_config(asked.id, "w")
        assert a2a.is_terminal(await agent.cancel_task(asked.id))
        with pytest.raises(errors.TaskNotCancelableError):
            await agent.cancel_task(asked.id)
        with pytest.raises(errors.TaskNotFoundError):
            await anext(agent.subscribe_to_task("nope"))


@pytest.mark.parametrize("is_gateway", [False, True])
@in_loop
async def test_an_old_caller_that_names_no_webhook_gets_the_first(is_gateway):
    app = keeping_agent()
    async with app.lifespan():
        agent = await client_of(app)
        http = http_to(App(Gateway(agent)) if is_gateway else app, {})
        task = await agent.send_message("ask")
        get = rpc("tasks/pushNotificationConfig/get", {"id": task.id})
        assert (await http.post("/", json=get)).json()["error"]["code"] == -32001
        for name in ("first", "second"):
            config = a2a.TaskPushNotificationConfig(
                task_id=task.id, id=name, url="http://127.0.0.1/"
            )
            await agent.create_push_config(config)
        found = (await http.post("/", json=get)).json()["result"]
    assert found["pushNotificationConfig"]["id"] == "first"


@pytest.mark.parametrize("path", ["/", "/message:send", "/message:stream"])
@in_loop
async def test_what_a_newer_peer_says_passes_both_ways(path):
    parts = [{"text": "a", "tone": 2**70}, {"hologram": {"depth": 3}}]
    message = {**MESSAGE, "parts": parts, "aura": "high"}

    def answer(sent):
        assert sent["params"] == {"message": message, "budget": {"cents": 5}}
        return [{"message": {**message, "role": "ROLE_AGENT"}}]

    params = {"message": message, "budget": {"cents": 5}}
    response = await gateway_to(answer).post(
        path, json=rpc(params=params) if path == "/" else params
    )
    (got,) = data_lines(response.text) or [response.json()]
    assert got.get("result", got) == {"message": {**message, "role": "ROLE_AGENT"}}


@in_loop
async def test_an_event_and_a_state_of_a_newer_kind_pass():
    ids = {"taskId": "t", "contextId": "c"}
    events = [
        {"task": {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_DREAMING"}}},
        {"costUpdate": {"cents": 5}},
        {"statusUpdate": {**ids, "status": {"state": "TASK_STATE_COMPLETED"}}},
    ]
    response = await gateway_to(lambda sent: events).post(
        "/message:stream", json={"message": MESSAGE}
    )
    assert data_lines(response.text) == events


@in_loop
async def test_what_a_careless_agent_leaves_out_is_filled_in():
    said = {"parts": [{"text": "Done"}]}
    events = [
        {"task": {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}},
        {"artifactUpdate": {"taskId": "t", "artifact": {"parts": [{"text": "a"}]}}},
        {"artifactUpdate": {"taskId": "t", "artifact": {"parts": [{"text": "b"}]}, "append": True}},
        {"artifactUpdate": {"taskId": "t", "artifact": {"artifactId": "empty"}}},
        {
            "statusUpdate": {
                "taskId": "t",
                "status": {"state": "TASK_STATE_COMPLETED", "message": said},
            }
        },
    ]
    response = await gateway_to(lambda sent: events).post(
        "/message:stream", json={"message": MESSAGE}
    )
    assembler = a2a.TaskAssembler()
    for event in data_lines(response.text):
        assembler.apply(a2a.from_dict(event, a2a.StreamResponse, strict=True))
    assert (text_of(assembler.task), text_of(assembler.task.status)) == ("ab", "Done")


def chunk(text=None, name="", **flags):
    parts = [] if text is None else [{"text": text}]
    return {"artifactUpdate": {"artifact": {"artifactId": name, "parts": parts}, **flags}}


def snapshot(state, *chunks, **more):
    artifacts = [each["artifactUpdate"]["artifact"] for each in chunks]
    status = {"state": f"TASK_STATE_{state}"}
    return {"task": {"id": "t", "status": status, "artifacts": artifacts, **more}}


def gateway_client(answer, outer):
    http = gateway_to(answer)
    binding, version = ("JSONRPC", "0.3") if outer == "0.3" else (outer, "1.0")
    return AsyncClient(str(http.base_url), binding, version=version, http_client=http)


async def told_and_final(events, earlier=None):
    assembler = a2a.TaskAssembler(earlier)
    told = [assembler.apply(event) async for event in events]
    return "".join(told), text_of(assembler.task)


WORKING = snapshot("WORKING")
DONE = {"statusUpdate": {"taskId": "t", "status": {"state": "TASK_STATE_COMPLETED"}}}
PIECES = [{"message": {"parts": [{"text": text}]}} for text in ("Pay ", "1", "0", "0")]
A, B = chunk("a"), chunk("b")


@pytest.mark.parametrize("outer", ["JSONRPC", "0.3"])
@pytest.mark.parametrize(
    ("events", "answer"),
    [
        ([WORKING, A, B, DONE], "a\nb"),
        ([WORKING, A, B, snapshot("COMPLETED", A, B)], "a\nb"),
        ([snapshot("WORKING", chunk("n", "n"), A, B), chunk("c", append=True), DONE], "n\na\nbc"),
        ([WORKING, chunk("a", "n"), chunk(None, "n", lastChunk=True), DONE], "a"),
        ([WORKING, chunk("a", "n"), chunk(None, "n"), chunk("b", "n", append=True), DONE], "ab"),
        ([WORKING, chunk("a", "n", lastChunk=True), chunk(None, "n"), DONE], "a"),
        ([WORKING, *PIECES], "Pay 100"),
        ([WORKING, A, {"statusUpdate": {"metadata": {"step": 1}}}, DONE], "a"),
        ([snapshot("COMPLETED", history=[PIECES[1]["message"]])], "1"),
    ],
)
@in_loop
async def test_what_is_filled_in_does_not_change_the_answer(events, answer, outer):
    caller = gateway_client(lambda sent: events, outer)
    assert await told_and_final(caller.stream_message("hi")) == (answer, answer)


@in_loop
async def test_an_unnamed_artifact_does_not_replace_that_of_an_earlier_turn():
    turns = iter([[snapshot("INPUT_REQUIRED", A)], [B, DONE]])
    caller = gateway_client(lambda sent: next(turns), "JSONRPC")
    earlier = await caller.send_message("hi")
    events = caller.stream_message(a2a.reply(earlier, "more"))
    assert await told_and_final(events, earlier) == ("b", "a\nb")


@pytest.mark.parametrize("outer", ["JSONRPC", "HTTP+JSON", "0.3"])
@in_loop
async def test_a_stream_that_breaks_behind_the_gateway_is_resumed(outer):
    methods = []
    whole = snapshot("COMPLETED", chunk("one two", "n"))

    def answer(sent):
        methods.append(sent["method"])
        if sent["method"] == "SendStreamingMessage":
            return [WORKING, chunk("one ", "n")]
        return [whole["task"] if sent["method"] == "GetTask" else whole]

    events = gateway_client(answer, outer).stream_message("hi")
    assert await told_and_final(events) == ("one two", "one two")
    assert [method for method in methods if "Send" in method] == ["SendStreamingMessage"]


@pytest.mark.parametrize("subscribes", [False, True])
@in_loop
async def test_following_the_task_of_an_official_v03_agent_doubles_no_text(old_agent, subscribes):
    gateway = Gateway(old_agent)
    async with under_uvicorn(App(gateway)) as url, AsyncClient.connect(url) as agent:
        task = await agent.send_message("count", return_immediately=True)
        if subscribes:
            with suppress(errors.UnsupportedOperationError):  # under load, it may have ended
                assert await told_and_final(agent.subscribe_to_task(task.id)) == (digits, digits)
        assert text_of(await agent.wait(task)) == digits
        with pytest.raises(errors.UnsupportedOperationError):
            await anext(agent.subscribe_to_task(task.id))


@in_loop
async def test_a_subscription_stays_with_a_paused_v03_task(old_agent):
    async with under_uvicorn(App(Gateway(old_agent))) as url, AsyncClient.connect(url) as agent:
        asked = await agent.send_message("ask")
        events = agent.subscribe_to_task(asked.id)
        assert a2a.is_interrupted(await anext(events))
        await agent.send_message(a2a.reply(asked, "blue"))
        assert await told_and_final(events) == ("blue", "blue")


@in_loop
async def test_a_waiter_is_not_given_a_question_that_a_v03_agent_has_had_answered(
    old_agent, tmp_path
):
    stop, responses = tmp_path / "stop", []
    async with under_uvicorn(App(Gateway(old_agent))) as url, AsyncClient.connect(url) as agent:
        asked = await agent.send_message("ask")
        replying = asyncio.create_task(agent.send_message(a2a.reply(asked, f"think {stop}")))
        try:
            while (await agent.get_task(asked.id)).status.HasField("message"):
                await asyncio.sleep(0.01)
            waiting = asyncio.create_task(agent.wait(asked.id, on_response=responses.append))
            await until(lambda: waiting.done() or len(responses) > 1)
        finally:
            stop.touch()
        assert (await waiting).status == (await replying).status


@in_loop
async def test_an_answer_that_means_nothing_is_the_agents_error():
    response = await gateway_to(lambda sent: [{"task": {"id": 5}}]).post("/", json=rpc())
    assert response.json()["error"]["code"] == errors.InvalidAgentResponseError.code


@pytest.mark.parametrize("forwarded", [[], ["Authorization"]])
@in_loop
async def test_no_credentials_pass_unless_named(forwarded):
    def tell(message, call):
        return " ".join(
            call.headers.get(name, "-") for name in ("authorization", "cookie", "x-key")
        )

    secrets = {"Authorization": "caller", "Cookie": "a=b", "X-Key": "k"}
    agent = await client_of(App(tell, CARD), headers={"Authorization": "gateway"})
    caller = await client_of(App(Gateway(agent, forward_headers=forwarded)), headers=secrets)
    assert text_of(await caller.send_message("hi")) == f"{'caller' if forwarded else 'gateway'} - -"


@pytest.mark.parametrize("inner", ["JSONRPC", "GRPC"])
@in_loop
async def test_a_forwarded_header_that_is_not_ascii_passes_as_it_came_or_is_refused(inner):
    def tell(message, call):
        return call.headers["x-user"].encode("latin-1").decode()

    async with connected(App(tell, CARD), inner) as agent:
        http = http_to(App(Gateway(agent, forward_headers=["X-User"]), CARD))
        headers = {"X-User": "José 李".encode()}
        answer = await http.post("/message:send", json={"message": MESSAGE}, headers=headers)
    status, said = (400, "x-user") if inner == "GRPC" else (200, "josé 李")
    assert (answer.status_code, said in answer.text.lower()) == (status, True)


class Site:
    """An agent at /a or /b, whose card is at the root and is made for each request."""

    def __init__(self, card_for):
        self.place, self.card_for, self.cards_asked = "/a", card_for, 0
        self.agent = App(lambda message, call: call.scope["path"] + call.tenant, CARD)

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.agent(scope, receive, send)
        request = Request(scope)
        if request.url.path.startswith(self.place):
            return await self.agent({**scope, "root_path": self.place}, receive, send)
        response = PlainTextResponse("Not here", 404)
        if request.url.path == CARD_PATH:
            self.cards_asked += 1
            response = self.card_for(request, str(request.base_url) + self.place[1:])
        return await response(scope, receive, send)


def card_response(name, url, tenant="", **headers):
    card = a2a.new_card(name, "An agent", url=url, capabilities={"streaming": True})
    for interface in card.supported_interfaces:
        interface.tenant = tenant
    return PlainTextResponse(a2a.to_json(card), headers=headers, media_type="application/json")


@in_loop
async def test_a_protected_card_is_fetched_as_the_caller_and_is_no_other_callers(monkeypatch):
    def card_for(request, url):
        if (user := request.headers.get("x-user")) in ("ada", "bob", "cyd"):
            return card_response(user, url, tenant=user)
        return PlainTextResponse("At 10.1.2.3", 401, {"WWW-Authenticate": "Bearer"})

    class Renaming(Gateway):
        async def describe(self):
            await asyncio.sleep(0.001)
            card = await super().describe()
            card.name += "!"
            return card

    async def visit(user):
        caller = await client_of(app, headers={"X-User": user})
        return caller.card.name, text_of(await caller.send_message("hi"))

    monkeypatch.setattr(_upstream, "_MAX_LINKS", 2)
    site = Site(card_for)
    async with (
        under_uvicorn(site) as url,
        aclosing(Renaming(url, forward_headers=["X-User"])) as gateway,
    ):
        app, users = App(gateway), ["ada", "bob", "ada", "cyd", "bob"]
        assert await asyncio.gather(*map(visit, users)) == [(f"{u}!", f"/a{u}") for u in users]
        for headers in ({}, {"X-User": "eve"}):
            refused = await http_to(app, headers).get(CARD_PATH)
            assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
            assert "10.1" not in refused.text
        served = await http_to(app, {"X-User": "ada"}).get(CARD_PATH)
        assert served.headers["cache-control"].startswith("private")
        assert (await http_to(App(gateway, CARD), {}).get(CARD_PATH)).json()["name"] == CARD.name


@pytest.mark.parametrize("name", ["Authorization", "X-Key"])
@in_loop
async def test_a_request_id_does_not_make_each_call_fetch_a_protected_card(name):
    def card_for(request, url):
        if (user := request.headers.get(name)) not in ("ada", "bob"):
            return PlainTextResponse("No", 401)
        card = a2a.from_json(card_response(user, url, tenant=user).body, a2a.AgentCard)
        key = card.security_schemes["key"].api_key_security_scheme
        key.location, key.name = "header", name
        return PlainTextResponse(a2a.to_json(card), media_type="application/json")

    async def ask_as_each(request_ids):
        for request_id in request_ids:
            for user in ("ada", "bob"):
                sent = {name: user, "X-Request-Id": request_id}
                assert text_of(await caller.send_message("hi", headers=sent)) == f"/a{user}"

    site = Site(card_for)
    async with (
        under_uvicorn(site) as url,
        aclosing(Gateway(url, forward_headers=[name, "X-Request-Id"])) as gateway,
    ):
        caller = AsyncClient("http://agent.test", http_client=http_to(App(gateway), {}))
        await ask_as_each("12")
        asked = site.cards_asked
        await ask_as_each("345")
        assert site.cards_asked == asked
        with pytest.raises(errors.ProtocolError) as refusal:
            await caller.send_message("hi", headers={name: "eve", "X-Request-Id": "1"})
        assert refusal.value.http_status == 401


@in_loop
async def test_a_client_that_is_replaced_is_closed_after_its_last_call(monkeypatch):
    async def connect():
        clients.append(await AsyncClient.connect(url))
        return clients[-1]

    async def slow(message, call):
        started.set()
        await finish.wait()
        return "done"

    monkeypatch.setattr(_upstream, "_MOST_SECONDS", 0)
    clients, started, finish = [], asyncio.Event(), asyncio.Event()
    async with under_uvicorn(App(slow, CARD)) as url, aclosing(Gateway(connect)) as gateway:
        sending = asyncio.create_task((await client_of(App(gateway))).send_message("hi"))
        await started.wait()
        in_use = clients[-1]._core.transport
        await gateway.describe()
        assert (clients[-1]._core.transport is in_use, in_use.is_closed) == (False, False)
        finish.set()
        assert (text_of(await sending), in_use.is_closed) == ("done", True)


@in_loop
async def test_a_stale_card_is_read_again_or_kept_if_it_cannot_be(monkeypatch):
    monkeypatch.setattr(_upstream, "_LEAST_SECONDS", 0)
    site = Site(lambda request, url: card_response("Old", url, **{"Cache-Control": "max-age=0"}))
    async with under_uvicorn(site) as url, aclosing(Gateway(url)) as gateway:
        app = App(gateway)
        assert (await client_of(app)).card.name == "Old"
        site.card_for = lambda request, url: PlainTextResponse("Down", 500)
        assert text_of(await (await client_of(app)).send_message("hi")) == "/a"
        site.card_for = lambda request, url: card_response("New", url)
        assert (await client_of(app)).card.name == "New"
        asked = site.cards_asked
        await (await client_of(app)).send_message("hi")
        assert site.cards_asked == asked


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("move", ["path", "port"])
@in_loop
async def test_a_call_finds_an_agent_that_has_moved(move, streams):
    async def ask():
        if streams:
            return "".join([text_of(event) async for event in caller.stream_message("hi")])
        return text_of(await caller.send_message("hi"))

    site = Site(lambda request, url: card_response("A", first if move == "port" else url))
    async with under_uvicorn(site) as url, aclosing(Gateway(url)) as gateway:
        async with under_uvicorn(App(lambda message, call: "/a", CARD)) as first:
            caller = await client_of(App(gateway))
            assert await ask() == "/a"
        site.place, site.card_for = "/b", lambda request, url: card_response("A", url)
        assert (await ask(), site.cards_asked) == ("/b", 2)


@in_loop
async def test_callers_that_leave_at_any_moment_leave_no_socket_to_the_agent_open(monkeypatch):
    monkeypatch.setattr(_exchange, "_QUICK_SECONDS", 0)
    connections = set()

    async def say_nothing(reader, writer):
        connections.add(writer)
        with suppress(ConnectionError):
            await reader.read()
        connections.remove(writer)
        writer.close()

    async with (
        await asyncio.start_server(say_nothing, "127.0.0.1") as server,
        AsyncClient(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}") as agent,
    ):
        app = App(Gateway(agent), CARD)
        for turns in range(60):
            caller = Caller(app, rpc("SendStreamingMessage" if turns % 2 else "SendMessage"))
            for _ in range(turns // 2):
                await asyncio.sleep(0)
            await caller.leave()
        await asyncio.sleep(0.05)
        await until(lambda: not connections)


def old_gateway(answer):
    """A gateway to a v0.3 agent that answers each method's name with a response or a result."""

    def respond(request):
        sent = json.loads(request.content)
        result = answer(sent["method"])
        if isinstance(result, httpx.Response):
            return result
        each = result if isinstance(result, list) else [result]
        bodies = [json.dumps({"jsonrpc": "2.0", "id": sent["id"], "result": r}) for r in each]
        if each is not result:
            return httpx.Response(200, text=bodies[0])
        events = "".join(f"data: {body}\n\n" for body in bodies)
        return httpx.Response(200, text=events, headers={"Content-Type": "text/event-stream"})

    http = httpx.AsyncClient(transport=httpx.MockTransport(respond))
    return App(Gateway(AsyncClient("http://agent.test", version="0.3", http_client=http)), CARD)


def old_task(state, **more):
    return {"kind": "task", "id": "t", "contextId": "c", "status": {"state": state}, **more}


@in_loop
async def test_a_429_does_not_end_the_gateways_polling():
    artifact = {"artifactId": "a", "parts": OLD_MESSAGE["parts"]}
    early = iter([old_task("working"), httpx.Response(429, headers={"Retry-After": "0"})])
    app = old_gateway(lambda method: next(early, old_task("completed", artifacts=[artifact])))
    caller = await client_of(app)
    events = caller.call("SubscribeToTask", a2a.SubscribeToTaskRequest(id="t"))
    assert await told_and_final(events) == ("hi", "hi")


@pytest.mark.parametrize("outer", BINDINGS)
@in_loop
async def test_an_answer_that_is_only_in_a_final_working_status_passes(outer):
    status = {"state": "working", "message": {**OLD_MESSAGE, "kind": "message", "role": "agent"}}
    last = {"kind": "status-update", "taskId": "t", "contextId": "c", "status": status}
    events = [old_task("submitted"), {**last, "final": True}]
    app = old_gateway(lambda method: events if "stream" in method else old_task("working"))
    async with connected(app, outer, timeout=20) as caller:
        assert (await told_and_final(caller.stream_message("hi")))[0] == "hi"


def test_wrong_settings_are_refused_at_once():
    with pytest.raises(ValueError, match="host"):
        Gateway("http://127.0.0.1", forward_headers=["Host"])
    with pytest.raises(TypeError, match="AsyncClient"):
        Gateway(None)


@in_loop
async def test_the_card_is_the_agents_at_the_gateways_address():
    class Member(Handler):
        async def get_extended_card(self, request, call):
            return a2a.new_card("More", "For members", url="http://inner.test")

        async def send_message(self, request, call):
            return a2a.agent_message(" ".join(call.extensions))

    card = a2a.new_card(
        "Inner",
        "Behind the gateway",
        url="http://inner.test",
        capabilities=a2a.AgentCapabilities(extensions=[{"uri": "urn:x"}]),
        security_schemes={"b": a2a.SecurityScheme(http_auth_security_scheme={"scheme": "Bearer"})},
    )
    http = http_to(App(Member(), card, owner=lambda call: "gateway"), {})
    inner = partial(AsyncClient.connect, "http://inner.test", http_client=http)
    caller, heard = await client_of(App(Gateway(inner), owner=lambda call: "ada")), []
    assert (caller.card.name, len(caller.card.security_schemes)) == ("Inner", 0)
    assert not caller.card.capabilities.streaming
    extended = await caller.get_extended_card()
    assert (extended.name, "inner.test" in a2a.to_json(extended) + a2a.to_json(caller.card)) == (
        "More",
        False,
    )
    answer = await caller.send_message(
        "hi", extensions=["urn:x", "urn:y"], on_response=heard.append
    )
    assert (text_of(answer), heard[0].extensions) == ("urn:x", ["urn:x"])


@in_loop
async def test_a_caller_cannot_choose_another_tenant_than_the_clients():
    http = http_to(App(lambda message, call: call.tenant, CARD), {})
    agent = AsyncClient("http://agent.test", tenant="own", http_client=http)
    gateway = http_to(App(Gateway(agent), CARD))
    answer = await gateway.post("/message:send", json={"message": MESSAGE})
    assert answer.json()["task"]["artifacts"][0]["parts"] == [{"text": "own"}]
    answer = await gateway.post("/theirs/message:send", json={"message": MESSAGE})
    assert (answer.status_code, "tenant" in answer.text) == (400, True)


@in_loop
async def test_an_agent_that_is_down_is_unavailable_and_its_address_stays_here():
    port = free_port()
    gateway = Gateway(f"http://127.0.0.1:{port}")
    http = http_to(App(gateway))
    answers = await asyncio.gather(
        http.post("/", json=rpc()), http.get("/.well-known/agent-card.json"), http.get("/tasks")
    )
    assert {(answer.status_code, str(port) in answer.text) for answer in answers} == {(503, False)}
    async with under_uvicorn(App(echo, CARD), port):
        assert "COMPLETED" in (await http.post("/", json=rpc())).text
        await gateway.aclose()


@in_loop
async def test_where_the_agent_redirects_to_stays_here():
    redirect = httpx.MockTransport(lambda _: httpx.Response(302, headers={"Location": "/login"}))
    agent = AsyncClient("http://agent.test", http_client=httpx.AsyncClient(transport=redirect))
    answer = await http_to(App(Gateway(agent), CARD)).post("/", json=rpc())
    assert (answer.status_code, "agent.test" in answer.text) == (503, False)


@in_loop
async def test_the_methods_that_the_agent_allows_are_not_passed_off_as_the_gateways():
    app = old_gateway(lambda method: httpx.Response(405, headers={"Allow": "PUT"}))
    answer = await http_to(app).get("/tasks/t")
    assert (answer.status_code, "allow" in answer.headers) == (404, False)


@pytest.mark.parametrize("status", [401, 404, 502])
@in_loop
async def test_a_gateway_that_got_no_card_says_nothing_of_why_and_tries_again(status):
    is_up, app = False, App(echo, CARD)

    async def site(scope, receive, send):
        await (app if is_up else PlainTextResponse("At 10.1.2.3", status))(scope, receive, send)

    connect = partial(AsyncClient.connect, "http://inner.test", http_client=http_to(site, {}))
    http = http_to(App(Gateway(connect)))
    answer = await http.post("/", json=rpc())
    assert (answer.status_code, re.search(r"inner|10\.1", answer.text)) == (503, None)
    is_up = True
    assert "COMPLETED" in (await http.post("/", json=rpc())).text


@in_loop
async def test_a_client_with_no_card_is_enough():
    agent = AsyncClient("http://inner.test", http_client=http_to(App(echo, CARD), {}))
    caller = await client_of(App(Gateway(agent)))
    assert "".join([text_of(event) async for event in caller.stream_message("hi")]) == "hi"


@in_loop
async def test_one_callers_cookie_does_not_ride_on_anothers_call():
    site = FastAPI()
    site.mount("/", App(lambda message, call: call.headers.get("cookie", "none"), CARD))

    @site.middleware("http")
    async def start_session(request, call_next):
        response = await call_next(request)
        response.set_cookie("session", "ada")
        return response

    async with under_uvicorn(site) as url, aclosing(Gateway(url)) as gateway:
        caller = await client_of(App(gateway))
        assert [text_of(await caller.send_message("hi")) for _ in range(2)] == ["none"] * 2


@in_loop
async def test_a_caller_that_leaves_closes_the_agents_generator():
    closed = []

    async def agent(message, call):
        try:
            yield "first"
            await asyncio.sleep(600)
        finally:
            closed.append(True)

    async with under_uvicorn(App(Streaming(agent), CARD)) as url:
        gateway = Gateway(url)
        caller = Caller(App(gateway), rpc("SendStreamingMessage"))
        await caller.read_until(b"first")
        await caller.leave()
        await until(lambda: closed)
        await gateway.aclose()
