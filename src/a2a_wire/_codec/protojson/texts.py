"""What the codec says about each problem: its code, its message and its hint.

No text repeats a string value, apart from enum names and timestamps: it may be a credential.
"""

from collections.abc import Iterable
from typing import Any

from ..schema import policy
from ..schema.shapes import Field, Shape
from .problems import Reason, quote

# The input as a whole

EMPTY_INPUT = Reason("empty_input", "the input is empty")
JSON_IS_BINARY = Reason("binary_not_json", "this looks like binary, not JSON", "use from_binary")
JSON_IS_MARKUP = Reason("markup_not_json", "this is HTML or XML, not JSON")
JSON_IS_FENCED = Reason(
    "markup_not_json", "this is a Markdown code fence", "keep only the JSON inside it"
)
JSON_IS_SSE = Reason(
    "sse_not_json", "this is an SSE stream, not JSON", "use read_stream, or `a2a-wire assemble`"
)
TOO_MANY_DIGITS = Reason("number_too_large", "holds an integer with too many digits to read")
ENVELOPE = Reason(
    "envelope",
    "this is a whole JSON-RPC envelope",
    "take out its params or result, or read it with a2a_wire.bindings.jsonrpc",
)
_RAISE_MAX_BYTES = "raise max_bytes if you trust it"


def too_large(max_bytes: int) -> Reason:
    text = f"the input is over the limit of {max_bytes} bytes"
    return Reason("too_large", text, _RAISE_MAX_BYTES)


def too_many_values(limit: int) -> Reason:
    text = f"the input is over the limit of {limit} values"
    return Reason("too_many_values", text, _RAISE_MAX_BYTES)


def not_binary(data: bytes) -> Reason:
    text = "not protobuf's binary form of this type, or cut short, or nested too deep"
    return Reason("not_binary", text + "; it looks like JSON" * data.startswith(b"{"))


def not_unicode(error: UnicodeDecodeError) -> Reason:
    text = f"not {error.encoding.upper()} text at byte {error.start}"
    return Reason(
        "not_unicode", f"{text}; it is binary, or in an old encoding and needs saving as UTF-8"
    )


# Values

DUPLICATE_KEY = Reason("duplicate_key", "the key is sent more than once")
NOT_FINITE = Reason(
    "not_finite", "NaN and infinite numbers have no JSON form", "send null or a string"
)
TOO_DEEP = Reason(
    "too_deep",
    f"nested over {policy.MAX_DATA_DEPTH} levels deep",
    "flatten it, or send it as a raw part",
)
MESSAGES_TOO_DEEP = Reason(
    "too_deep",
    f"messages are nested over {policy.MAX_MESSAGE_DEPTH} levels deep, "
    f"where an Any counts as {policy.LEVELS_OF_AN_ANY}",
)
TOO_DEEP_FOR_BINARY = Reason(
    "too_deep", "nested deeper than the 100 levels that protobuf reads of its binary form"
)
CYCLE = Reason("cycle", "the value contains itself")
SURROGATE = Reason(
    "surrogate", "holds half of a surrogate pair, which is not Unicode text; was it cut short?"
)
INTEGER_TOO_LARGE = Reason("number_too_large", "this integer is too large to convert")
FLOAT_RANGE = Reason("out_of_range", "the number is out of range")
TIMESTAMP_RANGE = Reason(
    "bad_timestamp",
    "the timestamp is outside the years 1 to 9999, or its nanos outside one second",
)
OFFSET = Reason("time_offset", "the offset was narrowed to UTC; A2A timestamps end in Z")
BAD_DURATION = Reason("bad_duration", "not a duration such as 1.500s, of at most 10,000 years")
BAD_FIELD_MASK = Reason(
    "bad_field_mask", "not a field mask such as user.displayName,id, of at most 64 KiB"
)
BAD_ANY = Reason("bad_any", "the bytes in this Any are not the message that it names")
UNKNOWN_TYPE = Reason(
    "unknown_type",
    "an Any needs an @type such as type.googleapis.com/lf.a2a.v1.Part, which names a known message",
    "import the module that defines the message",
)
REPEATED_EXTENSION = Reason(
    "not_json_data",
    "this version of protobuf cannot convert a repeated extension to or from JSON",
    "install protobuf 6.33 or later",
)
NOT_UTF8 = Reason("not_unicode", "the string is not UTF-8")
STRAY_ENTRY = Reason("bad_map_entry", "an entry is not just a key and a value of the right types")
BAD_KEPT = Reason("bad_kept_json", "what is kept of unknown fields is not a JSON object in limits")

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


def expected(wanted: str, value: Any) -> Reason:
    return Reason("wrong_type", f"expected {wanted}, found {type_name(value)}")


def not_an_object(shape: Shape, value: Any) -> Reason:
    reason = expected(f"an object ({shape.name})", value)
    if shape.never_only_unknown and isinstance(value, list):
        hint = 'write {"list": [...]}, or read the card with a2a_wire.cards.from_json'
        return Reason("v03_content", reason.message, hint)
    return reason


def integer_range(field: Field) -> Reason:
    text = "expected a whole number from {} to {}".format(*field.int_range)
    return Reason("out_of_range", text, "send it as a string of digits" if field.is_quoted else "")


def needs_value(inner: Shape) -> Reason:
    return Reason("bad_any", f"an Any that holds a {inner.name} has the keys @type and value alone")


def not_base64(text: str) -> Reason:
    if text.startswith("data:"):
        hint = "send only what follows its comma, or use a url part"
        return Reason("bad_base64", "a data: URI is not base64", hint)
    return Reason(
        "bad_base64", "not base64 in the standard or the URL-safe alphabet, or it is cut short"
    )


