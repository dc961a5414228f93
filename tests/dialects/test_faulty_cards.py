"""`cards.read`, the old `authentication` field, and the bounds on a card's growth."""

import copy
import json
import random

import pytest

import a2a_wire as a2a
from a2a_wire import DecodeError, cards
from support.generators import mutate
from support.samples import DATA, card_json, problems_of

SHAPES = [json.loads(line) for line in (DATA / "card-shapes.jsonl").read_bytes().splitlines()]
URL = "https://a.example/rpc"
BEARER = {"type": "http", "scheme": "bearer"}
FLOW = {"authorizationUrl": URL, "tokenUrl": URL, "scopes": {}}
FOUR_FLOWS = {
    "type": "oauth2",
    "flows": dict.fromkeys(
        ["authorizationCode", "clientCredentials", "implicit", "password"], FLOW
    ),
}
SKILL = card_json()["skills"][0]


def read(**fields):
    return cards.read(json.dumps(card_json(**fields)))


def needs(card):
    return [sorted(requirement.schemes) for requirement in card.security_requirements]


def paths(reading):
    return {problem.path for problem in reading.problems}


def interfaces(card):
    return [(i.url, i.protocol_binding, i.protocol_version) for i in card.supported_interfaces]


@pytest.mark.parametrize("shape", SHAPES, ids=range(len(SHAPES)))
def test_every_published_card_with_an_address_is_read(shape):
    sent = copy.deepcopy(shape["card"])
    if not ("url" in sent or "supportedInterfaces" in sent):
        assert "no usable interface" in problems_of(cards.read, sent)[""]
        return
    card, problems = cards.read(sent)
    assert sent == shape["card"]
    assert {i.protocol_binding for i in card.supported_interfaces} <= {"JSONRPC", "HTTP+JSON"}
    assert len(card.skills) == sum(isinstance(skill, dict) for skill in sent["skills"])
    assert bool(needs(card)) == ("security" in sent or "schemes" in sent.get("authentication", {}))
    if errors := {problem.path for problem in problems if problem.severity == "error"}:
        assert problems_of(cards.from_json, json.dumps(sent)).keys() == errors
    else:
        assert cards.from_json(json.dumps(sent)).skills == card.skills


def test_only_what_cannot_be_read_is_left_out():
    reading = read(
        provider={"organization": "Boats"},
        capabilities=["streaming"],
        version=2,
        default_input_modes=["other"],
        skills=["draw", {"name": "Draw", "tags": ["a", 5], "examples": [{}, "b"]}],
    )
    assert a2a.to_dict(reading.card) | {"capabilities": None} == card_json(
        capabilities=None,
        provider={"organization": "Boats"},
        version="",
        skills=[{"name": "Draw", "description": "", "tags": ["a"], "examples": ["b"]}],
    )
    assert {"provider.url", "capabilities", "version", "skills[0]", "skills[1].id"} < paths(reading)
    with pytest.raises(DecodeError, match="provider.url"):
        cards.read(card_json(provider={"organization": "Boats"}), strict=True)


def test_more_faults_than_are_listed_cost_no_skill():
    assert len(read(skills=[{**SKILL, "examples": [{}]}] * 150).card.skills) == 150


@pytest.mark.parametrize(
    ("extra", "is_usable"),
    [
        ('"name": "Twice"', True),
        ('"rating": NaN', True),
        ('"iconUrl": "\\ud83d"', True),
        ('"security": [{"a": []}], "security": []', False),
        ('"supportedInterfaces": []', False),
    ],
)
def test_faults_in_the_json_text(extra, is_usable):
    text = f"{json.dumps(card_json())[:-1]}, {extra}}}"
    if is_usable:
        card, problems = cards.read(text)
        assert (len(card.skills), problems[0].path) == (1, extra.split('"')[1])
    else:
        assert problems_of(cards.read, text).keys() == {extra.split('"')[1]}


