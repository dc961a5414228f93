"""The client against servers that misbehave."""

import asyncio
import gc
import gzip
import json
import os
import sys
import time
import tracemalloc
import zlib

import anyio
import grpc
import httpx
import pytest

import a2a_wire as a2a
from a2a_wire.bindings import errors
from a2a_wire.client import AsyncClient, Client, TransportError, UntrustedHostError, _grpc
from support.clients import both_clients, connected
from support.processes import ROOT, run
from support.samples import message_json, task_json
from support.scripted import DONE, WORKING, ScriptedServer, grpc_server, mocked

SECRET = {"Authorization": "Bearer s3cret"}


@both_clients
@pytest.mark.parametrize(
    ("answer", "error", "words"),
    [
        (
            lambda h: h.reply("<html><title>Sign in</title>"),
            errors.InvalidAgentResponseError,
            "HTML page titled",
        ),
        (lambda h: h.reply("<html>", 502), errors.ProtocolError, "HTTP 502"),
        (lambda h: setattr(h, "close_connection", True), TransportError, "broke"),
        (
            lambda h: h.reply(gzip.compress(b" " * 10**6), content_encoding="gzip"),
            a2a.DecodeError,
            "limit",
        ),
        (
            lambda h: h.reply(b"", content_encoding="gzip, gzip"),
            errors.InvalidAgentResponseError,
            "encoding",
        ),
        (
            lambda h: h.reply("", 302, location="/elsewhere"),
            errors.InvalidAgentResponseError,
            "redirects",
        ),
        (
            lambda h: h.reply("", 307, location="ftp://127.0.0.1/"),
            errors.InvalidAgentResponseError,
            "nowhere",
        ),
    ],
)
def test_a_bad_answer_is_explained_and_nothing_is_sent_twice(cls, server, answer, error, words):
    server.routes["/message:send"] = server.routes["/message:stream"] = answer
    with connected(cls, server.url, max_bytes=9999) as agent:
        for call in (agent.send_message, lambda text: list(agent.stream_message(text))):
            with pytest.raises(error, match=words):
                call("x")
    assert (len(server.requests), server.is_idle()) == (3, True)


@pytest.mark.parametrize("own", [None, httpx.Timeout(5.0), httpx.Timeout(77.0)])
def test_httpxs_five_seconds_never_apply(server, own):
    seen = []
    with httpx.Client(
        timeout=own, event_hooks={"request": [seen.append]}, params={"key": "k"}
    ) as http:
        server.routes["/tasks/t1"] = lambda h: h.reply(task_json())
        Client.connect(server.url, http_client=http).get_task("t1", history_length=0)
    card, call = (request.extensions["timeout"] for request in seen)
    assert (card["read"], call["read"]) == (30, 600 if own == httpx.Timeout(5.0) else own and 77)
    assert server.requests[-1][1] == "/tasks/t1?key=k&historyLength=0"


def test_a_bad_request_never_leaves(server):
    with Client.connect(server.url) as agent:
        for call in (
            lambda: agent.send_message(a2a.Message(message_id="m")),
            lambda: agent.list_tasks_page(page_size=0),
            lambda: agent.send_message(
                a2a.SendMessageRequest(tenant="x", message=a2a.user_message("a"))
            ),
            lambda: agent.get_task("t:subscribe"),
            lambda: agent.get_task("t/pushNotificationConfigs"),
            lambda: agent.get_task("t" * 70_000),
            lambda: agent.create_push_config(a2a.TaskPushNotificationConfig(url="u")),
        ):
            with pytest.raises(a2a.EncodeError):
                call()
    assert len(server.requests) == 1


@both_clients
@pytest.mark.parametrize("pointer", ["card", "redirect"])
def test_credentials_stay_with_the_named_host(cls, pointer):
    elsewhere = "https://intruder:x@b.example"

    def answer(request):
        if request.url.host == "b.example":
            return httpx.Response(200, json=DONE)
        return httpx.Response(307, headers={"location": f"{elsewhere}/message:send"})

    http, sent = mocked(cls, elsewhere if pointer == "card" else "https://a.example", answer=answer)
    options = {"http_client": http, "headers": SECRET}
    with (
        pytest.raises(UntrustedHostError, match='trust "b.example"'),
        connected(cls, "https://a.example", **options) as agent,
    ):
        agent.send_message("x")
    assert {request.url.host for request in sent} == {"a.example"}
    with connected(cls, "https://a.example", trust=["b.example"], **options) as agent:
        assert agent.send_message("x").id == "t1"
    assert (sent[-1].url.host, sent[-1].headers["authorization"]) == ("b.example", "Bearer s3cret")


