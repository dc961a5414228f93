"""Rebuilding a task from its events.

There are two rules: a snapshot (a whole `Task` event) replaces what we have, and a chunk with
`append` is appended. We never drop a chunk because it looks like a repeat, since an agent may well
say a word twice. Only the client knows whether a connection has repeated something.

Push notifications may come in any order. An event whose status is older than ours is "late", and
only fills in what we lack.

The growing task is kept as bytes, in `drafts` and `history`. `transcript` decides what text `apply`
returns.
"""

from collections.abc import Iterable
from typing import Any

from a2a_wire_pb import (
    Artifact,
    Message,
    Role,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from ..._codec.protojson.problems import quote
from ..._codec.schema.official import as_ours
from ..content.events import (
    ANSWERED,
    INTERRUPTED,
    RESPONSES,
    TERMINAL,
    TERMINAL_OR_INTERRUPTED,
    Event,
    payload_of,
)
from ..content.reading import pieces_by_id, text_of, text_of_pieces
from .drafts import ArtifactDraft, Draft, unknown_bytes
from .history import History
from .transcript import Key, Transcript

_WITH_OWN_RULES = {"id", "context_id", "status", "artifacts", "history", "metadata"}
_UPDATES = (TaskArtifactUpdateEvent, TaskStatusUpdateEvent)
# The fields that a newer schema gives to both an event and a task. The task takes the event's.
_SHARED = {
    kind: [
        field.name
        for field in kind.DESCRIPTOR.fields
        if field.name not in _WITH_OWN_RULES
        and (twin := Task.DESCRIPTOR.fields_by_name.get(field.name))
        and (twin.type, twin.message_type) == (field.type, field.message_type)
    ]
    for kind in (Task, *_UPDATES)
}


class TaskAssembler:
    """Rebuilds a task from a stream or from push notifications.

    Pass each event to `apply`, which returns the new text of the answer. At the end, read `task`,
    or `message` if the agent answered without a task.

    Args:
        task: The task so far, if the events continue one. A follow-up's stream may not repeat it.
    """

    def __init__(self, task: Task | None = None) -> None:
        self._id: str | None = None
        self._context_id = ""
        self._other_fields = Draft(Task)
        self._status = TaskStatus()
        # A snapshot may have several pieces under one id. Only the last one grows.
        self._artifacts: dict[Key, list[bytes | ArtifactDraft]] = {}
        self._with_text: set[Key] = set()
        self._unnamed = 0  # how many artifacts have no id
        self._history = History()
        self._transcript = Transcript()
        # The id of the agent's last Message event, for as long as that is the answer.
        self._reply_id: str | None = None
        self._task_id_in_message = ""  # from a Message event that came before any task
        self._has_given_status = False  # whether the status is still that of the `task` argument
        if task is not None:
            self.apply(task)
            self._transcript.restart(
                set(self._artifacts) if self.state in TERMINAL_OR_INTERRUPTED else set()
            )
            self._has_given_status = True

    @property
    def task(self) -> Task | None:
        """A new copy of the task so far, or None if no event has named one."""
        if self._id is None:
            return None
        task = self._other_fields.build()
        task.id, task.context_id = self._id, self._context_id
        if self._status.ByteSize():
            task.status.CopyFrom(self._status)
        for pieces in self._artifacts.values():
            for piece in pieces:
                task.artifacts.add().MergeFromString(_serialized(piece))
        self._history.write_to(task)
        # An agent may answer with a Message after its Task, and `text_of` must find it.
        is_answer = self._reply_id is not None and not self._with_text
        if is_answer and (self._artifacts or self.state not in ANSWERED or text_of(self._status)):
            task.status.message.CopyFrom(self._history.last_reply())
        return task

    @property
    def message(self) -> Message | None:
        """The agent's direct answer, if there was no task. Further messages add their parts."""
        if self._id is not None or not self._history:
            return None
        answer, *further = self._history
        for message in further:
            answer.parts.extend(message.parts)
        answer.MergeFromString(b"".join(map(unknown_bytes, further)))
        return answer

    @property
    def status(self) -> TaskStatus:
        """The task's status, without the cost of copying the task. Do not change it."""
        return self._status

    @property
    def state(self) -> TaskState.ValueType:
        """The task's state, or `TASK_STATE_UNSPECIFIED` before its first status."""
        return self._status.state

    @property
    def finished(self) -> bool:
        """Whether the task is in a terminal state, or a direct answer has come."""
        return self.state in TERMINAL or (self._id is None and bool(self._history))

    def apply(self, event: Event) -> str:
        """Take in an event, and return the text that it adds to the answer.

        Joined, these texts are `text_of` the result, unless the agent replaces text or goes back to
        an earlier artifact. An event of another task raises ValueError and changes nothing. An
        event of a newer kind changes nothing either.
        """
        payload: Any = event
        if type(payload) not in _UPDATES and type(payload := as_ours(event)) in RESPONSES:
            kind = payload.WhichOneof("payload")
            if kind is None and payload.ByteSize():
                return ""
            payload = getattr(payload, kind) if kind else payload_of(payload)

        if type(payload) in _UPDATES:
            if payload.task_id != self._id:
                self._check_task_id(payload.task_id, payload.context_id)
            if type(payload) is TaskStatusUpdateEvent:
                return self._update_status(payload)
            self._take_shared(payload, is_late=False)
            return self._update_artifact(payload)
        payload = payload_of(payload)  # which refuses what is no event
        if isinstance(payload, Task):
            self._check_task_id(payload.id, payload.context_id)
            return self._take_snapshot(payload)
        return self._take_message(payload) if isinstance(payload, Message) else ""

    def _check_task_id(self, task_id: str, context_id: str) -> None:
        """Learn the task's id, or refuse another. An event that names none is taken as ours."""
        expected = self._id or self._task_id_in_message
        if task_id and expected and task_id != expected:
            raise ValueError(f"the event is of task {quote(task_id)}, not of {quote(expected)}")
        self._id, self._context_id = task_id or expected, self._context_id or context_id

    def _take_snapshot(self, task: Task) -> str:
        """What a snapshot lacks stays, since some agents send a bare task as a heartbeat."""
        is_late = task.status.state not in TERMINAL and self._is_late(task.status)
        if task.HasField("status"):
            self._take_status(task.status, is_late)
        takes_history = task.history and not (is_late and self._history)
        if takes_history and self._history.replace(task.history[:]):
            self._reply_id = None

        others = self._other_fields
        if task.metadata.fields and not (is_late and others.metadata):
            others.metadata.clear()
            others.merge_metadata(task.metadata)
        self._take_shared(task, is_late)
        if unknown := unknown_bytes(task):
            others.fields[""] = unknown
        self._context_id = task.context_id or self._context_id
        text = self._take_artifacts(task.artifacts, is_late) if task.artifacts else ""
        return text + self._text_at_end_of_turn()

    def _take_shared(self, payload: Any, is_late: bool) -> None:
        """Take the fields that a newer schema adds. A late event only fills in those we lack."""
        names, others = _SHARED[type(payload)], self._other_fields
        for field, value in payload.ListFields() if names else ():
            if field.name in names and not (is_late and field.name in others.fields):
                others.set(field.name, value)

    def _take_artifacts(self, artifacts: Iterable[Artifact], is_late: bool) -> str:
        theirs = pieces_by_id(artifacts)
        if is_late:  # it only fills in what we lack
            theirs = {key: pieces for key, pieces in theirs.items() if self._lacks(key, pieces)}
        old = {key: self._text_at(key) for key in self._artifacts if key in theirs or not is_late}
        if not is_late:
            self._artifacts, self._with_text, self._unnamed = {}, set(), 0
        self._unnamed = max([self._unnamed, *(key + 1 for key in theirs if isinstance(key, int))])
        new = {key: self._store(key, pieces) for key, pieces in theirs.items()}
        return self._transcript.all_replaced(old, new)

    def _update_artifact(self, event: TaskArtifactUpdateEvent) -> str:
        chunk = event.artifact
        key: Key = chunk.artifact_id
        replaces = not event.append and len(chunk.parts) > 0
        if not key:  # with no id it replaces nothing, but may continue the last one that had none
            if not event.HasField("artifact"):
                return ""
            if replaces or not self._unnamed:
                self._unnamed += 1
            key = self._unnamed - 1
        pieces = self._artifacts.get(key)
        if pieces is None or replaces:
            return self._transcript.replaced(key, self._text_at(key), self._store(key, [chunk]))
        if isinstance(draft := pieces[-1], bytes):
            draft = pieces[-1] = ArtifactDraft(draft)
        if text := draft.append(chunk):
            self._with_text.add(key)
        return self._transcript.appended(key, text)

    def _store(self, key: Key, pieces: list[Artifact]) -> str:
        self._artifacts[key] = [piece.SerializeToString() for piece in pieces]
        if text := text_of_pieces(pieces):
            self._with_text.add(key)
        else:
            self._with_text.discard(key)
        return text

    def _pieces_at(self, key: Key) -> list[Artifact]:
        return [Artifact.FromString(_serialized(piece)) for piece in self._artifacts[key]]

    def _text_at(self, key: Key) -> str:
        return text_of_pieces(self._pieces_at(key)) if key in self._with_text else ""

    def _lacks(self, key: Key, pieces: list[Artifact]) -> bool:
        return key not in self._artifacts or is_beginning_of(self._pieces_at(key), pieces)

    def _take_message(self, message: Message) -> str:
        # Messages in a row with one id, or with none, are pieces of one, and may well be equal.
        is_users, text = message.role == Role.ROLE_USER, text_of(message)
        continues = message.message_id == self._reply_id and not is_users
        if self._id is None:
            self._task_id_in_message = self._task_id_in_message or message.task_id
        else:
            self._check_task_id(message.task_id, message.context_id)
            if not continues and message == self._status.message and not is_users:
                return "" if self._with_text else self._transcript.message(text, message.message_id)
            if not continues:
                self._add_to_history(self._status)
                if message in self._history:
                    return ""

        if continues:
            self._history.extend_last_reply(message)
        else:
            self._history.add(message)
            if is_users or text:
                self._reply_id = None if is_users else message.message_id
        if continues or self._id is None:
            new_text = self._transcript.more_of_message
        elif is_users:
            self._transcript.end_turn()
            return ""
        else:
            new_text = self._transcript.message
        return "" if self._with_text else new_text(text, message.message_id)

    def _update_status(self, event: TaskStatusUpdateEvent) -> str:
        is_late = event.HasField("status") and self._is_late(event.status)
        if event.HasField("status"):
            self._take_status(event.status, is_late)
        if event.HasField("metadata") and not is_late:
            self._other_fields.merge_metadata(event.metadata)
        self._take_shared(event, is_late)
        return self._text_at_end_of_turn()

    def _is_late(self, status: TaskStatus) -> bool:
        """Whether a status is older than ours. Push notifications may come in any order."""
        has_ended, ends = self._status.state in TERMINAL, status.state in TERMINAL
        if ends and not has_ended:
            return False
        if is_older(status, self._status):
            return True
        # A task never leaves a terminal state, though some agents take follow-ups to one.
        reopens = has_ended and not ends
        return reopens and not (self._has_given_status or is_older(self._status, status))

    def _take_status(self, status: TaskStatus, is_late: bool) -> None:
        ours = self._status
        if status.message != ours.message:
            self._add_to_history(status if is_late else ours, is_late)
        if is_late:
            return
        if ours.state in INTERRUPTED and status.state != ours.state:
            self._transcript.end_turn()
        self._has_given_status = self._has_given_status and status == ours
        self._status = TaskStatus.FromString(status.SerializeToString())
        # Beside files or data, `text_of` would take a reply that is in the history for progress.
        history_will_do = self._with_text or not self._artifacts
        if status.HasField("message") or (status.state in ANSWERED and history_will_do):
            self._reply_id = None

    def _add_to_history(self, status: TaskStatus, is_late: bool = False) -> None:
        if status.HasField("message") and status.message not in self._history:
            self._history.add(status.message, is_late)

    def _text_at_end_of_turn(self) -> str:
        """If the agent's turn is over and no artifact has text, the answer from a message."""
        if self.state not in TERMINAL_OR_INTERRUPTED:
            return ""
        if self._with_text or self._reply_id is not None:  # `apply` has returned the answer
            return ""
        if text := text_of(self._status):
            return self._transcript.message(text, self._status.message.message_id)
        if self._artifacts or self.state not in ANSWERED:  # the history has only progress
            return ""
        last = self._history.last_reply()
        return self._transcript.message(text_of(last), last.message_id, may_be_its_end=True)


def _serialized(piece: bytes | ArtifactDraft) -> bytes:
    return piece if isinstance(piece, bytes) else piece.serialize()


def is_older(status: TaskStatus, other: TaskStatus) -> bool:
    """Whether both have a timestamp, and the first is the earlier."""
    if not (status.HasField("timestamp") and other.HasField("timestamp")):
        return False
    first, second = status.timestamp, other.timestamp
    return (first.seconds, first.nanos) < (second.seconds, second.nanos)


def is_beginning_of(some: Iterable[Artifact], more: Iterable[Artifact]) -> bool:
    """Whether `more` starts with `some`'s content and goes on, however each was cut into parts."""
    short, long = content_of(some), content_of(more)
    return len(short) < len(long) and long.startswith(short)


def content_of(artifacts: Iterable[Artifact]) -> bytes:
    pieces = [
        part.text.encode() or part.raw
        if part.WhichOneof("content") in ("text", "raw")
        else part.SerializeToString(deterministic=True)
        for artifact in artifacts
        for part in artifact.parts[:]
    ]
    return b"".join(pieces)
