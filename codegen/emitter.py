"""What the three kinds of shortcut have in common: names, tags, and the shape of a module."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from a2a_wire._schema.shapes import Field, Shape, shape_of

Lines = Iterator[str]
GIVE_UP = "raise NotImplementedError"


def indent(lines: Iterable[str]) -> Lines:
    return (f"    {line}" for line in lines)


def give_up_if(condition: str) -> Lines:
    yield f"if {condition}:"
    yield f"    {GIVE_UP}"


def text(value: Any) -> str:
    return json.dumps(value)


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", "_", name).lower()


def tag_of(field: Field) -> int:
    is_varint = field.is_single and field.kind in ("bool", "int", "enum")
    return field.number << 3 | (0 if is_varint else 2)


class Emitter:
    """Writes one module, with a function for each top-level message."""

    verb: str
    header: str
    table: str

    def __init__(self, file: Any) -> None:
        self.shapes = [shape_of(message) for message in file.message_types_by_name.values()]
        self.constants: dict[str, str] = {}

    def function(self, shape: Shape) -> Lines:
        raise NotImplementedError

    def name(self, shape: Shape) -> str:
        twins = [other for other in self.shapes if snake(other.name) == snake(shape.name)]
        return f"{self.verb}_{snake(shape.name)}{twins.index(shape) or ''}"

    def constant(self, name: str, value: str) -> str:
        name = "_" + snake(name).upper().replace(".", "_")
        while self.constants.setdefault(name, value) != value:
            name += "_"
        return name

    def knows(self, field: Field) -> bool:
        """Whether this field has a shortcut. Any other takes the wrapper when it is set."""
        if field.number > 15 or (field.takes_null and field.kind != "value"):
            return False
        if field.kind == "message":
            known = field.shape in self.shapes and not _reaches(field.shape, field.shape, set())
        elif field.kind == "int":
            known = field.element.type == field.element.TYPE_INT32
        else:
            known = field.kind not in ("float", "opaque")
        if field.is_single:
            return known
        has_text_keys = not field.map_key or field.map_key.kind == "string"
        return known and has_text_keys and field.kind in ("string", "message")

    def module(self) -> str:
        functions = ["\n".join(self.function(shape)) for shape in self.shapes]
        constants = "\n".join(f"{name} = {value}" for name, value in self.constants.items())
        entries = (f"    pb.{shape.name}: {self.name(shape)}," for shape in self.shapes)
        table = "\n".join([f"{self.table} = {{", *entries, "}\n"])
        return "\n\n\n".join([f"{self.header}\n{constants}", *functions, table])


def _reaches(shape: Shape, target: Shape, seen: set[Shape]) -> bool:
    seen.add(shape)
    children = [field.shape for field in shape.fields if field.kind == "message"]
    return any(c is target or (c not in seen and _reaches(c, target, seen)) for c in children)
