"""A message's binary form to its JSON text.

The writer goes through the table's fields in the schema's order, and writes each whose tag comes
next in the input. Where the schema's order is not that of the numbers, it searches for each field.
What is left at the end are unknown fields, among which may be kept JSON.
"""

import math
from typing import Any, Final, final

import pybase64
from librt.strings import (
    read_f32_le,
    read_f64_le,
    read_i32_le,
    read_i64_le,
    read_u32_le,
    read_u64_le,
)
from mypy_extensions import i64, mypyc_attr, u64

from ..formats import base64, field_masks, times
from ..formats.json_text import dump_json
from ..schema import kept, policy, type_urls
from . import tables, wire
from .buffers import LARGE, part_of
from .data_writer import DataWriter
from .digits import shortest_float32, write_digits, write_double, write_integer
from .tables import Table, TableField

_MAX_DEPTH: Final[i64] = policy.MAX_MESSAGE_DEPTH
_LEVELS_OF_AN_ANY: Final[i64] = policy.LEVELS_OF_AN_ANY
_NO_TAG: Final = 0
_encode_base64: Final[Any] = pybase64.b64encode
_ZEROS: Final = bytes(8)  # the default of every scalar type, as binary


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Writer(DataWriter):
    def __init__(self, data: bytes, millis: bool, is_checking: bool, strict: bool) -> None:
        DataWriter.__init__(self, data, is_checking)
        self.millis = millis
        self.strict = strict
        self.depth: i64 = 0
        self.found_kept = False
        self.is_for_text = False

    def write(self, table: Table) -> bytes:
        self._content(table, 0, len(self.data))
        return self.result()

    def write_text(self, table: Table) -> str:
        self.is_for_text = True
        self._content(table, 0, len(self.data))
        return self.result_as_text()

    def _content(self, table: Table, at: i64, end: i64) -> None:
        """Write a message of any kind."""
        kind = table.kind
        if kind == tables.MESSAGE:
            self.out.append(ord("{"))
            self._members(table, at, end, False)
            self.close(ord("}"))
        elif kind == tables.STRUCT:
            self.struct(at, end, 0)
        elif kind == tables.VALUE:
            self.value(at, end, 0)
        elif kind == tables.LIST:
            self.items(at, end, 0)
        elif kind == tables.TIMESTAMP or kind == tables.DURATION:
            self._time(kind, at, end)
        elif kind == tables.WRAPPER:
            self._wrapped(table.fields[0], at, end)
        elif kind == tables.MASK:
            self.out.write(dump_json(field_masks.write(table.parse(self.data[at:end]).paths)))
        elif kind == tables.ANY:
            self._any(table, table.parse(self.data[at:end]))
        else:
            raise ValueError

    def _tag_at(self, at: i64, end: i64) -> tuple[i64, i64]:
        if at < end:
            return wire.read_size(self.data, at)
        return _NO_TAG, at

    def _members(self, table: Table, start: i64, end: i64, is_in_any: bool) -> None:
        if self.depth >= _MAX_DEPTH:
            raise ValueError
        self.depth += 1
        at = known_end = start
        tag, value_at = self._tag_at(at, end)
        for field in table.fields:
            if not table.is_in_number_order:
                at = self._seek(field, start, end)
                tag, value_at = self._tag_at(at, end)
            if tag == field.tag or (tag == field.delimited_tag and not field.is_single):
                self.out.write(field.label)
                if field.is_one_string:  # a shortcut, since most fields are plain strings
                    value_at, at = wire.read_span(self.data, value_at)
                    if self.is_checking and value_at < at:  # the rules ask only if it is empty
                        self.out.write(b'"-"')
                    else:
                        self.string(value_at, at)
                elif field.is_single:
                    at = self._element(field, value_at)
                elif field.map_key is None:
                    at = self._list(field, at, end)
                else:
                    at = self._map(field, field.map_key, at, end)
                self.out.append(ord(","))
                known_end = max(known_end, at)
                if at == end and not table.needs_arranging:
                    break
                tag, value_at = self._tag_at(at, end)
            elif field.always_written:
                self.out.write(field.label + dump_json(field.source.empty_json()) + b",")
        self.depth -= 1
        if known_end < end:
            self._unknown_fields(table, start, known_end, end, is_in_any)

    def _seek(self, field: TableField, at: i64, end: i64) -> i64:
        while at < end:
            tag, value_at = wire.read_size(self.data, at)
            if tag >> 3 == field.tag >> 3:
                break
            at = wire.skip_value(self.data, value_at, tag)
        return at

    def _unknown_fields(
        self, table: Table, at: i64, known_end: i64, end: i64, is_in_any: bool
    ) -> None:
        stored: list[tuple[int, bytes]] = []
        set_fields = set()
        while at < end:
            is_known = at < known_end
            tag, value_at = wire.read_size(self.data, at)
            at = wire.skip_value(self.data, value_at, tag)
            number: int = tag >> 3
            if is_known:
                set_fields.add(table.by_number[number].source)
            elif number in kept.TAGS:
                if tag & wire.WIRE_TYPE == wire.DELIMITED:
                    stored.append((number, self.data[wire.read_span(self.data, value_at)[0] : at]))
            elif self.is_checking and (self.strict or number in table.by_number):
                raise ValueError
        members = kept.members_to_write(table.shape, stored, set_fields) if stored else {}
        for key in members:
            source = table.shape.by_key.get(key)
            needs_wrapper = source is not None and (source.always_written or not source.is_single)
            if needs_wrapper or key in table.shape.v03_keys or (is_in_any and key == "@type"):
                raise ValueError
        if members:
            self.found_kept = True
            self.out.write(dump_json(members)[1:-1] + b",")

    def _list(self, field: TableField, at: i64, end: i64) -> i64:
        self.out.append(ord("["))
        while True:
            tag, value_at = self._tag_at(at, end)
            if tag == field.tag:
                at = self._element(field, value_at)
                self.out.append(ord(","))
            elif tag == field.delimited_tag:  # numbers, packed into one field
                value_at, at = wire.read_span(self.data, value_at)
                while value_at < at:
                    value_at = self._element(field, value_at)
                    self.out.append(ord(","))
            else:
                self.close(ord("]"))
                return at

    def _map(self, field: TableField, key_field: TableField, at: i64, end: i64) -> i64:
        if key_field.kind != tables.STRING:
            return self._map_by_number(field, key_field, at, end)
        base = self.top
        at = self.sort_entries(at, end, field.tag, field.value_tag)
        self.out.append(ord("{"))
        for slot in range(base, self.top, 2):
            key_end = self._element(key_field, self.stack[slot + 1])
            self.out.append(ord(":"))
            self._entry_value(field, key_end)
        self.top = base
        self.close(ord("}"))
        return at

    def _map_by_number(self, field: TableField, key_field: TableField, at: i64, end: i64) -> i64:
        """Integer and boolean keys are strings in JSON, and are sorted as strings."""
        values: dict[bytes, int] = {}
        while True:
            tag, after_tag = self._tag_at(at, end)
            if tag != field.tag:
                break
            entry, at = wire.read_span(self.data, after_tag)
            if self.data[entry] != key_field.tag:
                raise ValueError
            key_writer = self._for(self.data)
            key_end = key_writer._element(key_field, entry + 1)
            self.require_only_value(key_end, at, field.value_tag)
            values[key_writer.result().strip(b'"')] = key_end
        self.out.append(ord("{"))
        for key in sorted(values):
            self.out.write(b'"' + key + b'":')
            self._entry_value(field, values[key])
        self.close(ord("}"))
        return at

    def _for(self, data: bytes) -> "Writer":
        """A writer with an input and an output of its own, at this depth."""
        writer = Writer(data, self.millis, self.is_checking, self.strict)
        writer.depth = self.depth
        return writer

    def _entry_value(self, field: TableField, at: i64) -> None:
        self._element(field, at + 1)
        self.out.append(ord(","))

    def _element(self, field: TableField, at: i64) -> i64:
        """Write the value that follows a tag, and return where it ends."""
        if field.wire_type != wire.DELIMITED:
            return self._number(field, at)
        start, stop = wire.read_span(self.data, at)
        table = field.table
        if table is not None:
            self._content(table, start, stop)
        elif field.kind == tables.STRING:
            self.string(start, stop)
        else:
            self._bytes(start, min(stop, start + 1) if self.is_checking else stop)
        return stop

    def _bytes(self, start: i64, stop: i64) -> None:
        content = part_of(self.data, start, stop)
        self.out.append(ord('"'))
        if stop - start < LARGE:
            self.out.write(_encode_base64(content))
        else:  # made in its final type, so that it is copied only once
            self.hold(base64.encode(content) if self.is_for_text else _encode_base64(content))
        self.out.append(ord('"'))

    def _number(self, field: TableField, at: i64) -> i64:
        if field.kind == tables.FLOAT:
            return self._float(field, at)
        if field.kind == tables.INT:
            return self._integer(field, at)
        bits, at = wire.read_varint(self.data, at)
        if field.kind == tables.BOOL:
            self.out.write(b"true" if bits else b"false")
        elif field.takes_null:
            self.out.write(b"null")
        else:
            name = field.enum_texts.get(wire.signed(bits))
            if name is None:
                write_integer(self.out, wire.signed(bits))
            else:
                self.out.write(name)
        return at

    def _integer(self, field: TableField, at: i64) -> i64:
        if field.is_quoted:
            self.out.append(ord('"'))
        is_signed = field.low < 0
        if field.wire_type == wire.FIXED32:
            if is_signed:
                write_integer(self.out, i64(read_i32_le(self.data, at)))
            else:
                write_digits(self.out, u64(read_u32_le(self.data, at)), 1)
            at += 4
        elif field.wire_type == wire.FIXED64:
            if is_signed:
                write_integer(self.out, read_i64_le(self.data, at))
            else:
                write_digits(self.out, read_u64_le(self.data, at), 1)
            at += 8
        else:
            bits, at = wire.read_varint(self.data, at)
            if field.is_zigzag:
                write_integer(self.out, -i64(bits >> 1) - 1 if bits & 1 else i64(bits >> 1))
            elif is_signed:
                write_integer(self.out, wire.signed(bits))
            else:
                write_digits(self.out, bits, 1)
        if field.is_quoted:
            self.out.append(ord('"'))
        return at

    def _float(self, field: TableField, at: i64) -> i64:
        is_double = field.wire_type == wire.FIXED64
        number = read_f64_le(self.data, at) if is_double else read_f32_le(self.data, at)
        if math.isnan(number):
            self.out.write(b'"NaN"')
        elif math.isinf(number):
            self.out.write(b'"Infinity"' if number > 0 else b'"-Infinity"')
        else:
            write_double(self.out, number if is_double else shortest_float32(number))
        return at + 8 if is_double else at + 4

    def _time(self, kind: i64, at: i64, end: i64) -> None:
        seconds: u64 = 0
        nanos: u64 = 0
        if at < end and self.data[at] == wire.SECONDS_TAG:
            seconds, at = wire.read_varint(self.data, at + 1)
        if at < end and self.data[at] == wire.NANOS_TAG:
            nanos, at = wire.read_varint(self.data, at + 1)
        self.out.append(ord('"'))
        if kind == tables.TIMESTAMP:
            times.write_timestamp(self.out, wire.signed(seconds), wire.signed(nanos), self.millis)
        else:
            times.write_duration(self.out, wire.signed(seconds), wire.signed(nanos))
        self.out.append(ord('"'))

    def _wrapped(self, field: TableField, at: i64, end: i64) -> None:
        if at < end and self.data[at] == field.tag:
            self._element(field, at + 1)
        else:
            writer = self._for(_ZEROS)
            writer._element(field, 0)
            self.out.write(writer.result())

    def _any(self, table: Table, packed: Any) -> None:
        if not (packed.type_url or packed.value):
            self.out.write(b"{}")
            return
        inner = tables.table_of(type_urls.resolve(packed.type_url, table.shape)[1].cls)
        self.out.write(b'{"@type":' + dump_json(type_urls.on_the_wire(packed.type_url)) + b",")
        # Anyone may have written these bytes, so protobuf first puts them into its own order.
        writer = self._for(inner.parse(packed.value).SerializeToString())
        writer.depth += _LEVELS_OF_AN_ANY
        if writer.depth >= _MAX_DEPTH:
            raise ValueError
        if inner.kind == tables.MESSAGE:
            writer._members(inner, 0, len(writer.data), True)
        else:
            self.out.write(b'"value":')
            writer._content(inner, 0, len(writer.data))
        self.found_kept |= writer.found_kept
        self.out.write(writer.result())
        self.close(ord("}"))
