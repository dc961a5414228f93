"""Opening users' files: as text in any Unicode encoding, and for writing without risk."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

File = str | os.PathLike[str] | IO[Any]


@contextmanager
def open_text(source: File) -> Iterator[IO[str]]:
    """A path or an open file as text. Bytes that are not UTF-8 survive for the codec to name."""
    with ExitStack() as stack:
        file: Any = source
        if isinstance(source, (str, os.PathLike)):
            file = stack.enter_context(Path(source).open("rb"))
        if not isinstance(file.read(0), str):
            if not hasattr(file, "peek"):
                file = io.BufferedReader(file)
                stack.callback(_let_go, file)
            file = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")
            stack.callback(_let_go, file)
        yield file


def _let_go(wrapper: Any) -> None:
    """Keep a wrapper from closing the caller's file."""
    if not wrapper.closed:
        wrapper.detach()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` only once it is complete."""
    if os.fspath(path).endswith(os.sep) or (Path(path).exists() and not Path(path).is_file()):
        with open(path, "wb") as device:  # noqa: PTH123  (a device or a pipe; a folder fails here)
            yield device
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    mode = target.stat().st_mode & 0o777 if target.exists() else None
    try:
        file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666))  # noqa: SIM115
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
