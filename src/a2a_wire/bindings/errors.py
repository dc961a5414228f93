"""The protocol's errors. Each class line below is a row of the one table that maps them (5.4)."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._codec.protojson.problems import printable
from ._header_map import HeaderMap, Headers

__all__ = [
    "ContentTypeNotSupportedError",
    "ExtendedAgentCardNotConfiguredError",
    "ExtensionSupportRequiredError",
    "InternalError",
    "InvalidAgentResponseError",
    "InvalidParamsError",
    "InvalidRequestError",
    "JSONParseError",
    "MethodNotFoundError",
    "ProtocolError",
    "PushNotificationNotSupportedError",
    "TaskNotCancelableError",
    "TaskNotFoundError",
    "UnsupportedOperationError",
    "VersionNotSupportedError",
]

# For an error outside the table, each of the two statuses follows from the other.
_HTTP_STATUSES = {
    "INVALID_ARGUMENT": 400, "UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403, "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409, "RESOURCE_EXHAUSTED": 429, "CANCELLED": 499, "INTERNAL": 500,
    "UNIMPLEMENTED": 501, "UNAVAILABLE": 503, "DEADLINE_EXCEEDED": 504,
    "FAILED_PRECONDITION": 400, "OUT_OF_RANGE": 400, "ABORTED": 409, "DATA_LOSS": 500,
}  # fmt: skip
# If several gRPC statuses share an HTTP status, it maps back to the first of them.
_GRPC_STATUSES = {number: name for name, number in reversed(_HTTP_STATUSES.items())}
_RESERVED_CODES = range(-32768, -31999)  # JSON-RPC's own, and those that it leaves to A2A
_MAX_TEXT = 2000  # of `str(error)`

# Where RFC 9457, FastAPI, OAuth, Google's APIs and GraphQL put their text, the most telling first.
_TEXT_KEYS = (
    "detail", "message", "msg", "error_description", "description", "fieldViolations", "errors",
    "title", "error", "value",
)  # fmt: skip
MAX_EXPLANATION = 1000
_MAX_ITEMS = 10
_MAX_DEPTH = 5


def explanation_in(value: Any, depth: int = 0) -> str:
    """The text in an error's JSON that was written for people, or "" if there is none."""
    if isinstance(value, str):
        return shortened(value)
    if depth == _MAX_DEPTH:
        return ""
    if isinstance(value, list):
        said = (explanation_in(item, depth + 1) for item in value[:_MAX_ITEMS])
        return shortened("; ".join(filter(None, said)))
    if not isinstance(value, dict):
        return ""
    said = (explanation_in(value.get(key), depth + 1) for key in _TEXT_KEYS)
    text = next(filter(None, said), "")
    place = value.get("loc") or value.get("field")
    if isinstance(place, list):  # pydantic's path
        place = ".".join(map(str, place))
    return shortened(f"{place}: {text}") if text and isinstance(place, str) else text


def shortened(text: str) -> str:
    return text if len(text) <= MAX_EXPLANATION else text[:MAX_EXPLANATION] + "..."


