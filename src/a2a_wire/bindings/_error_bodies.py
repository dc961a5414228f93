"""Errors to and from the shapes in which they travel."""

import json
import re
from contextlib import suppress
from typing import Any

from google.rpc import code_pb2

from .._codec.protojson.problems import DecodeError
from .._codec.protojson.syntax import parse_json
from . import errors
from .errors import InternalError, InvalidParamsError, ProtocolError, explanation_in, shortened

ERROR_INFO = "type.googleapis.com/google.rpc.ErrorInfo"
_BAD_REQUEST = "type.googleapis.com/google.rpc.BadRequest"
_VALUE = "type.googleapis.com/google.protobuf.Value"
_DOMAIN = "a2a-protocol.org"

_GRPC_NAMES = {number: name for name, number in code_pb2.Code.items() if number}
_KNOWN: list[type[ProtocolError]] = [
    getattr(errors, n) for n in errors.__all__ if n != "ProtocolError"
]
_BY_CODE = {cls.code: cls for cls in _KNOWN}
_BY_REASON = {cls.reason: cls for cls in _KNOWN}
# With no ErrorInfo, only these are clear. A bare NOT_FOUND may be a wrong URL, not a missing task.
_BY_STATUS = {
    "INVALID_ARGUMENT": InvalidParamsError,
    "INTERNAL": InternalError,
    "UNIMPLEMENTED": errors.MethodNotFoundError,
}


def as_protocol_error(
    error: ProtocolError | DecodeError, cls: type[ProtocolError] = InvalidParamsError
) -> ProtocolError:
    if isinstance(error, ProtocolError):
        return error
    first, *others = error.problems
    violations = [
        {"field": problem.path, "description": problem.message} for problem in error.problems
    ]
    # A problem's hint is left out: it names options of ours, which the caller cannot set.
    message = f"{first.path}: {first.message}" if first.path else first.message
    if others:
        message += f" (and {len(others)} more)"
    return cls(message, details=[{"@type": _BAD_REQUEST, "fieldViolations": violations}])


def error_info(error: ProtocolError) -> dict[str, Any]:
    return {"@type": ERROR_INFO, "reason": error.reason, "domain": _DOMAIN}


def details_to_send(error: ProtocolError) -> list[dict[str, Any]]:
    if error.reason and _reason_in(error.details) != error.reason:
        return [error_info(error), *error.details]
    return error.details


def _reason_in(details: list[dict[str, Any]]) -> str:
    ours = (
        d for d in details if d.get("@type") == ERROR_INFO and d.get("domain", _DOMAIN) == _DOMAIN
    )
    return _text(next(ours, {}).get("reason"))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _as_details(data: Any) -> list[dict[str, Any]]:
    """Keep whatever came. What is not an array of objects is packed as a Value."""
    if isinstance(data, list) and all(isinstance(item, dict) for item in data):
        return data
    return [] if data is None else [{"@type": _VALUE, "value": data}]


def from_status(
    grpc_status: str, message: str, details: list[dict[str, Any]], http_status: int | None = None
) -> ProtocolError:
    reason = _reason_in(details)
    cls = _BY_REASON.get(reason) if reason else _BY_STATUS.get(grpc_status)
    if cls:
        return cls(message, details=details, http_status=http_status)
    return ProtocolError(message, details=details, http_status=http_status, grpc_status=grpc_status)


def is_error(obj: dict[str, Any]) -> bool:
    """Whether this is an error object with no `error` around it. No A2A response has a code."""
    code = obj.get("code")
    if type(code) is not int or code == 0 or 100 <= code < 400 or "result" in obj:
        return False
    return isinstance(obj.get("message"), str) or isinstance(obj.get("details"), list)


def from_body(body: bytes, status: int) -> ProtocolError:
    """Read the body of a failure, whoever wrote it: the agent, its framework, or a proxy."""
    with suppress(DecodeError):
        return from_json(parse_json(body), status)
    return _foreign(describe_body(body), [], status)


def from_json(obj: Any, status: int = 200) -> ProtocolError:
    if isinstance(obj, dict):
        if isinstance(obj.get("error"), dict):
            return _from_error_object(obj["error"], status)
        if is_error(obj):
            return _from_error_object(obj, status)
        # RFC 9457's problem+json names the error in its type.
        name = _text(obj.get("type")).partition(f"{_DOMAIN}/errors/")[2]
        if cls := _BY_REASON.get(name.replace("-", "_").upper()):
            return cls(explanation_in(obj), details=_as_details(obj))
    return _foreign(_describe_json(obj), _as_details(obj), status)


def _foreign(said: str, details: list[dict[str, Any]], status: int) -> ProtocolError:
    """A failure in a shape that A2A does not define."""
    if status < 300:
        return ProtocolError(said or "The agent failed", details=details)
    message = f"HTTP {status}: {said}" if said else f"HTTP {status}"
    return ProtocolError(message, details=details, http_status=status)


def _from_error_object(error: dict[str, Any], status: int) -> ProtocolError:
    """Read JSON-RPC's error object, or a `google.rpc.Status`."""
    http_status = status if status >= 300 else None
    message = _text(error.get("message")) or explanation_in(error)
    code = error.get("code")
    if type(code) is not int:
        code = None
        message = message or _describe_json(error)
    elif code < 0 or not ("status" in error or "details" in error or _is_grpc_code(code, status)):
        cls = _BY_CODE.get(code, ProtocolError)
        details = _as_details(error.get("data"))
        return cls(message, details=details, code=code, http_status=http_status)
    elif 400 <= code < 600:
        http_status = code
    # Over HTTP, Google's APIs name the gRPC status, and gRPC gateways give its number as the code.
    grpc_status = _text(error.get("status")) or _GRPC_NAMES.get(code or 0, "")
    return from_status(grpc_status, message, _as_details(error.get("details")), http_status)


def _is_grpc_code(code: int, status: int) -> bool:
    """Under HTTP 200, a small code is rather a JSON-RPC server's own."""
    return code in _GRPC_NAMES and status >= 400


def _describe_json(value: Any) -> str:
    """The explanation, or else the JSON itself, which is all that the server has said."""
    return explanation_in(value) or (shortened(json.dumps(value)) if value else "")


def describe_body(body: bytes) -> str:
    """What to say of a body that is not JSON."""
    text = body[: 4 * errors.MAX_EXPLANATION].decode(errors="replace").strip()
    if not is_markup(body):
        return f'"{shortened(text)}"' if text else "an empty body"
    title = re.search(r"<title>([^<]*)", text, re.I)
    return f'an HTML page titled "{shortened(title[1].strip())}"' if title else "an HTML page"


def is_markup(body: bytes) -> bool:
    return body.lstrip().startswith(b"<")
