"""A proto's comments, and the docstrings that the generated classes get from them.

Typed stubs have the comments too, but only editors read those. `help` and a REPL's completion ask
the classes themselves, so each module ends with statements that describe them.
"""

import re
from collections.abc import Iterator
from textwrap import dedent, indent
from typing import Any

from google.api import field_behavior_pb2
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto, SourceCodeInfo
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

_LISTS = ("message_type", "enum_type", "field", "value")  # where the definitions that we need are
_DOC_MARKS = re.compile(r"\A\*|^/(?!\S)", re.MULTILINE)  # what protoc leaves of "/**" and "///"


def comments_in(file: FileDescriptorProto) -> dict[str, str]:
    """The comments on the top-level types and on their members, by names such as "Task.id"."""
    by_path = {tuple(place.path): place for place in file.source_code_info.location}

    def walk(holder: Any, scope: str, above: tuple[int, ...]) -> Iterator[tuple[str, str]]:
        for kind in (kind for kind in holder.DESCRIPTOR.fields if kind.name in _LISTS):
            for index, item in enumerate(getattr(holder, kind.name)):
                path = (*above, kind.number, index)  # how protoc says where a comment belongs
                place = by_path.get(path, SourceCodeInfo.Location())
                comment = _DOC_MARKS.sub("", place.leading_comments + place.trailing_comments)
                yield scope + item.name, dedent("\n".join(comment.splitlines())).strip()
                yield from walk(item, f"{scope}{item.name}.", path)

    return dict(walk(file, "", ()))


def help_statements(file: FileDescriptorProto) -> str:
    """Code that gives each top-level type a docstring, and makes `dir` list an enum's values."""
    comments, lines = comments_in(file), []

    def describe(name: str, members: dict[str, str]) -> None:
        entries = (
            f"{declaration}\n{indent(comments[f'{name}.{member}'], '    ')}".strip()
            for member, declaration in members.items()
        )
        docstring = "\n".join([comments[name], "", *entries]).strip()
        literals = (f"  {line!r}" for line in docstring.splitlines(keepends=True) or [""])
        lines.extend([f"_globals[{name!r}].__doc__ = (", *literals, ")"])

    for message in file.message_type:
        describe(message.name, {f.name: _declaration(f, message) for f in message.field})
    for enum in file.enum_type:
        describe(enum.name, {value.name: f"{value.name} = {value.number}" for value in enum.value})
        # A value that is named like a method of the enum, such as `Name`, must not hide it.
        values = {v.name: v.number for v in enum.value if not hasattr(EnumTypeWrapper, v.name)}
        lines.append(f"_globals[{enum.name!r}].__dict__.update({values})")
    return "".join(f"{line}\n" for line in lines)


def _declaration(field: FieldDescriptorProto, message: Any) -> str:
    """Such as "parts: repeated Part (required)"."""
    kind = _type_of(field)
    maps = {entry.name: entry for entry in message.nested_type if entry.options.map_entry}
    if kind in maps:
        kind = f"map<{', '.join(map(_type_of, maps[kind].field))}>"
    elif field.label == field.LABEL_REPEATED:
        kind = f"repeated {kind}"
    elif field.proto3_optional:
        kind = f"optional {kind}"
    elif field.HasField("oneof_index"):
        kind += f" (in oneof {message.oneof_decl[field.oneof_index].name})"
    if field_behavior_pb2.REQUIRED in field.options.Extensions[field_behavior_pb2.field_behavior]:
        kind += " (required)"
    return f"{field.name}: {kind}"


def _type_of(field: FieldDescriptorProto) -> str:
    scalar = field.Type.Name(field.type).removeprefix("TYPE_").lower()
    return field.type_name.rpartition(".")[2] or scalar
