"""JSON-RPC 2.0 envelopes, whatever they carry."""

import math
from typing import Any

from .._protojson.syntax import dump_json, split_object
from . import _error_bodies
from ._answers import BARE
from ._explanations import explanation_in
from ._operations import RequestId
from .errors import InvalidAgentResponseError

ANY_ID: Any = object()
VERSION = b'"2.0"'


def is_id(value: Any) -> bool:
    return (
        value is None
        or type(value) in (str, int)
        or (type(value) is float and math.isfinite(value))
    )


def wrap(request_id: RequestId, name: bytes, json: bytes) -> bytes:
    """An envelope around one member, whose value is JSON already."""
    if not is_id(request_id):
        raise TypeError("a JSON-RPC id is a string, a number or None")
    return b'{"jsonrpc":"2.0","id":%b,"%b":%b}' % (dump_json(request_id), name, json)


def wrap_call(request_id: RequestId, method: str, params: bytes | None) -> bytes:
    call = dump_json(method)
    return wrap(
        request_id, b"method", call if params is None else b'%b,"params":%b' % (call, params)
    )


class Envelope:
    """Opens the responses to one request."""

    def __init__(self, request_id: RequestId) -> None:
        self._id = request_id
        self._id_json = None if request_id is ANY_ID else dump_json(request_id)

    def result_bytes(self, data: bytes) -> bytes | None:
        members = split_object(data)
        if members is None or len(members) != 3 or members.get("jsonrpc") != VERSION:
            return None
        answered = members.get("id")
        is_ours = answered is not None and (self._id_json is None or answered == self._id_json)
        return members.get("result") if is_ours else None

    def result(self, obj: Any) -> Any:
        if not isinstance(obj, dict):
            raise _invalid("The response is not a JSON-RPC object", obj)
        answered = obj.get("id")
        is_ours = self._id is ANY_ID or (answered == self._id and type(answered) is not bool)
        if obj.get("error") is not None or _error_bodies.is_error(obj):
            if is_ours or answered is None:  # null when the server could not read the request's id
                raise _error_bodies.from_json(obj)
        elif obj.get("jsonrpc") != "2.0" or "result" not in obj:
            raise _invalid('The response lacks "jsonrpc": "2.0", or a result or error', obj)
        elif is_ours:
            return obj["result"]
        raise _invalid("The response has the id of another request", obj)


class EnvelopeOrBare(Envelope):
    """For a stored stream, whose binding nobody has noted."""

    def result_bytes(self, data: bytes) -> bytes | None:
        return super().result_bytes(data) or data

    def result(self, obj: Any) -> Any:
        return (
            super().result(obj) if isinstance(obj, dict) and "jsonrpc" in obj else BARE.result(obj)
        )


def _invalid(fault: str, obj: Any) -> InvalidAgentResponseError:
    said = explanation_in(obj)
    return InvalidAgentResponseError(f"{fault}; it says: {said}" if said else fault)
