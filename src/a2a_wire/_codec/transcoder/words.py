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
_FLAGS: Final = 0x80 * _EACH_BYTE
_QUOTE_TO_SPACE: Final = (0x22 ^ 0x20) * _EACH_BYTE
_BACKSLASHES: Final = 0x5C * _EACH_BYTE
_SPACES: Final = 0x20 * _EACH_BYTE
_ABOVE_SPACE_TO_FLAG: Final = (0x80 - 0x21) * _EACH_BYTE
_EVEN_BYTES: Final = 0x00FF00FF00FF00FF
_EVEN_PAIRS: Final = 0x0000FFFF0000FFFF
_LOW_HALF: Final = 0x00000000FFFFFFFF
_PADDING: Final = bytes(WORD)
_LONG: Final = 128  # from here on, memcpy wins although it needs a slice

_HASH_FACTOR: Final = 0x1F3D5B79A5C3E187  # any large odd number
_HASH_BITS: Final = (1 << 62) - 1
_HASH_SEED: Final = hash("a2a_wire") & _HASH_BITS  # differs by process, so no one can aim at it


def word_at(text: bytes, at: i64) -> u64:
    """The eight bytes at `at`, with zeros for any past the end."""
    size: i64 = len(text)
    if 0 <= at <= size - WORD:
        return read_u64_le(text, at)
    return _last_word(text, at)


def _last_word(text: bytes, at: i64) -> u64:
    size: i64 = len(text)
    if size >= WORD and at < size:
        return read_u64_le(text, size - WORD) >> u64(8 * (at + WORD - size))
    return read_u64_le(text[at:] + _PADDING, 0)


def first_bytes(word: u64, count: i64) -> u64:
    one: u64 = 1
    return word if count >= WORD else word & ((one << u64(8 * count)) - 1)


def _zero_bytes(word: u64) -> i64:
    """How many bytes come before the first one that is not zero."""
    if word == 0:
        return WORD
    # Leave a one in each of those bytes. Multiplying sums them in the top byte.
    ones = (((word - 1) ^ word) >> 8) & _EACH_BYTE
    return i64((ones * _EACH_BYTE >> 56) & 0xFF)


def _special_bytes(word: u64) -> u64:
    """The flag of each quote, backslash or control character, and zeros elsewhere.

    Adding 0x7F to seven bits sets the eighth unless they are all zero, and never carries further.
    """
    low = word & _LOW_BITS
    # Flipping one bit swaps the quote with the space, which puts it next to the controls.
    is_above_quote = (low ^ _QUOTE_TO_SPACE) + _ABOVE_SPACE_TO_FLAG
    is_no_backslash = (low ^ _BACKSLASHES) + _LOW_BITS
    # The top bit is set already in each byte of a non-ASCII character.
    return (((is_above_quote & is_no_backslash) | word) & _FLAGS) ^ _FLAGS


def leading_spaces(word: u64) -> i64:
    return _zero_bytes(word ^ _SPACES)


def plain_end(text: bytes, at: i64, end: i64) -> i64:
    """Where the first byte is that a JSON string has to escape. With none, `end` or beyond."""
    last_word_at = end - WORD
    while at < last_word_at and not _special_bytes(read_u64_le(text, at)):
        at += WORD
    return at + _zero_bytes(_special_bytes(word_at(text, at)))


def copy_plain(out: BytesWriter, text: bytes, at: i64, end: i64) -> i64:
    """Copy up to `end`, or to the first byte that has to be escaped, and return where that is."""
    size: i64 = len(text)
    last_word_at = min(end, size) - WORD
    while at < last_word_at:  # the hottest loop of all, so it does without `word_at`
        word = read_u64_le(text, at)
        if _special_bytes(word):
            break
        write_u64_le(out, word)
        at += WORD
    word = read_u64_le(text, at) if at <= size - WORD else _last_word(text, at)
    write_u64_le(out, word)
    stop = min(at + _zero_bytes(_special_bytes(word)), end)
    take_back(out, at + WORD - stop)
    return stop


def copy_unescaped(out: BytesWriter, text: bytes, at: i64, meanings: bytes) -> i64:
    """Copy whole words of a string, undoing escapes of one letter, and return where that stopped.

    `meanings` has the byte that each letter stands for, or 0xFF. Code has an escape every few
    bytes, so each is undone inside its word: the meaning takes the backslash's place, and the bytes
    after it come from one place further on in the text.
    """
    last_word_at: i64 = len(text)
    last_word_at -= 3 * WORD  # a plain word, then eight escapes
    while 0 <= at < last_word_at:
        word = read_u64_le(text, at)
        flags = _special_bytes(word)
        while not flags and 0 <= at < last_word_at:  # prose, which has few escapes
            write_u64_le(out, word)
            at += WORD
            word = read_u64_le(text, at)
            flags = _special_bytes(word)
        start = at
        while flags:
            place = _zero_bytes(flags)
            meaning: u64 = meanings[text[at + place + 1]]
            if text[at + place] != ord("\\") or meaning == 0xFF:
                return start
            at += 1
            later = read_u64_le(text, at)
            done = flags ^ (flags - 1)  # all bits up to this place, and its own
            word = (word & (done >> 8)) | (meaning << u64(8 * place)) | (later & ~done)
            flags = _special_bytes(later) & ~done
        write_u64_le(out, word)
        at += WORD
    return at


def copy(out: BytesWriter, text: bytes, start: i64, stop: i64) -> None:
    """`out.write(text[start:stop])`, without making the slice."""
    if stop - start >= _LONG:
        out.write(text[start:stop])
        return
    while start < stop:
        write_u64_le(out, word_at(text, start))
        start += WORD
    take_back(out, start - stop)


def take_back(out: BytesWriter, count: i64) -> None:
    size: i64 = len(out)
    out.truncate(size - count)


def is_ascii(text: bytes, start: i64, stop: i64) -> bool:
    while start < stop:
        if first_bytes(word_at(text, start), stop - start) & _FLAGS:
            return False
        start += WORD
    return True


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
