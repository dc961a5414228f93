"""From what an agent function yields to the events of its task. Nothing here waits or stores.

    outputs -> relay -> turn -> writer -> the store, and the sender

The task itself goes out with the first output and no sooner, since until then the function may
still refuse the message or answer with no task. Text goes into one artifact. Only a returned piece
is known to be its last, and no empty chunk closes it: some clients take that for the answer.

A `Message` means one thing as the function's last output and another before that, so it is kept
until the next output or the end. A first string may be kept for a moment too: if the function ends
with it, a plain send needs no events at all.
"""

import math
from collections.abc import Callable
from copy import deepcopy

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
from ..._messages.content.events import INTERRUPTED, RESPONSES, TERMINAL, Payload, task_id_of
from ..._messages.content.messages import agent_message, new_id
from ..._messages.tasks.chunks import Chunker
from ...bindings import errors
from .._call import Call
from .._store.records import stamp
from .._store.tasks import STOPPED
from .._user_code import Last, log
from .claims import TOO_LARGE
from .delegation import Delegations, Question
from .notes import read_notes, write_notes
from .outputs import TaskFailedError, Update, adopt, as_text_or_event, as_updates
from .phases import BEFORE_OUTPUT, NEXT_PHASES, OVER, Phase, phase_of
from .relay import Relay, status_update

_WORKING, _COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED
_SUBMITTED, _FAILED = TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_FAILED

TurnEvent = StreamResponse | SendMessageResponse  # which are alike in binary form
Emit = Callable[[TurnEvent, bytes, str], None]
"""Takes an event, its binary form, and its text if it only continues the text before it."""


