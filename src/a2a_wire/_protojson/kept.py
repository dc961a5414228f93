"""Reading what a message keeps of JSON that its schema does not know."""

from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from .._schema import kept
from .._schema.shapes import Field, Shape, shape_of
from . import scalars, texts
from .problems import BrokenRule, EncodeError, problem_at


def unknown_of(message: Message) -> dict[str, Any]:
    """The members that `keep_unknown=True` kept on this message, as `to_json` would write them.

    An enum field whose name is unknown is among them. Each nested message has its own.
    """
    try:
        return kept_members(message, shape_of(message.DESCRIPTOR))
    except ValueError:
        raise EncodeError([problem_at((), texts.BAD_KEPT)]) from None


def kept_members(message: Any, shape: Shape) -> dict[str, Any]:
    """Raises `ValueError` if a crafted binary message holds anything but JSON there."""
    stored = [
        (field.field_number, field.data)
        for field in unknown_field_list(message)
        if field.field_number in kept.TAGS and isinstance(field.data, bytes)
    ]
    if not stored:
        return {}
    set_fields = {shape.by_number.get(field.number) for field, _ in message.ListFields()}
    members = kept.members_to_write(shape, stored, {field for field in set_fields if field})
    for key in members.keys() & shape.by_key.keys():
        field = shape.by_key[key]
        if not field.is_single and not _is_unchanged(message, field, members[key]):
            del members[key]
    # A v0.3 key was kept as the twin of a v1.0 field, so it goes when that field is cleared.
    for key in members.keys() & shape.v03_keys.keys():
        needed = shape.counterparts_of(key, members[key])
        if needed and not any(_is_set(message, path) for path in needed):
            del members[key]
    return members


def _is_set(message: Any, path: str) -> bool:
    name, _, rest = path.partition(".")
    if rest:
        return _is_set(getattr(message, name), rest)
    return any(field.name == name for field, _ in message.ListFields())


def unknown_field_list(message: Any) -> list[Any]:
    fields = UnknownFieldSet(message)
    return [fields[at] for at in range(len(fields))]


def _is_unchanged(message: Any, field: Field, sent: Any) -> bool:
    """Whether a list or a map of enums still holds just the known names of what was sent."""

    def number_of(name: Any) -> int:
        is_name = isinstance(name, str) and name in field.enum_numbers
        return field.enum_numbers[name] if is_name else scalars.read_int(name, field)

    held = getattr(message, field.name)
    try:
        if field.map_key:
            return dict(held) == {
                scalars.read_map_key(key, field.map_key): number_of(name)
                for key, name in sent.items()
                if not field.is_newer_name(name)
            }
        return list(held) == [number_of(name) for name in sent if not field.is_newer_name(name)]
    except BrokenRule:
        return False
