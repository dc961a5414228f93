"""Users' Python values, on their way into data and metadata and out again."""

import math
import re
import sys
from collections.abc import Collection, Mapping
from datetime import date, time
from enum import Enum
from functools import lru_cache
from typing import Any
from uuid import UUID

from google.protobuf import message as protobuf
from google.protobuf.struct_pb2 import ListValue, Struct, Value

from ..._codec.protojson.codec import fill_data, from_dict, read_data, to_dict
from ..._codec.protojson.problems import DecodeError, Reason, problem_at, refusal
from ..._codec.protojson.syntax import dump_json
from ..._codec.schema.options import BigInts


def fill(target: Struct | Value, value: Any, big_ints: BigInts) -> None:
    """Set an empty `data` or `metadata` field, or raise `EncodeError`."""
    fill_data(target, value, big_ints, _simplify)


def _simplify(value: Any) -> Any:
    """A simpler value, or the same one if there is none. `ValueError` says what would be lost."""
    if isinstance(value, (Struct, ListValue, Value)):
        return read_data(value)
    if isinstance(value, protobuf.Message):
        return to_dict(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields  # loaded already, by whoever made the value

        return {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(type(value), "model_dump"):
        return _dump_model(value)
    if _is_from("decimal", value, "Decimal"):
        return _from_decimal(value)
    if _is_from("numpy", value, "ndarray") or _is_from("numpy", value, "generic"):
        return _from_numpy(value)
    return dict(value) if isinstance(value, Mapping) else value


def _is_from(module: str, value: Any, name: str) -> bool:
    """`isinstance` with no import: whoever made such a value has loaded its module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _from_decimal(value: Any) -> int | float:
    """The number, if JSON will show the same value: 19.99 does, and 20 digits of pi do not."""
    number = float(value)
    if not value.is_finite():
        return number  # to be refused as NaN is
    if math.isfinite(number) and value == value.to_integral_value():
        return int(value)  # `big_ints` decides whether it survives
    if value != type(value)(repr(number)):
        raise ValueError("a double would change its value, so send it as a string")
    return number


def _from_numpy(value: Any) -> Any:
    kind, size = value.dtype.kind, value.dtype.itemsize
    if kind == "m":  # `tolist` would give a count in a unit that it does not name
        raise ValueError("divide a timedelta64 by its unit first")
    if kind == "V":  # and it would drop the names of a record's fields
        raise ValueError("turn each record into a dict first")
    if kind == "M":  # and give a time in nanoseconds as an integer
        if (value != value).any():
            raise ValueError("NaT is no time; send null")
        return value.astype(str).tolist()
    if kind == "f" and size > 8:
        raise ValueError("a double would round it, so convert it to float64 first")
    return value.tolist()


def _dump_model(model: Any) -> Any:
    dumped = model.model_dump(mode="json", by_alias=True)
    # In an untyped field, pydantic's JSON mode turns NaN into null. Put it back, to be refused.
    return _restore_floats(dumped, model.model_dump(by_alias=True))


def _restore_floats(dumped: Any, original: Any) -> Any:
    if dumped is None and isinstance(original, float) and not math.isfinite(original):
        return original
    if type(dumped) is dict and isinstance(original, dict) and len(dumped) == len(original):
        return dict(
            zip(dumped, map(_restore_floats, dumped.values(), original.values()), strict=True)
        )
    if type(dumped) is list and isinstance(original, Collection) and len(dumped) == len(original):
        return list(map(_restore_floats, dumped, original))
    return dumped


def as_type(value: Any, cls: Any, *where: str) -> Any:
    """Plain data, read into the caller's own class."""
    import msgspec  # slow to import

    try:
        if hasattr(cls, "__pydantic_validator__"):
            return _read_foreign(cls, value)
        return msgspec.convert(value, cls, dec_hook=_read_foreign)
    except DecodeError as error:
        raise DecodeError(
            problem_at((*where, *p.location), Reason(p.code, p.message, p.hint))
            for p in error.problems
        ) from None
    except msgspec.ValidationError as error:
        # msgspec gives the path only as part of its text.
        text, _, path = str(error).partition(" - at `$")
        steps = (key or int(index) for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path))
        raise refusal(Reason("wrong_class", text), *where, *steps) from None


def _read_foreign(cls: Any, value: Any) -> Any:
    """Read a class that msgspec does not know."""
    if isinstance(cls, type) and issubclass(cls, protobuf.Message):
        return from_dict(value, cls)
    if not hasattr(cls, "__pydantic_validator__"):
        raise TypeError(f"JSON cannot be read as {cls!r}")
    from pydantic import ValidationError

    try:
        return _adapter(cls).validate_json(dump_json(value))  # as JSON, so strict models take dates
    except ValidationError as error:
        problems = [
            problem_at(detail["loc"], Reason("wrong_class", detail["msg"]))
            for detail in error.errors()
        ]
    raise DecodeError(problems)  # pydantic's own text would echo the input


@lru_cache(maxsize=256)
def _adapter(cls: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(cls)
