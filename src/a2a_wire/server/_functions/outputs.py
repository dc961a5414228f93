"""What an agent function may yield, and making a valid event of each output."""

from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator
from copy import deepcopy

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
from ..._messages.content.events import (
    RESPONSES,
    TERMINAL_OR_INTERRUPTED,
    Event,
    Payload,
    payload_of,
)
from ..._messages.content.messages import new_artifact
from .._call import Call

Output = str | Part | Artifact | TaskStatus | Event | None
"""What an agent function may yield or return."""

_Outputs = Output | Iterable[Output] | AsyncIterable[Output]
AgentFunction = Callable[[Message, Call], _Outputs | Awaitable[_Outputs]]
"""A function or a generator, async or not, that takes the caller's message and the call."""

Update = TaskArtifactUpdateEvent | TaskStatusUpdateEvent


class TaskFailedError(Exception):
    """Fails the task at once, and stops its function. The caller is shown this text."""


def as_text_or_event(output: object) -> Part | Payload:
    """An output other than a string. An event is a copy, since the function may yield it again."""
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


def as_updates(task: Task) -> Iterator[Update]:
    """A task's artifacts, and then all that it has in common with a status update."""
    ids = {"task_id": task.id, "context_id": task.context_id}
    for artifact in task.artifacts:
        is_whole = task.status.state in TERMINAL_OR_INTERRUPTED
        yield TaskArtifactUpdateEvent(**ids, artifact=artifact, last_chunk=is_whole)  # type: ignore[arg-type]
    shared = TaskStatusUpdateEvent.DESCRIPTOR.fields_by_name
    fields = {field.name: value for field, value in task.ListFields() if field.name in shared}
    yield TaskStatusUpdateEvent(**{**fields, **ids})
