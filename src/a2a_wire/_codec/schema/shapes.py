"""One table for each message, its `Shape`: what the descriptor says, and what the policy adds.

The rules, the wrapper, the transcoder and `json_schema` only read these tables.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, Literal, TypeVar

from google.api import field_behavior_pb2
from google.protobuf import runtime_version
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from ..formats.field_masks import snake_case
from ..formats.numbers import is_number_text, to_integer
from . import policy

# The first line is for scalars. The kinds after "message" are the well-known types, each of which
# has a JSON form of its own.
Kind = Literal[
    "string", "bool", "bytes", "int", "float", "enum",
    "message", "struct", "value", "list", "timestamp", "duration", "mask", "wrapper", "any",
]  # fmt: skip

M = TypeVar("M", bound=Message)

DATA_KINDS = frozenset({"struct", "value", "list"})
_PROTOBUF = (runtime_version.MAJOR, runtime_version.MINOR)

_WELL_KNOWN: dict[str, Kind] = {
    "google.protobuf.Struct": "struct",
    "google.protobuf.Value": "value",
    "google.protobuf.ListValue": "list",
    "google.protobuf.Timestamp": "timestamp",
    "google.protobuf.Duration": "duration",
    "google.protobuf.FieldMask": "mask",
    "google.protobuf.Any": "any",
}
_SCALARS: dict[int, Kind] = {
    FieldDescriptor.TYPE_STRING: "string",
    FieldDescriptor.TYPE_BOOL: "bool",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_FLOAT: "float",
    FieldDescriptor.TYPE_DOUBLE: "float",
    FieldDescriptor.TYPE_ENUM: "enum",
}
_INT_RANGES = {
    FieldDescriptor.CPPTYPE_INT32: (-(2**31), 2**31 - 1),
    FieldDescriptor.CPPTYPE_UINT32: (0, 2**32 - 1),
    FieldDescriptor.CPPTYPE_INT64: (-(2**63), 2**63 - 1),
    FieldDescriptor.CPPTYPE_UINT64: (0, 2**64 - 1),
    FieldDescriptor.CPPTYPE_ENUM: (-(2**31), 2**31 - 1),
}


def _a2a_name(descriptor: Any) -> str:
    """A message's or enum's name if it is A2A's, be it our class or the official SDK's."""
    if descriptor.file.package.removeprefix(policy.OWN_PREFIX) != policy.PACKAGE:
        return ""
    return str(descriptor.full_name).removeprefix(f"{descriptor.file.package}.")


def schema_name(descriptor: Any) -> str:
    """A message's or enum's name inside the A2A package, or its full name if it is from outside."""
    return _a2a_name(descriptor) or str(descriptor.full_name)


def is_full_name(text: str) -> bool:
    """Whether a pool may be asked for this name. It would misread a NUL, or fail on a surrogate."""
    return text.isascii() and text.replace(".", "_").isidentifier()


def _message_kind(descriptor: Any) -> Kind:
    if descriptor.file.name == "google/protobuf/wrappers.proto":
        return "wrapper"
    return _WELL_KNOWN.get(descriptor.full_name, "message")


def _json_name(enum_value: Any) -> str:
    """The latest editions let a proto give an enum's value a name of its own in JSON."""
    for option, setting in enum_value.GetOptions().ListFields():
        if option.full_name == "pb.enumvalue.json":
            return str(setting.string)
    return str(enum_value.name)


def _has_label(descriptor: Any, label: Literal["repeated", "required"]) -> bool:
    # `is_repeated` and `is_required` came in protobuf 6.31, and `label` went in 7.
    if hasattr(descriptor, f"is_{label}"):
        return bool(getattr(descriptor, f"is_{label}"))
    return bool(descriptor.label == getattr(descriptor, f"LABEL_{label.upper()}"))


