"""Leaving out the values of a card that the codec cannot read.

The codec is the only judge. A value is tried alone, inside an otherwise empty card. If it fails,
each of its members is tried in the same way, so that one bad example does not cost a whole skill.
"""

from collections.abc import Callable
from typing import Any

from a2a_wire_pb import AgentCard

from .._codec.protojson.codec import from_dict
from .._codec.protojson.problems import DecodeError
from .._codec.schema.options import ReadOptions
from .._translation import Obj, key_in

# Pruning reads each value several times, so only a card of an ordinary size gets it.
MAX_VALUES = 50_000
MAX_CHARACTERS = 4 * 2**20
_MAX_DEPTH = 4  # as far down as `skills[0].examples[0]`; an extension's `params` go or stay whole
_UNREADABLE: Any = object()

InCard = Callable[[Any], Obj]
"""Gives the card that holds nothing but this value, in its place."""


def is_small(card: Obj) -> bool:
    pending: list[Any] = [card]
    values = characters = 0
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, (dict, list, tuple)):
            values += len(value)
            if values > MAX_VALUES:
                return False
            pending += [*value, *value.values()] if isinstance(value, dict) else value
    return characters <= MAX_CHARACTERS


class Pruner:
    def __init__(self, options: ReadOptions) -> None:
        self._options: ReadOptions = {**options, "validate": False}

    def read(self, card: Obj) -> AgentCard:
        """A missing field is no reason to refuse a card here."""
        return from_dict(card, AgentCard, **self._options)

    def can_read(self, card: Obj) -> bool:
        try:
            self.read(card)
        except DecodeError:
            return False
        return True

    def prune_card(self, card: Obj) -> Obj:
        # An interface goes or stays whole: without its tenant, say, calls would go astray.
        key = key_in(card, "supportedInterfaces")
        if isinstance(card.get(key), list):
            card = {**card, key: [entry for entry in card[key] if self.can_read({key: [entry]})]}
        pruned = self._prune(card, lambda whole: whole, _MAX_DEPTH)
        return card if pruned is _UNREADABLE else dict(pruned)

    def _prune(self, value: Any, in_card: InCard, depth: int) -> Any:
        if self.can_read(in_card(value)):
            return value
        if not depth or not isinstance(value, (dict, list, tuple)):
            return _UNREADABLE
        if not self.can_read(in_card({} if isinstance(value, dict) else [])):
            return _UNREADABLE  # a list in place of an object, or the reverse
        if not isinstance(value, dict):
            items = (self._prune(item, lambda x: in_card([x]), depth - 1) for item in value)
            return [item for item in items if item is not _UNREADABLE]

        members = {}
        for key, member in value.items():
            kept = self._prune(member, _under(key, in_card), depth - 1)
            if kept is not _UNREADABLE:
                members[key] = kept
        if not self.can_read(in_card(members)):  # a field is sent in snake_case too
            camel_case = {str(key).lower() for key in members if "_" not in str(key)}
            members = {
                key: member
                for key, member in members.items()
                if "_" not in str(key) or str(key).replace("_", "") not in camel_case
            }
        return members if self.can_read(in_card(members)) else _UNREADABLE


def _under(key: Any, in_card: InCard) -> InCard:
    return lambda value: in_card({key: value})
