import asyncio
import itertools
import json
import logging
import threading
from contextlib import aclosing, closing
from types import SimpleNamespace

import grpc
import pytest
from fastapi import FastAPI
from starlette.authentication import AuthCredentials, AuthenticationBackend, SimpleUser
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.testclient import TestClient

import a2a_wire as a2a
from a2a_wire import cards
from a2a_wire.bindings import errors, operations
from a2a_wire.client import AsyncClient, Client
from a2a_wire.server import App, Handler
from a2a_wire.server._grpc import _Method
from support.apps import (
    BINDINGS,
    CARD,
    HEADERS,
    MESSAGE,
    OLD_MESSAGE,
    Caller,
    Streaming,
    connected,
    data_lines,
    http_to,
    in_loop,
    rpc,
    until,
)
from support.processes import python

CARD_PATH = "/.well-known/agent-card.json"
STREAM = rpc("SendStreamingMessage")


async def echo(message, call):
    yield a2a.text_of(message)


class NamesItsId(Handler):
    async def get_task(self, request, call):
        return a2a.Task(id=f"{call.tenant}|{request.id}", status={"state": "TASK_STATE_WORKING"})


async def post(path, app=None, headers=HEADERS, **body):
    return await http_to(app or App(echo, CARD), headers).post(path, **body)


@pytest.mark.parametrize("slash", ["", "/"])
@in_loop
async def test_each_binding_with_or_without_a_trailing_slash(slash):
    old = await post(slash, headers={}, json=rpc("message/send", {"message": OLD_MESSAGE}))
    assert old.json()["result"]["artifacts"][0]["parts"] == [{"kind": "text", "text": "hi"}]
    new = await post(slash, json=rpc())
    assert new.json()["result"]["task"]["artifacts"][0]["parts"] == [{"text": "hi"}]
    rest = await post(f"/message:send{slash}", json={"message": MESSAGE})
    assert rest.json()["task"]["artifacts"][0]["parts"] == [{"text": "hi"}]


@pytest.mark.parametrize("prefix", ["/a2a", "/team/v1/tasks", "/with space"])
def test_mounted_behind_authentication(prefix):
    class Backend(AuthenticationBackend):
        async def authenticate(self, connection):
            return AuthCredentials(), SimpleUser(connection.headers.get("x-user", ""))

    async def whoami(message, call):
        yield call.scope["user"].display_name + call.headers["X-USER"]

    site = FastAPI()
    site.add_middleware(AuthenticationMiddleware, backend=Backend())
    site.middleware("http")(lambda request, call_next: call_next(request))
    site.mount(f"{prefix}/ids", App(NamesItsId(), CARD))
    site.mount(prefix, App(whoami, CARD))
    http = TestClient(site, headers={"X-User": "ada"}, follow_redirects=False)
    for binding in ("JSONRPC", "HTTP+JSON"):
        agent = Client.connect(f"http://testserver{prefix}", binding, http_client=http)
        assert "".join(map(a2a.text_of, agent.stream_message("hi"))) == "adaada"
    assert a2a.text_of(Client(f"http://testserver{prefix}", http_client=http).send_message("hi"))
    answer = http.get(f"{prefix}/ids/acme/tasks/a%2Fb%25", headers=HEADERS)
    assert answer.json()["id"] == "acme|a/b%"


@in_loop
async def test_the_card_names_the_address_that_was_asked_for():
    http = http_to(App(echo, CARD))
    for path, host in [(CARD_PATH, "a.test:81"), ("/.well-known/agent.json", "[::1]")]:
        answer = await http.get(path, headers={"Host": host})
        card = cards.from_json(answer.content, strict=True)
        assert [
            (i.url, i.protocol_binding, i.protocol_version) for i in card.supported_interfaces
        ] == [
            (f"http://{host}/", "JSONRPC", "1.0"),
            (f"http://{host}", "HTTP+JSON", "1.0"),
            (f"http://{host}/", "JSONRPC", "0.3"),
        ]
        assert a2a.to_dict(card.capabilities) == {"streaming": True}
        assert answer.json()["url"] == f"http://{host}/"
    assert "elsewhere" not in (await http.get(CARD_PATH, headers={"Host": "a@elsewhere/"})).text
    assert not CARD.supported_interfaces


