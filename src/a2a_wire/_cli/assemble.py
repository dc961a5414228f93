"""`a2a-wire assemble`."""

import argparse
from collections.abc import Iterator

from .. import v03
from .._content.events import is_interrupted
from .._files.opening import open_text
from .._protojson.codec import to_json
from .._tasks.assembler import TaskAssembler
from ..bindings.errors import ProtocolError
from .arguments import add_indent, add_reading, read_options
from .hints import error_text
from .records import label, open_input
from .terminal import FAILED, OK, note, say_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", help="by default, standard input")
    add_indent(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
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
        if not (assembler.finished or is_interrupted(assembler.state)):
            failure = (
                "the stream stops before the task has ended or paused"
                if count
                else "there are no events"
            )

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
