"""Output that a peer's text cannot abuse, and the exit statuses."""

import re
import sys
from typing import IO

from .._protojson.problems import printable

OK, FAILED, MISUSED = 0, 1, 2
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_HINTS = {
    "with a2a_wire.v03.from_json": "with --upgrade",
    "with a2a_wire.cards.from_json": "with --upgrade",
    "a2a_wire.v03.from_json reads": "--upgrade reads",
    "a2a_wire.cards.from_json reads": "--upgrade reads",
    ", or read it with a2a_wire.bindings.jsonrpc": ", as with `jq '.params // .result'`",
    "use from_binary": "pass --from binary",
    "use read_stream, or ": "use ",
    'big_ints="string" or "round"': "--big-ints string or round",
    "raise max_bytes": "raise --max-bytes",
    "allow_stripped=True": "--allow-stripped",
    "allow_v03 is off": "--no-v03 is given",
    "there, trust ": "there, pass --trust ",
}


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


def with_command_hints(text: str) -> str:
    """The library's errors name its functions and options. Name the command's instead."""
    for library, command in _HINTS.items():
        text = text.replace(library, command)
    return text
