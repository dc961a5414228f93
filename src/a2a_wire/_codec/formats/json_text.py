"""The library calls that turn JSON text into Python values, and back."""

import json
from functools import cache
from typing import Any

import jiter

_PIECE = 2**20


@cache
def msgspec_json() -> Any:
    """Loading msgspec would add a fifth to our import, and most messages never need it."""
    import msgspec.json

    return msgspec.json


def dump_json(value: Any) -> bytes:
    text: bytes = msgspec_json().encode(value)
    return text


def dump_name(name: str) -> bytes:
    """The text that `dump_json` gives, for tables that are built once."""
    return json.dumps(name, ensure_ascii=False).encode()


def load_json(text: bytes) -> Any:
    """Parse UTF-8 strictly: a repeated key, NaN or nesting past 200 levels raises `ValueError`."""
    return jiter.from_json(text, allow_inf_nan=False, cache_mode="keys", catch_duplicate_keys=True)


def count_json_values(text: bytes, limit: int, surcharge: int) -> int:
    """The number of values, or a larger one that is within `limit` too.

    Each member, and each object or array that is not empty, counts as `surcharge` more.
    """
    most = _most_values(text, surcharge)  # most large inputs are large strings, and pass this
    return most if most <= limit else _most_values(_outline(text), surcharge)


def _most_values(text: bytes, surcharge: int) -> int:
    """A value comes after each comma and opening bracket. Any inside a string count here too."""
    brackets = text.count(b"[") + text.count(b"{")
    more = surcharge and surcharge * (brackets + text.count(b":"))
    return text.count(b",") + brackets + more


def _outline(text: bytes) -> bytes:
    """The text with no spaces and no empty containers, and each string cut down to one byte."""
    text = text.replace(b"\\\\", b"").replace(b'\\"', b"")  # now each quote opens or closes
    outside = []
    in_string = False
    for start in range(0, len(text), _PIECE):  # splitting all at once would take gigabytes
        pieces = text[start : start + _PIECE].split(b'"')
        outside.append(b"s" * in_string + b"s".join(pieces[in_string::2]))
        in_string ^= len(pieces) % 2 == 0
    return b"".join(outside).translate(None, b" \t\r\n").replace(b"[]", b"e").replace(b"{}", b"e")
