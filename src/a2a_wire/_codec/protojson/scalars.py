"""The rules for values that JSON spells as one string, number or boolean.

Each raises `BrokenRule`, or else gives what further rules need to know of the value.
"""

from collections.abc import Callable
from typing import Any

from ..formats import base64, field_masks, numbers, times
from ..schema.shapes import Field
from . import texts
from .data import is_unicode
from .problems import BrokenRule


def read_string(value: Any, field: Field) -> str:
    if not isinstance(value, str):
        raise BrokenRule(texts.expected("a string", value))
    if not is_unicode(value):
        raise BrokenRule(texts.SURROGATE)
    return str.__str__(value)


def read_bool(value: Any, field: Field) -> bool:
    if not isinstance(value, bool):
        raise BrokenRule(texts.expected("true or false", value))
    return value


def read_int(value: Any, field: Field) -> int:
    try:
        return numbers.to_integer(value, *field.int_range)
    except TypeError:
        raise BrokenRule(texts.expected("an integer", value)) from None
    except ValueError:
        raise BrokenRule(texts.integer_range(field)) from None


def read_float(value: Any, field: Field) -> float:
    try:
        return numbers.to_float(value, field.is_double)
    except TypeError:
        raise BrokenRule(texts.expected("a number", value)) from None
    except ValueError:
        raise BrokenRule(texts.FLOAT_RANGE) from None


def read_bytes(value: Any, field: Field) -> bytes:
    if not isinstance(value, str):
        raise BrokenRule(texts.expected("a base64 string", value))
    try:
        return base64.decode(value)
    except ValueError:
        raise BrokenRule(texts.not_base64(value)) from None


READERS: dict[str, Callable[[Any, Field], Any]] = {
    "string": read_string,
    "bool": read_bool,
    "int": read_int,
    "float": read_float,
    "bytes": read_bytes,
}


def read_map_key(key: Any, field: Field) -> Any:
    if not isinstance(key, str):
        raise BrokenRule(texts.key_not_text(key))
    if field.kind == "string":
        return read_string(key, field)
    if field.kind == "bool" and key in ("true", "false"):
        return key == "true"
    if field.kind == "int" and str(number := read_int(key, field)) == key:
        return number
    raise BrokenRule(texts.bad_map_key(field))


def zone_of_timestamp(value: Any) -> int:
    if not isinstance(value, str):
        raise BrokenRule(texts.expected("a string such as 2026-03-01T10:30:00.000Z", value))
    try:
        return times.parse_timestamp(value.encode("ascii"), 0, len(value))[2]
    except ValueError:
        raise BrokenRule(texts.not_a_timestamp(value)) from None


def require_duration(value: Any) -> None:
    if not isinstance(value, str):
        raise BrokenRule(texts.expected("a string such as 1.500s", value))
    try:
        times.parse_duration(value.encode("ascii"), 0, len(value))
    except ValueError:
        raise BrokenRule(texts.BAD_DURATION) from None


def require_field_mask(value: Any) -> None:
    if not isinstance(value, str):
        raise BrokenRule(texts.expected("a string of paths", value))
    try:
        field_masks.parse(value)
    except ValueError:
        raise BrokenRule(texts.BAD_FIELD_MASK) from None
