"""How far a task has come, as far as its events tell, and when a stream of them is complete."""

from copy import deepcopy
from enum import Enum, auto

from a2a_wire_pb import Role, StreamResponse, TaskState, TaskStatus

from .._messages.content.events import INTERRUPTED, TERMINAL


class Phase(Enum):
    START = auto()  # no event has come
    WORKING = auto()
    OLD_PAUSE = auto()  # the pause that the task was in before our request
    CONSENT = auto()  # AUTH_REQUIRED, which can be met out of band
    ASKING = auto()  # any other new pause
    ANSWERED = auto()  # one direct message
    REPLYING = auto()  # more messages, or a message after a task
    ENDED = auto()  # a terminal state, or v0.3's `final: true`


START, WORKING, OLD_PAUSE, CONSENT, ASKING, ANSWERED, REPLYING, ENDED = Phase

# An event alone points to a phase, which heads a column. The row is the phase before the event.
# fmt: off
_POINTED_TO = (WORKING, OLD_PAUSE, CONSENT, ASKING, REPLYING, ENDED)
_TRANSITIONS = {
    START:     (WORKING, OLD_PAUSE, CONSENT, ASKING, ANSWERED, ENDED),
    WORKING:   (WORKING, WORKING,   CONSENT, ASKING, REPLYING, ENDED),
    OLD_PAUSE: (WORKING, OLD_PAUSE, CONSENT, ASKING, REPLYING, ENDED),
    CONSENT:   (WORKING, CONSENT,   CONSENT, ASKING, REPLYING, ENDED),
    ASKING:    (WORKING, ASKING,    CONSENT, ASKING, ASKING,   ENDED),
    ANSWERED:  (WORKING, OLD_PAUSE, CONSENT, ASKING, REPLYING, ENDED),
    REPLYING:  (WORKING, REPLYING,  CONSENT, ASKING, REPLYING, ENDED),
    ENDED:     (ENDED,   ENDED,     ENDED,   ENDED,  ENDED,    ENDED),
}
# fmt: on

# A stream can stop in three ways. Each is complete only in some phases.
COMPLETE_IF_OPEN = (ENDED, ASKING)  # the server keeps it open, and we leave
COMPLETE_IF_BROKEN = (*COMPLETE_IF_OPEN, ANSWERED)
COMPLETE_IF_CLOSED = (*COMPLETE_IF_BROKEN, REPLYING, CONSENT, OLD_PAUSE)


class Progress:
    """The phase of one task."""

    def __init__(self, task_id: str, may_be_paused: bool) -> None:
        """With `may_be_paused`, a paused task as the first event is taken for the old pause."""
        self.task_id = task_id
        self.phase = START
        self._may_be_paused = may_be_paused
        self.old_pause: TaskStatus | None = None

    def points_to(self, event: StreamResponse) -> Phase | None:
        """The phase that an event would mean on its own; None if it means no change."""
        kind = event.WhichOneof("payload")
        if kind == "artifact_update":
            return WORKING
        if kind == "message":
            is_echo = event.message.role == Role.ROLE_USER and self.phase is not START
            return None if is_echo else REPLYING
        if kind == "task":
            status = event.task.status
        elif event.status_update.HasField("status"):
            status = event.status_update.status
        else:
            return None
        if status.state not in INTERRUPTED:
            return ENDED if status.state in TERMINAL else WORKING
        if kind == "task" and self._is_old_pause(status):
            return OLD_PAUSE
        return CONSENT if status.state == TaskState.TASK_STATE_AUTH_REQUIRED else ASKING

    def see(self, event: StreamResponse, is_final: bool = False) -> None:
        target = ENDED if is_final else self.points_to(event)
        if target is WORKING is self.phase and self.task_id:  # as for nearly every event
            return
        if event.HasField("task"):
            self.task_id = event.task.id
        elif not self.task_id:
            named = (event.status_update, event.artifact_update, event.message)
            self.task_id = "".join(payload.task_id for payload in named)
        if target is OLD_PAUSE and self.phase is START:
            self.old_pause = deepcopy(event.task.status)
        if target is not None:
            self.phase = _TRANSITIONS[self.phase][_POINTED_TO.index(target)]

    def _is_old_pause(self, status: TaskStatus) -> bool:
        if (old := self.old_pause) is None:
            return self._may_be_paused and self.phase is START
        # Servers move the question into the history when its answer comes, so it may be gone.
        is_same_question = not status.HasField("message") or status.message == old.message
        return is_same_question and (old.state, old.timestamp) == (status.state, status.timestamp)