@in_loop
async def test_the_card_can_be_cached():
    http = http_to(App(echo, CARD))
    first = await http.get(CARD_PATH)
    assert first.headers["cache-control"] == "private, max-age=300"
    again = await http.get(CARD_PATH, headers={"If-None-Match": f"W/{first.headers['etag']}"})
    assert (again.status_code, again.content) == (304, b"")
    assert (await http.get(CARD_PATH, headers={"If-None-Match": '"old"'})).status_code == 200
    assert (await http.head(CARD_PATH)).headers["content-length"] == str(len(first.content))


@in_loop
async def test_only_a_card_that_is_the_same_for_all_may_be_kept_by_a_shared_cache():
    http = http_to(App(NamesItsId(), a2a.new_card("A", "B", url="https://agent.test")))
    card = await http.get(CARD_PATH, headers={"Host": "elsewhere.test"})
    assert (card.headers["cache-control"], "elsewhere" in card.text) == ("max-age=300", False)
    answers = [
        await http.get("/tasks/t"),
        await http.get("/tasks"),
        await http.post("/", json=rpc("GetTask", {"id": "t"})),
        await post("/", json=STREAM),
    ]
    assert {answer.headers["cache-control"] for answer in answers} == {"private, no-store"}


@in_loop
async def test_an_app_that_refuses_v03_does_not_offer_it():
    card = a2a.new_card("A", "B", url="https://agent.test")
    served = (await http_to(App(echo, card, allow_v03=False)).get(CARD_PATH)).json()
    assert {each["protocolVersion"] for each in served["supportedInterfaces"]} == {"1.0"}
    assert ("url" in served, len(card.supported_interfaces)) == (False, 3)


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", "/", "POST"),
        ("GET", "/message:send", "POST"),
        ("DELETE", "/extendedAgentCard", "GET"),
        ("POST", CARD_PATH, "GET, HEAD"),
    ],
)
@in_loop
async def test_a_wrong_method_is_told_the_right_ones(method, path, allowed):
    answer = await http_to(App(echo, CARD)).request(method, path)
    assert (answer.status_code, answer.headers["allow"]) == (405, allowed)


@in_loop
async def test_a_signed_card_is_served_as_it_is():
    key = b"k" * 32
    card = a2a.new_card("Signed", "Signed", url="https://agent.test")
    signed = cards.sign(card, key, kid="k", algorithm="HS256")
    served = cards.from_json((await http_to(App(echo, signed)).get(CARD_PATH)).content)
    assert cards.verify(served, key, algorithms=["HS256"]) == "k"
    signed.ClearField("supported_interfaces")
    with pytest.raises(ValueError, match="must list its interfaces"):
        App(echo, signed)


def test_wrong_settings_are_refused_at_once():
    with pytest.raises(a2a.EncodeError, match="name"):
        App(echo, a2a.AgentCard(description="No name"))
    with pytest.raises(TypeError, match="needs a card"):
        App(echo)
    with pytest.raises(TypeError, match="not dict"):
        App(echo, {"name": "x"})
    with pytest.raises(ValueError, match="keep_alive"):
        App(echo, CARD, keep_alive=0)
    with pytest.raises(TypeError, match="store="):
        App(NamesItsId(), CARD, store="sqlite:///tasks.db")
    with pytest.raises(TypeError, match="owner="):
        App(echo, CARD, owner="ada")


