import base64
import hmac
import json

import jwt
import pytest
from a2a.types import AgentCard as OfficialCard
from a2a.utils import signing
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

import a2a_wire as a2a
from a2a_wire import AgentCard, cards, v03
from support.generators import slots
from support.samples import captures, card_json, each, payloads, problems_of

KEY = ec.generate_private_key(ec.SECP256R1())
FLOW = {"tokenUrl": "https://a.example/token", "scopes": {"read": "Reads"}}
SCHEMES = {"o": {"oauth2SecurityScheme": {"flows": {"clientCredentials": FLOW}}}}
TWO_FLOWS = {"type": "oauth2", "flows": {"clientCredentials": FLOW, "password": FLOW}}
FULL = card_json(
    securitySchemes=SCHEMES,
    securityRequirements=[{"schemes": {"o": {"list": ["read"]}}}],
    capabilities={
        "streaming": False,
        "extensions": [{"uri": "urn:x", "params": {"n": 1e20, "é😀": [0.5, "x"]}}],
    },
)


def read(tree, **options):
    return cards.from_json(json.dumps(tree), **options)


def old_card(**fields):
    return card_json(supportedInterfaces=None, url="https://a.example/rpc", **fields)


@each(captures(kind="card"))
def test_every_captured_card_keeps_its_interfaces_and_security(sample):
    (sent,) = payloads(sample)
    card = a2a.to_dict(read(sent, strict=True))
    assert card["securitySchemes"] == {
        "bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}},
        "key": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}},
    }
    assert card["securityRequirements"] == [{"schemes": {"bearer": {}}}]
    assert card["capabilities"]["extendedAgentCard"]
    listed = sent.get("supportedInterfaces") or [sent, *sent["additionalInterfaces"]]
    assert [i["url"] for i in card["supportedInterfaces"]] == [i["url"] for i in listed]
    assert a2a.to_dict(cards.from_json(v03.to_json(read(sent)))) == card


@pytest.mark.parametrize(
    "scheme",
    [
        {"type": "oauth2", "flows": {"clientCredentials": FLOW}},
        {
            "scheme": {
                "$case": "oauth2SecurityScheme",
                "value": {"flows": {"flow": {"$case": "clientCredentials", "value": FLOW}}},
            }
        },
    ],
)
@pytest.mark.parametrize(
    "security",
    [
        {"security": [{"o": ["read"]}], "securityRequirements": []},
        {"securityRequirements": [{"o": ["read"]}]},
        {"securityRequirements": [{"schemes": {"o": ["read"]}}]},
    ],
)
def test_no_scheme_or_scope_is_lost(scheme, security):
    skill = {**card_json()["skills"][0], **security}
    card = a2a.to_dict(
        read(card_json(securitySchemes={"o": scheme}, skills=[skill], **security), strict=True)
    )
    assert card["securitySchemes"] == SCHEMES
    assert (
        card["securityRequirements"]
        == card["skills"][0]["securityRequirements"]
        == FULL["securityRequirements"]
    )


def test_a_scheme_with_several_flows_becomes_alternatives():
    security = [{"o": ["read"], "m": []}]
    card = a2a.to_dict(
        read(old_card(securitySchemes={"o": TWO_FLOWS}, security=security), strict=True)
    )
    second = {"oauth2SecurityScheme": {"flows": {"password": FLOW}}}
    assert card["securitySchemes"] == {**SCHEMES, "o.password": second}
    assert card["securityRequirements"] == [
        {"schemes": {name: {"list": ["read"]}, "m": {}}} for name in ("o", "o.password")
    ]


