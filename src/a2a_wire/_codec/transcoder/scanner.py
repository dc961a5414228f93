"""JSON's grammar (RFC 8259), over UTF-8 bytes.

Each method takes the position of a token's first byte, and returns the position after the token.
Reading past the end raises `IndexError`, which is how input that is cut short makes us give up.
An object or an array is read like this:

    at = self.enter(at, OPEN_ARRAY)
    while self.has_more:
        at = ...                              # read one item
        at = self.advance(at, CLOSE_ARRAY)

Strings that reach protobuf are checked for UTF-8 there. Those that are skipped are checked here.
"""

from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64, mypyc_attr, u8

from ..formats.json_text import dump_json
from ..schema import policy
from .buffers import Buffers
from .digits import EXACT_DIGITS, EXACT_POWERS, POWERS_OF_TEN, parse_double
from .tables import Name, Names
from .words import (
    copy,
    copy_plain,
    copy_unescaped,
    first_bytes,
    hash_of,
    is_ascii,
    leading_spaces,
    plain_end,
    word_at,
)

QUOTE: Final = 0x22
OPEN_ARRAY: Final = 0x5B
CLOSE_ARRAY: Final = 0x5D
OPEN_OBJECT: Final = 0x7B
CLOSE_OBJECT: Final = 0x7D
_CLOSING: Final = 2  # how far a closing bracket is from its opening one, in ASCII

# The three literals, as words
_NULL: Final = 0x6C6C756E
_TRUE: Final = 0x65757274
_FALSE: Final = 0x65736C6166

