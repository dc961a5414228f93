"""The options of one call, `call`, credentials and logging."""

import ast
import inspect
import logging
import pickle
import typing
from importlib import import_module
from pathlib import Path

import grpc
import httpx
import httpx2
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.testclient import TestClient

import a2a_wire as a2a
from a2a_wire.bindings import errors, operations
from a2a_wire.client import (
    Client,
    IncompleteStreamError,
    TransportError,
    UntrustedHostError,
    credentials_for,
)
from support.clients import both_clients, connected
from support.processes import free_port
from support.samples import card_json
from support.scripted import DONE, SUBMITTED, WORKING, grpc_server, in_turn, streaming

METHODS = [name for name in vars(Client) if name[0] != "_" and name not in ("connect", "close")]


@both_clients
def test_a_misspelt_keyword_is_refused_by_every_method(cls, server):
    with pytest.raises(TypeError, match="timout"):
        cls.connect(server.url, timout=1)
    with connected(cls, server.url) as agent:
        for name in METHODS:
            _, *parameters = inspect.signature(getattr(cls, name)).parameters.values()
            needed = ["GetTask" for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
            with pytest.raises(TypeError, match="timout"):
                getattr(agent, name)(*needed, timout=1)
            assert "options" in typing.get_type_hints(getattr(cls, name))
    assert len(server.requests) == 1


@both_clients
def test_a_calls_headers_and_extensions_join_the_clients(cls, server):
    headers = {"X-A": "1", "X-B": "1", "a2a-extensions": "urn:a"}
    with connected(cls, server.url, headers=headers, extensions=["urn:b"]) as agent:
        own = {"x-b": "2", "A2A-Extensions": "urn:c, urn:a"}
        agent.send_message("x", headers=own, extensions="urn:d")
        agent.send_message("x")
        with pytest.raises(ValueError, match="timeout"):
            agent.get_task("t1", timeout=0)
    seen = [(h["x-a"], h.get_all("x-b"), h["a2a-extensions"]) for _, _, h, _ in server.requests[1:]]
    assert seen == [("1", ["2"], "urn:a,urn:b,urn:c,urn:d"), ("1", ["1"], "urn:a,urn:b")]


@both_clients
def test_response_headers_and_activated_extensions(cls, server):
    server.routes["/message:send"] = lambda h: h.reply(DONE, a2a_extensions="urn:a, urn:b", x_id=7)
    server.routes["/tasks/t1"] = lambda h: h.reply("", 429, retry_after=3)
    seen = []
    with connected(cls, server.url) as agent:
        agent.send_message("x", on_response=seen.append)
        with pytest.raises(errors.ProtocolError) as caught:
            agent.get_task("t1")
    assert [(info.extensions, info.headers["X-ID"]) for info in seen] == [(["urn:a", "urn:b"], "7")]
    assert caught.value.headers["RETRY-after"] == "3"


@both_clients
def test_and_the_same_over_grpc(cls, scripted):
    def send(request, context):
        asked = dict(context.invocation_metadata())
        context.send_initial_metadata([("a2a-extensions", asked["a2a-extensions"])])
        return a2a.to_binary(a2a.from_dict(DONE, a2a.SendMessageResponse))

    def get(request, context):
        context.set_trailing_metadata([("retry-after", "3")])
        context.abort(grpc.StatusCode.ABORTED, "try again")

    seen = []
    methods = {"SendMessage": send, "SendStreamingMessage": lambda *args: iter([send(*args)])}
    with grpc_server(GetTask=get, **methods) as address:
        scripted.offer((address, "GRPC"))
        with connected(cls, scripted.url) as agent:
            agent.send_message("x", extensions=["urn:a"], on_response=seen.append)
            list(agent.stream_message("x", extensions=["urn:b"], on_response=seen.append))
            with pytest.raises(errors.ProtocolError, match="try again") as caught:
                agent.get_task("t1")
    assert [info.extensions for info in seen] == [["urn:a"], ["urn:b"]]
    assert (caught.value.headers["Retry-After"], caught.value.http_status) == ("3", 409)


@both_clients
def test_a_required_extension_is_named_before_sending(cls, server):
    uri = "https://a.example/extensions/" + "long/" * 20
    extensions = [{"uri": uri, "required": True}, {"uri": "urn:optional"}]
    server.offer((server.url, "HTTP+JSON"), capabilities={"extensions": extensions})
    with connected(cls, server.url) as agent:
        with pytest.raises(errors.ExtensionSupportRequiredError, match=uri):
            agent.send_message("x")
        assert len(server.requests) == 1
        assert agent.send_message("x", headers={"A2A-Extensions": uri}).id == "t1"


@both_clients
def test_call_is_one_request_with_nothing_added(cls, scripted):
    scripted.offer((scripted.url, "HTTP+JSON", "1.0", "acme"))
    scripted.routes["/acme/message:send"] = lambda h: h.reply(SUBMITTED, set_cookie="user=a")
    scripted.routes["/acme/message:stream"] = in_turn(streaming(DONE), streaming(WORKING))
    request = a2a.SendMessageRequest(message=a2a.user_message("x"))
    with connected(cls, scripted.url) as agent:
        assert a2a.to_dict(agent.call(operations.SEND_MESSAGE, request)) == SUBMITTED
        assert list(map(a2a.to_dict, agent.call("SendStreamingMessage", request))) == [DONE]
        with pytest.raises(IncompleteStreamError):
            list(agent.call("SendStreamingMessage", request))
        with pytest.raises(TypeError, match="GetTaskRequest"):
            agent.call("GetTask", request)
        with pytest.raises(ValueError, match="not an operation"):
            agent.call("Get", request)
        agent.send_message(request, return_immediately=True)
        agent.call(operations.SEND_MESSAGE, request)
    assert request == a2a.SendMessageRequest(message=request.message)
    assert [headers["cookie"] for _, _, headers, _ in scripted.requests] == [None] * 6


@both_clients
def test_a_cookie_stays_with_the_user_who_got_it(cls, server):
    def send(handler):
        named = map(handler.headers.get, ("authorization", "x-who", "x-user-id"))
        user = next(filter(None, named), "own")
        handler.reply(SUBMITTED, set_cookie=f"user={user}")

    server.offer((server.url, "HTTP+JSON"), securitySchemes={"a": api_key("header", "X-Who")})
    server.routes["/message:send"] = send
    server.routes["/tasks/t1"] = in_turn(DONE["task"])
    with connected(cls, server.url) as agent:
        for headers in ({}, {"Authorization": "ann"}, {"x-who": "bo"}, {"X-User-Id": "cy"}, {}):
            agent.send_message("x", headers=headers)

    def cookies(path):
        return [headers["cookie"] for _, target, headers, _ in server.requests if target == path]

    assert cookies("/message:send") == [None] * 4 + ["user=own"]
    assert cookies("/tasks/t1") == ["user=own", "user=ann", "user=bo", "user=cy", "user=own"]


def api_key(location, name="key"):
    return {"apiKeySecurityScheme": {"location": location, "name": name}}


def secured(schemes, *demands):
    requirements = [{"schemes": {name: {} for name in demand}} for demand in demands]
    return {"securitySchemes": schemes, "securityRequirements": requirements}


BEARER = {"httpAuthSecurityScheme": {"scheme": "bearer"}}
OPEN_ID = {"openIdConnectSecurityScheme": {"openIdConnectUrl": "https://a.example"}}


@both_clients
@pytest.mark.parametrize(
    ("security", "secret", "expected"),
    [
        (secured({"a": BEARER}), "s", "authorization: Bearer s"),
        (secured({"a": OPEN_ID, "b": api_key("query")}, "ab", "a"), "s", "authorization: Bearer s"),
        (secured({"a": {"httpAuthSecurityScheme": {"scheme": "Basic"}}}), "u:p", "Basic dTpw"),
        (secured({"a": BEARER, "b": api_key("header", "X-Key")}, "b", "a"), "s", "x-key: s"),
        (secured({"a": api_key("query")}, "a"), "s &=", "/message:send?key=s+%26%3D"),
        (secured({"a": api_key("cookie"), "m": {"mtlsSecurityScheme": {}}}, "am"), "s", "key=s"),
        (secured({"a": BEARER, "b": api_key("header")}, "ab"), {"a": "s", "b": "t"}, "key: t"),
        ({"authentication": {"schemes": ["Bearer"]}}, "s", "authorization: Bearer s"),
    ],
)
def test_a_secret_goes_where_the_card_says(cls, server, security, secret, expected):
    server.offer((server.url, "HTTP+JSON"), **security)
    with connected(cls, server.url, credentials=secret) as agent:
        agent.send_message("x")
    card, call = (f"{path}\n{headers}" for _, path, headers, _ in server.requests)
    assert (expected in card, expected in call) == (False, True)


@pytest.mark.parametrize(
    ("security", "secret", "words"),
    [
        ({}, "s3cret", "does not say where"),
        (secured({"a": BEARER, "b": api_key("header")}, "ab"), "s3cret", '"a", "b"'),
        (secured({"a": BEARER}), {"b": "s3cret"}, 'no scheme "b"'),
        (secured({"a": BEARER}), "", "empty"),
        (secured({"a": BEARER, "b": OPEN_ID}), {"a": "s3cret", "b": "t"}, "only one"),
        (secured({"a": api_key("cookie")}), "s3cret; admin=1", "cannot hold"),
        (secured({"a": api_key("body")}), "s3cret", "names no header"),
    ],
)
def test_a_secret_is_never_placed_by_guessing(security, secret, words):
    with pytest.raises(ValueError, match=words) as caught:
        credentials_for(a2a.from_dict(card_json(**security), a2a.AgentCard), secret)
    assert "s3cret" not in str(caught.value)


@both_clients
def test_a_token_is_refreshed_through_httpxs_auth(cls, server):
    class Refreshing(httpx.Auth):
        requires_response_body = True

        def auth_flow(self, request):
            if (yield request).status_code == 401:
                request.headers["authorization"] = "Bearer new"
                yield request

    server.routes["/message:stream"] = lambda h: (
        h.stream(WORKING, DONE) if h.headers["authorization"] else h.reply("", 401)
    )
    http = getattr(httpx, cls.__name__)(auth=Refreshing(), verify=False)
    with connected(cls, server.url, http_client=http, closing=http) as agent:
        assert len(list(agent.stream_message("x"))) == 2


@both_clients
def test_an_httpx2_client(cls, server):
    server.offer((f"http://127.0.0.1:{free_port()}", "JSONRPC"), (server.url, "HTTP+JSON"))
    server.routes["/message:stream"] = streaming(WORKING, DONE)
    server.routes["/tasks/t1"] = lambda h: h.stall()
    http = getattr(httpx2, cls.__name__)(verify=False, params={"k": "v"})
    with connected(cls, server.url, http_client=http, closing=http) as agent:
        assert len(list(agent.stream_message("x"))) == 2
        with pytest.raises(TransportError, match="silent"):
            agent.get_task("t1", timeout=0.05)


def test_starlettes_test_client():
    card = card_json(supportedInterfaces=[{"url": "http://localhost:9", "protocolBinding": "REST"}])
    routes = [
        Route("/.well-known/agent-card.json", lambda request: JSONResponse(card)),
        Route("/message:stream", lambda request: JSONResponse(DONE), methods=["POST"]),
    ]
    with TestClient(Starlette(routes=routes)) as http:
        agent = Client.connect("http://testserver", http_client=http)
        assert list(map(a2a.to_dict, agent.stream_message("x"))) == [DONE]


@both_clients
def test_each_call_is_logged_without_content_or_secrets(cls, server, caplog):
    caplog.set_level(logging.DEBUG, "a2a_wire")
    server.offer((server.url + "?key=s3cret", "HTTP+JSON"))
    server.routes["/tasks/t1"] = lambda h: h.reply("s3cret", 403)
    with connected(cls, server.url, headers={"x-key": "s3cret"}) as agent:
        agent.send_message("s3cret")
        with pytest.raises(errors.ProtocolError):
            agent.get_task("t1")
    lines = [record.message for record in caplog.records if record.name == "a2a_wire"]
    assert [line.partition(" in ")[0] for line in lines[1:]] == [
        f"SendMessage over HTTP+JSON 1.0 at {server.url}: completed",
        f"GetTask over HTTP+JSON 1.0 at {server.url}: ProtocolError",
    ]
    assert "s3cret" not in "".join(lines)


def test_errors_cross_between_processes():
    for error in (IncompleteStreamError("cut", "t1"), UntrustedHostError("far", "b.example")):
        assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_the_client_and_the_server_use_only_public_names_of_bindings():
    root, used = Path(a2a.__file__).parent, set()
    for path in [*root.glob("client/*.py"), *root.glob("server/*.py"), *root.glob("push/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and "bindings" in (node.module or "").split("."):
                used |= {(node.module, alias.name) for alias in node.names}
    assert used
    for module, name in used:
        assert "._" not in module and name in import_module(f"a2a_wire.{module}").__all__


@both_clients
def test_a_message_goes_out_as_it_was_when_the_stream_was_made(cls, server):
    server.routes["/message:stream"] = streaming(DONE)
    with connected(cls, server.url) as agent:
        request = a2a.SendMessageRequest(message=a2a.user_message("before"))
        streams = [
            agent.stream_message(request.message),
            agent.call("SendStreamingMessage", request),
        ]
        request.message.parts[0].text = "after"
        assert [len(list(stream)) for stream in streams] == [1, 1]
    assert [b"before" in body for *_, body in server.requests[1:]] == [True, True]


@both_clients
def test_a_context_and_the_official_classes(cls, server):
    from a2a import types

    message = types.Message(message_id="m", role="ROLE_USER", parts=[{"text": "x"}])
    server.routes["/tasks/t1"] = in_turn(DONE["task"])
    with connected(cls, server.url) as agent:
        for given in ("x", message, types.SendMessageRequest(message=message)):
            agent.send_message(given, context_id="c9")
            assert b'"contextId":"c9"' in server.requests[-1][3]
        assert a2a.is_terminal(agent.wait(types.Task(id="t1")))
        assert agent.call("GetTask", types.GetTaskRequest(id="t1")).id == "t1"


def test_the_extended_card_becomes_the_card_unless_it_is_another_users(server):
    server.routes["/extendedAgentCard"] = lambda h: h.reply(card_json(name=h.headers["x-user"]))
    with Client.connect(server.url, headers={"x-user": "José"}) as agent:
        agent.get_extended_card()
        assert agent.get_extended_card(headers={"x-user": "bo"}).name == "bo"
        assert agent.card.name == "José"


def test_hints_for_cards_that_are_wrong(scripted):
    scripted.offer((f"http://127.0.0.1:{free_port()}", "JSONRPC"))
    with (
        Client.connect(scripted.url) as agent,
        pytest.raises(TransportError, match="from the card"),
    ):
        agent.send_message("x")
    scripted.offer(("/", "JSONRPC"))
    scripted.routes["/"] = lambda h: h.reply(
        {"id": None, "error": {"code": -32601, "message": "?"}}
    )
    with (
        Client.connect(scripted.url) as agent,
        pytest.raises(errors.MethodNotFoundError, match='version="0.3"'),
    ):
        list(agent.stream_message("x"))
