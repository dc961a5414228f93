"""Translating JSON between the versions of A2A, in front of the one codec.

A translator takes a JSON value, its path and the findings so far, and gives the value in the other
version. It reports what it cannot read as an error, and what it drops as a warning. Those for cards
are in `cards`, and the others in `_v03`. Here are the helpers that they share, and how one is run.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from google.protobuf.message import Message

from ._codec.formats import field_masks
from ._codec.protojson import codec
from ._codec.protojson.problems import DecodeError, Findings, Problem, Reason, SentAs, Steps
from ._codec.protojson.syntax import JsonText, parse_json
from ._codec.schema.options import ReadOptions, settings_of
from ._codec.schema.shapes import M

Obj = dict[Any, Any]
Translate = Callable[[Any, Steps, Findings], Any]

GIVEN_UP: Any = object()
MISSING = ("empty_oneof", "missing_field", "empty_field")  # the codes that say only this


def on_copy(translate: Callable[[Obj, Steps, Findings], None]) -> Translate:
    """Edit a shallow copy of an object. Anything else passes through, for the codec to refuse."""

    @wraps(translate)
    def copying(obj: Any, where: Steps, findings: Findings) -> Any:
        if isinstance(obj, dict):
            obj = dict(obj)
            translate(obj, where, findings)
        return obj

    return copying


snake_case = cache(field_masks.snake_case)


def key_in(obj: Obj, name: str) -> str:
    """The spelling under which `obj` holds a field. Python peers often leave it in snake_case."""
    snake = snake_case(name)
    return snake if snake in obj and name not in obj else name


def child(obj: Obj, key: str, translate: Translate, where: Steps, findings: Findings) -> None:
    """Replace the value under a key, if there is one, with its translation."""
    if obj.get(key) is not None:
        obj[key] = translate(obj[key], (*where, key), findings)


def children(obj: Obj, key: str, translate: Translate, where: Steps, findings: Findings) -> None:
    """Likewise for each item of a list."""
    items = obj.get(key)
    if isinstance(items, (list, tuple)):
        where += (key,)
        obj[key] = translated = []
        for at, item in enumerate(items):
            translated.append(translate(item, where + (at,), findings))  # noqa: RUF005  (faster)


def drop(where: Steps, why: str, findings: Findings) -> None:
    """Report content that the other version has no place for: a warning, which `strict` refuses."""
    findings.warn(where, Reason("dropped", f"dropped, because {why}"))


def move_in(obj: Obj, key: SentAs, value: Any, where: Steps, findings: Findings) -> None:
    """Put a v0.3 value under its v1.0 key, which may only repeat it."""
    earlier = obj.pop(key_in(obj, key), None)
    if value is not None and earlier not in (None, "", value):
        findings.error((*where, key), contradicts(key))
    obj[key] = earlier if value is None else value


def contradicts(twin: str) -> Reason:
    return Reason("conflict", f"differs from {twin}, which is sent too")


def cannot_express(what: str) -> Reason:
    return Reason("not_in_v03", f"v0.3 cannot express {what}")


def refuse(obj: Obj, keys: tuple[str, ...], where: Steps, findings: Findings, on: str = "") -> None:
    """Report each of these keys that the object has, since v0.3 cannot express it."""
    for key in keys:
        if key in obj:
            findings.error((*where, key), cannot_express(f"this{on}"))


def unchanged(obj: Any, where: Steps, findings: Findings) -> Any:
    return obj


def read_json(data: JsonText, cls: type[M], translate: Translate, options: ReadOptions) -> M:
    """Parse, upgrade and build, or raise a `DecodeError` with the problems of all three."""
    settings = settings_of(options)

    def other_problems(obj: Any) -> list[Problem]:
        found = find_problems(obj, cls, translate, options)
        return [problem for problem in found if settings.strict or problem.severity == "error"]

    obj = parse_json(data, settings.max_bytes, other_problems)
    return codec.from_dict(upgrade(obj, cls, translate, options), cls, **options)


def upgrade(
    obj: Any,
    cls: type[Message],
    translate: Translate,
    options: ReadOptions,
    on_warnings: Callable[[list[Problem]], None] | None = None,
) -> Any:
    """The JSON as v1.0. If that fails, the error also lists what the codec would have found."""
    strict = options.get("strict", False)
    tree, problems = run(translate, obj, warnings=strict or on_warnings is not None)
    if problems:
        if refused := [problem for problem in problems if strict or problem.severity == "error"]:
            raise DecodeError(refused + _further_problems(tree, cls, options, refused))
        if on_warnings:
            on_warnings(problems)
    return tree


def find_problems(
    obj: Any, cls: type[Message], translate: Translate, options: ReadOptions
) -> list[Problem]:
    """The errors and warnings of the translator, and then those of the codec."""
    tree, problems = run(translate, obj, warnings=True)
    return problems + _further_problems(tree, cls, {**options, "strict": True}, problems)


def run(translate: Translate, obj: Any, warnings: bool) -> tuple[Any, list[Problem]]:
    """The translated JSON, or `GIVEN_UP` if there are too many errors, and the problems."""
    tree = GIVEN_UP
    with Findings(warnings=warnings) as findings:
        tree = translate(obj, (), findings)
    return tree, findings.problems


def _further_problems(
    tree: Any, cls: type[Message], options: ReadOptions, known: list[Problem]
) -> list[Problem]:
    """The codec's problems with a translated tree, less those that follow from the known ones."""
    if tree is GIVEN_UP:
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
        return problem.code in (*MISSING, "wrong_type")
    is_other_type = cause.code in ("wrong_kind", "v03_proto_dialect")
    return is_other_type and problem.code in MISSING and here[:-1] == there[:-1]
