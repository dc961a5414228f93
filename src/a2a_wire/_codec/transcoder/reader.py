"""A message's JSON to its binary form, checked against its table on the way.

Fields are written in the order in which they come, which protobuf accepts. `sent` and `filled`
have a bit for each field, so each rule about a whole message is a test of bits at its end.
"""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr, u64

from ..formats import field_masks
from ..formats.json_text import dump_json, load_json
from ..schema import kept, policy, type_urls
from . import tables, wire
from .scalar_reader import ScalarReader
from .scanner import CLOSE_ARRAY, CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT
from .tables import Table, TableField

_MAX_DEPTH: Final[i64] = policy.MAX_MESSAGE_DEPTH
_LEVELS_OF_AN_ANY: Final[i64] = policy.LEVELS_OF_AN_ANY
_MEMBERS_TAG: Final[i64] = kept.MEMBERS_NUMBER << 3 | wire.DELIMITED
_NEWER_KIND_TAG: Final[i64] = kept.NEWER_KIND_NUMBER << 3 | wire.DELIMITED


@final
class Extras:
    """What a message's object held besides known values. Most hold nothing else."""

    def __init__(self) -> None:
        self.has_unknown_key = False
        self.has_unknown_value = False  # one that is not null
        self.has_risky_key = False  # a v0.3 key or an envelope's, which cannot always be ignored
        self.nulls: list[TableField] = []  # fields whose null may be their content
        self.to_keep: list[bytes] = []  # members, as text


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Reader(ScalarReader):
    def __init__(
        self, text: bytes, value_limit: i64, big_ints: str, validate: bool, strict: bool, keep: bool
    ) -> None:
        ScalarReader.__init__(self, text, value_limit, big_ints, validate, strict, keep)
        self.depth: i64 = 0
        self.needs_chunk_flag = False
        self.is_checking = False

    def check(self, table: Table) -> None:
        """Read what the writer has just written, whose kept JSON is therefore within limits."""
        self.is_checking = True
        self.read(table)

    def read(self, table: Table) -> bytes:
        self.finish(self._content(table, self.spaces(0), False))
        return self.result()

    def _content(self, table: Table, at: i64, may_be_chunk: bool) -> i64:
        """Write the fields of a message of any kind."""
        kind = table.kind
        if kind == tables.MESSAGE:
            return self._message(table, at, may_be_chunk, False)
        if kind == tables.STRUCT:
            return self.struct(at, 0)
        if kind == tables.VALUE:
            return self.value(at, 0)
        if kind == tables.LIST:
            return self.items(at, 0)
        if kind == tables.TIMESTAMP or kind == tables.DURATION:
            return self.time(kind, at)
        if kind == tables.WRAPPER:
            return self.scalar(table.fields[0], at)
        if kind == tables.ANY:
            return self._any(table, at)
        if kind != tables.MASK:
            raise ValueError
        at = self.string(at)
        for path in field_masks.parse(self.last_string()):
            wire.write_delimited(self.out, wire.ITEM_TAG, path.encode())
        return at

    def _message(self, table: Table, start: i64, may_be_chunk: bool, is_in_any: bool) -> i64:
        if self.depth >= _MAX_DEPTH:
            raise ValueError
        self.depth += 1
        sent = 0
        filled = 0
        extras: Extras | None = None
        base = self.top
        at = self.enter(start, OPEN_OBJECT)
        while self.has_more:
            key_at = at
            name = table.keys.find(self.text, at)
            if name is None:
                value_at = self.key(at)
                name = self.escaped_name(table.keys)
            else:
                value_at = self.colon(at + name.size)
            field = None if name is None else name.field
            if name is None or field is None:
                extras = extras or Extras()
                if name is not None:
                    extras.has_risky_key = True
                    self.string(key_at)  # it was found without being read
                at = self._unknown_member(extras, key_at, value_at, is_in_any)
            elif sent & field.bit or (name.is_alias and self.strict):
                raise ValueError
            elif self.is_null(value_at):
                sent |= field.bit
                at = value_at + 4
                if field.takes_null and field.is_single:
                    extras = extras or Extras()
                    extras.nulls.append(field)
            else:
                sent |= field.bit
                if field.is_one_string:  # a shortcut, since most fields are plain strings
                    at = self.string_field(field, value_at)
                else:
                    at = self._field(field, value_at)
                # Reading a value sets these two flags. A message has presence, so it is not asked.
                if self.met_newer_name:
                    extras = extras or Extras()
                    self._newer_name(extras, field, value_at, at)
                if field.is_set_by_key or not self.is_empty:
                    if filled & field.rivals:
                        raise ValueError
                    filled |= field.bit
            at = self.advance(at, CLOSE_OBJECT)
        self.depth -= 1

        is_newer_kind = False
        if extras is not None:
            self.require_distinct_keys(base)
            filled = self._write_nulls(extras, filled)
            self._check_unknown(table, extras, filled, start, at)
            lacks_member = table.needed_oneof != 0 and filled & table.needed_oneof == 0
            is_newer_kind = lacks_member and self.keep_unknown and extras.has_unknown_value
            if extras.to_keep and not self.is_checking:
                members = kept.load(b"{" + b",".join(extras.to_keep) + b"}")
                tag = _NEWER_KIND_TAG if is_newer_kind else _MEMBERS_TAG
                wire.write_delimited(self.out, u64(tag), dump_json(members))
        if self.validate:
            self._check_filled(table, filled, may_be_chunk, is_newer_kind)
        return at

    def _unknown_member(self, extras: Extras, key_at: i64, value_at: i64, is_in_any: bool) -> i64:
        self.require_utf8()
        self.note_key()
        if is_in_any and self.last_string() == "@type":
            return self.skip(value_at)
        self.warning()
        extras.has_unknown_key = True
        extras.has_unknown_value |= not self.is_null(value_at)
        stop = self.skip(value_at)
        if self.keep_unknown:
            extras.to_keep.append(self.text[key_at:stop])
        return stop

    def _newer_name(self, extras: Extras, field: TableField, start: i64, stop: i64) -> None:
        self.met_newer_name = False
        self.is_empty = False
        if self.keep_unknown or self.in_history:
            extras.to_keep.append(field.label + self.text[start:stop])

    def _write_nulls(self, extras: Extras, filled: int) -> int:
        """A null is a field's content unless another member of its oneof has a value."""
        nulls = 0
        for field in extras.nulls:
            if filled & field.rivals == 0:
                if nulls & field.rivals:
                    raise ValueError
                nulls |= field.bit
                if field.kind == tables.VALUE:
                    wire.write_delimited(self.out, u64(field.tag), bytes([wire.NULL_TAG, 0]))
                else:
                    wire.write_varint(self.out, u64(field.tag))
                    self.out.append(0)
        return filled | nulls

    def _check_unknown(
        self, table: Table, extras: Extras, filled: int, start: i64, stop: i64
    ) -> None:
        if not extras.has_unknown_key:
            return
        if table.never_only_unknown and filled == 0:
            raise ValueError
        if table.may_be_missing & ~filled:
            self.invalid()
        if extras.has_risky_key and (self.depth == 0 or table.shape.v03_keys):
            # This is rare, and the shape's own rules need the parsed object.
            obj = load_json(self.text[start:stop])
            if self.depth == 0 and table.shape.is_envelope(obj):
                raise ValueError
            for key in table.shape.v03_keys:
                if key in obj and table.shape.would_lose(key, obj):
                    raise ValueError

    def _check_filled(
        self, table: Table, filled: int, may_be_chunk: bool, is_newer_kind: bool
    ) -> None:
        missing = table.must_be_set & ~filled
        if missing:
            for field in table.fields:  # of a oneof's required members, one is enough
                if filled & field.rivals:
                    missing &= ~field.bit
        if missing:
            if may_be_chunk and missing == table.empty_in_chunk:
                self.needs_chunk_flag = True  # the event's flags may come after its artifact
            else:
                self.invalid()
        if table.chunk_flags and self.needs_chunk_flag:
            self.needs_chunk_flag = False
            if filled & table.chunk_flags == 0:
                self.invalid()
        if table.needed_oneof and filled & table.needed_oneof == 0 and not is_newer_kind:
            if table.oneof_is_open:
                self.warning()
            else:
                self.invalid()
        if self.strict and (table.warn_if_empty | table.may_be_missing) & ~filled:
            raise ValueError

    def _field(self, field: TableField, at: i64) -> i64:
        if field.is_single:
            return self._element(field, at)
        size: i64 = len(self.out)
        if field.map_key is not None:
            at = self._map(field, field.map_key, at)
        else:
            outer = self.in_history
            self.in_history = outer or field.is_history
            at = self.enter(at, OPEN_ARRAY)
            while self.has_more:
                at = self.advance(self._element(field, at), CLOSE_ARRAY)
            self.in_history = outer
        self.is_empty = len(self.out) == size
        return at

    def _element(self, field: TableField, at: i64) -> i64:
        table = field.table
        if table is None:
            return self.scalar(field, at)
        wire.write_varint(self.out, u64(field.value_tag))
        start = self.open_length()
        at = self._content(table, at, field.holds_chunk)
        self.close_length(start)
        return at

    def _map(self, field: TableField, key_field: TableField, at: i64) -> i64:
        base = self.top
        at = self.enter(at, OPEN_OBJECT)
        while self.has_more:
            at = self.key(at)
            self.note_key()
            before: i64 = len(self.out)
            wire.write_varint(self.out, u64(field.tag))
            entry = self.open_length()
            self._map_key(key_field)
            key_end: i64 = len(self.out)
            at = self._element(field, at)
            self.close_length(entry)
            if len(self.out) == key_end:  # an enum's unknown name takes its entry with it
                self.out.truncate(before)
            at = self.advance(at, CLOSE_OBJECT)
        self.require_distinct_keys(base)
        return at

    def _map_key(self, field: TableField) -> None:
        key = self.last_string()
        if field.kind == tables.STRING:
            wire.write_delimited(self.out, u64(field.tag), key.encode())
            return
        wire.write_varint(self.out, u64(field.tag))
        if field.kind == tables.BOOL:
            self.out.append(("false", "true").index(key))
        elif len(key) <= 20 and str(int(key)) == key and field.low <= int(key) <= field.high:
            self.write_integer(field, int(key))
        else:
            raise ValueError

    def _any(self, table: Table, start: i64) -> i64:
        """An Any holds the bytes that protobuf itself writes, so its content is parsed once."""
        nesting, values_left = self.nesting, self.values_left
        at = self.enter(start, OPEN_OBJECT)
        if not self.has_more:
            return at
        self.string(self._find_member(at, "@type"))
        self.nesting, self.values_left = nesting, values_left  # all of it is read again
        url, shape = type_urls.resolve(self.last_string(), table.shape)
        inner = tables.table_of(shape.cls)

        # A reader of its own gives the content an output of its own.
        reader = Reader(
            self.text,
            self.values_left,
            self.big_ints,
            self.validate,
            self.strict,
            self.keep_unknown,
        )
        reader.depth = self.depth + _LEVELS_OF_AN_ANY
        reader.nesting, reader.in_history = nesting, self.in_history
        if reader.depth >= _MAX_DEPTH:
            raise ValueError
        if inner.kind == tables.MESSAGE:
            at = reader._message(inner, start, False, True)
        else:
            at = reader._value_in_any(inner, start)
        self.values_left = reader.values_left
        content = inner.parse(reader.result()).SerializePartialToString(deterministic=True)
        wire.write_delimited(self.out, wire.KEY_TAG, url.encode())
        wire.write_delimited(self.out, wire.VALUE_TAG, content)
        return at

    def _find_member(self, first_key: i64, key: str) -> i64:
        at = self.key(first_key)
        while self.last_string() != key:
            at = self.advance(self.skip(at), CLOSE_OBJECT)
            if not self.has_more:
                raise ValueError
            at = self.key(at)
        return at

    def _value_in_any(self, table: Table, start: i64) -> i64:
        """A well-known type stands under "value", beside "@type" and nothing else."""
        keys = ["@type", "value"]
        at = self.enter(start, OPEN_OBJECT)
        while self.has_more:
            at = self.key(at)
            key = self.last_string()
            keys.remove(key)
            at = self._content(table, at, False) if key == "value" else self.skip(at)
            at = self.advance(at, CLOSE_OBJECT)
        if keys:
            raise ValueError
        return at
