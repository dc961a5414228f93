"""From descriptors to the text of Python modules."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from .._schema import policy
from . import installed, renaming, tools
from .output import marked
from .tools import GeneratorError

OUR_PACKAGE = "a2a_wire_pb"

# The forms in which protoc imports another file's module.
_IMPORT = re.compile(
    r"^(?:from (?P<package>[\w.]+) )?import (?P<names>\w+_pb2 as \w+|\*)$", re.MULTILINE
)


def users_modules(
    files: list[FileDescriptorProto], names: Iterable[str], package: str = ""
) -> dict[str, str]:
    """The modules for a user's files, by path. A2A's and Google's are installed, and left out.

    `package` is the Python package that the output folder is, if it is one.
    """
    if package and not all(step.isidentifier() for step in package.split(".")):
        raise GeneratorError(f"{package!r} is not the name of a Python package")
    schemas = [file for file in files if _is_a2a_schema(file)]
    moves = {file.name: f"{OUR_PACKAGE}/{installed.SCHEMA_NAME}" for file in schemas}
    wanted = [name for name in names if name not in moves and not installed.is_from_google(name)]
    for schema in schemas:
        _refuse_types_that_we_lack(schema, [file for file in files if file.name in wanted])
    files = renaming.with_files_moved(files, moves)
    return modules(files, wanted, prefixed=set(moves.values()), package=package)


def _is_a2a_schema(file: FileDescriptorProto) -> bool:
    """Whether this is a2a.proto: ours, or a copy that the user keeps in any folder."""
    return file.package == policy.PACKAGE and PurePosixPath(file.name).name == installed.SCHEMA_NAME


def _refuse_types_that_we_lack(
    schema: FileDescriptorProto, users: list[FileDescriptorProto]
) -> None:
    """A user's copy of the schema may be newer than our classes, which are what their code gets."""
    from a2a_wire_pb.a2a_pb2 import DESCRIPTOR

    ours = FileDescriptorProto.FromString(DESCRIPTOR.serialized_pb)
    ours.package = schema.package
    lacking = set(renaming.types_defined_in(schema)) - set(renaming.types_defined_in(ours))
    for file in users:
        if used := sorted(lacking & renaming.types_used_in(file)):
            raise GeneratorError(
                f"{file.name} uses {used[0].lstrip('.')}, which is in your copy of {schema.name} "
                "but not in the schema of the installed a2a-wire"
            )


def modules(
    files: list[FileDescriptorProto],
    names: list[str],
    *,
    prefixed: Collection[str],
    package: str = "",
) -> dict[str, str]:
    """Classes, typed stubs and gRPC stubs for the named files, by path.

    The types of the `prefixed` files are registered under our prefix.
    """
    tools.require_tools()
    _refuse_shared_modules(names)
    with_services = [file.name for file in files if file.name in names and file.service]
    # Only the classes get the prefix. A service's real package is part of each gRPC path.
    code = tools.python_code("python", renaming.with_packages_prefixed(files, prefixed), names)
    code |= tools.python_code("grpc_python", files, with_services)
    texts = {path: _importable_from_anywhere(path, text) for path, text in code.items()}

    # A type checker runs no code, so stubs have to import each other by their full names.
    folder = f"{package.replace('.', '/')}/" if package else ""
    files = renaming.with_files_moved(files, {name: folder + name for name in names})
    stubs = tools.typed_stubs("main", files, [folder + name for name in names])
    stubs |= tools.typed_stubs("grpc", files, [folder + name for name in with_services])
    texts |= {path.removeprefix(folder): text for path, text in stubs.items()}
    return {path: marked(path, texts[path]) for path in sorted(texts)}


def _refuse_shared_modules(names: list[str]) -> None:
    owners: dict[str, str] = {}
    for name in names:
        owner = owners.setdefault(name.replace("-", "_").replace(".", "/"), name)
        if owner != name:
            raise GeneratorError(f"{owner} and {name} would be the same Python module")


def _importable_from_anywhere(path: str, code: str) -> str:
    """protoc's modules work only if the output folder is on `sys.path`. Let it be a package too."""
    up_to_the_top = "." * (path.count("/") + 1)

    def either_way(statement: re.Match[str]) -> str:
        package = statement["package"] or ""
        if package.partition(".")[0] in ("google", OUR_PACKAGE):
            return statement[0]
        return (
            f"try:\n  from {up_to_the_top}{package} import {statement['names']}\n"
            f"except ImportError:  # the output folder is not a package\n  {statement[0]}"
        )

    # The name that is passed here becomes each class's `__module__`, where pickle looks for it.
    code = re.sub(r"(BuildTopDescriptorsAndMessages\(DESCRIPTOR, )'[^']*'", r"\1__name__", code)
    return _IMPORT.sub(either_way, code)
