"""The wrapper around `json_format`. It defines the codec; the shortcuts only get there sooner."""

from typing import Any, TypeVar, cast

from google.protobuf import json_format
from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from .._leaves import base64, timestamps, values
from .._schema.shapes import LEAF_KINDS, Field, Shape, shape_of
from . import scalars, texts
from .data import BigInts
from .problems import DecodeError, EncodeError, Findings, Problem, Steps
from .rules import PLACEHOLDERS, Rules

M = TypeVar("M", bound=Message)


def shape_of_class(cls: Any) -> Shape:
    if not (isinstance(cls, type) and issubclass(cls, Message)):
        raise TypeError(f"expected a message or its class, such as Task, not {cls!r:.60}")
    return shape_of(cls.DESCRIPTOR)


def find_problems(
    obj: Any, cls: type[Message], validate: bool, warnings: bool, big_ints: BigInts
) -> list[Problem]:
    findings = Findings(warnings=warnings)
    with findings:
        Rules(findings, validate, big_ints).root(obj, shape_of_class(cls))
    return findings.problems


def parse(obj: Any, cls: type[M], validate: bool, strict: bool, big_ints: BigInts) -> M:
    shape = shape_of_class(cls)
    findings = Findings(warnings=strict)
    rules = Rules(findings, validate, big_ints)
    with findings:
        rest = rules.root(obj, shape)
    if findings.problems:
        raise DecodeError(findings.problems)
    message = json_format.ParseDict(rest, cls(), ignore_unknown_fields=True)
    for where, leaf in rules.set_aside:
        _place(message, shape, where, leaf)
    return message


def _place(message: Any, shape: Shape, where: Steps, leaf: Any) -> None:
    """Put what the rules set aside where `ParseDict` left room for it."""
    field = shape.by_key[cast(str, where[0])]
    holder = getattr(message, field.name)
    if field.is_single:
        below = where[1:]
        if field.kind == "bytes":
            setattr(message, field.name, leaf)
            return
    else:
        below = where[2:]
        slot = scalars.read_map_key(where[1], field.map_key) if field.map_key else where[1]
        if field.kind == "bytes":
            holder[slot] = leaf
            return
        holder = holder[slot]
    if below:
        _place(holder, field.shape, below, leaf)
    elif field.kind == "message":
        json_format.ParseDict(leaf, holder, ignore_unknown_fields=True)
    else:
        holder.SetInParent()
        holder.MergeFromString(leaf)


def to_tree(message: Message, millis: bool) -> dict[str, Any]:
    findings = Findings()
    with findings:
        tree = _Printer(millis, unwritable=findings).message(message, ())
    if findings.problems:
        raise EncodeError(findings.problems)
    return tree


def find_message_problems(message: Message, validate: bool, warnings: bool) -> list[Problem]:
    """The problems that the message's JSON would have, and what JSON could not hold."""
    findings = Findings(warnings=warnings)
    with findings:
        tree = _Printer(False, findings if validate else None, findings).message(message, ())
        Rules(findings, validate, "refuse").root(tree, shape_of_class(type(message)))
    return findings.problems


class _Printer:
    """`MessageToDict`, with A2A's leaves, its always-written fields and one fixed order."""

    def __init__(
        self, millis: bool, unwritable: Findings | None, unknown: Findings | None = None
    ) -> None:
        self._millis = millis
        self._refuse = unwritable.error if unwritable else lambda where, text: None
        self._unknown = unknown

    def message(self, message: Any, where: Steps) -> dict[str, Any]:
        shape = shape_of_class(type(message))
        if self._unknown:
            _report_unknown_fields(message, shape, where, self._unknown)
        tree, plain = {}, {}
        for descriptor, value in message.ListFields():
            field = shape.by_key[descriptor.name]
            if field.kind == "message" or field.kind in LEAF_KINDS:
                tree[field.json_name] = self._field(value, field, (*where, field.json_name))
            else:
                plain[field.name] = value
        try:
            tree |= json_format.MessageToDict(type(message)(**plain))
        except (json_format.Error, TypeError, ValueError) as error:
            self._refuse(where, f"has no JSON form: {error}")

        ordered = {}
        for field in shape.fields:
            if field.json_name in tree:
                value = tree[field.json_name]
                ordered[field.json_name] = dict(sorted(value.items())) if field.map_key else value
            elif field.always_written:
                ordered[field.json_name] = field.empty_json()
        return ordered

    def _field(self, value: Any, field: Field, where: Steps) -> Any:
        if field.is_single:
            return self._element(value, field, where)
        if field.is_list:
            return [self._element(item, field, (*where, at)) for at, item in enumerate(value)]
        keys = {key if isinstance(key, str) else str(key).lower(): key for key in value}
        return {
            name: self._element(value[keys[name]], field, (*where, name)) for name in sorted(keys)
        }

    def _element(self, value: Any, field: Field, where: Steps) -> Any:
        if field.kind == "message":
            return self.message(value, where)
        if field.kind == "bytes":
            return base64.encode(value)
        wire = value.SerializeToString(deterministic=True)
        try:
            if field.kind == "timestamp":
                return timestamps.wire_to_text(wire, self._millis)
            return values.FROM_WIRE[field.kind](wire, 0, len(wire))
        except values.UnwritableError as error:
            self._refuse((*where, *error.steps), texts.UNWRITABLE[error.cause])
        except ValueError:
            self._refuse(where, texts.TIMESTAMP_RANGE)
        return PLACEHOLDERS[field.kind]


def _report_unknown_fields(message: Any, shape: Shape, where: Steps, findings: Findings) -> None:
    known = {field.number: field for field in shape.fields}
    unknown = UnknownFieldSet(message)
    for number in sorted({unknown[at].field_number for at in range(len(unknown))}):
        if number in known:
            text = f"holds another type than the schema's; is this really a {shape.name}?"
            findings.error((*where, known[number].json_name), text)
        else:
            findings.warn(where, f"{shape.name} has no field number {number}")
