"""From descriptors to the text of Python modules."""

import keyword
import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from .._schema import policy
from . import installed, renaming, tools
from .output import marked
from .services import grpc_stubs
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
    left_out = {file.name for file in files if is_installed(file)}
    wanted = [name for name in names if name not in left_out]
    for schema in schemas:
        _refuse_types_that_we_lack(schema, [file for file in files if file.name in wanted])
    files = renaming.with_files_moved(files, moves)
    return modules(files, wanted, prefixed=set(moves.values()), package=package, use_codec=True)


def is_installed(file: FileDescriptorProto) -> bool:
    """Whether a file's classes come with us, so that a user needs no module for it."""
    is_ours = _is_a2a_schema(file) or file.name.startswith(f"{OUR_PACKAGE}/")
    return is_ours or installed.is_from_google(file.name)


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
    use_codec: bool = False,
) -> dict[str, str]:
    """Classes, typed stubs and gRPC stubs for the named files, by path.

    The types of the `prefixed` files are registered under our prefix. `use_codec` lets the gRPC
    stubs import `a2a_wire`, which our own may not.
    """
    tools.require_tools()
    _refuse_shared_modules(names)
    with_services = [file.name for file in files if file.name in names and file.service]
    _refuse_impossible_imports(files, names)
    # Only the classes get the prefix. A service's real package is part of each gRPC path.
    code = tools.python_code("python", renaming.with_packages_prefixed(files, prefixed), names)
    code |= grpc_stubs(files, with_services, use_codec=use_codec)
    elsewhere = {_module_of(file.name) for file in files if is_installed(file)}
    texts = {path: _importable_from_anywhere(path, text, elsewhere) for path, text in code.items()}

    # A type checker runs no code, so stubs have to import each other by their full names.
    folder = f"{package.replace('.', '/')}/" if package else ""
    files = renaming.with_files_moved(files, {name: folder + name for name in names})
    stubs = tools.typed_stubs("main", files, [folder + name for name in names])
    stubs |= tools.typed_stubs("grpc", files, [folder + name for name in with_services])
    texts |= {path.removeprefix(folder): _quiet_about_google(text) for path, text in stubs.items()}
    return {path: marked(path, texts[path]) for path in sorted(texts)}


def _quiet_about_google(stub: str) -> str:
    """Google's common types come without a `py.typed`, for which mypy would blame our stub."""
    statement = r"^(?:from|import) google\.(?!protobuf\b).*"
    return re.sub(
        statement, r"\g<0>  # type: ignore[import-untyped, unused-ignore]", stub, flags=re.M
    )


def _module_of(name: str) -> str:
    """The Python module that protoc makes of a file."""
    return name.removesuffix(".proto").replace("-", "_").replace("/", ".") + "_pb2"


def _refuse_shared_modules(names: list[str]) -> None:
    owners: dict[str, str] = {}
    for name in names:
        owner = owners.setdefault(_module_of(name), name)
        if owner != name:
            raise GeneratorError(f"{owner} and {name} would be the same Python module")


def _refuse_impossible_imports(files: list[FileDescriptorProto], names: list[str]) -> None:
    """protoc writes `from lambda import x_pb2` without a word. gRPC stubs import their own file."""
    for file in (file for file in files if file.name in names):
        for name in [*file.dependency, *([file.name] if file.service else [])]:
            for step in _module_of(name).split("."):
                if keyword.iskeyword(step) or not step.isidentifier():
                    raise GeneratorError(
                        f"Python cannot import the module of {name}, because of the name {step!r}; "
                        "rename that file or folder"
                    )


def _importable_from_anywhere(path: str, code: str, elsewhere: Collection[str]) -> str:
    """protoc's modules work only if the output folder is on `sys.path`. Let it be a package too.

    The modules in `elsewhere` are installed, and keep their one name.
    """
    up_to_the_top = "." * (path.count("/") + 1)

    def either_way(statement: re.Match[str]) -> str:
        package = statement["package"] or ""
        if package in elsewhere or f"{package}.{statement['names'].split()[0]}" in elsewhere:
            return statement[0]
        return (
            f"try:\n  from {up_to_the_top}{package} import {statement['names']}\n"
            f"except ImportError:  # the output folder is not a package\n  {statement[0]}"
        )

    # The name that is passed here becomes each class's `__module__`, where pickle looks for it.
    code = re.sub(r"(BuildTopDescriptorsAndMessages\(DESCRIPTOR, )'[^']*'", r"\1__name__", code)
    return _IMPORT.sub(either_way, code)
