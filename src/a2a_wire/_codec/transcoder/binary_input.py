"""Two passes over binary input. Unlike the rest of the transcoder, they also serve uncompiled.

`count_values` runs before protobuf spends memory on the values. A value is what JSON would count: a
field, an item of a list, or an entry of a map. The fields that are only packaging, such as an
entry's key and value or a Value's one field, are free. It takes any order of fields, and raises
`ValueError` or `IndexError` for bytes that protobuf would refuse too.

`with_plain_entries` takes unknown fields out of map entries. Protobuf's compiled backend files such
an entry, whole, under its message's unknown fields, and so the map lacks the key.
"""

from typing import Any, Final, final

from mypy_extensions import i64, u64

from ..formats.json_text import count_json_values
from ..schema import kept, type_urls
from . import tables, wire
from .buffers import Buffers
from .tables import Table, TableField

# Protobuf stops at 100 levels, but starts again inside an Any, whose content is copied here.
_MAX_DEPTH: Final = 400
_LEVELS_OF_AN_ANY: Final = 40
_NOT_LAST_BYTES: Final = bytes(range(0x80, 0x100))  # of a varint


def count_values(data: bytes, table: Table, limit: i64, value_surcharge: i64) -> i64:
    """The number of values, or any number over `limit`."""
    counter = _Counter(limit, value_surcharge)
    counter.message(data, 0, len(data), table, None, 0)
    return counter.count


@final
class _Counter:
    def __init__(self, limit: i64, surcharge: i64) -> None:
        self.limit, self.surcharge = limit, surcharge
        self.count: i64 = 0

    def message(
        self, data: bytes, at: i64, end: i64, table: Table, entry_of: TableField | None, depth: i64
    ) -> None:
        """Count a message of `table`, or else an entry of its map `entry_of`."""
        if depth >= _MAX_DEPTH or end > len(data):
            raise ValueError
        if table.kind == tables.ANY and entry_of is None:
            self._packed(table.parse(data[at:end]), table, depth)
            return
        if entry_of is not None or table.kind == tables.STRUCT or table.kind == tables.LIST:
            self.count += self.surcharge
        free = 2 if entry_of is not None else _packaging(table.kind)
        while at < end and self.count <= self.limit:
            tag, start = wire.read_size(data, at)
            at = wire.skip_value(data, start, tag)
            if free > 0:
                free -= 1
            else:
                self.count += 1
            if tag & wire.WIRE_TYPE == wire.GROUP_START:
                self.count += (at - start) // 2  # as many fields as it can hold
            if tag & wire.WIRE_TYPE != wire.DELIMITED:
                continue
            start = wire.read_span(data, start)[0]
            if start == at:
                continue
            if entry_of is not None:
                if tag == entry_of.value_tag and entry_of.table is not None:
                    self.message(data, start, at, entry_of.table, None, depth + 1)
                continue
            field = table.by_number.get(tag >> 3) or tables.extension_of(table, tag >> 3)
            if field is None:
                if tag >> 3 in kept.TAGS:
                    self.count += count_json_values(data[start:at], 0, self.surcharge)
            elif field.map_key is not None:
                self.message(data, start, at, table, field, depth + 1)
            elif field.table is not None:
                self.message(data, start, at, field.table, None, depth + 1)
            elif field.wire_type == wire.VARINT and not field.is_single:
                self.count += len(data[start:at].translate(None, _NOT_LAST_BYTES))
            elif field.wire_type != wire.DELIMITED and not field.is_single:
                self.count += (at - start) // (4 if field.wire_type == wire.FIXED32 else 8)

    def _packed(self, packed: Any, table: Table, depth: i64) -> None:
        self.count += 1
        try:
            inner = tables.table_of(type_urls.resolve(packed.type_url, table.shape)[1].cls)
        except KeyError:
            return  # nothing will open it
        content: bytes = packed.value
        self.message(content, 0, len(content), inner, None, depth + _LEVELS_OF_AN_ANY)


def _packaging(kind: i64) -> int:
    if kind == tables.TIMESTAMP or kind == tables.DURATION:
        return 2
    return 1 if kind == tables.VALUE or kind == tables.WRAPPER else 0


def with_plain_entries(data: bytes, table: Table) -> bytes | None:
    """A message that protobuf has accepted, repaired. If there is nothing to take out, None."""
    output = Buffers()
    try:
        return output.result() if _copy(output, data, 0, len(data), table, None) else None
    except (ValueError, IndexError):  # such as a field of over 256 MiB; validation names the rest
        return None


def _copy(
    output: Buffers, data: bytes, at: i64, end: i64, table: Table, entry_of: TableField | None
) -> bool:
    """Copy a message of `table`, or else an entry of its map `entry_of`. Say if it changed."""
    has_changed = False
    while at < end:
        tag, start = wire.read_size(data, at)
        stop = wire.skip_value(data, start, tag)
        field = entry_of or table.by_number.get(tag >> 3)
        inner: Table | None = None
        is_entry = False
        if field is not None and tag == (field.value_tag if entry_of else field.tag):
            is_entry = entry_of is None and field.map_key is not None
            inner = table if is_entry else field.table
        if inner is not None:
            wire.write_varint(output.out, u64(tag))
            length = output.open_length()
            start = wire.read_span(data, start)[0]
            has_changed |= _copy(output, data, start, stop, inner, field if is_entry else None)
            output.close_length(length)
        elif entry_of is None or tag >> 3 <= 2:
            output.put(data, at, stop)
        else:
            has_changed = True
        at = stop
    return has_changed
