import base64
import hmac
import json

import jwt
import pytest
from a2a.client.card_resolver import parse_agent_card
from a2a.compat.v0_3.types import AgentCard as OldCard
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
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


def jwk_of(key, **fields):
    return {**jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True), **fields}


@pytest.mark.parametrize("as_set", [jwt.PyJWKSet, lambda keys: {"keys": keys}])
def test_every_signing_key_with_the_kid_is_tried(as_set):
    signed = cards.sign(read(FULL), KEY, kid="k")
    others = [
        jwk_of(ec.generate_private_key(curve), kid="k")
        for curve in (ec.SECP256R1(), ec.SECP384R1())
    ]
    keys = as_set([*others, jwk_of(KEY, kid="k", use="sig"), *others])
    assert cards.verify(signed, keys, algorithms="ES256") == "k"
    with pytest.raises(cards.SignatureError, match="no key"):
        cards.verify(signed, as_set([jwk_of(KEY, kid="k", use="enc")]), algorithms="ES256")


def test_a_jwk_as_a_dict_keeps_its_restrictions():
    key = rsa.generate_private_key(65537, 2048)
    jwk = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    signed = cards.sign(read(FULL), key, kid="k", algorithm="PS256")
    assert cards.verify(signed, jwk, algorithms=["RS256", "PS256"]) == "k"
    for restriction in ({"alg": "RS256"}, {"key_ops": ["encrypt"]}):
        with pytest.raises(cards.SignatureError):
            cards.verify(signed, jwk | restriction, algorithms=["RS256", "PS256"])


def test_a_key_that_is_bound_to_an_algorithm_serves_only_that():
    key = rsa.generate_private_key(65537, 2048)
    signed = cards.sign(read(FULL), jwt.Key.load(key, "PS256"), kid="k", algorithm="PS256")
    either = ["RS256", "PS256"]
    assert cards.verify(signed, jwt.Key.load(key.public_key(), "PS256"), algorithms=either) == "k"
    with pytest.raises(cards.SignatureError):
        cards.verify(signed, jwt.Key.load(key.public_key(), "RS256"), algorithms=either)
    with_secret = forged({"alg": "HS256", "kid": "h"}, b"s" * 32)
    secret = jwt.Key.load(b"s" * 32, "HS256")
    assert cards.verify(with_secret, secret, algorithms=["HS256", *either]) == "h"


def test_an_unknown_critical_header_is_refused():
    card = forged({"alg": "HS256", "crit": ["newer"], "newer": 1}, b"s" * 32)
    with pytest.raises(cards.SignatureError, match="critical"):
        cards.verify(card, b"s" * 32, algorithms="HS256")


def test_a_signature_covers_kept_fields():
    newer = card_json(pricing={"perCall": 0.5, "cap": 10**20})
    signatures = a2a.to_dict(cards.sign(read(newer, keep_unknown=True), KEY, kid="k"))["signatures"]

    def verify(tree, **options):
        card = read({**tree, "signatures": signatures}, **options)
        return cards.verify(card, KEY.public_key(), algorithms="ES256")

    assert verify(newer, keep_unknown=True) == "k"
    with pytest.raises(cards.SignatureError, match="does not match"):
        verify(newer)
    for cap in (1, 10**20 + 1, 10**400):
        with pytest.raises(cards.SignatureError):
            verify(card_json(pricing={"perCall": 0.5, "cap": cap}), keep_unknown=True)


def test_a_second_signature_serves_the_official_sdk_and_weakens_nothing_here():
    card = read(card_json(securityRequirements=[{"schemes": {"bearer": {}}}]))
    verify_officially = signing.create_signature_verifier(lambda *_: KEY.public_key(), ["ES256"])
    with pytest.raises(signing.InvalidSignaturesError):
        verify_officially(a2a.convert(cards.sign(card, KEY, kid="k"), OfficialCard))
    signed = cards.sign(card, KEY, kid="k", also_stripped=True)
    verify_officially(a2a.convert(signed, OfficialCard))
    assert cards.verify(signed, KEY.public_key(), algorithms="ES256") == "k"
    signed.ClearField("security_requirements")
    with pytest.raises(cards.SignatureError):
        cards.verify(signed, KEY.public_key(), algorithms="ES256")
    assert len(cards.sign(read(FULL), KEY, kid="k", also_stripped=True).signatures) == 1


OTHER_FLOW = {**FLOW, "tokenUrl": "https://b.example/token"}


@pytest.mark.parametrize(
    "old",
    [
        {"type": "oauth2", "flows": {"clientCredentials": OTHER_FLOW}},
        {"flows": {"client_credentials": {"token_url": "https://b.example/token"}}},
        {"type": "oauth2", "flows": {"clientCredentials": FLOW, "password": OTHER_FLOW}},
        {"type": "oauth2", "flows": {"clientCredentials": {**FLOW, "scopes": {"admin": "All"}}}},
        {"type": "http", "scheme": "basic"},
        {"type": "magic"},
    ],
)
def test_an_old_scheme_may_not_contradict_its_twin(old):
    (path,) = problems_of(read, card_json(securitySchemes={"o": SCHEMES["o"] | old}))
    assert path.startswith("securitySchemes.o")


