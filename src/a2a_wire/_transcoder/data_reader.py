"""Free-form JSON to the binary form of Struct, ListValue and Value.

{"a": [true]}     ITEM_TAG length                    an entry of the Struct
                    KEY_TAG length "a"
                    VALUE_TAG length                 a Value
                      LIST_TAG length                a ListValue
                        ITEM_TAG length              a Value
                          BOOL_TAG 1
"""

from typing import Final

from librt.strings import BytesWriter, write_f64_le
from mypy_extensions import i64, u64

from .._formats import numbers
from .._schema import policy
from . import wire
from .scanner import CLOSE_ARRAY, CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT, QUOTE, Scanner
from .words import copy

_MAX_DEPTH: Final[i64] = policy.MAX_DATA_DEPTH


class DataReader(Scanner):
    def __init__(self, text: bytes, value_limit: i64, big_ints: str) -> None:
        Scanner.__init__(self, text, value_limit)
        self.out = BytesWriter()
        self.big_ints = big_ints

    def write_last_string(self) -> None:
        out = self.out
        wire.write_varint(out, u64(self.stop - self.start))
        copy(out, self.chars, self.start, self.stop)

    def struct(self, at: i64, depth: i64) -> i64:
        if depth == _MAX_DEPTH:
            raise ValueError
        out = self.out
        base = self.top
        at = self.enter(at, OPEN_OBJECT)
        while self.has_more:
            at = self.key(at)
            self.note_key()
            out.append(wire.ITEM_TAG)
            entry = wire.open_length(out)
            out.append(wire.KEY_TAG)
            self.write_last_string()
            out.append(wire.VALUE_TAG)
            value = wire.open_length(out)
            at = self.value(at, depth + 1)
            wire.close_length(out, value)
            wire.close_length(out, entry)
            at = self.advance(at, CLOSE_OBJECT)
        self.require_distinct_keys(base)
        return at

    def items(self, at: i64, depth: i64) -> i64:
        if depth == _MAX_DEPTH:
            raise ValueError
        out = self.out
        at = self.enter(at, OPEN_ARRAY)
        while self.has_more:
            out.append(wire.ITEM_TAG)
            item = wire.open_length(out)
            at = self.value(at, depth + 1)
            wire.close_length(out, item)
            at = self.advance(at, CLOSE_ARRAY)
        return at

    def value(self, at: i64, depth: i64) -> i64:
        """`depth` counts the objects and arrays around the value."""
        out = self.out
        first: i64 = self.text[at]
        if first == QUOTE:
            at = self.string(at)
            out.append(wire.STRING_TAG)
            self.write_last_string()
        elif first in (OPEN_OBJECT, OPEN_ARRAY):
            out.append(wire.STRUCT_TAG if first == OPEN_OBJECT else wire.LIST_TAG)
            start = wire.open_length(out)
            at = self.struct(at, depth) if first == OPEN_OBJECT else self.items(at, depth)
            wire.close_length(out, start)
        elif first == ord("t") or first == ord("f"):
            at = self.boolean(at)
            out.append(wire.BOOL_TAG)
            out.append(1 if self.truth else 0)
        elif self.is_null(at):
            at += 4
            out.append(wire.NULL_TAG)
            out.append(0)
        else:
            start = at
            at = self.read_number(at)
            if self.is_long_integer:
                self._long_integer(self.text[start:at])
            else:
                out.append(wire.NUMBER_TAG)
                write_f64_le(out, self.number)
        return at

    def _long_integer(self, digits: bytes) -> None:
        number = int(digits)
        if self.big_ints == "round" or numbers.survives(number):
            self.out.append(wire.NUMBER_TAG)
            write_f64_le(self.out, float(number))
        elif self.big_ints == "string":
            wire.write_delimited(self.out, wire.STRING_TAG, digits)
        else:
            raise ValueError
