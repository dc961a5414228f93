"""Numbers: which spellings a field takes, and which integers a double can carry."""

import math
import re
import struct
import sys
from typing import Any

MAX_EXACT = 2**53  # up to here, a double holds every integer
_PLAIN_DIGITS = 1e21  # from here on, JavaScript and Go print an exponent
FLOAT32_MAX = 3.4028235677973362e38  # the largest double that rounds to a finite float
NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}

is_number_text = re.compile(r"-?\d{1,400}(\.\d{1,400})?([eE][+-]?\d{1,3})?", re.ASCII).fullmatch


def to_integer(value: Any, low: int, high: int) -> int:
    """A JSON number, or a string that holds one, as a whole number from `low` to `high`.

    Any other type of value raises `TypeError`.
    """
    if isinstance(value, str) and is_number_text(value):
        from decimal import Decimal  # exact, but slow to import, and rarely needed

        value = Decimal(value)
    elif isinstance(value, bool) or not isinstance(value, (int, float)):
        raise TypeError
    if isinstance(value, float) and abs(value) >= MAX_EXACT:  # its last digits are already lost
        raise ValueError
    if not low <= value <= high or value != int(value):
        raise ValueError
    return int(value)


def to_float(value: Any, is_double: bool) -> float:
    """A JSON number, or a string that holds or names one. Any other type raises `TypeError`."""
    if isinstance(value, str) and value in NOT_FINITE:
        return NOT_FINITE[value]
    if isinstance(value, str) and is_number_text(value):
        value = float(value)
    elif isinstance(value, bool) or not isinstance(value, (int, float)):
        raise TypeError
    try:
        number = float(value)
    except OverflowError:
        raise ValueError from None
    if not abs(number) <= (sys.float_info.max if is_double else FLOAT32_MAX):
        raise ValueError
    return number if is_double else float(*struct.unpack("<f", struct.pack("<f", number)))


def as_written(number: float) -> int | float:
    """A finite double as we write it: as an integer, where JavaScript would print one."""
    if not number.is_integer() or abs(number) >= _PLAIN_DIGITS:
        return number
    if number == 0 and math.copysign(1, number) < 0:
        return number
    return _shortest_integer(number)


def survives(integer: int) -> bool:
    """Whether an integer equals the number that we would write for its double."""
    if -MAX_EXACT <= integer <= MAX_EXACT:
        return True
    return abs(integer) <= sys.float_info.max and _shortest_integer(float(integer)) == integer


def _shortest_integer(number: float) -> int:
    """A whole double's shortest digits, padded with zeros: 1e23 is 10**23, which int() misses."""
    if abs(number) <= MAX_EXACT:
        return int(number)
    mantissa, _, exponent = repr(number).partition("e")
    head, _, tail = mantissa.partition(".")
    return int(head + tail.ljust(int(exponent), "0")) if exponent else int(number)
