"""A deadline is a reading of `time.monotonic`, or None for no limit."""

import time


def deadline_in(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


def seconds_until(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0)


def least(*limits: float | None) -> float | None:
    """The tightest of several limits or deadlines, of which None is the loosest."""
    return min((limit for limit in limits if limit is not None), default=None)
