"""Handling text eight bytes at a time.

A word is eight bytes read as one little-endian integer, so its lowest byte comes first in the
text. One addition then tests all eight: the top bit of each byte serves as that byte's flag.
"""

from typing import Final

from librt.strings import BytesWriter, read_u64_le, write_u64_le
from mypy_extensions import i64, u64

WORD: Final = 8

_EACH_BYTE: Final = 0x0101010101010101  # times a byte, this repeats it eight times
_LOW_BITS: Final = 0x7F * _EACH_BYTE
_QUOTES: Final = 0x22 * _EACH_BYTE
_BACKSLASHES: Final = 0x5C * _EACH_BYTE
_SPACE_TO_FLAG: Final = (0x80 - 0x20) * _EACH_BYTE
_SPACES: Final = 0x20 * _EACH_BYTE
_EVEN_BYTES: Final = 0x00FF00FF00FF00FF
_EVEN_PAIRS: Final = 0x0000FFFF0000FFFF
_LOW_HALF: Final = 0x00000000FFFFFFFF
_LONG_COPY: Final = 128  # from here on, memcpy wins although it needs a slice

_HASH_FACTOR: Final = 0x1F3D5B79A5C3E187  # any large odd number
_HASH_BITS: Final = (1 << 62) - 1
_HASH_SEED: Final = hash("a2a_wire") & _HASH_BITS  # differs by process, so no one can aim at it


def word_at(text: bytes, at: i64) -> u64:
    """The eight bytes at `at`, with zeros for any past the end."""
    missing = at + WORD - len(text)
    if missing <= 0:
        return read_u64_le(text, at)
    if missing >= WORD:
        return 0
    if missing <= at:
        return read_u64_le(text, at - missing) >> u64(8 * missing)
    return read_u64_le(text + bytes(WORD), at)


def first_bytes(word: u64, count: i64) -> u64:
    one: u64 = 1
    return word if count >= WORD else word & ((one << u64(8 * count)) - 1)


def plain_bytes(word: u64) -> i64:
    """How many bytes come before the first quote, backslash or control character; 8 if none does.

    Adding 0x7F to seven bits sets the eighth unless they are all zero, and never carries further.
    """
    low = word & _LOW_BITS
    is_plain = word | (  # the top bit is set already in each byte of a non-ASCII character
        (low + _SPACE_TO_FLAG) & ((low ^ _QUOTES) + _LOW_BITS) & ((low ^ _BACKSLASHES) + _LOW_BITS)
    )
    special = ((is_plain >> 7) & _EACH_BYTE) ^ _EACH_BYTE
    if special == 0:
        return WORD
    # Leave a one in each byte below the first special one. Multiplying sums them in the top byte.
    below = (((special - 1) ^ special) >> 1) & _EACH_BYTE
    return i64((below * _EACH_BYTE >> 56) & 0xFF)


def plain_end(text: bytes, at: i64) -> i64:
    """Where the next quote, backslash or control character is, or else the end."""
    while True:
        count = plain_bytes(word_at(text, at))
        if count < WORD:
            return at + count
        at += WORD


def is_ascii(text: bytes, start: i64, stop: i64) -> bool:
    while start < stop:
        if (first_bytes(word_at(text, start), stop - start) >> 7) & _EACH_BYTE:
            return False
        start += WORD
    return True


def is_all_spaces(word: u64) -> bool:
    return word == _SPACES


def copy(out: BytesWriter, text: bytes, start: i64, stop: i64) -> None:
    """`out.write(text[start:stop])`, without making the slice."""
    if stop - start >= _LONG_COPY:
        out.write(text[start:stop])
        return
    size = len(out) + stop - start
    while start < stop:
        write_u64_le(out, word_at(text, start))
        start += WORD
    out.truncate(size)


def hash_of(text: bytes, start: i64, stop: i64) -> i64:
    mixed = u64(_HASH_SEED) + u64(stop - start)
    while start < stop:
        word = first_bytes(word_at(text, start), stop - start)
        mixed = ((mixed ^ word ^ (word >> 32)) * _HASH_FACTOR) & _HASH_BITS
        mixed ^= mixed >> 29
        start += WORD
    return i64(mixed)


def sort_key(text: bytes, start: i64, stop: i64) -> i64:
    """The first seven bytes as a number that sorts as they do: the word with its bytes reversed."""
    word = first_bytes(word_at(text, start), stop - start)
    word = (word & _EVEN_BYTES) << 8 | (word >> 8 & _EVEN_BYTES)
    word = (word & _EVEN_PAIRS) << 16 | (word >> 16 & _EVEN_PAIRS)
    word = (word & _LOW_HALF) << 32 | word >> 32
    return i64(word >> 8)
