"""Numbers as decimal text, with the same digits that the wrapper writes.

A decimal of at most 15 digits always survives a trip through a double. So if such a decimal gives
this very double, it is the double's shortest form. Testing that takes one division, which is exact
up to its final rounding, since both the digits and a power of ten up to 1e22 are exact doubles.
All other doubles go to the library.
"""

import math
import struct
from typing import Any, Final, final

from librt.strings import BytesWriter, write_u64_le
from librt.vecs import vec
from mypy_extensions import i64, u64

from ..formats import numbers
from ..formats.json_text import msgspec_json
from .words import WORD, take_back

EXACT_DIGITS: Final = 15
EXACT_POWERS: Final = 22
POWERS_OF_TEN: Final = vec[float]([float(10**power) for power in range(EXACT_POWERS + 1)])

_DIGITS_LIMIT: Final = 1e15
_SMALLEST_PLAIN: Final = 0.001  # the library prints an exponent for some numbers below this
_NO_FRACTION: Final = 4503599627370496.0  # 2**52: a double this large has no bits for a fraction
_EIGHT_DIGITS: Final = 100_000_000
_USUAL_DECIMALS: Final = 3
_FLOAT32: Final = struct.Struct("<f")


@final
class _Functions:
    """msgspec's conversions, looked up on first use and only once: a list calls them often."""

    def __init__(self) -> None:
        self.parse: Any = None
        self.print: Any = None


_FUNCTIONS: Final = _Functions()


def parse_double(text: bytes) -> float:
    if _FUNCTIONS.parse is None:
        _FUNCTIONS.parse = msgspec_json().Decoder(float).decode
    parse = _FUNCTIONS.parse
    number: float = parse(text)
    return number


def print_number(number: object) -> bytes:
    if _FUNCTIONS.print is None:
        _FUNCTIONS.print = msgspec_json().Encoder().encode
    print_ = _FUNCTIONS.print
    text: bytes = print_(number)
    return text


def write_integer(out: BytesWriter, number: i64) -> None:
    if number >= 0:
        write_digits(out, u64(number), 1)
    else:
        out.append(ord("-"))
        write_digits(out, u64(-(number + 1)) + 1, 1)  # the least i64 has no positive twin


def write_digits(out: BytesWriter, number: u64, least: i64) -> None:
    """Write at least `least` digits. Up to eight are collected in a word, the last one first."""
    if number >= _EIGHT_DIGITS or least > WORD:
        write_digits(out, number // _EIGHT_DIGITS, least - WORD)
        number %= _EIGHT_DIGITS
        least = WORD
    word: u64 = 0
    count: i64 = 0
    while number > 0 or count < least:
        word = word << 8 | (ord("0") + number % 10)
        number //= 10
        count += 1
    write_u64_le(out, word)
    take_back(out, WORD - count)


def write_double(out: BytesWriter, number: float) -> None:
    """Write a finite double."""
    size = abs(number)
    if _SMALLEST_PLAIN <= size < _DIGITS_LIMIT:
        decimals = _decimals_of(size)
        if decimals >= 0:
            if number < 0:
                out.append(ord("-"))
            _write_decimal(out, size, decimals)
        else:
            out.write(print_number(number))
    elif number == 0 and math.copysign(1.0, number) > 0:
        out.append(ord("0"))
    else:
        out.write(print_number(numbers.as_written(number)))


def shortest_float32(number: float) -> float:
    """The double with the fewest digits that gives this 32-bit float, as `json_format` finds it."""
    for precision in (6, 7, 8):
        rounded = float(f"{number:.{precision}g}")
        if abs(rounded) <= numbers.FLOAT32_MAX and _FLOAT32.pack(rounded) == _FLOAT32.pack(number):
            return rounded
    return float(f"{number:.9g}")


def _rounded(size: float) -> float:
    return size + _NO_FRACTION - _NO_FRACTION


def _is_exact(size: float, decimals: i64) -> bool:
    return _rounded(size * POWERS_OF_TEN[decimals]) / POWERS_OF_TEN[decimals] == size


def _decimals_of(size: float) -> i64:
    """A number of decimals that is enough to say `size` within 15 digits, or -1."""
    if _rounded(size) == size:
        return 0
    if size * POWERS_OF_TEN[_USUAL_DECIMALS] < _DIGITS_LIMIT and _is_exact(size, _USUAL_DECIMALS):
        return _USUAL_DECIMALS
    decimals: i64 = EXACT_DIGITS
    while size * POWERS_OF_TEN[decimals] >= _DIGITS_LIMIT:
        decimals -= 1
    return decimals if _is_exact(size, decimals) else -1


def _write_decimal(out: BytesWriter, size: float, decimals: i64) -> None:
    whole: i64 = int(size)
    write_digits(out, u64(whole), 1)
    if decimals > 0:
        unit: i64 = int(POWERS_OF_TEN[decimals])
        digits: i64 = int(_rounded(size * POWERS_OF_TEN[decimals]))
        fraction = u64(digits - whole * unit)
        while fraction % 10 == 0:
            fraction //= 10
            decimals -= 1
        out.append(ord("."))
        write_digits(out, fraction, decimals)