@pytest.mark.parametrize(
    ("version", "method", "allow_v03", "code"),
    [
        (None, "SendMessage", True, -32009),
        ("0.3", "SendMessage", True, -32009),
        ("2.0", "SendMessage", True, -32009),
        ("2.0", "message/send", True, -32009),
        ("2.0", "AMethodOfTheFuture", True, -32009),
        (None, "message/send", False, -32009),
        ("1.0", "message/send", True, -32601),
        ("1.0.7", "SendMessage", True, None),
        ("0.3", "message/send", True, None),
    ],
)
@in_loop
async def test_the_version_must_fit_the_method(version, method, allow_v03, code):
    params = {"message": OLD_MESSAGE if "/" in method else MESSAGE}
    app, headers = App(echo, CARD, allow_v03=allow_v03), {"A2A-Version": version} if version else {}
    answer = (await post("/", app, headers, json=rpc(method, params))).json()
    assert (answer["id"], answer.get("error", {}).get("code")) == (1, code)


@in_loop
async def test_http_json_takes_its_version_from_the_query_too():
    body = {"message": MESSAGE}
    assert "VERSION_NOT_SUPPORTED" in (await post("/message:send", headers={}, json=body)).text
    assert (await post("/message:send?A2A-Version=1.0", headers={}, json=body)).status_code == 200


@in_loop
async def test_bad_input_gets_the_bindings_error_with_paths():
    params = {"message": {**MESSAGE, "parts": [{"raw": "!"}]}}
    error = (await post("/", json=rpc(params=params))).json()["error"]
    assert (error["code"], "message.parts[0].raw" in str(error["data"])) == (-32602, True)
    answer = await post("/message:send", json=params)
    assert (answer.status_code, "message.parts[0].raw" in answer.text) == (400, True)
    assert (await post("/", content=b"{")).json()["error"]["code"] == -32700
    assert (await post("/nowhere", json={})).status_code == 404


@pytest.mark.parametrize("path", ["/", "/message:send"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 415),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/jsonp"}, 415),
        ({"Content-Type": "application/json", "Content-Encoding": "gzip"}, 415),
        ({"Content-Type": "Application/JSON; charset=utf-8"}, 200),
        ({"Content-Type": "application/a2a+json"}, 200),
    ],
)
@in_loop
async def test_a_post_must_say_that_it_is_json(path, headers, status):
    body = json.dumps(rpc() if path == "/" else {"message": MESSAGE})
    answer = await post(path, headers={"A2A-Version": "1.0", **headers}, content=body)
    assert answer.status_code == status
    is_named = path != "/" and "a2a+json" in str(headers)
    assert answer.headers["content-type"] == f"application/{'a2a+' * is_named}json"


@in_loop
async def test_a_large_body_is_refused_as_it_arrives():
    app = App(echo, CARD, max_bytes=100)
    announced = Caller(app, b"", headers={**HEADERS, "Content-Length": "101"}, more_body=True)
    assert (await announced.next())["status"] == 413
    endless = Caller(app, b" " * 60, more_body=True)
    endless.incoming.put_nowait({"type": "http.request", "body": b" " * 60, "more_body": True})
    assert (await endless.next())["status"] == 413
    await Caller(app, b"{", more_body=True).leave()

    async with connected(app, "GRPC") as agent:
        with pytest.raises(errors.ProtocolError) as caught:
            await agent.send_message("x" * 100)
    assert caught.value.grpc_status == "RESOURCE_EXHAUSTED"


@pytest.mark.parametrize("method", ["SendMessage", "SendStreamingMessage", "GetTask"])
@in_loop
async def test_a_notification_is_carried_out_and_not_answered(method):
    heard = []
    body = rpc(method)
    del body["id"]
    answer = await post("/", App(lambda message, call: heard.append(1), CARD), json=body)
    assert (answer.status_code, answer.content, len(heard)) == (204, b"", method != "GetTask")


