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

from .._codec.protojson import codec
from .._codec.protojson.problems import DecodeError, Problem, Reason, Steps, problem_at
from .._codec.protojson.syntax import parse_json
from .._v03 import upgrade
from .arguments import read_options
from .records import BINARY, Content, content_of, place, quick_reader

_MAX_LISTED = 100


class LossTrackingReader:
    """Reads each record as the options say, and notes what the output will lack.

    A field counts as one loss, whatever its indexes and lines.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._options = args, read_options(args)
        self._read_quickly = quick_reader(args)
        self._keeping = self._options | {"keep_unknown": True, "strict": False}
        self._number: int | None = None  # of the record that is being read
        self._first: dict[Steps, str] = {}
        self._counts: Counter[Steps] = Counter()
        self._unlisted = 0
        self._could_be_kept = False

    @property
    def has_dropped(self) -> bool:
        return bool(self._first)

    def read(self, data: bytes, number: int | None) -> Message:
        if (message := self._read_quickly(data)) is not None:
            return message
        self._number, content = number, content_of(data, self._args)
        try:
            message = self._binary(content) if self._args.source in BINARY else self._json(content)
        except DecodeError as error:
            raise DecodeError(content.located(error.problems)) from None
        if content.where:
            self._note((), "the JSON-RPC envelope")
        return message

    def _json(self, content: Content) -> Message:
        def note(warnings: list[Problem]) -> None:
            for warning in content.located(warnings):
                is_summary = warning.code == "too_many_problems"
                self._note(warning.location, "further fields" if is_summary else "")

        if content.may_be_v03:
            tree = parse_json(content.data, self._args.max_bytes)
            tree = upgrade(tree, content.cls, self._options, note)
            return self._read_twice(codec.from_dict, tree, content)
        return self._read_twice(codec.from_json, content.data, content)

    def _read_twice(self, read: Callable[..., Message], source: Any, content: Content) -> Message:
        message = read(source, content.cls, **self._options)
        if self._args.keep_unknown:
            return message
        lost: Iterable[Steps] = ()
        try:
            whole = read(source, content.cls, **self._keeping)
        except DecodeError as error:  # an unknown field is past a limit, so cannot even be kept
            lost = [problem.location for problem in error.problems]
        else:
            if whole.ByteSize() != message.ByteSize():
                self._could_be_kept = True
                lost = _differences(codec.to_dict(whole), codec.to_dict(message), ())
        for where in lost:
            self._note((*content.where, *where))
        return message

    def _binary(self, content: Content) -> Message:
        """The binary form keeps its unknown fields, but JSON has no names for them."""
        message = codec.from_binary(content.data, content.cls, **self._options)
        if self._args.target not in BINARY:
            for problem in codec.check(message):
                # A field that was kept from JSON has the same code, but a name.
                if "field number" in problem.message or problem.code == "too_many_problems":
                    self._note(problem.location, f"an unknown field ({problem.message})")
        return message

    def _note(self, where: Steps, what: str = "") -> None:
        """Count one loss: the field at `where`, or with `what`, something of the message there."""
        kind = (*(step for step in where if isinstance(step, str)), what)
        if kind not in self._first:
            if len(self._first) == _MAX_LISTED:
                self._unlisted += 1
                return
            name = ": ".join(filter(None, (problem_at(where, Reason("", "")).path, what)))
            self._first[kind] = f"{place(self._number, self._args.source)}dropped {name}"
        self._counts[kind] += 1

    def report(self) -> Iterator[str]:
        for kind, text in self._first.items():
            others = self._counts[kind] - 1
            yield f"{text} (and {others} more like it)" if others else text
        if self._unlisted:
            yield f"dropped {self._unlisted} more, which `a2a-wire check` lists"
        if self._could_be_kept:
            yield "--keep-unknown keeps fields and names that the type does not have"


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
