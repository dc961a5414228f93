"""When a follower makes its next request, and when it gives up."""

import time

from ..bindings.errors import ProtocolError
from ._time import deadline_in, least, retry_after

RETRY_PAUSES = (0.1, 0.2, 0.5, 1.0, 2.0)  # after each failure in a row; one more failure is final
FIRST_PAUSE, _GROWTH, LONGEST_PAUSE = 0.05, 1.5, 5.0  # between polls
_BUSY_PAUSE, _BUSY_PAUSE_OF_WAIT = 0.2, 1.0  # the longest, while the task keeps changing
_BYTES_PER_SECOND = 2_000_000  # so that a larger task is fetched less often
_PAUSE_PER_SECOND_TAKEN = 4  # a slow answer means that the agent, or this process, is overloaded


class Pacer:
    """The pause after a request grows while the task is unchanged, and shrinks when it changes.

    For a wait, the timeout limits the whole. For a stream, it restarts at each sign of life.
    """

    def __init__(self, timeout: float | None, is_for_wait: bool) -> None:
        self.next_request = 0.0
        """The earliest time for it."""
        self.deadline = deadline_in(timeout)
        self._timeout, self._is_for_wait = timeout, is_for_wait
        self._busy_pause = _BUSY_PAUSE_OF_WAIT if is_for_wait else _BUSY_PAUSE
        self._pause = FIRST_PAUSE
        self._failures = 0  # in a row
        self._asked_at = self._answered_at = 0.0

    @property
    def request_deadline(self) -> float | None:
        """A stream's requests need none, since each has its own limit on silence."""
        return self.deadline if self._is_for_wait else None

    @property
    def is_too_late(self) -> bool:
        """Whether the timeout runs out before the next request."""
        now = time.monotonic()
        return self.deadline is not None and self.deadline <= max(self.next_request, now)

    def subscription_deadline(self, seconds: float) -> float | None:
        """When to give up on a subscription's next event. Half the timeout is left for polling."""
        if self._timeout is not None:
            seconds = min(seconds, self._timeout / 2)
        return least(self.deadline, deadline_in(seconds))

    def restart_timeout(self) -> None:
        """It starts at the next request, since our own pause is not the agent's silence."""
        if self._timeout is not None and not self._is_for_wait:
            self.deadline = max(self.next_request, time.monotonic()) + self._timeout

    def restart_pauses(self, first: float = 0.0) -> None:
        """Something has happened, and more may follow soon. Ask again in `first` seconds."""
        self.next_request, self._pause = time.monotonic() + first, FIRST_PAUSE

    def shorten_pause(self) -> None:
        self.next_request = min(self.next_request, self._answered_at + self._busy_pause)

    def note_request(self) -> None:
        self._asked_at = time.monotonic()

    def note_answer(self, has_changed: bool, size: int) -> None:
        """The agent has given a copy of the task, of this many bytes."""
        if has_changed:
            self._pause = min(self._pause, self._busy_pause)
        self._failures, self._answered_at = 0, time.monotonic()
        for_size = self._pause + size / _BYTES_PER_SECOND
        for_load = (self._answered_at - self._asked_at) * _PAUSE_PER_SECOND_TAKEN
        self.next_request = self._answered_at + max(for_size, min(for_load, LONGEST_PAUSE))
        self._pause = min(self._pause * _GROWTH, LONGEST_PAUSE)

    def note_failure(self, error: Exception) -> bool:
        """Say whether to try again. An agent that asks for patience has not failed."""
        pause = RETRY_PAUSES[min(self._failures, len(RETRY_PAUSES) - 1)]
        asked_pause = None
        if isinstance(error, ProtocolError):
            asked_pause = retry_after(error.headers)
            if asked_pause is None and error.http_status == 429:
                asked_pause = self._pause = min(self._pause * _GROWTH, LONGEST_PAUSE)
        if asked_pause is None:
            self._failures += 1
        self.next_request = max(self.next_request, time.monotonic() + max(pause, asked_pause or 0))
        return self._failures <= len(RETRY_PAUSES)
