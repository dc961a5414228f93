"""The rules for free-form values: data parts, metadata and extension parameters."""

import math
from collections.abc import Callable
from typing import Any, Literal

from .._leaves import values
from . import texts
from .problems import Findings, Steps

BigInts = Literal["refuse", "string", "round"]
Simplify = Callable[[Any], Any]
"""Turns a value of another Python type into a simpler one, or returns it as it is."""


def require_big_ints(big_ints: str) -> None:
    if big_ints not in ("refuse", "string", "round"):
        raise ValueError(f'big_ints must be "refuse", "string" or "round", not {big_ints!r}')


def is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


class DataRules:
    """Serializes a value, or reports each place at which it cannot be carried."""

    def __init__(
        self, findings: Findings, big_ints: BigInts, simplify: Simplify | None = None
    ) -> None:
        self._findings = findings
        self._big_ints = big_ints
        self._simplify = simplify

    def to_wire(self, value: Any, kind: str, where: Steps) -> bytes:
        serialize = values.TO_WIRE[kind]
        try:
            return serialize(value)
        except (TypeError, ValueError):
            pass
        errors = self._findings.errors
        plain = self._plain(value, where, ())
        if self._findings.errors > errors:
            return b""
        if kind != "value" and not isinstance(plain, dict if kind == "struct" else list):
            wanted = "an object" if kind == "struct" else "an array"
            self._findings.error(where, texts.expected(wanted, plain))
            return b""
        return serialize(plain)

    def _plain(self, value: Any, where: Steps, parents: tuple[int, ...]) -> Any:
        """The value in exact JSON types. What has no such form is reported and becomes null."""
        if value is None or value is True or value is False:
            return value
        identity = id(value)
        if self._simplify and type(value) not in (str, int, float, dict, list):
            try:
                simpler = self._simplify(value)
            except ValueError as error:
                return self._findings.error(where, f"{texts.not_json_data(value)}: {error}")
            if simpler is not value and not isinstance(simpler, (dict, list, tuple)):
                return self._plain(simpler, where, parents)
            value = simpler

        if isinstance(value, str):
            if is_unicode(value):
                return str.__str__(value)
            problem = texts.SURROGATE
        elif isinstance(value, int):
            return self._integer(int(value), where)
        elif isinstance(value, float):
            if math.isfinite(value):
                return float(value)
            problem = texts.NOT_FINITE
        elif not isinstance(value, (dict, list, tuple)):
            problem = texts.not_json_data(value)
        elif identity in parents:
            problem = texts.CYCLE
        elif len(parents) == values.MAX_DEPTH:
            problem = texts.TOO_DEEP
        else:
            return self._container(value, where, (*parents, identity))
        self._findings.error(where, problem)
        return None

    def _container(self, value: Any, where: Steps, parents: tuple[int, ...]) -> Any:
        if not isinstance(value, dict):
            return [self._plain(item, (*where, at), parents) for at, item in enumerate(value)]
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

    def _integer(self, number: int, where: Steps) -> Any:
        if values.survives(number):
            return number
        try:
            if self._big_ints != "refuse":
                return str(number) if self._big_ints == "string" else float(number)
            self._findings.error(where, texts.big_int(number))
        except (OverflowError, ValueError):
            self._findings.error(where, "this integer is too large to convert")
        return None
