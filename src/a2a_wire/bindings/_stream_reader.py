"""From a stream's bytes to its events, for every binding."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from a2a_wire_pb import StreamResponse

from .._codec.protojson import codec
from .._codec.protojson.problems import DecodeError, quote
from .._codec.schema.options import ReadOptions, Unpack
from . import _error_bodies, _sse
from ._reading import ANY_ID, BARE, Envelope, EnvelopeOrBare, Reader, Wrapping, is_of_newer_kind
from ._tolerance import log
from .operations import Binding, RequestId

_KEEP_ALIVES = {b"ping", b"heartbeat", b"keepalive", b"keep-alive"}
_DONE = b"[DONE]"  # a habit from other streaming APIs


class StreamReader:
    """Reads one stream as its bytes arrive. Pass each chunk to `feed`, and then call `close`.

    Over HTTP, the body may be SSE, JSON Lines or a single JSON value, and a chunk may end anywhere.
    Over gRPC, each chunk is one whole message. An event of a newer kind is logged and skipped,
    unless you pass `keep_unknown` or `strict`.

    Args:
        binding: The stream's binding. With None, events may have JSON-RPC envelopes or not.
        cls: The class of the events, for a newer schema's operation that has one of its own.

    The other arguments are those of `jsonrpc.read_response`. `max_bytes` limits each event.
    """

    def __init__(
        self,
        binding: Binding | None = None,
        *,
        id: RequestId = ANY_ID,
        allow_v03: bool = False,
        tolerant: bool = False,
        cls: type[Any] = StreamResponse,
        **options: Unpack[ReadOptions],
    ) -> None:
        self.saw_final = False
        """Whether an event so far had v0.3's `final: true`, after which none need follow."""
        self._is_grpc, self._cls = binding == "GRPC", cls
        self._reader = Reader(options, _wrapping_of(binding, id), allow_v03, tolerant)
        settings = self._reader.settings
        self._parser = _sse.Parser(settings.max_bytes)
        # Under `strict` or `keep_unknown`, the codec refuses or keeps an event of a newer kind.
        self._skips_newer = cls is StreamResponse and not (settings.strict or settings.keep_unknown)

    def feed(self, chunk: bytes) -> Iterator[StreamResponse]:
        """Yield the events that this chunk completes. Use them all before you feed the next chunk.

        The agent's error is raised as a `ProtocolError`, and an invalid event as a `DecodeError`.
        """
        if self._is_grpc:
            return self._binary_event(chunk)
        return self._events(self._parser.feed(chunk))

    def close(self) -> Iterator[StreamResponse]:
        """Yield what was left at the body's end. Half an event raises `CutStreamError`."""
        return self._events(self._parser.close())

    def _events(self, frames: Iterator[tuple[bytes, bytes]]) -> Iterator[StreamResponse]:
        for name, data in frames:
            if name == b"error":
                raise _error_bodies.from_body(data, 200)
            if name in _KEEP_ALIVES or data == _DONE:
                continue
            try:
                event = self._reader.try_fast_path(data, self._cls)
                if event is None:
                    event = self._parse_and_build(name, data)
            except DecodeError as error:
                self._reader.advise(error)
                raise
            if event is not None:
                yield event

    def _parse_and_build(self, name: bytes, data: bytes) -> StreamResponse | None:
        obj = self._reader.parse(data)
        if self._skips_newer and name != _sse.WHOLE_BODY and is_of_newer_kind(obj):
            log.warning("Skipped an event of an unknown kind: %s", quote(", ".join(obj)))
            return None
        is_final = self._reader.upgrades and _take_final(obj)
        event: StreamResponse = self._reader.build(obj, self._cls)
        self.saw_final |= is_final
        return event

    def _binary_event(self, data: bytes) -> Iterator[StreamResponse]:
        try:
            event = self._reader.from_binary(data, self._cls)
        except DecodeError:
            if not self._skips_newer:
                raise
            limit = self._reader.settings.max_bytes
            event = codec.from_binary(data, self._cls, validate=False, max_bytes=limit)
            if not _has_only_unknown_fields(event):
                raise
        if self._skips_newer and _has_only_unknown_fields(event):
            log.warning("Skipped an event of an unknown kind")
        else:
            yield event


def _wrapping_of(binding: Binding | None, request_id: RequestId) -> Wrapping:
    if binding is None:
        return EnvelopeOrBare(request_id)
    if binding == "JSONRPC":
        return Envelope(request_id)
    if binding in ("HTTP+JSON", "GRPC"):
        return BARE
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
