"""The operations, from the service descriptor."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.api import annotations_pb2
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from a2a_wire_pb import SendMessageResponse, StreamResponse, a2a_pb2

from .._content.events import as_response
from .._protojson import texts
from .._protojson.codec import to_tree
from .._schema import policy

RequestId = str | int | float | None


class Route(NamedTuple):
    method: str
    template: str
    has_body: bool


class Operation(NamedTuple):
    """One RPC of the A2A service."""

    name: str
    request_type: type[Any]
    response_type: type[Any]
    streams: bool
    routes: tuple[Route, ...]
    grpc_path: str


class Request(NamedTuple):
    """A call that a server has received."""

    operation: str
    """A key of `OPERATIONS`, such as "SendMessage"."""
    params: Any
    """The operation's request message."""
    id: RequestId = None
    is_notification: bool = False
    """A JSON-RPC request with no id, which gets no response."""


def _routes(method: Any) -> Iterator[Route]:
    first = method.GetOptions().Extensions[annotations_pb2.http]
    for rule in (first, *first.additional_bindings):
        if verb := rule.WhichOneof("pattern"):
            template = getattr(rule, verb)
            if method.server_streaming and verb == "get":
                # Subscribing is GET in the schema and POST in the prose: send POST, accept both.
                yield Route("POST", template, False)
            yield Route(verb.upper(), template, bool(rule.body))


OPERATIONS = {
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


def operation_for(name: str, params: Message) -> Operation:
    if name not in OPERATIONS:
        raise ValueError(f"{name!r} is not an operation{texts.did_you_mean(name, OPERATIONS)}")
    _require(params, OPERATIONS[name].request_type, f"{name} takes")
    return OPERATIONS[name]


def result_json(request: Request, result: Any) -> dict[str, Any]:
    """A result or an event as its operation's response, be it given as the payload alone."""
    cls = OPERATIONS[request.operation].response_type
    if cls is StreamResponse or cls is SendMessageResponse:
        result = as_response(result, cls)
    elif cls is Empty and result is None:
        result = Empty()
    _require(result, cls, f"{request.operation} returns")
    return to_tree(result)


def _require(message: object, cls: type, what: str) -> None:
    if not isinstance(message, cls):
        raise TypeError(f"{what} a {cls.__name__}, not a {type(message).__name__}")