def not_a_timestamp(text: str) -> Reason:
    form = "2026-03-01T10:30:00.000Z"
    return Reason("bad_timestamp", f"{quote(text)} is not a valid time of the form {form}")


def big_int(number: int) -> Reason:
    subject = f"the integer {number}" if abs(number) < 10**30 else "this integer"
    return Reason(
        "big_int",
        f"{subject} would change, because protobuf holds numbers as doubles",
        'send it as a string, or pass big_ints="string" or "round"',
    )


def not_json_data(value: Any, cause: str = "") -> Reason:
    text = f"{type_name(value)} has no JSON form"
    hint = "send bytes as a raw part" if isinstance(value, (bytes, bytearray)) else ""
    return Reason("not_json_data", f"{text}: {cause}" if cause else text, hint)


def key_not_text(key: Any) -> Reason:
    return Reason("bad_key", f"keys must be strings, found {type_name(key)}")


def bad_map_key(field: Field) -> Reason:
    return Reason("bad_key", f"not a valid {field.kind} key")


# Fields

ONLY_UNKNOWN = Reason(
    "only_unknown_keys",
    "holds only unknown keys, and dropping them would weaken the security requirement",
    "if this is the v0.3 form, a2a_wire.cards.from_json reads it",
)
V03_PROTO_DIALECT = Reason(
    "v03_proto_dialect",
    "this is the REST and gRPC dialect of A2A v0.3, which is not supported; "
    "only v0.3's JSON-RPC dialect can be read",
)


def did_you_mean(word: str, names: Iterable[str]) -> str:
    from difflib import get_close_matches  # slow to import, and only mistakes need it

    by_lowercase = {name.lower(): name for name in names}
    matches = get_close_matches(word[:64].lower(), by_lowercase, n=1)
    return f"; did you mean {by_lowercase[matches[0]]}?" if matches else ""


def unknown_field(key: str, shape: Shape) -> Reason:
    text = f"{shape.name} has no such field"
    if shape.name == "AgentCard" and key in policy.V03_INTERFACE_KEYS:
        text += "; since A2A v1.0 this is said in supportedInterfaces"
    elif key in shape.v03_keys:
        text += " since A2A v1.0"
    else:
        text += did_you_mean(key, (field.json_name for field in shape.fields))
    return Reason("unknown_field", text)


def unknown_field_number(number: int, shape: Shape) -> Reason:
    return Reason("unknown_field", f"{shape.name} has no field number {number}")


def wrong_wire_type(shape: Shape) -> Reason:
    text = f"holds another type than the schema's; is this really a {shape.name}?"
    return Reason("wrong_type", text)


def also_sent_as(key: str) -> Reason:
    return Reason("duplicate_key", f"the same field is also sent as {key}")


def other_spelling(field: Field) -> Reason:
    return Reason("snake_case", f"A2A spells this field {field.json_name}")


def enum_by_number(number: int, field: Field) -> Reason:
    if number in field.enum_names:
        return Reason("enum_number", f"A2A writes enums by name: {field.enum_names[number]}")
    return Reason(
        "unknown_enum_number", f"{field.enum_name} has no value {number}; the number is kept"
    )


def not_in_closed_enum(number: int, field: Field) -> Reason:
    return Reason("out_of_range", f"{field.enum_name} is a closed enum with no value {number}")


def several_members(fields: Iterable[Field]) -> Reason:
    return Reason("oneof_conflict", f"has {_names_of(fields)}, but may have only one")


def v03_content(what: str, owner: str = "") -> Reason:
    if owner in policy.CARD_MESSAGES:
        text = f"{what} belongs to A2A v0.3 or to one SDK's own form, and would be lost"
        return Reason("v03_content", text, "read the card with a2a_wire.cards.from_json")
    text = f"{what} belongs to A2A v0.3, and would be lost"
    return Reason("v03_content", text, "read it with a2a_wire.v03.from_json")


# Validation, which `validate=False` skips. A hint names that option only on an error.

WITHOUT_VALIDATION = "validate=False reads it as it is"
KEEPING_UNKNOWN = "if it is from a newer schema, keep_unknown=True keeps it"


def missing_field(was_sent: bool, unknown: list[str]) -> Reason:
    word = "empty" if was_sent else "missing"
    return Reason(f"{word}_field", f"required, but {word}{_unknown_here(unknown)}")


def empty_oneof(shape: Shape, unknown: list[str]) -> Reason:
    text = f"needs one of {_names_of(shape.oneofs[shape.needed_oneof])}{_unknown_here(unknown)}"
    return Reason("empty_oneof", text + "; it may be of a newer kind" * shape.oneof_is_open)


def unknown_enum(name: str, field: Field) -> Reason:
    known = ", ".join(known for known, number in field.enum_numbers.items() if number)
    return Reason("unknown_enum", f"{quote(name)} is not a {field.enum_name}; use one of {known}")


def out_of_bounds(low: int, high: int) -> Reason:
    return Reason("out_of_bounds", f"must be from {low} to {high}")


def no_time_zone(text: str) -> Reason:
    hint = "end it with Z, or pass validate=False to read it as UTC"
    return Reason("no_time_zone", f"{quote(text)} has no time zone", hint)


def _unknown_here(keys: list[str]) -> str:
    return f" (unknown here: {', '.join(map(quote, keys[:4]))})" if keys else ""


def _names_of(fields: Iterable[Field]) -> str:
    return ", ".join(field.json_name for field in fields)
