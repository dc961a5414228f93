"""The package `a2a_wire_pb`, from our a2a.proto or from a newer one."""

from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from .._codec.schema import policy
from . import additions, installed, modules, renaming, sources
from .installed import OUR_PACKAGE, SCHEMA_NAME
from .output import marked
from .renaming import Files
from .tools import GeneratorError


def files_of_schema(files: Files) -> Files:
    """a2a.proto, in any folder and under any name, and then its imports other than Google's."""
    found: Files = []
    for file in reversed(files):  # each stands before all that it imports
        is_imported = any(file.name in other.dependency for other in found)
        if _is_main(file) or (is_imported and not installed.is_from_google(file.name)):
            found.append(file)
    return found


def _is_main(file: FileDescriptorProto) -> bool:
    is_named_so = PurePosixPath(file.name).name == SCHEMA_NAME
    has_service = any(service.name == "A2AService" for service in file.service)
    return file.package == policy.PACKAGE and (is_named_so or has_service)


def name_in_package(file: FileDescriptorProto) -> str:
    return SCHEMA_NAME if _is_main(file) else file.name


def moved_into_package(files: Files, schema: Files) -> tuple[Files, list[str], list[str]]:
    """All files after the schema's have moved, the names of those, and of the ones to prefix."""
    moves = {f.name: f"{OUR_PACKAGE}/{renaming.importable(name_in_package(f))}" for f in schema}
    prefixed = [moves[file.name] for file in schema if file.package == policy.PACKAGE]
    return renaming.with_files_moved(files, moves), list(moves.values()), prefixed


def package_modules(files: Files, schema: Files) -> dict[str, str]:
    """The package, by path, with a module for each file of `schema`."""
    if lacking := {".".join(field) for field in policy.named_fields()} - names_in(schema):
        # A rule for a field that has been renamed or removed would silently stop applying.
        raise GeneratorError(f"a2a-wire has rules for what the schema lacks: {listed(lacking)}")
    files, names, prefixed = moved_into_package(files, schema)
    texts = {
        modules.path_of(n): text for n, text in modules.classes(files, names, prefixed).items()
    }
    texts |= modules.grpc_stubs(files, names) | modules.typed_stubs(files, names)
    texts[f"{OUR_PACKAGE}/__init__.py"] = _init([file for file in files if file.name in prefixed])
    return {path: marked(path, texts[path]) for path in texts} | {f"{OUR_PACKAGE}/py.typed": ""}


def _init(files: Files) -> str:
    lines, exported = ['"""Every A2A message and enum."""', ""], []
    for file in renaming.with_keywords_escaped(files, "_"):
        names = sorted([*(m.name for m in file.message_type), *(e.name for e in file.enum_type)])
        module = renaming.module_of(file.name).removeprefix(OUR_PACKAGE)
        if names:
            lines += [f"from {module} import (", *(f"    {name}," for name in names), ")"]
        exported += names
    lines += ["", "__all__ = [", *(f'    "{name}",' for name in sorted(exported)), "]", ""]
    lines += [
        "# The states that A2A v1.0 lacks, and what the schema's comments say that they are.",
        f"NEW_STATES: dict[str, str] = {additions.new_states(files)}",
        "",
    ]
    return "\n".join(lines)


def names_in(schema: Files, *kinds: str) -> set[str]:
    """A2A's types and their members, such as "Task" and "Task.id"."""
    files = (file for file in schema if file.package == policy.PACKAGE)
    names = (name for file in files for name, _ in renaming.definitions(file, *kinds))
    return {name for name in names if "._" not in name}  # protoc's oneof for an `optional` field


@cache
def bundled_names() -> set[str]:
    return names_in(sources.compile_sources([installed.bundled_folder()]).files)


def names_in_use() -> set[str]:
    folder = installed.schema_in_use()
    return names_in(sources.compile_sources([folder]).files) if folder else bundled_names()


def report(schema: Files) -> list[str]:
    """Lines for whoever generates a schema: where it and the library's own code may not agree."""
    lines = additions.report(schema)
    if lacking := bundled_names() - names_in(schema):
        lines.append(f"warning: a2a-wire may use what the schema lacks: {listed(lacking)}")
    return lines


def listed(names: Iterable[str]) -> str:
    names = sorted(names)
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
