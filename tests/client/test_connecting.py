"""Finding a card, and choosing where to call."""

import logging

import grpc
import pytest

import a2a_wire as a2a
from a2a_wire.bindings import errors
from a2a_wire.client import Client, TransportError, UntrustedHostError
from support.clients import both_clients, connected
from support.processes import free_port
from support.scripted import grpc_server, in_turn, mocked


@both_clients
def test_a_cards_faults_are_logged_once_and_strict_refuses_them(cls, server, caplog):
    faults = {"provider": {"organization": "o"}, "skills": [{"name": "n"}], "capabilities": ["x"]}
    server.offer((server.url, "HTTP+JSON"), **faults)
    with connected(cls, server.url) as agent:
        assert [agent.send_message("x").id for _ in range(2)] == ["t1", "t1"]
    (record,) = caplog.records
    assert record.levelno == logging.WARNING
    assert all(path in record.message for path in ("provider.url", "skills[0].id", "capabilities"))
    with pytest.raises(a2a.DecodeError), connected(cls, server.url, strict=True):
        pass


def test_security_that_is_not_understood_stops_the_call(server):
    server.offer((server.url, "HTTP+JSON"), securityRequirements="a key")
    with pytest.raises(a2a.DecodeError, match="securityRequirements"):
        Client.connect(server.url)


@both_clients
@pytest.mark.parametrize(
    ("listed", "binding"), [("rest", "HTTP+JSON"), ("jsonrpc", "JSONRPC"), ("", "JSONRPC")]
)
def test_loose_spellings_in_a_fetched_or_a_given_card(cls, server, listed, binding):
    server.offer((server.url, listed, ""))
    given = a2a.AgentCard(supported_interfaces=[{"url": server.url, "protocol_binding": listed}])
    for card in (None, given):
        with connected(cls, server.url, card=card) as agent:
            interface = agent.interface
            assert (interface.protocol_binding, interface.protocol_version) == (binding, "1.0")


@both_clients
@pytest.mark.parametrize(
    ("named", "listed", "called"),
    [
        ("http://127.0.0.1:1", "http://localhost:2/a", "http://localhost:2/a"),
        ("http://localhost:1", "http://[::1]:1/a", "http://[::1]:1/a"),
        ("http://localhost:1", "http://0.0.0.0:2/a", "http://localhost:1/a"),
        ("https://a.example/x", "http://[::]:2/a", "https://a.example/a"),
        ("https://a.example:8", "http://localhost:2/a%2Fb", "https://a.example:8/a%2Fb"),
        ("http://a.example", "https://127.0.0.1/a", "http://a.example/a"),
        ("https://a.example", "http://A.example:8080/a", "https://a.example/a"),
        ("https://a.example", "https://a.example:2/a", "https://a.example:2/a"),
        ("https://a.example", "http://b.example/a", None),
        ("http://localhost:1", "http://a.example/a", None),
        ("https://a.example", "https://localhost.b.example/a", None),
    ],
)
def test_where_a_cards_address_leads(cls, named, listed, called):
    http, sent = mocked(cls, listed)
    if called is None:
        with pytest.raises(UntrustedHostError), connected(cls, named, http_client=http):
            pass
        return
    with connected(cls, named, http_client=http) as agent:
        agent.send_message("x")
        assert (agent.interface.url, str(sent[-1].url)) == (called, f"{called}/message:send")


@pytest.mark.parametrize("listed", ["0.0.0.0:50051", "[::]:50051", "grpc://localhost:50051"])
def test_for_grpc_only_the_host_is_replaced(listed):
    card = a2a.AgentCard(supported_interfaces=[{"url": listed, "protocol_binding": "GRPC"}])
    with Client.connect("https://a.example:8", card=card) as agent:  # which connects to nothing yet
        assert agent.interface.url == "a.example:50051"


