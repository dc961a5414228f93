"""`a2a-wire convert`."""

import argparse
import sys
from collections.abc import Callable, Generator
from contextlib import closing, nullcontext
from typing import Any

from .. import v03
from .._content.files import open_output
from .._leaves.varints import delimited
from .._protojson.codec import to_binary, to_tree
from .._protojson.problems import DecodeError, EncodeError
from .._protojson.syntax import dump_json, print_json
from .arguments import FORMATS, add_indent, add_input, add_reading, read_options
from .records import BINARY, explained, label, reader_for, records
from .terminal import OK, UsageError, escape_json, with_command_hints


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", help="by default, standard input")
    add_input(parser)
    add(
        "--to",
        dest="target",
        choices=FORMATS,
        default="json",
        help="json and jsonl give one message a line",
    )
    add("--downgrade", action="store_true", help="write v0.3")
    add_indent(parser)
    add(
        "--timespec",
        choices=("auto", "milliseconds"),
        default="auto",
        help="the precision of timestamps",
    )
    add("-o", "--output", help="replace this file, once all has been converted")
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    to_stdout = args.output in (None, "-", "/dev/stdout")
    on_terminal = to_stdout and sys.stdout.isatty()
    if args.target in BINARY and (args.downgrade or args.indent or args.timespec != "auto"):
        raise UsageError("--downgrade, --indent and --timespec apply only to JSON")
    if args.target in BINARY and on_terminal:
        raise UsageError("binary output would garble the terminal; redirect it, or pass --output")
    if args.indent and (
        args.target == "jsonl" or (args.output or "").endswith((".jsonl", ".ndjson"))
    ):
        raise UsageError("JSON Lines cannot be indented")

    converted = _converted(args, _writer(args, on_terminal))
    with (
        closing(converted),
        nullcontext(sys.stdout.buffer) if to_stdout else open_output(args.output) as output,
    ):
        if args.target != "binary":
            for piece in converted:
                output.write(piece)
                if on_terminal:
                    output.flush()
            return OK
        first, second = next(converted, None), next(converted, None)
        if first is None or second is not None:
            raise UsageError(
                "--to binary holds exactly one message; for a series use --to delimited"
            )
        output.write(first)
    return OK


def _writer(args: argparse.Namespace, on_terminal: bool) -> Callable[[Any], bytes]:
    if args.target == "binary":
        return to_binary
    if args.target == "delimited":
        return lambda message: delimited(b"", to_binary(message))
    as_dict: Callable[..., Any]
    as_dict, timespec = v03.to_dict if args.downgrade else to_tree, args.timespec
    if not (args.indent or on_terminal):
        return lambda message: dump_json(as_dict(message, timespec=timespec)) + b"\n"
    return lambda message: (
        escape_json(print_json(as_dict(message, timespec=timespec), args.indent)).encode() + b"\n"
    )


def _converted(
    args: argparse.Namespace, write: Callable[[Any], bytes]
) -> Generator[bytes, None, None]:
    read, cls, options = reader_for(args), args.type, read_options(args)
    number, data = None, b""
    try:
        with closing(records(args.file, args.source, args.max_bytes)) as source:
            for number, data in source:
                yield write(read(data, cls, **options))
                number, data = None, b""  # an error from `source` says its own place
    except (DecodeError, EncodeError) as error:
        text = str(DecodeError(explained(error.problems, (number, data), args.source), error.line))
        if number:
            text = f"{'message' if args.source in BINARY else 'line'} {number}: {text}"
        raise ValueError(f"{label(args.file)}: {with_command_hints(text)}") from None
