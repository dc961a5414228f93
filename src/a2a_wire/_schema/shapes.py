"""Descriptors, digested into the facts that reading, writing and generating all need."""

from __future__ import annotations

from functools import cache
from typing import Any, Literal

from google.api import field_behavior_pb2
from google.protobuf.descriptor import FieldDescriptor

from . import policy

# "opaque" is a well-known type with a JSON form of its own that A2A does not use, such as Duration.
Kind = Literal[
    "string", "bool", "bytes", "int", "float", "enum", "message",
    "struct", "value", "list", "timestamp", "opaque",
]  # fmt: skip

WRAPPERS_FILE = "google/protobuf/wrappers.proto"
DATA_KINDS = frozenset({"struct", "value", "list"})
LEAF_KINDS = DATA_KINDS | {"bytes", "timestamp"}

_WELL_KNOWN: dict[str, Kind] = {
    "google.protobuf.Struct": "struct",
    "google.protobuf.Value": "value",
    "google.protobuf.ListValue": "list",
    "google.protobuf.Timestamp": "timestamp",
    "google.protobuf.Any": "opaque",
    "google.protobuf.Duration": "opaque",
    "google.protobuf.FieldMask": "opaque",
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


def schema_name(descriptor: Any) -> str:
    """A message's or enum's name inside the A2A package, or its full name if it is from outside."""
    return str(descriptor.full_name).rpartition(f"{policy.PACKAGE}.")[2]


def _message_kind(descriptor: Any) -> Kind:
    if descriptor.file.name == WRAPPERS_FILE:
        return "opaque"
    return _WELL_KNOWN.get(descriptor.full_name, "message")


def _is_repeated(descriptor: Any) -> bool:
    # `is_repeated` came in protobuf 6.31, and `label` went in 7.
    if hasattr(descriptor, "is_repeated"):
        return bool(descriptor.is_repeated)
    return bool(descriptor.label == descriptor.LABEL_REPEATED)


class Field:
    """One field. For a list or a map, `kind` and `element` describe the values."""

    def __init__(self, descriptor: Any, owner: str) -> None:
        self.name: str = descriptor.name
        self.json_name: str = descriptor.json_name
        self.number: int = descriptor.number
        self.has_presence: bool = descriptor.has_presence

        entry = descriptor.message_type
        is_map = entry is not None and entry.GetOptions().map_entry
        self.map_key = Field(entry.fields_by_name["key"], "") if is_map else None
        self.is_list = _is_repeated(descriptor) and not is_map
        self.is_single = not (is_map or self.is_list)
        self.element: Any = entry.fields_by_name["value"] if is_map else descriptor
        self.kind: Kind = (
            _message_kind(self.element.message_type)
            if self.element.message_type
            else _SCALARS.get(self.element.type, "int")
        )
        self.int_range = _INT_RANGES.get(self.element.cpp_type, (0, 0))
        enum = self.element.enum_type
        self.enum_name = schema_name(enum) if enum else ""
        self.enum_numbers: dict[str, int] = {v.name: v.number for v in enum.values} if enum else {}
        self.takes_null = self.kind == "value" or self.enum_name == "google.protobuf.NullValue"

        # `optional` is compiled into a oneof of one field, whose name starts with an underscore.
        oneof = descriptor.containing_oneof
        self.oneof: str = oneof.name if oneof and not oneof.name.startswith(("_", "X_")) else ""

        behaviors = descriptor.GetOptions().Extensions[field_behavior_pb2.field_behavior]
        self.required = field_behavior_pb2.REQUIRED in behaviors
        self.warn_if_empty = self.required and self.name in policy.WARN_IF_EMPTY.get(owner, ())
        self.always_written = self.warn_if_empty or (
            self.required and self.name in policy.MAY_BE_EMPTY.get(owner, ())
        )
        self.must_be_set = self.required and not self.always_written
        self.bounds = policy.BOUNDS.get((owner, self.name))
        self.lenient = (owner, self.name) == policy.LENIENT_FIELD
        self.holds_chunk = (owner, self.name) == policy.CHUNK_FIELD
        self.empty_in_chunk = (owner, self.name) == policy.EMPTY_IN_CHUNK

    @property
    def shape(self) -> Shape:
        return shape_of(self.element.message_type)

    def empty_json(self) -> Any:
        """What stands for this field in JSON when it has to be written empty."""
        if self.is_list:
            return []
        return self.element.default_value if self.is_single and self.kind != "message" else {}

    def value_in(self, obj: dict[Any, Any]) -> Any:
        """This field's value in a JSON object, under either of its names."""
        value = obj.get(self.json_name)
        return obj.get(self.name) if value is None else value


class Shape:
    """One message type."""

    def __init__(self, descriptor: Any) -> None:
        if _message_kind(descriptor) != "message":
            raise TypeError(f"{descriptor.full_name} is not an A2A message")
        self.name = schema_name(descriptor)
        self.fields = [Field(field, self.name) for field in descriptor.fields]
        self.by_key = {f.name: f for f in self.fields} | {f.json_name: f for f in self.fields}
        self.required = [field for field in self.fields if field.required]
        self.oneofs: dict[str, list[Field]] = {}
        for field in self.fields:
            if field.oneof:
                self.oneofs.setdefault(field.oneof, []).append(field)
        self.v03_keys = policy.V03_KEYS.get(self.name, {})

    def would_lose(self, key: str, obj: dict[Any, Any]) -> bool:
        """Whether ignoring one of `v03_keys` would lose something that no v1.0 field repeats."""
        rule, value = self.v03_keys[key], obj[key]
        if value is rule.harmless or value in (None, "", [], {}):
            return False
        counterparts = rule.counterparts or [field.name for field in self.fields]
        return not any(self._carries(obj, path) for path in counterparts)

    def _carries(self, obj: Any, path: str) -> bool:
        name, _, rest = path.partition(".")
        field = self.by_key[name]
        value = field.value_in(obj) if isinstance(obj, dict) else None
        if rest:
            return field.shape._carries(value, rest)
        return value is not None and (field.has_presence or value not in ("", [], ()))


@cache
def shape_of(descriptor: Any) -> Shape:
    return Shape(descriptor)
