"""The library calls that turn JSON text into Python values, and back."""

import json
from functools import cache
from typing import Any

import jiter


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


def most_values(text: bytes) -> int:
    """A value comes after each comma and opening bracket. Any inside a string count here too."""
    return text.count(b",") + text.count(b"[") + text.count(b"{")
