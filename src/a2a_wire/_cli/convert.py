"""`a2a-wire convert`."""

import argparse
import os
import stat
import sys
from collections.abc import Callable, Generator
from contextlib import closing, nullcontext
from typing import IO

from google.protobuf.message import Message

from .. import v03
from .._files.opening import is_replaced, open_output
from .._protojson.codec import to_binary, to_json_bytes
from .._protojson.problems import DecodeError, EncodeError
from .._protojson.syntax import dump_json, indented
from . import delimited
from .arguments import FORMATS, add_indent, add_input, add_reading
from .hints import error_text
from .losses import Losses, WatchfulReader
from .records import BINARY, explained, is_named_as_lines, label, place, records
from .terminal import OK, UsageError, escape_json, note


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
    add("--force", action="store_true", help="replace the input even if fields are dropped")
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    to_stdout = args.output in (None, "-")
    with nullcontext(sys.stdout.buffer) if to_stdout else open_output(args.output) as output:
        on_terminal = output.isatty()
        is_new_file = not to_stdout and is_replaced(args.output)
        _refuse_misuse(args, on_terminal)
        if not is_new_file and _is_input(args.file, output):
            raise UsageError(f"{label(args.file)} is also the output; use --output to replace it")

        losses = Losses()
        with closing(_converted(args, _writer(args, on_terminal), losses)) as converted:
            try:
                for piece in _only_one(converted) if args.target == "binary" else converted:
                    output.write(piece)
                    if on_terminal:
                        output.flush()
            finally:
                for line in losses.report():
                    note(f"{label(args.file)}: {line}")
        if losses and is_new_file and not args.force and _is_input(args.file, args.output):
            raise ValueError(
                f"{args.output} is left as it was, because it holds the only copy of what would be "
                "dropped; check --type, write to another file, or pass --force"
            )
    return OK


def _refuse_misuse(args: argparse.Namespace, on_terminal: bool) -> None:
    if args.target in BINARY and (args.downgrade or args.indent or args.timespec != "auto"):
        raise UsageError("--downgrade, --indent and --timespec apply only to JSON")
    if args.target in BINARY and on_terminal:
        raise UsageError("binary output would garble the terminal; redirect it, or pass --output")
    if args.indent and (args.target == "jsonl" or is_named_as_lines(args.output or "")):
        raise UsageError("JSON Lines cannot be indented")


def _is_input(name: str, output: str | IO[bytes]) -> bool:
    """Whether the output is the very file that is read, under any name."""
    try:
        read = os.stat(sys.stdin.fileno() if name == "-" and sys.stdin else name)  # noqa: PTH116
        written = os.stat(output if isinstance(output, str) else output.fileno())  # noqa: PTH116
    except OSError:  # a file is missing, or a stream is not a file
        return False
    return stat.S_ISREG(read.st_mode) and os.path.samestat(read, written)


def _only_one(pieces: Generator[bytes, None, None]) -> list[bytes]:
    first, second = next(pieces, None), next(pieces, None)
    if first is None or second is not None:
        raise UsageError("--to binary holds exactly one message; for a series use --to delimited")
    return [first]


def _writer(args: argparse.Namespace, on_terminal: bool) -> Callable[[Message], bytes]:
    if args.target == "binary":
        return to_binary
    if args.target == "delimited":
        return lambda message: delimited.with_length(to_binary(message))
    downgrade, timespec, indent = args.downgrade, args.timespec, args.indent

    def as_json(message: Message) -> bytes:
        if downgrade:
            text = dump_json(v03.to_dict(message, timespec=timespec))
        else:
            text = to_json_bytes(message, timespec)
        if indent or on_terminal:
            text = escape_json(indented(text, indent)).encode()
        return text + b"\n"

    return as_json


def _converted(
    args: argparse.Namespace, write: Callable[[Message], bytes], losses: Losses
) -> Generator[bytes, None, None]:
    read = WatchfulReader(args, losses).read
    number, data = None, b""
    try:
        with closing(records(args.file, args.source, args.max_bytes)) as source:
            for number, data in source:
                yield write(read(data, number))
                number, data = None, b""  # an error from `source` says its own place
    except (DecodeError, EncodeError) as error:
        problems = explained(error.problems, (number, data), args.source)
        text = error_text(DecodeError(problems, error.line))
        raise ValueError(f"{label(args.file)}: {place(number, args.source)}{text}") from None
