"""The rules for single values that are not messages. Each raises ValueError with what is wrong."""

import copy
import math
import re
from base64 import urlsafe_b64encode
from collections.abc import Callable
from typing import Any

from google.protobuf import json_format, message_factory

from .._leaves import base64, timestamps
from .._schema.shapes import WRAPPERS_FILE, Field
from . import texts
from .data import is_unicode

is_number_text = re.compile(r"-?\d{1,400}(\.\d{1,400})?([eE][+-]?\d{1,3})?", re.ASCII).fullmatch
_FLOAT32_MAX = 3.4028235677973362e38  # the largest double that rounds to a finite float


def read_string(value: Any, field: Field) -> str:
    if not isinstance(value, str):
        raise ValueError(texts.expected("a string", value))
    if not is_unicode(value):
        raise ValueError(texts.SURROGATE)
    return str.__str__(value)


def read_bool(value: Any, field: Field) -> bool:
    if not isinstance(value, bool):
        raise ValueError(texts.expected("true or false", value))
    return value


def read_int(value: Any, field: Field) -> int:
    if isinstance(value, str) and is_number_text(value):
        from fractions import Fraction  # exact, but slow to import, and rarely needed

        value = Fraction(value)
    elif isinstance(value, bool) or not isinstance(value, (int, float)):
        raise ValueError(texts.expected("an integer", value))
    low, high = field.int_range
    if isinstance(value, float):
        low, high = max(low, 1 - 2**53), min(high, 2**53 - 1)  # beyond, digits are already lost
    if not low <= value <= high or value != int(value):
        raise ValueError(f"expected a whole number from {low} to {high}")
    return int(value)


def read_float(value: Any, field: Field) -> float | str:
    if isinstance(value, str) and value in ("NaN", "Infinity", "-Infinity"):
        return value
    if isinstance(value, str) and is_number_text(value):
        value = float(value)
    elif isinstance(value, bool) or not isinstance(value, (int, float)):
        raise ValueError(texts.expected("a number", value))
    is_double = field.element.type == field.element.TYPE_DOUBLE
    if not abs(value) <= (math.nextafter(math.inf, 0) if is_double else _FLOAT32_MAX):
        raise ValueError("the number is out of range")
    return repr(float(value))  # as text, because json_format refuses the largest float it prints


def read_bytes(value: Any, field: Field) -> bytes:
    if not isinstance(value, str):
        raise ValueError(texts.expected("a base64 string", value))
    try:
        return base64.decode(value)
    except ValueError:
        raise ValueError(texts.not_base64(value)) from None


def read_timestamp(value: Any, field: Field) -> bytes:
    if not isinstance(value, str):
        raise ValueError(texts.expected("a string such as 2026-03-01T10:30:00.000Z", value))
    wire = _timestamp_or_none(value)
    if wire is None:
        lacks_zone = _timestamp_or_none(value[:64] + "Z") is not None
        raise ValueError(texts.not_a_timestamp(value, lacks_zone))
    return wire


def _timestamp_or_none(text: str) -> bytes | None:
    try:
        return timestamps.text_to_wire(text)
    except ValueError:
        return None


def read_opaque(value: Any, field: Field) -> Any:
    """Leave the judgement to `json_format`, on a copy because it edits an Any as it reads."""
    descriptor = field.element.message_type
    if descriptor.file.name == WRAPPERS_FILE:
        inner = Field(descriptor.fields[0], "")
        read = READERS[inner.kind](value, inner)
        return urlsafe_b64encode(read).decode() if inner.kind == "bytes" else read
    try:
        value = copy.deepcopy(value)
        json_format.ParseDict(value, message_factory.GetMessageClass(descriptor)(), True)
    except Exception:
        raise ValueError(f"not a valid {descriptor.full_name}, or of a type not imported") from None
    return value


def read_map_key(key: Any, field: Field) -> Any:
    if not isinstance(key, str):
        raise ValueError(texts.key_not_text(key))
    if field.kind == "string":
        return read_string(key, field)
    if field.kind == "bool" and key in ("true", "false"):
        return key == "true"
    if field.kind == "int" and str(number := read_int(key, field)) == key:
        return number
    raise ValueError(f"not a valid {field.kind} key")


READERS: dict[str, Callable[[Any, Field], Any]] = {
    "string": read_string,
    "bool": read_bool,
    "int": read_int,
    "float": read_float,
    "bytes": read_bytes,
    "timestamp": read_timestamp,
    "opaque": read_opaque,
}
