"""From what an agent function yields to the events of its task.

The task itself goes out with the first output and no sooner, since until then the function may
still refuse the message or answer with no task. Text goes into one artifact. Only a returned piece
is known to be its last, and no empty chunk closes it: some clients take that for the answer.

A `Message` means one thing as the function's last output and another before that, so it waits for
the next output or the end. Nothing else ever waits.
"""

import time
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Sequence,
)
from contextlib import aclosing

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

from ..._codec.schema.official import as_ours
from ..._messages.content.events import (
    INTERRUPTED,
    TERMINAL,
    TERMINAL_OR_INTERRUPTED,
    Event,
    Payload,
    is_direct_answer,
    payload_of,
    task_id_of,
)
from ..._messages.content.messages import agent_message, new_id
from ..._messages.tasks.chunks import Chunker
from ...bindings import errors
from ...client._options import ANSWER_IDS
from .._call import Call
from .._user_code import Last, log, outputs_of
from .outputs import Relay, adopt, as_text_or_event, as_updates

Output = str | Part | Artifact | TaskStatus | Event | None
"""What an agent function may yield or return."""

_Outputs = Output | Iterable[Output] | AsyncIterable[Output]
AgentFunction = Callable[[Message, Call], _Outputs | Awaitable[_Outputs]]
"""A function or a generator, async or not, that takes the caller's message and the call."""

_WORKING, _COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED
_SUBMITTED, _FAILED = TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_FAILED
_NOTHING = SendMessageResponse()
TurnEvent = StreamResponse | SendMessageResponse  # which are alike in binary form
_Events = Iterator[TurnEvent]


async def task_events(
    function: AgentFunction, call: Call, task: Task | None = None
) -> AsyncGenerator[Payload, None]:
    """Run an agent function for the call's message, and yield its task's events, or one message.

    This is for a `Handler` with a store of its own, and for tests. `task` is the stored task that
    the message continues. If the function fails before its first output, this raises a
    `ProtocolError` for the caller; after that, it fails the task. For a request with
    `returnImmediately`, the task comes at once, before the function starts.
    """
    turn = Turn(call, as_ours(task))
    if call.request.configuration.return_immediately:
        yield turn.begin().task
    outputs = outputs_of(function, call.request.message, call, marks_last=True)
    try:
        async with aclosing(outputs):
            async for output in outputs:
                for event in turn.add(output):
                    yield payload_of(event)
    except Exception as error:
        ending: Iterable[TurnEvent] = turn.fail(error)
    else:
        ending = [answer] if (answer := turn.whole_answer()) else turn.finish()
    for event in ending:
        yield payload_of(event)


