"""Plain Python values to and from serialized Struct, ListValue and Value.

Going through the binary form lets protobuf's compiled code build or flatten the whole tree in one
call; touching it node by node from Python costs several times as much.
"""

from struct import Struct
from typing import Any

from .varints import SHORT, VARINTS, delimited, read_entry, read_long_varint, read_span, varint

# An object takes three binary levels, and protobuf stops reading at 100.
MAX_DEPTH = 30

_SAFE = 2**53
_PLAIN_DIGITS = 1e21  # from here on, JavaScript and Go print an exponent
_INFINITY = float("inf")
_pack_double = Struct("<d").pack
_unpack_double = Struct("<d").unpack_from

# Tags of the fields of Value, and of a Struct's entry or a ListValue's item.
_NULL, _NUMBER, _STRING, _BOOL, _STRUCT, _LIST = 8, 17, 26, 32, 42, 50
_ITEM, _ENTRY_VALUE = 10, 18

# All that precedes a body of each one-byte length.
_ITEM_HEADS = [bytes((_ITEM, n)) for n in range(128)]
_VALUE_HEADS = [bytes((_ENTRY_VALUE, n)) for n in range(128)]
_STRING_ITEM_HEADS = [bytes((_ITEM, n + 2, _STRING, n)) for n in range(126)]
_STRING_VALUE_HEADS = [bytes((_ENTRY_VALUE, n + 2, _STRING, n)) for n in range(126)]

# Rows repeat their keys, so the work on a short key is kept for a while, in both directions.
_recent_keys: dict[str, tuple[bytes, int, bytes]] = {}
_recent_heads: dict[bytes, tuple[str, int, int, int]] = {}


def _remember(recent: dict[Any, Any], key: Any, value: Any) -> None:
    if len(recent) > 4096:
        recent.clear()
    recent[key] = value


class UnwritableError(ValueError):
    """A serialized value that JSON cannot hold."""

    def __init__(self, cause: str) -> None:
        self.cause = cause  # "number", "depth" or "malformed"
        self.steps: list[str | int] = []


def whole_number(number: float) -> int | float:
    """A whole double as the integer that JavaScript prints for it, if it prints one."""
    if -_SAFE <= number <= _SAFE:
        return int(number)
    if abs(number) >= _PLAIN_DIGITS:
        return number
    mantissa, _, exponent = repr(number).partition("e")
    head, _, tail = mantissa.partition(".")
    return int(head + tail.ljust(int(exponent), "0")) if exponent else int(number)


def survives(number: int) -> bool:
    """Whether an integer comes back from a double with the same digits."""
    return abs(number) < _PLAIN_DIGITS and whole_number(float(number)) == number


def value_to_wire(value: Any, depth: int = 0) -> bytes:
    """Serialize a Value. All but exact JSON types that survive raise TypeError or ValueError."""
    kind = type(value)
    if kind is dict:
        tag, body = b"\x2a", struct_to_wire(value, depth)
    elif kind is list:
        tag, body = b"\x32", list_to_wire(value, depth)
    elif kind is str:
        tag, body = b"\x1a", value.encode()
    elif kind is bool:
        return b"\x20\x01" if value else b"\x20\x00"
    elif value is None:
        return b"\x08\x00"
    elif (kind is float and abs(value) < _INFINITY) or (kind is int and survives(value)):
        return b"\x11" + _pack_double(value)
    else:
        raise TypeError("not a plain JSON value")
    size = len(body)
    return tag + (VARINTS[size] if size < SHORT else varint(size)) + body


def _learn_key(key: str) -> tuple[bytes, int, bytes]:
    """A key's field, that field's size, and all that precedes a number under this key."""
    field = delimited(b"\x0a", str.encode(key))
    size = len(field)
    head = _ITEM_HEADS[size + 11] if size < 117 else b"\x0a" + varint(size + 11)
    learnt = field, size, head + field + b"\x12\x09\x11"
    if size < 64:
        _remember(_recent_keys, key, learnt)
    return learnt


def struct_to_wire(members: Any, depth: int = 0) -> bytes:
    if type(members) is not dict or depth >= MAX_DEPTH:
        raise ValueError("not a plain JSON object")
    out: list[bytes] = []
    for key, value in members.items():
        key_field, key_size, number_head = _recent_keys.get(key) or _learn_key(key)
        kind = type(value)
        if kind is str:
            body = value.encode()
            size = len(body)
            if key_size + size < 124:
                out += _ITEM_HEADS[key_size + size + 4], key_field, _STRING_VALUE_HEADS[size], body
                continue
            body = delimited(b"\x1a", body)
        elif (kind is int and -_SAFE <= value <= _SAFE) or (kind is float and value - value == 0.0):
            out += number_head, _pack_double(value)
            continue
        else:
            body = value_to_wire(value, depth + 1)
        size = len(body)
        if key_size + size < 126:
            out += _ITEM_HEADS[key_size + size + 2], key_field, _VALUE_HEADS[size], body
        else:
            out.append(delimited(b"\x0a", key_field + delimited(b"\x12", body)))
    return b"".join(out)


