"""The options that every reader takes, declared once.

A reader's signature ends in `**options: Unpack[ReadOptions]`, so editors and type checkers see each
keyword. It passes them on as they are, or calls `settings_of` to check them and look at one.
"""

import sys
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from .policy import MAX_BYTES

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack
else:
    from typing_extensions import Unpack as Unpack

BigInts = Literal["refuse", "string", "round"]
"""What becomes of an integer in data that a double would change, as it would 2**53 + 1.

"refuse" raises an error, "string" makes it a string, and "round" takes the nearest double.
"""


class ReadOptions(TypedDict, total=False):
    """The options of `from_json`, which every reader takes."""

    validate: bool
    """Refuse missing required fields, unknown enum names and values out of bounds. Default: on."""
    strict: bool
    """Refuse what is otherwise only a warning, such as an unknown field. Default: off."""
    big_ints: BigInts
    """What becomes of an integer in data that a double would change. Default: "refuse"."""
    max_bytes: int
    """Refuse longer input before parsing it. Default: 64 MiB."""
    keep_unknown: bool
    """Keep unknown members and enum names, for `to_json` and `unknown_of`. Default: off."""


class Settings(NamedTuple):
    """The options, with the default of each that was not given."""

    validate: bool = True
    strict: bool = False
    big_ints: BigInts = "refuse"
    max_bytes: int = MAX_BYTES
    keep_unknown: bool = False


DEFAULTS = Settings()


def settings_of(options: Mapping[str, Any]) -> Settings:
    """Raises `TypeError` for a misspelt keyword, as a signature that names each would."""
    if not options:
        return DEFAULTS
    try:
        settings = Settings(**options)
    except TypeError:
        name = next(name for name in options if name not in Settings._fields)
        raise TypeError(f"got an unexpected keyword argument {name!r}") from None
    require_big_ints(settings.big_ints)
    return settings


def require_big_ints(big_ints: str) -> None:
    if big_ints not in ("refuse", "string", "round"):
        raise ValueError(f'big_ints must be "refuse", "string" or "round", not {big_ints!r}')
