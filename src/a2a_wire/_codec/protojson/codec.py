"""The codec's functions. Each tries the transcoder, which is only an accelerator.

If that gives up or is off, the rules judge the input, and the wrapper converts what they pass.
"""

import os
from typing import Any, Literal, overload

from google.protobuf import message as protobuf
from google.protobuf.struct_pb2 import ListValue, Struct, Value

from ..schema import kept, policy
from ..schema.options import BigInts, ReadOptions, Settings, Unpack, settings_of
from ..schema.shapes import M, schema_name, shape_of, shape_of_class
from ..schema.type_urls import BINARY_ERRORS
from ..transcoder import binary_input
from ..transcoder import entry as transcoder
from ..transcoder.tables import table_of
from . import texts, wrapper
from .data import Simplify, simplified
from .message_rules import find_message_problems, require_writable
from .problems import DecodeError, EncodeError, Findings, Problem, Steps, problem_at, refusal
from .rules import Rules, find_problems
from .syntax import JsonText, as_utf8, dump_json, indented, parse_utf8

Timespec = Literal["auto", "milliseconds"]
"""How timestamps are written: "auto" keeps their precision, and "milliseconds" cuts them."""

COMPILED = transcoder.SWITCH.is_on
ACCELERATED = COMPILED and os.environ.get("A2A_WIRE_ACCELERATOR") != "0"
transcoder.SWITCH.is_on = ACCELERATED

_SHALLOW_BYTES = 200  # protobuf reads 100 levels, and a level takes two bytes or more


def try_from_json(data: JsonText, cls: type[M], **options: Unpack[ReadOptions]) -> M | None:
    """The transcoder's message, or None if it gives up. It never looks for problems."""
    message: M | None = transcoder.read_json(data, cls, options)
    return message


