"""Plain data, read into the caller's own classes."""

import re
from functools import lru_cache
from typing import Any

from google.protobuf.message import Message

from .._protojson.codec import from_dict
from .._protojson.problems import DecodeError, Reason, problem_at, refusal
from .._protojson.syntax import dump_json


def as_type(value: Any, cls: Any, *where: str) -> Any:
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
    if isinstance(cls, type) and issubclass(cls, Message):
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
