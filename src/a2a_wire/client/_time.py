"""How long to wait. A deadline is a reading of `time.monotonic`, or None for no limit."""

import time
from collections.abc import Mapping
from datetime import timezone

from ..bindings.errors import ProtocolError

RETRY_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)  # after each failure in a row
FIRST_PAUSE, _GROWTH, LONGEST_PAUSE = 0.05, 1.5, 5.0  # between the rounds of following a task
LOOK_PAUSE = 0.2  # between two looks at a stored task, for a caller who watches it grow
_BYTES_PER_SECOND = 2_000_000  # so that a larger task is fetched less often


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


class Pace:
    """When a follower may next ask the agent."""

    def __init__(self) -> None:
        self.failures = 0
        """In a row."""
        self.not_before = 0.0
        """For any request."""
        self.next_look = 0.0
        """For fetching the task."""
        self._pause = FIRST_PAUSE

    def hold(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)

    def obey(self, error: Exception) -> bool:
        """Note a `Retry-After`. Says whether the agent only asks for patience."""
        if not isinstance(error, ProtocolError):
            return False
        seconds = retry_after(error.headers)
        self.hold(seconds or 0)
        return seconds is not None or error.http_status == 429

    def failed(self, error: Exception) -> None:
        self.hold(RETRY_PAUSES[self.failures])
        self.failures += not self.obey(error)

    def looked(self, size: int, pause: float) -> None:
        self.next_look = time.monotonic() + pause + size / _BYTES_PER_SECOND

    def next_round(self, started: float, longest_pause: float) -> float:
        pause = min(self._pause, longest_pause)
        self._pause = pause * _GROWTH
        return max(started + pause, self.next_look, self.not_before)
