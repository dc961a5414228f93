"""From what an agent function yields to the events of its task.

The task itself goes out with the first output and no sooner, since until then the function may
still refuse the message or answer with no task. Text goes into one artifact, which is sealed
before the status that ends or pauses the task.

A `Message` means one thing as the function's last output and another before that, so it waits for
the next output or the end. Nothing else ever waits.
"""

from collections.abc import Iterator

from a2a_wire_pb import (
    Artifact,
    Message,
    Part,
    SendMessageResponse,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from .._content.chunks import Chunker
from .._content.events import INTERRUPTED, TERMINAL, Payload, payload_of
from .._content.messages import new_artifact, new_status
from ._results import copy_of, require_valid


class Turn:
    """The events that answer one message. The function's own objects are never changed."""

    def __init__(
        self, message: Message, task_id: str, context_id: str, stored: Task | None
    ) -> None:
        self._message = message
        self._task_id, self._context_id = task_id, context_id
        self._stored = stored
        self._state: TaskState.ValueType | None = None  # None until the task has gone out
        self._text: Chunker | None = None
        self._waiting: Message | None = None
        self._sealed_artifacts: set[str] = set()
        self._working = new_status(TaskState.TASK_STATE_WORKING)
        self._last_stamp = self._working.timestamp

    @property
    def has_begun(self) -> bool:
        return self._state is not None or self._waiting is not None

    def add(self, output: object) -> Iterator[Payload]:
        if self._state in TERMINAL:
            raise ValueError("the function yielded more after the status that ended its task")
        payload = output if isinstance(output, str) else self._checked(output)
        if self._waiting is not None:
            yield from self._report_waiting_message()
        if isinstance(payload, Message):
            self._waiting = payload
            return
        if self._state is None and not isinstance(payload, Task):
            yield self._begin()

        if isinstance(payload, str):
            yield from self._text_artifact().add(payload)
        elif isinstance(payload, Part):
            yield self._text_artifact().add_text_part(payload)
        elif isinstance(payload, TaskArtifactUpdateEvent):
            yield payload
        else:
            yield from self._change_state(payload)

    def finish(self) -> Iterator[Payload]:
        """The events that follow the function's end."""
        last_word, self._waiting = self._waiting, None
        if self._state is None and last_word is not None and not self._message.task_id:
            last_word.ClearField("task_id")  # a direct answer: there never was a task
            yield last_word
        elif self._state is None or self._state not in TERMINAL | INTERRUPTED:
            yield from self._set_status(new_status(TaskState.TASK_STATE_COMPLETED, last_word))
        else:
            yield from self._seal_text()
            if last_word is not None:
                yield from self._set_status(new_status(self._state, last_word))

    def fail(self, reason: str) -> Iterator[Payload]:
        """The events that follow an exception. The text is not sealed, since it is not whole."""
        if self._state not in TERMINAL:
            self._text = None
            if self._waiting is not None:
                yield from self._report_waiting_message()
            yield from self._set_status(new_status(TaskState.TASK_STATE_FAILED, reason))

    def _begin(self) -> Task:
        task = Task() if self._stored is None else copy_of(self._stored)
        task.id, task.context_id = self._task_id, self._context_id
        if task.status.HasField("message"):
            task.history.append(task.status.message)
        # With no stored task, a follow-up's history would be partial, yet replace the caller's.
        if self._stored is not None or not self._message.task_id:
            task.history.append(self._message)
            self._set_ids(task.history[-1])
        self._state = self._working.state
        task.status.CopyFrom(self._working)
        return task

    def _text_artifact(self) -> Chunker:
        if self._text is None:
            self._text = Chunker(self._task_id, self._context_id, new_artifact(Part()))
        return self._text

    def _seal_text(self) -> Iterator[Payload]:
        text, self._text = self._text, None
        if text is not None:
            yield text.seal()

    def _report_waiting_message(self) -> Iterator[Payload]:
        message, self._waiting = self._waiting, None
        return self._set_status(new_status(TaskState.TASK_STATE_WORKING, message))

    def _set_status(self, status: TaskStatus) -> Iterator[Payload]:
        if self._state is None:
            yield self._begin()
        event = TaskStatusUpdateEvent(
            task_id=self._task_id, context_id=self._context_id, status=status
        )
        if status.HasField("message"):
            self._set_ids(event.status.message)
        yield from self._change_state(event)

    def _change_state(self, event: Task | TaskStatusUpdateEvent) -> Iterator[Payload]:
        # A status may have been built long ago, and a reader would take it for one that came late.
        stamp = event.status.timestamp
        if stamp.ToNanoseconds() < self._last_stamp.ToNanoseconds():
            stamp.CopyFrom(new_status(event.status.state).timestamp)
        self._state, self._last_stamp = event.status.state, stamp
        if self._state in TERMINAL or self._state in INTERRUPTED:
            yield from self._seal_text()
        yield event

    def _checked(self, output: object) -> Part | Payload:
        """An output other than a string, as a text part or as a valid event with the task's ids."""
        if isinstance(output, (StreamResponse, SendMessageResponse)):
            output = payload_of(output)
        if isinstance(output, Part):
            if output.HasField("text"):
                require_valid(output)
                return output
            output = new_artifact(output)  # appended to the text, two files could read as one
        if isinstance(output, Artifact):
            output = TaskArtifactUpdateEvent(artifact=output, last_chunk=True)
        elif isinstance(output, TaskStatus):
            output = TaskStatusUpdateEvent(status=output)

        payload: Payload
        if isinstance(output, Task):
            self._require_own(output.id, output.context_id)
            payload = copy_of(output)
            payload.id, payload.context_id = self._task_id, self._context_id
        elif isinstance(output, (Message, TaskStatusUpdateEvent, TaskArtifactUpdateEvent)):
            self._require_own(output.task_id, output.context_id)
            payload = copy_of(output)
            self._set_ids(payload)
        else:
            raise TypeError(
                "an agent function gives text, a Part, an Artifact, a status, a Message or an "
                f"event, not {type(output).__name__}; see data_part, raw_part and new_status"
            )

        if isinstance(payload, (Task, TaskStatusUpdateEvent)):
            self._complete_status(payload.status)
        require_valid(payload)
        if isinstance(payload, TaskArtifactUpdateEvent):
            self._note_chunk(payload)
        return payload

    def _complete_status(self, status: TaskStatus) -> None:
        if status.state == TaskState.TASK_STATE_UNSPECIFIED:
            raise ValueError("the function yielded a status with no state")
        if status.HasField("message"):
            self._set_ids(status.message)

    def _note_chunk(self, event: TaskArtifactUpdateEvent) -> None:
        artifact_id = event.artifact.artifact_id
        if event.append and artifact_id in self._sealed_artifacts:
            raise ValueError("the function appended to an artifact after its last chunk")
        if event.last_chunk:
            self._sealed_artifacts.add(artifact_id)
        else:
            self._sealed_artifacts.discard(artifact_id)

    def _require_own(self, task_id: str, context_id: str) -> None:
        if task_id not in ("", self._task_id) or context_id not in ("", self._context_id):
            raise ValueError("the function yielded other ids than call.task_id and call.context_id")

    def _set_ids(self, holder: Message | TaskStatusUpdateEvent | TaskArtifactUpdateEvent) -> None:
        holder.task_id, holder.context_id = self._task_id, self._context_id
