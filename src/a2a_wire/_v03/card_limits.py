"""Bounds on the work of upgrading one card.

An OAuth scheme with several flows is copied for each flow, and a requirement for each way to meet
it, so a small card could otherwise grow to gigabytes.
"""

from typing import Any

from .._protojson.problems import Reason, Steps, refusal

MAX_ENTRIES = 100_000
MAX_COPIED_BYTES = 2**20

_TOO_MANY = Reason(
    "card_too_complex",
    f"the card has over {MAX_ENTRIES} entries in its interfaces and its security",
)
_GROWS_TOO_MUCH = Reason(
    "card_too_complex",
    f"giving each OAuth flow a scheme of its own would add over {MAX_COPIED_BYTES} bytes",
)


class CardLimits:
    """What one card may still use. Going past it raises `DecodeError` at once."""

    def __init__(self) -> None:
        self._entries = MAX_ENTRIES
        self._bytes = MAX_COPIED_BYTES

    def count(self, entries: Any, where: Steps) -> None:
        """Count the members of a list or an object, before they are translated."""
        if isinstance(entries, (dict, list, tuple)):
            self._entries -= len(entries)
            if self._entries < 0:
                raise refusal(_TOO_MANY, *where)

    def allow_copies(self, value: Any, copies: int, where: Steps) -> None:
        try:
            size = len(repr(value))
        except (RecursionError, ValueError):  # nested without end, or an enormous integer
            size = MAX_COPIED_BYTES + 1
        self._bytes -= size * copies
        if self._bytes < 0:
            raise refusal(_GROWS_TOO_MUCH, *where)
