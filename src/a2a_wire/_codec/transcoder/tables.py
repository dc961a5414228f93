"""The schema's shapes, laid out for compiled code: integers for kinds, and bytes ready to write.

A set of a message's fields is an integer with one bit for each field.
"""

from __future__ import annotations

from functools import cache
from typing import Any, Final, final

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from mypy_extensions import i64, u64

from ..formats.json_text import dump_name
from ..schema import policy
from ..schema.shapes import shape_of
from .wire import DELIMITED, FIXED32, FIXED64, VARINT
from .words import WORD, first_bytes, word_at

# What a field holds
STRING: Final = 0
BOOL: Final = 1
BYTES: Final = 2
INT: Final = 3
FLOAT: Final = 4
ENUM: Final = 5
# What a field holds, and what a table describes
MESSAGE: Final = 6
STRUCT: Final = 7
VALUE: Final = 8
LIST: Final = 9
TIMESTAMP: Final = 10
DURATION: Final = 11
MASK: Final = 12
WRAPPER: Final = 13
ANY: Final = 14
NOT_PROTO3: Final = 15  # left to the wrapper

_KINDS: Final = {
    "string": STRING, "bool": BOOL, "bytes": BYTES, "int": INT, "float": FLOAT, "enum": ENUM,
    "message": MESSAGE, "struct": STRUCT, "value": VALUE, "list": LIST, "timestamp": TIMESTAMP,
    "duration": DURATION, "mask": MASK, "wrapper": WRAPPER, "any": ANY,
}  # fmt: skip
_FIXED_WIDTHS: Final = {
    FieldDescriptor.TYPE_DOUBLE: FIXED64,
    FieldDescriptor.TYPE_FIXED64: FIXED64,
    FieldDescriptor.TYPE_SFIXED64: FIXED64,
    FieldDescriptor.TYPE_FLOAT: FIXED32,
    FieldDescriptor.TYPE_FIXED32: FIXED32,
    FieldDescriptor.TYPE_SFIXED32: FIXED32,
}
_ZIGZAG: Final = (FieldDescriptor.TYPE_SINT32, FieldDescriptor.TYPE_SINT64)
_SLOTS: Final = 32


@final
class Name:
    """A key or an enum's name, and what it stands for."""

    def __init__(
        self, name: str, field: TableField | None, number: i64, other: Name | None
    ) -> None:
        self.text: Final[bytes] = dump_name(name)  # as JSON spells it, with its quotes
        self.size: Final[i64] = len(self.text)
        self.head: Final[u64] = word_at(self.text, 0)
        self.tail: Final[u64] = word_at(self.text, max(0, self.size - WORD))
        self.field: Final = field
        self.number: Final = number
        self.is_alias: Final[bool] = field is not None and name != field.source.json_name
        self.next_in_slot: Final = other

    def is_at(self, text: bytes, at: i64, head: u64) -> bool:
        if self.size <= WORD:
            return first_bytes(head, self.size) == self.head
        if head != self.head or word_at(text, at + self.size - WORD) != self.tail:
            return False
        return self.size <= 2 * WORD or self._has_middle_at(text, at)

    def _has_middle_at(self, text: bytes, at: i64) -> bool:
        offset: i64 = WORD
        while offset < self.size - WORD:
            if word_at(text, at + offset) != word_at(self.text, offset):
                return False
            offset += WORD
        return True


@final
class Names:
    """A hash table by the first two letters, searched in the input itself: no string is made."""

    def __init__(self) -> None:
        self.slots: Final[list[Name | None]] = [None] * _SLOTS

    def add(self, name: str, field: TableField | None, number: i64) -> None:
        slot = _slot_of(word_at(dump_name(name), 0))
        self.slots[slot] = Name(name, field, number, self.slots[slot])

    def find(self, text: bytes, at: i64) -> Name | None:
        """The name whose opening quote is at `at`, unless it is spelt with needless escapes."""
        word = word_at(text, at)
        name = self.slots[_slot_of(word)]
        while name is not None:
            if name.is_at(text, at, word):
                return name
            name = name.next_in_slot
        return None


def _slot_of(word: u64) -> i64:
    return i64(((word >> 8) + 5 * (word >> 16)) & (_SLOTS - 1))


