"""Problems, their paths, and the errors that carry them."""

import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Steps = tuple[str | int, ...]
Severity = Literal["error", "warning"]

MAX_PROBLEMS = 100  # of each severity
_MAX_SHOWN = 60
# C0 and C1 controls, the marks that reverse the direction of text, and lone surrogates.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_is_plain_key = re.compile(r"[\w@$-]+").fullmatch


class Problem(NamedTuple):
    """Something wrong with an input, and where."""

    path: str
    """In wire names, such as `parts[1].raw`; empty for the whole input."""
    message: str
    severity: Severity = "error"
    location: Steps = ()
    """The path as keys and indexes, none of them shortened."""

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class _CodecError(ValueError):
    def __init__(self, problems: Iterable[Problem], line: int | None = None) -> None:
        self.problems = list(problems)
        self.line = line
        """The line, when the input or output is JSON Lines."""
        super().__init__(self.problems)

    def __str__(self) -> str:
        place = "" if self.line is None else f"line {self.line}: "
        if len(self.problems) == 1:
            return f"{place}{self.problems[0]}"
        return "\n  ".join([f"{place}{len(self.problems)} problems:", *map(str, self.problems)])


class DecodeError(_CodecError):
    """The input cannot be read without loss. `problems` says why."""


class EncodeError(_CodecError):
    """The value cannot be written without loss. `problems` says why."""


class SentAs(str):
    """A key that a translator renamed, so that problems point into the input as it was sent.

    In a path it takes back `up` steps, then adds `steps`.
    """

    steps: Steps
    up: int
    may_be_empty: bool

    def __new__(
        cls, key: str, *steps: str | int, up: int = 0, may_be_empty: bool = False
    ) -> "SentAs":
        self = super().__new__(cls, key)
        self.steps, self.up, self.may_be_empty = steps, up, may_be_empty
        return self


def quote(text: str) -> str:
    """A peer's text, shortened, and safe to print."""
    if len(text) > _MAX_SHOWN:
        text = text[:_MAX_SHOWN] + "..."
    return json.dumps(text, ensure_ascii=not text.isprintable())


def printable(text: str) -> str:
    """A peer's text, with all that could steer a terminal spelt out. Tabs and line feeds stay."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def problem_at(where: Iterable[str | int], message: str, severity: Severity = "error") -> Problem:
    steps: list[str | int] = []
    for step in where:
        if isinstance(step, SentAs):
            steps[len(steps) - step.up :] = step.steps
        else:
            steps.append(step)
    return Problem("".join(map(_spell, steps)).removeprefix("."), message, severity, tuple(steps))


def _spell(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if len(step) <= _MAX_SHOWN and _is_plain_key(step) else f"[{quote(step)}]"


def refusal(message: str, *where: str | int) -> DecodeError:
    return DecodeError([problem_at(where, message)])


class Findings:
    """Collects problems up to the cap. As a context manager, it ends the search there."""

    class _FullError(Exception):
        pass

    def __init__(self, *, warnings: bool = False) -> None:
        self.problems: list[Problem] = []
        self.errors = 0
        self.room_for_warnings = MAX_PROBLEMS if warnings else 0

    def error(self, where: Steps, message: str) -> None:
        if self.errors == MAX_PROBLEMS:
            self.problems.append(Problem("", "there are more errors, which are not listed"))
            raise self._FullError
        self.errors += 1
        self.problems.append(problem_at(where, message))

    def warn(self, where: Steps, message: str) -> None:
        if self.room_for_warnings:
            self.room_for_warnings -= 1
            self.problems.append(problem_at(where, message, "warning"))
            if not self.room_for_warnings:
                self.problems.append(Problem("", "any further warnings are not listed", "warning"))

    def __enter__(self) -> "Findings":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        return kind is self._FullError
