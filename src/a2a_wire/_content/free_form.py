"""Users' Python values, on their way into data and metadata."""

from collections.abc import Collection, Mapping
from datetime import date, time
from enum import Enum
from typing import Any
from uuid import UUID

from google.protobuf import message as protobuf
from google.protobuf.struct_pb2 import ListValue, Struct, Value

from .._formats.json_text import load_json
from .._protojson import building, wrapper
from .._protojson.codec import to_dict
from .._protojson.data import BigInts, DataRules, require_big_ints
from .._protojson.problems import EncodeError, Findings
from .._schema.shapes import shape_of
from .._transcoder import entry as transcoder


def fill(target: Struct | Value, value: Any, big_ints: BigInts) -> None:
    """Set an empty `data` or `metadata` field, or raise `EncodeError`."""
    if transcoder.fill_data(target, value, big_ints):
        return
    require_big_ints(big_ints)
    shape = shape_of(target.DESCRIPTOR)
    where = ("metadata" if shape.kind == "struct" else "data",)
    with Findings() as findings:
        value = DataRules(findings, big_ints, _simplify).plain(value, shape.kind, where)
    if findings.problems:
        raise EncodeError(findings.problems)
    if not transcoder.fill_data(target, value, big_ints):
        building.fill(target, shape, value)


def plain(source: Struct | ListValue | Value, *where: str) -> Any:
    if text := transcoder.write_data(source):
        return load_json(text)
    return wrapper.to_tree(source, shape_of(source.DESCRIPTOR), False, where)


def _simplify(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields  # loaded already, by whoever made the value

        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, (Struct, ListValue, Value)):
        return plain(value)
    if isinstance(value, protobuf.Message):
        return to_dict(value)
    if hasattr(type(value), "model_dump"):
        return _dump_model(value)
    return dict(value) if isinstance(value, Mapping) else value


def _dump_model(model: Any) -> Any:
    dumped = model.model_dump(mode="json", by_alias=True)
    # In an untyped field, pydantic's JSON mode turns NaN into null. Put it back, to be refused.
    return _restore_floats(dumped, model.model_dump(by_alias=True))


def _restore_floats(dumped: Any, original: Any) -> Any:
    if dumped is None and isinstance(original, float):
        return original
    if type(dumped) is dict and isinstance(original, dict) and len(dumped) == len(original):
        return dict(
            zip(dumped, map(_restore_floats, dumped.values(), original.values()), strict=True)
        )
    if type(dumped) is list and isinstance(original, Collection) and len(dumped) == len(original):
        return list(map(_restore_floats, dumped, original))
    return dumped
