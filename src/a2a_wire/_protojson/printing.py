"""From a message to its JSON tree: `MessageToDict`, with A2A's forms and one fixed order.

Strings, booleans and enums need no conversion, and numbers are left to `json_format`. Where a
value has no JSON form, the problem is reported and a harmless value stands in, so that validation
can go on over the rest of the tree.
"""

import math
from typing import Any

from google.protobuf import json_format
from google.protobuf import message as protobuf
from google.protobuf.unknown_fields import UnknownFieldSet
from librt.strings import BytesWriter

from .._formats import base64, field_masks, numbers, times
from .._schema import kept, policy, type_urls
from .._schema.shapes import Field, Shape
from . import texts
from .kept import kept_members, unknown_field_list
from .problems import Findings, Reason, Steps
from .rules import OfNewerKind

# The pure-Python backend lets the last two through.
BINARY_ERRORS = (protobuf.DecodeError, UnicodeDecodeError, RecursionError)

_UNWRITABLE = {
    "timestamp": (texts.TIMESTAMP_RANGE, "1970-01-01T00:00:00Z"),
    "duration": (texts.BAD_DURATION, "0s"),
    "mask": (texts.BAD_FIELD_MASK, ""),
}


class Printer:
    """`unwritable` collects what JSON cannot hold, and `unknown` the fields the schema lacks."""

    def __init__(
        self, millis: bool, unwritable: Findings | None, unknown: Findings | None = None
    ) -> None:
        self._millis = millis
        self._unwritable = unwritable
        self._unknown = unknown
        self._depth = 0
        self.found_kept = False

    def whole(self, message: Any, shape: Shape, where: Steps) -> Any:
        """The JSON of a message of any kind."""
        kind = shape.kind
        if kind == "message":
            return self._message(message, shape, where)
        if kind == "struct":
            return self._struct(message, where, 1)
        if kind == "list":
            return self._list(message, where, 1)
        if kind == "value":
            return self._value(message, where, None, 0)
        if kind == "wrapper":
            if shape.fields[0].kind in ("int", "float"):
                return _tidy(json_format.MessageToDict(message))
            return self._element(message.value, shape.fields[0], where)
        if kind == "any":
            return self._any(message, shape, where)
        try:
            return field_masks.write(message.paths) if kind == "mask" else self._time(message, kind)
        except ValueError:
            reason, stand_in = _UNWRITABLE[kind]
            return self._refuse(where, reason, stand_in)

    def _refuse(self, where: Steps, reason: Reason, stand_in: Any) -> Any:
        if self._unwritable:
            self._unwritable.error(where, reason)
        return stand_in

    def _message(self, message: Any, shape: Shape, where: Steps) -> dict[str, Any]:
        if self._depth >= policy.MAX_MESSAGE_DEPTH:
            self._refuse(where, texts.MESSAGES_TOO_DEEP, None)
            return {}
        tree: dict[str, Any] = {}
        numeric = {}
        self._depth += 1
        for descriptor, value in message.ListFields():
            field = shape.by_number.get(descriptor.number)
            if field is None:
                self._refuse((*where, f"[{descriptor.full_name}]"), texts.EXTENSION_FIELD, None)
            elif field.is_one_string and type(value) is str:
                tree[field.json_name] = value
            elif field.kind in ("int", "float"):
                numeric[field.name] = value
            else:
                tree[field.json_name] = self._field(value, field, (*where, field.json_name))
        self._depth -= 1
        if numeric:
            tree |= _tidy(json_format.MessageToDict(type(message)(**numeric)))
        if numeric or shape.needs_arranging:
            tree = _arranged(tree, shape)
        if len(UnknownFieldSet(message)):
            return self._with_unknown(tree, message, shape, where)
        return tree

    def _with_unknown(
        self, tree: dict[str, Any], message: Any, shape: Shape, where: Steps
    ) -> dict[str, Any]:
        try:
            members = kept_members(message, shape)
        except ValueError:
            members = self._refuse(where, texts.BAD_KEPT, {})
        if members:
            self.found_kept = True
            tree = {key: value for key, value in tree.items() if key not in members} | members
        if not self._unknown:
            return tree
        others = {field.field_number for field in unknown_field_list(message)} - kept.TAGS.keys()
        for number in sorted(others):
            if field := shape.by_number.get(number):
                reason = texts.STRAY_ENTRY if field.map_key else texts.wrong_wire_type(shape)
                self._unknown.error((*where, field.json_name), reason)
            else:
                self._unknown.warn(where, texts.unknown_field_number(number, shape))
        return OfNewerKind(tree) if others else tree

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
            return self._message(value, field.shape, where)
        if field.holds_messages:
            return self.whole(value, field.shape, where)
        if field.kind == "enum":
            return None if field.takes_null else field.enum_names.get(value, value)
        if field.kind == "string" and isinstance(value, bytes):  # proto2 does not check its strings
            return self._refuse(where, texts.NOT_UTF8, "?")
        return base64.encode(value) if field.kind == "bytes" else value

    def _time(self, message: Any, kind: str) -> str:
        out = BytesWriter()
        if kind == "timestamp":
            times.write_timestamp(out, message.seconds, message.nanos, self._millis)
        else:
            times.write_duration(out, message.seconds, message.nanos)
        return out.getvalue().decode()

    def _any(self, message: Any, shape: Shape, where: Steps) -> Any:
        if not (message.type_url or message.value):
            return {}
        try:
            _, inner = type_urls.resolve(message.type_url, shape)
            content = inner.cls.FromString(message.value)
        except KeyError:
            return self._refuse(where, texts.UNKNOWN_TYPE, {})
        except BINARY_ERRORS:
            return self._refuse(where, texts.BAD_ANY, {})
        named = {"@type": type_urls.on_the_wire(message.type_url)}
        if self._depth + policy.LEVELS_OF_AN_ANY >= policy.MAX_MESSAGE_DEPTH:
            return self._refuse(where, texts.MESSAGES_TOO_DEEP, {})
        self._depth += policy.LEVELS_OF_AN_ANY
        if inner.kind == "message":
            tree = self._message(content, inner, where)
        else:
            tree = {"value": self.whole(content, inner, (*where, "value"))}
        self._depth -= policy.LEVELS_OF_AN_ANY
        # `named` comes twice: to stand first, and to overrule a kept member of that name.
        return named | tree | named

    def _struct(self, struct: Any, where: Steps, depth: int) -> Any:
        if depth > policy.MAX_DATA_DEPTH:
            return self._refuse(where, texts.TOO_DEEP, None)
        findings = self._unknown or self._unwritable
        if findings and len(UnknownFieldSet(struct)) and _has_stray_entry(struct):
            findings.error(where, texts.STRAY_ENTRY)
        fields = struct.fields
        return {key: self._value(fields[key], where, key, depth) for key in sorted(fields)}

    def _list(self, items: Any, where: Steps, depth: int) -> Any:
        if depth > policy.MAX_DATA_DEPTH:
            return self._refuse(where, texts.TOO_DEEP, None)
        return [self._value(item, where, at, depth) for at, item in enumerate(items.values)]

    def _value(self, value: Any, parent: Steps, step: str | int | None, depth: int) -> Any:
        """Most values never need their path, so it comes as the parent's and one more step."""
        kind = value.WhichOneof("kind")
        if kind == "string_value":
            return value.string_value
        if kind == "number_value" and math.isfinite(number := value.number_value):
            return numbers.as_written(number)
        if kind == "bool_value":
            return value.bool_value
        if kind is None or kind == "null_value":
            return None
        where = parent if step is None else (*parent, step)
        if kind == "struct_value":
            return self._struct(value.struct_value, where, depth + 1)
        if kind == "list_value":
            return self._list(value.list_value, where, depth + 1)
        return self._refuse(where, texts.NOT_FINITE, None)


def _has_stray_entry(struct: Any) -> bool:
    """`_transcoder/repairing.py` explains these. A Struct's entries are its field 1."""
    return any(
        f.field_number == 1 and isinstance(f.data, bytes) for f in unknown_field_list(struct)
    )


def _tidy(printed: Any) -> Any:
    """What `json_format` made of numbers, with whole floats as integers and sorted keys."""
    if isinstance(printed, dict):
        return {key: _tidy(printed[key]) for key in sorted(printed)}
    if isinstance(printed, list):
        return [_tidy(item) for item in printed]
    return numbers.as_written(printed) if isinstance(printed, float) else printed


def _arranged(tree: dict[str, Any], shape: Shape) -> dict[str, Any]:
    """The fields in the schema's order, with those that are written even when empty."""
    return {
        field.json_name: tree[field.json_name] if field.json_name in tree else field.empty_json()
        for field in shape.fields
        if field.json_name in tree or field.always_written
    }
