"""A deadline is a reading of `time.monotonic`, or None for no limit."""

import time


def deadline_in(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


def seconds_until(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0)


def least(first: float | None, second: float | None) -> float | None:
    """The tighter of two limits or deadlines."""
    return second if first is None else first if second is None else min(first, second)
