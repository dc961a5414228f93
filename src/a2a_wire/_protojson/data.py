"""The rules for free-form values: data parts, metadata, extension parameters and kept JSON."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Literal

from .._formats import numbers
from .._schema.options import BigInts as BigInts
from .._schema.options import require_big_ints as require_big_ints
from .._schema.policy import MAX_DATA_DEPTH
from . import texts
from .problems import Findings, Steps

Simplify = Callable[[Any], Any]
"""Turns a value of another Python type into a simpler one, or returns it as it is."""


def is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def is_ordinary(value: Any) -> bool:
    """Whether a value is a scalar that no rule can object to. It spares most values a path."""
    kind = type(value)
    if kind is str:
        return bool(value.isascii())
    if kind is int or kind is float:
        return bool(-numbers.MAX_EXACT <= value <= numbers.MAX_EXACT)
    return value is None or kind is bool


def _has_ordinary_keys(members: dict[Any, Any]) -> bool:
    return set(map(type, members)) <= {str} and is_unicode("".join(members))


class DataRules:
    """Gives a value in exact JSON types, or reports each place at which it cannot be carried.

    With `big_ints="keep"`, the value is bound for JSON text, which holds any integer.
    """

    def __init__(
        self,
        findings: Findings,
        big_ints: BigInts | Literal["keep"],
        simplify: Simplify | None = None,
    ) -> None:
        self._findings = findings
        self._big_ints = big_ints
        self._simplify = simplify

    def plain(self, value: Any, kind: str, where: Steps) -> Any:
        """`kind` is "struct", "list" or "value"."""
        errors = self._findings.errors
        plain = self._plain(value, where, ())
        if kind != "value" and self._findings.errors == errors:
            container, name = (dict, "an object") if kind == "struct" else (list, "an array")
            if not isinstance(plain, container):
                self._findings.error(where, texts.expected(name, plain))
        return plain

    def _plain(self, value: Any, where: Steps, parents: tuple[int, ...]) -> Any:
        """What has no JSON form is reported, and becomes null."""
        if value is None or value is True or value is False:
            return value
        identity = id(value)
        if self._simplify and type(value) not in (str, int, float, dict, list, tuple):
            try:
                simpler = self._simplify(value)
            except ValueError as error:
                return self._findings.error(where, texts.not_json_data(value, str(error)))
            if simpler is not value and not isinstance(simpler, (dict, list, tuple)):
                return self._plain(simpler, where, parents)
            value = simpler

        if isinstance(value, (dict, list, tuple)):
            if identity in parents:
                problem = texts.CYCLE
            elif len(parents) == MAX_DATA_DEPTH:
                problem = texts.TOO_DEEP
            else:
                return self._container(value, where, (*parents, identity))
        elif isinstance(value, str):
            if is_unicode(value):
                return str.__str__(value)
            problem = texts.SURROGATE
        elif isinstance(value, int):
            return self._integer(int(value), where)
        elif isinstance(value, float):
            if math.isfinite(value):
                return float(value)
            problem = texts.NOT_FINITE
        else:
            problem = texts.not_json_data(value)
        self._findings.error(where, problem)
        return None

    def _container(self, value: Any, where: Steps, parents: tuple[int, ...]) -> Any:
        if not isinstance(value, dict):
            items = value if type(value) is list else list(value)
            return self._with_plain_items(items, enumerate(items), where, parents)
        if type(value) is dict and _has_ordinary_keys(value):
            return self._with_plain_items(value, value.items(), where, parents)
        members = {}
        for key, item in value.items():
            if not isinstance(key, str):
                self._findings.error(where, texts.key_not_text(key))
            elif not is_unicode(key):
                self._findings.error((*where, key), texts.SURROGATE)
            else:
                name = str.__str__(key)
                members[name] = self._plain(item, (*where, name), parents)
        return members

    def _with_plain_items(
        self, given: Any, items: Iterable[tuple[Any, Any]], where: Steps, parents: tuple[int, ...]
    ) -> Any:
        """A list or a dict, which is copied only if an item has to change."""
        result = given
        for step, item in items:
            if not is_ordinary(item):
                plain = self._plain(item, (*where, step), parents)
                if plain is not item:
                    result = given.copy() if result is given else result
                    result[step] = plain
        return result

    def _integer(self, number: int, where: Steps) -> Any:
        if numbers.survives(number):
            return number
        if self._big_ints == "refuse":
            return self._findings.error(where, texts.big_int(number))
        try:
            converted = float(number) if self._big_ints == "round" else str(number)
        except (OverflowError, ValueError):
            return self._findings.error(where, texts.INTEGER_TOO_LARGE)
        return number if self._big_ints == "keep" else converted
