"""The JSON-RPC binding (section 9), in v1.0 and v0.3. Readers take the options of `from_json`."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any

from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from .. import v03
from .._content.events import Event
from .._protojson.codec import to_json_bytes
from .._protojson.data import BigInts
from .._protojson.problems import DecodeError
from .._protojson.syntax import MAX_BYTES, dump_json
from .._protojson.wrapper import M
from ..v03._names import METHODS as V03_METHODS
from . import _answers, _calls, _envelopes, _error_bodies, _sse
from ._envelopes import ANY_ID, Envelope
from ._operations import Operation, Request, RequestId, Version, as_result, operation_for
from ._reading import Reading
from ._stream_reader import StreamReader, read_all, read_all_async
from .errors import ProtocolError, UnsupportedOperationError

__all__ = [
    "CONTENT_TYPE",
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

CONTENT_TYPE = "application/json"
_SERVER_ERROR = -32000  # for an error that came with no JSON-RPC code


def write_request(
    operation: Operation[Any, Any] | str,
    params: Message,
    *,
    id: RequestId,
    version: Version = "1.0",
) -> bytes:
    """The body that calls an operation, such as "GetTask", with its request message."""
    name = operation_for(operation, params).name
    if version == "1.0":
        return _envelopes.wrap_call(id, name, to_json_bytes(params))
    if version != "0.3":
        raise ValueError(f'version must be "1.0" or "0.3", not {version!r}')
    if name not in V03_METHODS:
        raise UnsupportedOperationError(f"The agent speaks A2A v0.3, which has no {name}")
    old = v03.to_dict(params)
    return _envelopes.wrap_call(id, V03_METHODS[name], dump_json(old) if old else None)


def read_request(
    body: bytes,
    *,
    allow_v03: bool = False,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> Request:
    """Read a call, or raise the `ProtocolError` to answer it with.

    With `allow_v03`, a method such as `message/send` is read too, and `Request.version` says so.
    """
    return _calls.read(
        body, allow_v03, Reading(validate, strict, big_ints, max_bytes, keep_unknown)
    )


def write_response(request: Request, result: Message | None) -> bytes:
    """The body that answers a call. A response's payload will do, and None for `Empty`."""
    return _write_result(request, result, None)


def _write_result(request: Request, result: Message | None, final: bool | None) -> bytes:
    response = as_result(request, result)
    if request.version == "1.0":
        return _envelopes.wrap(request.id, b"result", to_json_bytes(response))
    old = v03.to_answer(response)
    if final is not None and old["kind"] == "status-update":
        old["final"] = final
    return _envelopes.wrap(request.id, b"result", dump_json(old))


def write_error(error: ProtocolError | DecodeError, request: Request | None = None) -> bytes:
    """The body of an error, for HTTP status 200. A `DecodeError` becomes invalid params."""
    error = _error_bodies.as_protocol_error(error)
    member: dict[str, Any] = {
        "code": _SERVER_ERROR if error.code is None else error.code,
        "message": error.message,
    }
    if details := _error_bodies.details_to_send(error):
        member["data"] = details
    return _envelopes.wrap(request.id if request else error.request_id, b"error", dump_json(member))


def write_event(
    request: Request, event: Event | ProtocolError | DecodeError, *, final: bool | None = None
) -> bytes:
    """One SSE frame: an event, or the error that ends the stream.

    To a v0.3 caller, a status update says whether it is the stream's last event. That follows from
    its state unless you pass `final`.
    """
    if isinstance(event, Exception):
        return _sse.error_frame(write_error(event, request))
    return _sse.frame(_write_result(request, event, final))


def read_response(
    body: bytes,
    cls: type[M],
    *,
    id: RequestId = ANY_ID,
    status: int = 200,
    allow_v03: bool = False,
    tolerant: bool = False,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M:
    """Read a result as `cls`, or raise the agent's error.

    Args:
        id: The request's id. An answer to any other is refused.
        status: The response's HTTP status.
        allow_v03: Read the shapes of v0.3 as well.
        tolerant: Read those too, and only log a fault that leaves the answer usable and whole,
            such as a missing `contextId`. `strict` overrules it.
    """
    reading = Reading(
        validate, strict, big_ints, max_bytes, keep_unknown, allow_v03=allow_v03, tolerant=tolerant
    )
    return _answers.read_response(body, status, cls, Envelope(id), reading)


def read_result(
    body: bytes, *, id: RequestId = ANY_ID, status: int = 200, max_bytes: int = MAX_BYTES
) -> Any:
    """Like `read_response`, but give the result as plain JSON values, for a reader of your own."""
    return _answers.read_result(body, status, Envelope(id), max_bytes)


def read_stream(
    byte_chunks: Iterable[bytes],
    *,
    id: RequestId = ANY_ID,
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
        "JSONRPC",
        id=id,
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
    id: RequestId = ANY_ID,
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
        "JSONRPC",
        id=id,
        allow_v03=allow_v03,
        tolerant=tolerant,
        validate=validate,
        strict=strict,
        big_ints=big_ints,
        max_bytes=max_bytes,
        keep_unknown=keep_unknown,
    )
    return read_all_async(reader, byte_chunks)
