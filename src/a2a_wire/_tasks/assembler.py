"""Rebuilding a task from its events.

The pieces are kept serialized, outside any protobuf message; `drafts` says why. The artifacts are
in an `ArtifactSet` and the messages in a `History`. This module follows the status, and finds the
answer where no artifact has it.
"""

from typing import Any

from a2a_wire_pb import (
    Message,
    Role,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from .._content.events import ANSWERED, ENDING, INTERRUPTED, RESPONSES, TERMINAL, Event, payload_of
from .._content.reading import text_of
from .._protojson.problems import quote
from .artifact_set import ArtifactSet
from .drafts import MetadataDraft, unknown_fields
from .history import History, Reply
from .transcript import Transcript


class TaskAssembler:
    """Rebuilds a task from a stream or from push notifications.

    A follow-up turn may stream no `Task`, so pass the earlier one as `task`.
    """

    def __init__(self, task: Task | None = None) -> None:
        self._id: str | None = None
        self._start = b""  # the task, less the four things below
        self._status = TaskStatus()
        self._state = self._status.state
        self._time: tuple[int, int] | None = None  # of the status
        self._metadata = MetadataDraft()
        self._transcript = Transcript()
        self._artifacts = ArtifactSet(self._transcript)
        self._history = History()
        self._reply: Reply | None = None  # the last Message event, until a status outdates it
        self._named_by_answer = ""  # the task of the messages that came before any task
        self._has_old_status = False  # whether the status is still the one that we began with
        if task is not None:
            self.apply(task)
            self._transcript.restart()
            self._has_old_status = True
            if self.state in ENDING:
                self._artifacts.begin_follow_up()

    @property
    def task(self) -> Task | None:
        """A new copy of the task so far, or None if no event has named one."""
        if self._id is None:
            return None
        task = Task.FromString(self._start)
        if self._status.ByteSize():
            task.status.CopyFrom(self._status)
        if self._reply and self._reply_is_status_message():
            task.status.message.CopyFrom(self._reply.whole())
        self._metadata.write_to(task.metadata)
        for artifact in self._artifacts.serialized():
            task.artifacts.add().MergeFromString(artifact)
        self._history.write_to(task)
        return task

    def _reply_is_status_message(self) -> bool:
        """An agent may answer with a Message after its Task, and then stop. `text_of` must find it.

        It does so in the history only if the task is completed or paused, with no other text.
        """
        if self._artifacts.with_text:
            return False
        return self.state not in ANSWERED or bool(text_of(self._status))

    @property
    def message(self) -> Message | None:
        """The agent's direct answer, if there was no task. Further messages add their parts."""
        if self._id is not None or not self._history:
            return None
        answer, *further = self._history
        for message in further:
            answer.parts.extend(message.parts)
        answer.MergeFromString(b"".join(map(unknown_fields, further)))
        return answer

    @property
    def state(self) -> TaskState.ValueType:
        """The task's state, without the cost of copying the task."""
        return self._state

    @property
    def finished(self) -> bool:
        """Whether the task is in a terminal state, or a direct answer has come."""
        return self.state in TERMINAL or (self._id is None and bool(self._history))

    def apply(self, event: Event) -> str:
        """Take in an event, and return the text that it adds to the answer.

        Joined, these texts are `text_of` the result, unless the agent replaces text or goes back to
        an earlier artifact. An event of another task, or an append after the last chunk, raises
        ValueError and changes nothing. An event of a newer kind changes nothing either.
        """
        payload: Any = event
        if type(event) in RESPONSES:
            kind = payload.WhichOneof("payload")
            if kind is None and event.ByteSize():
                return ""
            payload = getattr(payload, kind) if kind else payload_of(event)

        if type(payload) is TaskArtifactUpdateEvent:
            if payload.task_id != self._id:
                self._begin(payload.task_id, payload.context_id)
            return self._artifacts.update(payload)
        if type(payload) is TaskStatusUpdateEvent:
            if payload.task_id != self._id:
                self._begin(payload.task_id, payload.context_id)
            return self._update_status(payload)
        payload = payload_of(payload)  # which refuses what is no event
        if isinstance(payload, Task):
            self._begin(payload.id, payload.context_id)
            return self._take_snapshot(payload)
        if self._id is None:
            self._named_by_answer = self._named_by_answer or payload.task_id
            self._record(payload)
            return self._transcript.more_of_remark(text_of(payload), payload.message_id)
        self._begin(payload.task_id, payload.context_id)
        return self._take_message(payload)

    def _begin(self, task_id: str, context_id: str) -> None:
        """Learn the task's id, or refuse another. An event that names none is taken as ours."""
        expected = self._id or self._named_by_answer
        if task_id and expected and task_id != expected:
            raise ValueError(f"the event is of task {quote(task_id)}, not of {quote(expected)}")
        if self._id is None or (task_id and not self._id):
            self._id = task_id or expected
            self._start += Task(id=self._id, context_id=context_id).SerializeToString()

    def _take_message(self, message: Message) -> str:
        """A message in a task's stream."""
        continues = self._continues_reply(message)
        if not continues:
            if self._status.HasField("message"):
                self._history.add_once(self._status.message)
            if message in self._history:
                return ""
        self._record(message)
        if message.role == Role.ROLE_USER:
            self._transcript.end_turn()
            return ""
        if self._artifacts.with_text:
            return ""
        tell = self._transcript.more_of_remark if continues else self._transcript.remark
        return tell(text_of(message), message.message_id)

    def _continues_reply(self, message: Message) -> bool:
        """Messages in a row with one id, or with none, are pieces of one, and may well be equal."""
        is_same = self._reply is not None and message.message_id == self._reply.id
        return is_same and message.role != Role.ROLE_USER

    def _record(self, message: Message) -> None:
        if self._reply and self._continues_reply(message):
            self._reply.add(message)
            return
        reply = self._history.add(message)
        if message.role == Role.ROLE_USER:
            self._reply = None
        elif text_of(message):
            self._reply = reply

    def _update_status(self, event: TaskStatusUpdateEvent) -> str:
        status = event.status
        if event.HasField("status"):
            if self._is_stale(status):
                self._remember_stale(status)
                return self._conclude()
            self._set_status(status)
        if event.HasField("metadata"):
            self._metadata.merge(event.metadata)
        return self._conclude() if self._state in ENDING else ""

    def _take_snapshot(self, task: Task) -> str:
        is_stale = self._is_stale(task.status)
        has_ended = task.status.state in TERMINAL
        is_last_word = task.status.state in ENDING and not (is_stale or task.artifacts)
        text = self._artifacts.release_all() if is_last_word else ""
        text += self._artifacts.take_snapshot(task.artifacts, has_ended, is_stale)
        if is_stale:
            self._remember_stale(task.status)
        else:
            self._set_status(task.status)
        takes_history = task.history and not (is_stale and self._history)
        if takes_history and self._history.replace(task.history[:]):
            self._reply = None
        start = Task.FromString(task.SerializeToString())
        for name in ("status", "artifacts", "history"):
            start.ClearField(name)
        if is_stale:  # it only fills in what we lack
            self._start = start.SerializeToString() + self._start
        else:
            self._start, self._metadata = start.SerializeToString(), MetadataDraft()
        # A paused snapshot may be the stored one that opens a stream, with a replay to follow.
        return text + self._conclude(may_go_on=is_stale or not has_ended)

    def _is_stale(self, status: TaskStatus) -> bool:
        """Whether a status is older than ours. Push notifications may come in any order."""
        has_ended, ends = self._state in TERMINAL, status.state in TERMINAL
        if ends and not has_ended:
            return False
        if self._time and (time := _time_of(status)) and time != self._time:
            return time < self._time
        # A task never leaves a terminal state, though some agents take follow-ups to one.
        return has_ended and not ends and not self._has_old_status

    def _set_status(self, status: TaskStatus) -> None:
        ours, state = self._status, status.state
        if ours.HasField("message") and (earlier := ours.message) != status.message:
            self._history.add_once(earlier)
        if self._state in INTERRUPTED and state != self._state:
            self._transcript.end_turn()
        self._has_old_status = self._has_old_status and status == ours
        self._status = TaskStatus.FromString(status.SerializeToString())
        self._state, self._time = state, _time_of(status)
        if self._reply and (status.HasField("message") or state in ANSWERED):
            self._reply = None

    def _conclude(self, may_go_on: bool = False) -> str:
        """Once the agent's turn is over, tell what was held back, or an answer with no artifact."""
        if self.state not in ENDING:
            return ""
        text = "" if may_go_on else self._artifacts.release_all()
        if self._artifacts.with_text or self._reply:
            return text
        if said := text_of(self._status):
            return text + self._transcript.remark(said, self._status.message.message_id)
        if self.state in ANSWERED:
            last = self._history.last_reply()
            text += self._transcript.remark(text_of(last), last.message_id, may_be_its_end=True)
        return text

    def _remember_stale(self, status: TaskStatus) -> None:
        if status.HasField("message") and status.message != self._status.message:
            self._history.add_late(status.message)


def _time_of(status: TaskStatus) -> tuple[int, int] | None:
    if not status.HasField("timestamp"):
        return None
    timestamp = status.timestamp
    return timestamp.seconds, timestamp.nanos