@in_loop
async def test_a_token_leaves_at_once_and_an_idle_stream_is_kept_alive():
    go_on = asyncio.Event()

    async def agent(message, call):
        await go_on.wait()
        yield "first"
        await asyncio.Event().wait()

    caller = Caller(App(agent, CARD, keep_alive=0.01), STREAM)
    assert (b"content-type", b"text/event-stream") in (await caller.next())["headers"]
    assert (await caller.next())["body"] == b": keep-alive\n\n"
    go_on.set()
    await caller.read_until(b"first")
    assert (await caller.next())["body"] == b": keep-alive\n\n"
    await caller.leave()


@pytest.mark.parametrize("is_async", [True, False])
@in_loop
async def test_a_slow_reader_holds_the_producer_back_and_leaving_closes_it(is_async):
    made, closed = [], threading.Event()

    def tokens(message, call):
        try:
            for number in itertools.count():
                made.append(number)
                yield "token"
        finally:
            closed.set()

    async def async_tokens(message, call):
        for token in tokens(message, call):
            yield token

    caller = Caller(App(Streaming(async_tokens if is_async else tokens), CARD), STREAM)
    await caller.read_until(b"token")
    await asyncio.sleep(0.05)
    assert (len(made) <= 3, closed.is_set()) == (True, False)
    await caller.leave()
    await until(closed.is_set)
    await until(lambda: len(asyncio.all_tasks()) == 1)


@pytest.mark.parametrize("body", [rpc(), STREAM], ids=["send", "stream"])
@pytest.mark.parametrize("pause", [None, 600])
@in_loop
async def test_leaving_stops_an_agent_that_waits_long_or_never(body, pause):
    steps = []

    async def agent(message, call):
        try:
            while True:
                steps.append("step")
                yield None if pause is None else await asyncio.sleep(pause)
        finally:
            await asyncio.sleep(0)
            steps.append("closed")

    caller = Caller(App(Streaming(agent), CARD), body)
    await until(lambda: steps)
    await caller.leave()
    assert steps[-1] == "closed"


@in_loop
async def test_leaving_over_grpc_closes_the_generator():
    closed = asyncio.Event()

    async def agent(message, call):
        try:
            yield "first"
            await asyncio.sleep(600)
        finally:
            closed.set()

    async with connected(App(Streaming(agent), CARD), "GRPC") as client:
        events = client.stream_message("hi")
        await anext(events)
        await events.aclose()
        await asyncio.wait_for(closed.wait(), 30)


@in_loop
async def test_a_failed_grpc_write_does_not_cut_the_functions_tidying_up_short():
    """A write may fail just before gRPC cancels the call. On a socket, that is rare."""
    tidied = []

    async def agent(message, call):
        try:
            yield "a"
        finally:
            await asyncio.sleep(0.01)
            tidied.append(True)

    async def write(event):
        asyncio.get_running_loop().call_soon(answering.cancel)
        raise grpc.aio.InternalError

    app = App(Streaming(agent), CARD)
    method = _Method(app._service, app._options, operations.SEND_STREAMING_MESSAGE, set())
    request = a2a.SendMessageRequest(message=a2a.user_message("hi")).SerializeToString()
    context = SimpleNamespace(invocation_metadata=lambda: [("a2a-version", "1.0")], write=write)
    answering = asyncio.create_task(method.answer(request, context))
    await asyncio.wait([answering])
    assert answering.cancelled() and tidied


@in_loop
async def test_leaving_closes_a_models_stream_that_the_function_returned():
    class Stream:
        is_closed = False

        def __iter__(self):
            return itertools.repeat("token")

        def close(self):
            self.is_closed = True

    stream = Stream()
    caller = Caller(App(Streaming(lambda message, call: stream), CARD), STREAM)
    await caller.read_until(b"token")
    await caller.leave()
    await until(lambda: stream.is_closed)