class Field:
    """One field. For a list or a map, `kind` and `element` describe the values."""

    def __init__(self, descriptor: Any, owner: str) -> None:
        self.extension = descriptor if descriptor.is_extension else None
        self.name: str = descriptor.name
        self.json_name = f"[{descriptor.full_name}]" if self.extension else descriptor.json_name
        self.number: int = descriptor.number
        self.has_presence: bool = descriptor.has_presence

        entry = descriptor.message_type
        is_map = entry is not None and entry.GetOptions().map_entry
        self.map_key = Field(entry.fields_by_name["key"], "") if is_map else None
        self.is_list = _has_label(descriptor, "repeated") and not is_map
        self.is_single = not (is_map or self.is_list)
        self.element: Any = entry.fields_by_name["value"] if is_map else descriptor
        self.holds_messages = self.element.message_type is not None
        self.kind: Kind = (
            _message_kind(self.element.message_type)
            if self.holds_messages
            else _SCALARS.get(self.element.type, "int")
        )
        self.needs_newer_protobuf = bool(self.extension) and self.is_list and _PROTOBUF < (6, 33)
        self.is_one_string = self.is_single and self.kind == "string"
        self.is_double: bool = self.element.type == FieldDescriptor.TYPE_DOUBLE
        self.int_range = _INT_RANGES.get(self.element.cpp_type, (0, 0))
        self.is_quoted = self.int_range[1] > 2**32  # JavaScript would round a 64-bit integer

        enum = self.element.enum_type
        self.enum_name = schema_name(enum) if enum else ""
        values = list(enum.values) if enum else []
        self.enum_numbers: dict[str, int] = {
            name: value.number for value in values for name in (value.name, _json_name(value))
        }
        # Of two names for one number, the first is written.
        self.enum_names = {value.number: _json_name(value) for value in reversed(values)}
        self.v03_enum_names = policy.V03_ENUMS.get(_a2a_name(enum), {}) if enum else {}
        self.is_closed_enum = bool(enum and enum.is_closed)  # proto2's hold no other number
        self.takes_null = self.kind == "value" or self.enum_name == "google.protobuf.NullValue"

        # `optional` is compiled into a oneof of one field, which excludes nothing.
        oneof = descriptor.containing_oneof
        self.oneof: str = oneof.name if oneof and len(oneof.fields) > 1 else ""

        behaviors = descriptor.GetOptions().Extensions[field_behavior_pb2.field_behavior]
        is_required_in_proto2 = _has_label(descriptor, "required")
        self.required = field_behavior_pb2.REQUIRED in behaviors or is_required_in_proto2
        self.may_be_missing = (owner, self.name) == policy.MAY_BE_MISSING
        self.warn_if_empty = self.required and self.name in policy.WARN_IF_EMPTY.get(owner, ())
        may_be_empty = self.warn_if_empty or (
            self.required and self.name in policy.MAY_BE_EMPTY.get(owner, ())
        )
        self.must_be_set = self.required and not (may_be_empty or self.may_be_missing)
        # Zero and false are answers, though protobuf cannot tell them from no answer.
        zero_is_answer = self.kind in ("int", "float", "bool") or (
            self.kind == "enum"
            and not self.enum_names.get(0, "").upper().endswith(policy.NO_ANSWER_ENDINGS)
        )
        needs_zero = self.required and self.is_single and zero_is_answer
        self.is_set_by_key = self.has_presence or needs_zero
        self.always_written = may_be_empty or (needs_zero and not self.has_presence)
        self.bounds = policy.BOUNDS.get((owner, self.name))
        self.lenient = (owner, self.name) == policy.LENIENT_FIELD
        self.holds_chunk = (owner, self.name) == policy.CHUNK_FIELD
        self.marks_chunk = owner == policy.CHUNK_FIELD[0] and self.name in policy.CHUNK_FLAGS
        self.empty_in_chunk = (owner, self.name) == policy.EMPTY_IN_CHUNK

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.element.message_type)

    def held_in(self, message: Any) -> Any:
        return message.Extensions[self.extension] if self.extension else getattr(message, self.name)

    def empty_json(self) -> Any:
        """What stands for this field in JSON when it has to be written empty."""
        if self.is_list:
            return []
        if self.map_key or self.holds_messages:
            return {}
        if self.kind in ("int", "float"):
            return "0" if self.is_quoted else 0
        if self.kind == "enum":
            return None if self.takes_null else self.enum_names[0]
        return self.element.default_value

    def elements(self, held: Any) -> Iterable[tuple[tuple[str | int, ...], Any]]:
        """Each value that a message holds in this field, with the steps to it in JSON."""
        if self.is_single:
            return [((), held)]
        if self.is_list:
            return (((at,), item) for at, item in enumerate(held))
        keys = {key if isinstance(key, str) else str(key).lower(): key for key in held}
        return (((name,), held[keys[name]]) for name in sorted(keys))

    def value_in(self, obj: dict[Any, Any]) -> Any:
        """This field's value in a JSON object, under either of its names."""
        value = obj.get(self.json_name)
        return obj.get(self.name) if value is None else value

    def is_newer_name(self, value: Any) -> bool:
        """Whether a JSON value may name a member that a later schema adds to this field's enum."""
        return (
            self.kind == "enum"
            and isinstance(value, str)
            and value not in self.enum_numbers
            and value not in self.v03_enum_names
            and value != policy.V03_PROTO_ENUM
            and not is_number_text(value)
        )

    def has_newer_names(self, value: Any) -> bool:
        """Likewise for the whole field, which may be a list or a map."""
        if self.is_single or self.kind != "enum":
            return self.is_newer_name(value)
        if self.is_list:
            return isinstance(value, (list, tuple)) and any(map(self.is_newer_name, value))
        return isinstance(value, dict) and any(map(self.is_newer_name, value.values()))

    def enum_number(self, value: Any) -> int:
        """The number for a known name or a number. All else raises `TypeError` or `ValueError`."""
        if isinstance(value, str) and value in self.enum_numbers:
            return self.enum_numbers[value]
        return 0 if value is None and self.takes_null else to_integer(value, *self.int_range)


