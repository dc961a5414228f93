"""What the command prints: text that a peer cannot abuse, and problems in the command's words."""

import re
import sys
from typing import IO

from .._codec.protojson import texts
from .._codec.protojson.problems import DecodeError, EncodeError, Problem, printable

OK, FAILED, MISUSED = 0, 1, 2
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_WITHOUT_VALIDATION = "--no-validate reads it as it is"
_KEEPING_UNKNOWN = "if it is from a newer schema, --keep-unknown keeps it"
_RAISE_THE_LIMIT = "raise --max-bytes if you trust it"

# A problem's hint may name a Python option or function. Here its code chooses one that names the
# command's option instead. Paths and messages hold the user's own text, and are never rewritten.
HINTS = {
    "big_int": "send it as a string, or pass --big-ints string or round",
    "binary_not_json": "pass --from binary, or --from delimited for a series",
    "empty_field": _WITHOUT_VALIDATION,
    "empty_oneof": _WITHOUT_VALIDATION,
    "missing_field": _WITHOUT_VALIDATION,
    "no_interface": "its url is missing, null or empty, and the agent's author has to set it",
    "no_time_zone": "end it with Z, or pass --no-validate to read it as UTC",
    "only_unknown_keys": "if this is the v0.3 form, --upgrade reads it",
    "out_of_bounds": _WITHOUT_VALIDATION,
    "sse_not_json": "use `a2a-wire assemble`",
    "too_large": _RAISE_THE_LIMIT,
    "too_many_values": _RAISE_THE_LIMIT,
    "unknown_enum": _KEEPING_UNKNOWN,
    "unknown_type": "the module that --type names has to import the one that defines it",
    "v03_content": "read it with --upgrade",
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


def one_line(text: str) -> str:
    """A peer's text in a line of ours, where a line break could forge the lines below it."""
    return text.replace("\n", " ")


def escape_json(text: str) -> str:
    """The same JSON value, with the controls that JSON leaves raw escaped too."""
    return _RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say_json(text: str) -> None:
    """JSON is UTF-8, whatever the locale."""
    sys.stdout.buffer.write(escape_json(text).encode() + b"\n")
    sys.stdout.flush()


def with_command_hint(problem: Problem) -> Problem:
    if not problem.hint:  # no option would help, as with a missing field that is only a warning
        return problem
    if problem.hint == texts.KEEPING_UNKNOWN:  # an empty oneof has this hint or the usual one
        return problem._replace(hint=_KEEPING_UNKNOWN)
    return problem._replace(hint=HINTS.get(problem.code, problem.hint))


def error_text(error: Exception) -> str:
    if not isinstance(error, (DecodeError, EncodeError)):
        return str(error)
    problems = list(map(with_command_hint, error.problems))
    if any(problem.severity == "error" for problem in problems):
        return str(DecodeError(problems, error.line))
    # Of warnings alone, the error would say that they are refused because of `strict=True`.
    as_errors = [problem._replace(severity="error") for problem in problems]
    return f"{DecodeError(as_errors, error.line)} (refused because of --strict)"
