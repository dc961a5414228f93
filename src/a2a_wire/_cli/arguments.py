"""The command's options."""

import argparse
from typing import Any

import a2a_wire_pb

from .._protojson import texts
from .._protojson.codec import ReadOptions
from .._protojson.syntax import MAX_BYTES

_TYPES = {name: cls for name, cls in vars(a2a_wire_pb).items() if isinstance(cls, type)}
FORMATS = ("json", "jsonl", "binary", "delimited")


def _message_type(name: str) -> type:
    if name not in _TYPES:
        hint = (
            texts.did_you_mean(name, _TYPES) or "; try Message, Task, StreamResponse or AgentCard"
        )
        raise argparse.ArgumentTypeError(f"there is no message type {name!r}{hint}")
    return _TYPES[name]


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 2**31):
        raise argparse.ArgumentTypeError(
            f"expected a whole number above 0 and below 2**31, not {text!r}"
        )
    return int(text)


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError("expected 'Name: value'")
    return name.strip(), value.strip()


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        validate=args.validate, strict=args.strict, big_ints=args.big_ints, max_bytes=args.max_bytes
    )


def network_options(args: argparse.Namespace) -> dict[str, Any]:
    timeout = {"timeout": args.timeout} if args.timeout else {}
    return {"headers": dict(args.header), "trust": args.trust, **timeout, **read_options(args)}


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--strict", action="store_true", help="treat warnings as errors")
    add(
        "--no-validate", dest="validate", action="store_false", help="allow missing required fields"
    )
    add("--big-ints", choices=("refuse", "string", "round"), default="refuse",
        help="what becomes of an integer that a double would change (default: refuse)")  # fmt: skip
    add(
        "--max-bytes",
        type=_count,
        default=MAX_BYTES,
        metavar="N",
        help="the limit on one message (default: 64 MiB)",
    )


def _add_input(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-t", "--type", type=_message_type, required=True, help="a message type, such as Task")
    add(
        "--from",
        dest="source",
        choices=FORMATS,
        help="by default JSON or JSON Lines, as the input shows",
    )
    add("--upgrade", action="store_true", help="also read v0.3, and cards in the SDKs' own forms")


def _add_network(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("connecting").add_argument
    add(
        "-H",
        "--header",
        type=_header,
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="send this header",
    )
    add(
        "--trust",
        action="append",
        default=[],
        metavar="HOST",
        help="follow a card or a redirect to this host too",
    )
    add("--timeout", type=_count, metavar="SECONDS", help="give up after this much silence")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="a2a-wire", description="Convert, check and send A2A data."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, *groups: Any) -> Any:
        subparser = commands.add_parser(name, help=summary, description=summary)
        for add_group in groups:
            add_group(subparser)
        return subparser.add_argument

    add = command(
        "convert",
        "print canonical ProtoJSON, or change format or version",
        _add_input,
        _add_reading,
    )
    add("file", nargs="?", default="-", help="by default, standard input")
    add(
        "--to",
        dest="target",
        choices=FORMATS,
        default="json",
        help="json and jsonl give one message a line",
    )
    add("--downgrade", action="store_true", help="write v0.3")
    add("--indent", type=int, choices=range(1, 9), metavar="N", help="pretty-print")
    add(
        "--timespec",
        choices=("auto", "milliseconds"),
        default="auto",
        help="the precision of timestamps",
    )
    add("-o", "--output", help="replace this file, once all has been converted")

    add = command(
        "check", "list problems; exit with 1 if there are errors", _add_input, _add_reading
    )
    add("files", nargs="*", default=["-"], metavar="file", help="by default, standard input")
    add("--format", choices=("text", "json"), default="text", help="json gives one object a line")

    add = command("schema", "print a message type's JSON Schema")
    add("type", type=_message_type, help="a message type, such as Task")

    add = command("assemble", "turn a recorded SSE stream into its task", _add_reading)
    add("file", nargs="?", default="-", help="by default, standard input")
    add("--indent", type=int, choices=range(1, 9), metavar="N", help="pretty-print")

    add = command(
        "send", "send a message and print the answer as it streams", _add_network, _add_reading
    )
    add("url", help="the agent's base URL, or that of its card")
    add("text", help="what to say; - reads standard input")
    add("-f", "--file", action="append", default=[], help="attach this file")
    add("--save", default=".", metavar="DIR", help="where returned files go (default: here)")
    add("--task", default="", metavar="ID", help="continue this task")
    add("--context", default="", metavar="ID", help="continue this conversation")
    add(
        "--binding",
        choices=("JSONRPC", "HTTP+JSON", "GRPC"),
        help="by default, the card's preference",
    )
    add("--extension", action="append", default=[], metavar="URI", help="use this extension")
    add("--no-v03", dest="allow_v03", action="store_false", help="refuse to speak v0.3")

    add = command(
        "card", "show an agent card, its problems and its signatures", _add_network, _add_reading
    )
    add("location", metavar="URL_OR_FILE")
    add("--key", metavar="FILE", help="verify with this public key: PEM, a JWK or a JWK set")
    add(
        "--allow-stripped",
        action="store_true",
        help="accept signatures that leave out empty values",
    )
    return parser
