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
    answered = envelope.get("id")
    is_ours = request_id is ANY_ID or (answered == request_id and type(answered) is not bool)
    if (error := envelope.get("error")) is not None:
        if is_ours or answered is None:  # null when the server could not read the request's id
            raise _error_bodies.from_error_member(error)
    elif envelope.get("jsonrpc") != "2.0" or "result" not in envelope:
        raise InvalidAgentResponseError('The response lacks "jsonrpc": "2.0", or a result or error')
    elif is_ours:
        return envelope["result"]
    raise InvalidAgentResponseError("The response has the id of another request")
