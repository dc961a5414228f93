"""Taking a result out of a response or an event, for both JSON bindings."""

from typing import Any, Protocol

from google.protobuf.empty_pb2 import Empty

from .._protojson.problems import DecodeError
from .._protojson.syntax import parse_json
from .._protojson.wrapper import M
from . import _error_bodies
from ._explanations import describe_body, is_markup
from ._reading import Reading
from .errors import InvalidAgentResponseError


class Wrapping(Protocol):
    """What a binding puts around a result."""

    def result_bytes(self, data: bytes) -> bytes | None:
        """The result as unparsed JSON, or None if only a closer look can tell."""

    def result(self, obj: Any) -> Any:
        """The result in parsed JSON. An error in its place is raised."""


class Bare:
    """HTTP+JSON has no envelope, but an error may stand where a result or an event belongs."""

    def result_bytes(self, data: bytes) -> bytes | None:
        return data

    def result(self, obj: Any) -> Any:
        if isinstance(obj, dict) and (obj.get("error") is not None or _error_bodies.is_error(obj)):
            raise _error_bodies.from_json(obj)
        return obj


BARE = Bare()


def read_quickly(data: bytes, cls: type[M], wrapping: Wrapping, reading: Reading) -> M | None:
    result = wrapping.result_bytes(data) if len(data) <= reading.max_bytes else None
    return None if result is None else reading.quickly(result, cls)


def read_response(
    body: bytes, status: int, cls: type[M], wrapping: Wrapping, reading: Reading
) -> M:
    _raise_for_status(body, status)
    if cls is Empty:
        _require_confirmation(body, wrapping, reading.max_bytes)
        return cls()
    message = read_quickly(body, cls, wrapping, reading)
    if message is None:
        try:
            message = reading.from_tree(wrapping.result(parse(body, reading.max_bytes)), cls)
        except DecodeError as error:
            reading.advise(error)
            raise
    return message


def read_result(body: bytes, status: int, wrapping: Wrapping, max_bytes: int) -> Any:
    _raise_for_status(body, status)
    return wrapping.result(parse(body, max_bytes))


def parse(body: bytes, max_bytes: int) -> Any:
    try:
        return parse_json(body, max_bytes)
    except DecodeError:
        if len(body) > max_bytes or body.lstrip()[:1] in (b"{", b"["):
            raise
    # An answer that is not JSON at all is the agent's error, and no fault in a message.
    raise InvalidAgentResponseError(f"Expected A2A's JSON, but got {describe_body(body)}")


def _raise_for_status(body: bytes, status: int) -> None:
    if not 200 <= status < 300:
        raise _error_bodies.from_body(body, status)


def _require_confirmation(body: bytes, wrapping: Wrapping, max_bytes: int) -> None:
    """The specification leaves open how a delete is confirmed, so all but a denial will do."""
    try:
        answer = parse(body, max_bytes)
    except InvalidAgentResponseError:
        if is_markup(body):  # a page that a site serves for every path
            raise
        return
    if isinstance(answer, dict) and "jsonrpc" in answer:
        answer = wrapping.result({"result": None, **answer})  # the official SDK 0.3 omits a null
    else:
        answer = BARE.result(answer)
    flags = (
        [answer.get(key) for key in ("success", "deleted", "ok")]
        if isinstance(answer, dict)
        else [answer]
    )
    if any(flag is False for flag in flags):
        raise InvalidAgentResponseError(f"The agent did not confirm: {describe_body(body)}")
