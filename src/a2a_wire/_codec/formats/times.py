"""google.protobuf.Timestamp and Duration: seconds and nanoseconds, to and from text.

    2026-03-01T10:30:00.120+01:00        a timestamp (RFC 3339), and the offsets of its fields
    0    5  8  11 14 17 19
    -1.500s                              a duration

The calendar arithmetic counts years from March, which puts the leap day at the end of a year.
Every 400 years then have the same number of days, and the months before February follow a fixed
pattern: five of them take 153 days. This module is compiled with the transcoder.
"""

from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

# What stands at the end of a timestamp.
UTC: Final = 0
OFFSET: Final = 1
NO_ZONE: Final = 2

_FIRST_SECOND: Final = -62_135_596_800  # 0001-01-01T00:00:00Z
_LAST_SECOND: Final = 253_402_300_799  # 9999-12-31T23:59:59Z
_LONGEST_DURATION: Final = 315_576_000_000  # 10,000 years
_DURATION_DIGITS: Final = 12
_NANOS: Final = 1_000_000_000
_DAY: Final = 86_400
_DAYS_IN_400_YEARS: Final = 146_097
_DAYS_BEFORE_1970: Final = 719_468  # counted from 0000-03-01
_FRACTION_AT: Final = 19
_OFFSET_SIZE: Final = 6


def parse_timestamp(text: bytes, at: i64, end: i64) -> tuple[i64, i64, i64]:
    """The seconds and nanos in UTC of `text[at:end]`, and its kind of zone."""
    if (
        end - at < _FRACTION_AT
        or text[at + 4] != ord("-")
        or text[at + 7] != ord("-")
        or text[at + 10] != ord("T")
        or text[at + 16] != ord(":")
    ):
        raise ValueError
    year = _two_digits(text, at, 99) * 100 + _two_digits(text, at + 2, 99)
    days = _days_since_1970(year, _two_digits(text, at + 5, 12), _two_digits(text, at + 8, 31))
    seconds = days * _DAY + _hours_and_minutes(text, at + 11) + _two_digits(text, at + 17, 59)
    nanos, at = _fraction(text, at + _FRACTION_AT, end)

    zone: i64
    if at == end:
        zone = NO_ZONE
    elif at + 1 == end and text[at] == ord("Z"):
        zone = UTC
    elif at + _OFFSET_SIZE == end and (text[at] == ord("+") or text[at] == ord("-")):
        zone = OFFSET
        offset = _hours_and_minutes(text, at + 1)
        seconds += offset if text[at] == ord("-") else -offset
    else:
        raise ValueError
    if not _FIRST_SECOND <= seconds <= _LAST_SECOND:
        raise ValueError
    return seconds, nanos, zone


def in_utc(timestamp: str) -> str:
    seconds, nanos, _ = parse_timestamp(timestamp.encode(), 0, len(timestamp))
    out = BytesWriter()
    write_timestamp(out, seconds, nanos, False)
    return out.getvalue().decode()


def is_timestamp(seconds: i64, nanos: i64) -> bool:
    return _FIRST_SECOND <= seconds <= _LAST_SECOND and 0 <= nanos < _NANOS


def is_duration(seconds: i64, nanos: i64) -> bool:
    if seconds < 0 or nanos < 0:
        return -_LONGEST_DURATION <= seconds <= 0 and -_NANOS < nanos <= 0
    return seconds <= _LONGEST_DURATION and nanos < _NANOS


