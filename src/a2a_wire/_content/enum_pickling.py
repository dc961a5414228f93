"""Lets `Role` and `TaskState` be pickled, by name, as classes are.

Dask, Ray and Spark pickle a script's function together with the globals that it uses. Protobuf's
enums are objects that pickle refuses, so any function that named a state could not be sent.
"""

from functools import partial
from typing import Any

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

import a2a_wire_pb


def install() -> None:
    for name, value in vars(a2a_wire_pb).items():
        if isinstance(value, EnumTypeWrapper):
            enum: Any = value  # to a type checker, a method cannot be replaced
            enum.__reduce_ex__ = partial(_by_name, name)


def _by_name(name: str, protocol: int) -> tuple[Any, ...]:
    from pkgutil import resolve_name  # slow to import

    return resolve_name, (f"a2a_wire:{name}",)
