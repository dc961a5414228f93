"""The HTTP+JSON binding (section 11). Every reader takes the options of `from_json`."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from .._content.events import Event
from .._protojson.codec import ReadOptions, to_dict, to_tree
from .._protojson.problems import DecodeError, refusal
from .._protojson.syntax import dump_json
from .._protojson.wrapper import M
from .._schema.shapes import Field
from . import _bodies, _error_bodies, _routes, _sse
from ._operations import Request, operation_for, result_json
from ._streams import EventReader
from .errors import ProtocolError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "CONTENT_TYPE",
    "HttpRequest",
    "read_request",
    "read_response",
    "read_stream",
    "read_stream_async",
    "write_error",
    "write_event",
    "write_request",
    "write_response",
]

CONTENT_TYPE = "application/a2a+json"


class HttpRequest(NamedTuple):
    method: str
    target: str
    """The percent-encoded path and query, to append to the interface's URL."""
    body: bytes


def write_request(operation: str, params: Message) -> HttpRequest:
    """The HTTP request that calls an operation, such as "GetTask", with its request message."""
    called = operation_for(operation, params)
    obj = (to_tree if called.routes[0].has_body else to_dict)(params)
    route, target = _routes.build(called, obj)
    return HttpRequest(route.method, target, dump_json(obj) if route.has_body else b"")


def read_request(
    method: str, target: str, body: bytes = b"", **options: Unpack[ReadOptions]
) -> Request:
    """Read a call, or raise the `ProtocolError` to answer it with.

    `target` is the path below the interface's URL, and the query, both still percent-encoded.
    """
    try:
        operation, params, from_path = _routes.match(method, target)
        if body.strip():
            sent = _bodies.parse_request(body, options)
            params = {**params, **sent} if isinstance(sent, dict) else sent
        if isinstance(params, dict):
            _add_path_fields(params, from_path)
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error) from None
    return Request(operation.name, _bodies.read_params(params, operation.request_type, options))


def _add_path_fields(params: dict[str, Any], from_path: dict[Field, str]) -> None:
    for field, value in from_path.items():
        for key in {field.name, field.json_name}:
            if params.pop(key, None) not in (None, "", value):
                raise refusal("differs from the value in the URL's path", field.json_name)
        params[field.json_name] = value


def write_response(request: Request, result: Message | None) -> bytes:
    """The body that answers a call. A response's payload will do, and None for `Empty`."""
    return dump_json(result_json(request, result))


def write_error(error: ProtocolError | DecodeError) -> tuple[int, bytes]:
    """The HTTP status and the body of an error. A `DecodeError` becomes invalid params."""
    error = _error_bodies.as_protocol_error(error)
    member = {
        "code": error.http_status,
        "status": error.grpc_status,
        "message": error.message,
        "details": _error_bodies.details_to_send(error),
    }
    return error.http_status, dump_json({"error": member})


def write_event(request: Request, event: Event | ProtocolError | DecodeError) -> bytes:
    """One SSE frame: an event, or the error that ends the stream."""
    if isinstance(event, Exception):
        return _sse.frame(write_error(event)[1], b"error")
    return _sse.frame(write_response(request, event))


def read_response(
    body: bytes, cls: type[M], *, status: int = 200, **options: Unpack[ReadOptions]
) -> M:
    """Read a result as `cls`, or raise the error that the status and the body report."""
    return _bodies.read_result(body, status, cls, _bodies.unless_error, options)


def read_stream(
    byte_chunks: Iterable[bytes], **options: Unpack[ReadOptions]
) -> Iterator[StreamResponse]:
    """Yield the events of an SSE body that is cut anywhere, and raise the error that ends it."""
    return EventReader(_bodies.unless_error, options).read(byte_chunks)


def read_stream_async(
    byte_chunks: AsyncIterable[bytes], **options: Unpack[ReadOptions]
) -> AsyncIterator[StreamResponse]:
    """`read_stream` for an async source."""
    return EventReader(_bodies.unless_error, options).read_async(byte_chunks)