@both_clients
@pytest.mark.parametrize("pointer", ["redirect", "redirected card"])
def test_a_redirect_to_another_port_takes_no_credentials(cls, server, pointer, caplog):
    with ScriptedServer() as other:
        other.offer((other.url, "HTTP+JSON"))
        other.routes["/message:send"] = lambda h: h.reply(DONE)
        moved = "/message:send" if pointer == "redirect" else "/.well-known/agent-card.json"
        server.routes[moved] = lambda h: h.reply("", 307, location=other.url + h.path)
        for trust in ([], ["localhost:1"], ["localhost"], [other.url]):
            secrets = {"auth": ("me", "s3cret"), "cookies": {"c": "s3cret"}, "params": "k=s3cret"}
            http = getattr(httpx, cls.__name__)(headers={"x-a": "s3cret"}, verify=False, **secrets)
            options = {"http_client": http, "headers": {"x-b": "s3cret"}, "trust": trust}
            other.requests.clear()
            with connected(cls, server.url, closing=http, **options) as agent:
                assert agent.send_message("x", headers={"x-c": "s3cret"}).id == "t1"
            seen = "".join(f"{path}{headers}" for _, path, headers, _ in other.requests)
            is_trusted = trust in (["localhost"], [other.url])
            assert ("s3cret" in seen, "Basic" in seen) == (is_trusted, is_trusted)
    assert f'trust "127.0.0.1:{other.server_port}"' in caplog.text


def test_a_redirect_into_tls_keeps_credentials():
    def answer(request):
        if request.url.scheme == "http":
            return httpx.Response(308, headers={"location": "https://a.example/message:send"})
        return httpx.Response(200, json=DONE)

    http, sent = mocked(Client, "http://a.example", answer=answer)
    Client.connect("http://a.example", http_client=http, headers=SECRET).send_message("x")
    assert (sent[-1].url.scheme, sent[-1].headers["authorization"]) == ("https", "Bearer s3cret")


def test_leaving_tls_needs_consent(server, tls_server):
    secure, http = tls_server
    secure.offer((server.url, "GRPC"))
    secure.routes["/card.json"] = lambda h: h.reply("", 302, location=server.url)
    for url in (secure.url, f"{secure.url}/card.json"):
        with pytest.raises(UntrustedHostError, match="not encrypted"):
            Client.connect(url, http_client=http, trust=["127.0.0.1"])
    assert server.requests == []
    secure.offer((server.url, "HTTP+JSON"))
    Client.connect(secure.url, http_client=http, trust="http://127.0.0.1").send_message("x")
    assert len(server.requests) == 1


def test_grpc_uses_tls_if_the_card_came_over_tls_and_skips_newer_events(server, tls_server, caplog):
    secure, http = tls_server
    newer = b"\xc2\x3e\x00"  # an empty message in field 1000
    events = [newer, a2a.to_binary(a2a.from_dict(DONE, a2a.StreamResponse))]
    with grpc_server(
        SendStreamingMessage=lambda *_: iter(events), SubscribeToTask=lambda *_: iter([b""])
    ) as address:
        secure.offer((address, "GRPC"))
        with Client.connect(secure.url, http_client=http) as agent, pytest.raises(TransportError):
            list(agent.stream_message("x"))
        server.offer((address, "GRPC"))
        with Client.connect(server.url) as agent:
            assert [event.task.id for event in agent.stream_message("x")] == ["t1"]
            with pytest.raises(a2a.DecodeError):
                list(agent.subscribe_to_task("t1"))
    assert "unknown kind" in caplog.text


