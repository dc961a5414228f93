"""`a2a-wire card`: what a card offers, its problems, and what its signatures do not cover."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from a2a_wire_pb import AgentCard, AgentCardSignature

from .. import cards
from .._codec.protojson.codec import to_dict
from .._codec.protojson.problems import DecodeError, quote
from .._codec.protojson.syntax import parse_json
from .._codec.schema.options import ReadOptions
from .._extras import needs_extra
from .._messages.files.opening import open_text
from ..cards._reading import read_leniently
from ..cards._signing import (
    StrippedSignatureError,
    Verified,
    find_valid_signature,
    protected_header,
    verifying_keys,
)
from .arguments import add_reading, read_options
from .connection import Connection, add_network, with_scheme
from .display import describe_requirements, describe_security
from .records import records
from .terminal import FAILED, OK, UsageError, one_line, say, with_command_hint

# A key from a file is a public key, so HMAC is never among these.
_ALGORITHMS = [
    *(f"{family}{bits}" for family in ("ES", "RS", "PS") for bits in (256, 384, 512)),
    "EdDSA",
]


def add_card_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL_OR_FILE")
    add("--key", metavar="FILE", help="verify with this public key: PEM, a JWK or a JWK set")
    add("--allow-stripped", action="store_true", help="accept signatures that omit empty values")
    add_network(parser)
    add_reading(parser)


def run_card(args: argparse.Namespace) -> int:
    if "://" in args.url or (with_scheme(args.url) != args.url and not Path(args.url).exists()):
        data = Connection(args).fetch_card()
    else:
        _, data = next(records(args.url, "json", args.max_bytes))
    options = read_options(args) | {"strict": False}  # it changes only the exit status
    failed = False
    try:
        card, problems, is_security_clear = read_leniently(data, options)
    except DecodeError as error:
        problems = error.problems
    else:
        passed, verdict = _check_signatures(card, data, options, args)
        failed = not passed
        for line in (*_describe(card, is_security_clear), *verdict):
            say(one_line(line))
    say("Problems:" if problems else "Problems: none")
    for problem in problems:
        say(f"  {problem.severity}: {with_command_hint(problem)}")
    failed |= any(problem.severity == "error" or args.strict for problem in problems)
    return FAILED if failed else OK


def _describe(card: AgentCard, is_security_clear: bool) -> Iterator[str]:
    provider = f", by {card.provider.organization}" if card.provider.organization else ""
    yield f"Agent: {card.name} {card.version}{provider}"
    yield f"  {card.description}"
    yield "Interfaces:"
    for interface in card.supported_interfaces:
        tenant = f" (tenant {interface.tenant})" if interface.tenant else ""
        protocol = f"{interface.protocol_binding} {interface.protocol_version}"
        yield f"  {protocol}: {interface.url}{tenant}"
    capabilities = [name for name, value in to_dict(card.capabilities).items() if value is True]
    yield f"Capabilities: {', '.join(capabilities) or 'none'}"
    for extension in card.capabilities.extensions:
        yield f"  extension {extension.uri}{' (required)' * extension.required}"
    yield f"Input: {', '.join(card.default_input_modes)}"
    yield f"Output: {', '.join(card.default_output_modes)}"
    needs, *schemes = describe_security(card)
    yield f"Security: {needs if is_security_clear else 'not understood'}"
    yield from schemes
    yield "Skills:"
    for skill in card.skills:
        needs = describe_requirements(skill.security_requirements)
        yield f"  {skill.name} ({skill.id}): {skill.description}{needs and f'; needs {needs}'}"


def _check_signatures(
    card: AgentCard, data: bytes, options: ReadOptions, args: argparse.Namespace
) -> tuple[bool, list[str]]:
    """Whether the card passes as the arguments ask, and the lines that say so."""
    if not card.signatures:
        return not args.key, ["Signatures: none"]
    if not args.key:
        claims = ", ".join(map(_claim, card.signatures))
        return True, [f"Signatures: not verified (pass --key): {claims}"]
    try:
        verified, covers_unknown = _verify(data, _load_keys(args.key), options, args.allow_stripped)
    except DecodeError:
        return False, ["Signatures: INVALID: the card cannot be read whole"]
    except StrippedSignatureError as error:
        return False, [f"Signatures: INVALID: {error.reasons}; --allow-stripped accepts that"]
    except cards.SignatureError as error:
        return False, [f"Signatures: INVALID: {error}"]

    unsigned = list(_left_out(data, options, covers_unknown))
    passed = not (unsigned and args.strict)
    unsigned += [
        f"signatures[{at}].header"
        for at, signature in enumerate(card.signatures)
        if signature.header.fields
    ]
    if verified.is_stripped:
        unsigned.append("empty values, such as a security requirement without scopes")
    lines = [f"Signatures: valid, by key {quote(verified.kid)}"]
    return passed, lines + [f"  not covered: {content}" for content in unsigned]


def _verify(
    data: bytes, keys: Any, options: ReadOptions, allow_stripped: bool
) -> tuple[Verified, bool]:
    """Verify the card as it was sent, unrepaired. Also says whether its unknown fields are signed.

    They are if the signer has a newer schema, and are not if they were added afterwards.
    """
    errors = []
    for keep_unknown in (True, False):
        as_sent: ReadOptions = {**options, "validate": False, "keep_unknown": keep_unknown}
        card = cards.from_json(data, **as_sent)
        try:
            return find_valid_signature(card, keys, _ALGORITHMS, allow_stripped), keep_unknown
        except cards.SignatureError as error:
            errors.append(error)
    raise next((error for error in errors if isinstance(error, StrippedSignatureError)), errors[-1])


def _left_out(data: bytes, options: ReadOptions, covers_unknown: bool) -> Iterator[str]:
    """The paths of what was sent, and is not in the card that verified."""
    _, problems, _ = read_leniently(data, {**options, "keep_unknown": False})
    for problem in problems:
        is_signed = covers_unknown and problem.location[:1] != ("signatures",)
        if problem.code == "dropped" or (problem.code == "unknown_field" and not is_signed):
            yield problem.path
        elif problem.code == "too_many_problems":
            yield "perhaps more, which is not listed"


def _claim(signature: AgentCardSignature) -> str:
    try:
        header = protected_header(signature)
    except ValueError:
        return "a malformed one"
    return f"{quote(str(header.get('alg')))} by key {quote(str(header.get('kid')))}"


def _load_keys(path: str) -> Any:
    with open_text(path) as file:
        text = file.read().strip()
    if "-----BEGIN" in text and not text.startswith("{"):  # PEM allows any text before it
        return _key_in_pem(text, path)
    try:
        obj = parse_json(text)
    except DecodeError as error:
        cause = error.problems[0].message  # its hint is for those who read messages
        raise UsageError(f"{path}: not a public key in PEM, nor a JWK: {cause}") from None
    is_jwk = isinstance(obj, dict) and ("kty" in obj or isinstance(obj.get("keys"), list))
    if not (is_jwk and verifying_keys(obj)):
        raise UsageError(f"{path}: not a public key in PEM, nor a JWK or a JWK set for signatures")
    return obj


def _key_in_pem(text: str, path: str) -> Any:
    """The key is read here, so that a damaged file is not reported as a forged card."""
    with needs_extra("signing"):
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives import serialization

    pem = text.encode("ascii", "replace")
    try:
        if "PRIVATE KEY-----" in text:
            return serialization.load_pem_private_key(pem, password=None).public_key()
        return serialization.load_pem_public_key(pem)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        reason = "the key is damaged, encrypted or of an unknown kind"
        if "BEGIN CERTIFICATE" in text:
            reason = "this is a certificate; `openssl x509 -pubkey -noout` prints its key"
        raise UsageError(f"{path}: {reason}") from None
