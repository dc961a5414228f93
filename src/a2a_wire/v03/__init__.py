"""The JSON-RPC dialect of A2A v0.3, translated as JSON in front of the one codec."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from google.protobuf.message import Message

from a2a_wire_pb import StreamResponse

from .. import _translation
from .._codec.protojson import codec
from .._codec.protojson.codec import Timespec
from .._codec.protojson.problems import DecodeError, EncodeError, Findings, Problem
from .._codec.protojson.syntax import JsonText, parse_json, print_json
from .._codec.schema.options import ReadOptions, Unpack, settings_of
from .._codec.schema.shapes import M, shape_of_class
from ..cards import _downgrade as _downgrade_cards
from ..cards import _upgrade as _upgrade_cards
from . import _downgrade, _upgrade

__all__ = ["check", "from_dict", "from_json", "read_stream", "to_dict", "to_json"]

_UPGRADES = _upgrade.BY_TYPE | _upgrade_cards.BY_TYPE
_DOWNGRADES = _downgrade.BY_TYPE | _downgrade_cards.BY_TYPE


def from_json(data: JsonText, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """Read v0.3 or v1.0 JSON as a v1.0 message, or raise a `DecodeError` with every problem.

    Their paths point into the input as it was sent. `strict` refuses what translation would drop.
    """
    return _translation.read_json(data, cls, _translator(_UPGRADES, cls), options)


def from_dict(obj: Any, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """`from_json` for JSON that is already parsed."""
    return codec.from_dict(upgrade(obj, cls, options), cls, **options)


def check(
    data: JsonText | dict[str, Any] | list[Any], cls: type[Message], **options: Unpack[ReadOptions]
) -> list[Problem]:
    """List the errors and warnings of v0.3 or v1.0 JSON. What translation drops is a warning."""
    limit = settings_of(options).max_bytes

    def problems_in(obj: Any) -> list[Problem]:
        return _translation.find_problems(obj, cls, _translator(_UPGRADES, cls), options)

    try:
        obj = parse_json(data, limit, problems_in) if isinstance(data, JsonText) else data
    except DecodeError as error:
        return error.problems
    return problems_in(obj)


def read_stream(
    byte_chunks: Iterable[bytes], **options: Unpack[ReadOptions]
) -> Iterator[StreamResponse]:
    """Yield the events of a stream in v0.3 or v1.0, with or without JSON-RPC envelopes."""
    # The bindings are built on this package, so they are imported only once both are there.
    from ..bindings._stream_reader import StreamReader, read_all

    return read_all(StreamReader(allow_v03=True, **options), byte_chunks)


def upgrade(
    obj: Any,
    cls: type[Message],
    options: ReadOptions,
    on_warnings: Callable[[list[Problem]], None] | None = None,
) -> Any:
    """The JSON as v1.0, for those who build the message themselves."""
    return _translation.upgrade(obj, cls, _translator(_UPGRADES, cls), options, on_warnings)


def to_json(message: Message, *, indent: int | None = None, timespec: Timespec = "auto") -> str:
    """Write v0.3 JSON. Content that v0.3 cannot express raises `EncodeError` with its path."""
    return print_json(to_dict(message, timespec=timespec), indent)


def to_dict(message: Message, *, timespec: Timespec = "auto") -> Any:
    """`to_json` as plain Python values. A list of webhooks is a list, and `Empty` is None."""
    return _write(message, timespec, exact=True)


def to_answer(message: Message) -> Any:
    """`to_dict` for a server, whose caller should not lose a whole answer over a part's label."""
    return _write(message, "auto", exact=False)


def _write(message: Message, timespec: Timespec, exact: bool) -> Any:
    obj = codec.to_dict(message, timespec=timespec)
    with Findings(warnings=exact) as findings:
        obj = _translator(_DOWNGRADES, type(message))(obj, (), findings)
    if findings.problems:
        raise EncodeError(problem._replace(severity="error") for problem in findings.problems)
    return obj


def _translator(
    by_type: dict[str, _translation.Translate], cls: type[Message]
) -> _translation.Translate:
    return by_type.get(shape_of_class(cls).name, _translation.unchanged)
