"""Reading a card in any of its forms."""

from __future__ import annotations

from typing import TYPE_CHECKING

from a2a_wire_pb import AgentCard

from .. import v03
from .._protojson.codec import ReadOptions
from .._protojson.syntax import JsonText

if TYPE_CHECKING:
    from typing_extensions import Unpack


def from_json(data: JsonText, **options: Unpack[ReadOptions]) -> AgentCard:
    """Read a v1.0 card, a v0.3 card or a hybrid, losing no interface, security scheme or scope.

    This also takes the JS SDK's `$case` security schemes, and scopes written as a bare list.
    """
    return v03.from_json(data, AgentCard, **options)
