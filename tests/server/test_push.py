"""The address rule is tested as a pure function. Every connection here is to loopback."""

import asyncio
import datetime
import json
import random
import re
import socket
import ssl
import time
from contextlib import asynccontextmanager

import pytest
from a2a import types
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import a2a_wire as a2a
from a2a_wire import push, v03
from a2a_wire.bindings import errors
from a2a_wire.push import _sending
from support.apps import in_loop
from support.processes import free_port

TASK = a2a.Task(id="t", context_id="c", status={"state": "TASK_STATE_COMPLETED"})
BODY = a2a.to_json(a2a.StreamResponse(task=TASK)).encode()
LOOPBACK = ["127.0.0.1"]


@pytest.mark.parametrize(
    "address",
    """
    0.0.0.0 0.1.2.3 127.0.0.1 127.255.0.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1
    169.254.169.254 100.64.0.1 100.100.100.200 192.0.0.192 198.18.0.1 168.63.129.16 224.0.0.1
    240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff0e::1
    ::ffff:127.0.0.1 ::ffff:a00:1 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1
    2002:7f00:1:: 2001::1 2001:db8::1 0:0:0:0:0:FFFF:7F00:0001 ::ffff:169.254.169.254
    2130706433 2852039166 0x7f000001 0x7f.1 0177.0.0.1 017700000001 127.1 10.1 012.0.0.1 0
    """.split(),  # noqa: SIM905
)
def test_an_address_that_is_not_public(address):
    assert not push.is_allowed(address)


@pytest.mark.parametrize(
    "address",
    ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808", "134744072"],
)
def test_a_public_address(address):
    assert push.is_allowed(address)


@pytest.mark.parametrize("text", ["localhost", "", "1.2.3.4.5", "256.0.0.1", "[::1]", "8.8.8.8:80"])
def test_what_is_no_address_is_not_judged(text):
    with pytest.raises(ValueError, match=re.escape(text) or "not an IP address"):
        push.is_allowed(text)


def test_allowing_a_network_allows_no_other():
    allow = ["10.2.0.0/16", "::1"]
    addresses = ["10.2.3.4", "::ffff:10.2.3.4", "::1", "10.3.0.1", "127.0.0.1"]
    assert [push.is_allowed(a, allow) for a in addresses] == [True, True, True, False, False]
    assert push.is_allowed("127.0.0.1", "127.0.0.1")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(_sending, "_FIRST_PAUSE", 0.001)


