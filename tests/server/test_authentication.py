"""Who gets in, and what a gateway lets one caller see of another's."""

import logging
import uuid
from contextlib import aclosing

import pytest
from starlette.authentication import AuthCredentials, AuthenticationBackend, SimpleUser
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import PlainTextResponse

import a2a_wire as a2a
from a2a_wire import text_of
from a2a_wire.bindings import OPERATIONS, errors
from a2a_wire.client import AsyncClient
from a2a_wire.server import App, Gateway
from support.apps import BINDINGS, CARD, client_of, connected, http_to, in_loop, rpc, under_uvicorn

USERS = {"Bearer a": "ada", "Bearer b": "bob", "Bearer g": "gateway"}
ADA, BOB, GATEWAY = ({"Authorization": token} for token in USERS)
WRONG = {"Authorization": "Bearer wrong"}
PROTECTED = a2a.new_card("Vault", "For users only", security="bearer")
EXTENDED = a2a.new_card("More", "For members", security="bearer")


def user_of(call):
    return USERS.get(call.headers.get("authorization"))


async def recall(message, call):
    earlier = await call.conversation()
    asked = [text_of(each) for each in earlier if each.role == a2a.Role.ROLE_USER]
    return " ".join([call.owner, *asked])


def vault(card=PROTECTED):
    return App(recall, card, owner=user_of, extended_card=EXTENDED)


async def challenge_of(calling):
    with pytest.raises(errors.ProtocolError) as refusal:
        await calling
    assert (refusal.value.http_status, refusal.value.grpc_status) == (401, "UNAUTHENTICATED")
    return refusal.value.headers["www-authenticate"]


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize("owner", [None, user_of])
@in_loop
async def test_a_call_with_no_owner_is_refused(binding, owner, caplog):
    ran = []
    app = App(lambda message, call: ran.append(call.owner) or "hello", PROTECTED, owner=owner)
    async with connected(app, binding) as agent:
        for sent in ({}, WRONG):
            assert await challenge_of(agent.send_message("hi", headers=sent)) == "Bearer"
            assert await challenge_of(anext(agent.stream_message("hi", headers=sent))) == "Bearer"
            assert await challenge_of(agent.get_task("t", headers=sent)) == "Bearer"
        if owner:
            await agent.send_message("hi", headers=ADA)
    assert ran == (["ada"] if owner else [])
    assert caplog.text.count("owner=") == (0 if owner else 1)


@pytest.mark.parametrize("operation", OPERATIONS)
@in_loop
async def test_every_operation_is_refused(operation):
    params = {"id": "t", "taskId": "t", "url": "https://example.com/"}
    body = rpc(operation, None if operation.startswith("Send") else params)
    answer = await http_to(vault()).post("/", json=body)
    assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")


def card_with(schemes, *requirements):
    tree = a2a.to_dict(a2a.new_card("A", "B", url="http://agent.test"))
    tree["securitySchemes"] = schemes
    tree["securityRequirements"] = [{"schemes": {name: {} for name in r}} for r in requirements]
    return a2a.from_dict(tree, a2a.AgentCard)


SCHEMES = {
    "b": {"httpAuthSecurityScheme": {"scheme": "bearer"}},
    "p": {"httpAuthSecurityScheme": {"scheme": "Basic"}},
    "k": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}},
    "c": {"apiKeySecurityScheme": {"location": "cookie", "name": "session"}},
    "q": {"apiKeySecurityScheme": {"location": "query", "name": "key"}},
    "o": {"openIdConnectSecurityScheme": {"openIdConnectUrl": "https://example.com/"}},
    "m": {"mtlsSecurityScheme": {}},
}