def list_to_wire(items: Any, depth: int = 0) -> bytes:
    if type(items) is not list or depth >= MAX_DEPTH:
        raise ValueError("not a plain JSON array")
    out: list[bytes] = []
    for value in items:
        kind = type(value)
        if kind is str and len(body := value.encode()) < 126:
            out += _STRING_ITEM_HEADS[len(body)], body
        elif (kind is float and value - value == 0.0) or (kind is int and -_SAFE <= value <= _SAFE):
            out += b"\x0a\x09\x11", _pack_double(value)
        else:
            body = value_to_wire(value, depth + 1)
            size = len(body)
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
    return b"".join(out)


def wire_to_struct(wire: bytes, at: int, end: int) -> Any:
    return _read_members(wire, at, end, True, 1)


def wire_to_list(wire: bytes, at: int, end: int) -> Any:
    return _read_members(wire, at, end, False, 1)


def wire_to_value(wire: bytes, at: int, end: int) -> Any:
    if at < end and wire[at] == _STRUCT:
        return _read_members(wire, *read_span(wire, at, _STRUCT), True, 1)
    try:
        return _read_members(wire := delimited(b"\x0a", wire[at:end]), 0, len(wire), False, 0)[0]
    except UnwritableError as error:
        del error.steps[0]
        raise


def _learn_entry(wire: bytes, at: int) -> tuple[str, int, int, int]:
    """An entry's key, its value's tag, how far into the entry that tag is, and the entry's size."""
    try:
        start, stop = read_span(wire, at, _ITEM)
        key, value_at = read_entry(wire, start, stop)
    except ValueError:
        raise UnwritableError("malformed") from None
    learnt = key, wire[value_at] if value_at < stop else _NULL, value_at - at, stop - at
    if start == at + 2 and value_at < stop:  # every length is one byte, so the head says it all
        _remember(_recent_heads, wire[at : value_at + 1], learnt)
    return learnt


def _read_members(wire: bytes, at: int, end: int, keyed: bool, depth: int) -> Any:
    """A Struct's entries, sorted by key, or a ListValue's items. Inlined: calls would dominate."""
    if depth > MAX_DEPTH:
        raise UnwritableError("depth")
    out: Any = {} if keyed else []
    key = last_key = ""
    in_order = True
    value: Any
    try:
        while at < end and wire[at] == _ITEM:  # unknown fields come last, and are dropped
            if keyed:
                head = wire[at : at + wire[at + 3] + 7]
                key, tag, offset, size = _recent_heads.get(head) or _learn_entry(wire, at)
                start = at + offset + 1
            else:
                size = wire[at + 1]
                at += 2
                if size > 127:
                    size, at = read_long_varint(wire, at - 1)
                tag = wire[at] if size else _NULL
                start = at + 1
            at += size

            if tag == _STRING or tag > _BOOL:
                size = wire[start]
                start += 1
                if size > 127:
                    size, start = read_long_varint(wire, start - 1)
                if tag == _STRING:
                    value = wire[start : start + size].decode()
                elif tag in (_STRUCT, _LIST):
                    value = _read_members(wire, start, start + size, tag == _STRUCT, depth + 1)
                else:
                    value = None
            elif tag == _NUMBER:
                (value,) = _unpack_double(wire, start)
                if value.is_integer():
                    if 0.0 < value < 9e15:
                        value = int(value)
                    elif value or wire[start + 7] == 0:  # -0.0 keeps its sign
                        value = whole_number(value)
                elif value - value != 0.0:
                    raise UnwritableError("number")
            else:
                value = wire[start] != 0 if tag == _BOOL else None

            if keyed:
                out[key] = value
                if key < last_key:
                    in_order = False
                last_key = key
            else:
                out.append(value)
    except UnwritableError as error:
        error.steps.insert(0, key if keyed else len(out))
        raise
    except (IndexError, UnicodeDecodeError):
        raise UnwritableError("malformed") from None
    return out if in_order else {name: out[name] for name in sorted(out)}


TO_WIRE = {"struct": struct_to_wire, "list": list_to_wire, "value": value_to_wire}
FROM_WIRE = {"struct": wire_to_struct, "list": wire_to_list, "value": wire_to_value}
