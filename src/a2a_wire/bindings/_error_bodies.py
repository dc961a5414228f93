"""Errors to and from the shapes in which they travel."""

import re
from contextlib import suppress
from typing import Any

from .._protojson.problems import DecodeError, quote
from .._protojson.syntax import parse_json
from . import errors
from .errors import InternalError, InvalidAgentResponseError, InvalidParamsError, ProtocolError

ERROR_INFO = "type.googleapis.com/google.rpc.ErrorInfo"
_BAD_REQUEST = "type.googleapis.com/google.rpc.BadRequest"
_VALUE = "type.googleapis.com/google.protobuf.Value"
_DOMAIN = "a2a-protocol.org"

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
    message = f"{first} (and {len(others)} more)" if others else str(first)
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


def from_error_member(error: Any, status: int = 200) -> ProtocolError:
    """Read the `error` of a body: JSON-RPC's error object, or `google.rpc.Status`."""
    http_status = status if status >= 300 else None
    if not isinstance(error, dict):
        return from_status(
            "", _text(error), [] if _text(error) else _as_details(error), http_status
        )
    code, message = error.get("code"), _text(error.get("message"))
    if type(code) is int and (code < 0 or not ("status" in error or "details" in error)):
        cls = _BY_CODE.get(code, ProtocolError)
        return cls(
            message, details=_as_details(error.get("data")), code=code, http_status=http_status
        )
    if type(code) is int and 400 <= code < 600:
        http_status = code
    return from_status(
        _text(error.get("status")), message, _as_details(error.get("details")), http_status
    )


def from_body(body: bytes, status: int) -> ProtocolError:
    """Read the body of a failure, whoever wrote it: the agent, its framework, or a proxy."""
    tree = None
    with suppress(DecodeError):
        tree = parse_json(body)
    if isinstance(tree, dict) and isinstance(tree.get("error"), dict):
        return from_error_member(tree["error"], status)
    http_status = status if status >= 300 else None
    lead = f"HTTP {status}" if http_status else "The stream failed"
    if not isinstance(tree, dict):
        return from_status("", f"{lead}: {describe(body)}", [], http_status)
    # RFC 9457's problem+json, or something like it.
    said = (
        _text(tree.get(key)) for key in ("detail", "title", "message", "error_description", "error")
    )
    message = next(filter(None, said), "")
    reason = _text(tree.get("type")).partition(f"{_DOMAIN}/errors/")[2].replace("-", "_").upper()
    if reason in _BY_REASON:
        return _BY_REASON[reason](message, details=_as_details(tree))
    return from_status(
        "", f"{lead}: {message}" if message else lead, _as_details(tree), http_status
    )


def describe(body: bytes) -> str:
    text = body[:4096].decode(errors="replace").strip()
    if not text.startswith("<"):
        return quote(text) if text else "an empty body"
    title = re.search(r"<title>([^<]*)", text, re.I)
    return f"an HTML page titled {quote(title[1].strip())}" if title else "an HTML page"


def for_unparsed(error: DecodeError, body: bytes, max_bytes: int) -> Exception:
    """An answer that is not JSON at all is the agent's error, and no fault in a message."""
    if len(body) > max_bytes or body.lstrip()[:1] in (b"{", b"["):
        return error
    return InvalidAgentResponseError(f"Expected A2A's JSON, but got {describe(body)}")
