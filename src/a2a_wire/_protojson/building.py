"""From what the rules have passed to a message, through `json_format`.

`ParseDict` has no hooks. It would read bytes, floats and well-known types by its own, looser rules,
and it copies a map's key into a path for each item below it, which is quadratic. So the rules set
those fields aside, `ParseDict` builds the message from the rest, and they are put in afterwards.
"""

from typing import Any, NamedTuple

from google.protobuf import json_format

from .._schema import kept
from .._schema.shapes import DATA_KINDS, Field, Shape
from .problems import Steps


class Draft:
    """A message that the rules have passed."""

    def __init__(self, where: Steps) -> None:
        self.depth = len(where)
        self.rest: Any = None
        # The path of a message in `rest`, and a field with its value, or None and the kept JSON.
        self.set_aside: list[tuple[Steps, Field | None, Any]] = []


class Packed(NamedTuple):
    """The content of an Any."""

    type_url: str
    shape: Shape
    content: Any


def fill(target: Any, shape: Shape, value: Any) -> None:
    """Fill an empty message with what the rules made of its JSON."""
    target.SetInParent()
    kind = shape.kind
    if kind == "message":
        _fill_from_draft(target, shape, value)
    elif kind in DATA_KINDS:
        _FILL_DATA[kind](target, value)
    elif kind in ("timestamp", "duration"):
        target.seconds, target.nanos = value
    elif kind == "mask":
        target.paths.extend(value)
    elif kind == "wrapper":
        target.value = value
    elif value is not None:
        inner = value.shape.cls()
        fill(inner, value.shape, value.content)
        target.type_url = value.type_url
        target.value = inner.SerializePartialToString(deterministic=True)


def _fill_from_draft(target: Any, shape: Shape, draft: Draft) -> None:
    json_format.ParseDict(draft.rest, target, ignore_unknown_fields=True)
    for where, field, value in draft.set_aside:
        owner, owner_shape = target, shape
        for step in where[draft.depth :]:
            if isinstance(step, int):
                owner = owner[step]
            else:
                parent = owner_shape.by_key[step]
                owner, owner_shape = getattr(owner, parent.name), parent.shape
        if field is None:
            owner.MergeFromString(kept.as_field(*value))
        else:
            _set_field(owner, field, value)


def _set_field(owner: Any, field: Field, value: Any) -> None:
    if not field.holds_messages:
        if field.is_single:
            setattr(owner, field.name, value)
        elif field.is_list:
            getattr(owner, field.name).extend(value)
        else:
            getattr(owner, field.name).update(value)
        return
    holder = getattr(owner, field.name)
    if field.is_single:
        fill(holder, field.shape, value)
    elif field.is_list:
        for item in value:
            fill(holder.add(), field.shape, item)
    else:
        for key, item in value.items():
            fill(holder[key], field.shape, item)


def _fill_struct(target: Any, members: dict[str, Any]) -> None:
    target.SetInParent()
    fields = target.fields
    for key, member in members.items():
        _fill_value(fields[key], member)


def _fill_list(target: Any, items: list[Any]) -> None:
    target.SetInParent()
    add = target.values.add
    for item in items:
        _fill_value(add(), item)


def _fill_value(target: Any, value: Any) -> None:
    kind = type(value)
    if kind is str:
        target.string_value = value
    elif kind is int or kind is float:
        target.number_value = value
    elif kind is dict:
        _fill_struct(target.struct_value, value)
    elif kind is list:
        _fill_list(target.list_value, value)
    elif kind is bool:
        target.bool_value = value
    else:
        target.null_value = 0


_FILL_DATA: dict[str, Any] = {"struct": _fill_struct, "list": _fill_list, "value": _fill_value}