@pytest.mark.parametrize(
    ("names", "requirements", "challenge"),
    [
        ("b", [], None),
        ("b", [""], None),
        ("b", ["b", ""], None),
        ("p", ["p"], 'Basic realm="A2A"'),
        ("k", ["k"], "APIKey"),
        ("m", ["m"], "MutualTLS"),
        ("bo", ["b", "o"], "Bearer"),
        ("ko", ["ko"], "APIKey, Bearer"),
        ("", ["b"], "Bearer"),
    ],
)
@in_loop
async def test_the_card_says_whether_credentials_are_required(names, requirements, challenge):
    card = card_with({name: SCHEMES[name] for name in names}, *requirements)
    answer = await http_to(App(recall, card, owner=user_of)).post("/", json=rpc())
    assert answer.status_code == (401 if challenge else 200)
    assert answer.headers.get("www-authenticate") == challenge


@pytest.mark.parametrize("own", [{}, {"WWW-Authenticate": 'Bearer error="invalid_token"'}])
@in_loop
async def test_the_owner_functions_own_refusal_has_a_challenge(own):
    def owner(call):
        raise errors.ProtocolError("Expired", http_status=401, headers=own)

    agent = await client_of(App(recall, PROTECTED, owner=owner))
    assert await challenge_of(agent.send_message("hi")) == own.get("WWW-Authenticate", "Bearer")


@in_loop
async def test_middleware_may_find_the_owner(caplog):
    class User(SimpleUser):
        identity = property(lambda self: self.username)

    class Backend(AuthenticationBackend):
        async def authenticate(self, connection):
            name = user_of(connection)
            return name and (AuthCredentials(), User(name))

    agent = await client_of(AuthenticationMiddleware(App(recall, PROTECTED), Backend()))
    assert text_of(await agent.send_message("hi", headers=ADA)) == "ada"
    assert await challenge_of(agent.send_message("hi", headers=WRONG)) == "Bearer"
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


async def listed(agent, headers):
    return [task.id async for task in agent.list_tasks(headers=headers)]


@pytest.mark.parametrize("binding", ["JSONRPC", "GRPC"])
@pytest.mark.parametrize("given", [None, PROTECTED])
@in_loop
async def test_a_gateway_that_forwards_credentials_leaves_the_check_to_its_agent(
    binding, given, caplog
):
    # The client's own account must not stand in for a caller who sends nothing.
    behind = await client_of(vault(), headers=GATEWAY)
    app = App(Gateway(behind, forward_headers=["Authorization"]), given)
    async with connected(app, binding) as agent:
        task = await agent.send_message("secret", context_id="1", headers=ADA)
        assert text_of(await agent.send_message("?", context_id="1", headers=BOB)) == "bob"
        assert task.id in set(await listed(agent, ADA)) - set(await listed(agent, BOB))
        assert (await agent.get_extended_card(headers=ADA)).name == "More"
        for sent in ({}, WRONG):
            assert await challenge_of(agent.send_message("hi", headers=sent)) == "Bearer"
    assert "owner=" not in caplog.text


@in_loop
async def test_a_gateway_that_checks_credentials_itself_refuses_wrong_ones():
    gateway = Gateway(await client_of(App(recall, CARD)), forward_headers=["Authorization"])
    agent = await client_of(App(gateway, PROTECTED, owner=user_of))
    assert await challenge_of(agent.send_message("hi", headers=WRONG)) == "Bearer"


@pytest.mark.parametrize("forwarded", [[], ["X-Request-Id"]])
@pytest.mark.parametrize("has_users", [False, True])
@in_loop
async def test_a_gateway_with_its_own_account_keeps_its_callers_apart(forwarded, has_users):
    gateway = Gateway(await client_of(vault(), headers=GATEWAY), forward_headers=forwarded)
    app = App(gateway, PROTECTED, owner=user_of) if has_users else App(gateway)
    agent = await client_of(app)
    assert bool(agent.card.security_requirements) == has_users
    ada, bob = ({**user, "X-Request-Id": "1"} for user in (ADA, BOB))

    for context_id in ("", str(uuid.uuid4()), uuid.uuid4().hex):
        task = await agent.send_message("secret", context_id=context_id, headers=ada)
        later = await agent.send_message("?", context_id=task.context_id, headers=ada)
        assert text_of(later) == "gateway secret"
    assert await listed(agent, bob) == []
    with pytest.raises(errors.InvalidParamsError, match="UUID"):
        await agent.send_message("?", context_id="ada@example.com-session-1", headers=bob)
    with pytest.raises(errors.InvalidParamsError, match="UUID"):
        await anext(agent.stream_message("?", context_id="1", headers=bob))
    assert await challenge_of(agent.get_extended_card(headers={"X-Request-Id": "1"})) == "Bearer"
    if has_users:
        assert (await agent.get_extended_card(headers=ada)).name == "More"
        assert await challenge_of(agent.send_message("hi", headers={"X-Request-Id": "1"}))


