"""What the codec says about each problem.

No text repeats a string value, apart from enum names and timestamps: it may be a credential.
"""

from collections.abc import Iterable
from typing import Any

from .._leaves.values import MAX_DEPTH
from .._schema import policy
from .._schema.shapes import Field, Shape
from .problems import quote

NOT_FINITE = "NaN and infinite numbers have no JSON form; send null or a string"
TOO_DEEP = f"nested over {MAX_DEPTH} levels deep; flatten it, or send it as a raw part"
UNWRITABLE = {"number": NOT_FINITE, "depth": TOO_DEEP, "malformed": "not a well-formed Struct"}
CYCLE = "the value contains itself"
SURROGATE = "holds half of a surrogate pair, which is not Unicode text; was it cut short?"
TIMESTAMP_RANGE = "the timestamp is outside the years 1 to 9999, or its nanos outside one second"
OFFSET = "the offset was narrowed to UTC; A2A timestamps end in Z"
ENVELOPE = (
    "this is a whole JSON-RPC envelope; take out its params or result, "
    "or read it with a2a_wire.bindings.jsonrpc"
)
ONLY_UNKNOWN = (
    "holds only unknown keys, and dropping them would weaken the security requirement; "
    "if this is the v0.3 form, a2a_wire.cards.from_json reads it"
)
V03_PROTO_DIALECT = (
    "this is the REST and gRPC dialect of A2A v0.3, which is not supported; "
    "a2a_wire.v03.from_json reads only v0.3's JSON-RPC dialect"
)
NOT_BINARY = "not protobuf's binary form of this type, or cut short, or nested too deep"

_JSON_TYPES = (
    (type(None), "null"),
    (bool, "a boolean"),
    (str, "a string"),
    ((int, float), "a number"),
    (dict, "an object"),
    ((list, tuple), "an array"),
)


def type_name(value: Any) -> str:
    names = (name for kinds, name in _JSON_TYPES if isinstance(value, kinds))
    return next(names, f"a Python {type(value).__name__}")


def expected(wanted: str, value: Any) -> str:
    return f"expected {wanted}, found {type_name(value)}"


def not_an_object(shape: Shape, value: Any) -> str:
    text = expected(f"an object ({shape.name})", value)
    if shape.name == "StringList":
        text += '; write {"list": [...]}, or read the card with a2a_wire.cards.from_json'
    return text


def too_large(max_bytes: int) -> str:
    return f"the input is over the limit of {max_bytes} bytes; raise max_bytes if you trust it"


def did_you_mean(word: str, names: Iterable[str]) -> str:
    from difflib import get_close_matches  # slow to import, and only mistakes need it

    by_lowercase = {name.lower(): name for name in names}
    matches = get_close_matches(word[:64].lower(), by_lowercase, n=1)
    return f"; did you mean {by_lowercase[matches[0]]}?" if matches else ""


def unknown_field(key: str, shape: Shape) -> str:
    names = (field.json_name for field in shape.fields)
    return f"{shape.name} has no such field{did_you_mean(key, names)}"


def unknown_enum(name: str, field: Field) -> str:
    known = ", ".join(known for known, number in field.enum_numbers.items() if number)
    return f"{quote(name)} is not a {field.enum_name}; use one of {known}"


def v03_content(what: str, owner: str = "") -> str:
    if owner in policy.CARD_MESSAGES:
        return (
            f"{what} belongs to A2A v0.3 or to one SDK's own form, and would be lost; "
            "read the card with a2a_wire.cards.from_json"
        )
    return f"{what} belongs to A2A v0.3, and would be lost; read it with a2a_wire.v03.from_json"


def unknown_keys_hint(keys: list[str]) -> str:
    return f" (unknown here: {', '.join(map(quote, keys[:4]))})" if keys else ""


def names_of(fields: Iterable[Field]) -> str:
    return ", ".join(field.json_name for field in fields)


def not_base64(text: str) -> str:
    if text.startswith("data:"):
        return "a data: URI is not base64; send only what follows its comma, or use a url part"
    return "not base64 in the standard or the URL-safe alphabet, or it is cut short"


def not_a_timestamp(text: str, lacks_zone: bool) -> str:
    if lacks_zone:
        return f"{quote(text)} has no time zone; end it with Z if it is in UTC"
    return f"{quote(text)} is not a valid time of the form 2026-03-01T10:30:00.000Z"


def big_int(number: int) -> str:
    shown = f"the integer {number}" if abs(number) < 10**30 else "this integer"
    return (
        f"{shown} would change, because protobuf holds numbers as doubles; "
        'send it as a string, or pass big_ints="string" or "round"'
    )


def not_json_data(value: Any) -> str:
    hint = "; send bytes as a raw part" if isinstance(value, (bytes, bytearray)) else ""
    return f"{type_name(value)} has no JSON form{hint}"


def key_not_text(key: Any) -> str:
    return f"keys must be strings, found {type_name(key)}"
