"""Where reading and writing put things: the output, and scratch space for keys.

A large piece, such as a file's bytes, is not copied into the output buffer. It is held beside it
with its position, and copied once, when the result is joined.
"""

from typing import Any, Final

from librt.strings import BytesWriter, write_u32_le
from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr, u8

from .wire import MORE, SEVEN_BITS
from .words import copy

LARGE: Final = 32_768
# Making and growing a buffer costs as much as a small message does, so buffers are used again.
_SPARE: Final[list[BytesWriter]] = []
_LARGEST_SPARE: Final = 131_072
_FIRST_STACK: Final = 4

# A varint may have more bytes than it needs, so four serve for any length below 256 MiB.
_PADDED_SIZE: Final = 4
_PADDED_ZERO: Final = 0x00808080
_PADDED_LIMIT: Final = 1 << 28


def part_of(data: bytes, start: i64, stop: i64) -> Any:
    """A slice, or a view where that is cheaper."""
    return data[start:stop] if stop - start < LARGE else memoryview(data)[start:stop]


@mypyc_attr(acyclic=True)
class Buffers:
    def __init__(self) -> None:
        self.out: Final = _SPARE.pop() if _SPARE else BytesWriter()
        self.held: list[tuple[int, Any]] | None = None
        # An object notes `top`, pushes numbers for its keys, and sets `top` back at its end.
        self.stack = vec[i64]()
        self.top: i64 = 0

    def push(self, number: i64) -> None:
        if self.top == len(self.stack):
            self._grow_stack()
        self.stack[self.top] = number
        self.top += 1

    def _grow_stack(self) -> None:
        for _ in range(max(self.top, _FIRST_STACK)):
            self.stack = append(self.stack, 0)

    def put(self, data: bytes, start: i64, stop: i64) -> None:
        if stop - start < LARGE:
            copy(self.out, data, start, stop)
        else:
            self.hold(part_of(data, start, stop))

    def hold(self, large: object) -> None:
        self.held = self.held or []
        self.held.append((len(self.out), large))

    def result(self) -> bytes:
        """The output. Nothing may be written after this."""
        small = self._finish()
        return small if self.held is None else b"".join(_pieces(small, self.held))

    def result_as_text(self) -> str:
        """Likewise, but a held piece may be a string already."""
        small = self._finish()
        if self.held is None:
            return small.decode()
        pieces = _pieces(small, self.held)
        return "".join([p if isinstance(p, str) else str(p, "utf-8") for p in pieces])

    def _finish(self) -> bytes:
        small = self.out.getvalue()
        if len(small) < _LARGEST_SPARE:
            self.out.truncate(0)
            _SPARE.append(self.out)
        return small

    def open_length(self) -> i64:
        """Leave room for a length that is not known yet, and return where its content starts."""
        write_u32_le(self.out, _PADDED_ZERO)
        return len(self.out)

    def close_length(self, start: i64) -> None:
        size = len(self.out) - start
        if self.held is not None:
            size += _held_after(self.held, start)
        at = start - _PADDED_SIZE
        self.out[at] = u8((size & SEVEN_BITS) | MORE)
        if size >= MORE:
            if size >= _PADDED_LIMIT:
                raise ValueError
            self.out[at + 1] = u8((size >> 7 & SEVEN_BITS) | MORE)
            self.out[at + 2] = u8((size >> 14 & SEVEN_BITS) | MORE)
            self.out[at + 3] = u8(size >> 21)


def _pieces(small: bytes, held: list[tuple[int, Any]]) -> list[Any]:
    pieces = []
    start = 0
    for position, large in held:
        pieces += [small[start:position], large]
        start = position
    return [*pieces, small[start:]]


def _held_after(held: list[tuple[int, Any]], start: i64) -> i64:
    size: i64 = 0
    index = len(held) - 1
    while index >= 0 and held[index][0] >= start:
        size += len(held[index][1])
        index -= 1
    return size