@both_clients
def test_unusable_and_refusing_interfaces_are_passed_over(cls, server):
    closed = f"127.0.0.1:{free_port()}"
    server.offer(
        ("ftp://127.0.0.1", "JSONRPC"),
        ("http://b.example", "JSONRPC"),
        (f"http://{closed}", "JSONRPC", "1.0", "acme"),
        (closed, "GRPC"),
        (f"http://[::1]:{server.server_port}", "HTTP+JSON"),  # the server listens on IPv4 alone
    )
    with connected(cls, server.url) as agent:
        assert agent.send_message("x").id == "t1"
        assert (agent.interface.url, server.count("/message:send")) == (server.url, 1)
    server.offer((f"http://{closed}", "JSONRPC"), (closed, "GRPC"))
    with connected(cls, server.url) as agent, pytest.raises(TransportError, match="connect"):
        agent.send_message("x")


@both_clients
def test_no_other_interface_is_tried_once_a_request_may_have_arrived(cls, server):
    server.routes["/cut"] = lambda h: setattr(h, "close_connection", True)
    server.routes["/moved"] = lambda h: h.reply("", 307, location=f"http://127.0.0.1:{free_port()}")

    def unavailable(request, context):
        context.abort(grpc.StatusCode.UNAVAILABLE, "failed to connect to all addresses")

    with grpc_server(SendMessage=unavailable) as address:
        for first in [("/cut", "JSONRPC"), ("/moved", "JSONRPC"), (address, "GRPC")]:
            server.offer(first, (server.url, "HTTP+JSON"))
            with connected(cls, server.url) as agent, pytest.raises(TransportError):
                agent.send_message("x")
    assert server.count("/message:send") == 0


@both_clients
@pytest.mark.parametrize(
    ("given", "place"),
    [
        ("/v1/card", "/v1/card"),
        ("/a2a", "/.well-known/agent-card.json"),
        ("/health", "/.well-known/agent.json"),
        ("/rpc", "/.well-known/agent-card.json"),
        ("/events", "/.well-known/agent-card.json"),
    ],
)
def test_where_a_card_is_found(cls, scripted, given, place):
    scripted.offer(("/rpc", "JSONRPC"), path=place)
    scripted.routes["/a2a"] = lambda h: h.reply("", 405)
    scripted.routes["/health"] = in_turn({"status": "ok"})
    scripted.routes["/rpc/.well-known/agent-card.json"] = lambda h: h.reply("", 401)
    scripted.routes["/events"] = lambda h: h.stream(then="ping")
    with connected(cls, scripted.url + given) as agent:
        assert agent.card.name == "Boats"


def test_the_nearest_card_wins_and_a_failing_agent_is_not_swapped_for_the_roots(server):
    server.offer(("/", "JSONRPC"), path="/x/.well-known/agent.json", name="Near")
    server.routes["/y/.well-known/agent-card.json"] = lambda h: h.reply("", 503, retry_after=3)
    with Client.connect(f"{server.url}/x") as agent:
        assert agent.card.name == "Near"
    with pytest.raises(errors.ProtocolError, match="503") as caught:
        Client.connect(f"{server.url}/y")
    assert caught.value.headers["Retry-After"] == "3"


@pytest.mark.parametrize("status", [401, 403])
def test_an_agent_that_refuses_us_is_not_swapped_for_the_roots(scripted, status):
    scripted.offer((f"{scripted.url}/a2a/rpc", "JSONRPC"), name="Root")
    for path in ("/hr", "/a2", "/a2a"):
        scripted.routes[f"{path}/.well-known/agent-card.json"] = lambda h: h.reply("", status)
    for path in ("/hr", "/a2"):
        with pytest.raises(errors.ProtocolError) as caught:
            Client.connect(scripted.url + path)
        assert caught.value.http_status == status
    with Client.connect(f"{scripted.url}/a2a") as agent:  # the root's card is this agent's own
        assert agent.card.name == "Root"


def test_no_card_anywhere(scripted):
    with pytest.raises(errors.ProtocolError, match="no agent card"):
        Client.connect(f"{scripted.url}/x")


@both_clients
def test_a_card_that_is_only_a_url(cls, scripted):
    scripted.routes["/.well-known/agent.json"] = in_turn({"url": f"{scripted.url}/rpc"})
    with connected(cls, scripted.url) as agent:
        assert agent.interface.url == f"{scripted.url}/rpc"
