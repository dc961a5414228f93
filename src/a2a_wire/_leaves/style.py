"""How a writer spells its leaves."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Style(NamedTuple):
    millis: bool
    encode_bytes: Callable[[Any], Any]
