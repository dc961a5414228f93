"""Emits the writers and the checkers, which both walk a message's binary form.

protobuf serializes in one compiled call, with the fields in order of their numbers. Walking the
bytes then costs next to nothing for a field that is not set, and makes no wrapper for a child.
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
NEXT_TAG = "tag = wire[at] if at < end else 0"


def read_size(field: Field) -> Lines:
    yield "size = wire[at + 1]"
    yield "at += 2"
    if field.kind == "message":  # often two bytes long, which is worth reading without a call
        yield "if size > 127 and wire[at] < 128:"
        yield "    size += (wire[at] << 7) - 128"
        yield "    at += 1"
        yield "elif size > 127:"
    else:
        yield "if size > 127:"
    yield "    size, at = read_long_varint(wire, at - 1)"


def in_wire_order(shape: Shape) -> list[Field]:
    return sorted(shape.fields, key=lambda field: field.number)


class Walker(Emitter):
    def visit(self, field: Field, before: list[str], each: list[str], after: list[str]) -> Lines:
        """Run `each`, which ends by reading the next tag, for each value of a field."""
        yield f"if tag == {tag_of(field)}:  # {field.name}" if self.knows(field) else "if False:"
        steps = [*read_size(field), *each]
        if not field.is_single:
            steps = [f"while tag == {tag_of(field)}:", *indent(steps)]
        yield from indent([*before, *steps, *after] if self.knows(field) else ["pass"])

    def enum_names(self, field: Field) -> str:
        names = {number: name for name, number in reversed(field.enum_numbers.items())}
        entries = "".join(f"    {number}: {text(names[number])},\n" for number in sorted(names))
        return self.constant(field.enum_name, "{\n" + entries + "}")


class Writers(Walker):
    verb = "write"
    header = HEADER.format(
        "The binary form to ProtoJSON values",
        "from typing import Any\n\nfrom a2a_wire._leaves import timestamps, values\n"
        "from a2a_wire._leaves.style import Style",
    )
    table = "WRITERS: dict[type, Callable[[bytes, int, int, Style], dict[str, Any]]]"

    def function(self, shape: Shape) -> Lines:
        signature = "(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]"
        yield f"def {self.name(shape)}{signature}:"
        yield from indent(self.body(shape))

    def body(self, shape: Shape) -> Lines:
        fields = in_wire_order(shape)
        yield "out: dict[str, Any] = {}"
        if any(not field.is_single for field in fields):
            yield "items: Any"
        yield NEXT_TAG
        for at, field in enumerate(fields):
            has_more_to_do = fields != shape.fields or any(
                f.always_written for f in fields[at + 1 :]
            )
            advance = ["if at == end:", "    return out", "tag = wire[at]"]
            yield from self.field(field, [NEXT_TAG] if has_more_to_do or field.map_key else advance)
            if field.always_written:
                yield "else:"
                yield f"    out[{text(field.json_name)}] = {text(field.empty_json())}"
        yield from give_up_if("tag")
        if fields == shape.fields:
            yield "return out"
        else:
            order = text([field.json_name for field in shape.fields])
            yield f"return {{key: out[key] for key in {order} if key in out}}"

    def field(self, field: Field, advance: list[str]) -> Lines:
        slot = f"out[{text(field.json_name)}]"
        if not self.knows(field):
            return self.visit(field, [], [], [])
        if field.map_key:
            each = [
                f"name, start = read_entry({SPAN})",
                f"items[name] = {self.value(field, 'wire, start, at', 'wire[start:at]')}",
            ]
            return self.visit(
                field, ["items = {}"], each + advance, [f"{slot} = dict(sorted(items.items()))"]
            )
        if field.is_list:
            return self.visit(
                field,
                [f"items = {slot} = []"],
                [f"items.append({self.value(field)})", *advance],
                [],
            )
        return self.visit(field, [], [f"{slot} = {self.value(field)}", *advance], [])

    def value(self, field: Field, span: str = SPAN, piece: str = SLICE) -> str:
        if field.kind in DATA_KINDS:
            return f"values.wire_to_{field.kind}({span})"
        if field.kind == "message":
            return f"{self.name(field.shape)}({span}, style)"
        if field.kind == "enum":
            return f"{self.enum_names(field)}[size]"
        return {
            "string": f"{piece}.decode()",
            "bytes": f"style.encode_bytes(memoryview(wire){piece.removeprefix('wire')})",
            "timestamp": f"timestamps.wire_to_text({piece}, style.millis)",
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
        chunk = next((field for field in shape.fields if field.holds_chunk), None)
        yield from (f"has_{name} = False" for name in shape.oneofs)
        if chunk:
            yield "is_chunk = False"
        yield NEXT_TAG
        for field in in_wire_order(shape):
            marks = [f"has_{field.oneof} = True"] if field.oneof else []
            if chunk and field.name in policy.CHUNK_FLAGS:
                marks.append("is_chunk = True")
            yield from self.visit(field, marks, [*self.inspect(field), NEXT_TAG], [])
            if field.warn_if_empty or field.must_be_set:
                is_excused = field.warn_if_empty or field.empty_in_chunk
                unless = "strict" if field.warn_if_empty else "not in_chunk"
                yield f"elif {unless}:" if is_excused else "else:"
                yield f"    {GIVE_UP}"
        yield from give_up_if(" or ".join(["tag", *(f"not has_{name}" for name in shape.oneofs)]))
        if chunk:
            yield f"{self.name(chunk.shape)}(wire, chunk_start, chunk_end, strict, is_chunk)"

    def inspect(self, field: Field) -> Lines:
        if not self.knows(field):
            return
        if field.holds_chunk:
            yield "chunk_start, chunk_end = at, (at := at + size)"
        elif field.map_key:
            yield f"_, start = read_entry({SPAN})"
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
