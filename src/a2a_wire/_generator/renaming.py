"""Copies of descriptors in which files and types have other names."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto

from .._schema.policy import OWN_PREFIX


def with_files_moved(
    files: list[FileDescriptorProto], moves: Mapping[str, str]
) -> list[FileDescriptorProto]:
    """A file's name decides which Python module other files import for it."""
    files = deepcopy(files)
    for file in files:
        file.name = moves.get(file.name, file.name)
        file.dependency[:] = [moves.get(name, name) for name in file.dependency]
    return files


def with_packages_prefixed(
    files: list[FileDescriptorProto], names: Collection[str]
) -> list[FileDescriptorProto]:
    """Prefix the package of the named files, and follow their types to wherever they are used."""
    files = deepcopy(files)
    chosen = [file for file in files if file.name in names]
    types = {name for file in chosen for name in types_defined_in(file)}
    for file in chosen:
        file.package = OWN_PREFIX + file.package
    for file in files:
        for holder, attribute in _references_in(file):
            if (name := getattr(holder, attribute)) in types:
                setattr(holder, attribute, f".{OWN_PREFIX}{name.removeprefix('.')}")
    return files


def types_defined_in(file: FileDescriptorProto) -> Iterator[str]:
    """Full names with a leading dot, which is how descriptors refer to types."""
    scope = f".{file.package}" if file.package else ""
    yield from (f"{scope}.{enum.name}" for enum in file.enum_type)
    for name, message in _messages(file.message_type, scope):
        yield name
        yield from (f"{name}.{enum.name}" for enum in message.enum_type)


def types_used_in(file: FileDescriptorProto) -> set[str]:
    return {getattr(holder, attribute) for holder, attribute in _references_in(file)}


def _references_in(file: FileDescriptorProto) -> Iterator[tuple[Any, str]]:
    """Each place that can name a type, as an object and the name of its attribute."""
    fields = list(file.extension)
    for _, message in _messages(file.message_type, ""):
        fields += [*message.field, *message.extension]
    for field in fields:
        yield field, "type_name"
        yield field, "extendee"
    for service in file.service:
        for method in service.method:
            yield method, "input_type"
            yield method, "output_type"


def _messages(
    messages: Iterable[DescriptorProto], scope: str
) -> Iterator[tuple[str, DescriptorProto]]:
    for message in messages:
        name = f"{scope}.{message.name}"
        yield name, message
        yield from _messages(message.nested_type, name)
