"""The name of the message inside a google.protobuf.Any.

Our classes are registered as `a2a_wire.lf.a2a.v1.*`, and `Any.Pack` goes by that name. Every other
language, and the official SDK, knows them as `lf.a2a.v1.*`. So the prefix comes off when a message
is written, and goes on when it is read. Reading takes either name.
"""

from functools import cache
from typing import Any

from google.protobuf import any_pb2
from google.protobuf.message import DecodeError

from . import policy
from .shapes import Shape, shape_of

# The pure-Python backend lets the last two through.
BINARY_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)


def on_the_wire(url: str) -> str:
    host, slash, name = url.rpartition("/")
    is_ours = name.startswith(f"{policy.OWN_PREFIX}{policy.PACKAGE}.")
    return host + slash + name.removeprefix(policy.OWN_PREFIX) if is_ours else url


def _holds(packed: any_pb2.Any, descriptor: Any) -> bool:
    """Checks if this Any represents the given protobuf type, under either of its names."""
    return on_the_wire(packed.type_url).endswith("/" + on_the_wire(descriptor.full_name))


# The wire does not say whose class was packed, so one Any has to unpack into ours and into the
# official SDK's. `Unpack` asks `Is`, whose answer stays the same for all but A2A's messages.
any_pb2.Any.Is = _holds  # type: ignore[method-assign,assignment]


def resolve(url: str, any_shape: Shape) -> tuple[str, Shape]:
    """A type URL as it stands in memory, and its message. An unknown type raises `KeyError`."""
    host, slash, name = url.rpartition("/")
    if not slash:
        raise KeyError(url)
    shape = _find(name, any_shape)
    return f"{host}/{shape.descriptor.full_name}", shape


def unpack(packed: Any, any_shape: Shape) -> tuple[Any, Shape]:
    """A copy of an Any's content. It raises `KeyError` or one of `BINARY_ERRORS`."""
    shape = resolve(packed.type_url, any_shape)[1]
    return shape.cls.FromString(packed.value), shape


class Pool:
    """Finds an Any's content for `json_format`, in place of the pool that `shape` is from."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape

    def FindMessageTypeByName(self, name: str) -> Any:
        return _find(name, self._shape).descriptor


@cache  # only names that are found stay here, so it cannot outgrow the schemas
def _find(name: str, beside: Shape) -> Shape:
    if not (name.isascii() and name.replace(".", "_").isidentifier()):
        raise KeyError(name)
    find = beside.descriptor.file.pool.FindMessageTypeByName
    try:
        is_a2a = name.startswith(f"{policy.PACKAGE}.")
        return shape_of(find(policy.OWN_PREFIX + name if is_a2a else name))
    except KeyError:
        return shape_of(find(name))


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
    has_changed = False
    if shape.kind != "any":
        for descriptor, value in message.ListFields():
            field = shape.by_number.get(descriptor.number)
            if field and field.holds_messages and may_hold_any(field.shape):
                for _, child in field.elements(value):
                    has_changed |= rename_packed(child, field.shape, for_wire, depth + 1)
        return has_changed
    try:
        url, inner = resolve(message.type_url, shape)
        content = inner.cls.FromString(message.value) if may_hold_any(inner) else None
    except (KeyError, *BINARY_ERRORS):
        return False  # the binary form passes on what it cannot open
    before = message.type_url
    message.type_url = on_the_wire(url) if for_wire else url
    if content is not None and rename_packed(
        content, inner, for_wire, depth + policy.LEVELS_OF_AN_ANY
    ):
        message.value = content.SerializePartialToString(deterministic=True)
        return True
    return bool(message.type_url != before)