def test_secrets_stay_out_of_error_texts(server):
    url = server.url.replace("//", "//me:s3cret@")
    with Client.connect(url) as agent:
        agent.send_message("x")
    assert server.requests[-1][2]["authorization"] == "Basic bWU6czNjcmV0"
    for call in (
        lambda: Client.connect(f"{url}/missing.json?key=s3cret"),
        lambda: Client.connect(url.replace("http", "ftp")),
        lambda: Client.connect(server.url, headers={"X-Key": "s3cret\r\nX-Other: y"}),
    ):
        with pytest.raises((ValueError, errors.ProtocolError)) as caught:
            call()
        assert "s3cret" not in str(caught.value)


@both_clients
def test_discovery(cls, scripted):
    offers = [
        ("/a", "SOAP"),
        ("/b", "JSONRPC", "0.3"),
        ("/c", "JSONRPC", "2.0"),
        ("/d?k=v", "HTTP+JSON", "1.0.1", "a/b"),
    ]
    scripted.offer(*offers, path="/agents/x/.well-known/agent.json")
    scripted.routes["/moved.json"] = lambda h: h.reply(
        "", 301, location="/agents/x/.well-known/agent.json"
    )
    scripted.routes["/d/a%2Fb/tasks"] = lambda h: h.reply(
        {"tasks": [task_json()], "nextPageToken": "again"}
    )
    for path in ("/agents/x/", "/moved.json"):
        with (
            connected(cls, scripted.url + path) as agent,
            pytest.raises(errors.InvalidAgentResponseError, match="page token"),
        ):
            list(agent.list_tasks())
        _, target, headers, _ = scripted.requests[-1]
        assert (target, headers["a2a-version"]) == ("/d/a%2Fb/tasks?pageToken=again&k=v", "1.0")


@both_clients
@pytest.mark.parametrize(
    ("interface", "options", "error"),
    [
        (("/", "JSONRPC", "0.3"), {"allow_v03": False}, errors.VersionNotSupportedError),
        (("/", "HTTP+JSON", "0.3"), {}, errors.VersionNotSupportedError),
        (("/", "JSONRPC"), {"binding": "GRPC"}, errors.UnsupportedOperationError),
        (("/", "JSONRPC"), {"binding": "rest"}, ValueError),
        (("/", "JSONRPC"), {"timout": 1}, TypeError),
        (("/", "JSONRPC"), {"tenant": "acme"}, TypeError),
        (("/", "JSONRPC"), {"timeout": float("inf")}, ValueError),
        (("unix:///run/a.sock", "GRPC"), {}, errors.InvalidAgentResponseError),
    ],
)
def test_no_usable_interface(cls, scripted, interface, options, error):
    scripted.offer(interface)
    with pytest.raises(error), connected(cls, scripted.url, **options):
        pass
    assert scripted.is_idle()


def test_a_redirect_loop(scripted):
    scripted.routes["/card.json"] = lambda h: h.reply("", 302, location="/card.json")
    with pytest.raises(TransportError, match="too many"):
        Client.connect(f"{scripted.url}/card.json")


def test_consent_to_one_plain_text_host_is_not_consent_to_another():
    def answer(request):
        return httpx.Response(302, headers={"location": "http://b.example/.well-known/agent.json"})

    http, _ = mocked(Client, "http://a.example", answer=answer)
    with pytest.raises(UntrustedHostError, match="not encrypted"):
        Client.connect("https://a.example/card.json", http_client=http, trust="http://b.example")


def test_open_streams_do_not_starve_other_calls(server):
    server.routes["/message:stream"] = lambda h: h.stream(WORKING, then="stall")
    with Client.connect(server.url, timeout=5) as agent:
        streams = [agent.stream_message("x") for _ in range(101)]
        assert {next(stream).task.id for stream in streams} == {"t1"}
        for stream in streams:
            stream.close()


def test_options_replace_those_of_a_request(server):
    configuration = {
        "return_immediately": True,
        "accepted_output_modes": ["a/b"],
        "history_length": 2,
    }
    request = a2a.SendMessageRequest(message=a2a.user_message("a"), configuration=configuration)
    with Client.connect(server.url) as agent:
        agent.send_message(request, return_immediately=False, accepted_output_modes=["c/d"])
    assert b'{"acceptedOutputModes":["c/d"],"historyLength":2}' in server.requests[-1][3]


