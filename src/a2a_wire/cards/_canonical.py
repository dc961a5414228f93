"""The bytes of a card that a signature covers."""

from decimal import Decimal
from typing import Any

from a2a_wire_pb import AgentCard

from .._extras import needs_extra
from .._protojson.codec import to_dict
from .._schema.shapes import Shape, shape_of


class SignatureError(ValueError):
    """The card cannot be signed as asked, or none of its signatures verifies."""


def canonical(card: AgentCard) -> bytes:
    """The bytes that a signature covers (8.4.1): RFC 8785 JSON of the card, less its signatures.

    Fields that were read with `keep_unknown` are part of it.
    """
    obj = _unsigned(card)
    _add_required(obj, shape_of(AgentCard.DESCRIPTOR))
    return _serialize(obj)


def stripped(card: AgentCard) -> bytes:
    """What the official Python SDK signs instead: the same, without any empty value."""
    return _serialize(_strip(_unsigned(card)))


def _unsigned(card: AgentCard) -> dict[str, Any]:
    obj = to_dict(card)
    obj.pop("signatures", None)
    return obj


def _add_required(obj: dict[str, Any], shape: Shape) -> None:
    for field in shape.fields:
        if field.required and field.json_name not in obj:
            obj[field.json_name] = field.empty_json()
        if field.kind == "message" and (value := obj.get(field.json_name)) is not None:
            for item in [value] if field.is_single else value if field.is_list else value.values():
                _add_required(item, field.shape)


def _strip(value: Any) -> Any:
    if isinstance(value, dict):
        value = {key: kept for key, item in value.items() if (kept := _strip(item)) is not None}
    elif isinstance(value, list):
        value = [kept for item in value if (kept := _strip(item)) is not None]
    return None if value in ("", [], {}) else value


def _serialize(obj: Any) -> bytes:
    with needs_extra("signing"):
        import rfc8785
    return rfc8785.dumps(_as_doubles(obj))


def _as_doubles(value: Any) -> Any:
    """RFC 8785 prints doubles, and its library refuses an `int` beyond 2**53."""
    if isinstance(value, dict):
        return {key: _as_doubles(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_doubles(item) for item in value]
    if type(value) is not int:
        return value
    # A kept field may hold any integer. Rounding it would let one signature cover its neighbours.
    double = float(Decimal(value))
    if value not in (double, Decimal(repr(double))):
        raise SignatureError("the card has no canonical form: it holds an integer beyond a double")
    return double