@pytest.mark.parametrize(
    ("entry", "binding", "version"),
    [
        ({"protocolBinding": "JSONRPC"}, "JSONRPC", "1.0"),
        ({"protocolBinding": "json-rpc", "protocolVersion": 0.3}, "JSONRPC", "0.3"),
        ({"protocolBinding": "Rest", "protocolVersion": ""}, "HTTP+JSON", "1.0"),
        ({"protocolBinding": "http+json", "protocolVersion": "1.0"}, "HTTP+JSON", "1.0"),
        ({"transport": "gRPC"}, "GRPC", "1.0"),
        ({"protocolBinding": ""}, "JSONRPC", "1.0"),
        ({"protocolBinding": "urn:Custom"}, "urn:Custom", "1.0"),
    ],
)
def test_interfaces_get_their_standard_spelling(entry, binding, version):
    broken = [5, {}, {"url": URL + "/other", "tenant": 5}]
    reading = read(supportedInterfaces=[*broken, {"url": URL, **entry}])
    assert interfaces(reading.card) == [(URL, binding, version)]
    assert read(supportedInterfaces=[{"url": URL, **entry}]).problems


def test_old_interfaces_get_it_too():
    more = [{"url": URL}, "x", {"url": URL, "transport": "rest"}]
    card = read(supportedInterfaces=None, url=URL, preferredTransport="", additionalInterfaces=more)
    assert interfaces(card.card) == [(URL, "JSONRPC", "0.3"), (URL, "HTTP+JSON", "0.3")]


@pytest.mark.parametrize(
    "fields",
    [
        {"security": {"b": []}},
        {"security": "bearer"},
        {"security": [{"b": "read"}]},
        {"security": [None]},
        {"securityRequirements": [], "security_requirements": [{"b": []}]},
        {"securityRequirements": [{}], "security": [{"b": []}]},
        {"securityRequirements": [{"b": []}], "security": [{"b": "admin"}]},
        {"securitySchemes": [BEARER]},
        {"securitySchemes": {"b": {"type": "magic"}}, "security": [{"b": []}]},
        {"securitySchemes": {"b": {"type": "apiKey"}}, "security": [{"b": []}]},
        {"securitySchemes": {"b": {**BEARER, "httpAuthSecurityScheme": {"scheme": "Basic"}}}},
        {"skills": [{**SKILL, "security": ["admin"]}]},
    ],
)
def test_security_that_is_not_understood_is_refused(fields):
    assert "security cannot be understood" in problems_of(read, **fields)[""]


def test_one_alternative_that_is_understood_is_enough():
    schemes = {"b": BEARER, "m": {"type": "magic"}, "s": "text"}
    reading = read(
        securitySchemes=schemes, security=[{"m": []}, {"b": []}], securityRequirements={}
    )
    assert (needs(reading.card), list(reading.card.security_schemes)) == ([["m"], ["b"]], ["b"])
    assert paths(reading) == {"securitySchemes.m.type", "securitySchemes.m", "securitySchemes.s"}


@pytest.mark.parametrize("seed", range(4))
def test_no_fault_elsewhere_changes_security(seed):
    draw = random.Random(seed)
    security = {"securitySchemes": {"b": BEARER}, "security": [{"b": ["read"]}]}
    expected = read(**security).card
    for _ in range(50):
        shape = copy.deepcopy(draw.choice(SHAPES)["card"])
        rest = {key: shape.get(key) for key in ("name", "provider", "capabilities", "skills")}
        for _ in range(3):
            rest = changed if isinstance(changed := mutate(draw, rest), dict) else rest
        card = cards.read(card_json(**security) | rest | security).card
        assert card.security_requirements == expected.security_requirements
        assert card.security_schemes == expected.security_schemes


KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}


@pytest.mark.parametrize(
    ("sent", "alternatives", "defined"),
    [
        ({"schemes": ["none"]}, [], []),
        ({"schemes": [], "credentials": None}, [], []),
        ({"required": False}, [], []),
        ({"type": "None", "description": "Open"}, [], []),
        (None, [], []),
        ({"schemes": ["bearer", "Basic"]}, [["bearer"], ["Basic"]], ["Basic", "bearer"]),
        ("Bearer", [["Bearer"]], ["Bearer"]),
        ({"schemes": ["None", "ApiKey"]}, [[], ["ApiKey"]], []),
        ({"schemes": ["x402"]}, [["x402"]], []),
        ({"schemes": [{"type": "bearer"}, KEY]}, [["bearer"], ["apiKey"]], ["apiKey", "bearer"]),
        ([KEY, {**KEY, "in": "query"}], [["apiKey"], ["apiKey2"]], ["apiKey", "apiKey2"]),
        ({"schemes": [{"type": "oauth2"}]}, [["oauth2"]], []),
        ({"type": "bearer", "required": False}, [["bearer"], []], ["bearer"]),
        ({"required": True}, [["authentication"]], []),
        ({"required": True, "schemes": ["none"]}, [["authentication"]], []),
        ({"schemes": None, "apiKey": {}}, [["authentication"]], []),
        ({"schemes": [5]}, [["authentication"]], []),
        (True, [["authentication"]], []),
    ],
)
def test_the_old_authentication_field(sent, alternatives, defined):
    card = cards.from_json(json.dumps(card_json(authentication=sent)))
    assert (needs(card), sorted(card.security_schemes)) == (alternatives, defined)


