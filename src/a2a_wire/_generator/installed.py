"""The .proto files that come with installed packages: A2A's, and Google's common ones."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

SCHEMA_NAME = "a2a.proto"


def schema_folder() -> Path:
    """Where a2a.proto is. The build copies it here; an editable install uses the checkout's."""
    here = Path(__file__).resolve().parent
    return here if (here / SCHEMA_NAME).exists() else here.parents[2] / "proto"


@cache
def _google_folders() -> list[Path]:
    """The folders that imports starting with `google/` come from."""
    return [Path(folder).resolve() for folder in import_module("google").__path__]


def _well_known_types() -> Path:
    return Path(import_module("grpc_tools").__path__[0], "_proto").resolve()


def import_paths() -> list[str]:
    """The values of protoc's `-I` that lead to these files, and to no others."""
    google = (f"google={folder}" for folder in _google_folders())
    return [str(schema_folder()), str(_well_known_types()), *google]


def is_from_google(name: str) -> bool:
    """Whether an import is one of Google's whose Python module is installed with us."""
    return name.startswith("google/protobuf/") or _google_file(name) is not None


def _google_file(name: str) -> Path | None:
    top, _, rest = name.partition("/")
    paths = (folder / rest for folder in _google_folders() if top == "google")
    return next((path for path in paths if path.is_file()), None)


def schema_with_imports() -> dict[str, str]:
    """The text of a2a.proto and of what it imports, less the types that every compiler has."""
    from a2a_wire_pb.a2a_pb2 import DESCRIPTOR

    texts = {SCHEMA_NAME: (schema_folder() / SCHEMA_NAME).read_text("utf-8")}
    for name in _imports_of(DESCRIPTOR):
        if name.startswith("google/protobuf/"):
            continue
        if (path := _google_file(name)) is None:
            raise ImportError(f"{name} is missing; upgrade googleapis-common-protos")
        texts[name] = path.read_text("utf-8")
    return texts


def _imports_of(file: Any) -> Iterator[str]:
    for dependency in file.dependencies:
        yield dependency.name
        yield from _imports_of(dependency)