def test_old_interfaces_are_listed_once():
    more = [
        {"url": "https://a.example/rpc", "transport": "JSONRPC"},
        {"url": "g:1", "transport": "GRPC"},
    ]
    card = read(
        old_card(additionalInterfaces=more, capabilities={"stateTransitionHistory": False}),
        strict=True,
    )
    assert [(i.protocol_binding, i.protocol_version) for i in card.supported_interfaces] == [
        ("JSONRPC", "0.3"),
        ("GRPC", "0.3"),
    ]
    assert "supportedInterfaces" not in v03.to_dict(card)


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"additionalInterfaces": [{"url": "u"}]}, "additionalInterfaces[0].transport"),
        ({"protocolVersion": "0" * 65}, "protocolVersion"),
        ({"additionalInterfaces": ["u"]}, "additionalInterfaces[0]"),
        ({"security": [{"o": [5]}]}, "security[0].o[0]"),
        ({"security": [{"o": ["read"], "p": "write"}]}, "security[0].p"),
        (
            {"securityRequirements": [{"o": ["a"], "schemes": {"o": ["b"]}}]},
            "securityRequirements[0].o",
        ),
        ({"securitySchemes": {"k": {"type": "apiKey", "name": "n"}}}, "securitySchemes.k.in"),
        ({"securitySchemes": {"k": {"type": "magic"}}}, "securitySchemes.k.type"),
        (
            {
                "securitySchemes": {
                    "o": {
                        "type": "oauth2",
                        "flows": {"password": {"tokenUrl": 5}, "clientCredentials": FLOW},
                    }
                }
            },
            "securitySchemes.o.flows.password.tokenUrl",
        ),
        ({"security": [{"o": ["admin"]}], "securityRequirements": [{}]}, "security"),
        ({"securitySchemes": {"k": {"type": "mutualTLS", **SCHEMES["o"]}}}, "securitySchemes.k"),
        ({"securitySchemes": {"o": TWO_FLOWS, "o.password": TWO_FLOWS}}, "securitySchemes.o"),
        (
            {
                "securitySchemes": dict.fromkeys("abcde", TWO_FLOWS),
                "security": [{k: [] for k in "abcde"}],
            },
            "security[0]",
        ),
        ({"supportsAuthenticatedExtendedCard": "yes"}, "supportsAuthenticatedExtendedCard"),
        ({"authentication": {"schemes": ["Bearer"]}, "security": [{}]}, "authentication"),
    ],
)
def test_what_cannot_be_kept_is_refused_where_it_was_sent(fields, path):
    assert problems_of(read, old_card(**fields)).keys() == {path}


def test_the_canonical_form_keeps_what_is_required_or_was_set():
    card = AgentCard(
        name="é",
        icon_url="",
        security_requirements=[{"schemes": {"b": a2a.StringList()}}],
        signatures=[{}],
        provider={},
    )
    card.capabilities.extensions.add().params.update({"empty": "", "none": None, "big": 1e20})
    assert cards.canonical(card).decode() == (
        '{"capabilities":{"extensions":[{"params":{"big":100000000000000000000,"empty":"","none":null}}]},'
        '"defaultInputModes":[],"defaultOutputModes":[],"description":"","iconUrl":"","name":"é",'
        '"provider":{"organization":"","url":""},"securityRequirements":[{"schemes":{"b":{}}}],'
        '"skills":[],"supportedInterfaces":[],"version":""}'
    )


def officially_signed(card, key=KEY, algorithm="ES256"):
    sign = signing.create_agent_card_signer(key, {"kid": "theirs", "alg": algorithm, "typ": "JOSE"})
    return a2a.convert(sign(a2a.convert(card, OfficialCard)), AgentCard)


@pytest.mark.parametrize(
    ("algorithm", "key"),
    [
        ("ES256", KEY),
        ("RS256", rsa.generate_private_key(65537, 2048)),
        ("EdDSA", ed25519.Ed25519PrivateKey.generate()),
    ],
)
def test_signatures_verify_across_sdks(algorithm, key):
    card = read(FULL)
    signed = cards.sign(card, key, kid="ours", algorithm=algorithm, jku="https://a.example/keys")
    assert not card.signatures
    signing.create_signature_verifier(lambda *_: key.public_key(), [algorithm])(
        a2a.convert(signed, OfficialCard)
    )
    both = cards.from_json(a2a.to_json(officially_signed(signed, key, algorithm)))
    assert cards.verify(both, {"theirs": key.public_key()}, algorithms=[algorithm]) == "theirs"


