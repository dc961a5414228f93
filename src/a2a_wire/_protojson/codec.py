"""The codec's functions. Each tries a generated shortcut, then the wrapper."""

from typing import Any, Literal, TypedDict

from google.protobuf import message as protobuf

from a2a_wire_pb._checkers import CHECKERS
from a2a_wire_pb._readers import READERS
from a2a_wire_pb._writers import WRITERS

from .._leaves import base64
from .._leaves.style import Style
from .._schema.shapes import schema_name
from . import texts, wrapper
from .data import BigInts, require_big_ints
from .problems import DecodeError, EncodeError, Problem, problem_at, refusal
from .syntax import MAX_BYTES, JsonText, dump_json, parse_json, print_json
from .wrapper import M

Timespec = Literal["auto", "milliseconds"]

_AS_VALUES, _FOR_DUMPING = (
    {"auto": Style(False, encode), "milliseconds": Style(True, encode)}
    for encode in (base64.encode, base64.encode_for_json)
)

# The pure-Python backend lets the last two through.
_BINARY_ERRORS = (protobuf.DecodeError, UnicodeDecodeError, RecursionError)


class ReadOptions(TypedDict, total=False):
    """The options of `from_json`, which every reader takes."""

    validate: bool
    strict: bool
    big_ints: BigInts
    max_bytes: int


def from_json(
    data: JsonText,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
) -> M:
    """Read ProtoJSON without loss, or raise a `DecodeError` that lists every problem.

    Args:
        validate: Refuse missing required fields, unknown enum names and values out of bounds.
        strict: Refuse what is otherwise only a warning, such as an unknown field.
        big_ints: What becomes of an integer in data or metadata that a double would change.
        max_bytes: Refuse longer input before parsing it.
    """
    tree = parse_json(data, max_bytes, wrapper.find_problems, (cls, validate, strict, big_ints))
    return from_dict(tree, cls, validate=validate, strict=strict, big_ints=big_ints)


def from_dict(
    obj: Any,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
) -> M:
    """Like `from_json`, for JSON that is already parsed, so `max_bytes` has nothing to limit."""
    if big_ints != "refuse":
        require_big_ints(big_ints)
    try:
        return cls.FromString(READERS[cls](obj, strict))
    except Exception:  # however a shortcut stops, the wrapper has the last word
        pass
    return wrapper.parse(obj, cls, validate, strict, big_ints)


def from_binary(
    data: bytes | bytearray | memoryview,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
) -> M:
    """Like `from_json`, for protobuf's binary form, which keeps unknown fields.

    Its numbers are doubles already, so `big_ints` has nothing to convert.
    """
    if len(data) > max_bytes:
        raise refusal(texts.too_large(max_bytes))
    try:
        message = cls.FromString(data if type(data) is bytes else bytes(memoryview(data)))
    except _BINARY_ERRORS:
        hint = "; it looks like JSON" if data[:1] == b"{" else ""
        raise refusal(texts.NOT_BINARY + hint) from None
    if problems := message_problems(message, strict, validate):
        raise DecodeError(problems)
    return message


def to_dict(message: protobuf.Message, *, timespec: Timespec = "auto") -> dict[str, Any]:
    """The message's ProtoJSON as plain Python values."""
    return to_tree(message, timespec, _AS_VALUES)


def to_json(
    message: protobuf.Message, *, indent: int | None = None, timespec: Timespec = "auto"
) -> str:
    """Write canonical ProtoJSON, or raise `EncodeError` for what JSON cannot hold.

    `timespec="milliseconds"` truncates timestamps; "auto" keeps their precision.
    """
    if indent is None:
        return dump_json(to_tree(message, timespec)).decode()
    return print_json(to_tree(message, timespec), indent)


def to_tree(
    message: protobuf.Message, timespec: Timespec = "auto", styles: dict[str, Style] = _FOR_DUMPING
) -> dict[str, Any]:
    """By default, a tree that is only fit for `dump_json`."""
    if timespec not in styles:
        raise ValueError(f'timespec must be "auto" or "milliseconds", not {timespec!r}')
    try:
        write = WRITERS[type(message)]
        wire = message.SerializeToString(deterministic=True)
        return write(wire, 0, len(wire), styles[timespec])
    except Exception:
        pass
    return wrapper.to_tree(message, styles[timespec].millis)


def to_binary(message: protobuf.Message) -> bytes:
    """Write protobuf's binary form, with map entries in a fixed order."""
    wire = message.SerializeToString(deterministic=True)
    # protobuf writes deeper nesting than it reads. A level takes two bytes or more.
    if len(wire) > 200:
        _parse_own(wire, type(message))
    return wire


def convert(message: protobuf.Message, cls: type[M]) -> M:
    """Copy a message between our classes and those of the official SDK, either way."""
    source, target = schema_name(message.DESCRIPTOR), schema_name(cls.DESCRIPTOR)
    if source != target:
        raise TypeError(f"a {source} cannot be converted to a {target}")
    return _parse_own(message.SerializeToString(), cls)


def _parse_own(wire: bytes, cls: type[M]) -> M:
    try:
        return cls.FromString(wire)
    except _BINARY_ERRORS:
        raise EncodeError([problem_at((), texts.TOO_DEEP)]) from None


def check(
    data: JsonText | dict[str, Any] | protobuf.Message,
    cls: type[protobuf.Message] | None = None,
    *,
    validate: bool = True,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
) -> list[Problem]:
    """List the errors and warnings of a message, or of JSON that is meant to be a `cls`."""
    if isinstance(data, protobuf.Message):
        if cls is not None and not isinstance(data, cls):
            raise TypeError(f"the message is a {type(data).__name__}, not a {cls.__name__}")
        return message_problems(data, True, validate)
    if cls is None:
        raise TypeError("check needs the class that the JSON is meant to be, such as Task")
    require_big_ints(big_ints)
    settings = (cls, validate, True, big_ints)
    try:
        tree = (
            parse_json(data, max_bytes, wrapper.find_problems, settings)
            if isinstance(data, JsonText)
            else data
        )
    except DecodeError as error:
        return error.problems
    try:
        READERS[cls](tree, True)
    except Exception:
        return wrapper.find_problems(tree, *settings)
    return []


def message_problems(
    message: protobuf.Message, warnings: bool, validate: bool = True
) -> list[Problem]:
    try:
        check_wire = CHECKERS[type(message)]
        wire = message.SerializeToString()
        check_wire(wire, 0, len(wire), warnings)
    except Exception:
        return wrapper.find_message_problems(message, validate, warnings)
    return []
