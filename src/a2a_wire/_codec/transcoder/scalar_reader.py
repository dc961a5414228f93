"""A field's strings, numbers, enums and times, from JSON to the binary form.

The usual spelling of each is read here. Any other, such as `"1e2"` for an integer, is parsed by
the library and goes through the converter that the rules use.
"""

import math
from typing import Any, Final

import pybase64
from librt.strings import write_f32_le, write_f64_le, write_u32_le, write_u64_le
from mypy_extensions import i64, mypyc_attr, u64

from ..formats import base64, numbers, times
from ..formats.json_text import load_json
from . import tables, wire
from .buffers import part_of
from .data_reader import DataReader
from .scanner import QUOTE
from .tables import TableField

_MOST_DIGITS: Final = 18  # that always fit an i64
_decode_base64: Final[Any] = pybase64.b64decode


@mypyc_attr(acyclic=True)
class ScalarReader(DataReader):
    def __init__(
        self, text: bytes, value_limit: i64, big_ints: str, validate: bool, strict: bool, keep: bool
    ) -> None:
        DataReader.__init__(self, text, value_limit, big_ints)
        self.validate = validate
        self.strict = strict
        self.keep_unknown = keep
        self.in_history = False
        self.is_empty = False  # whether the last value was its type's default
        self.met_newer_name = False

    def warning(self) -> None:
        if self.strict:
            raise ValueError

    def invalid(self) -> None:
        """For what only validation objects to. In a history, that is a warning."""
        if self.validate and (self.strict or not self.in_history):
            raise ValueError

    def scalar(self, field: TableField, at: i64) -> i64:
        """Write a value with its tag. An enum's unknown name writes nothing."""
        if field.kind == tables.ENUM:
            return self._enum(field, at)
        if field.kind == tables.STRING:
            return self.string_field(field, at)
        wire.write_varint(self.out, u64(field.value_tag))
        if field.kind == tables.BOOL:
            at = self.boolean(at)
            self.out.append(1 if self.truth else 0)
            self.is_empty = not self.truth
        elif field.kind == tables.INT:
            number, at = self._integer(field, at)
            self.write_integer(field, number)
        elif field.kind == tables.FLOAT:
            at = self._float(field, at)
        else:
            at = self._bytes(at)
        return at

    def string_field(self, field: TableField, at: i64) -> i64:
        wire.write_varint(self.out, u64(field.value_tag))
        self.is_empty = self.text[at + 1] == QUOTE
        return self.write_string(at)

    def _parsed(self, at: i64) -> tuple[Any, i64]:
        stop = self.skip(at)
        return load_json(self.text[at:stop]), stop

    def _integer(self, field: TableField, at: i64) -> tuple[int, i64]:
        quotes: i64 = 1 if self.text[at] == QUOTE else 0
        first = at + quotes + (1 if self.text[at + quotes] == ord("-") else 0)
        stop = first
        size: i64 = 0
        while stop - first < _MOST_DIGITS and ord("0") <= self.text[stop] <= ord("9"):
            size = size * 10 + self.text[stop] - ord("0")
            stop += 1
        after: i64 = self.text[stop]
        goes_on = after in (ord("."), ord("e"), ord("E")) or ord("0") <= after <= ord("9")
        has_ended = after == QUOTE if quotes else not goes_on
        if has_ended and (stop == first + 1 or (stop > first and self.text[first] != ord("0"))):
            number: int = -size if first > at + quotes else size
            if not field.low <= number <= field.high:
                raise ValueError
            return number, stop + quotes
        value, stop = self._parsed(at)
        return numbers.to_integer(value, field.low, field.high), stop

    def write_integer(self, field: TableField, number: int) -> None:
        if field.bounds is not None and not field.bounds[0] <= number <= field.bounds[1]:
            self.invalid()
        self.is_empty = number == 0
        if field.wire_type == wire.FIXED32:
            write_u32_le(self.out, number if number >= 0 else number + (1 << 32))
        elif field.wire_type == wire.FIXED64:
            write_u64_le(self.out, number if number >= 0 else number + (1 << 64))
        elif field.is_zigzag:  # 0, -1, 1, -2 become 0, 1, 2, 3
            wire.write_varint(self.out, 2 * number if number >= 0 else -2 * number - 1)
        else:
            wire.write_signed(self.out, number)

    def _float(self, field: TableField, at: i64) -> i64:
        is_double = field.wire_type == wire.FIXED64
        stop = at if self.text[at] == QUOTE else self.read_number(at)
        number = self.number
        fits = is_double or number == 0 or 1e-30 < abs(number) < 1e30  # well inside a float's range
        if stop == at or self.is_long_integer or not fits:
            value, stop = self._parsed(at)
            number = numbers.to_float(value, is_double)
        if is_double:
            write_f64_le(self.out, number)
        else:
            write_f32_le(self.out, number)
        self.is_empty = number == 0 and math.copysign(1.0, number) > 0
        return stop

    def _bytes(self, at: i64) -> i64:
        if self.text[at] != QUOTE:
            raise ValueError
        # Plain base64 has no escapes, so the next quote ends it, and memchr finds that fastest.
        stop: i64 = self.text.index(b'"', at + 1)
        try:
            content: bytes = _decode_base64(part_of(self.text, at + 1, stop), None, True)
            stop += 1
        except ValueError:
            stop = self.string(at)
            content = base64.decode(self.last_string())
        wire.write_varint(self.out, len(content))
        self.put(content, 0, len(content))
        self.is_empty = len(content) == 0
        return stop

    def _enum(self, field: TableField, at: i64) -> i64:
        if self.text[at] == QUOTE:
            name = field.enum_names.find(self.text, at)
            stop = self.string(at) if name is None else at + name.size
            if name is None:
                name = self.escaped_name(field.enum_names)
            if name is not None:
                return self._write_enum(field, name.number, stop)
            if field.source.is_newer_name(self.last_string()):
                if not self.keep_unknown:
                    self.invalid()
                elif self.validate:
                    self.warning()
                self.met_newer_name = True
                return stop
        elif field.takes_null and self.is_null(at):
            return self._write_enum(field, 0, at + 4)
        self.warning()
        number, stop = self._integer(field, at)
        return self._write_enum(field, number, stop)

    def _write_enum(self, field: TableField, number: int, stop: i64) -> i64:
        wire.write_varint(self.out, u64(field.value_tag))
        wire.write_signed(self.out, number)
        self.is_empty = number == 0
        return stop

    def time(self, kind: i64, at: i64) -> i64:
        """The fields of a Timestamp or a Duration."""
        at = self.string(at)
        if kind == tables.DURATION:
            seconds, nanos = times.parse_duration(self.chars, self.start, self.stop)
        else:
            seconds, nanos, zone = times.parse_timestamp(self.chars, self.start, self.stop)
            if zone == times.OFFSET:
                self.warning()
            elif zone == times.NO_ZONE:
                self.invalid()
        self.out.append(wire.SECONDS_TAG)
        wire.write_signed(self.out, seconds)
        self.out.append(wire.NANOS_TAG)
        wire.write_signed(self.out, nanos)
        return at
