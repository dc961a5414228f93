"""From the arguments of the clients' methods to request messages."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

import a2a_wire_pb as pb

from .._content.free_form import fill
from .._content.messages import strings, user_message
from ..bindings import OPERATIONS, Operation


def operation(given: Operation[Any, Any] | str) -> Operation[Any, Any]:
    if not isinstance(given, str):
        return given
    if given not in OPERATIONS:
        raise ValueError(f"{given!r} is not an operation; use one of {', '.join(OPERATIONS)}")
    return OPERATIONS[given]


def send(
    message: pb.Message | pb.SendMessageRequest | str,
    accepted_output_modes: Iterable[str] | None,
    history_length: int | None,
    return_immediately: bool | None,
    push_config: pb.TaskPushNotificationConfig | None,
    metadata: Any,
) -> pb.SendMessageRequest:
    """An option that is not None replaces what a whole request says."""
    request = pb.SendMessageRequest()
    if isinstance(message, pb.SendMessageRequest):
        request.CopyFrom(message)
    else:
        request.message.CopyFrom(user_message(message) if isinstance(message, str) else message)
    configuration = request.configuration
    if accepted_output_modes is not None:
        configuration.accepted_output_modes[:] = strings(accepted_output_modes)
    if history_length is not None:
        configuration.history_length = history_length
    if return_immediately is not None:
        configuration.return_immediately = return_immediately
    if push_config is not None:
        configuration.task_push_notification_config.CopyFrom(push_config)
    if metadata is not None:
        request.ClearField("metadata")
        fill(request.metadata, metadata, "refuse")
    return request


def list_tasks(
    context_id: str | None,
    status: pb.TaskState.ValueType | None,
    status_timestamp_after: datetime | None,
    history_length: int | None,
    include_artifacts: bool | None,
    page_size: int | None,
    page_token: str | None,
) -> pb.ListTasksRequest:
    return pb.ListTasksRequest(
        context_id=context_id or "",
        status=status or pb.TaskState.TASK_STATE_UNSPECIFIED,
        status_timestamp_after=_timestamp(status_timestamp_after),
        history_length=history_length,
        include_artifacts=include_artifacts,
        page_size=page_size,
        page_token=page_token or "",
    )


def _timestamp(moment: datetime | None) -> Timestamp | None:
    if moment is None:
        return None
    if moment.utcoffset() is None:  # protobuf would take local time for UTC
        raise ValueError("status_timestamp_after needs a time zone, such as timezone.utc")
    timestamp = Timestamp()
    timestamp.FromDatetime(moment)
    return timestamp


def cancel(task_id: str, metadata: Any) -> pb.CancelTaskRequest:
    request = pb.CancelTaskRequest(id=task_id)
    if metadata is not None:
        fill(request.metadata, metadata, "refuse")
    return request
