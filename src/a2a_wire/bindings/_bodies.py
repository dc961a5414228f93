"""Whole request and response bodies, for both JSON bindings."""

from collections.abc import Callable
from typing import Any

from google.protobuf.empty_pb2 import Empty

from .._protojson import texts
from .._protojson.codec import ReadOptions, from_dict
from .._protojson.problems import DecodeError
from .._protojson.syntax import MAX_BYTES, parse_json
from .._protojson.wrapper import M
from . import _error_bodies
from .errors import InvalidRequestError, JSONParseError


def parse_request(body: bytes, options: ReadOptions) -> Any:
    max_bytes = options.get("max_bytes", MAX_BYTES)
    if len(body) > max_bytes:
        raise InvalidRequestError(texts.too_large(max_bytes), http_status=413)
    try:
        return parse_json(body, max_bytes)
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error, JSONParseError) from None


def read_params(params: Any, cls: type[M], options: ReadOptions) -> M:
    try:
        return from_dict(params, cls, **options)
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error) from None


def read_result(
    body: bytes,
    status: int,
    cls: type[M],
    unwrap: Callable[[Any], Any],
    options: ReadOptions,
    read: Callable[..., M] = from_dict,
) -> M:
    if not 200 <= status < 300:
        raise _error_bodies.from_body(body, status)
    if cls is Empty and not body.strip():
        return cls()
    max_bytes = options.get("max_bytes", MAX_BYTES)
    try:
        tree = parse_json(body, max_bytes)
    except DecodeError as error:
        raise _error_bodies.for_unparsed(error, body, max_bytes) from None
    if cls is Empty and isinstance(tree, dict) and "jsonrpc" in tree:
        tree.setdefault("result", None)  # the official SDK 0.3 leaves a null result out
    result = unwrap(tree)
    return read({} if cls is Empty and result is None else result, cls, **options)


def unless_error(obj: Any) -> Any:
    """HTTP+JSON has no envelope, but an error may stand where a result or an event belongs."""
    if isinstance(obj, dict) and obj.get("error") is not None:
        raise _error_bodies.from_error_member(obj["error"])
    return obj
