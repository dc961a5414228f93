"""The wrapper around `json_format`, which defines what the codec reads and writes.

`ParseDict` and `MessageToDict` convert every value. One walk before the first, and one after the
second, adjust what they would get wrong. Both take only what the rules have passed.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message

from ..formats import base64, numbers, times
from ..schema import kept, policy, type_urls
from ..schema.options import Settings
from ..schema.shapes import DATA_KINDS, Field, Shape, shape_of
from .scalars import read_map_key

Place = tuple[Any, ...]  # the fields, attributes, indexes and keys that lead to a nested message
_LONG_KEY = 200
_DEEPEST = policy.MAX_MESSAGE_DEPTH + 2 * policy.MAX_DATA_DEPTH + 2  # as ParseDict counts


def parse(tree: Any, message: Message, settings: Settings, in_history: bool = False) -> None:
    """Fill an empty message from its JSON."""
    adjuster = _Adjuster(settings, in_history)
    adjusted = adjuster.whole(tree, shape_of(message.DESCRIPTOR), ())
    ParseDict(adjusted, message, ignore_unknown_fields=True, max_recursion_depth=_DEEPEST)
    for place, finish in adjuster.afterwards:
        target: Any = message
        for step in place:
            if isinstance(step, Field):
                target = step.held_in(target)
            else:
                target = getattr(target, step) if isinstance(target, Message) else target[step]
        finish(target)


class _Adjuster:
    """Copies JSON in the spellings that `ParseDict` reads rightly, and notes what it cannot do."""

    def __init__(self, settings: Settings, in_history: bool) -> None:
        self._settings, self._in_history = settings, in_history
        self.afterwards: list[tuple[Place, Callable[[Any], object]]] = []

    def whole(self, tree: Any, shape: Shape, place: Place) -> Any:
        if shape.kind == "message":
            return self._message(tree, shape, place)
        if shape.kind in DATA_KINDS:
            return self._data(tree, place, shape.kind == "value")
        if shape.kind == "wrapper":
            return _scalar(tree, shape.fields[0])
        if shape.kind == "timestamp":
            return times.in_utc(tree)
        if shape.kind == "any" and tree:
            # ParseDict would not find our classes by their public names, or keep unknown fields.
            self._later(place, _pack, tree)
            return {}
        return tree

    def _later(self, place: Place, fill: Callable[..., None], tree: Any) -> None:
        finish = partial(fill, tree, settings=self._settings, in_history=self._in_history)
        self.afterwards.append((place, finish))

    def _message(self, obj: dict[str, Any], shape: Shape, place: Place) -> dict[str, Any]:
        adjusted = {}
        for key, value in obj.items():
            field = shape.field_named(key)
            if field is None and _is_plain_name(key):
                adjusted[key] = value
            elif field and (value is not None or shape.null_is_content(field, obj)):
                adjusted[key] = self._field(value, field, (*place, field))
        if field_bytes := kept.field_for(obj, shape, self._settings.keep_unknown, self._in_history):
            self.afterwards.append((place, lambda message: message.MergeFromString(field_bytes)))
        return adjusted

    def _field(self, value: Any, field: Field, place: Place) -> Any:
        if field.is_single:
            return self._element(value, field, place)
        if field.map_key is None:
            outer, self._in_history = self._in_history, self._in_history or field.lenient
            items = [self._element(item, field, (*place, at)) for at, item in enumerate(value)]
            self._in_history = outer
            return items
        entries = {}
        for key, item in value.items():
            slot = (*place, read_map_key(key, field.map_key))
            if field.holds_messages and len(key) > _LONG_KEY:  # `_data` says why
                self._later(slot, parse, item)
            else:
                entries[str.__str__(key)] = self._element(item, field, slot)
        return entries

    def _element(self, value: Any, field: Field, place: Place) -> Any:
        if field.holds_messages:
            return self.whole(value, field.shape, place)
        return _scalar(value, field)

    def _data(self, value: Any, place: Place, is_in_value: bool = True) -> Any:
        if isinstance(value, (list, tuple)):
            place += ("list_value", "values") if is_in_value else ("values",)
            return [self._data(item, (*place, at)) for at, item in enumerate(value)]
        if isinstance(value, dict):
            place += ("struct_value", "fields") if is_in_value else ("fields",)
            members = {}
            for key, item in zip(map(str.__str__, value), value.values(), strict=True):
                # ParseDict copies a key into a path for each item below it, which is quadratic.
                if len(key) > _LONG_KEY:
                    self._later((*place, key), parse, item)
                else:
                    members[key] = self._data(item, (*place, key))
            return members
        if isinstance(value, int) and not numbers.survives(value):
            return str(int(value)) if self._settings.big_ints == "string" else value
        return str.__str__(value) if isinstance(value, str) else value


def _is_plain_name(name: str) -> bool:
    """`ParseDict` ignores such a name. It would misread "[a]", "1_0", or "text", a NUL and more."""
    return name.isascii() and name.isidentifier()


def _scalar(value: Any, field: Field) -> Any:
    if field.kind == "string":
        return str.__str__(value)  # of a subclass, such as an enum's member
    if field.kind == "bytes":
        return base64.in_one_url_safe_line(value)
    if field.is_newer_name(value):
        return value if _is_plain_name(value) else "_"
    if isinstance(value, str) and value in field.enum_numbers:
        return value
    if field.kind in ("int", "enum"):  # ParseDict takes "1e2" for a float, and refuses a null
        return numbers.to_integer(0 if value is None else value, *field.int_range)
    if field.kind == "float" and not field.is_double and value not in numbers.NOT_FINITE:
        return numbers.to_float(value, False)  # ParseDict refuses the largest float
    return value


def _pack(obj: dict[str, Any], packed: Any, settings: Settings, in_history: bool) -> None:
    members = dict(obj)
    packed.type_url, inner = type_urls.resolve(members.pop("@type"), shape_of(packed.DESCRIPTOR))
    content = inner.cls()
    parse(members if inner.kind == "message" else members["value"], content, settings, in_history)
    packed.value = content.SerializePartialToString(deterministic=True)


def to_tree(message: Message, millis: bool) -> Any:
    """A message's JSON. With `millis`, timestamps are cut to milliseconds."""
    shape = shape_of(message.DESCRIPTOR)
    pool: Any = type_urls.Pool(shape)
    return _tidied(MessageToDict(message, descriptor_pool=pool), message, shape, millis)


