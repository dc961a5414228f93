"""Small moves on JSON trees that the translators share."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from .._formats import field_masks
from .._protojson.problems import Findings, Reason, SentAs, Steps

Obj = dict[Any, Any]
Translate = Callable[[Any, Steps, Findings], Any]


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
    if obj.get(key) is not None:
        obj[key] = translate(obj[key], (*where, key), findings)


def children(obj: Obj, key: str, translate: Translate, where: Steps, findings: Findings) -> None:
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
        findings.error(
            (*where, key), Reason("conflict", f"differs from {key!s}, which is sent too")
        )
    obj[key] = earlier if value is None else value
