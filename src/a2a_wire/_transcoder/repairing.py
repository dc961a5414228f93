"""Takes unknown fields out of map entries in binary input.

Protobuf's compiled backend files such an entry, whole, under its message's unknown fields, and so
the map lacks the key. Like `counting`, this also serves where nothing is compiled.
"""

from librt.strings import BytesWriter
from mypy_extensions import u64

from . import wire
from .tables import Column, Table


def with_plain_entries(data: bytes, table: Table, entry_of: Column | None = None) -> bytes:
    """A message of `table`, or else an entry of its map `entry_of`, that protobuf has accepted."""
    out = BytesWriter()
    at = 0
    while at < len(data):
        tag, start = wire.read_size(data, at)
        stop = wire.skip_value(data, start, tag)
        field = entry_of or table.by_number.get(tag >> 3)
        if field is not None and tag == (field.value_tag if entry_of else field.tag):
            is_entry = entry_of is None and field.map_key is not None
            inner = table if is_entry else field.table
            if inner is not None:
                content = data[wire.read_span(data, start)[0] : stop]
                content = with_plain_entries(content, inner, field if is_entry else None)
                wire.write_delimited(out, u64(tag), content)
                at = stop
                continue
        if entry_of is None or tag >> 3 <= 2:
            out.write(data[at:stop])
        at = stop
    return out.getvalue()
