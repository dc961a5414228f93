"""Splitting an input file into its messages."""

import argparse
import io
import itertools
import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import jiter

from .. import v03
from .._content.files import open_text
from .._content.jsonl import numbered_lines, on_line
from .._leaves.varints import read_varint_from
from .._protojson import texts
from .._protojson.codec import from_binary, from_json
from .._protojson.problems import DecodeError, Problem, refusal
from .terminal import UsageError

_LONG_FILE = 8 * 2**20
BINARY = ("binary", "delimited")

Record = tuple[int | None, bytes]
"""A message's bytes, with its number if the input holds a series."""


def label(name: str) -> str:
    return "<stdin>" if name == "-" else name


def reader_for(args: argparse.Namespace) -> Callable[..., Any]:
    return from_binary if args.source in BINARY else v03.from_json if args.upgrade else from_json


@contextmanager
def open_input(name: str) -> Iterator[IO[bytes]]:
    """A file or standard input. A long file shows a progress bar on a terminal."""
    if name == "-" and sys.stdin is None:
        raise UsageError("standard input is closed")
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
        if (
            sys.stderr.isatty()
            and file.seekable()
            and (size := os.fstat(file.fileno()).st_size) > _LONG_FILE
        ):
            from tqdm import tqdm

            bar = stack.enter_context(tqdm(total=size, unit="B", unit_scale=True, leave=False))
            file = io.BufferedReader(_Reporting(file, bar.update), 2**18)
        yield file


class _Reporting(io.RawIOBase):
    def __init__(self, file: Any, report: Callable[[int], object]) -> None:
        self._file, self._report = file, report

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._report(count)
        return count


def records(name: str, source: str | None, max_bytes: int) -> Generator[Record, None, None]:
    with open_input(name) as file:
        if source == "binary":
            yield None, file.read(max_bytes + 1)
        elif source == "delimited":
            yield from _delimited(file, max_bytes)
        else:
            is_lines = source == "jsonl" or (
                not source and name.lower().endswith((".jsonl", ".ndjson"))
            )
            with open_text(file) as text:
                yield from (
                    numbered_lines(text, max_bytes) if is_lines else _json(text, source, max_bytes)
                )


def _json(text: IO[str], source: str | None, max_bytes: int) -> Iterator[Record]:
    """JSON Lines if the first line is a whole value, and otherwise one document."""
    lines = numbered_lines(text, max_bytes)
    first = next(lines, (1, b""))
    if source is None and _is_whole(first[1]):
        yield first
        yield from lines
        return
    document, last = bytearray(), 1
    for number, line in itertools.chain([first], lines):
        document += b"\n" * (number - last) + line
        last = number
        if len(document) > max_bytes:
            break
    yield None, bytes(document)


def _is_whole(line: bytes) -> bool:
    # The last brace of a document's first line may close an inner object, so parse, but leniently.
    if not line.rstrip().endswith((b"}", b"]")):
        return False
    try:
        jiter.from_json(line, cache_mode="keys")
    except ValueError as error:
        return not str(error).startswith("EOF")
    return True


def _delimited(file: IO[bytes], max_bytes: int) -> Iterator[Record]:
    for number in itertools.count(1):
        try:
            size = read_varint_from(file)
        except ValueError:
            raise refusal(f"message {number} has no valid length before it") from None
        if size is None:
            return
        if size > max_bytes:
            raise refusal(f"message {number}: {texts.too_large(max_bytes)}")
        data = file.read(size)
        if len(data) < size:
            raise refusal(f"message {number} is cut short")
        yield number, data


def explained(problems: list[Problem], record: Record, source: str | None) -> list[Problem]:
    """A record's problems, with the hint that the file may have been split the wrong way."""
    number, data = record
    if source in BINARY:
        return problems
    if number:
        return on_line(DecodeError(problems), number, data).problems
    if source is None and not problems[0].path and b"}\n{" in data:
        hint = "; if this is JSON Lines with a bad first line, pass --from jsonl"
        return [problems[0]._replace(message=problems[0].message + hint), *problems[1:]]
    return problems
