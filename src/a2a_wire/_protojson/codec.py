"""The codec's functions. Each tries the transcoder, and asks the wrapper if that gives up."""

import os
from typing import Any, Literal

from google.protobuf import message as protobuf

from .._formats.json_text import load_json
from .._schema.options import ReadOptions as ReadOptions
from .._schema.shapes import schema_name, shape_of
from .._transcoder import entry as transcoder
from .._transcoder.repairing import with_plain_entries
from .._transcoder.tables import table_of
from . import building, texts, wrapper
from .data import BigInts, DataRules, Simplify, require_big_ints
from .kept import unknown_of as unknown_of
from .limits import limit_binary_values
from .printing import BINARY_ERRORS
from .problems import DecodeError, EncodeError, Findings, Problem, problem_at, refusal
from .rules import Settings
from .syntax import MAX_BYTES, JsonText, as_utf8, dump_json, indented, parse_utf8
from .type_names import may_hold_any, rename_packed
from .wrapper import M, shape_of_class

Timespec = Literal["auto", "milliseconds"]

COMPILED = transcoder.SWITCH.is_on
ACCELERATED = COMPILED and os.environ.get("A2A_WIRE_ACCELERATOR") != "0"
transcoder.SWITCH.is_on = ACCELERATED

_SHALLOW_BYTES = 200  # protobuf reads 100 levels, and a level takes two bytes or more