@asynccontextmanager
async def webhook(*statuses, tls=None, retry_after=b""):
    """Gives its port and its requests. A status of None answers nothing."""
    requests, left = [], list(statuses)

    async def answer(reader, writer):
        try:
            line, *fields = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {k.lower(): v for k, _, v in (field.partition(": ") for field in fields)}
            requests.append(
                (line, headers, await reader.readexactly(int(headers["content-length"])))
            )
            if status := left.pop(0):
                # It promises a body that never comes, which a sender must not wait for.
                writer.write(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 %d X\r\n" % status)
                writer.write(b"Retry-After: %s\r\n" % retry_after if retry_after else b"")
                writer.write(b"Location: /b\r\nContent-Length: 9\r\n\r\n")
            await reader.read()
        finally:
            writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", ssl=tls) as server:
        yield server.sockets[0].getsockname()[1], requests


def config_for(port, host="127.0.0.1", scheme="http", **fields):
    return a2a.TaskPushNotificationConfig(
        url=f"{scheme}://{host}:{port}/hook?key=hunter2", **fields
    )


@pytest.mark.parametrize("version", ["1.0", "0.3"])
@in_loop
async def test_what_is_sent_can_be_received(version, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"http://127.0.0.1:{free_port()}")
    async with webhook(204) as (port, requests):
        config = config_for(
            port, token="t0", authentication={"scheme": "Basic", "credentials": "c"}
        )
        await asyncio.to_thread(push.send, config, TASK, allow=LOOPBACK, version=version)
    ((line, headers, body),) = requests
    assert (line, headers["authorization"]) == ("POST /hook?key=hunter2 HTTP/1.1", "Basic c")
    assert (headers["user-agent"], headers["connection"]) == ("a2a-wire", "close")
    assert ("task" in json.loads(body), "a2a" in headers["content-type"]) == (version == "1.0",) * 2
    for token in ("t0", "c"):
        assert push.receive(body, headers, token=token, task_id="t").task == TASK


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@in_loop
async def test_loopback_is_refused_by_address_and_by_name(host):
    async with webhook() as (port, requests):
        with pytest.raises(push.PushError, match="no public address") as caught:
            await push.send_async(config_for(port, host), TASK)
    assert (requests, caught.value.is_temporary) == ([], False)


@pytest.fixture
def look_ups(monkeypatch):
    """Makes hook.test a name for loopback, and lists the times that it was looked up."""
    real, asked = socket.getaddrinfo, []

    def look_up(host, *arguments, **options):
        asked.append(host)
        return [
            found
            for address in ("127.0.0.3", "127.0.0.2", "127.0.0.1")
            for found in real(address, *arguments, **options)
        ]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return asked


@in_loop
async def test_the_address_that_was_checked_is_the_one_connected_to(look_ups):
    async with webhook(200) as (port, requests):
        config = config_for(port, "ada:p%40ss@hook.test")
        await push.send_async(config, TASK, allow=["127.0.0.2", "127.0.0.1"], retries=0)
    ((_, headers, _),) = requests
    assert (look_ups, headers["host"]) == (["hook.test"], f"hook.test:{port}")
    assert headers["authorization"] == "Basic YWRhOnBAc3M="


@in_loop
async def test_the_certificate_must_be_the_names(look_ups, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.timezone.utc)
    name, day = x509.Name.from_rfc4514_string("CN=hook.test"), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("hook.test")]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "hook.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    monkeypatch.setattr(_sending, "_tls_context", _sending._tls_context.__wrapped__)

    async with webhook(200, tls=tls) as (port, requests):
        await push.send_async(config_for(port, "hook.test", "https"), TASK, allow=LOOPBACK)
        with pytest.raises(push.PushError, match="CERTIFICATE_VERIFY_FAILED"):
            await push.send_async(config_for(port, "other.test", "https"), TASK, allow=LOOPBACK)
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("statuses", "failure"),
    [([503, 429, 200], None), ([500] * 3, 500), ([404], 404), ([307], 307), ([503, 401], 401)],
)
@in_loop
async def test_retries_are_bounded_and_redirects_are_not_followed(statuses, failure):
    status = None
    async with webhook(*statuses) as (port, requests):
        try:
            await push.send_async(config_for(port), TASK, allow=LOOPBACK, retries=2)
        except push.PushError as error:
            status = error.status
            assert "hunter2" not in str(error)
    assert (status, len(requests)) == (failure, len(statuses))


@in_loop
async def test_a_webhook_is_left_alone_for_as_long_as_it_asks():
    async with webhook(429, 200, retry_after=b"1") as (port, requests):
        start = time.monotonic()
        await push.send_async(config_for(port), TASK, allow=LOOPBACK)
    assert (len(requests), time.monotonic() - start >= 0.99) == (2, True)
    async with webhook(503, retry_after=b"3600") as (port, requests):
        with pytest.raises(push.PushError) as caught:
            await push.send_async(config_for(port), TASK, allow=LOOPBACK)
    assert (len(requests), caught.value.is_temporary, caught.value.retry_after) == (1, True, 3600)


@in_loop
async def test_a_scheme_with_no_credentials_takes_the_token_or_is_refused():
    async with webhook(200) as (port, requests):
        config = config_for(port, authentication={"scheme": "Bearer"})
        with pytest.raises(push.PushError, match="no credentials"):
            await push.send_async(config, TASK, allow=LOOPBACK)
        config.token = "t0"
        await push.send_async(config, TASK, allow=LOOPBACK)
    assert [headers["authorization"] for _, headers, _ in requests] == ["Bearer t0"]


@in_loop
async def test_the_official_classes_can_be_sent():
    async with webhook(200) as (port, requests):
        config = a2a.convert(config_for(port), types.TaskPushNotificationConfig)
        await push.send_async(config, a2a.convert(TASK, types.Task), allow=LOOPBACK)
    assert requests[0][2] == BODY


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 2", b"POST /hook?key=hunter2\r\n\r\n"])
@in_loop
async def test_a_webhook_that_hangs_up_or_speaks_no_http(answer):
    async def respond(reader, writer):
        await reader.readuntil(BODY)
        writer.write(answer)
        writer.close()

    async with await asyncio.start_server(respond, "127.0.0.1") as server:
        config = config_for(server.sockets[0].getsockname()[1])
        with pytest.raises(push.PushError, match=r"gave no HTTP answer$"):
            await push.send_async(config, TASK, allow=LOOPBACK, retries=0)


