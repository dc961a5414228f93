"""Emits the writers and the checkers, which both walk a message's binary form.

protobuf serializes in one compiled call, and walking the bytes then visits only the fields that are
set, with no wrapper object for each child.
"""

from a2a_wire._schema import policy
from a2a_wire._schema.shapes import DATA_KINDS, Field, Shape
from emitter import GIVE_UP, Emitter, Lines, give_up_if, indent, tag_of, text

HEADER = '''"""{}. Written by `make generate`; do not edit.

Each function walks `wire[at:end]` as protobuf has just serialized it. `size` is the varint after a
tag: a length, or the value of a number, flag or enum. At anything unusual a function raises, and
the wrapper takes over.
"""

from collections.abc import Callable
{}
from a2a_wire._leaves.varints import read_entry, read_long_varint

from . import a2a_pb2 as pb
'''
SPAN = "wire, at, (at := at + size)"
SLICE = "wire[at : (at := at + size)]"


class Walker(Emitter):
    def field(self, field: Field, shape: Shape) -> Lines:
        raise NotImplementedError

    def loop(self, shape: Shape) -> Lines:
        yield "while at < end:"
        yield "    tag = wire[at]"
        yield "    size = wire[at + 1]"
        yield "    at += 2"
        yield "    if size > 127:"
        yield "        size, at = read_long_varint(wire, at - 1)"
        keyword = "if"
        for field in filter(self.knows, shape.fields):
            yield f"    {keyword} tag == {tag_of(field)}:  # {field.name}"
            yield from indent(indent(self.field(field, shape)))
            keyword = "elif"
        yield "    else:" if keyword == "elif" else "    if tag:"
        yield f"        {GIVE_UP}"

    def enum_names(self, field: Field) -> str:
        names = {number: name for name, number in reversed(field.enum_numbers.items())}
        entries = "".join(f"    {number}: {text(names[number])},\n" for number in sorted(names))
        return self.constant(field.enum_name, "{\n" + entries + "}")


class Writers(Walker):
    verb = "write"
    header = HEADER.format(
        "The binary form to ProtoJSON values",
        "from typing import Any\n\nfrom a2a_wire._leaves import base64, timestamps, values",
    )
    table = "WRITERS: dict[type, Callable[[bytes, int, int, bool], dict[str, Any]]]"

    def function(self, shape: Shape) -> Lines:
        signature = "(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]"
        yield f"def {self.name(shape)}{signature}:"
        yield from indent(self.body(shape))

    def body(self, shape: Shape) -> Lines:
        always = {f.json_name: f.empty_json() for f in shape.fields if f.always_written}
        yield f"out: dict[str, Any] = {text(always)}"
        if any(field.is_list for field in shape.fields):
            yield "item: Any"
        yield from self.loop(shape)
        for field in shape.fields:
            if field.map_key:
                key = text(field.json_name)
                yield f"if {key} in out:"
                yield f"    out[{key}] = dict(sorted(out[{key}].items()))"
        numbers = [field.number for field in shape.fields]
        if always or numbers != sorted(numbers):
            order = self.constant(f"{shape.name}_order", text([f.json_name for f in shape.fields]))
            yield f"return {{key: out[key] for key in {order} if key in out}}"
        else:
            yield "return out"

    def field(self, field: Field, shape: Shape) -> Lines:
        key = text(field.json_name)
        if field.map_key:
            yield "name, start = read_entry(wire, at, (at := at + size))"
            value = self.value(field, "wire, start, at", "wire[start:at]")
            yield f"out.setdefault({key}, {{}})[name] = {value}"
        elif field.is_list:
            yield f"item = {self.value(field)}"
            yield f"if {key} in out:"
            yield f"    out[{key}].append(item)"
            yield "else:"
            yield f"    out[{key}] = [item]"
        else:
            yield f"out[{key}] = {self.value(field)}"

    def value(self, field: Field, span: str = SPAN, piece: str = SLICE) -> str:
        if field.kind in DATA_KINDS:
            return f"values.wire_to_{field.kind}({span})"
        if field.kind == "message":
            return f"{self.name(field.shape)}({span}, millis)"
        if field.kind == "enum":
            return f"{self.enum_names(field)}[size]"
        return {
            "string": f"{piece}.decode()",
            "bytes": f"base64.encode(memoryview(wire){piece.removeprefix('wire')})",
            "timestamp": f"timestamps.wire_to_text({piece}, millis)",
            "bool": "size != 0",
            "int": "size if size < 2**63 else size - 2**64",
        }[field.kind]


class Checkers(Walker):
    verb = "check"
    header = HEADER.format(
        "Returns if a message has no errors, and with `strict`, no warnings",
        "\nfrom a2a_wire._leaves import timestamps, values",
    )
    table = "CHECKERS: dict[type, Callable[[bytes, int, int, bool], None]]"

    def function(self, shape: Shape) -> Lines:
        chunk = ", in_chunk: bool = False" if any(f.empty_in_chunk for f in shape.fields) else ""
        signature = f"(wire: bytes, at: int, end: int, strict: bool{chunk}) -> None"
        yield f"def {self.name(shape)}{signature}:"
        yield from indent(self.body(shape))

    def body(self, shape: Shape) -> Lines:
        needed = [field for field in shape.fields if field.must_be_set or field.warn_if_empty]
        flags = [f"has_{name}" for name in [*(field.name for field in needed), *shape.oneofs]]
        chunk = next((field for field in shape.fields if field.holds_chunk), None)
        if flags:
            yield f"{' = '.join(flags)} = False"
        if chunk:
            yield "is_chunk, chunk_start, chunk_end = False, 0, 0"
        yield from self.loop(shape)
        terms = [f"has_{name}" for name in shape.oneofs]
        for field in needed:
            excuse = "not strict" if field.warn_if_empty else "in_chunk" * field.empty_in_chunk
            terms.append(f"(has_{field.name} or {excuse})" if excuse else f"has_{field.name}")
        if terms:
            yield from give_up_if(f"not ({' and '.join(terms)})")
        if chunk:
            yield f"{self.name(chunk.shape)}(wire, chunk_start, chunk_end, strict, is_chunk)"

    def field(self, field: Field, shape: Shape) -> Lines:
        lines = list(self.inspect(field))
        if field.must_be_set or field.warn_if_empty:
            lines.append(f"has_{field.name} = True")
        if field.oneof:
            lines.append(f"has_{field.oneof} = True")
        if shape.name == policy.CHUNK_FIELD[0] and field.name in policy.CHUNK_FLAGS:
            lines.append("is_chunk = True")
        yield from lines or ["pass"]

    def inspect(self, field: Field) -> Lines:
        if field.holds_chunk:
            yield "chunk_start, chunk_end = at, (at := at + size)"
        elif field.map_key:
            yield "_, start = read_entry(wire, at, (at := at + size))"
            if field.kind == "message":
                yield f"{self.name(field.shape)}(wire, start, at, strict)"
        elif field.kind == "message":
            yield f"{self.name(field.shape)}({SPAN}, strict)"
        elif field.kind in DATA_KINDS:
            yield f"values.wire_to_{field.kind}({SPAN})"
        elif field.kind == "timestamp":
            yield f"timestamps.wire_to_text({SLICE}, True)"
        elif field.kind == "enum":
            yield from give_up_if(f"size not in {self.enum_names(field)}")
        elif field.kind in ("string", "bytes"):
            yield "at += size"
        elif field.bounds:
            yield from give_up_if("not {} <= size <= {}".format(*field.bounds))
