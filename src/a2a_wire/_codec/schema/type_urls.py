"""The name of the message inside a google.protobuf.Any.

Our classes are registered under a private name, `a2a_wire.lf.a2a.v1.*`, and protobuf would put that
into an Any. Every other language, and the official SDK, knows them as `lf.a2a.v1.*`. So this module
changes two methods of `Any`: `Pack` writes the public name, and `Is`, which `Unpack` calls, accepts
either name. Stored data may still have the private one. Nothing changes for other messages.
"""

from functools import cache, wraps
from typing import Any

from google.protobuf import any_pb2
from google.protobuf.message import DecodeError

from . import policy
from .shapes import Shape, is_full_name, shape_of

# The pure-Python backend lets the last two through.
BINARY_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)

_PRIVATE_PACKAGE = f"{policy.OWN_PREFIX}{policy.PACKAGE}."
_stock_pack = any_pb2.Any.Pack


def on_the_wire(url: str) -> str:
    """A type URL, or a type's full name, with the public name in place of our private one."""
    host, slash, name = url.rpartition("/")
    is_ours = name.startswith(_PRIVATE_PACKAGE)
    return host + slash + name.removeprefix(policy.OWN_PREFIX) if is_ours else url


@wraps(_stock_pack)
def _pack(packed: any_pb2.Any, msg: Any, *args: Any, **kwargs: Any) -> None:
    _stock_pack(packed, msg, *args, **kwargs)
    if msg.DESCRIPTOR.full_name.startswith(_PRIVATE_PACKAGE):
        packed.type_url = on_the_wire(packed.type_url)


def _holds(packed: any_pb2.Any, descriptor: Any) -> bool:
    """Checks if this Any represents the given protobuf type, under either of its names."""
    return on_the_wire(packed.type_url).endswith("/" + on_the_wire(descriptor.full_name))


any_pb2.Any.Pack = _pack  # type: ignore[method-assign,assignment]
any_pb2.Any.Is = _holds  # type: ignore[method-assign,assignment]


def resolve(url: str, any_shape: Shape) -> tuple[str, Shape]:
    """A type URL with its public name, and its message. An unknown type raises `KeyError`."""
    _, slash, name = url.rpartition("/")
    if not slash:
        raise KeyError(url)
    return on_the_wire(url), _find(name, any_shape)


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
    if not is_full_name(name):
        raise KeyError(name)
    find = beside.descriptor.file.pool.FindMessageTypeByName
    try:
        is_a2a = name.startswith(f"{policy.PACKAGE}.")
        return shape_of(find(policy.OWN_PREFIX + name if is_a2a else name))
    except KeyError:
        return shape_of(find(name))
