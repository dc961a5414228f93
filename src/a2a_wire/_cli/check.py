"""`a2a-wire check`, and `schema`, which gives the same rules to other tools."""

import argparse
from collections.abc import Iterator

from .. import AgentCard, v03
from .._codec.protojson.codec import check, from_binary
from .._codec.protojson.json_schema import json_schema
from .._codec.protojson.problems import DecodeError, Problem
from .._codec.protojson.syntax import print_json
from .arguments import TYPE_HELP, add_input, add_reading, message_type, read_options
from .records import BINARY, CARD_ADVICE, content_of, explained, label, quick_reader, records
from .terminal import FAILED, MISUSED, OK, note, say, say_json, with_command_hint


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=["-"], metavar="file", help="by default, standard input")
    add_input(parser)
    add("--format", choices=("text", "json"), default="text", help="json gives one object a line")
    add_reading(parser)


def run_check(args: argparse.Namespace) -> int:
    status = OK
    for name in args.files:
        counts, is_empty = {"error": 0, "warning": 0}, True
        try:
            for number, problems in _problems_by_record(name, args):
                is_empty = False
                for problem in problems:
                    counts[problem.severity] += 1
                    _report(label(name), number, problem, args.format)
        except OSError as error:
            if error.filename is None:  # it is the output that failed
                raise
            note(f"a2a-wire: {name}: {error.strerror}")
            status = MISUSED
            continue
        if counts["error"] or (args.strict and counts["warning"]):
            status = max(status, FAILED)
        if args.format == "text":
            tally = [
                f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count
            ]
            note(f"{label(name)}: {', '.join(tally) or ('no messages' if is_empty else 'ok')}")
            if counts["error"] and args.type is AgentCard and args.source not in BINARY:
                note(CARD_ADVICE)
    return status


def _problems_by_record(
    name: str, args: argparse.Namespace
) -> Iterator[tuple[int | None, list[Problem]]]:
    read_quickly = quick_reader(args)
    try:
        for at, (number, data) in enumerate(records(name, args.source, args.max_bytes)):
            problems = _problems_in(data, args) if read_quickly(data) is None else []
            yield number, problems and explained(problems, (number, data), args.source)
            if problems and at == 0 and data.strip() in (b"{", b"["):
                return  # the file is pretty-printed, so each further line would fail too
    except DecodeError as error:
        yield error.line, error.problems


def _problems_in(data: bytes, args: argparse.Namespace) -> list[Problem]:
    try:
        content = content_of(data, args)
        if args.source in BINARY:
            message = from_binary(data, content.cls, validate=False, max_bytes=args.max_bytes)
            return check(message, **read_options(args))
    except DecodeError as error:
        return error.problems
    find = v03.check if content.may_be_v03 else check
    return content.located(find(content.data, content.cls, **read_options(args)))


def _report(name: str, number: int | None, problem: Problem, style: str) -> None:
    if style == "json":
        fields = {
            "file": name.encode(errors="replace").decode(),
            "line": number,
            "path": problem.path,
            "severity": problem.severity,
            "code": problem.code,
            "message": problem.message,
            "hint": with_command_hint(problem).hint,
        }
        say_json(print_json(fields, None))
    else:
        place = f"{name}:{number}" if number else name
        say(f"{place}: {problem.severity}: {with_command_hint(problem)}")


def add_schema_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("type", type=message_type, help=TYPE_HELP)


def run_schema(args: argparse.Namespace) -> int:
    say_json(print_json(json_schema(args.type), 2))
    return OK