def stamp(status: TaskStatus, earliest: int) -> int:
    """Give a status the present time in milliseconds, or `earliest` if this clock is behind it."""
    milliseconds = max(time.time_ns() // 10**6, earliest)
    timestamp = status.timestamp
    timestamp.seconds, timestamp.nanos = milliseconds // 1000, milliseconds % 1000 * 10**6
    return milliseconds


class Turn:
    """The events that answer one message. The function's own objects are never changed."""

    def __init__(self, call: Call, stored: Task | None) -> None:
        if stored is not None:
            if stored.status.state in TERMINAL:
                raise errors.UnsupportedOperationError("The task has ended, and takes no message")
            if call.request.message.context_id not in ("", stored.context_id):
                raise errors.InvalidParamsError("message.contextId: the task is in another context")
            call.task, call.task_id, call.context_id = stored, stored.id, stored.context_id
        elif call.request.message.task_id:
            raise errors.TaskNotFoundError
        self.state: TaskState.ValueType | None = None  # None until the task has gone out
        self._ids = call.task_id, call.context_id
        self._is_follow_up = stored is not None
        self.opening = _opening(call, stored)  # made now: the function may change its message
        self._status_message: Message | None = None
        self._ends_with_status = False  # whether the last event so far has a status
        self._last_stamp = 0 if stored is None else stored.status.timestamp.ToMilliseconds()
        self._text: Chunker | None = None
        self._text_type = ""  # the media type of that artifact, or "" for plain text
        self._waiting: Message | None = None
        self._sealed_artifacts: set[str] = set()
        self._relay = Relay(call.task_id)
        self._answer_ids: set[str] = set()  # of what other agents have answered the function
        ANSWER_IDS.set(self._answer_ids)

    def begin(self, state: TaskState.ValueType = _WORKING) -> SendMessageResponse:
        """The event that opens the task. It may be large, so it is not kept."""
        opening, self.opening = self.opening, _NOTHING
        status = opening.task.status
        status.state = self.state = state
        self._last_stamp = stamp(status, self._last_stamp)
        return opening

    def token_event(self, text: str) -> StreamResponse | None:
        """A short way for most outputs: the event for text that only continues the last text."""
        is_relaying = self._relay.ending or self._relay.consents
        is_after_text = not (self._text_type or self._ends_with_status or is_relaying)
        if not (text and self._text and is_after_text and self._waiting is None):
            return None
        (event,) = self._text.add(text)
        return event

    def whole_answer(self, text: Sequence[str] = ()) -> SendMessageResponse | None:
        """At the function's end, the answer if nothing has gone out and it needs no updates.

        That is a direct message, or a completed task of `text`, the only outputs that there were.
        """
        if self.state is not None or self._is_follow_up:
            return None
        if text and self._waiting is None:
            answer = self.begin(_COMPLETED)
            answer.task.artifacts.add(artifact_id=new_id()).parts.add(text="".join(text))
            return answer
        if self._waiting is not None and not text:
            self._waiting.ClearField("task_id")  # there never was a task
            return SendMessageResponse(message=self._waiting)
        return None

    def task_to_keep(self, answer: SendMessageResponse) -> Task:
        """A direct message is no task, but is kept as one, for the context's conversation."""
        if answer.HasField("task"):
            return answer.task
        task = self.begin(_COMPLETED).task
        task.status.message.CopyFrom(answer.message)
        return task

    def finish(self) -> _Events:
        """The events that follow the function's end."""
        last_word, self._waiting = self._waiting, None
        if (theirs := self._relay.ending) is not None:  # nothing of ours came after it
            if theirs.state in INTERRUPTED:
                question = theirs.message if theirs.HasField("message") else None
                if not (self._ends_with_status and self.state == theirs.state):
                    yield from self._set_status(theirs.state, question)
            else:
                how = "failed" if theirs.state in TERMINAL else "had not finished"
                yield from self._set_status(_FAILED, agent_message(f"Another agent {how}"))
        elif self.state not in TERMINAL_OR_INTERRUPTED or self._relay.consents:
            yield from self._set_status(_COMPLETED, last_word)
        elif self.state in INTERRUPTED and (last_word or not self._ends_with_status):
            # A stream that stops after an artifact looks broken, so the pause is said again.
            yield from self._set_status(self.state, last_word or self._status_message)

    def fail(self, error: Exception) -> _Events:
        """The events that follow an exception. If nothing came before it, the call is refused."""
        # Another agent's refusal is about the function's own call, and may tell of its secrets.
        if isinstance(error, errors.ProtocolError) and not error.is_from_client:
            refusal = error
        else:
            log.error("The agent function failed", exc_info=error)
            refusal = errors.InternalError("The agent failed")
        if self.state is None and self._waiting is None:
            raise refusal
        if self.state not in TERMINAL:
            yield from self._release()
            yield from self._set_status(_FAILED, agent_message(refusal.message))

    def add(self, output: object) -> _Events:
        output, is_last = (output.output, True) if isinstance(output, Last) else (output, False)
        if self.state in TERMINAL:
            raise ValueError("the function yielded more after the status that ended its task")
        item = output if isinstance(output, str) else as_text_or_event(output)
        yield from self._release()
        if not isinstance(item, (str, Part)) and self._is_another_agents(item, output):
            for update in self._relay.outputs(item, is_result=isinstance(as_ours(output), Task)):
                if isinstance(update, TaskArtifactUpdateEvent) and not update.append:
                    self._text = None  # what we say next must stand after it
                adopt(update, *self._ids)
                yield from self._update(update)
            return

        self._relay.ending = None
        if self._relay.consents:  # the function has stopped waiting for them
            self._relay.consents.clear()
            yield from self._set_status(_WORKING, None)
        if isinstance(item, (str, Part)):
            yield from self._add_text(item, is_last)
            return
        adopt(item, *self._ids)
        if isinstance(item, Message):
            self._waiting = item
        elif isinstance(item, Task):
            yield from self._add_task(item)
        else:
            if isinstance(item, TaskArtifactUpdateEvent):
                self._check_seal(item)
            yield from self._update(item)

    def _is_another_agents(self, event: Payload, output: object) -> bool:
        """Its ids tell. A direct answer may have none, so then it matters how it came."""
        task_id, context_id = self._ids
        if task_id_of(event) not in ("", task_id) or event.context_id not in ("", context_id):
            return True
        if not isinstance(event, Message) or event.task_id:
            return False
        return event.message_id in self._answer_ids or is_direct_answer(as_ours(output))

    def _release(self) -> _Events:
        message, self._waiting = self._waiting, None
        if message is not None:
            yield from self._set_status(_WORKING, message)

    def _add_text(self, piece: str | Part, is_last: bool) -> _Events:
        if self.state is None:
            yield self.begin()
        media_type = "" if isinstance(piece, str) else piece.media_type
        if media_type == "text/plain":
            media_type = ""
        # Text of another type starts anew, or a note after a CSV table would become its last row.
        if self._text is None or media_type != self._text_type:
            self._text = Chunker(*self._ids, Artifact(artifact_id=new_id(), parts=[Part()]))
        elif piece == "":
            return
        self._text_type, self._ends_with_status = media_type, False
        if isinstance(piece, str):
            yield from self._text.add(piece, is_last)
        else:
            event = self._text.add_text_part(piece)
            event.artifact_update.last_chunk = is_last
            yield event

    def _add_task(self, task: Task) -> _Events:
        """A second snapshot would replace the caller's, so most of a task goes out as updates."""
        updates = list(as_updates(task))
        if self.state is None:
            opening, state = self.opening.task, task.status.state
            known = {message.message_id for message in opening.history}
            opening.history.extend(each for each in task.history if each.message_id not in known)
            for name in ("status", "artifacts", "history"):
                task.ClearField(name)
            opening.MergeFrom(task)
            yield self.begin(_SUBMITTED if state == _SUBMITTED else _WORKING)
        for update in updates:
            yield from self._update(update)

    def _check_seal(self, event: TaskArtifactUpdateEvent) -> None:
        artifact_id = event.artifact.artifact_id
        if event.append and artifact_id in self._sealed_artifacts:
            raise ValueError("the function appended to an artifact after its last chunk")
        if event.last_chunk:
            self._sealed_artifacts.add(artifact_id)
        else:
            self._sealed_artifacts.discard(artifact_id)

    def _set_status(self, state: TaskState.ValueType, message: Message | None) -> _Events:
        update = TaskStatusUpdateEvent()
        update.task_id, update.context_id = self._ids
        update.status.state = state
        if message is not None:
            said = update.status.message
            said.CopyFrom(message)
            said.task_id, said.context_id = self._ids
        return self._update(update)

    def _update(self, update: TaskArtifactUpdateEvent | TaskStatusUpdateEvent) -> _Events:
        if self.state is None:
            yield self.begin()
        self._ends_with_status = isinstance(update, TaskStatusUpdateEvent)
        if isinstance(update, TaskArtifactUpdateEvent):
            yield StreamResponse(artifact_update=update)
            return
        status = update.status
        # A status may have been built long ago, and a reader would take it for one that came late.
        self._last_stamp = stamp(status, self._last_stamp)
        self.state = status.state
        self._status_message = status.message if status.HasField("message") else None
        if self.state in TERMINAL_OR_INTERRUPTED:
            self._text = None
        yield StreamResponse(status_update=update)


def _opening(call: Call, stored: Task | None) -> SendMessageResponse:
    """The task as the turn finds it, with the caller's message and no status yet."""
    event = SendMessageResponse()
    task = event.task
    if stored is not None:
        task.CopyFrom(stored)
        if task.status.HasField("message"):
            task.history.append(task.status.message)
        task.ClearField("status")
    task.id, task.context_id = call.task_id, call.context_id
    asked = task.history.add()
    asked.CopyFrom(call.request.message)
    asked.task_id, asked.context_id = call.task_id, call.context_id
    return event
