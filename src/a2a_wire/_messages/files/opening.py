"""Opening users' files: to read however they were saved, and to write without risk."""

import errno
import io
import json
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from ..._codec.protojson.problems import Reason, refusal

PathOrFile = str | os.PathLike[str] | IO[Any]
"""A path, or an open file in text or binary mode."""

_BAD_GZIP = Reason("bad_gzip", "the gzip data is damaged or cut short")
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_LEVEL = 6  # gzip's own default. Python's 9 takes several times as long, for a few percent.
_BUFFER_BYTES = 2**16
_MAX_LINKS = 40  # as many symbolic links as Linux follows


@contextmanager
def open_binary(source: PathOrFile) -> Iterator[Any]:
    """A path or a binary file, buffered, and decompressed if it is gzip.

    The content decides, and not the name: a pipe has none, and release 0.1 wrote plain text to a
    name that ended in `.gz`.
    """
    with ExitStack() as stack:
        file: Any = source
        if isinstance(source, (str, os.PathLike)):
            file = stack.enter_context(Path(source).open("rb"))
        elif not hasattr(file, "peek"):
            file = io.BufferedReader(file)
            stack.callback(_detach, file)
        if file.peek(2).startswith(_GZIP_MAGIC):
            file = stack.enter_context(io.BufferedReader(_Gunzip(file), _BUFFER_BYTES))
        yield file


class _Gunzip(io.RawIOBase):
    """Gives all that comes before any damage, and then one error in place of gzip's three."""

    def __init__(self, file: IO[bytes]) -> None:
        import gzip  # most programs never need it
        import zlib

        self._file = gzip.GzipFile(fileobj=file, mode="rb")
        self._damage = (EOFError, gzip.BadGzipFile, zlib.error)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto1(buffer)
        except self._damage:
            raise refusal(_BAD_GZIP) from None


@contextmanager
def open_text(source: PathOrFile) -> Iterator[IO[str]]:
    """A path or an open file as text. Bytes that are not UTF-8 survive for the codec to name."""
    if not isinstance(source, (str, os.PathLike)) and isinstance(source.read(0), str):
        yield source
        return
    with open_binary(source) as file:
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")
        try:
            yield text
        finally:
            _detach(text)


def _detach(wrapper: Any) -> None:
    """Keep a wrapper from closing the caller's file."""
    if not wrapper.closed:
        wrapper.detach()


@contextmanager
def open_output(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Write to a path, through gzip if it ends in `.gz`.

    A regular file is replaced once the new one is complete. A descriptor, a pipe or a device is
    written to as it is.
    """
    name = os.fspath(path)
    with ExitStack() as stack:
        file: Any = stack.enter_context(_open_in_place(name) or _replacing(name))
        if name.lower().endswith(".gz"):
            import gzip

            # With no name and no time in the header, equal content gives equal files.
            compressor = gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
            file = stack.enter_context(io.BufferedWriter(compressor, _BUFFER_BYTES))
        yield file


def is_replaced(name: str) -> bool:
    """Whether `open_output` puts a new file at this name, rather than writing to what is there."""
    path = Path(name)
    is_special = name.endswith(os.sep) or (path.exists() and not path.is_file())
    return not is_special and _descriptor_behind(name) is None


def _open_in_place(name: str) -> IO[bytes] | None:
    if is_replaced(name):
        return None
    descriptor = _descriptor_behind(name)
    if descriptor is None or descriptor["process"] not in (None, str(os.getpid())):
        return open(name, "ab")  # noqa: PTH123  (Path drops a last slash; a folder must fail here)
    number = int(descriptor["number"])
    if printed_to := {1: sys.stdout, 2: sys.stderr}.get(number):
        printed_to.flush()  # what the program has printed comes first
    # Opening the name would make a new descriptor, with a position and a mode of its own.
    with _naming_in_errors(name):
        return open(number, "wb", closefd=False)


def _descriptor_behind(name: str) -> re.Match[str] | None:
    """The open descriptor that a name such as /dev/stdout leads to.

    Links are followed one at a time, because the last leads on to whatever file the shell opened.
    """
    path = Path(name)
    for _ in range(_MAX_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        pattern = r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})"
        if (descriptor := re.fullmatch(pattern, str(path))) or not path.is_symlink():
            return descriptor
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), name)


@contextmanager
def _replacing(name: str) -> Iterator[IO[bytes]]:
    """Write a temporary file beside the file, and rename it when it is complete."""
    target = Path(os.path.realpath(name))
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    old = target.stat() if target.exists() else None
    mode = 0o600 if old else 0o666  # private, until it has the old file's owner
    try:
        with _naming_in_errors(name):
            file = open(temporary, "xb", _BUFFER_BYTES, opener=partial(os.open, mode=mode))  # noqa: SIM115
        with file:
            yield file
            file.flush()
            if old:
                _copy_access(old, file.fileno())
            os.fsync(file.fileno())
        with _naming_in_errors(name):
            temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _copy_access(old: os.stat_result, descriptor: int) -> None:
    """Give a new file the owner, group and permissions of the old, as far as we are allowed."""
    if sys.platform == "win32":
        return
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    mode = old.st_mode & 0o777
    if os.fstat(descriptor).st_gid != old.st_gid:
        mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # no more than anyone else had
    with suppress(PermissionError):  # as on a file system that has no permissions
        os.fchmod(descriptor, mode)


@contextmanager
def _naming_in_errors(name: str) -> Iterator[None]:
    """Let an error name the file that the user asked for."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None
