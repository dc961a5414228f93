"""A deadline for the blocking client's HTTP calls."""

import contextvars
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ._errors import DeadlineError
from ._time import seconds_until

T = TypeVar("T")


class Worker:
    """Puts a deadline on blocking calls, by making them in another thread.

    httpx can limit neither a whole request nor one read of an open stream. A call without a
    deadline is made directly, and the thread is started by the first call that has one.
    """

    def __init__(self) -> None:
        self.is_busy = False
        """A call outlived its deadline, and may be running still."""
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self._is_started = False

    def call(self, job: Callable[[], T], deadline: float | None) -> T:
        if deadline is None:
            return job()
        if not (seconds := seconds_until(deadline)):
            raise DeadlineError
        if not self._is_started:
            self._is_started = True
            in_callers_context = contextvars.copy_context().run
            threading.Thread(target=in_callers_context, args=[self._work], daemon=True).start()
        self.is_busy = True
        self._jobs.put(job)
        try:
            outcome: tuple[T, BaseException | None] = self._outcomes.get(timeout=seconds)
        except Empty:
            raise DeadlineError from None
        self.is_busy = False
        if outcome[1] is not None:
            raise outcome[1]
        return outcome[0]

    def stop(self, last_job: Callable[[], object]) -> None:
        """End the thread. The last job is done at once, or else after the call that is running."""
        if self.is_busy:
            self._jobs.put(last_job)
        self._jobs.put(None)
        if not self.is_busy:
            last_job()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                self._outcomes.put((job(), None))
            except BaseException as error:
                self._outcomes.put((None, error))