class Shape:
    """One message type."""

    def __init__(self, descriptor: Any) -> None:
        owner = _a2a_name(descriptor)
        self.descriptor = descriptor
        self.cls: Any = GetMessageClass(descriptor)
        self.name = schema_name(descriptor)
        self.kind = _message_kind(descriptor)
        self.fields = [Field(field, owner) for field in descriptor.fields]
        self.by_key = {f.name: f for f in self.fields} | {f.json_name: f for f in self.fields}
        self.by_number = {field.number: field for field in self.fields}
        # The field or the registered extension for a JSON key, or for a number, or else None.
        # Extensions are in no table, because a later import can register more of them.
        self.is_extendable = is_extendable = bool(descriptor.extension_ranges)
        self.field_named = self._field_named if is_extendable else self.by_key.get
        self.field_numbered = self._field_numbered if is_extendable else self.by_number.get
        self.required = [field for field in self.fields if field.required]
        # Protobuf lists and serializes the set fields by number. JSON has the schema's order.
        self.is_in_number_order = list(self.by_number) == sorted(self.by_number)
        self.needs_arranging = not self.is_in_number_order or any(
            field.always_written for field in self.fields
        )
        self.oneofs: dict[str, list[Field]] = {}
        for field in self.fields:
            if field.oneof:
                self.oneofs.setdefault(field.oneof, []).append(field)
        self.needed_oneof = policy.NEEDED_ONEOFS.get(owner, "")
        self.oneof_is_open = (owner, self.needed_oneof) == policy.OPEN_ONEOF
        self.never_only_unknown = owner in policy.NEVER_ONLY_UNKNOWN
        camel_case = policy.V03_KEYS.get(owner, {})
        old_keys = {**camel_case, **{snake_case(key): rule for key, rule in camel_case.items()}}
        # A newer schema may give one of them a new use.
        self.v03_keys = {key: rule for key, rule in old_keys.items() if key not in self.by_key}

    def _field_named(self, key: Any) -> Field | None:
        if isinstance(key, str) and key[:1] + key[-1:] == "[]" and is_full_name(key[1:-1]):
            with suppress(KeyError):
                extension = self.descriptor.file.pool.FindExtensionByName(key[1:-1])
                if extension.containing_type is self.descriptor:
                    return _field_of_extension(extension)
        return self.by_key.get(key)

    def _field_numbered(self, number: int) -> Field | None:
        if number not in self.by_number:
            with suppress(KeyError):
                pool = self.descriptor.file.pool
                return _field_of_extension(pool.FindExtensionByNumber(self.descriptor, number))
        return self.by_number.get(number)

    def arranged(self, tree: dict[str, Any]) -> dict[str, Any]:
        """The fields in the schema's order, with those that are written even when empty.

        Extensions come after them.
        """
        fields = {
            field.json_name: tree[field.json_name]
            if field.json_name in tree
            else field.empty_json()
            for field in self.fields
            if field.json_name in tree or field.always_written
        }
        return fields | tree if self.is_extendable else fields

    def null_is_content(self, field: Field, obj: dict[Any, Any]) -> bool:
        """Serializers that write every field send `"data": null` beside the real content."""
        rivals = self.oneofs.get(field.oneof, ())
        return field.takes_null and field.is_single and all(f.value_in(obj) is None for f in rivals)

    def is_envelope(self, obj: dict[Any, Any]) -> bool:
        """Whether an object that is meant to be this message is the JSON-RPC envelope around it."""
        return (
            self.kind == "message"
            and policy.ENVELOPE_KEY in obj
            and policy.ENVELOPE_KEY not in self.by_key
            and any(key in obj for key in policy.ENVELOPE_CONTENTS)
        )

    def would_lose(self, key: str, obj: dict[Any, Any]) -> bool:
        """Whether ignoring one of `v03_keys` would lose something that no v1.0 field repeats."""
        needed = self.counterparts_of(key, obj[key])
        return bool(needed) and not any(self._carries(obj, path) for path in needed)

    def counterparts_of(self, key: str, value: Any) -> Sequence[str]:
        """The fields of which one has to repeat a v0.3 member. A harmless one needs none."""
        rule = self.v03_keys[key]
        if rule.is_harmless(value) or value in (None, "", [], (), {}):
            return ()
        return rule.counterparts or [field.name for field in self.fields]

    def _carries(self, obj: Any, path: str) -> bool:
        name, _, rest = path.partition(".")
        field = self.by_key[name]
        value = field.value_in(obj) if isinstance(obj, dict) else None
        if rest:
            return field.shape._carries(value, rest)
        return value is not None and (field.has_presence or value not in ("", [], ()))


@cache
def _field_of_extension(descriptor: Any) -> Field:
    return Field(descriptor, "")


@cache
def shape_of(descriptor: Any) -> Shape:
    return Shape(descriptor)


def shape_of_class(cls: Any) -> Shape:
    if not (isinstance(cls, type) and issubclass(cls, Message)):
        raise TypeError(f"expected a message or its class, such as Task, not {cls!r:.60}")
    return shape_of(cls.DESCRIPTOR)
