"""From a stream's bytes to its events, for every binding."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from a2a_wire_pb import StreamResponse

from .._protojson import codec
from .._protojson.data import BigInts
from .._protojson.problems import DecodeError, quote
from .._protojson.syntax import MAX_BYTES
from . import _answers, _error_bodies, _sse
from ._envelopes import ANY_ID, Envelope, EnvelopeOrBare
from ._operations import Binding, RequestId
from ._reading import Reading, is_of_newer_kind, log
from ._token_runs import TokenRun

_KEEP_ALIVES = {b"ping", b"heartbeat", b"keepalive", b"keep-alive"}
_DONE = b"[DONE]"  # a habit from other streaming APIs


class StreamReader:
    """Reads one stream as its bytes arrive, for those who do the I/O themselves.

    Over HTTP, the body may be SSE, JSON Lines or a single JSON value, and may be cut anywhere.
    Over gRPC, each chunk is one whole message. With no `binding`, an event may come with a JSON-RPC
    envelope or without. The options are those of `jsonrpc.read_response`.
    """

    def __init__(
        self,
        binding: Binding | None = None,
        *,
        id: RequestId = ANY_ID,
        allow_v03: bool = False,
        tolerant: bool = False,
        validate: bool = True,
        strict: bool = False,
        big_ints: BigInts = "refuse",
        max_bytes: int = MAX_BYTES,
        keep_unknown: bool = False,
    ) -> None:
        self.saw_final = False
        """Whether an event so far had v0.3's `final: true`, after which none need follow."""
        self._is_grpc = binding == "GRPC"
        self._wrapping = _wrapping_of(binding, id)
        self._reading = Reading(
            validate,
            strict,
            big_ints,
            max_bytes,
            keep_unknown,
            allow_v03=allow_v03,
            tolerant=tolerant,
        )
        self._parser = _sse.Parser(max_bytes)
        self._run: TokenRun | None = None  # flawless v1.0 is quick enough without
        self._may_be_v1 = True  # trying the quick way on every v0.3 event would only cost time
        # To refuse or to keep an event of a newer kind is the codec's business.
        self._skips_newer = not (strict or keep_unknown)

    def feed(self, chunk: bytes) -> Iterator[StreamResponse]:
        """Yield the events that this chunk completes, and raise an error that it holds."""
        return (
            self._binary_event(chunk) if self._is_grpc else self._events(self._parser.feed(chunk))
        )

    def close(self) -> Iterator[StreamResponse]:
        """Yield what was left at the body's end. Half an event raises `CutStreamError`."""
        return self._events(self._parser.close())

    def _events(self, frames: Iterator[tuple[bytes, bytes]]) -> Iterator[StreamResponse]:
        for name, data in frames:
            if name == b"error":
                raise _error_bodies.from_body(data, 200)
            if name in _KEEP_ALIVES or data == _DONE:
                continue
            event = self._run.read(data) if self._run else None
            if event is None and self._may_be_v1:
                event = _answers.read_quickly(data, StreamResponse, self._wrapping, self._reading)
            if event is None:
                try:
                    event = self._read_with_care(name, data)
                except DecodeError as error:
                    self._reading.advise(error)
                    raise
            if event is not None:
                yield event

    def _read_with_care(self, name: bytes, data: bytes) -> StreamResponse | None:
        obj = self._wrapping.result(_answers.parse(data, self._reading.max_bytes))
        if self._skips_newer and name != _sse.WHOLE_BODY and is_of_newer_kind(obj):
            log.warning("Skipped an event of an unknown kind: %s", quote(", ".join(obj)))
            return None
        if isinstance(obj, dict) and "kind" in obj:
            self._may_be_v1 = False
        is_final = self._reading.translates and _take_final(obj)
        event = self._reading.from_tree(obj, StreamResponse)
        self.saw_final |= is_final
        self._run = self._run or TokenRun(self._reading.max_bytes)
        self._run.learn(data, event)
        return event

    def _binary_event(self, data: bytes) -> Iterator[StreamResponse]:
        try:
            event = self._reading.from_binary(data, StreamResponse)
        except DecodeError:
            if self._reading.strict:
                raise
            limit = self._reading.max_bytes
            event = codec.from_binary(data, StreamResponse, validate=False, max_bytes=limit)
            if not _has_only_unknown_fields(event):
                raise
        if self._skips_newer and _has_only_unknown_fields(event):
            log.warning("Skipped an event of an unknown kind")
        else:
            yield event


def _wrapping_of(binding: Binding | None, request_id: RequestId) -> _answers.Wrapping:
    if binding is None:
        return EnvelopeOrBare(request_id)
    if binding == "JSONRPC":
        return Envelope(request_id)
    if binding in ("HTTP+JSON", "GRPC"):
        return _answers.BARE
    raise ValueError(f"binding must be one of JSONRPC, HTTP+JSON, GRPC, not {binding!r}")


def _take_final(event: Any) -> bool:
    """Take `final: true` out of a status update. The reader reports it, so it is not lost."""
    if not isinstance(event, dict):
        return False
    update = event.get("statusUpdate") or event.get("status_update") or event
    if isinstance(update, dict) and update.get("final") is True:
        del update["final"]
        return True
    return False


def _has_only_unknown_fields(event: StreamResponse) -> bool:
    return event.WhichOneof("payload") is None and len(UnknownFieldSet(event)) > 0


def read_all(reader: StreamReader, chunks: Iterable[bytes]) -> Iterator[StreamResponse]:
    for chunk in [chunks] if isinstance(chunks, (bytes, bytearray)) else chunks:
        yield from reader.feed(bytes(chunk))
    yield from reader.close()


async def read_all_async(
    reader: StreamReader, chunks: AsyncIterable[bytes]
) -> AsyncIterator[StreamResponse]:
    async for chunk in chunks:
        for event in reader.feed(bytes(chunk)):
            yield event
    for event in reader.close():
        yield event
