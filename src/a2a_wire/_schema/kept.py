"""Where a message keeps the JSON that its schema does not know.

Protobuf carries an unknown binary field through copies, nesting, pickle and serialization. So the
unknown members of an object, and its enum fields with unknown names, travel as the text of one
JSON object in the field with the highest number that there is.

When they stand where a oneof needs a member, they are content of a newer kind, and go into the
field before that one. They then give way if the program sets a member of the oneof.

Anyone can write these fields into a binary message, so what they hold is checked whenever it is
taken out.
"""

import math
from collections.abc import Collection, Iterable
from typing import Any

from google.protobuf.wrappers_pb2 import BytesValue

from .._formats.json_text import dump_json, load_json
from . import policy
from .shapes import Field, Shape

MEMBERS_NUMBER = 2**29 - 1
NEWER_KIND_NUMBER = MEMBERS_NUMBER - 1
# Each number as the tag of a field with a length: a varint of `number << 3 | 2`.
TAGS = {MEMBERS_NUMBER: b"\xfa\xff\xff\xff\x0f", NEWER_KIND_NUMBER: b"\xf2\xff\xff\xff\x0f"}


def as_field(members: dict[str, Any], is_newer_kind: bool) -> bytes:
    """The binary field that keeps these members."""
    # A BytesValue is one tag byte, a length and the bytes. Only the tag has to be exchanged.
    delimited = BytesValue(value=dump_json(members)).SerializeToString()[1:]
    return TAGS[NEWER_KIND_NUMBER if is_newer_kind else MEMBERS_NUMBER] + delimited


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
        if is_overruled or key != field.json_name or not _has_newer_names(field, members[key]):
            del members[key]
    for rivals in shape.oneofs.values():
        for field in [field for field in rivals if field.json_name in members][1:]:
            del members[field.json_name]
    return members


def _has_newer_names(field: Field, value: Any) -> bool:
    if field.is_single:
        return field.is_newer_name(value)
    if isinstance(value, dict):
        return not field.is_list and any(map(field.is_newer_name, value.values()))
    return field.is_list and isinstance(value, list) and any(map(field.is_newer_name, value))


def _is_within_limits(values: Iterable[Any], depth: int) -> bool:
    for value in values:
        if isinstance(value, (dict, list)):
            items = value.values() if isinstance(value, dict) else value
            if depth == policy.MAX_DATA_DEPTH or not _is_within_limits(items, depth + 1):
                return False
        elif isinstance(value, float) and not math.isfinite(value):
            return False
    return True
