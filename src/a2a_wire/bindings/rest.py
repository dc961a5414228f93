"""The HTTP+JSON binding (section 11). Readers take the options of `from_json`."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from .._content.events import Event
from .._protojson.codec import to_json_bytes
from .._protojson.data import BigInts
from .._protojson.problems import DecodeError, Reason, refusal
from .._protojson.syntax import MAX_BYTES, dump_json
from .._protojson.wrapper import M
from .._schema.shapes import Field
from . import _answers, _error_bodies, _requests, _routes, _sse
from ._operations import Operation, Request, as_result, operation_for
from ._reading import Reading
from ._stream_reader import StreamReader, read_all, read_all_async
from .errors import ProtocolError

__all__ = [
    "CONTENT_TYPE",
    "HttpRequest",
    "read_request",
    "read_response",
    "read_result",
    "read_stream",
    "read_stream_async",
    "write_error",
    "write_event",
    "write_request",
    "write_response",
]

CONTENT_TYPE = "application/a2a+json"
_DIFFERS_FROM_PATH = Reason("conflict", "differs from the value in the URL's path")


class HttpRequest(NamedTuple):
    method: str
    target: str
    """The percent-encoded path and query, to append to the interface's URL."""
    body: bytes


def write_request(
    operation: Operation[Any, Any] | str, params: Message, *, refuse_ambiguous: bool = False
) -> HttpRequest:
    """The HTTP request that calls an operation, such as "GetTask", with its request message.

    Many servers, the official one among them, decode a path before they route it.
    `refuse_ambiguous` raises `EncodeError` for an id that would then reach another operation.
    """
    called = operation_for(operation, params)
    route, target = _routes.build(called, params)
    if refuse_ambiguous:
        _routes.refuse_ambiguous(called, route.method, target)
    return HttpRequest(route.method, target, to_json_bytes(params) if route.has_body else b"")


def read_request(
    method: str,
    target: str,
    body: bytes = b"",
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> Request:
    """Read a call, or raise the `ProtocolError` to answer it with.

    `target` is the path below the interface's URL, and the query, both still percent-encoded.
    """
    reading = Reading(validate, strict, big_ints, max_bytes, keep_unknown)
    try:
        operation, params, from_path = _routes.match(method, target, with_unknown=strict)
        if body and not body.isspace():
            _requests.refuse_oversized(body, max_bytes)
            message = None if params else reading.quickly(body, operation.request_type)
            if message is not None and _took_path_fields(message, from_path):
                return Request(operation.name, message)
            sent = _requests.parse(body, max_bytes)
            params = {**params, **sent} if isinstance(sent, dict) else sent
        if isinstance(params, dict):
            _add_path_fields(params, from_path)
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error) from None
    return Request(operation.name, _requests.read_params(params, operation.request_type, reading))


def _took_path_fields(message: Message, from_path: dict[Field, str]) -> bool:
    """Set the fields that the path gives, unless the body says otherwise."""
    for field, value in from_path.items():
        if getattr(message, field.name) not in ("", value):
            return False
        setattr(message, field.name, value)
    return True


def _add_path_fields(params: dict[str, Any], from_path: dict[Field, str]) -> None:
    for field, value in from_path.items():
        for key in {field.name, field.json_name}:
            if params.pop(key, None) not in (None, "", value):
                raise refusal(_DIFFERS_FROM_PATH, field.json_name)
        params[field.json_name] = value


def write_response(request: Request, result: Message | None) -> bytes:
    """The body that answers a call. A response's payload will do, and None for `Empty`."""
    return to_json_bytes(as_result(request, result))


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
        return _sse.error_frame(write_error(event)[1])
    return _sse.frame(write_response(request, event))


def read_response(
    body: bytes,
    cls: type[M],
    *,
    status: int = 200,
    allow_v03: bool = False,
    tolerant: bool = False,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M:
    """Read a result as `cls`, or raise the error that the status and the body report.

    The options are those of `jsonrpc.read_response`.
    """
    reading = Reading(
        validate, strict, big_ints, max_bytes, keep_unknown, allow_v03=allow_v03, tolerant=tolerant
    )
    return _answers.read_response(body, status, cls, _answers.BARE, reading)


def read_result(body: bytes, *, status: int = 200, max_bytes: int = MAX_BYTES) -> Any:
    """Like `read_response`, but give the result as plain JSON values, for a reader of your own."""
    return _answers.read_result(body, status, _answers.BARE, max_bytes)


def read_stream(
    byte_chunks: Iterable[bytes],
    *,
    allow_v03: bool = False,
    tolerant: bool = False,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> Iterator[StreamResponse]:
    """Yield the events of a body that is cut anywhere, and raise the error that ends it."""
    reader = StreamReader(
        "HTTP+JSON",
        allow_v03=allow_v03,
        tolerant=tolerant,
        validate=validate,
        strict=strict,
        big_ints=big_ints,
        max_bytes=max_bytes,
        keep_unknown=keep_unknown,
    )
    return read_all(reader, byte_chunks)


def read_stream_async(
    byte_chunks: AsyncIterable[bytes],
    *,
    allow_v03: bool = False,
    tolerant: bool = False,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> AsyncIterator[StreamResponse]:
    """`read_stream` for an async source."""
    reader = StreamReader(
        "HTTP+JSON",
        allow_v03=allow_v03,
        tolerant=tolerant,
        validate=validate,
        strict=strict,
        big_ints=big_ints,
        max_bytes=max_bytes,
        keep_unknown=keep_unknown,
    )
    return read_all_async(reader, byte_chunks)