@in_loop
async def test_a_webhook_that_is_silent_or_down():
    async with webhook(None) as (port, _):
        with pytest.raises(push.PushError, match=r"within 0.05 s|Timeout"):
            await push.send_async(config_for(port), TASK, allow=LOOPBACK, timeout=0.05, retries=0)
    with pytest.raises(push.PushError, match="could not be reached") as caught:
        await push.send_async(config_for(free_port()), TASK, allow=LOOPBACK)
    assert caught.value.is_temporary


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "file:///hook"},
        {"url": "ftp://127.0.0.1/"},
        {"url": "http://"},
        {"url": "http://127.0.0.1:99999/"},
        {"url": "http://127.0.0.1:0/"},
        {"url": "http://127.0.0.1/\r\nX: y"},
        {"url": "http://127.0.0.1/", "token": "a\r\nX: y"},
        {"url": "http://127.0.0.1/", "authentication": {"scheme": "Bearer", "credentials": "é"}},
    ],
)
def test_a_config_that_cannot_be_used(fields):
    with pytest.raises(push.PushError, match=r"URL|header"):
        push.send(a2a.TaskPushNotificationConfig(**fields), TASK)


@in_loop
async def test_the_check_refuses_exactly_what_sending_refuses_for_good(look_ups, monkeypatch):
    async def no_connection(*arguments, **options):
        raise ConnectionRefusedError

    monkeypatch.setattr(asyncio, "open_connection", no_connection)
    chance, verdicts = random.Random(0), set()
    noise = [*":/@[]%?#.\\ \t\n\0é。", "..", "xn--", "%00", "a" * 64, "65536", *[""] * 40]

    def one_of(*texts):
        text = chance.choice(texts)
        place = chance.randint(0, len(text))
        return text[:place] + chance.choice(noise) + text[place:]

    for _ in range(1000):
        host = one_of("127.0.0.1", "127.0.0.2", "[::1]", "hook.test", "ada:pw@localhost")
        config = a2a.TaskPushNotificationConfig(
            url=one_of("http://", "https://") + host + one_of("", ":8/a?b"),
            token=one_of("", "t"),
            authentication={
                "scheme": one_of("", "Basic", "Bearer"),
                "credentials": one_of("", "c"),
            },
        )
        with pytest.raises(push.PushError) as sending:
            await push.send_async(config, TASK, allow=LOOPBACK, retries=0)
        verdicts.add(sending.value.is_temporary)
        if sending.value.is_temporary:
            await _sending.check_config(config, LOOPBACK, 60)
        else:
            with pytest.raises(push.PushError, match=re.escape(str(sending.value))):
                await _sending.check_config(config, LOOPBACK, 60)
    assert verdicts == {True, False}


@in_loop
async def test_mistakes_of_the_sender():
    with pytest.raises(a2a.EncodeError, match="status"):
        await push.send_async(config_for(1), a2a.Task(id="t"))
    with pytest.raises(ValueError, match="retries"):
        await push.send_async(config_for(1), TASK, retries=-1)
    with pytest.raises(ValueError, match="localhost"):
        await push.send_async(config_for(1), TASK, allow=["localhost"])
    with pytest.raises(ValueError, match="version"):
        await push.send_async(config_for(1), TASK, version="0.3.0")
    with pytest.raises(RuntimeError, match="send_async"):
        push.send(config_for(1), TASK)


@pytest.mark.parametrize("body", [BODY, v03.to_json(TASK).encode()])
@pytest.mark.parametrize("expected", ["t", {"t": 1}, ["u", "t"]])
def test_receiving_either_version(body, expected):
    headers = [(b"x-a2a-notification-token", b"secret")]
    assert push.receive(body, headers, token="secret", task_id=expected).task == TASK


@pytest.mark.parametrize(
    ("headers", "body", "expected", "status"),
    [
        ({}, BODY, "t", 401),
        ({"Authorization": "Bearer secre"}, b"not even read", "t", 401),
        ({"X-A2A-Notification-Token": "sécret"}, BODY, "t", 401),
        ({"Authorization": "Bearer secret"}, b"{}", "t", 400),
        ({"Authorization": "Bearer secret"}, BODY, "task", 404),
        ({"Authorization": "Bearer secret"}, BODY, set(), 404),
        ({"Authorization": "Bearer secret"}, v03.to_json(a2a.agent_message("a")).encode(), "", 404),
    ],
)
def test_what_a_webhook_refuses(headers, body, expected, status):
    with pytest.raises(errors.ProtocolError) as caught:
        push.receive(body, headers, token="secret", task_id=expected)
    assert caught.value.http_status == status


def test_a_webhook_needs_a_token():
    with pytest.raises(ValueError, match="empty"):
        push.receive(BODY, {}, token="", task_id="t")
