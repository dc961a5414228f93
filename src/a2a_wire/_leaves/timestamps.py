"""google.protobuf.Timestamp as text and as a datetime, always in UTC."""

import re
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from google.protobuf.timestamp_pb2 import Timestamp

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # the years 1 to 9999
_SIXTY = [f"{number:02}" for number in range(60)]
_match = re.compile(
    r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d{1,9}))?"
    r"(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))",
    re.ASCII,
).fullmatch


def _require_range(seconds: int, nanos: int = 0) -> None:
    if not (_FIRST_SECOND <= seconds <= _LAST_SECOND and 0 <= nanos < 1_000_000_000):
        raise ValueError("the timestamp is outside the years 1 to 9999")


def text_to_wire(text: str) -> bytes:
    """Serialize an RFC 3339 time, narrowing its offset to UTC."""
    match = _match(text)
    if match is None:
        raise ValueError("not an RFC 3339 time")
    local, fraction, sign, hours, minutes = match.groups()
    elapsed = datetime.fromisoformat(local) - _EPOCH
    seconds = elapsed.days * 86400 + elapsed.seconds
    if sign:
        seconds -= int(sign + hours) * 3600 + int(sign + minutes) * 60
        _require_range(seconds)
    stamp = Timestamp()
    stamp.seconds = seconds
    if fraction:
        stamp.nanos = int(fraction.ljust(9, "0"))
    return stamp.SerializeToString()


def wire_to_text(wire: bytes, millis: bool) -> str:
    """Print 3, 6 or 9 fraction digits as precision needs, or exactly 3 for `millis`."""
    stamp = Timestamp.FromString(wire)
    seconds, nanos = stamp.seconds, stamp.nanos
    _require_range(seconds, nanos)
    digits = 4 if millis or not nanos % 1_000_000 else 10 if nanos % 1000 else 7
    fraction = str(nanos + 1_000_000_000)[1:digits]
    minutes, second = divmod(seconds, 60)
    hours, minute = divmod(minutes, 60)
    return f"{_hour_text(hours)}{_SIXTY[minute]}:{_SIXTY[second]}.{fraction}Z"


@lru_cache(maxsize=512)  # the calendar is the slow part, and traffic repeats its hours
def _hour_text(hours: int) -> str:
    return (_EPOCH + timedelta(hours=hours)).isoformat()[:14]


def to_datetime(stamp: Timestamp) -> datetime:
    _require_range(stamp.seconds, stamp.nanos)
    return _UTC_EPOCH + timedelta(0, stamp.seconds, stamp.nanos // 1000)


def from_datetime(moment: datetime) -> Timestamp:
    """The whole millisecond in which `moment` falls."""
    if moment.utcoffset() is None:
        raise ValueError("the datetime has no time zone; give it one, such as timezone.utc")
    elapsed = moment - _UTC_EPOCH
    seconds = elapsed.days * 86400 + elapsed.seconds
    _require_range(seconds)
    return Timestamp(seconds=seconds, nanos=elapsed.microseconds // 1000 * 1_000_000)
