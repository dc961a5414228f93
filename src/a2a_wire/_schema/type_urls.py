"""The name of the message inside a google.protobuf.Any.

Our classes are registered as `a2a_wire.lf.a2a.v1.*`, and `Any.Pack` and `Any.Unpack` go by that
name. Every other language knows them as `lf.a2a.v1.*`. So the prefix comes off when a message is
written, and goes on when it is read. Reading takes either name.
"""

from functools import cache

from . import policy
from .shapes import Shape, shape_of


def on_the_wire(url: str) -> str:
    host, slash, name = url.rpartition("/")
    is_ours = name.startswith(f"{policy.OWN_PREFIX}{policy.PACKAGE}.")
    return host + slash + name.removeprefix(policy.OWN_PREFIX) if is_ours else url


def resolve(url: str, any_shape: Shape) -> tuple[str, Shape]:
    """A type URL as it stands in memory, and its message. An unknown type raises `KeyError`."""
    host, slash, name = url.rpartition("/")
    if not slash:
        raise KeyError(url)
    name, shape = _find(name, any_shape)
    return f"{host}/{name}", shape


@cache  # only names that are found stay here, so it cannot outgrow the schemas
def _find(name: str, any_shape: Shape) -> tuple[str, Shape]:
    if not (name.isascii() and name.replace(".", "_").isidentifier()):
        raise KeyError(name)
    find = any_shape.descriptor.file.pool.FindMessageTypeByName
    try:
        is_a2a = name.startswith(f"{policy.PACKAGE}.")
        descriptor = find(policy.OWN_PREFIX + name if is_a2a else name)
    except KeyError:
        descriptor = find(name)
    return descriptor.full_name, shape_of(descriptor)
