"""Reading and writing single messages in the JSON-RPC dialect of A2A v0.3.

The JSON is translated, and your code sees only v1.0's classes. The client and the server do this
by themselves.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from . import _translation
from ._codec.protojson import codec
from ._codec.protojson.codec import Timespec
from ._codec.protojson.problems import DecodeError, Problem
from ._codec.protojson.syntax import JsonText, parse_json, print_json
from ._codec.schema.options import ReadOptions, Unpack, settings_of
from ._codec.schema.shapes import M
from ._v03 import downgrade, upgrade, upgrader_for

__all__ = ["check", "from_dict", "from_json", "read_stream", "to_dict", "to_json"]


def from_json(data: JsonText, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """Read v0.3 or v1.0 JSON as a `cls`, or raise a `DecodeError` that lists every problem.

    The problems' paths point into the input as it was sent. The options are those of
    `a2a_wire.from_json`, and `strict` also refuses whatever translation would drop.
    """
    return _translation.read_json(data, cls, upgrader_for(cls), options)


def from_dict(obj: Any, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """Like `from_json`, for JSON that is already parsed. It does not change `obj`."""
    return codec.from_dict(upgrade(obj, cls, options), cls, **options)


def check(
    data: JsonText | dict[str, Any] | list[Any], cls: type[Message], **options: Unpack[ReadOptions]
) -> list[Problem]:
    """List the errors and warnings of v0.3 or v1.0 JSON, as text or parsed, without raising.

    Whatever translation would drop is a warning, with the code `dropped`.
    """
    limit = settings_of(options).max_bytes

    def problems_in(obj: Any) -> list[Problem]:
        return _translation.find_problems(obj, cls, upgrader_for(cls), options)

    try:
        obj = parse_json(data, limit, problems_in) if isinstance(data, JsonText) else data
    except DecodeError as error:
        return error.problems
    return problems_in(obj)


def read_stream(
    byte_chunks: Iterable[bytes], **options: Unpack[ReadOptions]
) -> Iterator[StreamResponse]:
    """Yield the events of a recorded stream in v0.3 or v1.0, with or without JSON-RPC envelopes.

    The bytes may be SSE, JSON Lines or one JSON value, in chunks of any size. An error in the
    stream is raised as a `ProtocolError`, and an invalid event as a `DecodeError`.
    """
    from .bindings._stream_reader import StreamReader, read_all  # slow to import

    return read_all(StreamReader(allow_v03=True, **options), byte_chunks)


def to_json(message: Message, *, indent: int | None = None, timespec: Timespec = "auto") -> str:
    """Write v0.3 JSON. Content that v0.3 cannot express raises `EncodeError` with its path.

    The options are those of `a2a_wire.to_json`.
    """
    return print_json(to_dict(message, timespec=timespec), indent)


def to_dict(message: Message, *, timespec: Timespec = "auto") -> Any:
    """Like `to_json`, as plain Python values. A page of webhooks is a list, and `Empty` is None."""
    return downgrade(message, timespec)
