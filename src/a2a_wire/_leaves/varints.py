"""The pieces of protobuf's binary format that the shortcuts and the Struct converter use."""

from typing import IO

SHORT = 4096


def varint(number: int) -> bytes:
    if number < 0:
        number += 1 << 64
    out = []
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)
    return bytes(out)


# Nearly every length is short, and a look-up costs a fraction of a call.
VARINTS = [bytes((n,) if n < 128 else (n & 127 | 128, n >> 7)) for n in range(SHORT)]


def delimited(tag: bytes, body: bytes) -> bytes:
    size = len(body)
    return b"".join((tag, VARINTS[size] if size < SHORT else varint(size), body))


def read_long_varint(wire: bytes, at: int) -> tuple[int, int]:
    """The varint of two or more bytes that starts at `at`, and the position after it."""
    byte = wire[at + 1]
    number = wire[at] - 128 + (byte << 7)
    at += 2
    shift = 14
    while byte > 127:
        byte = wire[at]
        number += (byte - 1) << shift  # the 1 takes back the last byte's continuation bit
        at += 1
        shift += 7
    return number, at


def read_span(wire: bytes, at: int, tag: int) -> tuple[int, int]:
    """Where the body of the delimited field at `at` starts and ends."""
    if wire[at] != tag:
        raise ValueError("unexpected field")
    size, start = (wire[at + 1], at + 2) if wire[at + 1] < 128 else read_long_varint(wire, at + 1)
    return start, start + size


def read_entry(wire: bytes, at: int, end: int) -> tuple[str, int]:
    """A map entry's string key, and where its value starts."""
    key_start, key_end = read_span(wire, at, 10)
    value_start, value_end = read_span(wire, key_end, 18)
    if value_end != end:
        raise ValueError("unexpected field")
    return wire[key_start:key_end].decode(), value_start


def read_varint_from(file: IO[bytes]) -> int | None:
    """The next varint of a file, or None at its end."""
    wire = file.read(1)
    if not wire or wire[0] < 128:
        return wire[0] if wire else None
    while wire[-1] > 127:
        if len(wire) == 10 or not (byte := file.read(1)):
            raise ValueError("not a varint")
        wire += byte
    return read_long_varint(wire, 0)[0]
