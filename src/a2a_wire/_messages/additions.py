"""What the generated classes gain: a `repr` that is one short line, and enums that pickle.

The `repr` shows no credential. It must work on any message, valid or not, and cost little on a huge
one. So it reads the message itself, not its JSON, and stops descending when the line is full.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from datetime import timezone
from functools import partial
from itertools import chain
from typing import Any

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import ListValue, Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp
from google.protobuf.unknown_fields import UnknownFieldSet

import a2a_wire_pb

from .._codec.formats.numbers import MAX_EXACT
from .redaction import MASK, is_credential, is_credential_entry, without_credentials

_LONGEST_TEXT = 80
_LONGEST_BYTES = 24
_MOST_ITEMS = 10  # of one list or mapping
_LINE_LENGTH = 800  # once this many characters are written, all that is left becomes "..."
_MEMBERS = Struct.DESCRIPTOR.fields_by_name["fields"]


def install() -> None:
    for name in a2a_wire_pb.__all__:
        generated: Any = getattr(a2a_wire_pb, name)
        is_enum = isinstance(generated, EnumTypeWrapper)
        if is_enum:  # Dask, Ray and Spark pickle a function with the globals that it uses
            generated.__reduce_ex__ = partial(_pickle_by_name, name)
        else:
            generated.__repr__ = _compact_repr  # `str` stays protobuf's text format


def _pickle_by_name(name: str, protocol: int) -> tuple[Any, ...]:
    from pkgutil import resolve_name  # slow to import

    return resolve_name, (f"a2a_wire:{name}",)


def _compact_repr(message: Message) -> str:
    return _Line().show(message)


class _Line:
    def __init__(self) -> None:
        self._room = _LINE_LENGTH

    def show(self, value: Any, field: Any = None) -> str:
        """`field` is the one that holds the value, if it is not inside data."""
        if isinstance(value, Value):
            kind = value.WhichOneof("kind") or "null_value"
            value = None if kind == "null_value" else getattr(value, kind)
        if value is None or isinstance(value, (str, bytes, int, float, Timestamp)):
            return self._count(_scalar(value, field))
        if isinstance(value, Struct):
            value, field = value.fields, _MEMBERS
        elif isinstance(value, ListValue):
            value = value.values
        elif isinstance(value, Message):
            return self._message(value)
        if isinstance(value, Mapping):
            return self._join("{", self._entries(value, field), len(value), "}")
        return self._join("[", map(self.show, value[:_MOST_ITEMS]), len(value), "]")

    def _message(self, message: Message) -> str:
        fields = message.ListFields()
        items: Iterable[str] = (self._field(field, value) for field, value in fields)
        has_unknown = len(UnknownFieldSet(message)) > 0
        if has_unknown:  # only hinted at, since they could hold anything
            items = chain(items, ["<unknown fields>"])
        return self._join(f"{type(message).__name__}(", items, len(fields) + has_unknown, ")")

    def _field(self, field: Any, value: Any) -> str:
        label = self._count(f"{field.name}=")
        if isinstance(value, int) and field.enum_type and value in field.enum_type.values_by_number:
            return label + self._count(field.enum_type.values_by_number[value].name)
        return label + (self.show(MASK) if is_credential(field) else self.show(value, field))

    def _entries(self, mapping: Mapping[str, Any], field: Any) -> Iterator[str]:
        for key in heapq.nsmallest(_MOST_ITEMS, mapping):
            value = MASK if is_credential_entry(field, mapping, key) else mapping[key]
            yield f"{self.show(key)}: {self.show(value)}"

    def _join(self, opening: str, pieces: Iterable[str], total: int, closing: str) -> str:
        """`pieces` is lazy, so what does not fit is never looked at."""
        self._count(opening + closing)
        items: list[str] = []
        remaining = iter(pieces)
        while self._room > 0 and (piece := next(remaining, None)) is not None:
            items.append(piece)
        if len(items) < total:
            items.append(f"... {total - len(items)} more")
        return opening + ", ".join(items) + closing

    def _count(self, text: str) -> str:
        self._room -= len(text) + len(", ")
        return text


def _scalar(value: str | bytes | float | Timestamp | None, field: Any) -> str:
    if isinstance(value, str):
        text = without_credentials(value, field)
        if len(text) > _LONGEST_TEXT:
            return f"{text[:_LONGEST_TEXT]!r}... ({len(value)} characters)"
        return repr(text)
    if isinstance(value, bytes) and len(value) > _LONGEST_BYTES:
        return f"{value[:_LONGEST_BYTES]!r}... ({len(value)} bytes)"
    if isinstance(value, float) and value.is_integer() and abs(value) <= MAX_EXACT:
        return repr(int(value))
    if isinstance(value, Timestamp):
        try:
            return repr(value.ToDatetime(timezone.utc).isoformat().replace("+00:00", "Z"))
        except (OverflowError, ValueError):
            return f"Timestamp(seconds={value.seconds}, nanos={value.nanos})"
    return repr(value)
