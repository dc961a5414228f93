"""The JSON-RPC binding (section 9). Every reader takes the options of `from_json`."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from .._content.events import Event
from .._protojson.codec import ReadOptions, to_tree
from .._protojson.problems import DecodeError, quote
from .._protojson.wrapper import M
from . import _bodies, _envelopes, _error_bodies, _sse
from ._envelopes import ANY_ID
from ._operations import OPERATIONS, Request, RequestId, operation_for, result_json
from ._streams import EventReader
from .errors import InvalidRequestError, MethodNotFoundError, ProtocolError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "CONTENT_TYPE",
    "read_request",
    "read_response",
    "read_stream",
    "read_stream_async",
    "write_error",
    "write_event",
    "write_request",
    "write_response",
]

CONTENT_TYPE = "application/json"
_SERVER_ERROR = -32000  # for an error that came with no JSON-RPC code


def write_request(operation: str, params: Message, *, id: RequestId) -> bytes:
    """The body that calls an operation, such as "GetTask", with its request message."""
    return _envelopes.pack(id, method=operation_for(operation, params).name, params=to_tree(params))


def read_request(body: bytes, **options: Unpack[ReadOptions]) -> Request:
    """Read a call, or raise the `ProtocolError` to answer it with."""
    envelope = _bodies.parse_request(body, options)
    if not isinstance(envelope, dict):
        raise InvalidRequestError("A request is one JSON object; batches are not supported")
    if not _envelopes.is_id(envelope.get("id")):
        raise InvalidRequestError("The id must be a string, a number or null")
    try:
        return _read_call(envelope, options)
    except ProtocolError as error:
        error.request_id = envelope.get("id")
        error.is_notification = "id" not in envelope and not isinstance(error, InvalidRequestError)
        raise


def _read_call(envelope: dict[str, Any], options: ReadOptions) -> Request:
    method, params = envelope.get("method"), envelope.get("params")
    if envelope.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise InvalidRequestError('A request needs "jsonrpc": "2.0" and the name of a method')
    if not (params is None or isinstance(params, (dict, list))):
        raise InvalidRequestError("The params must be an object")
    if method not in OPERATIONS:
        hint = "; names with a slash belong to A2A v0.3" if "/" in method else ""
        raise MethodNotFoundError(f"There is no method {quote(method)}{hint}")
    message = _bodies.read_params(
        {} if params is None else params, OPERATIONS[method].request_type, options
    )
    return Request(method, message, envelope.get("id"), "id" not in envelope)


def write_response(request: Request, result: Message | None) -> bytes:
    """The body that answers a call. A response's payload will do, and None for `Empty`."""
    return _envelopes.pack(request.id, result=result_json(request, result))


def write_error(error: ProtocolError | DecodeError, request: Request | None = None) -> bytes:
    """The body of an error, for HTTP status 200. A `DecodeError` becomes invalid params."""
    error = _error_bodies.as_protocol_error(error)
    member: dict[str, Any] = {
        "code": _SERVER_ERROR if error.code is None else error.code,
        "message": error.message,
    }
    if details := _error_bodies.details_to_send(error):
        member["data"] = details
    return _envelopes.pack(request.id if request else error.request_id, error=member)


def write_event(request: Request, event: Event | ProtocolError | DecodeError) -> bytes:
    """One SSE frame: an event, or the error that ends the stream."""
    if isinstance(event, Exception):
        return _sse.frame(write_error(event, request), b"error")
    return _sse.frame(write_response(request, event))


def read_response(
    body: bytes,
    cls: type[M],
    *,
    id: RequestId = ANY_ID,
    status: int = 200,
    **options: Unpack[ReadOptions],
) -> M:
    """Read a result as `cls`, or raise the agent's error. With `id`, refuse any other's answer."""
    return _bodies.read_result(body, status, cls, partial(_envelopes.result_of, id), options)


def read_stream(
    byte_chunks: Iterable[bytes], *, id: RequestId = ANY_ID, **options: Unpack[ReadOptions]
) -> Iterator[StreamResponse]:
    """Yield the events of an SSE body that is cut anywhere, and raise the error that ends it."""
    return EventReader(partial(_envelopes.result_of, id), options).read(byte_chunks)


def read_stream_async(
    byte_chunks: AsyncIterable[bytes], *, id: RequestId = ANY_ID, **options: Unpack[ReadOptions]
) -> AsyncIterator[StreamResponse]:
    """`read_stream` for an async source."""
    return EventReader(partial(_envelopes.result_of, id), options).read_async(byte_chunks)
