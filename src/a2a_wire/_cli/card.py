"""`a2a-wire card`."""

import argparse
from collections.abc import Iterator
from typing import Any

from a2a_wire_pb import AgentCard, SecurityRequirement

from .. import cards
from .._content.files import open_text
from .._extras import needs_extra
from .._protojson.codec import to_dict
from .._protojson.problems import DecodeError, quote
from .._protojson.syntax import dump_json, parse_json
from ..cards._signing import protected_header
from .arguments import add_reading
from .check import problems_in
from .connecting import add_network, network_options
from .records import records
from .terminal import FAILED, OK, UsageError, say, with_command_hints

# A key from a file is a public key, so HMAC is never among these.
_ALGORITHMS = [f"{family}{bits}" for family in ("ES", "RS", "PS") for bits in (256, 384, 512)] + [
    "EdDSA"
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("location", metavar="URL_OR_FILE")
    add("--key", metavar="FILE", help="verify with this public key: PEM, a JWK or a JWK set")
    add(
        "--allow-stripped",
        action="store_true",
        help="accept signatures that leave out empty values",
    )
    add_network(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    data = (
        _fetch(args)
        if "://" in args.location
        else next(records(args.location, "json", args.max_bytes))[1]
    )
    problems = problems_in(
        data, argparse.Namespace(**vars(args), type=AgentCard, source="json", upgrade=True)
    )
    failed = any(problem.severity == "error" or args.strict for problem in problems)
    try:
        card = cards.from_json(
            data, validate=False, big_ints=args.big_ints, max_bytes=args.max_bytes
        )
    except DecodeError:
        pass  # the problems below say why
    else:
        for line in _describe(card):
            say(line.replace("\n", " "))  # or a description could forge the lines below it
        verified, verdict = _signatures(card, args)
        say(f"Signatures: {verdict}".replace("\n", " "))
        failed |= bool(args.key) and not verified
    say("Problems:" if problems else "Problems: none")
    for problem in problems:
        say(f"  {problem.severity}: {with_command_hints(str(problem))}")
    return FAILED if failed else OK


def _fetch(args: argparse.Namespace) -> bytes:
    from ..client import Client
    from .network import explaining_agent_errors

    with explaining_agent_errors(), Client(args.location, **network_options(args)) as client:
        data: Any = client._fetch_card(lambda tree, *_, **__: dump_json(tree))[0]
    return bytes(data)


def _describe(card: AgentCard) -> Iterator[str]:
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
    yield f"Security: {_needs(card.security_requirements) or 'nothing required'}"
    for name in sorted(card.security_schemes):
        for kind, settings in to_dict(card.security_schemes[name]).items():
            yield f"  {name}: {kind.removesuffix('SecurityScheme')} {dump_json(settings).decode()}"
    yield "Skills:"
    for skill in card.skills:
        needs = _needs(skill.security_requirements)
        yield f"  {skill.name} ({skill.id}): {skill.description}{needs and f'; needs {needs}'}"


def _needs(requirements: Any) -> str:
    def together(requirement: SecurityRequirement) -> str:
        schemes = sorted(
            (name, ", ".join(scopes.list)) for name, scopes in requirement.schemes.items()
        )
        return (
            " and ".join(f"{name} ({scopes})" if scopes else name for name, scopes in schemes)
            or "nothing"
        )

    return ", or ".join(map(together, requirements))


def _signatures(card: AgentCard, args: argparse.Namespace) -> tuple[bool, str]:
    if not card.signatures:
        return False, "none"
    if not args.key:
        return False, f"not verified (pass --key): {', '.join(map(_claim, card.signatures))}"
    try:
        kid = cards.verify(
            card, _load_keys(args.key), algorithms=_ALGORITHMS, allow_stripped=args.allow_stripped
        )
    except cards.SignatureError as error:
        return False, f"INVALID: {with_command_hints(str(error))}"
    return True, f"valid, by key {quote(kid)}"


def _claim(signature: Any) -> str:
    try:
        header = protected_header(signature)
    except ValueError:
        return "a malformed one"
    return f"{quote(str(header.get('alg')))} by key {quote(str(header.get('kid')))}"


def _load_keys(path: str) -> Any:
    with needs_extra("signing"):
        import jwt
    with open_text(path) as file:
        text = file.read().strip()
    if text.startswith("-----BEGIN"):
        return text
    try:
        obj = parse_json(text)
        return jwt.PyJWKSet.from_dict(obj) if "keys" in obj else jwt.PyJWK(obj)
    except (jwt.PyJWTError, AttributeError, TypeError, ValueError):
        raise UsageError(f"{path}: not a public key in PEM, nor a JWK or a JWK set") from None
