"""Strings, Struct, ListValue and Value, from the binary form to JSON text.

`data_reader.py` shows the layout. The input is what protobuf has just serialized, so it is well
formed: known fields come first, in the order of their numbers, and unknown ones last.

Every member and item is followed by a comma, and `close` turns the last one into the bracket.

A map's entries come in no order. For each, the first seven bytes of its key as one number, and its
position, go on the stack, where insertion keeps them sorted. UTF-8 sorts like the characters.
"""

import math
from typing import Final

from librt.strings import read_f64_le
from mypy_extensions import i64, mypyc_attr, u8

from ..formats.json_text import dump_name
from ..schema import policy
from . import wire
from .buffers import LARGE, Buffers
from .digits import write_double
from .words import copy_plain, plain_end, sort_key

_MAX_DEPTH: Final[i64] = policy.MAX_DATA_DEPTH
_FEW_ENTRIES: Final = 48  # more are sorted by the library, since insertion is quadratic
_SORT_KEY_SIZE: Final = 7
# The letter after the backslash, by byte. It is the third in `"\n"`; for plain bytes it is unused.
_ESCAPE_LETTERS: Final = bytes([dump_name(chr(code))[2] for code in range(128)])
_HEX_DIGITS: Final[list[bytes]] = [f"{code:04x}".encode() for code in range(ord(" "))]


@mypyc_attr(acyclic=True)
class DataWriter(Buffers):
    def __init__(self, data: bytes, is_checking: bool) -> None:
        Buffers.__init__(self)
        self.data: Final = data
        # To validate a message, its JSON is read again. Content that no rule looks at is left out.
        self.is_checking = is_checking

    def close(self, bracket: u8) -> None:
        last: i64 = len(self.out)
        last -= 1
        if self.out[last] == ord(","):
            self.out[last] = bracket
        else:
            self.out.append(bracket)

    def string(self, at: i64, stop: i64) -> None:
        self.out.append(ord('"'))
        if stop - at >= LARGE and plain_end(self.data, at, stop) >= stop:
            self.put(self.data, at, stop)
        else:
            at = copy_plain(self.out, self.data, at, stop)
            while at < stop:
                letter = _ESCAPE_LETTERS[self.data[at]]
                self.out.append(ord("\\"))
                self.out.append(letter)
                if letter == ord("u"):
                    self.out.write(_HEX_DIGITS[self.data[at]])
                at = copy_plain(self.out, self.data, at + 1, stop)
        self.out.append(ord('"'))

    def struct(self, at: i64, end: i64, depth: i64) -> None:
        if depth == _MAX_DEPTH:
            raise ValueError
        base = self.top
        at = self.sort_entries(at, end, wire.ITEM_TAG, wire.VALUE_TAG)
        while at < end:  # unknown fields, among which an entry would be lost
            tag, at = wire.read_size(self.data, at)
            if tag == wire.ITEM_TAG:
                raise ValueError
            at = wire.skip_value(self.data, at, tag)
        self.out.append(ord("{"))
        for slot in range(base, self.top, 2):
            start, stop = wire.read_span(self.data, self.stack[slot + 1])
            self.string(start, stop)
            self.out.append(ord(":"))
            start, stop = wire.read_span(self.data, stop + 1)
            self.value(start, stop, depth + 1)
            self.out.append(ord(","))
        self.top = base
        self.close(ord("}"))

    def items(self, at: i64, end: i64, depth: i64) -> None:
        if depth == _MAX_DEPTH:
            raise ValueError
        self.out.append(ord("["))
        while at < end and self.data[at] == wire.ITEM_TAG:
            start, at = wire.read_span(self.data, at + 1)
            self.value(start, at, depth + 1)
            self.out.append(ord(","))
        self.close(ord("]"))

    def value(self, at: i64, end: i64, depth: i64) -> None:
        tag: i64 = self.data[at] if at < end else wire.NULL_TAG
        if tag == wire.STRING_TAG:
            start, stop = wire.read_span(self.data, at + 1)
            self.string(start, start if self.is_checking else stop)
        elif tag == wire.NUMBER_TAG:
            number = read_f64_le(self.data, at + 1)
            if math.isnan(number) or math.isinf(number):
                raise ValueError
            write_double(self.out, 0.0 if self.is_checking else number)
        elif tag == wire.STRUCT_TAG:
            start, stop = wire.read_span(self.data, at + 1)
            self.struct(start, stop, depth)
        elif tag == wire.LIST_TAG:
            start, stop = wire.read_span(self.data, at + 1)
            self.items(start, stop, depth)
        elif tag == wire.BOOL_TAG:
            self.out.write(b"true" if self.data[at + 1] else b"false")
        else:
            self.out.write(b"null")

    def sort_entries(self, at: i64, end: i64, entry_tag: i64, value_tag: i64) -> i64:
        """Push the run of string-keyed entries that starts at `at`, and return where it ends.

        Each takes two places on the stack. The second says where its key's length is.
        """
        base = self.top
        while at < end:
            tag, after_tag = wire.read_size(self.data, at)
            if tag != entry_tag:
                break
            entry, at = wire.read_span(self.data, after_tag)
            start, stop = wire.read_span(self.data, entry + 1)
            self.require_only_value(stop, at, value_tag)
            if self.data[entry] != wire.KEY_TAG:
                raise ValueError
            self.push(sort_key(self.data, start, stop))
            self.push(entry + 1)
        if self.top - base > 2 * _FEW_ENTRIES:
            self._sort_many(base)
        else:
            self._sort_few(base)
        return at

    def require_only_value(self, at: i64, end: i64, tag: i64) -> None:
        """Protobuf files an entry that has other fields under the unknown ones, with its tag."""
        if self.data[at] != tag or wire.skip_value(self.data, at + 1, tag) != end:
            raise ValueError

    def _key_at(self, at: i64) -> bytes:
        start, stop = wire.read_span(self.data, at)
        return self.data[start:stop]

    def _is_after(self, one: i64, other: i64) -> bool:
        one, one_stop = wire.read_span(self.data, one)
        other, other_stop = wire.read_span(self.data, other)
        while one < one_stop and other < other_stop:
            difference = sort_key(self.data, one, one_stop) - sort_key(self.data, other, other_stop)
            if difference:
                return difference > 0
            one += _SORT_KEY_SIZE
            other += _SORT_KEY_SIZE
        return one_stop - one > other_stop - other

    def _sort_few(self, base: i64) -> None:
        stack = self.stack
        for new in range(base + 2, self.top, 2):
            prefix = stack[new]
            position = stack[new + 1]
            slot = new
            while slot > base and (
                stack[slot - 2] > prefix
                or (stack[slot - 2] == prefix and self._is_after(stack[slot - 1], position))
            ):
                stack[slot] = stack[slot - 2]
                stack[slot + 1] = stack[slot - 1]
                slot -= 2
            stack[slot] = prefix
            stack[slot + 1] = position

    def _sort_many(self, base: i64) -> None:
        stack = self.stack
        positions: dict[bytes, int] = {}
        for slot in range(base + 1, self.top, 2):
            positions[self._key_at(stack[slot])] = stack[slot]
        slot = base + 1
        for key in sorted(positions):
            stack[slot] = positions[key]
            slot += 2
