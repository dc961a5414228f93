"""The schema's shapes, laid out for compiled code: integers for kinds, and bytes ready to write.

A set of a message's fields is an integer with one bit for each field.
"""

from __future__ import annotations

from functools import cache
from typing import Any, Final, final

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from mypy_extensions import i64, u64

from .._formats.json_text import dump_json
from .._schema import policy
from .._schema.shapes import shape_of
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

    def __init__(self, text: bytes, field: Column | None, number: i64, other: Name | None) -> None:
        self.text = text
        self.size: i64 = len(text)
        self.head: u64 = word_at(text, 0)
        self.field = field
        self.number = number
        self.is_alias: bool = field is not None and text != field.source.json_name.encode()
        self.next_in_slot = other

    def matches(self, text: bytes, start: i64, size: i64) -> bool:
        if size != self.size or first_bytes(word_at(text, start), size) != self.head:
            return False
        at = size - WORD  # from the end, where names such as an enum's differ
        while at > 0:
            if word_at(text, start + at) != word_at(self.text, at):
                return False
            at -= WORD
        return True


@final
class Names:
    """A hash table that is searched with a stretch of the input, so that no string is made."""

    def __init__(self) -> None:
        self.slots: list[Name | None] = [None] * _SLOTS

    def add(self, name: str, field: Column | None, number: i64) -> None:
        text = name.encode()
        slot = _slot_of(text, 0, len(text))
        self.slots[slot] = Name(text, field, number, self.slots[slot])

    def find(self, text: bytes, start: i64, stop: i64) -> Name | None:
        name = self.slots[_slot_of(text, start, stop)]
        while name is not None and not name.matches(text, start, stop - start):
            name = name.next_in_slot
        return name


def _slot_of(text: bytes, start: i64, stop: i64) -> i64:
    first: i64 = text[start] if start < stop else 0
    return (first + 5 * (stop - start)) & (_SLOTS - 1)


@final
class Column:
    """One field of a table. For a list or a map, `kind` and `table` describe the values."""

    def __init__(self, source: Any, bit: int, table: Table | None) -> None:
        self.source = source
        self.bit = bit
        self.table = table
        self.kind: i64 = _KINDS[source.kind]
        self.is_single: bool = source.is_single
        self.has_presence: bool = source.has_presence
        self.takes_null: bool = source.takes_null
        self.is_history: bool = source.lenient
        self.holds_chunk: bool = source.holds_chunk
        self.is_quoted: bool = source.is_quoted
        self.is_zigzag: bool = source.element.type in _ZIGZAG
        self.low: int = source.int_range[0]
        self.high: int = source.int_range[1]
        self.bounds: tuple[int, int] | None = source.bounds
        self.rivals = 0  # the other fields of its oneof
        self.map_key: Column | None = Column(source.map_key, 0, None) if source.map_key else None

        is_number = source.kind in ("bool", "int", "float", "enum")
        wire_type = _FIXED_WIDTHS.get(source.element.type, VARINT) if is_number else DELIMITED
        self.wire_type: i64 = wire_type
        self.value_tag: i64 = source.element.number << 3 | wire_type  # in a map, the entry's value
        self.delimited_tag: i64 = source.number << 3 | DELIMITED  # a map's entry, or a packed list
        self.tag: i64 = self.delimited_tag if source.map_key else self.value_tag

        self.label: bytes = dump_json(source.json_name) + b":"
        self.always_written: bool = source.always_written
        self.enum_texts: dict[int, bytes] = {
            number: dump_json(name) for number, name in source.enum_names.items()
        }
        self.enum_names = Names()
        for name, number in source.enum_numbers.items():
            self.enum_names.add(name, None, number)


@final
class Table:
    """One message type."""

    def __init__(self, shape: Any) -> None:
        self.shape = shape
        self.parse: Any = shape.cls.FromString
        self.kind: i64 = _KINDS[shape.kind] if _is_proto3(shape.descriptor.file) else NOT_PROTO3
        self.is_in_number_order: bool = shape.is_in_number_order
        self.needs_arranging: bool = shape.needs_arranging
        self.oneof_is_open: bool = shape.oneof_is_open
        self.never_only_unknown: bool = shape.never_only_unknown
        self.fields: list[Column] = []
        self.by_number: dict[int, Column] = {}
        self.keys = Names()

        self.must_be_set = _bits(shape, "must_be_set")
        self.may_be_missing = _bits(shape, "may_be_missing")
        self.warn_if_empty = _bits(shape, "warn_if_empty")
        self.empty_in_chunk = _bits(shape, "empty_in_chunk")
        self.chunk_flags = _bits(shape, "marks_chunk")
        self.needed_oneof = _oneof_bits(shape, shape.needed_oneof)


def _bits(shape: Any, flag: str) -> int:
    return sum(1 << at for at, field in enumerate(shape.fields) if getattr(field, flag))


def _oneof_bits(shape: Any, oneof: str) -> int:
    return sum(1 << at for at, field in enumerate(shape.fields) if oneof and field.oneof == oneof)


@cache
def _is_proto3(file: Any) -> bool:
    return bool(FileDescriptorProto.FromString(file.serialized_pb).syntax == "proto3")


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


def _build(shape: Any, new: dict[object, Table]) -> Table:
    table = _TABLES.get(shape.cls) or new.get(shape.cls)
    if table is not None:
        return table
    table = new[shape.cls] = Table(shape)
    for at, source in enumerate(shape.fields):
        field = Column(
            source, 1 << at, _build(source.shape, new) if source.holds_messages else None
        )
        field.rivals = _oneof_bits(shape, source.oneof) & ~field.bit
        table.fields.append(field)
        table.by_number[source.number] = field
    # A name with no field is an unknown key that may make its object unreadable.
    for key in (*shape.v03_keys, policy.ENVELOPE_KEY):
        table.keys.add(key, None, 0)
    for key, source in shape.by_key.items():
        table.keys.add(key, table.by_number[source.number], 0)
    return table
