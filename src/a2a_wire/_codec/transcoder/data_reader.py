"""Free-form JSON to the binary form of Struct, ListValue and Value.

{"a": [true]}     ITEM_TAG length                    an entry of the Struct
                    KEY_TAG length "a"
                    VALUE_TAG length                 a Value
                      LIST_TAG length                a ListValue
                        ITEM_TAG length              a Value
                          BOOL_TAG 1
"""

from typing import Final

from librt.strings import write_f64_le
from mypy_extensions import i64, mypyc_attr, u8, u64

from ..formats import numbers
from ..schema import policy
from . import wire
from .scanner import CLOSE_ARRAY, CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT, QUOTE, Scanner
from .words import copy, copy_plain, plain_end

_MAX_DEPTH: Final[i64] = policy.MAX_DATA_DEPTH
_ONE_BYTE_LENGTHS: Final = 128


@mypyc_attr(acyclic=True)
class DataReader(Scanner):
    def __init__(self, text: bytes, value_limit: i64, big_ints: str) -> None:
        Scanner.__init__(self, text, value_limit)
        self.big_ints: Final = big_ints

    def write_string(self, at: i64) -> i64:
        """Write a string's length and content."""
        # Most strings are short and have no escapes, and their length takes one byte.
        size: i64 = len(self.out)
        self.out.append(0)
        stop = copy_plain(self.out, self.text, at + 1, at + _ONE_BYTE_LENGTHS)
        if self.text[at] != QUOTE:
            raise ValueError
        if self.text[stop] == QUOTE:
            self.out[size] = u8(stop - at - 1)
            return stop + 1
        self.out.truncate(size)
        start = self.open_length()
        stop = plain_end(self.text, stop, len(self.text))
        self.put(self.text, at + 1, stop)
        at = self.finish_string(self.out, stop)
        self.close_length(start)
        return at

    def struct(self, at: i64, depth: i64) -> i64:
        if depth == _MAX_DEPTH:
            raise ValueError
        base = self.top
        at = self.enter(at, OPEN_OBJECT)
        while self.has_more:
            at = self.key(at)
            self.note_key()
            self.out.append(wire.ITEM_TAG)
            entry = self.open_length()
            self.out.append(wire.KEY_TAG)
            wire.write_varint(self.out, u64(self.stop - self.start))
            copy(self.out, self.chars, self.start, self.stop)
            self.out.append(wire.VALUE_TAG)
            value = self.open_length()
            at = self.value(at, depth + 1)
            self.close_length(value)
            self.close_length(entry)
            at = self.advance(at, CLOSE_OBJECT)
        self.require_distinct_keys(base)
        return at

    def items(self, at: i64, depth: i64) -> i64:
        if depth == _MAX_DEPTH:
            raise ValueError
        at = self.enter(at, OPEN_ARRAY)
        while self.has_more:
            self.out.append(wire.ITEM_TAG)
            item = self.open_length()
            at = self.value(at, depth + 1)
            self.close_length(item)
            at = self.advance(at, CLOSE_ARRAY)
        return at

    def value(self, at: i64, depth: i64) -> i64:
        """`depth` counts the objects and arrays around the value."""
        first: i64 = self.text[at]
        if first == QUOTE:
            self.out.append(wire.STRING_TAG)
            at = self.write_string(at)
        elif first in (OPEN_OBJECT, OPEN_ARRAY):
            self.out.append(wire.STRUCT_TAG if first == OPEN_OBJECT else wire.LIST_TAG)
            start = self.open_length()
            at = self.struct(at, depth) if first == OPEN_OBJECT else self.items(at, depth)
            self.close_length(start)
        elif first == ord("t") or first == ord("f"):
            at = self.boolean(at)
            self.out.append(wire.BOOL_TAG)
            self.out.append(1 if self.truth else 0)
        elif self.is_null(at):
            at += 4
            self.out.append(wire.NULL_TAG)
            self.out.append(0)
        else:
            start = at
            at = self.read_number(at)
            if self.is_long_integer:
                self._long_integer(self.text[start:at])
            else:
                self.out.append(wire.NUMBER_TAG)
                write_f64_le(self.out, self.number)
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