def test_old_authentication_describes_its_schemes_or_uses_the_cards_own():
    schemes = read(authentication={"schemes": ["bearer", KEY]}).card.security_schemes
    assert schemes["bearer"].http_auth_security_scheme.scheme == "Bearer"
    assert schemes["apiKey"].api_key_security_scheme.name == "X-Key"
    own = read(authentication={"schemes": ["ApiKey"]}, securitySchemes={"apiKey": KEY})
    assert (needs(own.card), own.problems) == ([["apiKey"]], [])


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"capabilities": {"stateTransitionHistory": True}}, "capabilities.stateTransitionHistory"),
        ({"preferredTransport": "GRPC"}, "preferredTransport"),
        ({"protocolVersion": "0.3"}, "protocolVersion"),
        (
            {"additionalInterfaces": [{"url": URL, "transport": "JSONRPC", "doodle": 1}]},
            "additionalInterfaces[0].doodle",
        ),
        (
            {"additionalInterfaces": [{"url": URL, "transport": "GRPC", "doodle": 1}]},
            "additionalInterfaces[0].doodle",
        ),
        ({"security": [], "securityRequirements": [{"b": []}]}, "security"),
        ({"authentication": "basic", "security": [{"b": []}]}, "authentication"),
        (
            {"authentication": {"schemes": ["basic"], "credentials": "x"}},
            "authentication.credentials",
        ),
        (
            {"securitySchemes": {"m": {"mtlsSecurityScheme": {}, "description": "Old"}}},
            "securitySchemes.m.description",
        ),
    ],
)
def test_what_upgrading_drops_is_a_warning(fields, path):
    assert [(p.path, p.severity) for p in read(**fields).problems] == [(path, "warning")]
    assert problems_of(cards.from_json, json.dumps(card_json(**fields)), strict=True).keys() == {
        path
    }


@pytest.mark.parametrize(
    "fields",
    [
        {"security": [{"a": [], "b": []}] * 5000},
        {"security": [{"a": ["s" * 2**17], "b": []}]},
        {"skills": [{**SKILL, "security": [{"a": [], "b": []}] * 50}] * 100},
        {"securitySchemes": {"a": {**FOUR_FLOWS, "description": "d" * 2**19}}},
        {"securitySchemes": {"n" * 2**19: FOUR_FLOWS}},
        {"additionalInterfaces": [{}] * 100_001},
    ],
    ids=["requirements", "scopes", "skills", "description", "name", "interfaces"],
)
def test_a_card_may_grow_only_so_much(fields):
    text = json.dumps(card_json(securitySchemes={"a": FOUR_FLOWS, "b": FOUR_FLOWS}) | fields)
    for reader in (cards.from_json, cards.read):
        with pytest.raises(DecodeError) as caught:
            reader(text)
        assert [problem.code for problem in caught.value.problems] == ["card_too_complex"]


def test_only_a_card_of_an_ordinary_size_is_pruned():
    for large in ({"iconUrl": "x" * 2**22}, {"vendor": [0] * 50_000}):
        assert read(provider={}, **large).card.name == "Boats"
        assert "version" in problems_of(read, version=2, **large)
    assert "an array" in problems_of(cards.read, "[]")[""]


@pytest.mark.parametrize(
    "fields",
    [
        {"supportedInterfaces": None, "url": None, "protocolVersion": "0.3.0"},
        {"supportedInterfaces": [{"url": None, "protocolBinding": "JSONRPC"}]},
    ],
)
def test_a_card_with_no_url_says_what_to_do(fields):
    with pytest.raises(DecodeError) as caught:
        read(**fields)
    (hint,) = (problem.hint for problem in caught.value.problems if problem.hint)
    assert "`url` is missing, null or empty" in hint and 'Client(url, "JSONRPC")' in hint
