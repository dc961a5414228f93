"""JSON Schema for the ProtoJSON that the codec writes, from the descriptors."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from google.protobuf.message import Message

from ..formats import field_masks
from ..schema.shapes import Field, Shape, shape_of_class

Schema = dict[str, Any]

_BY_KIND: dict[str, Schema] = {
    "string": {"type": "string"},
    "bool": {"type": "boolean"},
    "bytes": {"type": "string", "contentEncoding": "base64"},
    "float": {"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]},
    "duration": {"type": "string", "pattern": r"^-?[0-9]{1,12}(\.[0-9]{1,9})?s$"},
    "mask": {"type": "string", "pattern": f"^{field_masks.PATTERN}$"},
    "any": {
        "type": "object",
        "properties": {"@type": {"type": "string", "pattern": "/"}},
        "anyOf": [{"required": ["@type"]}, {"maxProperties": 0}],
    },
    "timestamp": {"type": "string", "format": "date-time"},
    "struct": {"type": "object"},
    "list": {"type": "array"},
    "value": {},
}


class Definition(NamedTuple):
    """A message type in one setting: validation asks less of it in a history, or in a chunk."""

    shape: Shape
    setting: Literal["", "InHistory", "Chunk"] = ""

    @property
    def name(self) -> str:
        return self.shape.name + self.setting


Refer = Callable[[Definition], Schema]


def json_schema(cls: type[Message]) -> dict[str, Any]:
    """The JSON Schema (draft 2020-12) of what `to_json` writes for a valid `cls`, as a dict.

    It allows unknown fields. It does not allow the other spellings that `from_json` accepts, such
    as an enum's number.
    """
    definitions: dict[str, Schema] = {}

    def refer(definition: Definition) -> Schema:
        if definition.name not in definitions:
            definitions[definition.name] = {}  # a recursive message finds itself here
            definitions[definition.name] = describe(definition, refer)
        return {"$ref": f"#/$defs/{definition.name}"}

    root = describe(Definition(shape_of_class(cls)), refer)
    if definitions:
        root["$defs"] = dict(sorted(definitions.items()))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root}


def describe(definition: Definition, refer: Refer) -> Schema:
    shape, setting = definition
    if shape.kind == "wrapper":
        return _element(shape.fields[0], False, False, refer)
    if shape.kind != "message":
        return dict(_BY_KIND[shape.kind])
    lenient = setting == "InHistory"
    needed = [
        field
        for field in shape.fields
        if field.must_be_set and not lenient and not (setting == "Chunk" and field.empty_in_chunk)
    ]
    properties = {f.json_name: _field(f, f in needed, lenient, refer) for f in shape.fields}
    schema: Schema = {"title": definition.name, "type": "object", "properties": properties}
    if required := [field.json_name for field in needed if not field.oneof]:
        schema["required"] = required

    rules = []
    for name, members in shape.oneofs.items():
        choices = [{"required": [field.json_name]} for field in members]
        is_needed = name == shape.needed_oneof or any(field in needed for field in members)
        may_be_empty = lenient or not is_needed or shape.oneof_is_open
        rules.append(
            {"oneOf": [*choices, {"not": {"anyOf": choices}}] if may_be_empty else choices}
        )
    for field in shape.fields:
        if field.holds_chunk:
            rules.append(_whole_unless_flagged(field, shape, refer))
    if rules:
        schema |= rules[0] if len(rules) == 1 else {"allOf": rules}
    return schema


def _whole_unless_flagged(field: Field, shape: Shape, refer: Refer) -> Schema:
    flags = [flag.json_name for flag in shape.fields if flag.marks_chunk]
    flagged = [{"required": [flag], "properties": {flag: {"const": True}}} for flag in flags]
    return {"anyOf": [{"properties": {field.json_name: refer(Definition(field.shape))}}, *flagged]}


def _field(field: Field, needed: bool, lenient: bool, refer: Refer) -> Schema:
    needs_content = needed and field.is_single and not field.is_set_by_key
    element = _element(field, needs_content, lenient or field.lenient, refer)
    if field.is_list:
        return {"type": "array", "items": element, **({"minItems": 1} if needed else {})}
    if field.map_key:
        return {"type": "object", "additionalProperties": element}
    return element


def _element(field: Field, needed: bool, lenient: bool, refer: Refer) -> Schema:
    if field.kind == "message":
        setting: Any = "InHistory" if lenient else "Chunk" if field.holds_chunk else ""
        return refer(Definition(field.shape, setting))
    if field.kind == "wrapper":
        return _element(field.shape.fields[0], False, lenient, refer)
    if field.kind == "enum":
        names = [name for name, number in field.enum_numbers.items() if number or not needed]
        return {"type": "null"} if field.takes_null else {"type": "string", "enum": names}
    if field.kind == "int":
        low, high = field.bounds or field.int_range
        if field.is_quoted:
            return {"type": "string", "pattern": "^-?[0-9]+$"}
        return {"type": "integer", "minimum": low, "maximum": high}
    return {
        **_BY_KIND[field.kind],
        **({"minLength": 1} if needed and field.kind == "string" else {}),
    }