def test_changing_any_signed_field_fails():
    signatures = a2a.to_dict(cards.sign(read(FULL), KEY, kid="k"))["signatures"]
    tree = json.loads(json.dumps(FULL))
    for holder, key in list(slots(tree)):
        original = holder[key]
        holder[key] = not original if isinstance(original, bool) else type(original)()
        with pytest.raises(cards.SignatureError, match="does not match"):
            cards.verify(
                read({**tree, "signatures": signatures}, validate=False),
                KEY.public_key(),
                algorithms="ES256",
            )
        holder[key] = original
    assert (
        cards.verify(read({**tree, "signatures": signatures}), KEY.public_key(), algorithms="ES256")
        == "k"
    )


def test_the_stripped_form_is_the_callers_choice():
    card = read(card_json(securityRequirements=[{"schemes": {"bearer": {}}}]))
    with pytest.raises(cards.SignatureError, match="allow_stripped"):
        cards.verify(officially_signed(card), KEY.public_key(), algorithms=["ES256"])
    assert cards.verify(
        officially_signed(card), KEY.public_key(), algorithms=["ES256"], allow_stripped=True
    )
    ours = cards.sign(card, KEY, kid="k")
    ours.ClearField("security_requirements")
    with pytest.raises(cards.SignatureError):
        cards.verify(ours, KEY.public_key(), algorithms=["ES256"], allow_stripped=True)


def forged(header, secret):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    card, protected = read(FULL), encode(json.dumps(header).encode())
    mac = hmac.digest(secret, protected + b"." + encode(cards.canonical(card)), "sha256")
    card.signatures.add(protected=protected, signature=encode(mac))
    return card


@pytest.mark.parametrize("encoding", [serialization.Encoding.PEM, serialization.Encoding.DER])
@pytest.mark.parametrize(
    "header", [{"alg": "HS256"}, {"alg": "none"}, {"alg": "RS256"}, {"alg": ["ES256"]}, "x"]
)
def test_none_and_key_confusion_are_refused(encoding, header):
    public = KEY.public_key().public_bytes(
        encoding, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    for key in (public, KEY.public_key()):
        with pytest.raises(cards.SignatureError):
            cards.verify(forged(header, public), key, algorithms=["ES256", "RS256", "HS256"])
    with pytest.raises(cards.SignatureError, match="none"):
        cards.sign(read(FULL), None, kid="k", algorithm="none")


def test_keys_come_only_from_the_caller(scripted):
    signed = cards.sign(read(FULL), KEY, kid="k", jku=scripted.url)
    jwk = {**jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True), "kid": "k"}
    assert cards.verify(signed, jwt.PyJWKSet([jwk]), algorithms=["ES256"]) == "k"
    assert (
        cards.verify(
            forged({"alg": "HS256", "kid": "h"}, b"s" * 32), b"s" * 32, algorithms=["HS256"]
        )
        == "h"
    )
    for card, words in [
        (signed, "no key"),
        (read(FULL), "not signed"),
        (AgentCard(signatures=[{}] * 33), "over 32"),
    ]:
        with pytest.raises(cards.SignatureError, match=words):
            cards.verify(card, {}, algorithms=["ES256"])
    assert scripted.requests == []


def test_an_rsa_jwk_that_names_no_algorithm_and_a_key_that_cannot_sign():
    key = rsa.generate_private_key(65537, 2048)
    jwk = jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True))
    assert cards.verify(
        cards.sign(read(FULL), key, kid="k", algorithm="PS256"), jwk, algorithms="PS256"
    )
    for wrong in (key, KEY.public_key()):
        with pytest.raises(cards.SignatureError, match="another kind of private key"):
            cards.sign(read(FULL), wrong, kid="k")


def test_a_card_without_capabilities_downgrades_to_stable_text():
    text = v03.to_json(read({"url": "u"}, validate=False))
    assert v03.to_json(cards.from_json(text, validate=False)) == text


def test_incomplete_interfaces_neither_multiply_nor_vanish():
    incomplete = {"additionalInterfaces": [{}, {"url": ""}]}
    card = read({"url": "u", **incomplete}, validate=False)
    assert len(card.supported_interfaces) == 2
    assert (
        cards.from_json(v03.to_json(card), validate=False).supported_interfaces
        == card.supported_interfaces
    )
    assert "supportedInterfaces" in problems_of(
        v03.to_json, read(incomplete, validate=False), raises=a2a.EncodeError
    )