class ProtocolError(Exception):
    """An error that an agent reports. Raise one in a handler to refuse a call.

    Each subclass has the specification's codes for every binding. For any other error, use this
    class with one status, as in `ProtocolError("Not yours", http_status=403)`.

    Args:
        message: The text for the caller.
        details: Objects in the JSON form of `google.protobuf.Any`, each with its `@type`.
        code: The JSON-RPC code.
        http_status: The HTTP status. By default it follows from `grpc_status`.
        grpc_status: A name in `grpc.StatusCode`. By default it follows from `http_status`.
        headers: The response's headers. A server sends only `WWW-Authenticate`, `Retry-After`,
            and with status 405, `Allow`.
    """

    code: int | None = None
    """The JSON-RPC code."""
    http_status: int = 500
    grpc_status: str = "UNKNOWN"
    reason: str = ""
    """The name in `google.rpc.ErrorInfo`, such as TASK_NOT_FOUND."""
    request_id: str | int | float | None = None
    """The id of the JSON-RPC request that could not be read, if that much could be."""
    is_notification = False
    """That request had no id, so not even this error is sent back."""
    is_from_client = False
    """Whether a client raised it. An agent function logs such an error, and does not pass it on."""

    def __init__(
        self,
        message: str = "",
        *,
        details: Iterable[dict[str, Any]] = (),
        code: int | None = None,
        http_status: int | None = None,
        grpc_status: str | None = None,
        headers: Headers = (),
    ) -> None:
        message = message.encode(errors="backslashreplace").decode()  # so that it can be sent
        self.message = message or self.reason.replace("_", " ").capitalize() or "Protocol error"
        self.details = list(details)
        """Objects in the JSON form of `google.protobuf.Any`, each with its `@type`."""
        self.code = self.code if code is None else code
        if not self.reason:
            http_status = http_status or _HTTP_STATUSES.get(grpc_status or "")
            grpc_status = grpc_status or _GRPC_STATUSES.get(http_status or 0)
        self.http_status = http_status or self.http_status
        self.grpc_status = grpc_status or self.grpc_status
        self._headers = HeaderMap(headers)
        super().__init__(self.message)

    @property
    def headers(self) -> Mapping[str, str]:
        """The headers of the response, such as `Retry-After`, under their names in any case."""
        return self._headers

    @headers.setter
    def headers(self, headers: Headers) -> None:
        self._headers = HeaderMap(headers)

    def __str__(self) -> str:
        text = self.message
        # A standard code often comes with a stock phrase, and the real cause in the details.
        cause = explanation_in(self.details) if (self.code or 0) in _RESERVED_CODES else ""
        if cause and cause.partition("; ")[0] not in text:
            text = f"{text}: {cause}"
        return printable(text[:_MAX_TEXT])

    def __init_subclass__(cls, row: tuple[int, int, str] | None = None) -> None:
        if row:
            cls.code, cls.http_status, cls.grpc_status = row
            words = re.findall(r"JSON|[A-Z][a-z]+", cls.__name__)
            cls.reason = "_".join(words[:-1] if len(words) > 2 else words).upper()


class TaskNotFoundError(ProtocolError, row=(-32001, 404, "NOT_FOUND")):
    """No such task or webhook exists, or the caller may not see it."""


class TaskNotCancelableError(ProtocolError, row=(-32002, 400, "FAILED_PRECONDITION")):
    """It is too late to stop the task."""


class PushNotificationNotSupportedError(ProtocolError, row=(-32003, 400, "FAILED_PRECONDITION")):
    """The agent calls no webhooks."""


class UnsupportedOperationError(ProtocolError, row=(-32004, 400, "FAILED_PRECONDITION")):
    """The agent does not offer this, or not for a task in this state."""


class ContentTypeNotSupportedError(ProtocolError, row=(-32005, 400, "INVALID_ARGUMENT")):
    """The agent cannot take or produce a media type."""


class InvalidAgentResponseError(ProtocolError, row=(-32006, 500, "INTERNAL")):
    """What came back is no answer to the request, or not A2A at all."""


class ExtendedAgentCardNotConfiguredError(ProtocolError, row=(-32007, 400, "FAILED_PRECONDITION")):
    """The agent announces an extended card, but has none."""


class ExtensionSupportRequiredError(ProtocolError, row=(-32008, 400, "FAILED_PRECONDITION")):
    """The request did not name an extension that the agent requires."""


class VersionNotSupportedError(ProtocolError, row=(-32009, 400, "FAILED_PRECONDITION")):
    """The two sides have no protocol version in common."""


class JSONParseError(ProtocolError, row=(-32700, 400, "INVALID_ARGUMENT")):
    """The request's body is not JSON."""


class InvalidRequestError(ProtocolError, row=(-32600, 400, "INVALID_ARGUMENT")):
    """The request's envelope is malformed."""


class MethodNotFoundError(ProtocolError, row=(-32601, 404, "UNIMPLEMENTED")):
    """No operation has this name or route."""


class InvalidParamsError(ProtocolError, row=(-32602, 400, "INVALID_ARGUMENT")):
    """The request message is invalid."""


class InternalError(ProtocolError, row=(-32603, 500, "INTERNAL")):
    """The agent failed."""
