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
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from .._content.events import ENDING, INTERRUPTED, TERMINAL, Event
from .._content.messages import agent_message, new_id
from .._tasks.chunks import Chunker
from ..bindings import errors
from ._call import Call
from ._outputs import as_updates, checked
from ._user_code import log

_WORKING, _COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED


class Turn:
    """The events that answer one message. The function's own objects are never changed."""

    def __init__(self, call: Call, stored: Task | None = None, *, is_streamed: bool = True) -> None:
        self._task_id, self._context_id = call.task_id, call.context_id
        self._is_follow_up = bool(call.request.message.task_id)
        self._is_streamed = is_streamed
        self._opening = _opening(call, stored)  # made now: the function may change its message
        self._state: TaskState.ValueType | None = None  # None until the task has gone out
        self._status_message: Message | None = None
        self._ends_with_status = False  # whether the last event so far has a status
        self._last_stamp = 0 if stored is None else stored.status.timestamp.ToMilliseconds()
        self._text: Chunker | None = None
        self._text_type = ""  # the media type of that artifact, or "" for plain text
        self._text_count = 0
        self._gathered: list[str] = []
        self._waiting: Message | None = None
        self._sealed_artifacts: set[str] = set()

    def begin(self, state: TaskState.ValueType = _WORKING) -> Task:
        """The event that opens the task."""
        task = self._opening.task
        task.status.state = self._state = state
        self._stamp(task.status)
        return task

    def add(self, output: object) -> Iterable[Event]:
        """The events for one output. Most outputs are a token after a token."""
        if isinstance(output, str) and self._waiting is None and self._state not in TERMINAL:
            if not self._is_streamed:
                self._gathered.append(output)
                return ()
            if self._text is not None and not self._text_type:
                return self._text.add(output)
        return self._add(output)

    def text_answer(self) -> SendMessageResponse | None:
        """The completed task, with no need for events, if the function has given only text."""
        if self._state is not None or self._waiting is not None or not self._gathered:
            return None
        task = self.begin(_COMPLETED)
        task.artifacts.add(artifact_id=self._new_text_id()).parts.add(text="".join(self._gathered))
        return self._opening

    def finish(self) -> Iterator[Event]:
        """The events that follow the function's end."""
        last_word, self._waiting = self._waiting, None
        yield from self._release()
        if self._state is None and last_word is not None and not self._is_follow_up:
            last_word.ClearField("task_id")  # a direct answer: there never was a task
            yield last_word
        elif self._state is None or self._state not in ENDING:
            yield from self._set_status(_COMPLETED, last_word)
        elif self._state in INTERRUPTED and (last_word or not self._ends_with_status):
            # A stream that stops after an artifact looks broken, so the pause is said again.
            yield from self._set_status(self._state, last_word or self._status_message)

    def fail(self, error: Exception) -> Iterator[Event]:
        """The events that follow an exception. If nothing came before it, the call is refused."""
        # Another agent's refusal is about the function's own call, and may tell of its secrets.
        if isinstance(error, errors.ProtocolError) and not error.is_from_client:
            refusal = error
        else:
            log.error("The agent function failed", exc_info=error)
            refusal = errors.InternalError("The agent failed")
        if self._state is None and self._waiting is None and not self._gathered:
            raise refusal
        if self._state not in TERMINAL:
            yield from self._release()
            self._text = None  # it is not whole, so it is not sealed
            yield from self._set_status(TaskState.TASK_STATE_FAILED, agent_message(refusal.message))

    def _add(self, output: object) -> Iterator[Event]:
        if self._state in TERMINAL:
            raise ValueError("the function yielded more after the status that ended its task")
        ids = self._task_id, self._context_id
        item = output if isinstance(output, str) else checked(output, *ids)
        yield from self._release()
        if isinstance(item, Message):
            self._waiting = item
        elif isinstance(item, (str, Part)):
            yield from self._add_text(item)
        elif isinstance(item, TaskArtifactUpdateEvent):
            yield from self._add_chunk(item)
        elif isinstance(item, Task) and self._state is not None:
            # A second task would replace the caller's, with all that has been sent.
            for update in as_updates(item):
                yield from self._add(update)
        else:
            yield from self._change_state(item)

    def _stamp(self, status: TaskStatus) -> None:
        """Give a status the present time, or the last one's if the clock has been set back."""
        self._last_stamp = max(time.time_ns() // 10**6, self._last_stamp)
        status.timestamp.FromMilliseconds(self._last_stamp)

    def _release(self) -> Iterator[Event]:
        """The events for the text that was gathered, or for the message that was waiting."""
        if self._gathered:
            text, self._gathered = "".join(self._gathered), []
            yield from self._add_text(text)
        if self._waiting is not None:
            message, self._waiting = self._waiting, None
            yield from self._set_status(_WORKING, message)

    def _add_text(self, piece: str | Part) -> Iterator[Event]:
        if self._state is None:
            yield self.begin()
        media_type = "" if isinstance(piece, str) else piece.media_type
        if media_type == "text/plain":
            media_type = ""
        if media_type != self._text_type:  # or a remark after a CSV table would become its last row
            yield from self._seal_text()
        if self._text is None:
            opening = Artifact(artifact_id=self._new_text_id(), parts=[Part()])
            self._text = Chunker(self._task_id, self._context_id, opening)
        self._text_type, self._ends_with_status = media_type, False
        if isinstance(piece, str):
            yield from self._text.add(piece)
        else:
            yield self._text.add_text_part(piece)

    def _new_text_id(self) -> str:
        """Texts are numbered, but a follow-up cannot know how many came before it."""
        self._text_count += 1
        return new_id() if self._is_follow_up else f"{self._task_id}-{self._text_count}"

    def _seal_text(self) -> Iterator[Event]:
        text, self._text = self._text, None
        if text is not None:
            yield text.seal()

    def _add_chunk(self, event: TaskArtifactUpdateEvent) -> Iterator[Event]:
        artifact_id = event.artifact.artifact_id
        if event.append and artifact_id in self._sealed_artifacts:
            raise ValueError("the function appended to an artifact after its last chunk")
        if event.last_chunk:
            self._sealed_artifacts.add(artifact_id)
        else:
            self._sealed_artifacts.discard(artifact_id)
        if self._state is None:
            yield self.begin()
        self._ends_with_status = False
        yield event

    def _set_status(self, state: TaskState.ValueType, message: Message | None) -> Iterator[Event]:
        event = TaskStatusUpdateEvent(task_id=self._task_id, context_id=self._context_id)
        event.status.state = state
        if message is not None:
            said = event.status.message
            said.CopyFrom(message)
            said.task_id, said.context_id = self._task_id, self._context_id
        yield from self._change_state(event)

    def _change_state(self, event: Task | TaskStatusUpdateEvent) -> Iterator[Event]:
        if self._state is None and not isinstance(event, Task):
            yield self.begin()
        status = event.status
        # A status may have been built long ago, and a reader would take it for one that came late.
        self._stamp(status)
        self._state, self._ends_with_status = status.state, True
        self._status_message = status.message if status.HasField("message") else None
        if self._state in ENDING:
            yield from self._seal_text()
        yield event


def _opening(call: Call, stored: Task | None) -> SendMessageResponse:
    """The task as the turn finds it, with the caller's message and no status yet."""
    response = SendMessageResponse()
    task, message = response.task, call.request.message
    if stored is not None:
        task.CopyFrom(stored)
        if task.status.HasField("message"):
            task.history.append(task.status.message)
        task.ClearField("status")
    task.id, task.context_id = call.task_id, call.context_id
    # With no stored task, a follow-up's history would be partial, yet replace the caller's.
    if stored is not None or not message.task_id:
        asked = task.history.add()
        asked.CopyFrom(message)
        asked.task_id, asked.context_id = call.task_id, call.context_id
    return response
