"""Streams in either version."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from a2a_wire_pb import StreamResponse

from .._protojson.codec import ReadOptions
from .._v03.codec import from_dict
from ..bindings import _bodies, _envelopes
from ..bindings._streams import EventReader

if TYPE_CHECKING:
    from typing_extensions import Unpack


def read_stream(
    byte_chunks: Iterable[bytes], **options: Unpack[ReadOptions]
) -> Iterator[StreamResponse]:
    """Yield the events of an SSE body in v0.3 or v1.0, with or without JSON-RPC envelopes."""
    return EventReader(_unwrap_either, options, from_dict).read(byte_chunks)


def _unwrap_either(obj: Any) -> Any:
    if isinstance(obj, dict) and "jsonrpc" in obj:
        return _envelopes.result_of(_envelopes.ANY_ID, obj)
    return _bodies.unless_error(obj)