@final
class TableField:
    """One field of a table. For a list or a map, `kind` and `table` describe the values."""

    def __init__(self, source: Any, bit: int, rivals: int, table: Table | None) -> None:
        self.source: Final = source
        self.bit: Final = bit
        self.table: Final = table
        self.kind: Final[i64] = _KINDS[source.kind]
        self.is_single: Final[bool] = source.is_single
        self.is_one_string: Final[bool] = source.is_one_string
        self.is_set_by_key: Final[bool] = source.is_set_by_key
        self.takes_null: Final[bool] = source.takes_null
        self.is_history: Final[bool] = source.lenient
        self.holds_chunk: Final[bool] = source.holds_chunk
        self.is_quoted: Final[bool] = source.is_quoted
        self.is_zigzag: Final[bool] = source.element.type in _ZIGZAG
        self.low: Final[int] = source.int_range[0]
        self.high: Final[int] = source.int_range[1]
        self.bounds: Final[tuple[int, int] | None] = source.bounds
        self.rivals: Final = rivals  # the other fields of its oneof
        key = source.map_key
        self.map_key: Final[TableField | None] = TableField(key, 0, 0, None) if key else None

        is_number = source.kind in ("bool", "int", "float", "enum")
        wire_type = _FIXED_WIDTHS.get(source.element.type, VARINT) if is_number else DELIMITED
        self.wire_type: Final[i64] = wire_type
        # The tag before one value. In a map, that is the value field of the entry.
        self.value_tag: Final[i64] = source.element.number << 3 | wire_type
        # The tag before a map's entry, or before a packed list of numbers.
        self.delimited_tag: Final[i64] = source.number << 3 | DELIMITED
        self.tag: Final[i64] = self.delimited_tag if source.map_key else self.value_tag

        self.name: Final[str] = source.name
        self.json_name: Final[str] = source.json_name
        self.label: Final[bytes] = dump_name(source.json_name) + b":"
        is_one_name = source.is_single and source.kind == "enum" and not source.takes_null
        is_as_in_json = source.kind in ("string", "bool") or (
            source.kind == "int" and not source.is_quoted
        )
        self.needs_converting: Final[bool] = key is not None or not (
            is_as_in_json or is_one_name or source.holds_messages
        )
        self.always_written: Final[bool] = source.always_written
        self.enum_texts: Final[dict[int, bytes]] = {
            number: dump_name(name) for number, name in source.enum_names.items()
        }
        self.enum_names: Final = Names()
        for name, number in source.enum_numbers.items():
            self.enum_names.add(name, None, number)


@final
class Table:
    """One message type."""

    def __init__(self, shape: Any) -> None:
        self.shape: Final = shape
        self.parse: Final[Any] = shape.cls.FromString
        self.serialize: Final[Any] = shape.cls.SerializeToString
        self.kind: Final[i64] = _KINDS[shape.kind] if _is_like_proto3(shape) else NOT_PROTO3
        self.is_in_number_order: Final[bool] = shape.is_in_number_order
        self.needs_arranging: Final[bool] = shape.needs_arranging
        self.oneof_is_open: Final[bool] = shape.oneof_is_open
        self.never_only_unknown: Final[bool] = shape.never_only_unknown
        self.fields: Final[list[TableField]] = []
        self.by_number: Final[dict[int, TableField]] = {}
        self.by_descriptor: Final[dict[object, TableField]] = {}
        self.by_key: Final[dict[str, TableField]] = {}
        self.keys: Final = Names()

        self.must_be_set: Final = _bits(shape, "must_be_set")
        self.may_be_missing: Final = _bits(shape, "may_be_missing")
        self.warn_if_empty: Final = _bits(shape, "warn_if_empty")
        self.empty_in_chunk: Final = _bits(shape, "empty_in_chunk")
        self.chunk_flags: Final = _bits(shape, "marks_chunk")
        self.needed_oneof: Final = _oneof_bits(shape, shape.needed_oneof)


def _bits(shape: Any, flag: str) -> int:
    return sum(1 << at for at, field in enumerate(shape.fields) if getattr(field, flag))


def _oneof_bits(shape: Any, oneof: str) -> int:
    return sum(1 << at for at, field in enumerate(shape.fields) if oneof and field.oneof == oneof)


def _is_like_proto3(shape: Any) -> bool:
    """Editions are like proto3 too, unless they opt for what only proto2 had."""
    if shape.descriptor.extension_ranges or not _checks_utf8(shape.descriptor.file):
        return False
    return not any(
        field.is_closed_enum or field.element.type == FieldDescriptor.TYPE_GROUP
        for field in shape.fields
    )


@cache
def _checks_utf8(file: Any) -> bool:
    """The reader leaves that to protobuf, which has no public way to ask it of one field."""
    proto = FileDescriptorProto.FromString(file.serialized_pb)
    if proto.syntax == "editions":
        return "utf8_validation: NONE" not in str(proto)
    return bool(proto.syntax == "proto3")


_TABLES: Final[dict[object, Table]] = {}


def table_of(cls: Any) -> Table:
    table = _TABLES.get(cls)
    if table is None:
        # Another thread must not find a table before all that it refers to are complete.
        new: dict[object, Table] = {}
        table = _build(shape_of(cls.DESCRIPTOR), new)
        if table.shape.cls is not cls:
            raise TypeError
        _TABLES.update(new)
    return table


def extension_of(table: Table, number: int) -> TableField | None:
    """A registered extension, for counting its values. Only the wrapper converts extensions."""
    source = table.shape.field_numbered(number)
    return None if source is None else _extension_field(source)


@cache
def _extension_field(source: Any) -> TableField:
    return TableField(source, 0, 0, table_of(source.shape.cls) if source.holds_messages else None)


def _build(shape: Any, new: dict[object, Table]) -> Table:
    table = _TABLES.get(shape.cls) or new.get(shape.cls)
    if table is not None:
        return table
    table = new[shape.cls] = Table(shape)
    for at, source in enumerate(shape.fields):
        rivals = _oneof_bits(shape, source.oneof) & ~(1 << at)
        child = _build(source.shape, new) if source.holds_messages else None
        field = TableField(source, 1 << at, rivals, child)
        table.fields.append(field)
        table.by_number[source.number] = field
        table.by_descriptor[shape.descriptor.fields[at]] = field
    # A name with no field is an unknown key that may make its object unreadable.
    for key in (*shape.v03_keys, policy.ENVELOPE_KEY):
        table.keys.add(key, None, 0)
    for key, source in shape.by_key.items():
        table.by_key[key] = table.by_number[source.number]
        table.keys.add(key, table.by_key[key], 0)
    return table
