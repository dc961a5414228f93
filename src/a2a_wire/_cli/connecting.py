"""The options of the commands that reach an agent. Importing this does not load the client."""

import argparse
from typing import Any

from .arguments import count, read_options


def add_network(parser: argparse.ArgumentParser) -> None:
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
    add("--timeout", type=count, metavar="SECONDS", help="give up after this much silence")


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError("expected 'Name: value'")
    return name.strip(), value.strip()


def network_options(args: argparse.Namespace) -> dict[str, Any]:
    timeout = {"timeout": args.timeout} if args.timeout else {}
    return {"headers": dict(args.header), "trust": args.trust, **timeout, **read_options(args)}
