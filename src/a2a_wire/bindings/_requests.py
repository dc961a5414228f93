"""The bodies of requests, for both JSON bindings. Each fault becomes the error to answer with."""

from typing import Any

from .._protojson.problems import DecodeError
from .._protojson.syntax import parse_json
from .._protojson.wrapper import M
from . import _error_bodies
from ._reading import Reading
from .errors import InvalidRequestError, JSONParseError


def refuse_oversized(body: bytes, max_bytes: int) -> None:
    if len(body) > max_bytes:
        text = f"The request is over the limit of {max_bytes} bytes"
        raise InvalidRequestError(text, http_status=413)


def parse(body: bytes, max_bytes: int) -> Any:
    try:
        return parse_json(body, max_bytes)
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error, JSONParseError) from None


def read_params(params: Any, cls: type[M], reading: Reading) -> M:
    try:
        return reading.from_tree(params, cls)
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error) from None
