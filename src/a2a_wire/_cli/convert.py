"""`a2a-wire convert`, and `assemble`, which converts a recorded stream into its task."""

import argparse
import os
import stat
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from typing import IO

from google.protobuf.message import Message

from .. import TaskAssembler, is_interrupted, v03
from .._codec.protojson.codec import to_binary, to_json, to_json_bytes
from .._codec.protojson.problems import DecodeError, EncodeError
from .._codec.protojson.syntax import dump_json, indented
from .._messages.files.opening import is_replaced, open_output, open_text
from ..bindings.errors import ProtocolError
from .arguments import FORMATS, add_indent, add_input, add_reading, read_options
from .losses import LossTrackingReader
from .records import BINARY, explained, is_named_as_lines, label, open_input, place, records
from .terminal import FAILED, OK, UsageError, error_text, escape_json, note, say_json


def add_convert_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", help="by default, standard input")
    add_input(parser)
    add("--to", dest="target", choices=FORMATS, default="json", help="JSON has a line a message")
    add("--downgrade", action="store_true", help="write v0.3")
    add_indent(parser)
    add("--timespec", choices=("auto", "milliseconds"), default="auto", help="of timestamps")
    add("-o", "--output", help="replace this file, once all has been converted")
    add("--force", action="store_true", help="replace the input even if fields are dropped")
    add_reading(parser)


def run_convert(args: argparse.Namespace) -> int:
    to_stdout = args.output in (None, "-")
    with nullcontext(sys.stdout.buffer) if to_stdout else open_output(args.output) as output:
        on_terminal = output.isatty()
        is_new_file = not to_stdout and is_replaced(args.output)
        _refuse_misuse(args, on_terminal)
        if not is_new_file and _is_input(args.file, output):
            raise UsageError(f"{label(args.file)} is also the output; use --output to replace it")

        reader = LossTrackingReader(args)
        with closing(_converted(args, reader, on_terminal)) as converted:
            try:
                for piece in _only_one(converted) if args.target == "binary" else converted:
                    output.write(piece)
                    if on_terminal:
                        output.flush()
            finally:
                for line in reader.report():
                    note(f"{label(args.file)}: {line}")
        if (
            reader.has_dropped
            and is_new_file
            and not args.force
            and _is_input(args.file, args.output)
        ):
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


def _written(message: Message, args: argparse.Namespace, on_terminal: bool) -> bytes:
    if args.target in BINARY:
        data = to_binary(message)
        return data if args.target == "binary" else _varint(len(data)) + data
    if args.downgrade:
        data = dump_json(v03.to_dict(message, timespec=args.timespec))
    else:
        data = to_json_bytes(message, args.timespec)
    if args.indent or on_terminal:
        data = escape_json(indented(data, args.indent)).encode()
    return data + b"\n"


def _varint(number: int) -> bytes:
    rest, low_bits = divmod(number, 0x80)
    return bytes([0x80 | low_bits]) + _varint(rest) if rest else bytes([low_bits])


def _converted(
    args: argparse.Namespace, reader: LossTrackingReader, on_terminal: bool
) -> Generator[bytes, None, None]:
    number, data = None, b""
    try:
        with closing(records(args.file, args.source, args.max_bytes)) as source:
            for number, data in source:
                yield _written(reader.read(data, number), args, on_terminal)
                number, data = None, b""  # an error from `source` says its own place
    except (DecodeError, EncodeError) as error:
        problems = explained(error.problems, (number, data), args.source)
        text = error_text(DecodeError(problems, error.line))
        raise ValueError(f"{label(args.file)}: {place(number, args.source)}{text}") from None


def add_assemble_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", help="by default, standard input")
    add_indent(parser)
    add_reading(parser)


def run_assemble(args: argparse.Namespace) -> int:
    assembler, count, failure = TaskAssembler(), 0, ""
    try:
        for event in v03.read_stream(_chunks(args.file), **read_options(args)):
            assembler.apply(event)
            count += 1
    except ProtocolError as error:
        failure = f"event {count + 1}: {type(error).__name__}: {error}"
    except ValueError as error:
        failure = f"event {count + 1}: {error_text(error)}"
    else:
        if not count:
            failure = "there are no events"
        elif not (assembler.finished or is_interrupted(assembler.state)):
            failure = "the stream stops before the task has ended or been interrupted"

    # What came before a failure is still worth having.
    if result := assembler.task or assembler.message:
        say_json(to_json(result, indent=args.indent))
    if failure:
        note(f"a2a-wire: {label(args.file)}: {failure}")
    return FAILED if failure else OK


def _chunks(name: str) -> Iterator[bytes]:
    with open_input(name) as file, open_text(file) as text:
        while chunk := text.read(2**16):
            yield chunk.encode("utf-8", "surrogateescape")
    yield b"\n\n"  # editors trim the last blank line, and JSON shows for itself if it was cut
