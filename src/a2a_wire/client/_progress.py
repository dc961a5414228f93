"""Knowing from a stream's events whether it is complete.

A stream can stop in three ways, and each asks for a different degree of certainty:

- The server closes it in good order. That is fine if `may_close`.
- The connection breaks. That is fine only if `may_break`.
- The server keeps it open. The client leaves if `is_settled`.

| The last thing seen                              | may_close | may_break | is_settled |
|--------------------------------------------------|-----------|-----------|------------|
| The task ended, or asked for input; `final`      | yes       | yes       | yes        |
| One direct message                               | yes       | yes       |            |
| More messages, or a message after a task         | yes       |           |            |
| AUTH_REQUIRED, which can be met out of band      | yes       |           |            |
| The stored pause that a stream opens with        | yes       |           |            |
| Anything else                                    |           |           |            |
"""

from a2a_wire_pb import (
    Message,
    Role,
    StreamResponse,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from .._content.events import INTERRUPTED, TERMINAL
from ._errors import IncompleteStreamError


class Progress:
    def __init__(self, task_id: str) -> None:
        """`task_id` is the task that the request names, if it names one."""
        self.task_id = task_id
        self.events = 0
        self.state: TaskState.ValueType | None = None
        self.may_close = self.may_break = self.is_settled = False
        self.old_pause: TaskStatus | None = None
        """The pause that the task was in before the request, while nothing has followed it."""
        self._context_id = ""
        self._has_ended = False

    def see(self, event: StreamResponse, is_final: bool = False) -> None:
        kind = event.WhichOneof("payload")
        if kind == "artifact_update":
            self._identify(event.artifact_update)
            if self.may_close and not self._has_ended:  # a task that was paused is at work again
                self.may_close = self.may_break = self.is_settled = False
                self.old_pause = None
        elif kind == "status_update":
            self._identify(event.status_update)
            self.old_pause = None
            self._see_status(event.status_update.status)
        elif kind == "task":
            status = event.task.status
            if self.task_id and not self.events and status.state in INTERRUPTED:
                self.old_pause = TaskStatus()
                self.old_pause.CopyFrom(status)
            elif not self.is_old_pause(status):
                self.old_pause = None
            self.task_id = event.task.id
            self._context_id = event.task.context_id or self._context_id
            self._see_status(status)
        elif kind == "message":
            self._see_message(event.message)
        self.events += 1
        if is_final:
            self.may_close = self.may_break = self.is_settled = self._has_ended = True
            self.old_pause = None

    def _identify(self, update: TaskStatusUpdateEvent | TaskArtifactUpdateEvent) -> None:
        """An update that leaves out its ids is of the stream's task."""
        if not update.task_id:
            update.task_id = self.task_id
        elif not self.task_id:
            self.task_id = update.task_id
        if not update.context_id:
            update.context_id = self._context_id

    def _see_status(self, status: TaskStatus) -> None:
        if self._has_ended:  # what comes now was overtaken on its way
            return
        state = self.state = status.state
        self._has_ended = state in TERMINAL
        asks = state == TaskState.TASK_STATE_INPUT_REQUIRED and self.old_pause is None
        self.is_settled = self.may_break = self._has_ended or asks
        self.may_close = self._has_ended or state in INTERRUPTED

    def _see_message(self, message: Message) -> None:
        self.task_id = self.task_id or message.task_id
        is_echo = message.role == Role.ROLE_USER and self.state is not None
        if not (self.is_settled or is_echo):
            self.may_close, self.may_break, self.old_pause = True, not self.events, None

    def incomplete(self, cause: Exception | None) -> IncompleteStreamError:
        text = "the stream stopped before its task ended" if self.events else "the stream was empty"
        return IncompleteStreamError(f"{text} ({cause})" if cause else text, self.task_id)

    def is_old_pause(self, status: TaskStatus) -> bool:
        old = self.old_pause
        if old is None or (old.state, old.timestamp) != (status.state, status.timestamp):
            return False
        # Servers move the question into the history when its answer comes, so it may be gone.
        return not status.HasField("message") or status.message == old.message
