import datetime as dt
import ipaddress
import ssl
import time
from types import SimpleNamespace

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from a2a_wire.client import _pacing, _time, _transport
from support.scripted import DONE, ScriptedServer


@pytest.fixture
def clock(monkeypatch):
    """The client makes its usual pauses, but a pause moves its clock on instead of taking time."""

    async def sleep(transport, seconds):
        clock.pauses.append(seconds)
        clock.skipped += seconds

    clock = SimpleNamespace(pauses=[], skipped=0.0, time=time.time)
    clock.monotonic = lambda: time.monotonic() + clock.skipped
    for module in (_pacing, _time):
        monkeypatch.setattr(module, "time", clock)
    for transport in (_transport.SyncTransport, _transport.AsyncTransport):
        monkeypatch.setattr(transport, "sleep", sleep)
    return clock


@pytest.fixture
def server(scripted):
    """An agent over HTTP+JSON, whose answers a test sets in `routes`."""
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
