"""Checking what an agent function yields, and making another agent's events its own."""

from collections.abc import Iterator
from copy import deepcopy
from uuid import NAMESPACE_OID, uuid5

from a2a_wire_pb import (
    Artifact,
    Message,
    Part,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from ..._codec.protojson.codec import require_valid
from ..._codec.schema.official import as_ours
from ..._messages.content.events import (
    RESPONSES,
    TERMINAL,
    TERMINAL_OR_INTERRUPTED,
    Payload,
    payload_of,
    task_id_of,
)
from ..._messages.content.messages import new_artifact
from ..._messages.content.reading import last_reply, text_of
from ..._messages.tasks.assembler import TaskAssembler

_WORKING, _COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED
_AUTH_REQUIRED = TaskState.TASK_STATE_AUTH_REQUIRED
_WITHOUT_ANSWER = TERMINAL - {_COMPLETED}
_Updates = Iterator[TaskArtifactUpdateEvent | TaskStatusUpdateEvent]


def as_text_or_event(output: object) -> Part | Payload:
    """An output other than a string. An event is a copy, since the function may yield it again."""
    output = as_ours(output)
    if isinstance(output, RESPONSES):
        output = payload_of(output)
    if isinstance(output, Part):
        if output.HasField("text") and not output.filename:
            require_valid(output)
            return output
        output = new_artifact(output)  # a file must not run into what comes before or after it
    if isinstance(output, Artifact):
        return TaskArtifactUpdateEvent(artifact=output, last_chunk=True)
    if isinstance(output, TaskStatus):
        return TaskStatusUpdateEvent(status=output)
    if not isinstance(output, Payload):
        raise TypeError(
            "an agent function gives text, a Part, an Artifact, a status, a Message or an "
            f"event, not {type(output).__name__}; see data_part, raw_part and new_status"
        )
    return deepcopy(output)


def adopt(event: Payload, task_id: str, context_id: str) -> None:
    """Give an event its task's ids, and check it."""
    setattr(event, "id" if isinstance(event, Task) else "task_id", task_id)
    event.context_id = context_id
    if isinstance(event, (Task, TaskStatusUpdateEvent)):
        status = event.status
        if status.state == TaskState.TASK_STATE_UNSPECIFIED:
            raise ValueError("the function yielded a status with no state")
        if status.HasField("message"):
            status.message.task_id, status.message.context_id = task_id, context_id
    require_valid(event)


def as_updates(task: Task) -> _Updates:
    """A task's artifacts, and then all that it has in common with a status update."""
    ids = {"task_id": task.id, "context_id": task.context_id}
    for artifact in task.artifacts:
        is_whole = task.status.state in TERMINAL_OR_INTERRUPTED
        yield TaskArtifactUpdateEvent(**ids, artifact=artifact, last_chunk=is_whole)  # type: ignore[arg-type]
    shared = TaskStatusUpdateEvent.DESCRIPTOR.fields_by_name
    fields = {field.name: value for field, value in task.ListFields() if field.name in shared}
    yield TaskStatusUpdateEvent(**{**fields, **ids})


class Relay:
    """Turns other agents' events into outputs of our task, which has yet to give them its ids.

    Their answers become artifacts, and their statuses progress. How their tasks ended is kept in
    `ending`, and matters only if our function has nothing to add. But an agent that waits for
    consent keeps its stream open, and our function waits with it, so that pauses our task at once.
    """

    def __init__(self, task_id: str) -> None:
        self.ending: TaskStatus | None = None  # a pause, a failure, or a whole task still at work
        self.consents: dict[str, TaskStatus] = {}  # that streams wait for; our task shows the last
        self._task_id = task_id
        self._tasks: dict[str, TaskAssembler] = {}
        self._told: set[str] = set()  # the artifacts that came from messages

    def outputs(self, event: Payload, is_result: bool) -> _Updates:
        """`is_result` says that the event is what a call returned, so that no stream is open."""
        source = task_id_of(event) or event.context_id
        if (
            self.ending
            and self.ending.state not in TERMINAL_OR_INTERRUPTED
            and not isinstance(event, Task)
        ):
            self.ending = None
        if isinstance(event, Message):
            if source not in self._tasks:  # one agent's answer makes up for another's failure
                self.ending = None
            yield self._answer(source, event)
            return
        theirs = self._tasks.setdefault(source, TaskAssembler())
        earlier_status = theirs.status
        earlier = theirs.task if isinstance(event, Task) and event.artifacts else None
        theirs.apply(event)

        if isinstance(event, TaskArtifactUpdateEvent):
            yield self._renamed(source, event)
        elif isinstance(event, Task) and event.status.state not in _WITHOUT_ANSWER:
            # A snapshot repeats what its stream has had.
            known = {each.artifact_id: each for each in earlier.artifacts} if earlier else {}
            for update in as_updates(event):
                if not isinstance(update, TaskArtifactUpdateEvent):
                    break
                if known.get(update.artifact.artifact_id) != update.artifact:
                    yield self._renamed(source, update)
        if theirs.status != earlier_status:
            yield from self._report(source, theirs, isinstance(event, Task), is_result)

    def _report(
        self, source: str, theirs: TaskAssembler, is_snapshot: bool, is_result: bool
    ) -> _Updates:
        status = deepcopy(theirs.status)
        state, said = status.state, status.message
        self.ending = (
            status
            if state != _COMPLETED and (is_snapshot or state in TERMINAL_OR_INTERRUPTED)
            else None
        )
        # Like a refusal, the reason for a failure may tell of our secrets.
        is_progress = state not in TERMINAL_OR_INTERRUPTED or (
            bool(said.parts) and state not in _WITHOUT_ANSWER
        )
        if state == _COMPLETED and (task := theirs.task) and not any(map(text_of, task.artifacts)):
            is_progress = False  # its last words are the answer
            answer = said if said.parts or task.artifacts else last_reply(reversed(task.history))
            if answer.parts and self._name(source, answer.message_id) not in self._told:
                yield self._answer(source, answer)

        shown = self._last_consent()
        self.consents.pop(source, None)
        if state == _AUTH_REQUIRED and not is_result:
            self.consents[source] = status
        if waiting := self._last_consent():
            if waiting != shown:
                yield _status_update(_AUTH_REQUIRED, waiting.message)
        elif is_progress or shown:
            yield _status_update(_WORKING, said if is_progress else Message())

    def _last_consent(self) -> TaskStatus | None:
        return next(reversed(self.consents.values()), None)

    def _answer(self, source: str, message: Message) -> TaskArtifactUpdateEvent:
        """Messages with one id are pieces of one."""
        name = self._name(source, message.message_id)
        artifact = Artifact(artifact_id=name, parts=message.parts)
        event = TaskArtifactUpdateEvent(artifact=artifact, append=name in self._told)
        self._told.add(name)
        return event

    def _renamed(self, source: str, event: TaskArtifactUpdateEvent) -> TaskArtifactUpdateEvent:
        event.artifact.artifact_id = self._name(source, event.artifact.artifact_id)
        return event

    def _name(self, source: str, their_id: str) -> str:
        """Two agents may well use one id. The same artifact gets the same name in every turn."""
        return str(uuid5(NAMESPACE_OID, repr((self._task_id, source, their_id))))


def _status_update(state: TaskState.ValueType, said: Message) -> TaskStatusUpdateEvent:
    update = TaskStatusUpdateEvent(status=TaskStatus(state=state))
    if said.parts:
        update.status.message.CopyFrom(said)
        update.status.message.ClearField("reference_task_ids")
    return update
