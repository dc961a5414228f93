"""How long to wait. A deadline is a reading of `time.monotonic`, or None for no limit."""

import time
from collections.abc import Mapping
from datetime import timezone


def deadline_in(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


def seconds_until(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0)


def least(first: float | None, second: float | None) -> float | None:
    """The tighter of two limits or deadlines."""
    return second if first is None else first if second is None else min(first, second)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a `Retry-After` header asks for, as a number or as a date."""
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    value = headers.get("retry-after", "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), 2.0**31)
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    return max(moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() - time.time(), 0)
