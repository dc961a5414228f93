"""The v0.3 twins of the codec's functions: each translates the JSON, and the codec does the rest.

A translator reports what it cannot read as an error, and what it drops as a warning.
"""

from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message

from .._protojson import codec
from .._protojson.codec import ReadOptions, Timespec
from .._protojson.data import BigInts
from .._protojson.problems import DecodeError, EncodeError, Findings, Problem
from .._protojson.syntax import MAX_BYTES, JsonText, parse_json, print_json
from .._protojson.wrapper import M, shape_of_class
from . import downgrade, downgrade_cards, upgrade_cards
from . import upgrade as upgrade_messages

_UPGRADES = upgrade_messages.BY_TYPE | upgrade_cards.BY_TYPE
_DOWNGRADES = downgrade.BY_TYPE | downgrade_cards.BY_TYPE
_GIVEN_UP: Any = object()
_ABSENT = ("empty_oneof", "missing_field", "empty_field")


def from_json(
    data: JsonText,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M:
    """Read v0.3 or v1.0 JSON as a v1.0 message, or raise a `DecodeError` with every problem.

    Their paths point into the input as it was sent. `strict` refuses what translation would drop.
    """

    def other_problems(obj: Any) -> list[Problem]:
        found = _find_problems(obj, cls, validate, big_ints, keep_unknown)
        return [problem for problem in found if strict or problem.severity == "error"]

    obj = parse_json(data, max_bytes, other_problems)
    return from_dict(
        obj,
        cls,
        validate=validate,
        strict=strict,
        big_ints=big_ints,
        max_bytes=max_bytes,
        keep_unknown=keep_unknown,
    )


def from_dict(
    obj: Any,
    cls: type[M],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> M:
    """`from_json` for JSON that is already parsed."""
    options = ReadOptions(
        validate=validate,
        strict=strict,
        big_ints=big_ints,
        max_bytes=max_bytes,
        keep_unknown=keep_unknown,
    )
    return codec.from_dict(upgrade(obj, cls, options), cls, **options)


def check(
    data: JsonText | dict[str, Any] | list[Any],
    cls: type[Message],
    *,
    validate: bool = True,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> list[Problem]:
    """List the errors and warnings of v0.3 or v1.0 JSON. What translation drops is a warning."""

    def problems_in(obj: Any) -> list[Problem]:
        return _find_problems(obj, cls, validate, big_ints, keep_unknown)

    try:
        obj = parse_json(data, max_bytes, problems_in) if isinstance(data, JsonText) else data
    except DecodeError as error:
        return error.problems
    return problems_in(obj)


def _find_problems(
    obj: Any, cls: type[Message], validate: bool, big_ints: BigInts, keep_unknown: bool
) -> list[Problem]:
    tree, problems = _translate(obj, cls, warnings=True)
    options = ReadOptions(
        validate=validate, strict=True, big_ints=big_ints, keep_unknown=keep_unknown
    )
    return problems + _further_problems(tree, cls, options, problems)


def upgrade(
    obj: Any,
    cls: type[Message],
    options: ReadOptions | None = None,
    on_warnings: Callable[[list[Problem]], None] | None = None,
) -> Any:
    """The JSON as v1.0. If that fails, the error also lists what the codec would have found."""
    options = options or {}
    strict = options.get("strict", False)
    tree, problems = _translate(obj, cls, warnings=strict or on_warnings is not None)
    if problems:
        if refused := [problem for problem in problems if strict or problem.severity == "error"]:
            raise DecodeError(refused + _further_problems(tree, cls, options, refused))
        if on_warnings:
            on_warnings(problems)
    return tree


def _translate(obj: Any, cls: type[Message], warnings: bool) -> tuple[Any, list[Problem]]:
    translate = _UPGRADES.get(shape_of_class(cls).name)
    if translate is None:
        return obj, []
    tree = _GIVEN_UP  # it stays so if there are too many errors to go on
    with Findings(warnings=warnings) as findings:
        tree = translate(obj, (), findings)
    return tree, findings.problems


def _further_problems(
    tree: Any, cls: type[Message], options: ReadOptions, known: list[Problem]
) -> list[Problem]:
    """The codec's problems with a translated tree, less those that follow from the known ones."""
    if tree is _GIVEN_UP:
        return []
    try:
        codec.from_dict(tree, cls, **options)
    except DecodeError as error:
        causes = [problem for problem in known if problem.severity == "error"]
        return [p for p in error.problems if not any(_follows(p, cause) for cause in causes)]
    return []


def _follows(problem: Problem, cause: Problem) -> bool:
    """Whether a problem only shows the hole that an untranslatable value has left."""
    here, there = problem.location, cause.location
    if here == there:
        return True
    if here == there[: len(here)]:  # an object around the hole, or the null that stands for it
        return problem.code in (*_ABSENT, "wrong_type")
    is_other_type = cause.code in ("wrong_kind", "v03_proto_dialect")
    return is_other_type and problem.code in _ABSENT and here[:-1] == there[:-1]


def to_dict(message: Message, *, timespec: Timespec = "auto") -> Any:
    """`to_json` as plain Python values. A list of webhooks is a list, and `Empty` is None."""
    return _downgrade(codec.to_dict(message, timespec=timespec), type(message), exact=True)


def to_answer(message: Message) -> Any:
    """`to_dict` for a server, whose caller should not lose a whole answer over a part's label."""
    return _downgrade(codec.to_dict(message), type(message), exact=False)


def _downgrade(obj: Any, cls: type[Message], exact: bool) -> Any:
    translate = _DOWNGRADES.get(shape_of_class(cls).name)
    if translate is None:
        return obj
    with Findings(warnings=exact) as findings:
        obj = translate(obj, (), findings)
    if findings.problems:
        raise EncodeError(problem._replace(severity="error") for problem in findings.problems)
    return obj


def to_json(message: Message, *, indent: int | None = None, timespec: Timespec = "auto") -> str:
    """Write v0.3 JSON. Content that v0.3 cannot express raises `EncodeError` with its path."""
    return print_json(to_dict(message, timespec=timespec), indent)
