"""Pickles that name a class as users import it, such as `a2a_wire:DecodeError`.

Task queues and caches store pickled errors and results. Pickle would name the private module that
defines the class, and a later release may move that. Rewriting the class's `__module__` is no way
out, since `inspect` and debuggers then cannot find its source.

Stored pickles call `rebuild`, so it must keep its name, its arguments and this module.
"""

import copyreg
from collections.abc import Mapping
from functools import partial
from typing import Any


def use_public_names(namespace: Mapping[str, Any]) -> None:
    """Given a public module's `globals()`, cover the classes that it takes from private ones."""
    for name in namespace["__all__"]:
        cls = namespace[name]
        if isinstance(cls, type) and "._" in cls.__module__:
            copyreg.pickle(cls, partial(_reduce, f"{namespace['__name__']}:{name}"))


def _reduce(name: str, value: Any) -> Any:
    """Pickle's usual recipe, with the name in place of the class."""
    build, arguments, *state = value.__reduce_ex__(2)
    if build is type(value):  # an exception, which is rebuilt by calling its class
        return rebuild, (name, True, *arguments), *state
    return rebuild, (name, False, *arguments[1:]), *state  # the first argument was the class


def rebuild(name: str, runs_init: bool, *arguments: Any) -> Any:
    from pkgutil import resolve_name  # slow to import

    cls = resolve_name(name)
    return cls(*arguments) if runs_init else cls.__new__(cls, *arguments)
