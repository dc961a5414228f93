"""The JSON-RPC binding (section 9), in v1.0 and v0.3. Readers take the options of `from_json`."""

import math
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, NamedTuple

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from .._codec.formats.json_text import dump_json, dump_name, load_json
from .._codec.protojson.codec import to_json_bytes
from .._codec.protojson.problems import DecodeError, quote
from .._codec.protojson.syntax import split_object
from .._codec.schema.options import ReadOptions, Unpack
from .._codec.schema.policy import ENVELOPE_KEY, MAX_BYTES
from .._codec.schema.shapes import M, shape_of
from .._messages.content.events import Event
from .._v03 import downgrade, names, upgrade
from . import _error_bodies, _sse, errors, operations
from ._reading import ANY_ID, JSONRPC_VERSION, Envelope, Reader
from ._stream_reader import StreamReader, read_all, read_all_async
from .errors import ProtocolError
from .operations import OPERATIONS, Operation, Request, RequestId, Version, as_result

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
"""The media type of requests, and of responses that are not streams."""
_SERVER_ERROR = -32000  # for an error that came with no JSON-RPC code
_BY_METHOD_JSON = {dump_name(name): operation for name, operation in OPERATIONS.items()}
_BY_V03_METHOD = {old: OPERATIONS[name] for name, old in names.METHODS.items()}
_HEAD_BYTES = 100  # the method is usually within this many bytes of the start
_USUAL_MEMBERS = {"jsonrpc", "id", "method", "params"}


def write_request(
    operation: Operation[Any, Any] | str,
    params: Message,
    *,
    id: RequestId,
    version: Version = "1.0",
) -> bytes:
    """The body that calls an operation, such as "GetTask", with its request message.

    POST it to the interface's URL, with `CONTENT_TYPE` and the headers from `headers.write`. The
    response repeats `id`. In version "0.3", an operation that v0.3 lacks raises
    `UnsupportedOperationError`, and content that it cannot express raises `EncodeError`.
    """
    called = operations.look_up(operation)
    name, params = called.name, operations.as_params(called, params)
    if version == "1.0":
        return _wrap(id, b'"method":"%b","params":' % name.encode(), to_json_bytes(params))
    if version != "0.3":
        raise ValueError(f'version must be "1.0" or "0.3", not {version!r}')
    if name not in names.METHODS:
        raise errors.UnsupportedOperationError(f"The agent speaks A2A v0.3, which has no {name}")
    method, old = b'"method":"%b"' % names.METHODS[name].encode(), downgrade(params)
    return _wrap(id, method + b',"params":', dump_json(old)) if old else _wrap(id, method, b"")


def _wrap(request_id: RequestId, lead: bytes, json: bytes) -> bytes:
    """An envelope whose other members are `lead` and then `json`, which may be large."""
    if not _is_id(request_id):
        raise TypeError("a JSON-RPC id is a string, a number or None")
    return b'{"jsonrpc":"2.0","id":%b,%b%b}' % (dump_json(request_id), lead, json)


def _is_id(value: Any) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    return type(value) in (str, int) or value is None


def read_request(
    body: bytes, *, allow_v03: bool = False, **options: Unpack[ReadOptions]
) -> Request:
    """Read and validate a call, or raise the `ProtocolError` to answer it with.

    With `allow_v03`, a method such as `message/send` is read too, and `Request.version` says so.
    The options are those of `a2a_wire.from_json`. Batches are refused. If the request or the error
    has `is_notification`, send no response.
    """
    reader = Reader(options)
    reader.refuse_large_request(body)
    is_old_send = body.find(b'"message/', 0, _HEAD_BYTES) >= 0  # it could only fail the fast path
    if not is_old_send and (request := _read_quickly(body, reader)):
        return request
    envelope = reader.parse_request(body)
    if not isinstance(envelope, dict):
        raise errors.InvalidRequestError("A request is one JSON object; batches are not supported")
    request_id, is_notification = envelope.get("id"), "id" not in envelope
    if not _is_id(request_id):
        raise errors.InvalidRequestError("The id must be a string, a number or null")
    try:
        operation, version, params = _open_request(envelope, allow_v03)
        if version == "0.3":
            message = _build_old_params(params, operation, reader)
        else:
            message = reader.build(params, operation.request_type)
    except (ProtocolError, DecodeError) as cause:
        error = _error_bodies.as_protocol_error(cause)
        is_call = not isinstance(error, errors.InvalidRequestError)
        error.request_id, error.is_notification = request_id, is_notification and is_call
        raise error from None
    return Request(operation.name, message, request_id, is_notification, version)


