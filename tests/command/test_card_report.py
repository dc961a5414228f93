"""What `a2a-wire card` says about faults and about the reach of a signature."""

import json
from pathlib import Path

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import a2a_wire as a2a
from a2a_wire import cards
from support.samples import card_json

KEY = ec.generate_private_key(ec.SECP256R1())
FLOW = {"tokenUrl": "https://a.example/token", "scopes": {"read": "Reads"}}
SCHEME = {"oauth2SecurityScheme": {"flows": {"clientCredentials": FLOW}}}


@pytest.fixture
def show(cli):
    Path("key.json").write_text(jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key()))

    def run(tree, *options):
        Path("card.json").write_text(json.dumps(tree))
        return cli("card", "card.json", *options)

    return run


def signed(tree, **options):
    card = cards.from_json(json.dumps(tree), keep_unknown=True)
    return a2a.to_dict(cards.sign(card, KEY, kid="k", **options))


def uncovered(result):
    lines = result.out.splitlines()
    return [line.partition(": ")[2] for line in lines if line.startswith("  not covered")]


def test_a_faulty_card_is_shown_with_its_problems(show):
    result = show(card_json(capabilities=["streaming"], provider={"organization": "Yard"}))
    assert result.status == 1
    for text in ("Agent: Boats 1, by Yard", "Draw (draw)", "error: capabilities", "provider.url"):
        assert text in result.out
    assert "Security: not understood" in show(card_json(security="bearer")).out
    assert "Security: x402" in show(card_json(authentication={"schemes": ["x402"]})).out


def test_another_token_url_beside_a_signed_scheme_fails(show):
    tree = signed(card_json(securitySchemes={"o": SCHEME}))
    tree["securitySchemes"]["o"] |= {"type": "oauth2", "flows": {"clientCredentials": FLOW}}
    assert show(tree, "--key", "key.json", "--strict").status == 0
    tree["securitySchemes"]["o"]["flows"] = {"clientCredentials": {"tokenUrl": "https://b.example"}}
    result = show(tree, "--key", "key.json")
    assert (result.status, "Signatures: INVALID" in result.out) == (1, True)
    assert "securitySchemes.o.flows: differs" in result.out


def test_what_a_signature_does_not_cover_is_named(show):
    tree = signed(card_json()) | {"pricing": 1, "preferredTransport": "GRPC"}
    tree["skills"][0]["doodle"] = "added"
    tree["signatures"][0]["header"] = {"by": "anyone"}
    result = show(tree, "--key", "key.json")
    assert (result.status, "Signatures: valid" in result.out) == (0, True)
    assert sorted(uncovered(result)) == [
        "preferredTransport",
        "pricing",
        "signatures[0].header",
        "skills[0].doodle",
    ]
    assert show(tree, "--key", "key.json", "--strict").status == 1


def test_fields_of_a_newer_schema_are_covered_if_they_were_signed(show):
    tree = signed(card_json(pricing=1))
    result = show(tree, "--key", "key.json")
    assert (result.status, uncovered(result)) == (0, [])
    assert "INVALID" in show(tree | {"pricing": 2}, "--key", "key.json").out


def test_a_stripped_signature_says_what_it_leaves_out(show):
    tree = signed(card_json(security=[{"bearer": []}]), also_stripped=True)
    assert uncovered(show(tree, "--key", "key.json", "--allow-stripped")) == []
    del tree["securityRequirements"]
    assert "--allow-stripped accepts" in show(tree, "--key", "key.json").out
    (note,) = uncovered(show(tree, "--key", "key.json", "--allow-stripped"))
    assert "security requirement" in note


PEM = KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (f"The key of Båtar, 2026\n{PEM}", 0, "Signatures: valid"),
        (PEM[:90], 2, "key.pem: the key is damaged"),
        (PEM.replace("PUBLIC KEY", "CERTIFICATE"), 2, "this is a certificate"),
        ('{"keys": [],}', 2, "a comma before a closing bracket"),
    ],
    ids=["a title above it", "cut short", "a certificate", "bad JSON"],
)
def test_a_fault_in_the_key_file_is_not_blamed_on_the_card(show, text, status, words):
    Path("key.pem").write_text(text, "utf-8")
    result = show(signed(card_json()), "--key", "key.pem")
    assert result.status == status
    assert words in result.out + result.err