def test_a_site_that_answers_every_path_with_a_page(scripted):
    scripted.routes["/.well-known/agent-card.json"] = lambda h: h.reply("<html>")
    with pytest.raises(errors.InvalidAgentResponseError, match="HTML"):
        Client.connect(scripted.url)
    scripted.offer(("127.0.0.1", "GRPC"), ("/", "JSONRPC"), path="/.well-known/agent.json")
    with httpx.Client(headers=SECRET) as http:  # its credentials would not reach gRPC
        assert (
            Client.connect(scripted.url, http_client=http).interface.protocol_binding == "JSONRPC"
        )


GREETING = a2a.to_binary(a2a.SendMessageResponse(message=a2a.agent_message("hello")))


@both_clients
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_grpc_trusts_the_certificates_that_http_does(
    cls, variable, tls_server, tmp_path, monkeypatch
):
    pem = tmp_path / "server.pem"
    (tmp_path / "0123abcd.0").write_bytes(pem.read_bytes())
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"):
        monkeypatch.delenv(name, raising=False)
    with grpc_server(pem.read_bytes(), SendMessage=lambda *_: GREETING) as address:
        card = a2a.AgentCard(supported_interfaces=[{"url": address, "protocol_binding": "GRPC"}])
        with connected(cls, "https://127.0.0.1", card=card) as agent, pytest.raises(TransportError):
            agent.send_message("x")
        monkeypatch.setenv(variable, str(pem if variable == "SSL_CERT_FILE" else tmp_path))
        with connected(cls, "https://127.0.0.1", card=card) as agent:
            assert a2a.text_of(agent.send_message("x")) == "hello"


@pytest.mark.parametrize(
    ("variables", "is_proxied"),
    [
        ({"HTTP_PROXY": None}, True),
        ({"ALL_PROXY": None}, True),
        ({"https_proxy": None}, False),
        ({"http_proxy": None, "NO_PROXY": "127.0.0.1"}, False),
    ],
)
def test_grpc_uses_the_proxy_that_http_would(variables, is_proxied, scripted, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value or scripted.url)
    with (
        grpc_server(SendMessage=lambda *_: GREETING) as address,
        Client(f"http://{address}", "GRPC") as agent,
    ):
        if is_proxied:
            with pytest.raises(TransportError):  # the scripted proxy refuses
                agent.send_message("x")
            assert scripted.requests[0][:2] == ("CONNECT", address)
        else:
            assert (a2a.text_of(agent.send_message("x")), scripted.requests) == ("hello", [])


@both_clients
def test_grpc_refuses_an_oversized_compressed_answer_and_a_header_it_would_drop(cls, scripted):
    def answer(request, context):
        context.set_compression(grpc.Compression.Gzip)
        agents.append(dict(context.invocation_metadata())["user-agent"])
        return a2a.to_binary(a2a.SendMessageResponse(message=a2a.agent_message("x" * 10**6)))

    agents = []
    with grpc_server(SendMessage=answer) as address:
        scripted.offer((address, "GRPC"))
        with connected(cls, scripted.url, max_bytes=9999, headers={"User-Agent": "me"}) as agent:
            with pytest.raises(a2a.DecodeError, match="limit of 9999"):
                agent.send_message("x")
            for name in ("x-bin", "grpc-timeout", "Host", "te", "User-Agent", "a!b"):
                with pytest.raises(ValueError, match=f"cannot carry the header .{name.lower()}"):
                    agent.send_message("x", headers={name: "1"})
    assert [text.split()[0] for text in agents] == ["me"]


@both_clients
def test_max_bytes_bounds_what_is_decompressed(cls, server):
    bomb = gzip.compress(b" " * 2**25, 1)
    server.routes["/message:send"] = server.routes["/message:stream"] = lambda h: h.reply(
        bomb, content_encoding="gzip"
    )
    with connected(cls, server.url, max_bytes=100_000) as agent:
        for call in (agent.send_message, lambda text: list(agent.stream_message(text))):
            tracemalloc.start()
            try:
                with pytest.raises(a2a.DecodeError, match="limit"):
                    call("x")
                assert tracemalloc.get_traced_memory()[1] < 3_000_000
            finally:
                tracemalloc.stop()


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:65536]) + gzip.compress(data[65536:])),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data)[2:-4]),
    ],
)
def test_a_compressed_answer_is_read_whole(server, encoding, compress):
    text = "é" * 200_000 + os.urandom(100_000).hex()
    body = compress(json.dumps({"message": message_json(parts=[{"text": text}])}).encode())
    server.routes["/message:send"] = lambda h: h.reply(body, content_encoding=encoding)
    with Client.connect(server.url) as agent:
        assert a2a.text_of(agent.send_message("x")) == text