# By byte: what it means after a backslash, and as a hexadecimal digit.
_NOTHING: Final = 0xFF
_ESCAPES: Final = dict(zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t', strict=True))
_HEX: Final = {digit: int(chr(digit), 16) for digit in b"0123456789abcdefABCDEF"}
_UNESCAPED: Final = bytes([_ESCAPES.get(byte, _NOTHING) for byte in range(256)])
_HEX_VALUES: Final = bytes([_HEX.get(byte, _NOTHING) for byte in range(256)])
_HIGH_SURROGATES: Final = 0xD800
_LOW_SURROGATES: Final = 0xDC00
_SURROGATES: Final = 0x400  # of each half

_MAX_NESTING: Final[i64] = policy.MAX_NESTING
_MAX_DIGITS: Final = 4300  # of an integer; this is Python's own limit
_FEW_KEYS: Final = 16


@mypyc_attr(acyclic=True)
class Scanner(Buffers):
    def __init__(self, text: bytes, value_limit: i64) -> None:
        Buffers.__init__(self)
        self.text: Final = text
        self.values_left = value_limit
        self.has_more = False
        self.nesting: i64 = 0
        # The last string's content is `chars[start:stop]`.
        self.chars = text
        self.start: i64 = 0
        self.stop: i64 = 0
        # The last number. An integer of over 15 digits is left for the caller to convert.
        self.number = 0.0
        self.is_long_integer = False
        self.truth = False

    def spaces(self, at: i64) -> i64:
        byte: i64 = self.text[at]
        return at if byte > ord(" ") else _after_spaces(self.text, at)

    def finish(self, at: i64) -> None:
        if at < len(self.text) and self.text[at:].strip(b" \t\r\n"):
            raise ValueError

    def enter(self, at: i64, bracket: i64) -> i64:
        if self.text[at] != bracket:
            raise ValueError
        at = self.spaces(at + 1)
        self.has_more = self.text[at] != bracket + _CLOSING
        if not self.has_more:
            return at + 1
        self.nesting += 1
        return at

    def advance(self, at: i64, closing: i64) -> i64:
        """Count the value that has been read, and go on to the next or past the bracket."""
        self.values_left -= 1
        byte: i64 = self.text[at]
        if byte <= ord(" "):
            at = _after_spaces(self.text, at)
            byte = self.text[at]
        self.has_more = byte == ord(",")
        if self.has_more and self.values_left > 0:
            return self.spaces(at + 1)
        if byte != closing or self.values_left < 0:
            raise ValueError
        self.nesting -= 1
        return at + 1

    def key(self, at: i64) -> i64:
        """Read a string and its colon, up to the value."""
        return self.colon(self.string(at))

    def colon(self, at: i64) -> i64:
        if self.text[at] != ord(":"):
            at = self.spaces(at)
            if self.text[at] != ord(":"):
                raise ValueError
        return self.spaces(at + 1)

    def string(self, at: i64) -> i64:
        """Read a string into `chars[start:stop]`. One with no escapes stays where it is."""
        if self.text[at] != QUOTE:
            raise ValueError
        stop = plain_end(self.text, at + 1, len(self.text))
        if self.text[stop] != QUOTE:
            unescaped = BytesWriter()
            copy(unescaped, self.text, at + 1, stop)
            at = self.finish_string(unescaped, stop)
            self.chars, self.start, self.stop = unescaped.getvalue(), 0, len(unescaped)
            return at
        if self.chars is not self.text:
            self.chars = self.text
        self.start, self.stop = at + 1, stop
        return stop + 1

    def finish_string(self, out: BytesWriter, at: i64) -> i64:
        """Read the rest of a string into `out`, from a byte that is not plain."""
        while self.text[at] != QUOTE:
            at = _unescape(out, self.text, at)
            if self.text[at] != ord("\\"):
                at = copy_unescaped(out, self.text, at, _UNESCAPED)
                at = copy_plain(out, self.text, at, len(self.text))
        return at + 1

    def last_string(self) -> str:
        return self.chars[self.start : self.stop].decode()

    def escaped_name(self, names: Names) -> Name | None:
        """Look up the last string, which `names.find` missed in the text. It may have escapes."""
        return None if self.chars is self.text else names.find(dump_json(self.last_string()), 0)

    def is_null(self, at: i64) -> bool:
        return self.text[at] == ord("n") and first_bytes(word_at(self.text, at), 4) == _NULL

    def boolean(self, at: i64) -> i64:
        word = word_at(self.text, at)
        self.truth = first_bytes(word, 4) == _TRUE
        if not self.truth and first_bytes(word, 5) != _FALSE:
            raise ValueError
        return at + 4 if self.truth else at + 5

    def read_number(self, at: i64, is_skipped: bool = False) -> i64:
        """Few digits and a small exponent are exact doubles, so one operation rounds rightly."""
        start = at
        is_negative = self.text[at] == ord("-")
        first = at + 1 if is_negative else at
        digits, at = _read_digits(self.text, first, 0)
        count = at - first
        if count > 1 and self.text[first] == ord("0"):
            raise ValueError
        integer_end = at
        power: i64 = 0
        if self.text[at] == ord("."):
            digits, at = _read_digits(self.text, at + 1, digits)
            power = integer_end + 1 - at
            count -= power
        if self.text[at] == ord("e") or self.text[at] == ord("E"):
            sign: i64 = self.text[at + 1]
            has_sign = sign in (ord("+"), ord("-"))
            exponent, at = _read_digits(self.text, at + 2 if has_sign else at + 1, 0)
            power += -exponent if sign == ord("-") else exponent

        is_integer = at == integer_end
        self.is_long_integer = is_integer and count > EXACT_DIGITS
        if is_integer:
            if count > _MAX_DIGITS:
                raise ValueError
            self.number = float(-digits if is_negative else digits)  # so "-0" is plain zero
        elif count <= EXACT_DIGITS and -EXACT_POWERS <= power <= EXACT_POWERS:
            size = float(digits)
            size = size / POWERS_OF_TEN[-power] if power < 0 else size * POWERS_OF_TEN[power]
            self.number = -size if is_negative else size
        elif not is_skipped:  # one that no double can hold does no harm there
            self.number = parse_double(self.text[start:at])
        return at

    def skip(self, at: i64) -> i64:
        """Pass over any value, which must still be valid."""
        first: i64 = self.text[at]
        if first == QUOTE:
            at = self.string(at)
            self.require_utf8()
        elif first in (OPEN_OBJECT, OPEN_ARRAY):
            base = self.top
            at = self.enter(at, first)
            if self.nesting > _MAX_NESTING:
                raise ValueError
            while self.has_more:
                if first == OPEN_OBJECT:
                    at = self.key(at)
                    self.require_utf8()
                    self.note_key()
                at = self.advance(self.skip(at), first + _CLOSING)
            self.require_distinct_keys(base)
        elif first == ord("t") or first == ord("f"):
            at = self.boolean(at)
        else:
            at = at + 4 if self.is_null(at) else self.read_number(at, True)
        return at

    def require_utf8(self) -> None:
        if not is_ascii(self.chars, self.start, self.stop):
            self.last_string()

    def note_key(self) -> None:
        self.push(hash_of(self.chars, self.start, self.stop))

    def require_distinct_keys(self, base: i64) -> None:
        """Compare the keys noted since `base`. If only two hashes agree, the wrapper reads on."""
        hashes = self.stack
        top = self.top
        self.top = base
        if top - base > _FEW_KEYS:
            if len(set(hashes[base:top])) < top - base:
                raise ValueError
            return
        for later in range(base + 1, top):
            for earlier in range(base, later):
                if hashes[earlier] == hashes[later]:
                    raise ValueError


def _after_spaces(text: bytes, at: i64) -> i64:
    while True:
        byte: i64 = text[at]
        if byte not in (ord(" "), ord("\n"), ord("\r"), ord("\t")):
            return at
        at += 1
        if text[at] == ord(" "):  # an indented line
            at += leading_spaces(word_at(text, at))


def _read_digits(text: bytes, start: i64, number: i64) -> tuple[i64, i64]:
    """Append one digit or more to a number. Past 17 digits it stops growing, and is not used."""
    at = start
    while True:
        digit: i64 = text[at]
        digit -= ord("0")
        if not 0 <= digit <= 9:
            break
        if number < 10**17:
            number = number * 10 + digit
        at += 1
    if at == start:
        raise ValueError
    return number, at


def _unescape(out: BytesWriter, text: bytes, at: i64) -> i64:
    if text[at] != ord("\\"):  # a control character
        raise ValueError
    letter: i64 = text[at + 1]
    if letter != ord("u"):
        if _UNESCAPED[letter] == _NOTHING:
            raise ValueError
        out.append(_UNESCAPED[letter])
        return at + 2

    code = _hex_escape(text, at)
    at += 6
    if _HIGH_SURROGATES <= code < _LOW_SURROGATES + _SURROGATES:
        high = code - _HIGH_SURROGATES
        low = _hex_escape(text, at) - _LOW_SURROGATES
        if high >= _SURROGATES or not 0 <= low < _SURROGATES:
            raise ValueError
        code = 0x10000 + high * _SURROGATES + low
        at += 6
    _write_utf8(out, code)
    return at


def _hex_escape(text: bytes, at: i64) -> i64:
    """The number in a backslash, a `u` and four hexadecimal digits."""
    if text[at] != ord("\\") or text[at + 1] != ord("u"):
        raise ValueError
    first: i64 = _HEX_VALUES[text[at + 2]]
    second: i64 = _HEX_VALUES[text[at + 3]]
    third: i64 = _HEX_VALUES[text[at + 4]]
    fourth: i64 = _HEX_VALUES[text[at + 5]]
    if first | second | third | fourth == _NOTHING:
        raise ValueError
    return first << 12 | second << 8 | third << 4 | fourth


def _write_utf8(out: BytesWriter, code: i64) -> None:
    """One to four bytes: 0xxxxxxx, or 110xxxxx, 1110xxxx or 11110xxx, and then each 10xxxxxx."""
    if code < 0x80:
        out.append(u8(code))
        return
    following: i64 = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    out.append(u8((0xFF80 >> following & 0xFF) | code >> 6 * following))
    while following > 0:
        following -= 1
        out.append(u8(0x80 | (code >> 6 * following & 0x3F)))