class Turn:
    """The events that answer one message. The function's own objects are never changed."""

    def __init__(
        self,
        call: Call,
        opening: SendMessageResponse,
        emit: Emit,
        notes: str = "",
        max_bytes: float = math.inf,
    ) -> None:
        """`opening` is the task with the caller's message, and `notes` are the last turn's."""
        self.phase = Phase.SILENT if call.task is None else Phase.CLAIMED
        self.status = TaskStatus() if call.task is None else deepcopy(call.task.status)
        self.notes = notes
        self._call, self._opening, self._emit = call, opening, emit
        self._ids = call.task_id, call.context_id = opening.task.id, opening.task.context_id
        self._max_bytes, self._size = max_bytes, len(notes)
        self._ends_with_status = False  # whether the last event so far has a status
        self._text: Chunker | None = None
        self._text_type = ""  # the media type of that artifact, or "" for plain text
        self._kept: Message | str | None = None  # an output that has made no event yet
        self._sealed_artifacts: set[str] = set()
        self._relay = Relay(call.task_id, opening.task.artifacts if call.task else ())

        state, questions = read_notes(notes)
        call.state.update(state)
        call._delegations = self.delegations = Delegations(call.task_id, questions)

    # What the function does

    def add(self, output: object) -> None:
        """Take one output. If this raises, pass the exception to `fail`."""
        if self.phase in OVER:
            raise ValueError("the function yielded more after the status that ended its task")
        output, is_last = (output.output, True) if isinstance(output, Last) else (output, False)
        item = output if isinstance(output, str) else as_text_or_event(output := as_ours(output))
        if self._kept:
            self.add_kept_output()
        if isinstance(item, (str, Part)):
            self._add_text(item, is_last)
        elif self._is_another_agents(item, is_in_response=isinstance(output, RESPONSES)):
            self._add_relayed(item)
        else:
            self._add_own(item)

    def finish(self) -> None:
        """The function has ended. If this raises, pass the exception to `fail`."""
        if self.phase in OVER:
            return
        # A function that has seen how a task ended, and did not yield that, has dealt with it.
        ended = (each.task_id for each in self.delegations.all if each.state in TERMINAL)
        if self._relay.tasks and (unfinished := self._relay.unfinished_tasks().difference(ended)):
            log.error("Task %s has failed: it left %r unfinished", self._ids[0], sorted(unfinished))
            raise TaskFailedError("Another agent had not finished")
        last_message = self._kept
        if isinstance(last_message, str) or self._relay.questions:
            self.add_kept_output()
            last_message = None
        self._kept = None
        if self.phase is not Phase.INTERRUPTED:
            self._set_status(_COMPLETED, last_message)
        elif last_message or not self._ends_with_status:
            # A stream that stops after an artifact seems broken, so the question is said again.
            question = self.status.message if self.status.HasField("message") else None
            self._set_status(self.status.state, last_message or question)
        else:
            self._update_notes()

    def fail(self, error: Exception) -> errors.ProtocolError | None:
        """The function has failed. If it had given no output, this returns the caller's error."""
        if isinstance(error, TaskFailedError):
            self._end_in_failure(str(error))
            return None
        # Another agent's refusal is about the function's own call, and may tell of its secrets.
        if isinstance(error, errors.ProtocolError) and not error.is_from_client:
            refusal = error
            log.info("Task %s was refused by its function: %r", self._ids[0], error)
        else:
            log.error("The function of task %s failed", self._ids[0], exc_info=error)
            refusal = errors.InternalError("The agent failed")
        if self.phase in BEFORE_OUTPUT and self._kept is None:
            self.move_to(Phase.REFUSED)
            state, questions = read_notes(self.notes)
            self.notes = write_notes(state, [self.delegations.reopened(each) for each in questions])
            return refusal
        self._end_in_failure(refusal.message)
        return None

    def keep_first_text(self, output: object) -> bool:
        """Keep a string for `answer_in_one_write`, if it is the first output and sure to fit."""
        text = output.output if isinstance(output, Last) else output
        if self.phase is not Phase.SILENT or self._kept or not (isinstance(text, str) and text):
            return False
        # Its events would repeat the ids of the opening task, and add a little.
        if len(text.encode()) + 2 * self._opening.ByteSize() + 1000 > self._max_bytes:
            return False
        self._kept = text
        return True

    def add_kept_output(self) -> None:
        """A string was not the function's only output after all, or a message not its last."""
        kept, self._kept = self._kept, None
        if kept is None or self.phase in OVER:
            return
        if isinstance(kept, str):
            self._add_text(kept, is_last=False)
            return
        self._set_status(_WORKING, kept)
        if question := self._relay.current_question():  # progress closes no other agent's question
            adopt(update := status_update(question.state, question.message), *self._ids)
            self._update(update)

    def answer_in_one_write(self) -> SendMessageResponse | None:
        """At the function's end, the answer with no events, if its only output is still kept.

        A direct answer is no task, but is stored as one, for the context's conversation. So this
        gives a task either way, and a direct answer is the message of its status.
        """
        answer, kept = self._opening, self._kept
        if self.phase is not Phase.SILENT or kept is None:
            return None
        task = answer.task
        if isinstance(kept, str):
            task.artifacts.add(artifact_id=new_id()).parts.add(text=kept)
        elif answer.ByteSize() + kept.ByteSize() <= self._max_bytes:
            task.status.message.CopyFrom(kept)
            task.status.message.ClearField("task_id")
        else:
            return None
        task.status.state = _COMPLETED
        stamp(task.status, 0)
        self.move_to(Phase.TERMINAL)
        return answer

    # What happens to the turn from outside

    def begin(self, state: TaskState.ValueType = _WORKING) -> None:
        """Send out the task, unless that has been done."""
        if self.phase in BEFORE_OUTPUT:
            self._opening.task.status.state = state
            self._take_status(self._opening.task.status)
            self._size += len(serialized := self._opening.SerializeToString())
            self._emit(self._opening, serialized, "")

    def shut_down(self) -> None:
        """The worker is stopping. A question stays open, since any worker can take its answer."""
        if self.phase in BEFORE_OUTPUT:
            self.move_to(Phase.REFUSED)
        elif self.phase not in OVER and self.status.state != TaskState.TASK_STATE_INPUT_REQUIRED:
            log.warning("Task %s has failed, since its worker is stopping", self._ids[0])
            self._end_in_failure(STOPPED)

    def move_to(self, phase: Phase) -> None:
        assert phase in NEXT_PHASES[self.phase], (self.phase, phase)
        self.phase = phase

    def open_questions(self) -> list[Question]:
        """The delegates' questions that the next turn may answer.

        These are the one that our task asks, and those that wait behind it. A question that the
        function did not yield, or that an earlier turn left and this one has not answered, counts
        too, since the function may be asking it in its own words.
        """
        waiting = list(self._relay.questions)
        from_earlier_turns = [
            each._replace(is_current=each.is_current and not waiting)
            for each in self.delegations.unanswered
        ]
        return from_earlier_turns + [
            each.question(is_current=not waiting or waiting[0] == each.task_id)
            for each in self.delegations.all
            if each.state in INTERRUPTED
            and (each.task_id in waiting or not self._relay.has_asked(each.task_id))
        ]

    # Outputs

    def _is_another_agents(self, event: Payload, is_in_response: bool) -> bool:
        """Its ids tell. A direct answer may have none, but then a client gives it in a response."""
        task_id, context_id = self._ids
        if named_task := task_id_of(event):
            return named_task != task_id
        return is_in_response or event.context_id not in ("", context_id)

    def _add_text(self, piece: str | Part, is_last: bool) -> None:
        media_type = "" if isinstance(piece, str) else piece.media_type
        if media_type == "text/plain":
            media_type = ""
        # Text of another type starts anew, or a note after a CSV table would become its last row.
        text = self._text if media_type == self._text_type else None
        if text and isinstance(piece, str) and not is_last:  # by far the most common output
            for event in text.add(piece):
                self._send(event, token="" if self._ends_with_status else piece)
            return
        text = text or Chunker(*self._ids, Artifact(artifact_id=new_id(), parts=[Part()]))
        events = text.add(piece, is_last) if isinstance(piece, str) else [text.add_text_part(piece)]
        self.begin()
        for event in events:
            self._text, self._text_type = text, media_type
            event.artifact_update.last_chunk = is_last
            self._send(event)

    def _add_relayed(self, event: Payload) -> None:
        for update in self._relay.updates_for(event):
            if isinstance(update, TaskArtifactUpdateEvent) and not update.append:
                self._text = None  # what we say next must stand after it
            adopt(update, *self._ids)
            self._update(update)

    def _add_own(self, event: Payload) -> None:
        adopt(event, *self._ids)
        if isinstance(event, Message):
            self._kept = event
            return
        if isinstance(event, TaskArtifactUpdateEvent):
            self._check_seal(event)
        else:
            self._relay.questions.clear()  # a status of the function's own replaces them
        for update in self._updates_in(event) if isinstance(event, Task) else [event]:
            self._update(update)

    def _updates_in(self, task: Task) -> list[Update]:
        """A second snapshot would replace the caller's, so most of a task goes out as updates."""
        updates = list(as_updates(task))
        if self.phase in BEFORE_OUTPUT:
            opening, state = self._opening.task, task.status.state
            known = {message.message_id for message in opening.history}
            opening.history.extend(each for each in task.history if each.message_id not in known)
            for name in ("status", "artifacts", "history"):
                task.ClearField(name)
            opening.MergeFrom(task)
            self.begin(_SUBMITTED if state == _SUBMITTED else _WORKING)
        return updates

    def _check_seal(self, event: TaskArtifactUpdateEvent) -> None:
        artifact_id = event.artifact.artifact_id
        if event.append and artifact_id in self._sealed_artifacts:
            raise ValueError("the function appended to an artifact after its last chunk")
        if event.last_chunk:
            self._sealed_artifacts.add(artifact_id)
        else:
            self._sealed_artifacts.discard(artifact_id)

    # Events

    def _end_in_failure(self, reason: str) -> None:
        if self.phase not in OVER:
            self._max_bytes = math.inf  # there is always room to say so
            self._relay.questions.clear()
            self.add_kept_output()
            self._set_status(_FAILED, agent_message(reason))

    def _set_status(self, state: TaskState.ValueType, message: Message | None) -> None:
        event = StreamResponse()
        update = event.status_update
        update.task_id, update.context_id = self._ids
        update.status.state = state
        if message is not None:
            update.status.message.CopyFrom(message)
            update.status.message.task_id, update.status.message.context_id = self._ids
        self._send_status(event)

    def _update(self, update: Update) -> None:
        if isinstance(update, TaskStatusUpdateEvent):
            self._send_status(StreamResponse(status_update=update))
        else:
            self.begin()
            self._send(StreamResponse(artifact_update=update))

    def _send(self, event: StreamResponse, token: str = "") -> None:
        serialized = event.SerializeToString()
        self._count(len(serialized))
        self._ends_with_status = False
        self._emit(event, serialized, token)

    def _send_status(self, event: StreamResponse) -> None:
        self.begin()
        status = event.status_update.status
        if status.state in INTERRUPTED:
            self._update_notes()
        self._count(event.ByteSize())
        self._take_status(status)
        self._ends_with_status = True
        if self.phase is not Phase.WORKING:
            self._text = None
        self._emit(event, event.SerializeToString(), "")

    def _take_status(self, status: TaskStatus) -> None:
        # A status may have been built long ago, and a reader would take it for one that came late.
        earlier = self.status.timestamp
        stamp(status, earlier.seconds * 1000 + earlier.nanos // 10**6)
        self.status = status
        self.move_to(phase_of(status.state))

    def _update_notes(self) -> None:
        notes = write_notes(self._call.state, self.open_questions())
        self._count(len(notes) - len(self.notes))
        self.notes = notes

    def _count(self, more_bytes: int) -> None:
        """Every event of the turn counts toward the limit, and so do the notes."""
        if self._size + more_bytes > self._max_bytes:
            log.error("Task %s has failed, since it outgrew max_task_bytes", self._ids[0])
            raise TaskFailedError(TOO_LARGE.format(self._max_bytes))
        self._size += more_bytes
