"""`a2a-wire schema`."""

import argparse

from .._protojson.json_schema import json_schema
from .._protojson.syntax import print_json
from .arguments import TYPE_HELP, message_type
from .terminal import OK, say_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("type", type=message_type, help=TYPE_HELP)


def run(args: argparse.Namespace) -> int:
    say_json(print_json(json_schema(args.type), 2))
    return OK
