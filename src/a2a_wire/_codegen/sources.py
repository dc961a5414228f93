"""Finding a user's .proto files, and compiling them to descriptors.

protoc knows a file by its path below an import root, and that name also decides where its module
goes. A file under one of the user's `-I` folders has that root. For any other, the root is the
folder that was named, or the file's own, unless its imports show that it is a folder further up.
"""

import errno
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from .._codec.schema.policy import PACKAGE
from . import installed, renaming, tools
from .tools import GeneratorError, short_paths

# Only a hint for choosing the root. It is protoc that reads the file.
_IMPORT = re.compile(r"""(?:^|;)\s*import\s+(?:public\s+|weak\s+)?["']([^"'\n]+)["']""", re.M)
# Where buf's rules would have the schema. Extensions import it by either name.
_SCHEMA_ALIAS = f"lf/a2a/v1/{installed.SCHEMA_NAME}"


class Compiled(NamedTuple):
    files: list[FileDescriptorProto]
    """The files that were named, each after all that it imports."""
    named: list[str]
    warnings: str
    roots: list[Path]

    def text_of(self, name: str) -> str:
        return _path_of(name, self.roots).read_text("utf-8", "replace")


def compile_sources(sources: Iterable[str | Path], includes: Iterable[str | Path] = ()) -> Compiled:
    """Compile files and folders as they are, so that errors point at the user's own lines."""
    tools.require_tools()
    given_roots = [_existing(folder) for folder in includes]
    paths: list[Path] = []
    found_roots = set()
    for source in (_existing(name, given_roots) for name in sources):
        inside = _protos_in(source)
        paths += inside
        if outside := [path for path in inside if not _root_of(path, given_roots)]:
            start = source if source.is_dir() else source.parent
            found_roots.add(_find_root(start, outside, given_roots))
    # A root inside another would give its files two names.
    roots = given_roots + sorted(r for r in found_roots if found_roots.isdisjoint(r.parents))

    paths = list(dict.fromkeys(paths))
    for path in paths:
        _refuse_old_line_ends(path)
    if any(installed.SCHEMA_NAME in _imports_of(path) for path in paths):
        # That means the copy among the sources, wherever it lies, and not the bundled one too.
        roots = [p.parent for p in paths if _is_schema(p) and p.parent not in roots] + roots
    named = [path.relative_to(_root_of(path, roots) or "").as_posix() for path in paths]
    for path, name in zip(paths, named, strict=True):
        _refuse_shadowed(path, name, roots)
    files, warnings = _compile(paths, roots)
    return Compiled(files, named, warnings, roots)


def _compile(paths: list[Path], roots: list[Path]) -> tuple[list[FileDescriptorProto], str]:
    """The schema's alias only passes it on, so that one run may meet both of its names."""
    with TemporaryDirectory() as folder:
        alias = Path(folder, "alias.proto")
        alias.write_text(f'syntax = "proto3"; import public "{installed.SCHEMA_NAME}";')
        import_paths = [*(("", root) for root in roots), *installed.import_paths()]
        files, warnings = tools.compile_files(paths, [*import_paths, (_SCHEMA_ALIAS, alias)])
    real = [file for file in files if file.package or file.name != _SCHEMA_ALIAS]
    moves = {_SCHEMA_ALIAS: installed.SCHEMA_NAME} if len(real) < len(files) else {}
    return renaming.with_files_moved(real, moves), warnings


def _existing(name: str | Path, roots: Iterable[Path] = ()) -> Path:
    """As with protoc, a name that is not in the current folder may be below one of the roots."""
    for path in (folder / name for folder in (Path(), *roots)):
        if path.exists():
            return Path(os.path.abspath(path))  # noqa: PTH100  (a link keeps its own name)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(name))


def _protos_in(source: Path) -> list[Path]:
    if not source.is_dir():
        if source.suffix != ".proto":
            raise GeneratorError(f"{short_paths(source)} is not named as a .proto file")
        return [source]
    paths = []
    for folder, subfolders, names in os.walk(source):
        subfolders[:] = [name for name in subfolders if _may_hold_sources(Path(folder, name))]
        paths += [Path(folder, n) for n in names if n.endswith(".proto") and not n.startswith(".")]
    if not paths:
        raise GeneratorError(f"there is no .proto file in {short_paths(source)}")
    return sorted(paths)


def _may_hold_sources(folder: Path) -> bool:
    """Hidden folders and installed packages are full of other people's protos."""
    is_package = folder.name in ("node_modules", installed.OUR_PACKAGE)
    return not (is_package or (folder / "pyvenv.cfg").exists() or folder.name.startswith("."))


def _refuse_old_line_ends(path: Path) -> None:
    """To protoc a lone CR ends no line, so a comment would silently swallow what follows it."""
    if re.search(rb"//[^\r\n]*\r+[^\r\n]", path.read_bytes()):
        raise GeneratorError(f"{short_paths(path)}: lines end in CR alone; use LF or CRLF")


def _refuse_shadowed(path: Path, name: str, roots: list[Path]) -> None:
    """protoc refuses this too, with advice about an option that our command does not have."""
    if (other := _path_of(name, roots)) != path:
        above_both = os.path.relpath(os.path.commonpath([other, path]))
        raise GeneratorError(
            f"{short_paths(other)} and {short_paths(path)} would both be imported as {name}; "
            f"pass `-I {shlex.quote(above_both)}` first, to name them by their paths from there"
        )


def _path_of(name: str, roots: list[Path]) -> Path:
    """The file that an import of this name finds."""
    return next(root / name for root in roots if (root / name).is_file())


def _imports_of(path: Path) -> list[str]:
    return _IMPORT.findall(path.read_text("utf-8-sig", "replace"))


def _is_schema(path: Path) -> bool:
    declaration = f"package {PACKAGE};".encode()
    return path.name == installed.SCHEMA_NAME and declaration in path.read_bytes()


def _root_of(path: Path, roots: Sequence[Path]) -> Path | None:
    return next((root for root in roots if root in path.parents), None)


def _find_root(start: Path, paths: list[Path], given_roots: list[Path]) -> Path:
    """The nearest folder, from `start` upwards, in which most of the files' imports are."""
    imports = {
        name
        for path in paths
        for name in _imports_of(path)
        if name != installed.SCHEMA_NAME
        and not name.startswith("google/protobuf/")
        and not installed.is_from_google(name)
        and not any((root / name).exists() for root in given_roots)
    }
    return max([start, *start.parents], key=lambda root: sum((root / n).exists() for n in imports))