def _tidied(printed: Any, message: Any, shape: Shape, millis: bool) -> Any:
    if shape.kind == "message":
        tree = shape.arranged(printed)
        for name, value in tree.items():
            field: Any = shape.field_named(name)
            tree[name] = _tidied_field(value, field.held_in(message), field, millis)
        members = kept.members_of(message, shape, unreadable={})
        return {name: value for name, value in tree.items() if name not in members} | members
    if shape.kind == "timestamp":
        seconds, _, fraction = printed.removesuffix("Z").partition(".")
        return f"{seconds}.{fraction[: 3 if millis else 9]:0<3}Z"
    if shape.kind == "any" and printed:
        content, inner = type_urls.unpack(message, shape)
        del printed["@type"]
        if inner.kind == "message":
            tree = _tidied(printed, content, inner, millis)
        else:
            tree = {"value": _tidied(printed["value"], content, inner, millis)}
        named = {"@type": type_urls.on_the_wire(message.type_url)}
        return named | tree | named  # "@type" comes first, and wins over a kept key of that name
    return _canonical(printed)


def _tidied_field(printed: Any, held: Any, field: Field, millis: bool) -> Any:
    if not field.holds_messages:
        return _canonical(printed)
    tidied = partial(_tidied, shape=field.shape, millis=millis)
    if field.map_key:
        slots = {key: read_map_key(key, field.map_key) for key in sorted(printed)}
        return {key: tidied(printed[key], held[slot]) for key, slot in slots.items()}
    return list(map(tidied, printed, held)) if field.is_list else tidied(printed, held)


def _canonical(printed: Any) -> Any:
    """With sorted keys, and whole floats as integers."""
    if isinstance(printed, dict):
        return {key: _canonical(printed[key]) for key in sorted(printed)}
    if isinstance(printed, list):
        return [_canonical(item) for item in printed]
    return numbers.as_written(printed) if isinstance(printed, float) else printed
