"""Noticing what `convert` drops.

Most messages have no warnings, and so lose nothing. Any other is read twice, with and without
keeping what is unknown, and the two results are compared. Unlike a list of warnings, that has no
cap on the number of fields, and runs at the transcoder's speed.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from google.protobuf.message import Message

from .._protojson import codec
from .._protojson.problems import DecodeError, Problem, Reason, Steps, problem_at
from .._protojson.syntax import parse_json
from ..v03 import upgrade
from .arguments import read_options
from .records import BINARY, place

_MAX_LISTED = 100
_UNKNOWN = Reason("unknown_field", "unknown here")


class Losses:
    """What has been dropped. A field counts as one, whatever its indexes and lines."""

    def __init__(self) -> None:
        self._first: dict[Steps, str] = {}
        self._counts: Counter[Steps] = Counter()
        self._unlisted = 0
        self.could_be_kept = False

    def __bool__(self) -> bool:
        return bool(self._first)

    def add(self, where: Steps, record: str, what: str = "") -> None:
        """Note the field at `where`, or else `what` was dropped from the message that is there."""
        kind = (*(step for step in where if isinstance(step, str)), what)
        if kind not in self._first:
            if len(self._first) == _MAX_LISTED:
                self._unlisted += 1
                return
            path = problem_at(where, _UNKNOWN).path
            self._first[kind] = f"{record}dropped {': '.join(filter(None, (path, what)))}"
        self._counts[kind] += 1

    def report(self) -> Iterator[str]:
        for kind, text in self._first.items():
            others = self._counts[kind] - 1
            yield f"{text} (and {others} more like it)" if others else text
        if self._unlisted:
            yield f"dropped {self._unlisted} more, which `a2a-wire check` lists"
        if self.could_be_kept:
            yield "--keep-unknown keeps fields and names that the type does not have"


class WatchfulReader:
    """Reads each record as the options say, and notes what the output will lack."""

    def __init__(self, args: argparse.Namespace, losses: Losses) -> None:
        self._args, self._losses = args, losses
        self._cls: type[Message] = args.type
        self._options = read_options(args)
        self._flawless = self._options | {"strict": True, "validate": True}
        self._keeping = self._options | {"keep_unknown": True, "strict": False}
        self.read: Callable[[bytes, int | None], Message] = (
            self._binary if args.source in BINARY else self._v03 if args.upgrade else self._json
        )

    def _json(self, data: bytes, number: int | None) -> Message:
        if not self._args.keep_unknown:
            message = codec.try_from_json(data, self._cls, **self._flawless)
            if message is not None:
                return message
        return self._read_twice(codec.from_json, data, number)

    def _v03(self, data: bytes, number: int | None) -> Message:
        def note(warnings: list[Problem]) -> None:
            for warning in warnings:
                self._note(warning.location, number, "" if warning.path else "further fields")

        tree = upgrade(parse_json(data, self._args.max_bytes), self._cls, self._options, note)
        return self._read_twice(codec.from_dict, tree, number)

    def _read_twice(self, read: Callable[..., Message], source: Any, number: int | None) -> Message:
        message = read(source, self._cls, **self._options)
        if self._args.keep_unknown:
            return message
        lost: Iterable[Steps] = ()
        try:
            whole = read(source, self._cls, **self._keeping)
        except DecodeError as error:  # an unknown field is past a limit, so cannot even be kept
            lost = [problem.location for problem in error.problems]
        else:
            if whole.ByteSize() != message.ByteSize():
                self._losses.could_be_kept = True
                lost = _differences(codec.to_dict(whole), codec.to_dict(message), ())
        for where in lost:
            self._note(where, number)
        return message

    def _binary(self, data: bytes, number: int | None) -> Message:
        """The binary form keeps its unknown fields, but JSON has no names for them."""
        message = codec.from_binary(data, self._cls, **self._options)
        if self._args.target not in BINARY:
            for problem in codec.check(message):
                if problem.code == "unknown_field" and "field number" in problem.message:
                    self._note(problem.location, number, f"an unknown field ({problem.message})")
        return message

    def _note(self, where: Steps, number: int | None, what: str = "") -> None:
        self._losses.add(where, place(number, self._args.source), what)


def _differences(whole: Any, rest: Any, where: Steps) -> Iterator[Steps]:
    """Where one JSON value has more than another, which is known to differ from it."""
    if isinstance(whole, dict) and isinstance(rest, dict):
        for key, value in whole.items():
            if key not in rest:
                yield (*where, key)
            elif value != rest[key]:
                yield from _differences(value, rest[key], (*where, key))
    elif isinstance(whole, list) and isinstance(rest, list) and len(whole) == len(rest):
        for index, (item, other) in enumerate(zip(whole, rest, strict=True)):
            if item != other:
                yield from _differences(item, other, (*where, index))
    else:
        yield where
