"""How far a task has come, as far as its events tell, and when a stream of them is complete."""

from copy import deepcopy
from enum import Enum, auto

from a2a_wire_pb import Role, StreamResponse, TaskState, TaskStatus

from .._messages.content.events import INTERRUPTED, TERMINAL


class Phase(Enum):
    START = auto()  # no event has come
    WORKING = auto()
    OLD_INTERRUPTION = auto()  # still interrupted, as it was before our request
    NEEDS_AUTH = auto()  # the agent may go on by itself, once the user has signed in
    NEEDS_INPUT = auto()
    ONE_MESSAGE = auto()  # a direct answer
    MESSAGES = auto()  # a direct answer in pieces, or a message after a task
    ENDED = auto()  # a terminal state, or v0.3's `final: true`


START, WORKING, OLD_INTERRUPTION, NEEDS_AUTH, NEEDS_INPUT, ONE_MESSAGE, MESSAGES, ENDED = Phase

# The next phase. The row is the phase before an event, and the column is `phase_of(event)`.
# fmt: off
_COLUMNS =            (WORKING, OLD_INTERRUPTION, NEEDS_AUTH, NEEDS_INPUT, MESSAGES,    ENDED)
_TRANSITIONS = {
    START:            (WORKING, OLD_INTERRUPTION, NEEDS_AUTH, NEEDS_INPUT, ONE_MESSAGE, ENDED),
    WORKING:          (WORKING, WORKING,          NEEDS_AUTH, NEEDS_INPUT, MESSAGES,    ENDED),
    OLD_INTERRUPTION: (WORKING, OLD_INTERRUPTION, NEEDS_AUTH, NEEDS_INPUT, MESSAGES,    ENDED),
    NEEDS_AUTH:       (WORKING, NEEDS_AUTH,       NEEDS_AUTH, NEEDS_INPUT, MESSAGES,    ENDED),
    NEEDS_INPUT:      (WORKING, NEEDS_INPUT,      NEEDS_AUTH, NEEDS_INPUT, NEEDS_INPUT, ENDED),
    ONE_MESSAGE:      (WORKING, OLD_INTERRUPTION, NEEDS_AUTH, NEEDS_INPUT, MESSAGES,    ENDED),
    MESSAGES:         (WORKING, MESSAGES,         NEEDS_AUTH, NEEDS_INPUT, MESSAGES,    ENDED),
    ENDED:            (ENDED,   ENDED,            ENDED,      ENDED,       ENDED,       ENDED),
}
# fmt: on

# The phases in which a stream has given a whole answer.
TURN_IS_OVER = (ENDED, NEEDS_INPUT)  # so we may leave, even if the server keeps the stream open
COMPLETE_IF_BROKEN = (*TURN_IS_OVER, ONE_MESSAGE)  # if the connection then breaks
COMPLETE_IF_CLOSED = (*COMPLETE_IF_BROKEN, MESSAGES, NEEDS_AUTH, OLD_INTERRUPTION)  # by the server


class Progress:
    """The phase of one task.

    A subscription, or the stream of a reply, may open with the task still interrupted. That is not
    a new question, and must not end the stream. Pass `may_open_interrupted` for those.
    """

    def __init__(self, task_id: str, *, may_open_interrupted: bool) -> None:
        self.task_id = task_id
        self.phase = START
        self._may_open_interrupted = may_open_interrupted
        self._old_interruption: TaskStatus | None = None

    def phase_of(self, event: StreamResponse) -> Phase | None:
        """The phase that an event would mean on its own, or None if it means no change."""
        kind = event.WhichOneof("payload")
        if kind == "artifact_update":
            return WORKING
        if kind == "message":
            is_echo = event.message.role == Role.ROLE_USER and self.phase is not START
            return None if is_echo else MESSAGES
        if kind == "task":
            status = event.task.status
        elif event.status_update.HasField("status"):
            status = event.status_update.status
        else:
            return None
        if status.state not in INTERRUPTED:
            return ENDED if status.state in TERMINAL else WORKING
        is_opening = self._may_open_interrupted and self.phase is START
        if kind == "task" and (is_opening or self.is_old_interruption(status)):
            return OLD_INTERRUPTION
        return NEEDS_AUTH if status.state == TaskState.TASK_STATE_AUTH_REQUIRED else NEEDS_INPUT

    def advance(self, event: StreamResponse, is_final: bool = False) -> None:
        event_phase = ENDED if is_final else self.phase_of(event)
        if self.phase is WORKING and event_phase is WORKING and self.task_id:
            return  # a shortcut for nearly every event
        if event.HasField("task"):
            self.task_id = event.task.id
        elif not self.task_id and (kind := event.WhichOneof("payload")):
            self.task_id = getattr(getattr(event, kind), "task_id", "")
        if event_phase is OLD_INTERRUPTION and self.phase is START:
            self._old_interruption = deepcopy(event.task.status)
        if event_phase is not None:
            self.phase = _TRANSITIONS[self.phase][_COLUMNS.index(event_phase)]

    def forget_old_interruption(self) -> None:
        """The interruption with which the events opened has turned out to be a new one."""
        self._old_interruption = None

    def is_old_interruption(self, status: TaskStatus) -> bool:
        """Whether this is the interrupted status with which the events opened."""
        if (old := self._old_interruption) is None:
            return False
        # Servers move the question into the history when its answer comes, so it may be gone.
        is_same_question = not status.HasField("message") or status.message == old.message
        return is_same_question and (old.state, old.timestamp) == (status.state, status.timestamp)
