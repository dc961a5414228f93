"""Waiting until a task ends or pauses."""

from collections.abc import AsyncGenerator
from contextlib import suppress

from a2a_wire_pb import GetTaskRequest, SubscribeToTaskRequest, Task

from .._content.events import ENDING
from .._tasks.assembler import TaskAssembler
from ..bindings import operations
from ..bindings.errors import ProtocolError
from ._call import Call
from ._errors import DeadlineError, SilenceError, TaskTimeoutError, TransportError
from ._http import is_passing
from ._nested import Nested
from ._session import Session
from ._settings import CallOptions
from ._time import deadline_in, least, seconds_until

RETRY_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)  # before each attempt in a row that brings nothing new
_FIRST_PAUSE, _GROWTH, _LONGEST_PAUSE = 0.05, 1.5, 5.0
# A subscription opens with a snapshot. One that does not may have missed the task's end.
_SNAPSHOT_SECONDS = 2.0
# A replica that does not run the task may never send an event, but a new snapshot shows its state.
_QUIET_SECONDS = 30.0


class _QuietError(Exception):
    """A subscription that opened well has had no event for long."""


class Watch:
    """Keeps an eye on one task, until a deadline."""

    def __init__(
        self,
        session: Session,
        task_id: str,
        history_length: int | None,
        options: CallOptions,
        deadline: float | None,
    ) -> None:
        self.deadline = deadline
        self._session = session
        self._request = GetTaskRequest(id=task_id, history_length=history_length)
        self._options = options

    async def result(self) -> Task:
        """The task once it is at rest."""
        streamed = await self._subscribe() if self._session.subscribes_safely else None
        # The stored task has the last word, since a stream may leave content out.
        try:
            async with Nested(self.poll()) as snapshots:
                async for task in snapshots:
                    if task.status.state in ENDING:
                        return task
                    if streamed is not None:  # the store lags
                        break
        except (ProtocolError, TransportError):
            if streamed is None:
                raise
        assert streamed is not None
        if self._request.HasField("history_length"):
            del streamed.history[: max(len(streamed.history) - self._request.history_length, 0)]
        return streamed

    async def _subscribe(self) -> Task | None:
        """Return when the task is at rest or the subscription fails: the task, if it is known."""
        # Polling is the way out of every failure, and it reports those that last.
        with suppress(ProtocolError, TransportError, ValueError):
            while seconds_until(self.deadline) != 0:
                with suppress(_QuietError):
                    return await self._follow_subscription()
        return None

    async def _follow_subscription(self) -> Task | None:
        request = SubscribeToTaskRequest(id=self._request.id)
        deadline = least(self.deadline, deadline_in(_SNAPSHOT_SECONDS))
        call = Call(operations.SUBSCRIBE_TO_TASK, request, self._options, deadline)
        assembler, is_whole = TaskAssembler(Task(id=request.id)), False
        try:
            async with Nested(self._session.responses(call)) as events:
                async for event in events:
                    is_whole = is_whole or event.HasField("task")
                    assembler.apply(event)
                    if assembler.state in ENDING:
                        return assembler.task if is_whole else None
                    if call.saw_final:
                        break
                    call.deadline = least(self.deadline, deadline_in(_QUIET_SECONDS))
        except DeadlineError:
            if is_whole:
                raise _QuietError from None
        return None

    async def poll(self, last: Task | None = None) -> AsyncGenerator[Task, None]:
        """The task whenever it differs from the last, until it is at rest."""
        pause, failures = _FIRST_PAUSE, 0
        seen = last and last.SerializeToString(deterministic=True)
        while True:
            call = Call(operations.GET_TASK, self._request, self._options, self.deadline)
            try:
                task = await self._session.fetch(call)
            except (DeadlineError, SilenceError):
                reason = "the task had not ended or paused when the timeout ran out"
                raise TaskTimeoutError(reason, self._request.id) from None
            except (ProtocolError, TransportError) as error:
                if failures == len(RETRY_PAUSES) or not is_passing(error):
                    raise
                await self._sleep(RETRY_PAUSES[failures])
                failures += 1
                continue
            is_at_rest, failures = task.status.state in ENDING, 0
            if seen != (seen := task.SerializeToString(deterministic=True)) or is_at_rest:
                yield task
            if is_at_rest:
                return
            await self._sleep(pause)
            pause = min(pause * _GROWTH, _LONGEST_PAUSE)

    async def changes(self, last: Task | None) -> AsyncGenerator[Task, None]:
        """`poll` as a stream's stand-in: the timeout limits the time between two changes."""
        self.deadline = deadline_in(self._options.silence)
        async with Nested(self.poll(last)) as snapshots:
            async for task in snapshots:
                yield task
                self.deadline = deadline_in(self._options.silence)

    async def _sleep(self, seconds: float) -> None:
        await self._session.transport.sleep(least(seconds, seconds_until(self.deadline)) or 0)