@both_clients
@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nx: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_fetching_a_card_has_a_total_deadline(cls, scripted, start):
    def drip(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b" ")
            time.sleep(0.01)

    scripted.routes["/.well-known/agent-card.json"] = drip
    with pytest.raises(TransportError, match="timeout"), connected(cls, scripted.url, timeout=0.1):
        pass
    assert scripted.is_idle()


@both_clients
def test_a_hundred_empty_pages_in_a_row(cls):
    def answer(request):
        tasks = [task_json()] * (len(sent) == 100)
        return httpx.Response(200, json={"tasks": tasks, "nextPageToken": str(len(sent))})

    http, sent = mocked(cls, "https://a.example", answer=answer)
    with connected(cls, "https://a.example", http_client=http) as agent:
        tasks = agent.list_tasks()
        assert next(tasks).id == "t1"
        with pytest.raises(errors.InvalidAgentResponseError, match="100 empty pages"):
            next(tasks)
    assert len(sent) == 200


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_gets_its_own_connections_or_an_error(server):
    def own_port(handler):
        handler.reply(task_json(id=str(handler.client_address[1])))

    def own_peer(request, context):
        return a2a.to_binary(a2a.from_dict(task_json(id=context.peer()), a2a.Task))

    server.routes["/tasks/t"] = own_port
    server.routes["/message:stream"] = lambda h: h.stream(WORKING, then="stall")
    with grpc_server(GetTask=own_peer) as address:
        printed = run(sys.executable, ROOT / "tests/peers/forking_caller.py", server.url, address)
    assert printed.splitlines() == [
        "Client: another connection",
        "AsyncClient: another connection",
        "gRPC: another connection",
        "http_client: your http_client was opened before this process was forked",
        "stream: this stream was opened before this process was forked",
    ]


def test_an_idle_connection_is_dropped_long_before_a_server_would(server, monkeypatch):
    server.routes["/tasks/t"] = lambda h: h.reply(task_json(id=str(h.client_address[1])))
    with Client.connect(server.url) as agent:
        first, clock = agent.get_task("t").id, time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: clock() + 3)
        assert agent.get_task("t").id != first


@pytest.mark.parametrize("canceller", ["asyncio", "anyio"])
def test_a_call_that_is_cancelled_at_any_step_leaks_no_connection(server, canceller):
    async def cancel_after(steps, agent):
        async def call():
            with scope:
                await agent.get_task("t")

        scope = anyio.CancelScope()
        calling = asyncio.create_task(call())
        for _ in range(steps):
            await asyncio.sleep(0)
        (calling if canceller == "asyncio" else scope).cancel()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

    async def scenario():
        async with AsyncClient(server.url, "HTTP+JSON") as agent:
            for steps in range(1, 40):
                await cancel_after(steps, agent)
            pool = agent._core.transport.borrow_http_client()._transport._pool
            assert await asyncio.to_thread(server.is_idle)
            assert [c for c in pool.connections if not c.is_closed()] == []

    server.routes["/tasks/t"] = lambda h: h.stall()
    gc.disable()  # which would hide some leaks
    try:
        asyncio.run(scenario())
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "no_proxy",
    [
        *("a.example", ".a.example", "*.example", "example", "xample", "A.Example:81", "b, *", ""),
        *("http://a.example", "all://*.example", "https://", "::1", "127.0.0.1/8", "localhost"),
    ],
)
def test_grpc_reads_no_proxy_as_http_does(no_proxy, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    with httpx.Client(verify=False) as http:
        for host in ["a.example:81", "b.a.example:82", "[::1]", "127.0.0.1", "a.localhost"]:
            url = httpx.URL(f"{'https' if host[0] == 'b' else 'http'}://{host}")
            is_direct = http._transport_for_url(url) is http._transport
            assert ("grpc.http_proxy" not in _grpc._proxy_options(url)) == is_direct
