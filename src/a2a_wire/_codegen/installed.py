"""The .proto files whose classes are installed: A2A's, and Google's common ones."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

OUR_PACKAGE = "a2a_wire_pb"
SCHEMA_NAME = "a2a.proto"


def bundled_folder() -> Path:
    """Where our a2a.proto is. The build copies it here; an editable install uses the checkout's."""
    here = Path(__file__).resolve().parent
    return here if (here / SCHEMA_NAME).exists() else here.parents[2] / "proto"


def schema_in_use() -> str:
    """The folder of a regenerated `a2a_wire_pb` on the path, or "". It holds its own a2a.proto."""
    package = find_spec(OUR_PACKAGE)
    folder = Path(package.origin).parent if package and package.origin else None
    return str(folder.absolute()) if folder and (folder / SCHEMA_NAME).exists() else ""


@cache
def _google_folders() -> set[Path]:
    """Where the packages of protobuf and googleapis-common-protos put `google/`."""
    modules = map(import_module, ["google.protobuf.any_pb2", "google.api.http_pb2"])
    return {Path(str(module.__file__)).resolve().parents[1] for module in modules}


def _google_file(name: str) -> Path | None:
    top, _, rest = name.partition("/")
    paths = (folder / rest for folder in _google_folders() if top == "google")
    return next((path for path in paths if path.is_file()), None)


def is_from_google(name: str) -> bool:
    """Whether an import is one of Google's whose Python module is installed."""
    return _google_file(name.removesuffix(".proto") + "_pb2.py") is not None


def import_paths() -> list[tuple[str, Path]]:
    """The start of an import's name, and where that leads. protoc has the well-known types."""
    paths = [("", Path(schema_in_use() or bundled_folder()))]
    paths += [("google", folder) for folder in _google_folders()]
    if misnamed := _google_file("google/longrunning/operations_proto.proto"):
        paths.append(("google/longrunning/operations.proto", misnamed))
    return paths


def schema_with_imports() -> dict[str, str]:
    """The text of the a2a.proto in use and of its imports, less those that every compiler has."""
    from a2a_wire_pb.a2a_pb2 import DESCRIPTOR

    folder = Path(schema_in_use() or bundled_folder())
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.proto")}
    for name in _imports_of(DESCRIPTOR):
        if not name.startswith(("google/protobuf/", OUR_PACKAGE)):
            if (path := _google_file(name)) is None:
                raise ImportError(f"{name} is missing; upgrade googleapis-common-protos")
            paths[name] = path
    return {name: path.read_text("utf-8") for name, path in paths.items()}


def _imports_of(file: Any) -> Iterator[str]:
    for dependency in file.dependencies:
        yield dependency.name
        yield from _imports_of(dependency)
