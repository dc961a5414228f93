"""The rules for free-form values: data parts, metadata, extension parameters and kept JSON."""

import math
from collections.abc import Callable
from typing import Any, Literal

from ..formats import numbers
from ..schema.options import BigInts
from ..schema.policy import MAX_DATA_DEPTH
from . import texts
from .problems import Findings, Steps

Simplify = Callable[[Any], Any]
"""Turns a value of another Python type into a simpler one, or returns it as it is."""

_CONTAINERS = (dict, list, tuple)


def is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def is_ordinary(value: Any) -> bool:
    """Whether a value is a scalar that no rule can object to. Such a value needs no path."""
    kind = type(value)
    if kind is str:
        return bool(value.isascii())
    if kind is int or kind is float:
        return bool(-numbers.MAX_EXACT <= value <= numbers.MAX_EXACT)
    return value is None or kind is bool


class DataRules:
    """Reports each place at which a value cannot be carried.

    With `big_ints="keep"`, the value is bound for JSON text, which holds any integer.
    """

    def __init__(self, findings: Findings, big_ints: BigInts | Literal["keep"]) -> None:
        self._findings, self._big_ints = findings, big_ints

    def judge(self, value: Any, kind: str, where: Steps) -> None:
        """`kind` is "struct", "list" or "value"."""
        errors = self._findings.errors
        self._value(value, where, ())
        if kind != "value" and self._findings.errors == errors:
            wanted, name = (dict, "an object") if kind == "struct" else ((list, tuple), "an array")
            if not isinstance(value, wanted):
                self._findings.error(where, texts.expected(name, value))

    def _value(self, value: Any, where: Steps, parents: tuple[int, ...]) -> None:
        error = self._findings.error
        if isinstance(value, _CONTAINERS):
            if id(value) in parents:
                error(where, texts.CYCLE)
            elif len(parents) == MAX_DATA_DEPTH:
                error(where, texts.TOO_DEEP)
            else:
                self._container(value, where, (*parents, id(value)))
        elif isinstance(value, str):
            if not is_unicode(value):
                error(where, texts.SURROGATE)
        elif isinstance(value, int):
            if not numbers.survives(value):
                self._big_integer(int(value), where)
        elif isinstance(value, float):
            if not math.isfinite(value):
                error(where, texts.NOT_FINITE)
        elif value is not None:
            error(where, texts.not_json_data(value))

    def _container(self, value: Any, where: Steps, parents: tuple[int, ...]) -> None:
        has_keys = isinstance(value, dict)
        items: Any = value.items() if has_keys else enumerate(value)
        for step, item in items:
            if has_keys and not isinstance(step, str):
                self._findings.error(where, texts.key_not_text(step))
            elif has_keys and not is_unicode(step):
                self._findings.error((*where, step), texts.SURROGATE)
            elif not is_ordinary(item):
                self._value(item, (*where, step), parents)

    def _big_integer(self, number: int, where: Steps) -> None:
        if self._big_ints == "refuse":
            self._findings.error(where, texts.big_int(number))
            return
        try:
            (float if self._big_ints == "round" else str)(number)
        except (OverflowError, ValueError):
            self._findings.error(where, texts.INTEGER_TOO_LARGE)


def simplified(
    value: Any, simplify: Simplify, findings: Findings, where: Steps, parents: tuple[int, ...] = ()
) -> Any:
    """A copy in JSON's types, as far as `simplify` knows how. The rules refuse what is left."""
    identity = id(value)
    if identity in parents:
        return findings.error(where, texts.CYCLE)
    while type(value) not in (str, int, float, *_CONTAINERS):
        try:
            simpler = simplify(value)
        except ValueError as error:
            return findings.error(where, texts.not_json_data(value, str(error)))
        if simpler is value:
            break
        value = simpler
    if not isinstance(value, _CONTAINERS) or len(parents) == MAX_DATA_DEPTH:
        return value
    copy: Any = dict(value) if isinstance(value, dict) else list(value)
    for step, item in copy.items() if isinstance(copy, dict) else enumerate(copy):
        if not is_ordinary(item) and (isinstance(step, str) or isinstance(copy, list)):
            copy[step] = simplified(item, simplify, findings, (*where, step), (*parents, identity))
    return copy