def _read_quickly(body: bytes, reader: Reader) -> Request | None:
    """Read an ordinary v1.0 call without parsing it into Python values, or give None."""
    members = split_object(body)
    operation = members and _BY_METHOD_JSON.get(members.get("method", b""))
    if not (members and operation and members.keys() == _USUAL_MEMBERS):
        return None
    try:
        request_id = load_json(members["id"])
    except ValueError:
        return None
    params = reader.try_fast_path(members["params"], operation.request_type)
    if params is None or members["jsonrpc"] != JSONRPC_VERSION or not _is_id(request_id):
        return None
    return Request(operation.name, params, request_id)


def _open_request(
    envelope: dict[str, Any], allow_v03: bool
) -> tuple[Operation[Any, Any], Version, Any]:
    """The operation, the version that its name belongs to, and the params as they were sent."""
    method, params = envelope.get("method"), envelope.get("params")
    if envelope.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise errors.InvalidRequestError('A request needs "jsonrpc": "2.0" and a method')
    if params is None:
        params = {}
    if not isinstance(params, (dict, list)):
        raise errors.InvalidRequestError("The params must be an object")
    if method in OPERATIONS:
        return OPERATIONS[method], "1.0", params
    if allow_v03 and method in _BY_V03_METHOD:
        return _BY_V03_METHOD[method], "0.3", params
    advice = "; names with a slash belong to A2A v0.3" if "/" in method and not allow_v03 else ""
    raise errors.MethodNotFoundError(f"There is no method {quote(method)}{advice}")


def _build_old_params(params: Any, operation: Operation[Any, Any], reader: Reader) -> Any:
    # Every v0.3 request may have metadata. Where v1.0 has no such field, the call is still served,
    # and the metadata fares as any unknown field does.
    metadata = params.pop("metadata") if type(params) is dict and params.get("metadata") else None
    params = upgrade(params, operation.request_type, reader.options)
    if metadata:
        params["metadata"] = metadata
    is_choice = operation is operations.GET_PUSH_CONFIG and type(params) is dict
    if is_choice and params.get("id") in (None, ""):
        # v0.3 may ask for a task's webhook without naming one. All the rest is still validated.
        unnamed = reader.build({**params, "id": "any"}, operation.request_type)
        unnamed.ClearField("id")
        return unnamed
    return reader.build(params, operation.request_type)


def write_response(request: Request, result: Message | None) -> bytes:
    """The body that answers a call, in the version in which it came. The result is not validated.

    For a send, `result` may be the task or the message itself. For a delete, it may be None.
    """
    return _write_result(request, result, None)


def _write_result(request: Request, result: Message | None, final: bool | None) -> bytes:
    response = as_result(request, result)
    if request.version == "1.0":
        return _wrap(request.id, b'"result":', to_json_bytes(response))
    old = downgrade(response, exact=False)
    if final is not None and old["kind"] == "status-update":
        old["final"] = final
    return _wrap(request.id, b'"result":', dump_json(old))


