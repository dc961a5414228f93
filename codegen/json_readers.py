"""Emits the readers: parsed JSON to the binary form, which protobuf then loads in one call."""

from a2a_wire._schema import policy
from a2a_wire._schema.shapes import DATA_KINDS, Field, Shape
from emitter import GIVE_UP, Emitter, Lines, give_up_if, indent, tag_of, text

HEADER = '''"""Parsed JSON to the binary form. Written by `make generate`; do not edit.

A reader takes valid input in the usual spelling, and with `strict`, only input without warnings.
At anything else it raises, and the wrapper takes over. `items` and `utf8` check types by failing.
"""

from collections.abc import Callable
from typing import Any

from a2a_wire._leaves import base64, timestamps, values
from a2a_wire._leaves.varints import SHORT, VARINTS, delimited, varint
from a2a_wire._schema.shapes import shape_of

from . import a2a_pb2 as pb

items: Callable[[Any], Any] = dict.items
utf8 = str.encode
join = b"".join
'''


def literal(*numbers: int) -> str:
    return 'b"' + "".join(f"\\x{number:02x}" for number in numbers) + '"'


def key_set(keys: list[str]) -> str:
    return "{" + ", ".join(map(text, keys)) + "}"


class Readers(Emitter):
    verb = "read"
    header = HEADER
    table = "READERS: dict[type, Callable[[Any, bool], bytes]]"

    def function(self, shape: Shape) -> Lines:
        chunk = ", in_chunk: Any = False" if any(f.empty_in_chunk for f in shape.fields) else ""
        yield f"def {self.name(shape)}(obj: Any, strict: bool{chunk}) -> bytes:"
        yield from indent(self.body(shape))

    def body(self, shape: Shape) -> Lines:
        counted = [f for f in shape.fields if f.must_be_set and not f.empty_in_chunk]
        yield "out: list[bytes] = []"
        if counted:
            yield f"missing = {len(counted)}"
        yield from (f"{name}_count = 0" for name in shape.oneofs)
        yield "for key, value in items(obj):"
        yield from indent(self.dispatch(shape, counted))

        if counted:
            yield from give_up_if("missing")
        for field in shape.fields:
            if field.warn_if_empty:
                yield from give_up_if(f"strict and not obj.get({text(field.json_name)})")
            if field.must_be_set and field.empty_in_chunk:
                yield from give_up_if(f"not (in_chunk or obj.get({text(field.json_name)}))")
        for name, members in shape.oneofs.items():
            yield f"if {name}_count != 1:"
            yield from indent(self.lone_null(name, members))
        yield "return join(out)"

    def lone_null(self, oneof: str, members: list[Field]) -> Lines:
        nullable = [field for field in members if field.takes_null]
        if len(nullable) == 1 and self.knows(field := nullable[0]):
            yield from give_up_if(f"{oneof}_count or {text(field.json_name)} not in obj")
            yield f"out.append(delimited({literal(tag_of(field))}, values.value_to_wire(None)))"
        else:
            yield GIVE_UP

    def dispatch(self, shape: Shape, counted: list[Field]) -> Lines:
        known = [field for field in shape.fields if self.knows(field)]
        unset_by_null = [f.json_name for f in known if f.oneof or not f.takes_null]
        yield f"if value is None and key in {key_set(unset_by_null) if unset_by_null else '()'}:"
        yield "    pass"
        for field in known:
            yield f"elif key == {text(field.json_name)}:"
            yield from indent(self.field(field, shape))
            if field.oneof:
                yield f"    {field.oneof}_count += 1"
            if field in counted:
                is_set = field.has_presence or field.kind == "enum"
                yield "    missing -= 1" if is_set else "    missing -= 1 if value else 0"

        if shape.name in policy.NEVER_ONLY_UNKNOWN:
            yield "else:"
            yield f"    {GIVE_UP}"
            return
        taken = {field.json_name for field in known}
        others = [key for key in [*shape.by_key, policy.ENVELOPE_KEY] if key not in taken]
        yield f"elif strict or type(key) is not str or key in {key_set(others)}:"
        yield f"    {GIVE_UP}"
        if shape.v03_keys:
            lost = f"shape_of(pb.{shape.name}.DESCRIPTOR).would_lose(key, obj)"
            yield f"elif key in {key_set([*shape.v03_keys])} and {lost}:"
            yield f"    {GIVE_UP}"

    def field(self, field: Field, shape: Shape) -> Lines:
        tag = tag_of(field)
        if field.map_key:
            yield "for name, item in items(value):"
            yield f"    entry = delimited({literal(10)}, utf8(name))"
            yield f"    entry += delimited({literal(18)}, {self.serialize(field, 'item', shape)})"
            yield f"    out.append(delimited({literal(tag)}, entry))"
        elif field.is_list:
            yield from give_up_if("type(value) is not list")
            yield "for item in value:"
            yield from indent(self.delimited(field, "item", shape))
        elif field.kind == "bool":
            yield from give_up_if("type(value) is not bool")
            yield f"out.append({literal(tag, 1)} if value else {literal(tag, 0)})"
        elif field.kind == "int":
            low, high = field.bounds or field.int_range
            yield from give_up_if(f"type(value) is not int or not {low} <= value <= {high}")
            yield f"out += {literal(tag)}, varint(value)"
        elif field.kind == "enum":
            entries = "".join(
                f"    {text(name)}: varint({number}),\n"
                for name, number in field.enum_numbers.items()
                if number or not field.must_be_set
            )
            name = f"{'required_' if field.must_be_set else ''}{field.enum_name}"
            table = self.constant(name, "{\n" + entries + "}")
            yield f"out += {literal(tag)}, {table}[value]"
        else:
            if field.kind == "timestamp":
                yield from give_up_if('strict and value[-1] != "Z"')
            yield from self.delimited(field, "value", shape)

    def delimited(self, field: Field, source: str, shape: Shape) -> Lines:
        yield f"size = len(body := {self.serialize(field, source, shape)})"
        tag = literal(tag_of(field))
        yield f"out += {tag}, VARINTS[size] if size < SHORT else varint(size), body"

    def serialize(self, field: Field, source: str, shape: Shape) -> str:
        if field.kind in DATA_KINDS:
            return f"values.{field.kind}_to_wire({source})"
        if field.holds_chunk:
            flags = (
                f"obj.get({text(shape.by_key[flag].json_name)})" for flag in policy.CHUNK_FLAGS
            )
            return f"{self.name(field.shape)}({source}, strict, {' or '.join(flags)})"
        if field.kind == "message":
            return f"{self.name(field.shape)}({source}, strict)"
        function = {
            "string": "utf8",
            "bytes": "base64.decode",
            "timestamp": "timestamps.text_to_wire",
        }
        return f"{function[field.kind]}({source})"
