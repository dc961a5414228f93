"""Making other agents' events into updates of our own task. A yielded event becomes our own.

    Another agent's                            becomes
    artifact, or direct answer                 our artifact
    working status                             our progress
    question, or request for authorization     our task's interruption, until that task moves on
    failure, rejection or cancel               our task's failure, whose reason stays in our log

With several questions open, our task shows the first, so that it cannot change under a caller who
is answering it. The updates that come out of here have yet to get our task's ids.
"""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from uuid import NAMESPACE_OID, uuid5

from a2a_wire_pb import (
    Artifact,
    Message,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from ..._messages.content.events import (
    INTERRUPTED,
    TERMINAL,
    TERMINAL_OR_INTERRUPTED,
    Payload,
    task_id_of,
)
from ..._messages.content.reading import NoAnswerError, last_reply, pieces_by_id, text_of
from ..._messages.tasks.assembler import content_of
from .._user_code import log
from .outputs import TaskFailedError, Update

_WORKING, _COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED


@dataclass
class _OtherTask:
    id: str
    status: TaskStatus = field(default_factory=TaskStatus)
    last_message: Message = field(default_factory=Message)
    artifact_ids: set[str] = field(default_factory=set)  # of those that we have passed on
    unnamed_artifacts: int = 0
    has_text: bool = False


class Relay:
    def __init__(self, task_id: str, earlier_artifacts: Iterable[Artifact]) -> None:
        self.tasks: dict[str, _OtherTask] = {}
        self.questions: dict[str, TaskStatus] = {}  # the open ones by task, the oldest first
        self._task_id = task_id
        self._earlier = {each.artifact_id: each for each in earlier_artifacts}

    def unfinished_tasks(self) -> set[str]:
        return {
            task.id
            for task in self.tasks.values()
            if task.status.state and task.status.state not in TERMINAL_OR_INTERRUPTED
        }

    def has_asked(self, task_id: str) -> bool:
        return task_id in self.tasks and self.tasks[task_id].status.state in INTERRUPTED

    def current_question(self) -> TaskStatus | None:
        """The one that our task asks its caller. The others wait behind it."""
        return next(iter(self.questions.values()), None)

    def updates_for(self, event: Payload) -> Iterator[Update]:
        source = task_id_of(event) or event.context_id
        task = self.tasks.get(source) or self.tasks.setdefault(source, _OtherTask(source))
        if isinstance(event, TaskArtifactUpdateEvent):
            yield self._renamed(task, event)
        elif isinstance(event, Message):
            yield self._answer(task, event)
            if task.id not in self.questions:  # some agents answer so, and leave the task working
                task.status = TaskStatus(state=_COMPLETED)
        elif isinstance(event, (Task, TaskStatusUpdateEvent)):
            if event.status.state in TERMINAL and event.status.state != _COMPLETED:
                # The reason may tell of our credentials or our prompt, so the caller gets none.
                reason = NoAnswerError(Task(id=task.id, status=event.status))
                log.error("Task %s has failed with another agent's: %s", self._task_id, reason)
                raise TaskFailedError("Another agent failed")
            if isinstance(event, Task):
                yield from self._artifacts_of(task, event)
            if event.status.state and event.status != task.status:
                yield from self._take_status(task, deepcopy(event.status))

    def _artifacts_of(self, task: _OtherTask, snapshot: Task) -> Iterator[Update]:
        # A stream may close with the whole task, which repeats what we have passed on.
        repeated = set(task.artifact_ids) if task.status.state == _COMPLETED else set()
        is_whole = snapshot.status.state in TERMINAL_OR_INTERRUPTED
        task.unnamed_artifacts = 0
        # Some agents store each chunk as an artifact of its own, under the same id.
        for first, *rest in pieces_by_id(snapshot.artifacts).values():
            if first.artifact_id not in repeated:
                event = TaskArtifactUpdateEvent(artifact=first, last_chunk=is_whole)
                event.artifact.parts.extend(part for piece in rest for part in piece.parts)
                artifact = self._renamed(task, event).artifact
                # The snapshot of a continued task repeats what an earlier turn passed on.
                earlier = self._earlier.pop(artifact.artifact_id, None)
                if earlier is None or content_of([earlier]) != content_of([artifact]):
                    yield event
        if snapshot.history:
            task.last_message = deepcopy(last_reply(reversed(snapshot.history)))

    def _take_status(self, task: _OtherTask, status: TaskStatus) -> Iterator[Update]:
        task.status, progress = status, status.message
        if status.state == _COMPLETED and not task.has_text:
            # Its answer is in its last status or, if it has no artifact at all, in its history.
            answer = progress if progress.parts or task.artifact_ids else task.last_message
            progress = Message()
            if answer.parts and answer.message_id not in task.artifact_ids:
                yield self._answer(task, answer)
        elif progress.parts:
            task.last_message = progress

        earlier = self.current_question()
        if status.state in INTERRUPTED:
            self.questions[task.id] = status
        else:
            self.questions.pop(task.id, None)
        if question := self.current_question():
            if question is not earlier:
                yield status_update(question.state, question.message)
        elif earlier or progress.parts or status.state != _COMPLETED:
            yield status_update(_WORKING, progress)

    def _answer(self, task: _OtherTask, message: Message) -> TaskArtifactUpdateEvent:
        """Messages with one id are pieces of one."""
        artifact = Artifact(artifact_id=message.message_id, parts=message.parts)
        is_more = message.message_id in task.artifact_ids
        return self._renamed(task, TaskArtifactUpdateEvent(artifact=artifact, append=is_more))

    def _renamed(self, task: _OtherTask, event: TaskArtifactUpdateEvent) -> TaskArtifactUpdateEvent:
        """Two agents may well use one id. The same artifact gets the same name in every turn."""
        artifact = event.artifact
        task.artifact_ids.add(artifact.artifact_id)
        task.has_text = task.has_text or bool(text_of(artifact))
        if not (artifact.artifact_id or event.append):
            task.unnamed_artifacts += 1
        name = repr((self._task_id, task.id, artifact.artifact_id or task.unnamed_artifacts))
        artifact.artifact_id = str(uuid5(NAMESPACE_OID, name))
        return event


def status_update(state: TaskState.ValueType, message: Message) -> TaskStatusUpdateEvent:
    """Another agent's message with this state, less the ids of its other tasks."""
    update = TaskStatusUpdateEvent(status=TaskStatus(state=state))
    if message.parts:
        update.status.message.CopyFrom(message)
        update.status.message.ClearField("reference_task_ids")
    return update
