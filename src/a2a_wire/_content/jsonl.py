"""JSON Lines: one message a line."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import IO, TYPE_CHECKING, Any

from google.protobuf import message as protobuf

from .._protojson.codec import ReadOptions, Timespec, from_json, to_tree
from .._protojson.problems import DecodeError, EncodeError, problem_at
from .._protojson.syntax import MAX_BYTES, dump_json
from .._protojson.wrapper import M
from .files import File, open_output, open_text

if TYPE_CHECKING:
    from typing_extensions import Unpack

_UNFINISHED = (
    "the line ends inside a value: it is cut short, or this is pretty-printed JSON, "
    "where JSON Lines has each message whole on one line"
)


def read_jsonl(source: File, cls: type[M], **options: Unpack[ReadOptions]) -> Iterator[M]:
    """Read a path or an open file lazily. Blank lines are skipped; `max_bytes` limits each line.

    A bad line raises a `DecodeError` that has its number in `line`.
    """
    with open_text(source) as file:
        for number, line in numbered_lines(file, options.get("max_bytes", MAX_BYTES)):
            try:
                message = from_json(line, cls, **options)
            except DecodeError as error:
                raise on_line(error, number, line) from None
            yield message


def numbered_lines(file: IO[str], max_bytes: int) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. Of one over `max_bytes`, just enough is kept to show that."""
    number = 0
    try:
        while line := file.readline(max_bytes + 2):
            number += 1
            if not line.isspace() or len(line) > max_bytes:
                yield number, line.rstrip("\r\n").encode("utf-8", "surrogateescape")
            while len(line) > max_bytes and not line.endswith("\n"):
                line = file.readline(max_bytes + 2)
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "Unicode").upper()
        problem = problem_at((), f"at or after this line, the file is not {encoding} text")
        raise DecodeError([problem], number + 1) from None


def on_line(error: DecodeError, number: int, line: bytes) -> DecodeError:
    is_unfinished = line.rstrip().endswith((b"{", b"[", b",")) and "cut short" in str(error)
    return DecodeError([problem_at((), _UNFINISHED)] if is_unfinished else error.problems, number)


def write_jsonl(
    target: File, messages: Iterable[protobuf.Message], *, timespec: Timespec = "auto"
) -> int:
    """Write to a path or an open file, and return the number of lines.

    A path is replaced only when every message has been written. To append, pass an open file.
    """
    opened = open_output(target) if isinstance(target, (str, os.PathLike)) else nullcontext(target)
    file: Any
    count = 0
    with opened as file:
        is_text = isinstance(file, io.TextIOBase) or hasattr(file, "encoding")
        for count, message in enumerate(messages, 1):
            try:
                line = dump_json(to_tree(message, timespec)) + b"\n"
            except EncodeError as error:
                raise EncodeError(error.problems, count) from None
            file.write(line.decode() if is_text else line)
    return count
