"""The operations, from the service descriptor."""

from collections.abc import Iterator
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from google.api import annotations_pb2
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from a2a_wire_pb import SendMessageResponse, StreamResponse, a2a_pb2

from .._content.events import as_response
from .._protojson import texts
from .._schema import policy

Binding = Literal["JSONRPC", "HTTP+JSON", "GRPC"]
Version = Literal["1.0", "0.3"]
RequestId = str | int | float | None

RequestT = TypeVar("RequestT", bound=Message)
ResponseT = TypeVar("ResponseT", bound=Message)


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
    """One RPC of the A2A service. If it `streams`, the response type is that of each event."""

    __slots__ = ()
    request_type: type[RequestT]
    response_type: type[ResponseT]


class Request(NamedTuple):
    """A call that a server has received."""

    operation: str
    """A key of `OPERATIONS`, such as "SendMessage"."""
    params: Any
    """The operation's request message."""
    id: RequestId = None
    is_notification: bool = False
    """A JSON-RPC request with no id, which gets no response."""
    version: Version = "1.0"
    """The version in which the call came, and in which it is answered."""


def _routes(method: Any) -> Iterator[Route]:
    first = method.GetOptions().Extensions[annotations_pb2.http]
    for rule in (first, *first.additional_bindings):
        if verb := rule.WhichOneof("pattern"):
            template = getattr(rule, verb)
            if method.server_streaming and verb == "get":
                # Subscribing is GET in the schema and POST in the prose: send POST, accept both.
                yield Route("POST", template, False)
            yield Route(verb.upper(), template, bool(rule.body))


OPERATIONS: dict[str, Operation[Any, Any]] = {
    method.name: Operation(
        method.name,
        GetMessageClass(method.input_type),
        GetMessageClass(method.output_type),
        method.server_streaming,
        tuple(_routes(method)),
        f"/{policy.PACKAGE}.{service.name}/{method.name}",
    )
    for service in a2a_pb2.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def look_up(operation: Operation[Any, Any] | str) -> Operation[Any, Any]:
    if isinstance(operation, Operation):
        return operation
    if operation not in OPERATIONS:
        guess = texts.did_you_mean(operation, OPERATIONS)
        raise ValueError(f"{operation!r} is not an operation{guess}")
    return OPERATIONS[operation]


def operation_for(operation: Operation[Any, Any] | str, params: Message) -> Operation[Any, Any]:
    """The operation, once it is clear that `params` is its request message."""
    found = look_up(operation)
    _require(params, found.request_type, f"{found.name} takes")
    return found


def as_result(request: Request, result: Any) -> Message:
    """A result or an event as its operation's response, be it given as the payload alone."""
    cls = OPERATIONS[request.operation].response_type
    response: Message = result
    if type(result) is cls:
        return response
    if cls is StreamResponse or cls is SendMessageResponse:
        response = as_response(result, cls)
    elif cls is Empty and result is None:
        response = Empty()
    _require(response, cls, f"{request.operation} returns")
    return response


def _require(message: object, cls: type, what: str) -> None:
    if not isinstance(message, cls):
        raise TypeError(f"{what} a {cls.__name__}, not a {type(message).__name__}")
