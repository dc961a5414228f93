"""Reading a JSON-RPC request, in either version."""

from typing import Any

from a2a_wire_pb import GetTaskPushNotificationConfigRequest

from .._formats.json_text import dump_name
from .._protojson.problems import DecodeError, quote
from .._protojson.syntax import parse_json, split_object
from ..v03 import upgrade
from ..v03._names import METHODS as V03_METHODS
from . import _envelopes, _error_bodies, _requests, operations
from ._operations import OPERATIONS, Operation, Request, Version
from ._reading import Reading
from .errors import InvalidRequestError, MethodNotFoundError, ProtocolError

_BY_METHOD_JSON = {dump_name(name): operation for name, operation in OPERATIONS.items()}
_BY_V03_METHOD = {old: OPERATIONS[name] for name, old in V03_METHODS.items()}
_USUAL_MEMBERS = {"jsonrpc", "id", "method", "params"}
_HEAD_BYTES = 100  # the method usually stands in these


def read(body: bytes, allow_v03: bool, reading: Reading) -> Request:
    _requests.refuse_oversized(body, reading.max_bytes)
    # Only a hint, which spares a v0.3 send the attempt. Either way reads a request alike.
    looks_old = allow_v03 and body.find(b'"message/', 0, _HEAD_BYTES) >= 0
    if not looks_old and (request := _read_quickly(body, reading)):
        return request
    envelope = _requests.parse(body, reading.max_bytes)
    if not isinstance(envelope, dict):
        raise InvalidRequestError("A request is one JSON object; batches are not supported")
    if not _envelopes.is_id(envelope.get("id")):
        raise InvalidRequestError("The id must be a string, a number or null")
    try:
        return _read_parsed(envelope, allow_v03, reading)
    except ProtocolError as error:
        error.request_id = envelope.get("id")
        error.is_notification = "id" not in envelope and not isinstance(error, InvalidRequestError)
        raise


def _read_quickly(body: bytes, reading: Reading) -> Request | None:
    """A v1.0 call with nothing unusual about it, whose params need no tree."""
    members = split_object(body)
    if not members or members.keys() != _USUAL_MEMBERS or members["jsonrpc"] != _envelopes.VERSION:
        return None
    operation = _BY_METHOD_JSON.get(members["method"])
    if operation is None:
        return None
    try:
        request_id = parse_json(members["id"])
    except DecodeError:
        return None
    params = reading.quickly(members["params"], operation.request_type)
    if params is None or not _envelopes.is_id(request_id):
        return None
    return Request(operation.name, params, request_id)


def _read_parsed(envelope: dict[str, Any], allow_v03: bool, reading: Reading) -> Request:
    method, params = envelope.get("method"), envelope.get("params")
    if envelope.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise InvalidRequestError('A request needs "jsonrpc": "2.0" and the name of a method')
    if params is None:
        params = {}
    if not isinstance(params, (dict, list)):
        raise InvalidRequestError("The params must be an object")

    version: Version
    if method in OPERATIONS:
        operation, version = OPERATIONS[method], "1.0"
    elif allow_v03 and method in _BY_V03_METHOD:
        operation, version = _BY_V03_METHOD[method], "0.3"
        params = _upgrade_params(params, operation, reading)
    else:
        advice = (
            "; names with a slash belong to A2A v0.3" if "/" in method and not allow_v03 else ""
        )
        raise MethodNotFoundError(f"There is no method {quote(method)}{advice}")
    if version == "0.3" and operation is operations.GET_PUSH_CONFIG:
        message: Any = _read_webhook_choice(params, reading)
    else:
        message = _requests.read_params(params, operation.request_type, reading)
    return Request(operation.name, message, envelope.get("id"), "id" not in envelope, version)


def _read_webhook_choice(params: Any, reading: Reading) -> GetTaskPushNotificationConfigRequest:
    """v0.3 may ask for a task's webhook without naming one. The id then stays empty."""
    is_unnamed = isinstance(params, dict) and params.get("id") in (None, "")
    if is_unnamed:
        params = {**params, "id": "any"}  # so that all the rest is still validated
    request = _requests.read_params(params, GetTaskPushNotificationConfigRequest, reading)
    if is_unnamed:
        request.ClearField("id")
    return request


def _upgrade_params(params: Any, operation: Operation[Any, Any], reading: Reading) -> Any:
    # Every v0.3 request may have metadata. Where v1.0 has no such field, the call is still served,
    # and the metadata fares as any unknown field does.
    set_aside = {}
    if isinstance(params, dict) and params.get("metadata"):
        set_aside["metadata"] = params.pop("metadata")
    try:
        upgraded = upgrade(params, operation.request_type, reading.options)
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error) from None
    return upgraded | set_aside if set_aside else upgraded
