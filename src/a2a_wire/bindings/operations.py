"""The operations, from the service descriptor.

Each is also a constant, from which a type checker learns its request and its response.
"""

import re
from collections.abc import Iterator
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from google.api import annotations_pb2
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

import a2a_wire_pb as pb

from .._codec.protojson import texts
from .._codec.schema import policy
from .._codec.schema.official import as_ours
from .._codec.schema.shapes import shape_of
from .._messages.content.events import RESPONSES, as_response

__all__ = [
    "CANCEL_TASK",
    "CREATE_PUSH_CONFIG",
    "DELETE_PUSH_CONFIG",
    "GET_EXTENDED_CARD",
    "GET_PUSH_CONFIG",
    "GET_TASK",
    "LIST_PUSH_CONFIGS",
    "LIST_TASKS",
    "SEND_MESSAGE",
    "SEND_STREAMING_MESSAGE",
    "SUBSCRIBE_TO_TASK",
]

Binding = Literal["JSONRPC", "HTTP+JSON", "GRPC"]
"""The name of a standard protocol binding, as a card's interfaces spell it."""
Version = Literal["1.0", "0.3"]
"""A protocol version that this library speaks."""
RequestId = str | int | float | None
"""The id of a JSON-RPC request."""

RequestT = TypeVar("RequestT", bound=Message)
ResponseT = TypeVar("ResponseT", bound=Message)

PATH_VARIABLE = re.compile(r"\{(\w+)(?:=\*)?\}")


class Route(NamedTuple):
    method: str
    template: str
    has_body: bool


class _OperationFields(NamedTuple):  # a NamedTuple cannot itself be generic before Python 3.11
    name: str
    request_type: Any
    response_type: Any
    streams: bool
    routes: tuple[Route, ...]
    grpc_path: str


class Operation(_OperationFields, Generic[RequestT, ResponseT]):
    """One RPC of the A2A service, such as `operations.GET_TASK`.

    Attributes:
        name: Its name in the specification, which is also its JSON-RPC method.
        request_type: The class of its request.
        response_type: The class of its response, or of each event if it streams.
        streams: Whether it answers with a stream.
        routes: Its HTTP+JSON routes, each with a `method`, a `template` and `has_body`.
        grpc_path: Its path over gRPC.
    """

    __slots__ = ()
    request_type: type[RequestT]
    response_type: type[ResponseT]


class Request(NamedTuple):
    """A call that a server has received. `read_request` gives it, and the writers take it."""

    operation: str
    """A key of `OPERATIONS`, such as "SendMessage"."""
    params: Any
    """The operation's request message."""
    id: RequestId = None
    """The JSON-RPC id, which the response repeats."""
    is_notification: bool = False
    """A JSON-RPC request with no id, which gets no response."""
    version: Version = "1.0"
    """The version in which the call came, and in which it is answered."""


def _operation(method: Any) -> Operation[Any, Any]:
    grpc_path = f"/{policy.PACKAGE}.{method.containing_service.name}/{method.name}"
    # With no route of its own, a method is posted to its gRPC path, as gRPC's gateways have it.
    routes = tuple(_routes(method)) or (Route("POST", grpc_path, True),)
    request, response = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
    return Operation(method.name, request, response, method.server_streaming, routes, grpc_path)


def _routes(method: Any) -> Iterator[Route]:
    """The routes in A2A's style: each variable is a string field, and a body the whole message."""
    strings = {field.name for field in shape_of(method.input_type).fields if field.is_one_string}
    first = method.GetOptions().Extensions[annotations_pb2.http]
    for rule in (first, *first.additional_bindings):
        verb = rule.WhichOneof("pattern")
        if verb in (None, "custom") or rule.body not in ("", "*") or rule.response_body:
            continue
        template = getattr(rule, verb)
        if sum(name in strings for name in PATH_VARIABLE.findall(template)) != template.count("{"):
            continue
        if method.name == "SubscribeToTask" and verb == "get":
            # It is GET in the schema and POST in the prose: send POST, accept both.
            yield Route("POST", template, False)
        yield Route(verb.upper(), template, bool(rule.body))


