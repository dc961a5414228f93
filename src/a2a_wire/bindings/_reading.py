"""How a body, its params or one event becomes a message, under the caller's options.

There are two ways. `quickly` hands the bytes to the codec, and gives up at anything unusual. The
callers then parse the JSON, look for an error or a fault in the envelope, and use `from_tree`,
which has the last word.
"""

import logging
from collections.abc import Iterable
from typing import Any

from a2a_wire_pb import StreamResponse

from .._content.events import RESPONSES
from .._protojson import codec
from .._protojson.codec import ReadOptions
from .._protojson.data import BigInts
from .._protojson.problems import DecodeError, Problem
from .._protojson.syntax import MAX_BYTES
from .._protojson.wrapper import M
from .._schema.shapes import shape_of
from ..v03 import upgrade
from . import _tolerance

log = logging.getLogger("a2a_wire")

_MAX_LOGGED = 20  # kinds of fault, for one answer or one stream
# Listing an event's faults costs ten times as much as reading it. So that stops for a kind of event
# once this many of them have had only faults that were logged already.
_MAX_REPEATS = 3

_EVENT = shape_of(StreamResponse.DESCRIPTOR)
# Any of these marks a known event in the wrong wrapping, which must not pass for a newer kind.
_FAMILIAR_KEYS = {"kind", "jsonrpc", "result"} | {
    key
    for payload in _EVENT.fields
    for key, field in payload.shape.by_key.items()
    if field.required
}


def is_of_newer_kind(obj: Any) -> bool:
    """Whether this looks like a response whose payload a later version of A2A has added."""
    return (
        isinstance(obj, dict)
        and _FAMILIAR_KEYS.isdisjoint(obj)
        and all(field.value_in(obj) is None for field in _EVENT.fields)
        and any(isinstance(value, dict) for value in obj.values())
    )


class Reading:
    """The options for one request, one answer or one stream."""

    def __init__(
        self,
        validate: bool = True,
        strict: bool = False,
        big_ints: BigInts = "refuse",
        max_bytes: int = MAX_BYTES,
        keep_unknown: bool = False,
        *,
        allow_v03: bool = False,
        tolerant: bool = False,
    ) -> None:
        self.options: ReadOptions = {
            "validate": validate,
            "strict": strict,
            "big_ints": big_ints,
            "max_bytes": max_bytes,
            "keep_unknown": keep_unknown,
        }
        self.strict = strict
        self.max_bytes = max_bytes
        self.tolerant = tolerant and not strict
        self.translates = allow_v03 or self.tolerant
        self._is_for_caller = tolerant
        self._repeats: dict[str | None, int] = {}  # by the kind of event
        self._unexamined: set[str | None] = set()  # kinds
        self._logged: set[tuple[str | int, ...]] = set()

    def quickly(self, data: bytes, cls: type[M]) -> M | None:
        """The message, if the JSON is v1.0 to the letter.

        Such JSON means the same under all options. It has no unknown key, so it cannot be an
        error in place of a result, and it holds nothing of v0.3. An update whose faults are
        no longer logged may also lack required fields.
        """
        limit = self.max_bytes
        if self._unexamined:
            event = codec.try_from_json(data, cls, validate=False, strict=True, max_bytes=limit)
            if _kind_of(event) in self._unexamined and _tolerance.is_whole_update(event):
                return event
        return codec.try_from_json(data, cls, strict=True, max_bytes=limit)

    def from_tree(self, obj: Any, cls: type[M]) -> M:
        if self.translates:
            obj = upgrade(obj, cls, self.options, self._log if self.tolerant else None)
        options = self.options
        if options["keep_unknown"] and cls in RESPONSES and _is_misplaced(obj):
            options = {**options, "keep_unknown": False}  # so that the codec says what is wrong
        if self._unexamined:
            message = _tolerance.read_leniently(obj, cls, options)
            if _kind_of(message) in self._unexamined:
                return message
        try:
            message = codec.from_dict(obj, cls, **options)
        except DecodeError as error:
            if not self.tolerant:
                raise
            problems = error.problems
        else:
            if self.tolerant and (warnings := _tolerance.missing_state(message)):
                self._log(warnings)
            return message
        message = _tolerance.read_leniently(obj, cls, options)
        logged = len(self._logged)
        self._log(problems)
        if len(self._logged) == logged:
            kind = _kind_of(message)
            self._repeats[kind] = self._repeats.get(kind, 0) + 1
            if self._repeats[kind] == _MAX_REPEATS:
                self._unexamined.add(kind)
        return message

    def from_binary(self, data: bytes, cls: type[M]) -> M:
        try:
            return self._from_binary(data, cls)
        except DecodeError as error:
            self.advise(error)
            raise

    def _from_binary(self, data: bytes, cls: type[M]) -> M:
        try:
            return codec.from_binary(data, cls, **self.options)
        except DecodeError as error:
            if not self.tolerant:
                raise
            problems = error.problems
        message = codec.from_binary(data, cls, validate=False, max_bytes=self.max_bytes)
        _tolerance.require_meaning(message, self.options["keep_unknown"])
        self._log(problems)
        return message

    def advise(self, error: DecodeError) -> None:
        """Fit an error's hints to the one who reads them."""
        if self._is_for_caller:
            _tolerance.advise_caller(error)

    def _log(self, problems: Iterable[Problem]) -> None:
        """Log each fault once, though every event of a stream or item of a list may have it."""
        for problem in problems:
            fault = (problem.code, *(step for step in problem.location if isinstance(step, str)))
            if fault not in self._logged and len(self._logged) < _MAX_LOGGED:
                self._logged.add(fault)
                log.warning("Read the agent's answer despite a fault: %s", _tolerance.told(problem))


def _kind_of(message: object) -> str | None:
    return message.WhichOneof("payload") if isinstance(message, StreamResponse) else None


def _is_misplaced(obj: Any) -> bool:
    """Whether a response has no payload, and no likely one of a newer kind either."""
    has_payload = isinstance(obj, dict) and any(f.value_in(obj) is not None for f in _EVENT.fields)
    return not (has_payload or is_of_newer_kind(obj))