def write_error(error: ProtocolError | DecodeError, request: Request | None = None) -> bytes:
    """The body of an error, to send with HTTP status 200. A `DecodeError` becomes invalid params.

    Leave out `request` for an error from `read_request`, which carries the request's id itself.
    """
    error = _error_bodies.as_protocol_error(error)
    member: dict[str, Any] = {
        "code": _SERVER_ERROR if error.code is None else error.code,
        "message": error.message,
    }
    if details := _error_bodies.details_to_send(error):
        member["data"] = details
    return _wrap(request.id if request else error.request_id, b'"error":', dump_json(member))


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
    **options: Unpack[ReadOptions],
) -> M:
    """Read a response's result as `cls`, or raise the agent's error as a `ProtocolError`.

    An invalid result raises `DecodeError`. Other options are those of `a2a_wire.from_json`.

    Args:
        id: The request's id. An answer to any other is refused.
        status: The response's HTTP status.
        allow_v03: Read the shapes of v0.3 as well.
        tolerant: Read those too, and only log a fault that leaves the answer usable and whole,
            such as a missing `contextId`. `strict` overrules it.
    """
    return Reader(options, Envelope(id), allow_v03, tolerant).response(body, status, cls)


def read_result(
    body: bytes, *, id: RequestId = ANY_ID, status: int = 200, max_bytes: int = MAX_BYTES
) -> Any:
    """Like `read_response`, but give the result as plain JSON values, for a reader of your own."""
    return Reader({"max_bytes": max_bytes}, Envelope(id)).parse(body, status)


def read_stream(
    byte_chunks: Iterable[bytes],
    *,
    id: RequestId = ANY_ID,
    allow_v03: bool = False,
    tolerant: bool = False,
    **options: Unpack[ReadOptions],
) -> Iterator[StreamResponse]:
    """Yield the events of a streamed body. Its chunks may end anywhere.

    The agent's error is raised as a `ProtocolError`, and a body that ends inside an event raises
    `CutStreamError`. The options are those of `read_response`, and `max_bytes` limits each event.
    """
    reader = StreamReader("JSONRPC", id=id, allow_v03=allow_v03, tolerant=tolerant, **options)
    return read_all(reader, byte_chunks)


def read_stream_async(
    byte_chunks: AsyncIterable[bytes],
    *,
    id: RequestId = ANY_ID,
    allow_v03: bool = False,
    tolerant: bool = False,
    **options: Unpack[ReadOptions],
) -> AsyncIterator[StreamResponse]:
    """`read_stream` for an async source."""
    reader = StreamReader("JSONRPC", id=id, allow_v03=allow_v03, tolerant=tolerant, **options)
    return read_all_async(reader, byte_chunks)


class Contents(NamedTuple):
    """What a captured envelope holds."""

    key: str
    """The member that holds it: "params" or "result"."""
    value: Any
    cls: type[Message]
    version: Version


def open_envelope(obj: Any) -> Contents | None:
    """The message in a request or a response of either version, or None for any other JSON.

    A malformed envelope, or one that holds an error, raises `ProtocolError`.
    """
    if not (isinstance(obj, dict) and ENVELOPE_KEY in obj):
        return None
    if "method" in obj:
        operation, version, params = _open_request(obj, allow_v03=True)
        return Contents("params", params, operation.request_type, version)
    result = Envelope(ANY_ID).result(obj)
    return Contents("result", result, *_type_of_result(result))


def _type_of_result(result: Any) -> tuple[type[Message], Version]:
    """A response does not name its method, so its type is the one that knows most of its keys."""
    if result in (None, {}):
        return Empty, "0.3" if result is None else "1.0"
    if isinstance(result, list):
        return operations.LIST_PUSH_CONFIGS.response_type, "0.3"
    members = result if isinstance(result, dict) else {}
    if payload := names.PAYLOAD_KEYS.get(str(members.get("kind"))):
        return shape_of(StreamResponse.DESCRIPTOR).by_key[payload].shape.cls, "0.3"
    shapes = [shape_of(operation.response_type.DESCRIPTOR) for operation in OPERATIONS.values()]
    shape = max(shapes, key=lambda each: len(members.keys() & {*each.by_key, *each.v03_keys}))
    is_old = any(shape.would_lose(key, members) for key in members.keys() & shape.v03_keys)
    return shape.cls, "0.3" if is_old else "1.0"
