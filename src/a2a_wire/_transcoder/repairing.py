"""Takes unknown fields out of map entries in binary input.

Protobuf's compiled backend files such an entry, whole, under its message's unknown fields, and so
the map lacks the key. Like `counting`, this also serves where nothing is compiled.
"""

from mypy_extensions import i64, u64

from . import wire
from .buffers import Buffers
from .tables import Column, Table


def with_plain_entries(data: bytes, table: Table) -> bytes | None:
    """A message that protobuf has accepted, repaired. If there is nothing to take out, None."""
    output = Buffers()
    try:
        return output.result() if _copy(output, data, 0, len(data), table, None) else None
    except (ValueError, IndexError):  # such as a field of over 256 MiB; validation names the rest
        return None


def _copy(
    output: Buffers, data: bytes, at: i64, end: i64, table: Table, entry_of: Column | None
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
