"""Finding the messages in an input file: in a document, in lines, after lengths, in envelopes."""

import argparse
import io
import itertools
import json
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec.json
from google.protobuf.message import Message

from .._codec.protojson import texts
from .._codec.protojson.codec import try_from_json
from .._codec.protojson.problems import DecodeError, Problem, Reason, Steps, problem_at, refusal
from .._codec.protojson.syntax import parse_json
from .._messages.files.jsonl import numbered_lines, on_line, rest_of
from .._messages.files.opening import open_binary, open_text
from ..bindings.errors import ProtocolError
from ..bindings.jsonrpc import open_envelope
from .arguments import read_options
from .terminal import UsageError

_LONG_FILE = 8 * 2**20
BINARY = ("binary", "delimited")
_NEEDS_TYPE = Reason("wrong_type", "this is no JSON-RPC envelope", "say what it is with --type")
_CARD_KEYS = {"skills", "capabilities", "supportedInterfaces"}
CARD_ADVICE = "`a2a-wire card FILE` checks a card of any version, as a client reads it"
_IS_A_CARD = Reason(
    "wrong_type",
    "this looks like an agent card",
    f"{CARD_ADVICE}; to go on here, pass --type AgentCard, and --upgrade unless it is v1.0",
)

Record = tuple[int | None, bytes]
"""A message's bytes, with its number if the input holds a series."""


def label(name: str) -> str:
    return "<stdin>" if name == "-" else name


def place(number: int | None, source: str | None) -> str:
    """What goes before a note on one record of a series."""
    return f"{'message' if source in BINARY else 'line'} {number}: " if number else ""


def is_named_as_lines(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))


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
    """Of a message over `max_bytes`, just enough is read for the codec to refuse it."""
    with open_input(name) as raw:
        if source in BINARY:
            with open_binary(raw) as file:
                if source == "binary":
                    yield None, file.read(max_bytes + 1)
                else:
                    yield from _delimited(file, max_bytes)
            return
        with open_text(raw) as text:
            if source == "jsonl" or (source is None and is_named_as_lines(name)):
                yield from numbered_lines(text, max_bytes)
            else:
                yield from _json(text, source, max_bytes)


def _json(text: IO[str], source: str | None, max_bytes: int) -> Iterator[Record]:
    """JSON Lines if the first line is a whole value, and otherwise one document."""
    lines = numbered_lines(text, max_bytes)
    number, first = next(lines, (1, b""))
    if source is None and len(first) <= max_bytes and _is_whole(first, max_bytes):
        yield number, first
        yield from lines
        return
    blank_lines = b"\n" * min(number - 1, max_bytes)  # so that errors have the file's line numbers
    rest = rest_of(text, max_bytes) if len(first) <= max_bytes else b""
    yield None, blank_lines + first + (rest and b"\n" + rest)


def _is_whole(line: bytes, max_bytes: int) -> bool:
    # The last brace of a document's first line may close an inner object, so it takes a parser.
    if not line.rstrip().endswith((b"}", b"]")):
        return False
    try:
        msgspec.json.decode(line, type=msgspec.Raw)  # the quick answer: it builds nothing
        return True
    except (ValueError, RecursionError):
        pass
    try:
        parse_json(line, max_bytes)
    except DecodeError as error:
        return error.problems[0].code != "cut_short"
    return True


def _delimited(file: IO[bytes], max_bytes: int) -> Iterator[Record]:
    """Protobuf's own reader of this format has no size limit, which is why it is not used."""
    for number in itertools.count(1):
        if not (first := file.read(1)):
            return
        size = _read_varint(first, file)
        if size is None:
            raise refusal(Reason("not_binary", f"message {number} has no valid length before it"))
        if size > max_bytes:
            reason = texts.too_large(max_bytes)
            raise refusal(reason._replace(message=f"message {number}: {reason.message}"))
        message = file.read(size)
        if len(message) < size:
            raise refusal(Reason("cut_short", f"message {number} is cut short"))
        yield number, message


def _read_varint(byte: bytes, file: IO[bytes]) -> int | None:
    """Seven bits a byte, the lowest first. The top bit is set on all bytes but the last."""
    size = 0
    for shift in range(0, 64, 7):
        size |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return size
        if not (byte := file.read(1)):
            break
    return None


def quick_reader(args: argparse.Namespace) -> Callable[[bytes], Message | None]:
    """For the usual record: a --type in v1.0 JSON with no problem. Any other gives None."""
    if args.type is None or args.upgrade or args.source in BINARY:
        return lambda data: None
    options = read_options(args) | {"strict": True, "validate": True}
    return partial(try_from_json, cls=args.type, **options)


class Content(NamedTuple):
    """The message in a record, and how to read it."""

    data: bytes
    cls: type[Message]
    may_be_v03: bool
    where: Steps = ()
    """Its place in the envelope, if it came in one."""

    def located(self, problems: Iterable[Problem]) -> list[Problem]:
        """The message's problems, with paths from the top of the record."""
        return [
            problem_at((*self.where, *p.location), Reason(p.code, p.message, p.hint), p.severity)
            for p in problems
        ]


def content_of(data: bytes, args: argparse.Namespace) -> Content:
    """A record is the message that --type names, or a JSON-RPC request or response around one."""
    cls = args.type
    is_plain = cls and (b'"jsonrpc"' not in data or "jsonrpc" in cls.DESCRIPTOR.fields_by_name)
    if args.source in BINARY and cls is None:
        raise UsageError("binary input does not say what it is; name that with --type")
    if is_plain or args.source in BINARY:
        return Content(data, cls, args.upgrade)
    tree = parse_json(data, args.max_bytes)
    try:
        inside = open_envelope(tree)
    except ProtocolError as error:  # the envelope is malformed, or holds the agent's error
        raise refusal(Reason("envelope", f"{type(error).__name__}: {error}")) from None
    if inside is None:
        if cls is None:
            is_card = isinstance(tree, dict) and not _CARD_KEYS.isdisjoint(tree)
            raise refusal(_IS_A_CARD if is_card else _NEEDS_TYPE)
        return Content(data, cls, args.upgrade)

    value, where, cls = inside.value, [inside.key], cls or inside.cls
    if cls is not inside.cls and inside.key == "params":
        held = f"the request holds a {inside.cls.__name__}, and not a {cls.__name__}"
        raise refusal(Reason("envelope", held, "leave out --type"))
    for field in inside.cls.DESCRIPTOR.fields:  # --type Task also finds the task in {"task": ...}
        is_payload = field.containing_oneof and field.message_type is cls.DESCRIPTOR
        if is_payload and isinstance(value, dict) and list(value) == [field.json_name]:
            value, where = value[field.json_name], [*where, field.json_name]
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
    return Content(text, cls, args.upgrade or inside.version == "0.3", tuple(where))


def explained(problems: list[Problem], record: Record, source: str | None) -> list[Problem]:
    """A record's problems, with the hint that the file may have been split the wrong way."""
    number, data = record
    if source in BINARY:
        return problems
    first = problems[0]
    is_list = data.lstrip().startswith(b"[") and not first.path
    if is_list and first.code in ("wrong_type", "cut_short"):
        hint = "for a list of messages, make JSON Lines of it with `jq -c '.[]'`"
    elif number:
        return on_line(DecodeError(problems), number, data).problems
    elif source is None and first.code in ("not_json", "extra_data") and b"}\n{" in data:
        hint = "if this is JSON Lines with a bad first line, pass --from jsonl"
    else:
        return problems
    return [first._replace(hint=hint), *problems[1:]]
