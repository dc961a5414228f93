"""Events and their payloads, and the state that they report."""

from datetime import datetime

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

from .._leaves import timestamps

Payload = Task | Message | TaskStatusUpdateEvent | TaskArtifactUpdateEvent
Event = StreamResponse | SendMessageResponse | Payload
RESPONSES = (StreamResponse, SendMessageResponse)

_PAYLOAD_FIELDS = {field.message_type: field.name for field in StreamResponse.DESCRIPTOR.fields}
TERMINAL = frozenset(
    {
        TaskState.TASK_STATE_COMPLETED,
        TaskState.TASK_STATE_FAILED,
        TaskState.TASK_STATE_CANCELED,
        TaskState.TASK_STATE_REJECTED,
    }
)
INTERRUPTED = frozenset({TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED})


def payload_of(event: Event) -> Payload:
    """What a response holds, ready for `match`. A payload is returned as it is."""
    if isinstance(event, RESPONSES):
        name = event.WhichOneof("payload")
        if name is None:
            raise ValueError(f"the {type(event).__name__} holds no payload")
        payload: Payload = getattr(event, name)
        return payload
    if getattr(event, "DESCRIPTOR", None) not in _PAYLOAD_FIELDS:
        raise TypeError(f"expected an a2a_wire response or its payload, not {_type_of(event)}")
    return event


def _type_of(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"


def as_response(event: Event, cls: type[StreamResponse | SendMessageResponse]) -> Event:
    if isinstance(event, cls):
        return event
    payload = payload_of(event)
    response = cls()
    getattr(response, _PAYLOAD_FIELDS[payload.DESCRIPTOR]).CopyFrom(payload)
    return response


def _status_of(holder: Event | TaskStatus) -> TaskStatus:
    if isinstance(holder, TaskStatus):
        return holder
    payload = payload_of(holder)
    return payload.status if isinstance(payload, (Task, TaskStatusUpdateEvent)) else TaskStatus()


def is_terminal(holder: Event | TaskStatus | int) -> bool:
    """Whether a state, or that of a task, status or event, is one that a task never leaves."""
    return (holder if isinstance(holder, int) else _status_of(holder).state) in TERMINAL


def is_interrupted(holder: Event | TaskStatus | int) -> bool:
    """Whether a state, or that of a task, status or event, waits for input or authorization."""
    return (holder if isinstance(holder, int) else _status_of(holder).state) in INTERRUPTED


def timestamp_of(holder: Event | TaskStatus) -> datetime | None:
    """The time of a status, or that of a task or event, in UTC; None if it has none."""
    status = _status_of(holder)
    return timestamps.to_datetime(status.timestamp) if status.HasField("timestamp") else None
