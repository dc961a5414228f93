"""Copies of descriptors in which files and types have other names."""

import re
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from keyword import iskeyword
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from .._codec.schema.policy import OWN_PREFIX

Files = list[FileDescriptorProto]

# The lists in which a file, a message, an enum or a service holds what it defines.
_TYPES = ("message_type", "nested_type", "enum_type")
_MEMBERS = ("field", "extension", "oneof_decl", "value", "service", "method")
_ESCAPED = (*_TYPES, "extension", "service", "method")  # if a keyword names one
# Where a field or an RPC names a type, by its full name with a leading dot.
_REFERENCES = ("type_name", "extendee", "input_type", "output_type")


def definitions(holder: Any, *kinds: str, scope: str = "") -> Iterator[tuple[str, Any]]:
    """What a file defines, of these kinds or of all, with names such as "Task.id"."""
    for kind in (*_TYPES, *_MEMBERS):
        for item in getattr(holder, kind, ()):
            if kind in kinds or not kinds:
                yield scope + item.name, item
            yield from definitions(item, *kinds, scope=f"{scope}{item.name}.")


def _references_in(files: Files) -> Iterator[tuple[Any, str]]:
    """Each place that names a type, as an object and the name of its attribute."""
    for file in files:
        for _, item in definitions(file, "field", "extension", "method"):
            yield from ((item, place) for place in _REFERENCES if getattr(item, place, ""))


def with_files_moved(files: Files, moves: Mapping[str, str]) -> Files:
    """A file's name decides where its module goes, and how other modules import it."""
    files = deepcopy(files)
    for file in files:
        file.name = moves.get(file.name, file.name)
        file.dependency[:] = [moves.get(name, name) for name in file.dependency]
    return files


def importable(name: str) -> str:
    """A file's name, changed where Python could not import it: `in/3d.proto` is `in_/_3d.proto`."""
    steps = [re.sub(r"\W|^(?=\d)", "_", s) for s in re.findall(r"[^./]+", name.rpartition(".")[0])]
    return "/".join([*(_escaped(folder, "_") for folder in steps[:-1]), steps[-1]]) + ".proto"


def module_of(name: str) -> str:
    """The Python module that protoc makes of a file with an importable name."""
    return name.removesuffix(".proto").replace("/", ".") + "_pb2"


def with_packages_prefixed(files: Files, names: Collection[str]) -> Files:
    """Prefix the package of the named files, and follow their types to wherever they are used."""
    files, types = deepcopy(files), set[str]()
    for file in (file for file in files if file.name in names):
        types.update(f".{file.package}.{name}" for name, _ in definitions(file, *_TYPES))
        file.package = OWN_PREFIX + file.package
    for item, place in _references_in(files):
        if (name := getattr(item, place)) in types:
            setattr(item, place, f".{OWN_PREFIX}{name.removeprefix('.')}")
    return files


def with_keywords_escaped(files: Files, ending: str) -> Files:
    """Add an ending to each keyword that names something other than a field or an enum's value."""
    files = deepcopy(files)
    for item, place in _references_in(files):
        setattr(item, place, _escaped(getattr(item, place), ending))
    for file in files:
        file.package = _escaped(file.package, ending)
        for _, item in definitions(file, *_ESCAPED):
            item.name = _escaped(item.name, ending)
        for _, extension in definitions(file, "extension"):
            extension.ClearField("json_name")  # protoc refuses one that is not made from the name
    return files


def keyword_named(file: FileDescriptorProto) -> list[str]:
    """What gains an underscore in Python."""
    return [path for path, item in definitions(file, *_ESCAPED) if iskeyword(item.name)]


def keyword_aliases(file: FileDescriptorProto) -> str:
    """The statements by which a module also offers a type named `None` as `None_`."""
    lines = []
    for path, item in definitions(file, *_TYPES, "extension"):
        if iskeyword(item.name):
            alias = _escaped(path, "_")
            holder = alias.rpartition(".")[0]
            value = f"getattr({holder}, {item.name!r})" if holder else f"_globals[{item.name!r}]"
            lines.append(f"{alias} = {value}\n")
    return "".join(lines)


def _escaped(dotted: str, ending: str) -> str:
    return ".".join(step + ending if iskeyword(step) else step for step in dotted.split("."))
