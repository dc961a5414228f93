"""A card as JSON that is meant for either version of A2A."""

from a2a_wire_pb import AgentCard

from .._protojson.codec import to_dict, try_from_json
from .._protojson.data import BigInts
from .._protojson.syntax import MAX_BYTES, JsonText, print_json
from .._v03 import codec as v03
from .._v03.downgrade_cards import add_old_fields


def from_json(
    data: JsonText,
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> AgentCard:
    """Read a v1.0 card, an older one or a hybrid, losing no interface, security scheme or scope.

    This also takes the JS SDK's `$case` security schemes, and scopes written as a bare list. Any
    error raises `DecodeError`; `read` makes the best of a faulty card.
    """
    return flawless_card(data, big_ints, max_bytes) or v03.from_json(
        data,
        AgentCard,
        validate=validate,
        strict=strict,
        big_ints=big_ints,
        max_bytes=max_bytes,
        keep_unknown=keep_unknown,
    )


def flawless_card(data: JsonText, big_ints: BigInts, max_bytes: int) -> AgentCard | None:
    """The card, if it is v1.0 without even a warning, so that there is nothing to translate."""
    return try_from_json(data, AgentCard, strict=True, big_ints=big_ints, max_bytes=max_bytes)


def to_json(card: AgentCard, *, indent: int | None = None) -> str:
    """Write a card to publish: v1.0, with v0.3's fields beside it if it has a v0.3 interface.

    `from_json` reads the same card back, so its signatures still verify.
    """
    obj = to_dict(card)
    add_old_fields(obj)
    return print_json(obj, indent)