def write_timestamp(out: BytesWriter, seconds: i64, nanos: i64, millis: bool) -> None:
    """Write 3, 6 or 9 fraction digits as precision needs, or exactly 3 for `millis`."""
    if not is_timestamp(seconds, nanos):
        raise ValueError
    year, month, day = _date(seconds // _DAY)
    second_of_day = seconds % _DAY
    _write_two_digits(out, year // 100)
    _write_two_digits(out, year % 100)
    out.append(ord("-"))
    _write_two_digits(out, month)
    out.append(ord("-"))
    _write_two_digits(out, day)
    out.append(ord("T"))
    _write_two_digits(out, second_of_day // 3600)
    out.append(ord(":"))
    _write_two_digits(out, second_of_day // 60 % 60)
    out.append(ord(":"))
    _write_two_digits(out, second_of_day % 60)
    _write_fraction(out, nanos - nanos % 1_000_000 if millis else nanos)
    out.append(ord("Z"))


def parse_duration(text: bytes, at: i64, end: i64) -> tuple[i64, i64]:
    """The seconds and nanos of `text[at:end]`, which have the same sign."""
    is_negative = at < end and text[at] == ord("-")
    start = at = at + 1 if is_negative else at
    seconds: i64 = 0
    while at < end and at - start < _DURATION_DIGITS and _is_digit(text, at):
        seconds = seconds * 10 + text[at] - ord("0")
        at += 1
    if at == start or seconds > _LONGEST_DURATION:
        raise ValueError
    nanos, at = _fraction(text, at, end)
    if at + 1 != end or text[at] != ord("s"):
        raise ValueError
    return (-seconds, -nanos) if is_negative else (seconds, nanos)


def write_duration(out: BytesWriter, seconds: i64, nanos: i64) -> None:
    if not is_duration(seconds, nanos):
        raise ValueError
    if seconds < 0 or nanos < 0:
        out.append(ord("-"))
        seconds, nanos = -seconds, -nanos
    out.write(str(seconds).encode())
    if nanos:
        _write_fraction(out, nanos)
    out.append(ord("s"))


def _days_since_1970(year: i64, month: i64, day: i64) -> i64:
    march_year = year - 1 if month <= 2 else year
    months_since_march = (month + 9) % 12
    days = _days_before_march(march_year) + (153 * months_since_march + 2) // 5 + day - 1
    days -= _DAYS_BEFORE_1970
    # A day past the month's end, such as February 30, lands in the next month.
    if year == 0 or month == 0 or day == 0 or (day > 28 and _date(days)[1] != month):
        raise ValueError
    return days


def _days_before_march(year: i64) -> i64:
    return year * 365 + year // 4 - year // 100 + year // 400


def _date(days_since_1970: i64) -> tuple[i64, i64, i64]:
    days = days_since_1970 + _DAYS_BEFORE_1970
    year = (days + 2) * 400 // _DAYS_IN_400_YEARS  # right, or one too high
    if _days_before_march(year) > days:
        year -= 1
    day_of_year = days - _days_before_march(year)
    months_since_march = (5 * day_of_year + 2) // 153
    day = day_of_year - (153 * months_since_march + 2) // 5 + 1
    month = (months_since_march + 2) % 12 + 1
    return (year + 1 if month <= 2 else year), month, day


def _is_digit(text: bytes, at: i64) -> bool:
    return ord("0") <= text[at] <= ord("9")


def _two_digits(text: bytes, at: i64, most: i64) -> i64:
    tens: i64 = text[at]
    ones: i64 = text[at + 1]
    number = (tens - ord("0")) * 10 + ones - ord("0")
    if not (_is_digit(text, at) and _is_digit(text, at + 1)) or number > most:
        raise ValueError
    return number


def _hours_and_minutes(text: bytes, at: i64) -> i64:
    """`10:30` in seconds."""
    if text[at + 2] != ord(":"):
        raise ValueError
    return _two_digits(text, at, 23) * 3600 + _two_digits(text, at + 3, 59) * 60


def _fraction(text: bytes, at: i64, end: i64) -> tuple[i64, i64]:
    """The nanos of a point and one to nine digits, if they stand at `at`, and where they end."""
    nanos: i64 = 0
    if at == end or text[at] != ord("."):
        return nanos, at
    at += 1
    unit: i64 = _NANOS
    while at < end and unit > 1 and _is_digit(text, at):
        unit //= 10
        nanos += (text[at] - ord("0")) * unit
        at += 1
    if unit == _NANOS:
        raise ValueError
    return nanos, at


def _write_two_digits(out: BytesWriter, number: i64) -> None:
    out.append(u8(ord("0") + number // 10))
    out.append(u8(ord("0") + number % 10))


def _write_fraction(out: BytesWriter, nanos: i64) -> None:
    """A point, then as many groups of three digits as there is something to say."""
    out.append(ord("."))
    while True:
        group = nanos // 1_000_000
        out.append(u8(ord("0") + group // 100))
        _write_two_digits(out, group % 100)
        nanos = nanos % 1_000_000 * 1000
        if nanos == 0:
            return
