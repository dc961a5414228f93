"""From what an agent function yields to the events of its task.

The task itself goes out with the first output and no sooner, since until then the function may
still refuse the message or answer with no task. Text goes into one artifact, which is sealed
before the status that ends or pauses the task.

A `Message` means one thing as the function's last output and another before that, so it waits for
the next output or the end. In a stream nothing else ever waits. For a plain send, whose caller sees
only the result, text is gathered and joined, which is far quicker than an event for each token.
"""

import time
from collections.abc import Iterable, Iterator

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
from .._content.events import ENDING, TERMINAL, Event, Payload, payload_of
from .._content.messages import agent_message, new_artifact, new_id
from ._call import Call
from ._results import copy_of, require_valid


def _now() -> int:
    """In nanoseconds, cut to the millisecond as `new_status` does."""
    return time.time_ns() // 10**6 * 10**6


class Turn:
    """The events that answer one message. The function's own objects are never changed."""

    def __init__(self, call: Call, stored: Task | None = None, *, is_streamed: bool = True) -> None:
        self._message: Message = call.request.message
        self._task_id, self._context_id = call.task_id, call.context_id
        self._stored = stored
        self._is_streamed = is_streamed
        self._state: TaskState.ValueType | None = None  # None until the task has gone out
        self._last_stamp = _now()
        self._text: Chunker | None = None
        self._gathered: list[str] = []
        self._waiting: Message | None = None
        self._sealed_artifacts: set[str] = set()

    @property
    def has_begun(self) -> bool:
        return self._state is not None or self._waiting is not None or bool(self._gathered)

    def add(self, output: object) -> Iterable[Event]:
        """The events for one output. Most outputs are a token after a token."""
        if isinstance(output, str) and self._waiting is None and self._state not in TERMINAL:
            if not self._is_streamed:
                self._gathered.append(output)
                return ()
            if self._text is not None:
                return self._text.add(output)
        return self._add(output)

    def _add(self, output: object) -> Iterator[Event]:
        if self._state in TERMINAL:
            raise ValueError("the function yielded more after the status that ended its task")
        payload = output if isinstance(output, str) else self._checked(output)
        yield from self._release()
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

    def finish(self) -> Iterator[Event]:
        """The events that follow the function's end."""
        if self._state is None and self._gathered:  # it gave only text, and needs no updates
            self._last_stamp = _now()
            task = self._begin(TaskState.TASK_STATE_COMPLETED)
            task.artifacts.add(artifact_id=new_id()).parts.add(text="".join(self._gathered))
            yield task
            return

        last_word, self._waiting = self._waiting, None
        yield from self._release()
        if self._state is None and last_word is not None and not self._message.task_id:
            last_word.ClearField("task_id")  # a direct answer: there never was a task
            yield last_word
        elif self._state is None or self._state not in ENDING:
            yield from self._set_status(TaskState.TASK_STATE_COMPLETED, last_word)
        else:
            yield from self._seal_text()
            if last_word is not None:
                yield from self._set_status(self._state, last_word)

    def fail(self, reason: str) -> Iterator[Event]:
        """The events that follow an exception. The text is not sealed, since it is not whole."""
        if self._state not in TERMINAL:
            yield from self._release()
            self._text = None
            yield from self._set_status(TaskState.TASK_STATE_FAILED, agent_message(reason))

    def _begin(self, state: TaskState.ValueType = TaskState.TASK_STATE_WORKING) -> Task:
        if self._stored is None:
            task = Task(id=self._task_id, context_id=self._context_id)
        else:
            task = copy_of(self._stored)
            if task.status.HasField("message"):
                task.history.append(task.status.message)
            task.ClearField("status")
        # With no stored task, a follow-up's history would be partial, yet replace the caller's.
        if self._stored is not None or not self._message.task_id:
            asked = task.history.add()
            asked.CopyFrom(self._message)
            self._set_ids(asked)
        status = task.status
        status.state = self._state = state
        status.timestamp.FromNanoseconds(self._last_stamp)
        return task

    def _release(self) -> Iterator[Event]:
        """The events for the text that was gathered, or for the message that was waiting."""
        if self._gathered:
            text, self._gathered = "".join(self._gathered), []
            if self._state is None:
                yield self._begin()
            yield from self._text_artifact().add(text)
        if self._waiting is not None:
            message, self._waiting = self._waiting, None
            yield from self._set_status(TaskState.TASK_STATE_WORKING, message)

    def _text_artifact(self) -> Chunker:
        if self._text is None:
            self._text = Chunker(self._task_id, self._context_id, new_artifact(Part()))
        return self._text

    def _seal_text(self) -> Iterator[Event]:
        text, self._text = self._text, None
        if text is not None:
            yield text.seal()

    def _set_status(self, state: TaskState.ValueType, message: Message | None) -> Iterator[Event]:
        if self._state is None:
            yield self._begin()
        event = TaskStatusUpdateEvent(task_id=self._task_id, context_id=self._context_id)
        event.status.state = state
        if message is not None:
            event.status.message.CopyFrom(message)
            self._set_ids(event.status.message)
        yield from self._change_state(event)

    def _change_state(self, event: Task | TaskStatusUpdateEvent) -> Iterator[Event]:
        # A status may have been built long ago, and a reader would take it for one that came late.
        stamp = event.status.timestamp
        if stamp.ToNanoseconds() < self._last_stamp:
            stamp.FromNanoseconds(max(_now(), self._last_stamp))
        self._state, self._last_stamp = event.status.state, stamp.ToNanoseconds()
        if self._state in ENDING:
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
