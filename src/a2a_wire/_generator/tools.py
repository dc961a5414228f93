"""Running protoc and mypy-protobuf, which the `codegen` extra installs."""

import subprocess
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from .._extras import needs_extra


class GeneratorError(ValueError):
    """The schema cannot be turned into Python. The text says why."""


def require_tools() -> None:
    with needs_extra("codegen"):
        import_module("grpc_tools")
        import_module("mypy_protobuf")


def compile_files(
    paths: Iterable[Path], import_paths: Iterable[str]
) -> tuple[list[FileDescriptorProto], str]:
    """The descriptors of the files and of all that they import, and protoc's warnings."""
    with TemporaryDirectory() as folder:
        flags = ["--descriptor_set_out=files.binpb", "--include_imports", "--include_source_info"]
        warnings = _protoc(folder, *flags, *(f"-I{path}" for path in import_paths), *paths)
        files = FileDescriptorSet.FromString(Path(folder, "files.binpb").read_bytes())
    return list(files.file), warnings


def python_code(
    generator: Literal["python", "grpc_python"], files: list[FileDescriptorProto], names: list[str]
) -> dict[str, str]:
    """What one of protoc's own generators writes for the named files, by path."""
    if not names:
        return {}
    with TemporaryDirectory() as folder:
        Path(folder, "files.binpb").write_bytes(FileDescriptorSet(file=files).SerializeToString())
        _protoc(folder, "--descriptor_set_in=files.binpb", f"--{generator}_out=.", *names)
        return {
            path.relative_to(folder).as_posix(): path.read_text("utf-8")
            for path in Path(folder).rglob("*.py")
        }


def typed_stubs(
    entry_point: Literal["main", "grpc"], files: list[FileDescriptorProto], names: list[str]
) -> dict[str, str]:
    """What one of mypy-protobuf's two plugins writes for the named files, by path."""
    if not names:
        return {}
    request = CodeGeneratorRequest(proto_file=files, file_to_generate=names, parameter="quiet")
    # It is started through this interpreter, because its scripts need not be on the PATH.
    code = f"from mypy_protobuf.main import {entry_point}; {entry_point}()"
    with TemporaryDirectory() as folder:
        answer, _ = _python(folder, "-c", code, stdin=request.SerializeToString())
    return {file.name: file.content for file in CodeGeneratorResponse.FromString(answer).file}


def _protoc(folder: str, *arguments: str | Path) -> str:
    return _python(folder, "-m", "grpc_tools.protoc", *arguments)[1]


def _python(folder: str, *arguments: str | Path, stdin: bytes = b"") -> tuple[bytes, str]:
    """Python imports from the folder that it runs in, so that is never the user's."""
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, input=stdin, capture_output=True
    )
    remarks = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise GeneratorError(remarks or f"the generator stopped with status {done.returncode}")
    return done.stdout, remarks
