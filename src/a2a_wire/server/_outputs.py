"""Checking what an agent function yields, and giving it its task's ids."""

from a2a_wire_pb import (
    Artifact,
    Part,
    SendMessageResponse,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from .._content.events import Payload, payload_of
from .._content.messages import new_artifact
from ._results import copy_of, require_valid


def checked(output: object, task_id: str, context_id: str) -> Part | Payload:
    """An output other than a string, as a text part or as a valid event of the task.

    An event is a copy, since the function may yield the same object again.
    """
    if isinstance(output, (StreamResponse, SendMessageResponse)):
        output = payload_of(output)
    if isinstance(output, Part):
        if output.HasField("text") and not output.filename:
            require_valid(output)
            return output
        output = new_artifact(output)  # a file must not run into what comes before or after it
    if isinstance(output, Artifact):
        output = TaskArtifactUpdateEvent(artifact=output, last_chunk=True)
    elif isinstance(output, TaskStatus):
        output = TaskStatusUpdateEvent(status=output)
    if not isinstance(output, Payload):
        raise TypeError(
            "an agent function gives text, a Part, an Artifact, a status, a Message or an "
            f"event, not {type(output).__name__}; see data_part, raw_part and new_status"
        )

    event = copy_of(output)
    id_field = "id" if isinstance(event, Task) else "task_id"
    if getattr(event, id_field) not in ("", task_id) or event.context_id not in ("", context_id):
        raise ValueError("the function yielded other ids than call.task_id and call.context_id")
    setattr(event, id_field, task_id)
    event.context_id = context_id

    if isinstance(event, (Task, TaskStatusUpdateEvent)):
        status = event.status
        if status.state == TaskState.TASK_STATE_UNSPECIFIED:
            raise ValueError("the function yielded a status with no state")
        if status.HasField("message"):
            status.message.task_id, status.message.context_id = task_id, context_id
    require_valid(event)
    return event


def as_updates(task: Task) -> list[TaskArtifactUpdateEvent | TaskStatusUpdateEvent]:
    """A task's artifacts, status and metadata as updates, for a stream that has had its task."""
    task_id, context_id = task.id, task.context_id
    status = TaskStatusUpdateEvent(task_id=task_id, context_id=context_id, status=task.status)
    if task.HasField("metadata"):
        status.metadata.CopyFrom(task.metadata)
    artifacts = [
        TaskArtifactUpdateEvent(task_id=task_id, context_id=context_id, artifact=artifact)
        for artifact in task.artifacts
    ]
    return [*artifacts, status]