def test_the_old_flag_may_not_contradict_its_twin():
    sent = card_json(
        capabilities={"extendedAgentCard": False}, supportsAuthenticatedExtendedCard=True
    )
    assert problems_of(read, sent).keys() == {"supportsAuthenticatedExtendedCard"}


def card_with_every_scheme():
    address = {"authorizationUrl": "https://a.example/in", "deviceAuthorizationUrl": "https://a.b"}
    code = {**FLOW, "authorizationUrl": address["authorizationUrl"], "pkceRequired": True}
    device = {**FLOW, "deviceAuthorizationUrl": address["deviceAuthorizationUrl"]}
    schemes = {
        **SCHEMES,
        "code": {"oauth2SecurityScheme": {"flows": {"authorizationCode": code}}},
        "device": {"oauth2SecurityScheme": {"flows": {"deviceCode": device}}},
        "key": {"apiKeySecurityScheme": {"location": "header", "name": "K", "description": "Key"}},
        "bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer", "bearerFormat": "JWT"}},
        "oidc": {"openIdConnectSecurityScheme": {"openIdConnectUrl": "https://a.example/oidc"}},
        "tls": {"mtlsSecurityScheme": {}},
    }
    needs = [{"schemes": {"o": {"list": ["read"]}, "tls": {}}}, {"schemes": {"bearer": {}}}]
    card = a2a.new_card("Boats", "Draws boats", url="https://a.example/rpc")
    more = {"securitySchemes": schemes, "securityRequirements": needs}
    card.MergeFrom(a2a.from_dict(more, AgentCard, validate=False))
    card.skills[0].security_requirements.extend(card.security_requirements)
    card.capabilities.extended_agent_card = True
    return cards.sign(card, KEY, kid="k")


def test_the_official_servers_card_agrees_with_itself():
    card = card_with_every_scheme()
    assert read(agent_card_to_dict(a2a.convert(card, OfficialCard)), strict=True) == card


def test_a_published_card_serves_both_versions():
    card = card_with_every_scheme()
    text = cards.to_json(card)
    assert cards.from_json(text, strict=True) == card
    assert a2a.from_json(text, AgentCard) == card
    assert a2a.convert(parse_agent_card(json.loads(text)), AgentCard) == card
    old = OldCard.model_validate_json(text)
    assert (old.url, old.protocol_version) == ("https://a.example/rpc", "0.3")
    assert old.security == old.skills[0].security == [{"o": ["read"], "tls": []}, {"bearer": []}]
    assert old.security_schemes["key"].root.name == "K"
    assert cards.to_json(read(FULL)) == a2a.to_json(read(FULL))


def test_kept_fields_survive_publishing_and_downgrading():
    interface = {"url": "u", "protocolBinding": "JSONRPC", "protocolVersion": "0.3", "zone": "eu"}
    scheme = {"mtlsSecurityScheme": {"issuer": "a"}, "rank": 1}
    sent = card_json(supportedInterfaces=[interface], securitySchemes={"t": scheme}, pricing=1)
    card = read(sent, keep_unknown=True)
    for text in (cards.to_json(card), v03.to_json(card)):
        again = a2a.to_dict(cards.from_json(text, keep_unknown=True))
        assert (again["supportedInterfaces"], again["pricing"]) == ([interface], 1)
        assert again["securitySchemes"]["t"]["rank"] == 1
    assert a2a.to_dict(cards.from_json(cards.to_json(card), keep_unknown=True)) == sent

    odd = {"oauth2SecurityScheme": {"flows": {"clientCredentials": FLOW, "note": "x"}, "type": 0}}
    schemes = {"o": odd, "t": {"mtlsSecurityScheme": {"flows": 0}}}
    card = read(sent | {"securitySchemes": schemes}, keep_unknown=True)
    assert a2a.to_dict(cards.from_json(cards.to_json(card), keep_unknown=True)) == a2a.to_dict(card)
    assert problems_of(v03.to_json, card, raises=a2a.EncodeError).keys() == {
        "securitySchemes.o.type",
        "securitySchemes.t.flows",
    }


def test_the_official_class_is_taken_as_ours_is():
    ours = read(FULL)
    theirs = a2a.convert(ours, OfficialCard)
    for function in (cards.to_json, cards.canonical, cards.usable_interfaces, v03.to_json):
        assert function(theirs) == function(ours)
    signed = a2a.convert(cards.sign(theirs, KEY, kid="k"), OfficialCard)
    assert cards.verify(signed, KEY.public_key(), algorithms=["ES256"]) == "k"
