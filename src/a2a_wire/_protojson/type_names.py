"""Renaming what each Any holds, for the binary form. `_schema/type_urls.py` says why."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from .._schema import policy, type_urls
from .._schema.shapes import Shape
from .printing import BINARY_ERRORS


@cache
def may_hold_any(shape: Shape) -> bool:
    reached = [shape]
    for owner in reached:
        children = (field.shape for field in owner.fields if field.holds_messages)
        reached.extend(child for child in children if child not in reached)
    return any(child.kind == "any" for child in reached)


def rename_packed(message: Any, shape: Shape, for_wire: bool, depth: int = 0) -> bool:
    """Give each Any in the message its name for the wire or for memory. Say if one changed."""
    if depth > policy.MAX_MESSAGE_DEPTH:
        return False
    if shape.kind != "any":
        changes = [
            rename_packed(child, child_shape, for_wire, depth + 1)
            for child, child_shape in _children(message, shape)
        ]
        return any(changes)
    try:
        url, inner = type_urls.resolve(message.type_url, shape)
        content = inner.cls.FromString(message.value) if may_hold_any(inner) else None
    except (KeyError, *BINARY_ERRORS):
        return False  # the binary form passes on what it cannot open
    before = message.type_url
    message.type_url = type_urls.on_the_wire(url) if for_wire else url
    if content is not None and rename_packed(
        content, inner, for_wire, depth + policy.LEVELS_OF_AN_ANY
    ):
        message.value = content.SerializePartialToString(deterministic=True)
        return True
    return bool(message.type_url != before)


def _children(message: Any, shape: Shape) -> Iterator[tuple[Any, Shape]]:
    for descriptor, value in message.ListFields():
        field = shape.by_number.get(descriptor.number)
        if field and field.holds_messages and may_hold_any(field.shape):
            for child in [value] if field.is_single else value if field.is_list else value.values():
                yield child, field.shape
