"""Problems, their paths, and the errors that carry them."""

import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Steps = tuple[str | int, ...]
Severity = Literal["error", "warning"]

MAX_PROBLEMS = 100  # of each severity
_MAX_QUOTED = 60
# C0 and C1 controls, the marks that reverse the direction of text, and lone surrogates.
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_is_plain_key = re.compile(r"[\w@$-]+").fullmatch


class Reason(NamedTuple):
    """What is wrong, before it is known where. `Problem` explains the three fields."""

    code: str
    message: str
    hint: str = ""


class Problem(NamedTuple):
    """One thing that is wrong with an input, as `check` and the codec's errors list it.

    Match on `code`, and use `str(problem)` for a line with the path, the message and the hint. A
    problem repeats no string value other than an enum name or a timestamp, so it is safe to log.
    """

    path: str
    """In wire names, such as `parts[1].raw`; empty for the whole input."""
    message: str
    """What is wrong, in words that can be sent to a peer."""
    severity: Severity = "error"
    """A warning stops a read only with `strict=True`."""
    location: Steps = ()
    """The path as keys and indexes, none of them shortened."""
    code: str = ""
    """The kind of problem, such as `missing_field`. Unlike the texts, it never changes."""
    hint: str = ""
    """What to do about it, if there is advice. It may name a Python option or function."""

    def __str__(self) -> str:
        text = f"{self.message}; {self.hint}" if self.hint else self.message
        return f"{self.path}: {text}" if self.path else text


class _CodecError(ValueError):
    def __init__(self, problems: Iterable[Problem], line: int | None = None) -> None:
        self.problems = list(problems)
        self.line = line
        """The line, when the input or output is JSON Lines."""
        super().__init__(self.problems)

    def __str__(self) -> str:
        place = "" if self.line is None else f"line {self.line}: "
        lines, given = [], set()
        for problem in self.problems:
            lines.append(str(problem._replace(hint="") if problem.hint in given else problem))
            given.add(problem.hint)
        only_warnings = {problem.severity for problem in self.problems} == {"warning"}
        note = " (refused because of strict=True)" if only_warnings else ""
        if len(lines) == 1:
            return f"{place}{lines[0]}{note}"
        return "\n  ".join([f"{place}{len(lines)} problems{note}:", *lines])


class DecodeError(_CodecError):
    """The input is invalid, or cannot be read without loss. This is a `ValueError`.

    `problems` lists each `Problem`. For JSON Lines, `line` is the number of the bad line.
    """


class EncodeError(_CodecError):
    """A value cannot be written without loss, such as NaN in data. This is a `ValueError`.

    `problems` lists each `Problem`. For JSON Lines, `line` is the number of the message.
    """


class BrokenRule(ValueError):
    """Raised by the rule for a single value. Its caller knows the path."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class SentAs(str):
    """A key that a translator renamed, so that problems point into the input as it was sent.

    In a path it takes back `up` steps, then adds `steps`.
    """

    steps: Steps
    up: int

    def __new__(cls, key: str, *steps: str | int, up: int = 0) -> "SentAs":
        self = super().__new__(cls, key)
        self.steps, self.up = steps, up
        return self


def quote(text: str) -> str:
    """A peer's text, shortened, and safe to print."""
    if len(text) > _MAX_QUOTED:
        text = text[:_MAX_QUOTED] + "..."
    return json.dumps(text, ensure_ascii=not text.isprintable())


def printable(text: str) -> str:
    """A peer's text, with terminal control characters escaped. Tabs and line feeds stay."""
    return re.sub(_CONTROLS, lambda match: ascii(match[0])[1:-1], text)


def problem_at(where: Iterable[str | int], reason: Reason, severity: Severity = "error") -> Problem:
    steps: list[str | int] = []
    for step in where:
        if isinstance(step, SentAs):
            steps[len(steps) - step.up :] = step.steps
        else:
            steps.append(step)
    path = "".join(map(_spell, steps)).removeprefix(".")
    return Problem(path, reason.message, severity, tuple(steps), reason.code, reason.hint)


def _spell(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if len(step) <= _MAX_QUOTED and _is_plain_key(step) else f"[{quote(step)}]"


def paths_of(problems: list[Problem]) -> str:
    """Where the first ones are, for a peer. Their texts may quote content, or name an option."""
    return ", ".join(problem.path or "root" for problem in problems[:5])


def refusal(reason: Reason, *where: str | int) -> DecodeError:
    return DecodeError([problem_at(where, reason)])


_MORE_ERRORS = Reason("too_many_problems", "there are more errors, which are not listed")
_MORE_WARNINGS = Reason("too_many_problems", "any further warnings are not listed")


class Findings:
    """Collects problems up to the cap. As a context manager, it ends the search there."""

    class _FullError(Exception):
        pass

    def __init__(self, *, warnings: bool = False) -> None:
        self.problems: list[Problem] = []
        self.errors = 0
        self.room_for_warnings = MAX_PROBLEMS if warnings else 0

    def error(self, where: Steps, reason: Reason) -> None:
        self.add([problem_at(where, reason)])

    def add(self, problems: Iterable[Problem]) -> None:
        """Take problems that have their paths. Warnings among them are within their own cap."""
        for problem in problems:
            if problem.severity == "error":
                if self.errors == MAX_PROBLEMS:
                    self.problems.append(problem_at((), _MORE_ERRORS))
                    raise self._FullError
                self.errors += 1
            self.problems.append(problem)

    def warn(self, where: Steps, reason: Reason) -> None:
        if self.room_for_warnings:
            self.room_for_warnings -= 1
            self.problems.append(problem_at(where, reason, "warning"))
            if not self.room_for_warnings:
                self.problems.append(problem_at((), _MORE_WARNINGS, "warning"))

    def __enter__(self) -> "Findings":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        return kind is self._FullError
