"""The HTTP+JSON binding (section 11). Readers take the options of `from_json`."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from .._codec.protojson import problems
from .._codec.protojson.codec import to_dict, to_json_bytes
from .._codec.protojson.problems import DecodeError, EncodeError, Reason, problem_at, refusal
from .._codec.protojson.syntax import dump_json, parse_json, print_json
from .._codec.schema.options import ReadOptions, Unpack
from .._codec.schema.policy import MAX_BYTES
from .._codec.schema.shapes import Field, M, shape_of
from .._messages.content.events import Event
from . import _error_bodies, _sse, headers, operations
from ._reading import BARE, Reader
from ._stream_reader import StreamReader, read_all, read_all_async
from .errors import MethodNotFoundError, ProtocolError
from .operations import OPERATIONS, PATH_VARIABLE, Operation, Request, Route, as_result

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
"""The media type of requests, and of responses that are not streams."""
_MAX_TARGET = 65536

_EMPTY_IN_URL = Reason("empty_field", "required for the URL, but empty")
_OTHER_ROUTE = Reason("ambiguous_url", "would read as another route in a URL")
_URL_TOO_LONG = Reason("url_too_long", f"the URL is over the limit of {_MAX_TARGET} characters")
_BAD_ESCAPES = Reason("bad_url", "the URL is not percent-encoded UTF-8")
_REPEATED = Reason("repeated_parameter", "the parameter is sent more than once")
_DIFFERS_FROM_PATH = Reason("conflict", "differs from the value in the URL's path")


class HttpRequest(NamedTuple):
    """The method, target and body of an HTTP+JSON call, for any HTTP library to send."""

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
    called = operations.look_up(operation)
    params = operations.as_params(called, params)
    route, target = _build_target(called, params)
    if refuse_ambiguous:
        _refuse_ambiguous(called, route.method, target)
    return HttpRequest(route.method, target, to_json_bytes(params) if route.has_body else b"")


def read_request(
    method: str, target: str, body: bytes = b"", **options: Unpack[ReadOptions]
) -> Request:
    """Read a call, or raise the `ProtocolError` to answer it with.

    `target` is the path below the interface's URL, and the query, both still percent-encoded.
    For a path that takes only other methods, the error has status 405 and the header `Allow`.
    The options are those of `a2a_wire.from_json`.
    """
    reader = Reader(options)
    try:
        operation, params, from_path = _match(method, target, reader.settings.strict)
        if body and not body.isspace():
            reader.refuse_large_request(body)
            message = None if params else reader.try_fast_path(body, operation.request_type)
            if message is not None and _set_path_fields(message, from_path):
                return Request(operation.name, message)
            sent = reader.parse_request(body)
            params = {**params, **sent} if isinstance(sent, dict) else sent
        if isinstance(params, dict):
            _add_path_fields(params, from_path)
        return Request(operation.name, reader.build(params, operation.request_type))
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error) from None


def _set_path_fields(message: Message, from_path: dict[Field, str]) -> bool:
    """Set the fields that the path gives. Returns False if the body has another value for one."""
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
    """The body that answers a call. The result is not validated.

    For a send, `result` may be the task or the message itself. For a delete, it may be None.
    """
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
    **options: Unpack[ReadOptions],
) -> M:
    """Read a result as `cls`, or raise the error that the status and the body report.

    The options are those of `jsonrpc.read_response`.
    """
    return Reader(options, BARE, allow_v03, tolerant).response(body, status, cls)


def read_result(body: bytes, *, status: int = 200, max_bytes: int = MAX_BYTES) -> Any:
    """Like `read_response`, but give the result as plain JSON values, for a reader of your own."""
    return Reader({"max_bytes": max_bytes}).parse(body, status)


def read_stream(
    byte_chunks: Iterable[bytes],
    *,
    allow_v03: bool = False,
    tolerant: bool = False,
    **options: Unpack[ReadOptions],
) -> Iterator[StreamResponse]:
    """Yield the events of a streamed body. Its chunks may end anywhere.

    The agent's error is raised as a `ProtocolError`, and a body that ends inside an event raises
    `CutStreamError`. The options are those of `read_response`, and `max_bytes` limits each event.
    """
    reader = StreamReader("HTTP+JSON", allow_v03=allow_v03, tolerant=tolerant, **options)
    return read_all(reader, byte_chunks)


def read_stream_async(
    byte_chunks: AsyncIterable[bytes],
    *,
    allow_v03: bool = False,
    tolerant: bool = False,
    **options: Unpack[ReadOptions],
) -> AsyncIterator[StreamResponse]:
    """`read_stream` for an async source."""
    reader = StreamReader("HTTP+JSON", allow_v03=allow_v03, tolerant=tolerant, **options)
    return read_all_async(reader, byte_chunks)


class _Path:
    """One route of one operation, with the fields that its path holds."""

    def __init__(self, operation: Operation[Any, Any], route: Route) -> None:
        self.operation, self.route = operation, route
        pieces = PATH_VARIABLE.split(route.template)  # fixed text and names, in turn
        by_key = shape_of(operation.request_type.DESCRIPTOR).by_key
        self.fields = [by_key[name] for name in pieces[1::2]]
        self.match = re.compile("([^/]+)".join(map(re.escape, pieces[::2]))).fullmatch
        self.has_tenant = route.template.startswith("/{")


_PATHS_OF = {name: [_Path(op, route) for route in op.routes] for name, op in OPERATIONS.items()}
# The first path that matches is used. Those with no tenant come first, and among them those with a
# verb such as `:cancel`.
_PATHS = sorted(
    (path for paths in _PATHS_OF.values() for path in paths),
    key=lambda path: (path.has_tenant, ":" not in path.route.template, len(path.fields)),
)
_FIRST_SEGMENTS = {path.route.template.split("/")[1] for path in _PATHS if path.fields}


def _build_target(operation: Operation[Any, Any], params: Message) -> tuple[Route, str]:
    """The route that puts the most of `params` into its path, and the path and query for it."""
    choices = _PATHS_OF[operation.name]
    usable = [path for path in choices if all(getattr(params, f.name) for f in path.fields)]
    if not usable:
        empty = (field for field in choices[0].fields if not getattr(params, field.name))
        raise EncodeError(problem_at((field.json_name,), _EMPTY_IN_URL) for field in empty)
    chosen = max(usable, key=lambda path: len(path.fields))
    route, fields = chosen.route, chosen.fields
    if chosen.has_tenant and getattr(params, fields[0].name) in _FIRST_SEGMENTS:
        raise EncodeError([problem_at((fields[0].json_name,), _OTHER_ROUTE)])

    segments = (_segment(getattr(params, field.name)) for field in fields)
    path = PATH_VARIABLE.sub(lambda _: next(segments), route.template)
    if route.has_body:
        return route, path
    in_path = {field.json_name for field in fields}
    query = {key: _query_value(v) for key, v in to_dict(params).items() if key not in in_path}
    return route, f"{path}?{urlencode(query, doseq=True, quote_via=quote)}" if query else path


def _refuse_ambiguous(operation: Operation[Any, Any], method: str, target: str) -> None:
    """Refuse a target that reaches another operation if it is decoded before it is routed."""
    path = target.partition("?")[0]
    decoded = path.replace("%2F", "/").replace("%3A", ":")
    with suppress(MethodNotFoundError, DecodeError):
        if decoded != path and (reached := _match(method, decoded)[0]) is not operation:
            text = f"an id in the URL could be taken for {reached.name}"
            raise EncodeError([problem_at((), Reason("ambiguous_url", text))])


def _segment(value: str) -> str:
    return value.replace(".", "%2E") if value in (".", "..") else quote(value, safe="")


def _query_value(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return [str(_query_value(item)) for item in value]
    return value if isinstance(value, str) else print_json(value, None)


def _match(
    method: str, target: str, with_unknown: bool = False
) -> tuple[Operation[Any, Any], dict[str, Any], dict[Field, str]]:
    """A target's operation, its query as JSON, and the fields that its path gives.

    An unknown parameter may be an API key, which must not travel on inside a message. It is left
    out, unless `with_unknown` asks for it in order to refuse it.
    """
    if len(target) > _MAX_TARGET:
        raise refusal(_URL_TOO_LONG)
    path, _, query = target.partition("?")
    for known in _PATHS:
        if known.route.method == method and (found := known.match(path)):
            try:
                values = [unquote(value, errors="strict") for value in found.groups()]
                pairs = parse_qsl(query, errors="strict") if query else []
            except UnicodeDecodeError:
                raise refusal(_BAD_ESCAPES) from None
            params = _query_json(known.operation, pairs, with_unknown)
            return known.operation, params, dict(zip(known.fields, values, strict=True))
    text = f"There is no route {problems.quote(f'{method} {path}')}"
    if allowed := {known.route.method for known in _PATHS if known.match(path)}:
        allow = ", ".join(sorted(allowed))
        raise MethodNotFoundError(f"{text}; use {allow}", http_status=405, headers={"Allow": allow})
    raise MethodNotFoundError(text)


def _query_json(
    operation: Operation[Any, Any], pairs: list[tuple[str, str]], with_unknown: bool
) -> dict[str, Any]:
    fields = shape_of(operation.request_type.DESCRIPTOR).by_key
    obj: dict[str, Any] = {}
    for key, text in pairs:
        field = fields.get(key)
        if field is None:
            if with_unknown and key.lower() != headers.VERSION.lower():
                obj[key] = text
        elif field.is_list:
            obj.setdefault(key, []).append(_from_query(field, text))
        elif key in obj:
            raise refusal(_REPEATED, key)
        else:
            obj[key] = _from_query(field, text)
    return obj


def _from_query(field: Field, text: str) -> Any:
    """The codec reads numbers and names from text, but not booleans and objects."""
    if field.map_key or field.kind in ("message", "struct"):
        return parse_json(text)
    return {"true": True, "false": False}.get(text, text) if field.kind == "bool" else text
