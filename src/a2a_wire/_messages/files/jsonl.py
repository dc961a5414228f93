"""JSON Lines: one message a line."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import IO, Any

from google.protobuf import message as protobuf

from ..._codec.protojson.codec import Timespec, from_json, to_json_bytes
from ..._codec.protojson.problems import DecodeError, EncodeError, Reason, problem_at
from ..._codec.schema.options import ReadOptions, Unpack, settings_of
from ..._codec.schema.shapes import M
from .opening import PathOrFile, open_output, open_text

_UNFINISHED = Reason(
    "cut_short",
    "the line ends inside a value: it is cut short, or this is pretty-printed JSON, "
    "where JSON Lines has each message whole on one line",
)
_LINE_END_ROOM = 2  # a line at the limit is still read whole, with its CRLF


def read_jsonl(
    source: PathOrFile,
    cls: type[M],
    *,
    on_error: Callable[[DecodeError], object] | None = None,
    **options: Unpack[ReadOptions],
) -> Iterator[M]:
    """Yield a `cls` for each line of a JSON Lines file. Blank lines are skipped.

    `source` is a path or an open file, and may be gzip. It is opened when you start to iterate.

    A bad line raises a `DecodeError` that has its number in `line`. With `on_error`, that error is
    passed to it instead, and reading goes on. Damage that hides the rest of the file always raises.
    The other options are those of `from_json`; `max_bytes` limits each line, once decompressed.
    """
    max_bytes = settings_of(options).max_bytes
    with open_text(source) as file:
        for number, line in numbered_lines(file, max_bytes):
            try:
                message = from_json(line, cls, **options)
            except DecodeError as error:
                if on_error is None:
                    raise on_line(error, number, line) from None
                on_error(on_line(error, number, line))
            else:
                yield message


def numbered_lines(file: IO[str], max_bytes: int) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. Of one over `max_bytes`, just enough is kept to show that."""
    number, limit = 0, max_bytes + _LINE_END_ROOM
    try:
        while line := file.readline(limit):
            number += 1
            if not line.isspace() or len(line) > max_bytes:
                yield number, line.rstrip("\r\n").encode("utf-8", "surrogateescape")
            while len(line) > max_bytes and not line.endswith("\n"):
                line = file.readline(limit)
    except UnicodeError as error:
        raise _not_text(error, "at or after this line, the file", number + 1) from None
    except DecodeError as error:
        raise DecodeError(error.problems, number + 1) from None


def rest_of(file: IO[str], max_bytes: int) -> bytes:
    """What is left of a file, or if that is over `max_bytes`, just enough to show it."""
    try:
        return file.read(max_bytes + 1).encode("utf-8", "surrogateescape")
    except UnicodeError as error:
        raise _not_text(error, "the file", None) from None


def _not_text(error: UnicodeError, what: str, line: int | None) -> DecodeError:
    encoding = getattr(error, "encoding", "Unicode").upper()
    return DecodeError(
        [problem_at((), Reason("not_unicode", f"{what} is not {encoding} text"))], line
    )


def on_line(error: DecodeError, number: int, line: bytes) -> DecodeError:
    is_open = line.rstrip().endswith((b"{", b"[", b","))
    if is_open and error.problems[0].code == "cut_short":
        return DecodeError([problem_at((), _UNFINISHED)], number)
    return DecodeError(error.problems, number)


def write_jsonl(
    target: PathOrFile, messages: Iterable[protobuf.Message], *, timespec: Timespec = "auto"
) -> int:
    """Write each message as a line of ProtoJSON to a path or an open file, and return how many.

    A path that ends in `.gz` is compressed. A file at the path is replaced only when every message
    has been written. To append, pass an open file. A message that JSON cannot hold raises
    `EncodeError`. `timespec` is as in `to_json`.
    """
    opened = open_output(target) if isinstance(target, (str, os.PathLike)) else nullcontext(target)
    file: Any
    count = 0
    with opened as file:
        is_text = isinstance(file, io.TextIOBase) or hasattr(file, "encoding")
        for count, message in enumerate(messages, 1):
            try:
                line = to_json_bytes(message, timespec) + b"\n"
            except EncodeError as error:
                raise EncodeError(error.problems, count) from None
            file.write(line.decode() if is_text else line)
    return count