def from_json(data: JsonText, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """Read ProtoJSON into a new `cls`, or raise a `DecodeError` that lists every problem.

    `data` is a `str`, or bytes in UTF-8, UTF-16 or UTF-32. `cls` is any message class: A2A's,
    yours, or one such as `Struct`. No value is changed, and only unknown fields are dropped.

    - `validate=False` accepts an incomplete message, such as one that lacks a required field.
    - `strict=True` also refuses what is only a warning, such as an unknown field.
    - `keep_unknown=True` keeps unknown fields and enum names, which `to_json` writes again.
    - `big_ints="string"` or `"round"` converts an integer in data that a double would change.
    - `max_bytes` refuses longer input. The default is 64 MiB.
    """
    message: M | None = transcoder.read_json(data, cls, options)
    if message is not None:
        return message
    settings = settings_of(options)
    text = as_utf8(data, settings.max_bytes)
    if text is not data:  # the transcoder may take it now that it is plain UTF-8
        message = try_from_json(text, cls, **options)
    return _from_tree(_parse(text, cls, settings), cls, settings) if message is None else message


def _parse(text: bytes, cls: type[protobuf.Message], settings: Settings) -> Any:
    shape = shape_of_class(cls)
    return parse_utf8(text, settings.max_bytes, lambda tree: find_problems(tree, shape, settings))


def _from_tree(obj: Any, cls: type[M], settings: Settings) -> M:
    if problems := find_problems(obj, shape_of_class(cls), settings):
        raise DecodeError(problems)
    message = cls()
    wrapper.parse(obj, message, settings)
    return message


def from_dict(obj: Any, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """Read ProtoJSON that is already parsed into dicts, lists and scalars.

    It takes the options of `from_json`, though `max_bytes` has no effect, and raises `DecodeError`
    in the same way. `obj` is not changed.
    """
    message: M | None = transcoder.read_tree(obj, cls, options)
    return _from_tree(obj, cls, settings_of(options)) if message is None else message


def fill_data(target: Struct | Value, value: Any, big_ints: BigInts, simplify: Simplify) -> None:
    """Set an empty `data` or `metadata` field from a user's value, or raise `EncodeError`."""
    if transcoder.fill_data(target, value, big_ints):
        return
    settings = settings_of({"big_ints": big_ints})
    shape = shape_of(target.DESCRIPTOR)
    where = ("metadata" if shape.kind == "struct" else "data",)
    with Findings() as findings:
        value = simplified(value, simplify, findings, where)
        if not findings.problems and transcoder.fill_data(target, value, big_ints):
            return
        Rules(findings, settings).whole(value, shape, where)
    if findings.problems:
        raise EncodeError(findings.problems)
    wrapper.parse(value, target, settings)


def from_binary(
    data: bytes | bytearray | memoryview, cls: type[M], **options: Unpack[ReadOptions]
) -> M:
    """Read protobuf's binary form into a new `cls`, or raise a `DecodeError`.

    Unlike `cls.FromString`, it validates the message and limits its size. It takes the options of
    `from_json`, though `big_ints` has no effect. Unknown fields are always kept. With
    `keep_unknown=True`, one of them also counts as the content of a part or an event.
    """
    shape_of_class(cls)
    settings = settings_of(options)
    if len(data) > settings.max_bytes:
        raise refusal(texts.too_large(settings.max_bytes))
    wire = data if type(data) is bytes else bytes(memoryview(data))
    if len(wire) > policy.LEAST_VALUE_LIMIT:  # a packed number can be one byte
        _limit_values(wire, cls, settings.max_bytes)
    message = _from_wire(wire, cls)
    if transcoder.is_valid(message, settings.validate, settings.strict, settings.keep_unknown):
        return message
    if repaired := binary_input.with_plain_entries(wire, table_of(cls)):
        message = _from_wire(repaired, cls)
    if problems := message_problems(
        message, settings.strict, settings.validate, settings.keep_unknown
    ):
        raise DecodeError(problems)
    return message


def _limit_values(wire: bytes, cls: type[protobuf.Message], max_bytes: int) -> None:
    limit, surcharge = policy.value_limit(max_bytes), policy.value_surcharge(max_bytes)
    try:
        count = binary_input.count_values(wire, table_of(cls), limit, surcharge)
    except (ValueError, IndexError, protobuf.DecodeError):
        raise refusal(texts.not_binary(wire)) from None
    if count > limit:
        raise refusal(texts.too_many_values(limit))


def _from_wire(wire: bytes, cls: type[M]) -> M:
    try:
        return cls.FromString(wire)
    except BINARY_ERRORS:
        raise refusal(texts.not_binary(wire)) from None


@overload
def to_dict(message: Value | ListValue, *, timespec: Timespec = "auto") -> Any: ...
@overload
def to_dict(message: protobuf.Message, *, timespec: Timespec = "auto") -> dict[str, Any]: ...
def to_dict(message: protobuf.Message, *, timespec: Timespec = "auto") -> Any:
    """The message's ProtoJSON as dicts, lists and scalars, as `to_json` would write it.

    Pass a `data` or `metadata` field to get its value as plain Python. It raises `EncodeError` for
    what JSON cannot hold, such as NaN in data.
    """
    tree = transcoder.write_tree(message, timespec != "auto" and _is_millis(timespec))
    return _to_tree(message, timespec) if tree is None else tree


def read_data(source: Struct | ListValue | Value, *where: str) -> Any:
    """`to_dict`, for data whose problems have paths that start with `where`."""
    tree = transcoder.write_tree(source, False)
    return _to_tree(source, "auto", where) if tree is None else tree


def to_json(
    message: protobuf.Message, *, indent: int | None = None, timespec: Timespec = "auto"
) -> str:
    """Write a message as ProtoJSON. Equal messages give the same text in every process.

    The text is compact, unless `indent` gives a number of spaces. `timespec="milliseconds"` cuts
    timestamps to three fraction digits. It raises `EncodeError` for what JSON cannot hold, such as
    NaN in data. It does not validate the message; `check` does that.
    """
    if indent is None and timespec == "auto" and (text := transcoder.write_text(message)):
        return text  # a shortcut for the usual call, which saves three function calls
    return indented(to_json_bytes(message, timespec), indent)


def to_json_bytes(message: protobuf.Message, timespec: Timespec = "auto") -> bytes:
    text = transcoder.write_json(message, timespec != "auto" and _is_millis(timespec))
    return text or dump_json(_to_tree(message, timespec))


def _to_tree(message: protobuf.Message, timespec: Timespec, where: Steps = ()) -> Any:
    shape_of_class(type(message))
    require_writable(message, where)
    return wrapper.to_tree(message, _is_millis(timespec))


def _is_millis(timespec: Timespec) -> bool:
    if timespec not in ("auto", "milliseconds"):
        raise ValueError(f'timespec must be "auto" or "milliseconds", not {timespec!r}')
    return timespec == "milliseconds"


def to_binary(message: protobuf.Message) -> bytes:
    """Write protobuf's binary form, with map entries in a fixed order and unknown fields kept.

    It raises `EncodeError` if the message is nested too deeply for protobuf to read it back.
    """
    wire = message.SerializePartialToString(deterministic=True)
    if len(wire) > _SHALLOW_BYTES:
        _parse_own(wire, type(message))  # protobuf writes deeper nesting than it reads
    return wire


def convert(message: protobuf.Message, cls: type[M]) -> M:
    """Copy one of our messages into the official SDK's class, or one of theirs into ours.

    `convert(task, a2a.types.Task)` is an example. A `cls` of another type raises `TypeError`.
    """
    source, target = schema_name(message.DESCRIPTOR), schema_name(cls.DESCRIPTOR)
    if source != target:
        raise TypeError(f"a {source} cannot be converted to a {target}")
    return _parse_own(message.SerializePartialToString(), cls)


def _parse_own(wire: bytes, cls: type[M]) -> M:
    try:
        return cls.FromString(wire)
    except BINARY_ERRORS:
        raise EncodeError([problem_at((), texts.TOO_DEEP_FOR_BINARY)]) from None


def unknown_of(message: protobuf.Message) -> dict[str, Any]:
    """The unknown fields that `keep_unknown=True` kept on this message, as a dict of JSON values.

    An enum field whose value has an unknown name is among them. Those of nested messages are not,
    so call it on each of those. Changing the dict does not change the message.
    """
    try:
        return kept.members_of(message, shape_of(message.DESCRIPTOR))
    except ValueError:
        raise EncodeError([problem_at((), texts.BAD_KEPT)]) from None


def check(
    data: JsonText | dict[str, Any] | protobuf.Message,
    cls: type[protobuf.Message] | None = None,
    **options: Unpack[ReadOptions],
) -> list[Problem]:
    """List the errors and warnings of a message, or of JSON text or a dict that should be a `cls`.

    An empty list means that there are none. Bad input raises nothing. It takes the options of
    `from_json`, but always lists warnings, so `strict` has no effect.
    """
    options["strict"] = True
    settings = settings_of(options)
    if isinstance(data, protobuf.Message):
        if cls is not None and shape_of_class(cls).name != schema_name(data.DESCRIPTOR):
            raise TypeError(f"the message is a {type(data).__name__}, not a {cls.__name__}")
        return message_problems(data, True, settings.validate, settings.keep_unknown)
    if cls is None:
        raise TypeError("check needs the class that the JSON is meant to be, such as Task")
    if not isinstance(data, JsonText):
        if transcoder.read_tree(data, cls, options) is not None:
            return []
        return find_problems(data, shape_of_class(cls), settings)
    try:
        text = as_utf8(data, settings.max_bytes)
        if transcoder.read_json(text, cls, options) is not None:
            return []
        return find_problems(_parse(text, cls, settings), shape_of_class(cls), settings)
    except DecodeError as error:
        return error.problems


def message_problems(
    message: protobuf.Message, warnings: bool, validate: bool = True, keep_unknown: bool = False
) -> list[Problem]:
    if transcoder.is_valid(message, validate, warnings, keep_unknown):
        return []
    shape_of_class(type(message))
    return find_message_problems(message, Settings(validate, warnings, keep_unknown=keep_unknown))


def errors_in(message: protobuf.Message) -> list[Problem]:
    """The errors that forbid sending a message. It may hold kept fields of a newer schema."""
    return message_problems(message, warnings=False, keep_unknown=True)


def require_valid(message: protobuf.Message) -> None:
    if problems := errors_in(message):
        raise EncodeError(problems)