@in_loop
async def test_callers_may_be_allowed_to_share_a_gateways_tasks():
    gateway = Gateway(await client_of(vault(), headers=GATEWAY), share_tasks=True)
    agent = await client_of(App(gateway))
    task = await agent.send_message("ours", context_id="1")
    assert await listed(agent, {}) == [task.id]


@pytest.mark.parametrize(
    ("names", "forwarded", "is_credential"),
    [
        ("", "Authorization", True),
        ("", "X-Key", False),
        ("o", "Authorization", True),
        ("k", "X-Key", True),
        ("c", "Cookie", True),
        ("k", "Authorization", False),
        ("qm", "Authorization", False),
    ],
)
@in_loop
async def test_the_agents_card_says_which_headers_are_credentials(names, forwarded, is_credential):
    card = card_with({name: SCHEMES[name] for name in names})
    card.ClearField("supported_interfaces")
    async with (
        under_uvicorn(App(recall, card, owner=lambda call: "someone")) as url,
        aclosing(Gateway(url, forward_headers=[forwarded])) as gateway,
    ):
        agent = await client_of(App(gateway))
        await agent.send_message("hi")
        assert len(await listed(agent, {forwarded: "x"})) == is_credential
        assert await listed(agent, {}) == []


@in_loop
async def test_a_gateway_with_an_account_trusts_no_header_that_its_agent_does_not_declare():
    by_key = App(recall, CARD, owner=lambda call: call.headers.get("x-key"))
    behind = await client_of(by_key, headers={"X-Key": "gateway"})
    gateway = Gateway(behind, forward_headers=["Authorization"])
    agent = await client_of(App(gateway, PROTECTED, owner=user_of))
    await agent.send_message("secret", headers=ADA)
    assert await listed(agent, BOB) == []
    agent = await client_of(App(gateway, PROTECTED))
    assert await challenge_of(agent.send_message("hi", headers=WRONG)) == "Bearer"


@pytest.mark.parametrize("is_refused_once", [True, False])
@in_loop
async def test_a_refused_card_does_not_make_a_request_id_a_credential(is_refused_once):
    async def site(scope, receive, send):
        has_id = b"x-request-id" in dict(scope.get("headers", ()))
        refuses = is_refusing and scope.get("method") == "GET" and not has_id
        await (PlainTextResponse("No", 403) if refuses else app)(scope, receive, send)

    is_refusing, app = True, App(recall, CARD, owner=lambda call: "everyone")
    async with (
        under_uvicorn(site) as url,
        aclosing(Gateway(url, forward_headers=["X-Request-Id"])) as gateway,
    ):
        http = http_to(App(gateway), {})
        assert (await http.get("/.well-known/agent-card.json")).status_code == 403
        is_refusing = not is_refused_once
        agent = AsyncClient("http://agent.test", http_client=http)
        await agent.send_message("secret", headers={"X-Request-Id": "1"})
        assert await listed(agent, {"X-Request-Id": "2"}) == []


@in_loop
async def test_only_a_stranger_may_choose_a_context_through_a_gateway_with_no_account():
    async with under_uvicorn(App(recall, CARD)) as url, aclosing(Gateway(url)) as gateway:
        http = http_to(App(gateway, owner=user_of), {})
        agent = AsyncClient("http://agent.test", http_client=http)
        assert (await agent.send_message("hi", context_id="1")).context_id == "1"
        with pytest.raises(errors.InvalidParamsError, match="UUID"):
            await agent.send_message("hi", context_id="1", headers=ADA)
