"""JSON-RPC 2.0 envelopes, whatever they carry."""

import math
from typing import Any

from .._protojson.syntax import dump_json
from . import _error_bodies
from ._operations import RequestId
from .errors import InvalidAgentResponseError

ANY_ID: Any = object()


def is_id(value: Any) -> bool:
    return (
        value is None
        or type(value) in (str, int)
        or (type(value) is float and math.isfinite(value))
    )


def pack(request_id: RequestId, **members: Any) -> bytes:
    if not is_id(request_id):
        raise TypeError("a JSON-RPC id is a string, a number or None")
    return dump_json({"jsonrpc": "2.0", "id": request_id, **members})


def result_of(request_id: RequestId, envelope: Any) -> Any:
    """The result of a response to this request. An error response raises its error."""
    if not isinstance(envelope, dict):
        raise InvalidAgentResponseError("The response is not a JSON-RPC object")
    error, answered = envelope.get("error"), envelope.get("id")
    # An error has a null id when the server could not read the request's.
    is_checked = request_id is not ANY_ID and (error is None or answered is not None)
    if error is None and (envelope.get("jsonrpc") != "2.0" or "result" not in envelope):
        raise InvalidAgentResponseError(
            'The response lacks "jsonrpc": "2.0", or has no result or error'
        )
    if is_checked and (answered != request_id or type(answered) is bool):
        raise InvalidAgentResponseError("The response has the id of another request")
    if error is not None:
        raise _error_bodies.from_error_member(error)
    return envelope["result"]
