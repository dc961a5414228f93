"""Rebuilding a task from its events."""

from collections.abc import Hashable
from typing import Any

from a2a_wire_pb import (
    Artifact,
    Message,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from .._protojson.problems import quote
from .drafts import ArtifactDraft, MetadataDraft
from .events import TERMINAL, Event, payload_of
from .reading import text_of


class _Sealed(bytes):
    """A serialized artifact whose last chunk has come."""

    __slots__ = ()


class TaskAssembler:
    """Rebuilds a task from a stream or from push notifications.

    A follow-up turn may stream no `Task`, so pass the earlier one as `task`.
    """

    def __init__(self, task: Task | None = None) -> None:
        self._id: str | None = None
        self._start = b""  # the task, less the four things below
        self._status = TaskStatus()
        self._metadata = MetadataDraft()
        self._artifacts: dict[Hashable, bytes | ArtifactDraft] = {}
        self._history: list[bytes] = []
        self._in_history: set[tuple[str, bytes]] = set()
        self._named_by_answer = ""  # the task of the messages that came before any task
        self._last_source: Hashable = None  # of the text that `apply` returned last
        if task is not None:
            self.apply(task)
            self._last_source = None

    @property
    def task(self) -> Task | None:
        """A new copy of the task so far, or None if no event has named one."""
        if self._id is None:
            return None
        task = Task.FromString(self._start)
        if self._status.ListFields():
            task.status.CopyFrom(self._status)
        self._metadata.write_to(task.metadata)
        for artifact in self._artifacts.values():
            task.artifacts.add().MergeFromString(_serialized(artifact))
        for message in self._history:
            task.history.add().MergeFromString(message)
        return task

    @property
    def message(self) -> Message | None:
        """The agent's direct answer, if there was no task. Further messages add their parts."""
        if self._id is not None or not self._history:
            return None
        answer, *further = map(Message.FromString, self._history)
        answer.parts.extend(part for message in further for part in message.parts)
        return answer

    @property
    def state(self) -> TaskState.ValueType:
        """The task's state, without the cost of copying the task."""
        return self._status.state

    @property
    def finished(self) -> bool:
        """Whether the task is in a terminal state, or a direct answer has come."""
        return self.state in TERMINAL or (self._id is None and bool(self._history))

    def apply(self, event: Event) -> str:
        """Take in an event, and return the text that it adds to the artifacts or the answer.

        The text starts with a line break if the last piece was of another artifact or message.
        An event of another task, or an append after the last chunk, raises ValueError and changes
        nothing.
        """
        payload = event if type(event) is TaskArtifactUpdateEvent else payload_of(event)
        if isinstance(payload, TaskArtifactUpdateEvent):
            if payload.task_id != self._id:
                self._begin(payload.task_id, payload.context_id)
            return self._update_artifact(payload)
        if isinstance(payload, TaskStatusUpdateEvent):
            self._begin(payload.task_id, payload.context_id)
            self._update_status(payload)
            return ""
        if isinstance(payload, Task):
            self._begin(payload.id, payload.context_id)
            return self._replace(payload)
        if self._id is None:
            self._named_by_answer = self._named_by_answer or payload.task_id
        elif payload.task_id:
            self._begin(payload.task_id, payload.context_id)
        source = () if self._id is None else (payload.message_id,)
        return self._piece(text_of(payload), source) if self._remember(payload) else ""

    def _piece(self, text: str, source: Hashable) -> str:
        if not text or source == self._last_source:
            return text
        is_first, self._last_source = self._last_source is None, source
        return text if is_first else "\n" + text

    def _begin(self, task_id: str, context_id: str) -> None:
        expected = self._named_by_answer or task_id if self._id is None else self._id
        if task_id != expected:
            raise ValueError(f"the event is of task {quote(task_id)}, not of {quote(expected)}")
        if self._id is None:
            self._id = task_id
            self._start = Task(id=task_id, context_id=context_id).SerializeToString()

    def _replace(self, task: Task) -> str:
        new_text = []
        if task.artifacts:
            earlier, self._artifacts = self._artifacts, {}
            for at, artifact in enumerate(task.artifacts):
                key: Hashable = artifact.artifact_id
                if key in self._artifacts:
                    key = at  # a repeated id is the agent's mistake, and no reason to lose content
                new_text.append(self._piece(_text_beyond(earlier.get(key), artifact), key))
                self._artifacts[key] = artifact.SerializeToString()
        if task.history:
            self._history = [message.SerializeToString() for message in task.history]
            self._in_history = set(map(_identity, task.history))
        self._status = TaskStatus.FromString(task.status.SerializeToString())
        self._metadata = MetadataDraft()
        start = Task.FromString(task.SerializeToString())
        for name in ("status", "artifacts", "history"):
            start.ClearField(name)
        self._start = start.SerializeToString()
        return "".join(new_text)

    def _update_status(self, event: TaskStatusUpdateEvent) -> None:
        if self._status.HasField("message") and self._status.message != event.status.message:
            self._remember(self._status.message)
        self._status = TaskStatus.FromString(event.status.SerializeToString())
        self._metadata.merge(event.metadata)

    def _remember(self, message: Message) -> bool:
        identity = _identity(message)
        if identity in self._in_history:
            return False
        self._in_history.add(identity)
        self._history.append(message.SerializeToString())
        return True

    def _update_artifact(self, event: TaskArtifactUpdateEvent) -> str:
        chunk, is_append = event.artifact, event.append
        key = chunk.artifact_id
        known = self._artifacts.get(key)
        if known is None or (not is_append and chunk.parts):
            text = _text_beyond(known, chunk)
            self._store(key, chunk.SerializeToString(), event.last_chunk)
            return self._piece(text, key)

        is_sealed = type(known) is _Sealed if isinstance(known, bytes) else known.is_sealed
        if is_sealed and is_append:
            raise ValueError(f"artifact {quote(key)} got an append after its last chunk")
        if isinstance(known, bytes):
            known = self._artifacts[key] = ArtifactDraft(known)
            known.is_sealed = is_sealed
        text = known.merge(chunk)
        if event.last_chunk and not is_sealed:
            self._store(key, known.serialize(), True)
        return text if key == self._last_source else self._piece(text, key)

    def _store(self, key: Hashable, artifact: bytes, is_sealed: bool) -> None:
        self._artifacts[key] = _Sealed(artifact) if is_sealed else artifact


def _serialized(artifact: bytes | ArtifactDraft) -> bytes:
    return bytes(artifact) if isinstance(artifact, bytes) else artifact.serialize()


def _text_beyond(earlier: bytes | ArtifactDraft | None, artifact: Artifact) -> str:
    """An artifact that is sent again adds only what follows the text that it had."""
    seen = "" if earlier is None else text_of(Artifact.FromString(_serialized(earlier)))
    return text_of(artifact).removeprefix(seen)


def _identity(message: Message) -> tuple[str, bytes]:
    """Servers fill in ids as they store a message, and some agents reuse a message id."""
    content: list[Any] = [*message.parts[:], message.metadata]
    return message.message_id, b"".join([c.SerializeToString(deterministic=True) for c in content])
