"""Running protoc and mypy-protobuf, which the `codegen` extra installs, and what they wrote."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from .._extras import needs_extra

# What `try_out` runs. A typed stub is never imported, so it only has to parse.
_TRIAL = """
import ast, importlib, json, pathlib, sys
sys.path[:], paths = json.load(sys.stdin)
for path in paths:
    try:
        if path.endswith(".py"):
            importlib.import_module(path.removesuffix(".py").replace("/", "."))
        elif path.endswith(".pyi"):
            ast.parse(pathlib.Path(path).read_bytes())
    except Exception as error:
        sys.exit(f"Python could not import {path.removeprefix('_a2a_wire_output/')}: {error!r}")
"""


class GeneratorError(ValueError):
    """The schema cannot be turned into Python. The text says why."""


def require_tools() -> None:
    with needs_extra("codegen"):
        import_module("grpc_tools")
        import_module("mypy_protobuf")


def compile_files(
    paths: Iterable[Path], import_paths: Iterable[tuple[str, Path]]
) -> tuple[list[FileDescriptorProto], str]:
    """The descriptors of the files and of all that they import, and protoc's warnings."""
    with TemporaryDirectory() as folder:
        flags = ["--descriptor_set_out=files.binpb", "--include_imports", "--include_source_info"]
        # protoc splits `-I` at a colon, so it reaches such a folder through a link.
        links: dict[str, Path] = {}
        for start, path in import_paths:
            link = f"link-{len(links)}" if os.pathsep in str(path) else None
            if link:
                links[link] = path
                Path(folder, link).symlink_to(path)
            flags.append(f"-I{start}={link or path}")
        try:
            warnings = _protoc(folder, *flags, *(_linked(path, links) for path in paths))
        except GeneratorError as error:
            raise GeneratorError(_with_users_paths(str(error), links)) from None
        files = FileDescriptorSet.FromString(Path(folder, "files.binpb").read_bytes())
    return list(files.file), _with_users_paths(warnings, links)


def _linked(path: Path, links: Mapping[str, Path]) -> Path:
    ways = (link / path.relative_to(to) for link, to in links.items() if to in path.parents)
    return next(ways, path)


def _with_users_paths(text: str, links: Mapping[str, Path]) -> str:
    for link, path in links.items():
        text = text.replace(f"{link}/", f"{path}/")
    return short_paths(text)


def short_paths(text: object) -> str:
    """The text, with the paths that start its lines relative to the current folder."""
    return re.sub(f"^{re.escape(f'{Path.cwd()}{os.sep}')}", "", str(text), flags=re.MULTILINE)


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
    # Its own proto was compiled for protobuf 6.32, though nothing in it needs more than 5.29.
    code = f"import os; os.environ['TEMPORARILY_DISABLE_PROTOBUF_VERSION_CHECK'] = 'true'; {code}"
    with TemporaryDirectory() as folder:
        answer, _ = _python(folder, "-c", code, stdin=request.SerializeToString())
    return {file.name: file.content for file in CodeGeneratorResponse.FromString(answer).file}


def try_out(modules: Mapping[str, str], new_schema: Mapping[str, str]) -> None:
    """Import a user's modules in a new Python, after the library on the new schema, if any."""
    texts = {f"_a2a_wire_output/{path}": text for path, text in modules.items()} | dict(new_schema)
    with TemporaryDirectory() as folder:
        for path, text in texts.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text, "utf-8")
        library = ["a2a_wire/server.py", "a2a_wire/cards.py"] if new_schema else []
        request = json.dumps([[folder, *map(os.path.abspath, sys.path)], [*library, *texts]])
        _python(folder, "-c", _TRIAL, stdin=request.encode())


def _protoc(folder: str, *arguments: str | Path) -> str:
    return _python(folder, "-m", "grpc_tools.protoc", *arguments)[1]


def _python(folder: str, *arguments: str | Path, stdin: bytes = b"") -> tuple[bytes, str]:
    """Python imports from the folder that it runs in, so that is never the user's."""
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True)
    messages = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise GeneratorError(messages or f"the generator stopped with status {done.returncode}")
    return done.stdout, messages
