"""How a body, its params or one event becomes a message. There is one way:

    the fast path: `try_fast_path` gives the bytes to the codec, which stops at anything unusual;
    or else:       `parse` the JSON and take the result out of its wrapping, then `build`, which
                   upgrades v0.3, tolerates the faults that it may, and asks the codec.

The fast path takes only JSON for which the other would give the same message.
"""

from typing import Any

from google.protobuf.empty_pb2 import Empty

from a2a_wire_pb import StreamResponse

from .._codec.protojson import codec
from .._codec.protojson.problems import DecodeError
from .._codec.protojson.syntax import dump_json, parse_json, split_object
from .._codec.schema.options import ReadOptions, settings_of
from .._codec.schema.shapes import M, shape_of, shape_of_class
from .._v03 import upgrade
from . import _error_bodies
from ._tolerance import Tolerance, advise_caller, is_response
from .errors import InvalidAgentResponseError, InvalidRequestError, JSONParseError, explanation_in
from .operations import RequestId

ANY_ID: Any = object()
JSONRPC_VERSION = b'"2.0"'

_PAYLOADS = shape_of(StreamResponse.DESCRIPTOR).oneofs["payload"]
_PAYLOAD_KEYS = {key for payload in _PAYLOADS for key in (payload.name, payload.json_name)}
# Any of these marks a known event in the wrong wrapping, which must not pass for a newer kind.
_FAMILIAR_KEYS = {"kind", "jsonrpc", "result"} | {
    key for payload in _PAYLOADS for key, field in payload.shape.by_key.items() if field.required
}


class Wrapping:
    """What is around a result. HTTP+JSON has nothing, but an error may stand in its place."""

    def result_bytes(self, data: bytes) -> bytes | None:
        """The result as unparsed JSON, or None if it takes a full parse to find it."""
        return data

    def result(self, obj: Any) -> Any:
        """The result in parsed JSON. An error in its place is raised."""
        if isinstance(obj, dict) and (obj.get("error") is not None or _error_bodies.is_error(obj)):
            raise _error_bodies.from_json(obj)
        return obj


BARE = Wrapping()


class Envelope(Wrapping):
    """The JSON-RPC envelope of the responses to one request."""

    def __init__(self, request_id: RequestId) -> None:
        self._id = request_id
        self._id_json = None if request_id is ANY_ID else dump_json(request_id)

    def result_bytes(self, data: bytes) -> bytes | None:
        members = split_object(data)
        if members is None or len(members) != 3 or members.get("jsonrpc") != JSONRPC_VERSION:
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
    """For a recorded stream, whose binding is not known."""

    def result_bytes(self, data: bytes) -> bytes | None:
        return super().result_bytes(data) or data

    def result(self, obj: Any) -> Any:
        has_envelope = isinstance(obj, dict) and "jsonrpc" in obj
        return super().result(obj) if has_envelope else BARE.result(obj)


def _invalid(fault: str, obj: Any) -> InvalidAgentResponseError:
    said = explanation_in(obj)
    return InvalidAgentResponseError(f"{fault}; it says: {said}" if said else fault)