@in_loop
async def test_an_idle_grpc_stream_gets_pings():
    async def agent(message, call):
        yield "first"
        await asyncio.sleep(600)

    ping = bytes([0, 0, 8, 6, 0, 0, 0, 0, 0])  # HTTP/2's header: length, type, no flag, stream 0
    from_server = bytearray()

    async def copy(reader, writer, seen):
        with closing(writer):
            while data := await reader.read(2**16):
                seen += data
                writer.write(data)

    async def relay(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", port)
        both = copy(reader, requests, bytearray()), copy(answers, writer, from_server)
        await asyncio.gather(*both, return_exceptions=True)

    async with (
        App(agent, CARD, keep_alive=0.01).serve_grpc("127.0.0.1:0") as port,
        await asyncio.start_server(relay, "127.0.0.1") as server,
        AsyncClient(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", "GRPC") as client,
        aclosing(client.stream_message("hi")) as events,
    ):
        await anext(events)
        await until(lambda: from_server.count(ping) > 5)  # gRPC sends a few for its own use


@in_loop
async def test_a_server_that_reports_the_end_by_raising_or_by_cancelling():
    async def refuse(message):
        raise OSError

    async def agent(message, call):
        yield "first"
        await asyncio.sleep(600)

    app = App(Streaming(agent), CARD)
    await Caller(lambda scope, receive, send: app(scope, receive, refuse), STREAM).running
    caller = Caller(app, STREAM)
    await caller.read_until(b"first")
    caller.running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await caller.running
    await until(lambda: len(asyncio.all_tasks()) == 1)


@in_loop
async def test_an_error_after_a_keep_alive_ends_the_stream():
    async def agent(message, call):
        await asyncio.sleep(0.02)
        await asyncio.sleep(0.02)  # in steps, so that a stalled loop still gets to the keep-alive
        await asyncio.sleep(0.02)
        raise errors.InvalidParamsError("No")

    answer = await post("/", App(agent, CARD, keep_alive=0.001), json=STREAM)
    assert answer.text.startswith(": keep-alive")
    assert [event["error"]["code"] for event in data_lines(answer.text)] == [-32602]


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_each_call_is_logged_without_content_or_secrets(binding, caplog):
    async with connected(App(echo, CARD), binding, headers={"Authorization": "hunter2"}) as agent:
        with caplog.at_level(logging.DEBUG, "a2a_wire.server"):
            task = await agent.send_message("hunter2")
            with pytest.raises(errors.TaskNotFoundError):
                await agent.get_task("line\nbreak")
    route = "JSONRPC 0.3" if binding == "0.3" else f"{binding} 1.0"
    assert [message.partition(" in ")[0] for message in caplog.messages] == [
        f"SendMessage over {route}: completed",
        f"GetTask over {route}: TaskNotFoundError",
    ]
    named = [message.partition(" ms ")[2] for message in caplog.messages]
    assert named == [f'for task "{task.id}"', 'for task "line\\nbreak"']
    assert "hunter2" not in caplog.text


@in_loop
async def test_a_refusal_is_logged_without_content(caplog):
    wrong = {"message": {**MESSAGE, "role": "hunter2", "hunter2": 1}}
    with caplog.at_level(logging.DEBUG, "a2a_wire"):
        await post("/", json=rpc(params=wrong))
        await post("/", json=rpc("hunter2"))
        await post("/hunter2/message:send", json=wrong)
    assert (caplog.text.count("was refused"), "hunter2" in caplog.text) == (3, False)


def test_serving_needs_no_extra():
    code = """
import sys; sys.modules.update(dict.fromkeys(["httpx", "grpc", "starlette", "pydantic", "jwt"]))
import asyncio, a2a_wire.push
from a2a_wire import new_card
from a2a_wire.server import App
app = App(lambda message, call: "", new_card("A", "B"))
try: asyncio.run(app.serve_grpc("127.0.0.1:0").__aenter__())
except ImportError as error: print(error)
"""
    assert "a2a-wire[grpc]" in python(code)
