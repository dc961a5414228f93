"""Output that a peer's text cannot abuse, and the exit statuses."""

import re
import sys
from typing import IO

from .._protojson.problems import printable

OK, FAILED, MISUSED = 0, 1, 2
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class UsageError(Exception):
    """The command was called in a way that cannot work."""


def say(text: str, end: str = "\n") -> None:
    _write(sys.stdout, text + end)


def note(text: str) -> None:
    _write(sys.stderr, text + "\n")


def _write(stream: IO[str], text: str) -> None:
    encoding = getattr(stream, "encoding", None) or "utf-8"
    safe = printable(text.replace("\r\n", "\n"))
    stream.write(safe.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def escape_json(text: str) -> str:
    """The same JSON value, with the controls that JSON leaves raw escaped too."""
    return _RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say_json(text: str) -> None:
    """JSON is UTF-8, whatever the locale."""
    sys.stdout.buffer.write(escape_json(text).encode() + b"\n")
