"""Events and their payloads, and the state that they report."""

from datetime import datetime, timezone
from typing import TypeVar

import a2a_wire_pb
from a2a_wire_pb import (
    Message,
    SendMessageResponse,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from ..._codec.schema import policy
from ..._codec.schema.official import as_ours

Payload = Task | Message | TaskStatusUpdateEvent | TaskArtifactUpdateEvent
"""What a response holds: a task, a message, or an update to a task."""
Event = StreamResponse | SendMessageResponse | Payload
"""A response, or the payload of one."""
RESPONSES = (StreamResponse, SendMessageResponse)
ResponseT = TypeVar("ResponseT", StreamResponse, SendMessageResponse)

_PAYLOAD_FIELDS = {
    field.message_type: field.name
    for field in StreamResponse.DESCRIPTOR.oneofs_by_name["payload"].fields
}


def _states(of_v1: tuple[str, ...], kind: str) -> frozenset[TaskState.ValueType]:
    new = getattr(a2a_wire_pb, "NEW_STATES", {})  # a package generated before 0.4.0 lacks this
    return frozenset(map(TaskState.Value, [*of_v1, *(name for name in new if new[name] == kind)]))


TERMINAL = _states(policy.TERMINAL_STATES, "terminal")
INTERRUPTED = _states(policy.INTERRUPTED_STATES, "interrupted")
TERMINAL_OR_INTERRUPTED = TERMINAL | INTERRUPTED  # the states that end the agent's turn
# In these, the agent's last words are its answer. Before a failure, they were only about its work.
ANSWERED = INTERRUPTED | {TaskState.TASK_STATE_COMPLETED}


def payload_of(event: Event) -> Payload:
    """The task, message or update in a response, ready for `match`. A payload stays as it is."""
    if isinstance(event, RESPONSES):
        name = event.WhichOneof("payload")
        if name is None:
            raise ValueError(f"the {type(event).__name__} holds no payload")
        payload: Payload = getattr(event, name)
        return payload
    if getattr(event, "DESCRIPTOR", None) in _PAYLOAD_FIELDS:
        return event
    if (ours := as_ours(event)) is not event:
        return payload_of(ours)
    raise TypeError(f"expected a response or its payload, not {type(event).__name__}")


def task_id_of(payload: Payload) -> str:
    """An event of a newer kind may name no task."""
    return payload.id if isinstance(payload, Task) else getattr(payload, "task_id", "")


def as_response(event: Event, cls: type[ResponseT]) -> ResponseT:
    if isinstance(event, cls):
        return event
    event = as_ours(event)
    payload, response = payload_of(event), cls()
    name = _PAYLOAD_FIELDS[payload.DESCRIPTOR]
    if not hasattr(response, name):
        raise TypeError(f"a {cls.__name__} cannot hold a {type(payload).__name__}")
    if isinstance(event, RESPONSES):  # what it holds beside its payload goes along
        response.MergeFromString(event.SerializeToString())
    else:
        getattr(response, name).CopyFrom(payload)
    return response


def as_stream_response(event: Event) -> StreamResponse:
    """A copy of a task, message or update inside a `StreamResponse`, unless it is in one."""
    return as_response(event, StreamResponse)


def status_of(holder: Event | TaskStatus) -> TaskStatus:
    holder = as_ours(holder)
    if isinstance(holder, TaskStatus):
        return holder
    status = getattr(payload_of(holder), "status", None)
    return status if isinstance(status, TaskStatus) else TaskStatus()


def is_terminal(holder: Event | TaskStatus | int) -> bool:
    """Whether a state, or that of a task, status or event, is one that a task never leaves."""
    return (holder if isinstance(holder, int) else status_of(holder).state) in TERMINAL


def is_interrupted(holder: Event | TaskStatus | int) -> bool:
    """Whether a state, or that of a task, status or event, waits for input or authorization."""
    return (holder if isinstance(holder, int) else status_of(holder).state) in INTERRUPTED


def timestamp_of(holder: Event | TaskStatus) -> datetime | None:
    """The time of a status, or that of a task or event, in UTC; None if it has none."""
    status = status_of(holder)
    return status.timestamp.ToDatetime(timezone.utc) if status.HasField("timestamp") else None
