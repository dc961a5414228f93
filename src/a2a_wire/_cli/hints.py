"""Problems in the command's words.

A problem's hint may name a Python option or function. Here its code chooses a hint that names the
command's option instead. Paths and messages hold the user's own text, and are never rewritten.
"""

from .._protojson import texts
from .._protojson.problems import DecodeError, EncodeError, Problem

_WITHOUT_VALIDATION = "--no-validate reads it as it is"
_KEEPING_UNKNOWN = "if it is from a newer schema, --keep-unknown keeps it"
_RAISE_THE_LIMIT = "raise --max-bytes if you trust it"

HINTS = {
    "big_int": "send it as a string, or pass --big-ints string or round",
    "binary_not_json": "pass --from binary, or --from delimited for a series",
    "empty_field": _WITHOUT_VALIDATION,
    "empty_oneof": _WITHOUT_VALIDATION,
    "envelope": "take out its params or result, as with `jq '.params // .result'`",
    "missing_field": _WITHOUT_VALIDATION,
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


def with_command_hint(problem: Problem) -> Problem:
    if not problem.hint:  # no option would help, as with a missing field that is only a warning
        return problem
    if problem.hint == texts.KEEPING_UNKNOWN:  # an empty oneof has this hint or the usual one
        return problem._replace(hint=_KEEPING_UNKNOWN)
    return problem._replace(hint=HINTS.get(problem.code, problem.hint))


def problem_text(problem: Problem) -> str:
    return str(with_command_hint(problem))


def error_text(error: Exception) -> str:
    if not isinstance(error, (DecodeError, EncodeError)):
        return str(error)
    problems = list(map(with_command_hint, error.problems))
    if any(problem.severity == "error" for problem in problems):
        return str(DecodeError(problems, error.line))
    # Of warnings alone, the error would say that they are refused because of `strict=True`.
    as_errors = [problem._replace(severity="error") for problem in problems]
    return f"{DecodeError(as_errors, error.line)} (refused because of --strict)"