OPERATIONS = {
    method.name: _operation(method)
    for service in pb.a2a_pb2.DESCRIPTOR.services_by_name.values()
    for method in service.methods
    if not method.client_streaming  # no binding of A2A can carry a stream of requests
}
"""Every operation, by its name in the specification, such as "GetTask"."""

SEND_MESSAGE: Operation[pb.SendMessageRequest, pb.SendMessageResponse] = OPERATIONS["SendMessage"]
"""Send a message, and get a task or a direct answer."""
SEND_STREAMING_MESSAGE: Operation[pb.SendMessageRequest, pb.StreamResponse] = OPERATIONS[
    "SendStreamingMessage"
]
"""Send a message, and get a stream of events."""
GET_TASK: Operation[pb.GetTaskRequest, pb.Task] = OPERATIONS["GetTask"]
"""Get a task as it is now."""
LIST_TASKS: Operation[pb.ListTasksRequest, pb.ListTasksResponse] = OPERATIONS["ListTasks"]
"""Get one page of the caller's tasks."""
CANCEL_TASK: Operation[pb.CancelTaskRequest, pb.Task] = OPERATIONS["CancelTask"]
"""Ask the agent to cancel a task."""
SUBSCRIBE_TO_TASK: Operation[pb.SubscribeToTaskRequest, pb.StreamResponse] = OPERATIONS[
    "SubscribeToTask"
]
"""Get a task that has not ended, and then a stream of its events."""
CREATE_PUSH_CONFIG: Operation[pb.TaskPushNotificationConfig, pb.TaskPushNotificationConfig] = (
    OPERATIONS["CreateTaskPushNotificationConfig"]
)
"""Add a webhook to a task."""
GET_PUSH_CONFIG: Operation[
    pb.GetTaskPushNotificationConfigRequest, pb.TaskPushNotificationConfig
] = OPERATIONS["GetTaskPushNotificationConfig"]
"""Get one of a task's webhooks."""
LIST_PUSH_CONFIGS: Operation[
    pb.ListTaskPushNotificationConfigsRequest, pb.ListTaskPushNotificationConfigsResponse
] = OPERATIONS["ListTaskPushNotificationConfigs"]
"""Get one page of a task's webhooks."""
DELETE_PUSH_CONFIG: Operation[pb.DeleteTaskPushNotificationConfigRequest, Empty] = OPERATIONS[
    "DeleteTaskPushNotificationConfig"
]
"""Remove a webhook from a task."""
GET_EXTENDED_CARD: Operation[pb.GetExtendedAgentCardRequest, pb.AgentCard] = OPERATIONS[
    "GetExtendedAgentCard"
]
"""Get the card that the agent shows to authenticated callers."""


def look_up(operation: Operation[Any, Any] | str) -> Operation[Any, Any]:
    if isinstance(operation, Operation):
        return operation
    if operation not in OPERATIONS:
        guess = texts.did_you_mean(operation, OPERATIONS)
        raise ValueError(f"{operation!r} is not an operation{guess}")
    return OPERATIONS[operation]


def as_params(operation: Operation[Any, Any], params: Message) -> Message:
    return _as_type(params, operation.request_type, f"{operation.name} takes")


def as_result(request: Request, result: Any) -> Any:
    """A result or an event as its operation's response type. A bare payload gets wrapped."""
    cls = OPERATIONS[request.operation].response_type
    if type(result) is cls:
        return result
    if cls in RESPONSES:
        return as_response(result, cls)
    if cls is Empty and result is None:
        return Empty()
    return _as_type(result, cls, f"{request.operation} returns")


def _as_type(message: Message, cls: type, what: str) -> Message:
    message = as_ours(message)
    if not isinstance(message, cls):
        raise TypeError(f"{what} a {cls.__name__}, not a {type(message).__name__}")
    return message
