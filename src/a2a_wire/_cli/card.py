"""`a2a-wire card`."""

import argparse
from collections.abc import Iterable, Iterator

from a2a_wire_pb import AgentCard, SecurityRequirement

from .._protojson.codec import ReadOptions, to_dict
from .._protojson.problems import DecodeError
from .._protojson.syntax import dump_json
from ..cards._reading import read_leniently
from . import card_signatures
from .arguments import add_reading
from .connecting import add_network
from .hints import problem_text
from .records import records
from .terminal import FAILED, OK, say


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
    options = ReadOptions(
        validate=args.validate,
        big_ints=args.big_ints,
        max_bytes=args.max_bytes,
        keep_unknown=args.keep_unknown,
    )
    failed = False
    try:
        card, problems, is_security_clear = read_leniently(data, options)
    except DecodeError as error:
        problems = error.problems
    else:
        passed, verdict = card_signatures.report(card, data, options, args)
        failed = not passed
        for line in (*_describe(card, is_security_clear), *verdict):
            say(line.replace("\n", " "))  # or a description could forge the lines below it
    say("Problems:" if problems else "Problems: none")
    for problem in problems:
        say(f"  {problem.severity}: {problem_text(problem)}")
    failed |= any(problem.severity == "error" or args.strict for problem in problems)
    return FAILED if failed else OK


def _fetch(args: argparse.Namespace) -> bytes:
    from .network import fetch_card  # needs the client extra, which a file does not

    return fetch_card(args)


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
    if is_security_clear:
        yield f"Security: {_needs(card.security_requirements) or 'nothing required'}"
    else:
        yield "Security: not understood"
    for name in sorted(card.security_schemes):
        for kind, settings in to_dict(card.security_schemes[name]).items():
            yield f"  {name}: {kind.removesuffix('SecurityScheme')} {dump_json(settings).decode()}"
    yield "Skills:"
    for skill in card.skills:
        needs = _needs(skill.security_requirements)
        yield f"  {skill.name} ({skill.id}): {skill.description}{needs and f'; needs {needs}'}"


def _needs(requirements: Iterable[SecurityRequirement]) -> str:
    def together(requirement: SecurityRequirement) -> str:
        schemes = sorted(
            (name, ", ".join(scopes.list)) for name, scopes in requirement.schemes.items()
        )
        return (
            " and ".join(f"{name} ({scopes})" if scopes else name for name, scopes in schemes)
            or "nothing"
        )

    return ", or ".join(map(together, requirements))