class Reader:
    """Reads one request, one answer or one stream, under the caller's options."""

    def __init__(
        self,
        options: ReadOptions,
        wrapping: Wrapping = BARE,
        allow_v03: bool = False,
        tolerant: bool = False,
    ) -> None:
        self.options, self.settings = options, settings_of(options)
        self._wrapping, self._is_for_caller = wrapping, tolerant
        self._tolerance = Tolerance() if tolerant and not self.settings.strict else None
        self.upgrades = allow_v03 or self._tolerance is not None
        # After an event that is v0.3 or has faults, the next would fail the fast path too.
        self._uses_fast_path = True

    def try_fast_path(self, data: bytes, cls: type[M]) -> M | None:
        """The message, if the JSON is v1.0 to the letter.

        Such JSON means the same under all options. It has no unknown key, so it cannot be an
        error in place of a result, and it holds nothing of v0.3.
        """
        limit = self.settings.max_bytes
        if not self._uses_fast_path or len(data) > limit:
            return None
        result = self._wrapping.result_bytes(data)
        if result is None:
            return None
        return codec.try_from_json(result, cls, strict=True, max_bytes=limit)

    def parse(self, data: bytes, status: int = 200) -> Any:
        """The result in an answer, as JSON values. An error in its place is raised."""
        _raise_for_status(data, status)
        return self._wrapping.result(self._parse_json(data))

    def build(self, obj: Any, cls: type[M]) -> M:
        options, tolerance = self.options, self._tolerance
        is_old = isinstance(obj, dict) and "kind" in obj
        if self.upgrades:
            obj = upgrade(obj, cls, options, tolerance.log if tolerance else None)
        if self.settings.keep_unknown and is_response(shape_of_class(cls)) and _is_misplaced(obj):
            options = {**options, "keep_unknown": False}  # so that the codec says what is wrong
        if tolerance is None:
            message, has_faults = codec.from_dict(obj, cls, **options), False
        else:
            message, has_faults = tolerance.from_dict(obj, cls, options)
        self._uses_fast_path = not (is_old or has_faults)
        return message

    def from_binary(self, data: bytes, cls: type[M]) -> M:
        try:
            if self._tolerance:
                return self._tolerance.from_binary(data, cls, self.options)
            return codec.from_binary(data, cls, **self.options)
        except DecodeError as error:
            self.advise(error)
            raise

    def response(self, body: bytes, status: int, cls: type[M]) -> M:
        _raise_for_status(body, status)
        if cls is Empty:
            self._require_confirmation(body)
            return cls()
        try:
            return self.try_fast_path(body, cls) or self.build(self.parse(body), cls)
        except DecodeError as error:
            self.advise(error)
            raise

    def advise(self, error: DecodeError) -> None:
        """If a client will show the error, remove the hints that are for the agent's author."""
        if self._is_for_caller:
            advise_caller(error)

    def refuse_large_request(self, body: bytes) -> None:
        if len(body) > self.settings.max_bytes:
            text = f"The request is over the limit of {self.settings.max_bytes} bytes"
            raise InvalidRequestError(text, http_status=413)

    def parse_request(self, body: bytes) -> Any:
        try:
            return parse_json(body, self.settings.max_bytes)
        except DecodeError as error:
            raise _error_bodies.as_protocol_error(error, JSONParseError) from None

    def _parse_json(self, body: bytes) -> Any:
        try:
            return parse_json(body, self.settings.max_bytes)
        except DecodeError:
            if len(body) > self.settings.max_bytes or body.lstrip()[:1] in (b"{", b"["):
                raise
        # An answer that is not JSON at all is the agent's error, and no fault in a message.
        said = _error_bodies.describe_body(body)
        raise InvalidAgentResponseError(f"Expected A2A's JSON, but got {said}")

    def _require_confirmation(self, body: bytes) -> None:
        """The specification leaves open how a delete is confirmed, so accept all but a denial."""
        try:
            answer = self._parse_json(body)
        except InvalidAgentResponseError:
            if _error_bodies.is_markup(body):  # a page that a site serves for every path
                raise
            return
        if isinstance(answer, dict) and "jsonrpc" in answer:
            answer = self._wrapping.result({"result": None, **answer})  # SDK 0.3 omits a null
        else:
            answer = BARE.result(answer)
        flags = map(answer.get, ("success", "deleted", "ok")) if type(answer) is dict else [answer]
        if any(flag is False for flag in flags):
            said = _error_bodies.describe_body(body)
            raise InvalidAgentResponseError(f"The agent did not confirm: {said}")


def _raise_for_status(body: bytes, status: int) -> None:
    if not 200 <= status < 300:
        raise _error_bodies.from_body(body, status)


def is_of_newer_kind(obj: Any) -> bool:
    """Whether this looks like a response whose payload a later version of A2A has added."""
    return (
        isinstance(obj, dict)
        and _FAMILIAR_KEYS.isdisjoint(obj)
        and not _has_payload(obj)
        and any(isinstance(value, dict) for value in obj.values())
    )


def _is_misplaced(obj: Any) -> bool:
    """Whether a response has no payload, and no likely one of a newer kind either."""
    return not (_has_payload(obj) or is_of_newer_kind(obj))


def _has_payload(obj: Any) -> bool:
    return isinstance(obj, dict) and any(obj[k] is not None for k in obj if k in _PAYLOAD_KEYS)
