"""The official SDK's messages, which are taken wherever ours are."""

from functools import lru_cache
from typing import Any, TypeVar

import a2a_wire_pb

from .policy import PACKAGE

T = TypeVar("T")


def as_ours(value: T) -> T:
    """A copy in our class of a message from `a2a.types`. Anything else is returned as it is."""
    our_class = _our_class(type(value))  # type: ignore[arg-type]
    if our_class is None:
        return value
    copy: T = our_class.FromString(value.SerializePartialToString())  # type: ignore[attr-defined]
    return copy


@lru_cache(maxsize=1024)
def _our_class(cls: Any) -> Any:
    package, _, name = getattr(getattr(cls, "DESCRIPTOR", None), "full_name", "").rpartition(".")
    return getattr(a2a_wire_pb, name, None) if package == PACKAGE else None
