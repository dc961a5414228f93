"""Streams in either version."""

from collections.abc import Iterable, Iterator

from a2a_wire_pb import StreamResponse

from .._protojson.data import BigInts
from .._protojson.syntax import MAX_BYTES
from ..bindings._stream_reader import StreamReader, read_all


def read_stream(
    byte_chunks: Iterable[bytes],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> Iterator[StreamResponse]:
    """Yield the events of a stream in v0.3 or v1.0, with or without JSON-RPC envelopes."""
    reader = StreamReader(
        allow_v03=True,
        validate=validate,
        strict=strict,
        big_ints=big_ints,
        max_bytes=max_bytes,
        keep_unknown=keep_unknown,
    )
    return read_all(reader, byte_chunks)
