"""The pieces of protobuf's binary form.

A message is a run of fields. Each starts with a tag, the varint of `number << 3 | wire type`:

    VARINT       tag  varint
    FIXED64      tag  8 bytes                 FIXED32 likewise, with 4
    DELIMITED    tag  length  that many bytes: a string, a message, or packed numbers
    GROUP_START  tag  fields  a GROUP_END tag

A varint has seven bits a byte, the lowest first. The top bit says that another byte follows.
A list repeats its field. A map is a list of messages with the key as field 1 and the value as 2.
"""

from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8, u64

VARINT: Final = 0
FIXED64: Final = 1
DELIMITED: Final = 2
GROUP_START: Final = 3
GROUP_END: Final = 4
FIXED32: Final = 5
WIRE_TYPE: Final = 7  # the bits of a tag that hold it

# The fields of google.protobuf.Value
NULL_TAG: Final = 1 << 3 | VARINT
NUMBER_TAG: Final = 2 << 3 | FIXED64
STRING_TAG: Final = 3 << 3 | DELIMITED
BOOL_TAG: Final = 4 << 3 | VARINT
STRUCT_TAG: Final = 5 << 3 | DELIMITED
LIST_TAG: Final = 6 << 3 | DELIMITED
# An entry of a Struct, an item of a ListValue, or a path of a FieldMask
ITEM_TAG: Final = 1 << 3 | DELIMITED
# An entry's two fields, when they are a string and a message. An Any's two have the same tags.
KEY_TAG: Final = 1 << 3 | DELIMITED
VALUE_TAG: Final = 2 << 3 | DELIMITED
# The fields of a Timestamp or a Duration
SECONDS_TAG: Final = 1 << 3 | VARINT
NANOS_TAG: Final = 2 << 3 | VARINT

MORE: Final = 0x80
SEVEN_BITS: Final = 0x7F
_MAX_SIGNED: Final = (1 << 63) - 1
_MAX_GROUP_DEPTH: Final = 100  # protobuf's own


def write_varint(out: BytesWriter, number: u64) -> None:
    while number >> 7:
        out.append(u8((number & SEVEN_BITS) | MORE))
        number >>= 7
    out.append(u8(number))


def write_signed(out: BytesWriter, number: int) -> None:
    """A negative varint is its 64-bit two's complement."""
    write_varint(out, number if number >= 0 else number + (1 << 64))


def write_delimited(out: BytesWriter, tag: u64, content: bytes) -> None:
    write_varint(out, tag)
    write_varint(out, len(content))
    out.write(content)


def read_varint(wire: bytes, at: i64) -> tuple[u64, i64]:
    """A varint, and the position after it."""
    number: u64 = 0
    shift: u64 = 0
    while shift < 64:
        byte: u64 = wire[at]
        at += 1
        number |= (byte & SEVEN_BITS) << shift
        if byte < MORE:
            return number, at
        shift += 7
    raise ValueError


def read_size(wire: bytes, at: i64) -> tuple[i64, i64]:
    """`read_varint` for a tag or a length. Nearly all of those are one byte."""
    byte: i64 = wire[at]
    if byte < MORE:
        return byte, at + 1
    return _read_long_size(wire, at)  # apart, so that the C compiler inlines the lines above


def _read_long_size(wire: bytes, at: i64) -> tuple[i64, i64]:
    number, at = read_varint(wire, at)
    if number >> 32:
        raise ValueError
    return i64(number), at


def read_span(wire: bytes, at: i64) -> tuple[i64, i64]:
    """Where the content starts and stops that follows the length at `at`."""
    size: i64 = wire[at]
    if size < MORE:
        return at + 1, at + 1 + size
    size, start = _read_long_size(wire, at)
    return start, start + size


def signed(number: u64) -> i64:
    """Undo the two's complement: the top bit stands for minus 2**63."""
    low_bits = i64(number & _MAX_SIGNED)
    return low_bits - _MAX_SIGNED - 1 if number >> 63 else low_bits


def skip_value(wire: bytes, at: i64, tag: i64, depth: i64 = 0) -> i64:
    """The end of the field whose tag ends at `at`."""
    wire_type = tag & WIRE_TYPE
    if wire_type == DELIMITED:
        return read_span(wire, at)[1]
    if wire_type == VARINT:
        return read_varint(wire, at)[1]
    if wire_type == FIXED64:
        return at + 8
    if wire_type == FIXED32:
        return at + 4
    if wire_type != GROUP_START or depth == _MAX_GROUP_DEPTH:
        raise ValueError
    while True:
        tag, at = read_size(wire, at)
        if tag & WIRE_TYPE == GROUP_END:
            return at
        at = skip_value(wire, at, tag, depth + 1)
