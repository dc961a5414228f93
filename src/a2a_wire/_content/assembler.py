"""Rebuilding a task from its events.

The pieces are kept serialized, outside any protobuf message; `drafts` says why. The artifacts are
in an `ArtifactSet`, and this module follows the status, the history and the answer in them.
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

from .._protojson.problems import quote
from .artifact_set import ArtifactSet
from .drafts import MetadataDraft, unknown_fields
from .events import ANSWERED, ENDING, INTERRUPTED, RESPONSES, TERMINAL, Event, payload_of
from .reading import last_reply, text_of, text_of_pieces
from .transcript import Transcript


class TaskAssembler:
    """Rebuilds a task from a stream or from push notifications.

    A follow-up turn may stream no `Task`, so pass the earlier one as `task`.
    """

    def __init__(self, task: Task | None = None) -> None:
        self._id: str | None = None
        self._start = b""  # the task, less the four things below
        self._status = TaskStatus()
        self._metadata = MetadataDraft()
        self._transcript = Transcript()
        self._artifacts = ArtifactSet(self._transcript)
        self._history: list[bytes] = []
        self._in_history: set[tuple[str, bytes]] = set()
        self._turn_start = 0  # the place in the history after the user's last message
        self._reply: list[bytes] = []  # the Message events with one id since the last status
        self._reply_id = ""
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
        if self._reply_is_status_message():
            task.status.message.CopyFrom(_joined(self._reply))
        self._metadata.write_to(task.metadata)
        for artifact in self._artifacts.serialized():
            task.artifacts.add().MergeFromString(artifact)
        for message in self._history:
            task.history.add().MergeFromString(message)
        return task

    def _reply_is_status_message(self) -> bool:
        """An agent may answer with a Message after its Task, and then stop. `text_of` must find it.

        It does so in the history only if the task is completed or paused, with no other text.
        """
        if not self._reply or self._artifacts.with_text or not text_of(_joined(self._reply)):
            return False
        return self.state not in ANSWERED or bool(text_of(self._status))

    @property
    def message(self) -> Message | None:
        """The agent's direct answer, if there was no task. Further messages add their parts."""
        return _joined(self._history) if self._id is None and self._history else None

    @property
    def state(self) -> TaskState.ValueType:
        """The task's state, without the cost of copying the task."""
        return self._status.state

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
        if type(event) is TaskArtifactUpdateEvent:
            payload: Any = event
        elif isinstance(event, RESPONSES) and (kind := event.WhichOneof("payload")):
            payload = getattr(event, kind)
        elif isinstance(event, RESPONSES) and event.ByteSize():
            return ""
        else:
            payload = payload_of(event)

        if isinstance(payload, TaskArtifactUpdateEvent):
            if payload.task_id != self._id:
                self._begin(payload.task_id, payload.context_id)
            return self._artifacts.update(payload) if payload.HasField("artifact") else ""
        if isinstance(payload, TaskStatusUpdateEvent):
            self._begin(payload.task_id, payload.context_id)
            return self._update_status(payload)
        if isinstance(payload, Task):
            self._begin(payload.id, payload.context_id)
            return self._take_snapshot(payload)
        if self._id is None:
            self._named_by_answer = self._named_by_answer or payload.task_id
            self._add_to_history(payload)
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
        """A message in a task's stream. Those in a row with one id are pieces, and may be equal."""
        continues = bool(self._reply) and message.message_id == self._reply_id != ""
        if not continues:
            if self._status.HasField("message"):
                self._remember(self._status.message)
            if _identity(message) in self._in_history:
                return ""
        self._add_to_history(message)
        text = text_of(message)
        if message.role == Role.ROLE_USER:
            self._reply = []
            self._transcript.end_turn()
            return ""
        if continues:
            self._reply.append(self._history[-1])
        elif text:
            self._reply, self._reply_id = [self._history[-1]], message.message_id
        if self._artifacts.with_text:
            return ""
        tell = self._transcript.more_of_remark if continues else self._transcript.remark
        return tell(text, message.message_id)

    def _update_status(self, event: TaskStatusUpdateEvent) -> str:
        if not event.HasField("status"):
            self._metadata.merge(event.metadata)
            return ""
        if self._is_stale(event.status):
            self._remember_stale(event.status)
        else:
            self._set_status(event.status)
            self._metadata.merge(event.metadata)
        return self._conclude()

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
        if task.history and not (is_stale and self._history):
            self._take_history(task.history[:])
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
        ours = self._status
        has_ended, ends = ours.state in TERMINAL, status.state in TERMINAL
        if ends and not has_ended:
            return False
        if status.HasField("timestamp") and ours.HasField("timestamp"):
            later_by = status.timestamp.ToNanoseconds() - ours.timestamp.ToNanoseconds()
            if later_by:
                return later_by < 0
        # A task never leaves a terminal state, though some agents take follow-ups to one.
        return has_ended and not ends and not self._has_old_status

    def _set_status(self, status: TaskStatus) -> None:
        ours = self._status
        if ours.HasField("message") and ours.message != status.message:
            self._remember(ours.message)
        if ours.state in INTERRUPTED and status.state != ours.state:
            self._transcript.end_turn()
        self._has_old_status = self._has_old_status and status == ours
        self._status = TaskStatus.FromString(status.SerializeToString())
        if self._reply and (status.HasField("message") or status.state in ANSWERED):
            self._reply = []

    def _conclude(self, may_go_on: bool = False) -> str:
        """Once the agent's turn is over, tell what was held back, or an answer with no artifact."""
        if self.state not in ENDING:
            return ""
        text = "" if may_go_on else self._artifacts.release_all()
        if self._artifacts.with_text or self._reply:
            return text
        if said := text_of(self._status):
            return text + self._transcript.remark(said, self._status.message.message_id)
        newest_first = map(Message.FromString, reversed(self._history))
        if self.state in ANSWERED and (pieces := last_reply(newest_first)):
            said, message_id = text_of_pieces(pieces), pieces[0].message_id
            text += self._transcript.remark(said, message_id, may_be_its_end=True)
        return text

    def _take_history(self, messages: list[Message]) -> None:
        """A snapshot's history replaces ours, unless it is only the start of ours."""
        if len(messages) < len(self._history):
            ours = map(Message.FromString, self._history)
            if all(_identity(a) == _identity(b) for a, b in zip(messages, ours, strict=False)):
                return
        self._history, self._in_history, self._turn_start, self._reply = [], set(), 0, []
        for message in messages:
            self._add_to_history(message)

    def _add_to_history(self, message: Message) -> None:
        self._in_history.add(_identity(message))
        self._history.append(message.SerializeToString())
        if message.role == Role.ROLE_USER:
            self._turn_start = len(self._history)

    def _remember(self, message: Message) -> None:
        if _identity(message) not in self._in_history:
            self._add_to_history(message)

    def _remember_stale(self, status: TaskStatus) -> None:
        """Keep a late message, but before the agent's others, so that it is not their last word."""
        identity = _identity(status.message)
        is_known = identity in self._in_history or status.message == self._status.message
        if status.HasField("message") and not is_known:
            self._in_history.add(identity)
            self._history.insert(self._turn_start, status.message.SerializeToString())


def _joined(messages: list[bytes]) -> Message:
    """The first message, with the parts of the others, and the unknown fields that they hold."""
    answer, *further = map(Message.FromString, messages)
    for message in further:
        answer.parts.extend(message.parts)
    answer.MergeFromString(b"".join(dict.fromkeys(map(unknown_fields, further))))
    return answer


def _identity(message: Message) -> tuple[str, bytes]:
    """Servers fill in ids as they store a message, and some agents reuse a message id."""
    content: list[Any] = [*message.parts[:], message.metadata]
    return message.message_id, b"".join([c.SerializeToString(deterministic=True) for c in content])
