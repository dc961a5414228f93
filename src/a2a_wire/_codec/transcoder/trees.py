"""Python values in place of JSON text. They mostly go by way of the text, which is quickest.

A long string is the exception, since escaping it and reading it back costs far more than handing
it over. So `tree_of` opens messages for as long as their fields need no converting, and
`without_long_strings` takes them out, to be assigned once the rest has been read.
"""

import math
from collections import OrderedDict
from typing import Any, Final, cast

from google.protobuf.unknown_fields import UnknownFieldSet
from mypy_extensions import i64

from ..formats.json_text import load_json
from ..schema import policy
from . import tables
from .tables import Table
from .writer import Writer

Place = list[str | int]  # the attributes and indexes that lead to a nested message
Taken = tuple[Place, str, str]  # with a field's name and its string

LONG_STRING: Final = 1000
_FEW_ITEMS: Final = 8
_MAX_NESTING: Final[i64] = policy.MAX_NESTING
_MAX_DEPTH: Final[i64] = policy.MAX_MESSAGE_DEPTH
_unknown_fields: Final[Any] = UnknownFieldSet


def tree_of(message: Any, table: Table, millis: bool, depth: i64) -> object:
    if table.kind == tables.MESSAGE and depth < _MAX_DEPTH and not len(_unknown_fields(message)):
        tree = _opened(message, table, millis, depth + 1)
        if tree is not None:
            return table.shape.arranged(tree) if table.needs_arranging else tree
    writer = Writer(table.serialize(message), millis, False, False)
    writer.depth = depth
    return load_json(writer.write(table))


def _opened(message: Any, table: Table, millis: bool, depth: i64) -> dict[str, object] | None:
    """The message's members, or None if it is better left to the writer."""
    members: list[Any] = message.ListFields()
    fields = [table.by_descriptor[member[0]] for member in members]
    items = 0
    for at, field in enumerate(fields):
        if field.needs_converting:
            return None
        if not field.is_single:
            items += len(members[at][1])
    if items > _FEW_ITEMS and message.ByteSize() < items * LONG_STRING:  # many, and short
        return None
    tree: dict[str, object] = {}
    for at, field in enumerate(fields):
        value = members[at][1]
        inner = field.table
        if inner is not None and field.is_single:
            value = tree_of(value, inner, millis, depth)
        elif inner is not None:
            value = [tree_of(item, inner, millis, depth) for item in value[:]]
        elif not field.is_single:
            value = value[:]
        elif field.kind == tables.ENUM:
            value = cast(dict[int, object], field.source.enum_names).get(value, value)
        tree[field.json_name] = value
    return tree


def longest_string(value: object, depth: i64) -> i64:
    """Any type but JSON's own raises `TypeError`: the library would convert it in silence."""
    kind = type(value)
    if kind is str:
        return len(cast(str, value))
    if kind is int or kind is bool or value is None:
        return 0
    if kind is float and not (math.isnan(cast(float, value)) or math.isinf(cast(float, value))):
        return 0
    longest: i64 = 0
    if depth == _MAX_NESTING:  # or a cycle
        raise TypeError
    if kind is dict or kind is OrderedDict:
        for key, member in cast(dict[object, object], value).items():
            if not isinstance(key, str):
                raise TypeError
            longest = max(longest, longest_string(member, depth + 1))
    elif kind is list or kind is tuple:
        for item in cast(list[object], value) if kind is list else list(cast(Any, value)):
            longest = max(longest, longest_string(item, depth + 1))
    else:
        raise TypeError
    return longest


def without_long_strings(obj: object, table: Table, place: Place, taken: list[Taken]) -> object:
    """A copy of a message's JSON with a short stand-in for each. No rule looks into a string."""
    if table.kind != tables.MESSAGE or type(obj) is not dict:
        return obj
    members = obj.copy()
    for key, value in obj.items():
        field = table.by_key.get(key)
        if field is None or field.map_key is not None:
            continue
        inner = field.table
        if field.is_one_string and isinstance(value, str) and len(value) >= LONG_STRING:
            members[key] = "-"
            taken.append((place, field.name, value))
        elif inner is not None and field.is_single:
            members[key] = without_long_strings(value, inner, [*place, field.name], taken)
        elif inner is not None and isinstance(value, list):
            members[key] = [
                without_long_strings(item, inner, [*place, field.name, at], taken)
                for at, item in enumerate(value)
            ]
    return members


def put_back(message: Any, taken: list[Taken]) -> None:
    for place, name, text in taken:
        owner = message
        for step in place:
            owner = getattr(owner, step) if isinstance(step, str) else owner[step]
        setattr(owner, name, text)
