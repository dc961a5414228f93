"""Putting generated files in place, beside files that are not ours to touch."""

import errno
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .installed import OUR_PACKAGE


class Changes(NamedTuple):
    """What would bring a folder up to date. Paths are relative to it."""

    to_write: dict[str, str]
    to_remove: list[str]

    @property
    def paths(self) -> list[str]:
        return sorted([*self.to_write, *self.to_remove])


def marked(path: str, text: str) -> str:
    """The text, below the line by which a later run knows that it may remove this file."""
    return _mark(path) + text


def _mark(path: str) -> str:
    # With the path in it, a copy that the user has made under another name is not taken for ours.
    return f"# a2a-wire generated {path}; do not edit.\n"


def changes_to(folder: Path, texts: Mapping[str, str], *, prune: bool = False) -> Changes:
    """Compare a folder with what it should hold.

    The gRPC stubs of a file that has lost its services are obsolete. Other files of ours may come
    from a run on other sources, and are obsolete only with `prune`.
    """
    to_write = {path: text for path, text in texts.items() if _text_of(folder / path) != text}
    if prune:
        candidates = [path.relative_to(folder).as_posix() for path in folder.rglob("*_pb2*.py*")]
        if f"{OUR_PACKAGE}/__init__.py" not in texts:  # the library may be running on that schema
            candidates = [path for path in candidates if not path.startswith(f"{OUR_PACKAGE}/")]
    else:
        stems = [path.removesuffix(".py") for path in texts if path.endswith("_pb2.py")]
        candidates = [stem + ending for stem in stems for ending in ("_grpc.py", "_grpc.pyi")]
    to_remove = [
        path
        for path in candidates
        if path not in texts and (_text_of(folder / path) or "").startswith(_mark(path))
    ]
    return Changes(to_write, to_remove)


def _text_of(path: Path) -> str | None:
    """Line ends are translated, so a checkout with CRLF is not stale."""
    return path.read_text("utf-8", "replace") if path.is_file() else None


def apply(folder: Path, changes: Changes) -> None:
    """Everything that can be expected to fail comes before the first file is replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in changes.paths:
        _prepare_place(folder / path)
    with TemporaryDirectory(prefix=".a2a-wire-", dir=folder) as drafts:
        moves = []
        for number, (path, text) in enumerate(changes.to_write.items()):
            draft = Path(drafts, str(number))
            draft.write_text(text, "utf-8", newline="\n")
            moves.append((draft, folder / path))
        for draft, target in moves:
            draft.replace(target)
    for path in changes.to_remove:
        (folder / path).unlink()


def _prepare_place(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target.parent))
