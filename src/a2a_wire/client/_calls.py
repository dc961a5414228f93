"""The operations as callers see them, written once for both clients. No I/O happens here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar

import a2a_wire_pb as pb

from .._content.events import payload_of
from .._content.free_form import fill
from .._content.messages import strings, user_message
from .._leaves import timestamps
from .._protojson.codec import ReadOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class Call(Generic[T]):
    """An operation, a request of its own, and how the response becomes what the caller gets."""

    def __init__(
        self, operation: str, params: Any, finish: Callable[[Any], T] = lambda response: response
    ) -> None:
        self.operation = operation
        self.params = params
        self.finish = finish


class Options(ReadOptions, total=False):
    headers: Mapping[str, str]
    extensions: Iterable[str]
    trust: Iterable[str]
    timeout: float | None
    http_client: Any
    grpc_channel: Any


class SendOptions(TypedDict, total=False):
    accepted_output_modes: Iterable[str]
    history_length: int
    return_immediately: bool
    push_config: pb.TaskPushNotificationConfig
    metadata: Any


class TaskFilters(TypedDict, total=False):
    context_id: str
    status: pb.TaskState.ValueType
    status_timestamp_after: datetime
    history_length: int
    include_artifacts: bool
    page_size: int
    page_token: str


def _send_request(
    message: pb.Message | pb.SendMessageRequest | str,
    *,
    metadata: Any = None,
    push_config: pb.TaskPushNotificationConfig | None = None,
    **configuration: Any,
) -> pb.SendMessageRequest:
    request = pb.SendMessageRequest()
    if isinstance(message, pb.SendMessageRequest):
        request.CopyFrom(message)
    else:
        request.message.CopyFrom(user_message(message) if isinstance(message, str) else message)
    if "accepted_output_modes" in configuration:
        configuration["accepted_output_modes"] = strings(configuration["accepted_output_modes"])
    if push_config:
        configuration["task_push_notification_config"] = push_config
    if configuration:
        own: Any = request.configuration
        chosen = pb.SendMessageConfiguration(**configuration)
        for name in configuration:
            own.ClearField(name)
        own.MergeFrom(chosen)
    if metadata is not None:
        request.ClearField("metadata")
        fill(request.metadata, metadata, "refuse")
    return request


def send_message(
    message: pb.Message | pb.SendMessageRequest | str, **options: Unpack[SendOptions]
) -> Call[pb.Task | pb.Message]:
    """Send a message, and wait until its task ends or pauses, or the agent answers directly.

    Options: `accepted_output_modes`, `history_length`, `return_immediately`, `push_config` and
    `metadata`. A string is sent as a user's text.
    """
    finish: Callable[[Any], Any] = payload_of
    return Call("SendMessage", _send_request(message, **options), finish)


def stream_message(
    message: pb.Message | pb.SendMessageRequest | str, **options: Unpack[SendOptions]
) -> Call[pb.StreamResponse]:
    """Like `send_message`, but yield the events as they happen. Iterating sends the message."""
    return Call("SendStreamingMessage", _send_request(message, **options))


def get_task(task_id: str, *, history_length: int | None = None) -> Call[pb.Task]:
    """Fetch a task as it stands."""
    return Call("GetTask", pb.GetTaskRequest(id=task_id, history_length=history_length))


def list_tasks_page(**filters: Unpack[TaskFilters]) -> Call[pb.ListTasksResponse]:
    """Fetch one page of tasks. The filters are the fields of `ListTasksRequest`."""
    fields: dict[str, Any] = dict(filters)
    if moment := filters.get("status_timestamp_after"):
        fields["status_timestamp_after"] = timestamps.from_datetime(moment)
    return Call("ListTasks", pb.ListTasksRequest(**fields))


def list_tasks(**filters: Unpack[TaskFilters]) -> Call[Iterable[pb.Task]]:
    """Yield every matching task, page by page. The filters are as for `list_tasks_page`."""
    return Call("ListTasks", list_tasks_page(**filters).params, lambda page: page.tasks)


def cancel_task(task_id: str, *, metadata: Any = None) -> Call[pb.Task]:
    """Ask the agent to stop a task."""
    request = pb.CancelTaskRequest(id=task_id)
    if metadata is not None:
        fill(request.metadata, metadata, "refuse")
    return Call("CancelTask", request)


def subscribe_to_task(task_id: str) -> Call[pb.StreamResponse]:
    """Yield a task that has not ended, and then its events."""
    return Call("SubscribeToTask", pb.SubscribeToTaskRequest(id=task_id))


def create_push_config(
    config: pb.TaskPushNotificationConfig,
) -> Call[pb.TaskPushNotificationConfig]:
    """Add a webhook to the task that `config.task_id` names."""
    request = pb.TaskPushNotificationConfig()
    request.CopyFrom(config)
    return Call("CreateTaskPushNotificationConfig", request)


def get_push_config(task_id: str, config_id: str) -> Call[pb.TaskPushNotificationConfig]:
    """Fetch one of a task's webhooks."""
    request = pb.GetTaskPushNotificationConfigRequest(task_id=task_id, id=config_id)
    return Call("GetTaskPushNotificationConfig", request)


def list_push_configs(
    task_id: str, *, page_size: int = 0
) -> Call[Iterable[pb.TaskPushNotificationConfig]]:
    """Yield a task's webhooks, fetching pages as needed."""
    request = pb.ListTaskPushNotificationConfigsRequest(task_id=task_id, page_size=page_size)
    return Call("ListTaskPushNotificationConfigs", request, lambda page: page.configs)


def delete_push_config(task_id: str, config_id: str) -> Call[None]:
    """Remove one of a task's webhooks."""
    request = pb.DeleteTaskPushNotificationConfigRequest(task_id=task_id, id=config_id)
    return Call("DeleteTaskPushNotificationConfig", request, lambda _: None)


def get_extended_card() -> Call[pb.AgentCard]:
    """Fetch the card that the agent shows to authenticated callers."""
    return Call("GetExtendedAgentCard", pb.GetExtendedAgentCardRequest())
