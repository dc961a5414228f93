"""The library calls that turn JSON text into Python values, and back."""

from typing import Any

import jiter
import msgspec.json

dump_json = msgspec.json.Encoder().encode


def load_json(text: bytes) -> Any:
    """Parse UTF-8 strictly: a repeated key, NaN or nesting past 200 levels raises `ValueError`."""
    return jiter.from_json(text, allow_inf_nan=False, cache_mode="keys", catch_duplicate_keys=True)


def most_values(text: bytes) -> int:
    """A value comes after each comma and opening bracket. Any inside a string count here too."""
    return text.count(b",") + text.count(b"[") + text.count(b"{")