def try_from_json(
    data: JsonText,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M | None:
    """The transcoder's message, or None if it gives up. It never looks for problems."""
    message: M | None = transcoder.read_json(
        data, cls, validate, strict, big_ints, max_bytes, keep_unknown
    )
    return message


def from_json(
    data: JsonText,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M:
    """Read ProtoJSON without loss, or raise a `DecodeError` that lists every problem.

    Args:
        validate: Refuse missing required fields, unknown enum names and values out of bounds.
        strict: Refuse what is otherwise only a warning, such as an unknown field.
        big_ints: What becomes of an integer in data or metadata that a double would change.
        max_bytes: Refuse longer input before parsing it.
        keep_unknown: Keep unknown members and enum names, for `to_json` and `unknown_of`.
    """
    message: M | None = transcoder.read_json(
        data, cls, validate, strict, big_ints, max_bytes, keep_unknown
    )
    if message is not None:
        return message
    settings = Settings(validate, big_ints, keep_unknown)
    text = as_utf8(data, max_bytes)
    if text is not data:  # the transcoder may take it now that it is plain UTF-8
        again: M | None = transcoder.read_json(
            text, cls, validate, strict, big_ints, max_bytes, keep_unknown
        )
        if again is not None:
            return again
    tree = _parse(text, cls, max_bytes, settings, strict)
    # The transcoder has given up, so an error is likely, and finding it is cheaper than building.
    if transcoder.SWITCH.is_on and (problems := wrapper.find_problems(tree, cls, settings, strict)):
        raise DecodeError(problems)
    return wrapper.parse(tree, cls, settings, strict)


def _parse(
    text: bytes, cls: type[protobuf.Message], max_bytes: int, settings: Settings, warnings: bool
) -> Any:
    return parse_utf8(
        text, max_bytes, lambda tree: wrapper.find_problems(tree, cls, settings, warnings)
    )


def from_dict(
    obj: Any,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M:
    """Like `from_json`, for JSON that is already parsed, so `max_bytes` has nothing to limit."""
    message: M | None = transcoder.read_tree(obj, cls, validate, strict, big_ints, keep_unknown)
    if message is not None:
        return message
    return wrapper.parse(obj, cls, Settings(validate, big_ints, keep_unknown), strict)


def from_binary(
    data: bytes | bytearray | memoryview,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M:
    """Like `from_json`, for protobuf's binary form.

    Its numbers are doubles already, so `big_ints` has nothing to convert. It always keeps unknown
    fields; with `keep_unknown`, one of them may be the content of a part or an event.
    """
    shape_of_class(cls)
    if len(data) > max_bytes:
        raise refusal(texts.too_large(max_bytes))
    wire = data if type(data) is bytes else bytes(memoryview(data))
    limit_binary_values(wire, cls, max_bytes)
    message = _from_wire(wire, cls)
    if transcoder.is_valid(message, validate, strict, keep_unknown):
        return message
    if repaired := with_plain_entries(wire, table_of(cls)):
        message = _from_wire(repaired, cls)
    if problems := message_problems(message, strict, validate, keep_unknown):
        raise DecodeError(problems)
    return message


def _from_wire(wire: bytes, cls: type[M]) -> M:
    try:
        message = cls.FromString(wire)
    except BINARY_ERRORS:
        raise refusal(texts.not_binary(wire)) from None
    if may_hold_any(shape := shape_of(cls.DESCRIPTOR)):
        rename_packed(message, shape, for_wire=False)
    return message


def to_dict(message: protobuf.Message, *, timespec: Timespec = "auto") -> dict[str, Any]:
    """The message's ProtoJSON as plain Python values."""
    text = transcoder.write_json(message, _is_millis(timespec))
    tree: dict[str, Any] = _to_tree(message, timespec) if text is None else load_json(text)
    return tree


def to_json(
    message: protobuf.Message, *, indent: int | None = None, timespec: Timespec = "auto"
) -> str:
    """Write canonical ProtoJSON, or raise `EncodeError` for what JSON cannot hold.

    `timespec="milliseconds"` truncates timestamps; "auto" keeps their precision.
    """
    if indent is None and timespec == "auto" and (text := transcoder.write_text(message)):
        return text  # the usual call, spared three more calls
    return indented(to_json_bytes(message, timespec), indent)


def to_json_bytes(message: protobuf.Message, timespec: Timespec = "auto") -> bytes:
    text = transcoder.write_json(message, timespec != "auto" and _is_millis(timespec))
    return text or dump_json(_to_tree(message, timespec))


def _to_tree(message: protobuf.Message, timespec: Timespec) -> Any:
    return wrapper.to_tree(message, shape_of_class(type(message)), _is_millis(timespec))


def _is_millis(timespec: Timespec) -> bool:
    if timespec not in ("auto", "milliseconds"):
        raise ValueError(f'timespec must be "auto" or "milliseconds", not {timespec!r}')
    return timespec == "milliseconds"


def to_binary(message: protobuf.Message) -> bytes:
    """Write protobuf's binary form, with map entries in a fixed order."""
    wire = message.SerializePartialToString(deterministic=True)
    shape = shape_of(message.DESCRIPTOR)
    if may_hold_any(shape):
        copy = _parse_own(wire, type(message))
        if rename_packed(copy, shape, for_wire=True):
            return copy.SerializePartialToString(deterministic=True)
    elif len(wire) > _SHALLOW_BYTES:
        _parse_own(wire, type(message))  # protobuf writes deeper nesting than it reads
    return wire


def convert(message: protobuf.Message, cls: type[M]) -> M:
    """Copy a message between our classes and those of the official SDK, either way."""
    source, target = schema_name(message.DESCRIPTOR), schema_name(cls.DESCRIPTOR)
    if source != target:
        raise TypeError(f"a {source} cannot be converted to a {target}")
    return _parse_own(message.SerializePartialToString(), cls)


def _parse_own(wire: bytes, cls: type[M]) -> M:
    try:
        return cls.FromString(wire)
    except BINARY_ERRORS:
        raise EncodeError([problem_at((), texts.TOO_DEEP_FOR_BINARY)]) from None


def check(
    data: JsonText | dict[str, Any] | protobuf.Message,
    cls: type[protobuf.Message] | None = None,
    *,
    validate: bool = True,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> list[Problem]:
    """List the errors and warnings of a message, or of JSON that is meant to be a `cls`."""
    if isinstance(data, protobuf.Message):
        if cls is not None and not isinstance(data, cls):
            raise TypeError(f"the message is a {type(data).__name__}, not a {cls.__name__}")
        return message_problems(data, True, validate, keep_unknown)
    if cls is None:
        raise TypeError("check needs the class that the JSON is meant to be, such as Task")
    settings = Settings(validate, big_ints, keep_unknown)
    if not isinstance(data, JsonText):
        if transcoder.read_tree(data, cls, validate, True, big_ints, keep_unknown) is not None:
            return []
        return wrapper.find_problems(data, cls, settings, True)
    try:
        text = as_utf8(data, max_bytes)
        read = transcoder.read_json(text, cls, validate, True, big_ints, max_bytes, keep_unknown)
        if read is not None:
            return []
        tree = _parse(text, cls, max_bytes, settings, True)
    except DecodeError as error:
        return error.problems
    return wrapper.find_problems(tree, cls, settings, True)


def message_problems(
    message: protobuf.Message, warnings: bool, validate: bool = True, keep_unknown: bool = False
) -> list[Problem]:
    if transcoder.is_valid(message, validate, warnings, keep_unknown):
        return []
    return wrapper.find_message_problems(message, validate, warnings, keep_unknown)


def fill_data(target: Any, value: Any, big_ints: BigInts, simplify: Simplify) -> None:
    """Set an empty `data` or `metadata` field from a user's value, or raise `EncodeError`."""
    if transcoder.fill_data(target, value, big_ints):
        return
    require_big_ints(big_ints)
    shape = shape_of(target.DESCRIPTOR)
    where = ("metadata" if shape.kind == "struct" else "data",)
    with Findings() as findings:
        value = DataRules(findings, big_ints, simplify).plain(value, shape.kind, where)
    if findings.problems:
        raise EncodeError(findings.problems)
    if not transcoder.fill_data(target, value, big_ints):
        building.fill(target, shape, value)


def read_data(source: Any, *where: str) -> Any:
    """`to_dict`, for data whose problems have paths that start with `where`."""
    if text := transcoder.write_data(source):
        return load_json(text)
    return wrapper.to_tree(source, shape_of(source.DESCRIPTOR), False, where)
