"""From a stream's bytes to its events, for both JSON bindings."""

import logging
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from functools import partial
from typing import Any

from a2a_wire_pb import StreamResponse

from .._protojson.codec import ReadOptions, from_dict
from .._protojson.problems import DecodeError, quote, refusal
from .._protojson.syntax import MAX_BYTES, parse_json
from .._schema.shapes import shape_of
from . import _error_bodies, _sse

log = logging.getLogger("a2a_wire")

_KEEP_ALIVES = {b"ping", b"heartbeat", b"keepalive", b"keep-alive"}
_EVENT = shape_of(StreamResponse.DESCRIPTOR)
# Any of these marks a known event in the wrong wrapping, which must not pass for a newer kind.
_FAMILIAR_KEYS = {"kind", "jsonrpc", "result"} | {
    key
    for payload in _EVENT.fields
    for key, field in payload.shape.by_key.items()
    if field.required
}


def _is_of_newer_kind(obj: Any) -> bool:
    return (
        isinstance(obj, dict)
        and _FAMILIAR_KEYS.isdisjoint(obj)
        and all(field.value_in(obj) is None for field in _EVENT.fields)
        and any(isinstance(value, dict) for value in obj.values())
    )


def _has_content(name: bytes, data: bytes) -> bool:
    if name == b"error":
        raise _error_bodies.from_body(data, 200)
    if name == _sse.NOT_A_STREAM and b"}\n{" in data:
        raise refusal("this looks like JSON Lines, not SSE, whose lines start with data:")
    return name not in _KEEP_ALIVES


class EventReader:
    """`unwrap` takes a parsed event out of its envelope, or raises the error that it holds."""

    def __init__(
        self,
        unwrap: Callable[[Any], Any],
        options: ReadOptions,
        read: Callable[..., StreamResponse] = from_dict,
    ) -> None:
        self._unwrap = unwrap
        self._read = partial(read, **options) if options else read
        self._options = options
        self._validates = options.get("validate", True)
        self._max_bytes = options.get("max_bytes", MAX_BYTES)
        self._parser = _sse.Parser(self._max_bytes)

    def feed(self, chunk: bytes) -> Iterator[StreamResponse]:
        return self._events(self._parser.feed(chunk))

    def close(self) -> Iterator[StreamResponse]:
        return self._events(self._parser.close())

    def read(self, chunks: Iterable[bytes]) -> Iterator[StreamResponse]:
        for chunk in [chunks] if isinstance(chunks, (bytes, bytearray)) else chunks:
            yield from self.feed(bytes(chunk))
        yield from self.close()

    async def read_async(self, chunks: AsyncIterable[bytes]) -> AsyncIterator[StreamResponse]:
        async for chunk in chunks:
            for event in self.feed(bytes(chunk)):
                yield event
        for event in self.close():
            yield event

    def _events(self, frames: Iterator[tuple[bytes, bytes]]) -> Iterator[StreamResponse]:
        for name, data in frames:
            if name and not _has_content(name, data):
                continue
            try:
                tree = parse_json(data, self._max_bytes)
            except DecodeError as error:
                if data == b"[DONE]":  # a habit from other streaming APIs
                    continue
                raise _error_bodies.for_unparsed(error, data, self._max_bytes) from None
            obj = self._unwrap(tree)
            try:
                event = self._read(obj, StreamResponse)
                if self._validates or event.WhichOneof("payload") or not _is_of_newer_kind(obj):
                    yield event
                    continue
            except DecodeError:
                if (
                    name == _sse.NOT_A_STREAM
                    or self._options.get("strict")
                    or not _is_of_newer_kind(obj)
                ):
                    raise
            log.warning("Skipped an event of an unknown kind: %s", quote(", ".join(obj)))
