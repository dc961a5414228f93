"""The client against servers that misbehave."""

import datetime as dt
import gzip
import ipaddress
import os
import ssl
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import a2a_wire as a2a
from a2a_wire.bindings import errors
from a2a_wire.client import Client, IncompleteStreamError, TransportError, UntrustedHostError
from support.clients import both_clients, connected
from support.processes import run
from support.samples import message_json, task_json
from support.scripted import ScriptedServer

SECRET = {"Authorization": "Bearer s3cret"}
WORKING, DONE, PAUSED = (
    {"task": task_json(state)} for state in ("WORKING", "COMPLETED", "INPUT_REQUIRED")
)
CHUNK = {
    "artifactUpdate": {
        "taskId": "t1",
        "contextId": "c1",
        "artifact": {"artifactId": "a"},
        "append": True,
    }
}


@pytest.fixture
def server(scripted):
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/message:send"] = lambda h: h.reply(DONE)
    return scripted


@pytest.fixture
def tls_server(tmp_path):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=test"),
        dt.datetime.now(),
    )
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - dt.timedelta(2), now + dt.timedelta(2)
    )
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    certificate = builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(pem)
    path.write_bytes(
        certificate
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    serving, trusting = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    serving.load_cert_chain(path)
    trusting.load_verify_locations(path)
    with ScriptedServer(serving) as server, httpx.Client(verify=trusting) as http:
        yield server, http


@both_clients
@pytest.mark.parametrize(
    ("events", "then", "complete"),
    [
        ([WORKING], "end", False),
        ([], "end", False),
        ([WORKING, b"data: {"], "end", False),
        ([WORKING], "drop", False),
        ([WORKING], "stall", False),
        ([WORKING, {"message": message_json()}], "end", False),
        ([PAUSED, CHUNK], "end", False),
        ([PAUSED], "end", True),
        ([{"message": message_json()}], "end", True),
        ([WORKING, DONE], "drop", True),
        ([{"message": message_json()}], "drop", True),
    ],
)
def test_how_a_stream_ends(cls, server, events, then, complete):
    server.routes["/message:stream"] = lambda h: h.stream(*events, then=then)
    with connected(cls, server.url, timeout=0.3) as agent:
        if complete:
            assert len(list(agent.stream_message("x"))) == len(events)
        else:
            with pytest.raises(
                IncompleteStreamError, match='subscribe_to_task."t1"' if events else "empty"
            ):
                list(agent.stream_message("x"))
        assert then == "end" or server.is_idle()
    assert server.is_idle()
    assert len(server.requests) == 2


@both_clients
def test_leaving_a_stream_early_closes_its_connection(cls, server):
    server.routes["/message:stream"] = lambda h: h.stream(WORKING, then="stall")
    with connected(cls, server.url) as agent:
        for _ in agent.stream_message("x"):
            break
        assert server.is_idle()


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
def test_credentials_stay_with_the_named_host(cls, server, pointer):
    with ScriptedServer() as other:
        elsewhere = other.url.replace("127.0.0.1", "intruder:x@localhost")
        other.routes["/message:send"] = lambda h: h.reply(DONE)
        if pointer == "card":
            server.offer((elsewhere, "HTTP+JSON"))
        server.routes["/message:send"] = lambda h: h.reply(
            "", 307, location=f"{elsewhere}/message:send"
        )
        with (
            pytest.raises(UntrustedHostError, match='trust "localhost"'),
            connected(cls, server.url, headers=SECRET) as agent,
        ):
            agent.send_message("x")
        assert other.requests == []
        with connected(cls, server.url, headers=SECRET, trust=["localhost"]) as agent:
            assert agent.send_message("x").id == "t1"
        assert other.requests[0][2]["authorization"] == "Bearer s3cret"


def test_leaving_tls_needs_consent(server, tls_server):
    secure, http = tls_server
    for interface in [(server.url, "GRPC"), (server.url, "HTTP+JSON")]:
        secure.offer(interface)
        with pytest.raises(UntrustedHostError, match="not encrypted"):
            Client.connect(secure.url, http_client=http, trust=["127.0.0.1"])
    assert server.requests == []
    assert (
        Client.connect(secure.url, http_client=http, trust="http://127.0.0.1").send_message("x").id
        == "t1"
    )


def test_grpc_uses_tls_if_the_card_came_over_tls_and_skips_newer_events(server, tls_server, caplog):
    secure, http = tls_server
    events = [b"\x4a\x00", a2a.to_binary(a2a.from_dict(DONE, a2a.StreamResponse))]
    streaming = grpc.unary_stream_rpc_method_handler
    methods = {
        "SendStreamingMessage": streaming(lambda *_: iter(events)),
        "SubscribeToTask": streaming(lambda *_: iter([b""])),
    }
    with ThreadPoolExecutor(1) as pool:
        plain = grpc.server(
            pool, [grpc.method_handlers_generic_handler("lf.a2a.v1.A2AService", methods)]
        )
        interface = (f"127.0.0.1:{plain.add_insecure_port('127.0.0.1:0')}", "GRPC")
        plain.start()
        try:
            secure.offer(interface)
            with (
                Client.connect(secure.url, http_client=http) as agent,
                pytest.raises(TransportError),
            ):
                list(agent.stream_message("x"))
            server.offer(interface)
            with Client.connect(server.url, timeout=0.3) as agent:
                for event in agent.stream_message("x"):
                    time.sleep(0.5)  # the caller's own time is not the server's silence
                    assert event.task.id == "t1"
                with pytest.raises(a2a.DecodeError):
                    list(agent.subscribe_to_task("t1"))
            assert "unknown kind" in caplog.text
        finally:
            plain.stop(0).wait()


def test_secrets_stay_out_of_error_texts(server):
    url = server.url.replace("//", "//me:s3cret@")
    with Client.connect(url) as agent:
        agent.send_message("x")
    assert server.requests[-1][2]["authorization"] == "Basic bWU6czNjcmV0"
    for call in (
        lambda: Client.connect(f"{url}/missing?key=s3cret"),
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


def test_consent_to_one_plain_text_host_is_not_consent_to_another(server, tls_server):
    secure, http = tls_server
    moved = server.url.replace("127.0.0.1", "localhost") + "/.well-known/agent-card.json"
    secure.routes["/card.json"] = lambda h: h.reply("", 302, location=moved)
    with pytest.raises(UntrustedHostError, match="not encrypted"):
        Client.connect(f"{secure.url}/card.json", http_client=http, trust="http://localhost")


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


def test_grpc_over_tls(tls_server, tmp_path):
    secure, pem = tls_server[0], tmp_path / "server.pem"
    answer = a2a.to_binary(a2a.SendMessageResponse(message=a2a.agent_message("over TLS")))
    methods = {"SendMessage": grpc.unary_unary_rpc_method_handler(lambda *_: answer)}
    with ThreadPoolExecutor(1) as pool:
        server = grpc.server(
            pool, [grpc.method_handlers_generic_handler("lf.a2a.v1.A2AService", methods)]
        )
        port = server.add_secure_port(
            "127.0.0.1:0", grpc.ssl_server_credentials([(pem.read_bytes(),) * 2])
        )
        server.start()
        secure.offer((f"127.0.0.1:{port}", "GRPC"), capabilities={})
        roots = dict.fromkeys(["SSL_CERT_FILE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"], str(pem))
        try:
            printed = run(
                sys.executable,
                "-m",
                "a2a_wire",
                "send",
                secure.url,
                "x",
                env={**os.environ, **roots},
            )
        finally:
            server.stop(0).wait()
    assert printed == "over TLS\n"
