"""Where a message keeps the JSON that its schema does not know.

Protobuf carries an unknown binary field through copies, nesting, pickle and serialization. So the
unknown members of an object, and its enum fields with unknown names, travel as the text of one
JSON object in the field with the highest number that there is.

When they stand where a oneof needs a member, they are content of a newer kind, and go into the
field before that one. They then give way if the program sets a member of the oneof.

Anyone can write these fields into a binary message, so what they hold is checked whenever it is
taken out.
"""

import json
import math
from collections.abc import Collection, Iterable
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet
from google.protobuf.wrappers_pb2 import BytesValue

from ..formats.json_text import dump_json, load_json
from . import policy
from .shapes import Field, Shape

MEMBERS_NUMBER = 2**29 - 1
NEWER_KIND_NUMBER = MEMBERS_NUMBER - 1
# Each number as the tag of a field with a length: a varint of `number << 3 | 2`.
TAGS = {MEMBERS_NUMBER: b"\xfa\xff\xff\xff\x0f", NEWER_KIND_NUMBER: b"\xf2\xff\xff\xff\x0f"}


def field_for(obj: dict[str, Any], shape: Shape, keep_unknown: bool, in_history: bool) -> bytes:
    """The binary field that keeps what is to be kept of an object, or else no bytes."""
    members: dict[str, Any] = {}
    has_unknown_value = has_member = False
    for key, value in obj.items() if keep_unknown or in_history else ():
        field = shape.field_named(key)
        if field is None and keep_unknown:
            members[key] = value
            has_unknown_value |= value is not None
        elif field is not None:
            if field.has_newer_names(value):
                members[field.json_name] = value
            if field.oneof == shape.needed_oneof:
                has_member |= value is not None or field.takes_null
    if not members:
        return b""
    is_newer_kind = shape.needed_oneof and has_unknown_value and not has_member
    # The standard library takes subclasses of JSON's types, and `dump_json` gives our spelling.
    text = dump_json(json.loads(json.dumps(members)))
    # A BytesValue is one tag byte, a length and the bytes. Only the tag has to be exchanged.
    delimited = BytesValue(value=text).SerializeToString()[1:]
    return TAGS[NEWER_KIND_NUMBER if is_newer_kind else MEMBERS_NUMBER] + delimited


def unknown_fields(message: Any) -> list[Any]:
    fields = UnknownFieldSet(message)
    return [fields[at] for at in range(len(fields))]


def members_of(message: Any, shape: Shape, unreadable: Any = None) -> dict[str, Any]:
    """The unknown JSON members that a message has kept, less those that its fields now overrule.

    A crafted binary message may hold anything there. That gives `unreadable`, or a `ValueError`.
    """
    stored = [
        (field.field_number, field.data)
        for field in unknown_fields(message)
        if field.field_number in TAGS and isinstance(field.data, bytes)
    ]
    if not stored:
        return {}
    set_fields = {shape.field_numbered(field.number) for field, _ in message.ListFields()}
    try:
        members = members_to_write(shape, stored, {field for field in set_fields if field})
    except ValueError:
        if unreadable is None:
            raise
        members = unreadable
    for key, value in list(members.items()):
        field = shape.field_named(key)
        if field is None or (field.extension and field not in set_fields):
            continue  # an extension may have been kept by a process that had not registered it
        if field in set_fields if field.is_single else not _is_unchanged(message, field, value):
            del members[key]
    # A v0.3 key was only kept because a v1.0 field repeats it, so it goes when that is cleared.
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


def _is_unchanged(message: Any, field: Field, sent: Any) -> bool:
    """Whether a list or a map of enums still holds just the known names of what was sent."""
    if not field.has_newer_names(sent):
        return False
    held = dict(field.elements(field.held_in(message)))
    if field.is_list:
        names: Any = enumerate(name for name in sent if not field.is_newer_name(name))
    else:
        names = ((key, name) for key, name in sent.items() if not field.is_newer_name(name))
    try:
        return held == {(step,): field.enum_number(name) for step, name in names}
    except (TypeError, ValueError):
        return False


def load(text: bytes) -> dict[str, Any]:
    """Raises `ValueError` for anything but a JSON object whose members are within the limits."""
    obj = load_json(text)
    if not isinstance(obj, dict) or not _is_within_limits(obj.values(), 0):
        raise ValueError
    return obj


def members_to_write(
    shape: Shape, stored: Iterable[tuple[int, bytes]], set_fields: Collection[Field]
) -> dict[str, Any]:
    """The kept members that no set field overrules, from each kept field's number and content.

    Raises `ValueError` for content that reading JSON cannot have left there.
    """
    set_oneofs = {field.oneof for field in set_fields if field.oneof}
    members: dict[str, Any] = {}
    for number, text in stored:
        obj = load(text)
        if number == MEMBERS_NUMBER or shape.needed_oneof not in set_oneofs:
            members |= obj

    for key in members.keys() & shape.by_key.keys():
        field = shape.by_key[key]
        is_overruled = field.is_single and (field in set_fields or field.oneof in set_oneofs)
        if is_overruled or key != field.json_name or not field.has_newer_names(members[key]):
            del members[key]
    for rivals in shape.oneofs.values():
        for field in [field for field in rivals if field.json_name in members][1:]:
            del members[field.json_name]
    return members


def _is_within_limits(values: Iterable[Any], depth: int) -> bool:
    for value in values:
        if isinstance(value, (dict, list)):
            items = value.values() if isinstance(value, dict) else value
            if depth == policy.MAX_DATA_DEPTH or not _is_within_limits(items, depth + 1):
                return False
        elif isinstance(value, float) and not math.isfinite(value):
            return False
    return True
