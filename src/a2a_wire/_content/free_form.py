"""Users' Python values, on their way into data and metadata."""

from typing import Any

from google.protobuf import message as protobuf
from google.protobuf.struct_pb2 import ListValue, Struct, Value

from .._formats.json_text import load_json
from .._protojson import building, wrapper
from .._protojson.codec import to_dict
from .._protojson.data import BigInts, DataRules, require_big_ints
from .._protojson.problems import EncodeError, Findings
from .._schema.shapes import shape_of
from .._transcoder import entry as transcoder
from .python_values import simplify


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
    if isinstance(value, (Struct, ListValue, Value)):
        return plain(value)
    return to_dict(value) if isinstance(value, protobuf.Message) else simplify(value)
