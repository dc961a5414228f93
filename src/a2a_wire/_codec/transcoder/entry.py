"""What the codec calls. Each function returns None, or False, if the transcoder gives up.

Uncompiled, the transcoder is slower than the wrapper, so it then gives up at once.
"""

from typing import Any, Final, final

from mypy_extensions import i64

from ..formats.json_text import count_json_values, dump_json
from ..schema import policy
from ..schema.options import DEFAULTS
from .reader import Reader
from .scanner import CLOSE_OBJECT, OPEN_OBJECT, Scanner
from .tables import table_of
from .trees import LONG_STRING, Taken, longest_string, put_back, tree_of, without_long_strings
from .writer import Writer

_NO_LIMIT: Final = 1 << 60
_LEAST_VALUE_LIMIT: Final[i64] = policy.LEAST_VALUE_LIMIT
_MAX_BYTES: Final[int] = policy.MAX_BYTES
_VALUE_LIMIT: Final[i64] = policy.value_limit(policy.MAX_BYTES)
_VALIDATE: Final[bool] = DEFAULTS.validate
_STRICT: Final[bool] = DEFAULTS.strict
_BIG_INTS: Final[str] = DEFAULTS.big_ints
_KEEP_UNKNOWN: Final[bool] = DEFAULTS.keep_unknown


@final
class Switch:
    def __init__(self) -> None:
        self.is_on = not hasattr(table_of, "__code__")  # a compiled function has no bytecode


SWITCH: Final = Switch()


def read_json(data: object, cls: object, options: Any) -> Any:
    """The message in UTF-8 bytes or a string."""
    if not SWITCH.is_on:
        return None
    try:
        return _read(data, cls, options, True)
    except Exception:
        return None


def read_tree(obj: object, cls: object, options: Any) -> Any:
    """The message in plain Python values. Printing them is quicker than any walk over them."""
    if not SWITCH.is_on:
        return None
    try:
        taken: list[Taken] = []
        if longest_string(obj, 0) >= LONG_STRING:
            obj = without_long_strings(obj, table_of(cls), [], taken)
        message = _read(dump_json(obj), cls, options, False)
        put_back(message, taken)
        return message
    except Exception:
        return None


def _read(data: Any, cls: object, options: dict[str, Any], is_limited: bool) -> Any:
    validate, strict, big_ints, keep = _VALIDATE, _STRICT, _BIG_INTS, _KEEP_UNKNOWN
    most = _MAX_BYTES
    for name, value in options.items():  # a `Settings` would cost half as much as a small message
        if name == "strict":
            strict = bool(value)
        elif name == "max_bytes":
            most = value if isinstance(value, int) else int(min(value, _NO_LIMIT))
        elif name == "validate":
            validate = bool(value)
        elif name == "keep_unknown":
            keep = bool(value)
        elif name == "big_ints":
            big_ints = _big_ints(value)
        else:
            raise TypeError
    if is_limited and len(data) > most:
        raise ValueError
    text: bytes = data.encode() if isinstance(data, str) else data
    if not isinstance(text, bytes) or (is_limited and len(text) > most):
        raise ValueError
    is_large = is_limited and len(text) > _LEAST_VALUE_LIMIT
    limit: i64 = policy.value_limit(most) if is_large else _NO_LIMIT
    table = table_of(cls)
    reader = Reader(_ended(text), limit, big_ints, validate, strict, keep)
    wire = reader.read(table)
    # The reader counts each value once. With its surcharges, a value counts three times at most.
    if is_large and 3 * (limit - reader.values_left) >= limit:
        surcharge = policy.value_surcharge(most)
        if surcharge and count_json_values(text, limit, surcharge) > limit:
            raise ValueError
    return table.parse(wire)


def _ended(text: bytes) -> bytes:
    """The scanner finds the end of a number by what follows it, so one that is alone needs more."""
    return text + b" " if ord("0") <= text[-1] <= ord("9") else text


def fill_data(target: Any, value: object, big_ints: object) -> bool:
    """Fill an empty Struct or Value with plain Python values."""
    if not SWITCH.is_on:
        return False
    try:
        longest_string(value, 0)  # for its check of the types
        text = _ended(dump_json(value))
        reader = Reader(text, _NO_LIMIT, _big_ints(big_ints), False, False, False)
        data = reader.read(table_of(type(target)))
    except Exception:
        return False
    target.SetInParent()
    target.MergeFromString(data)
    return True


def write_json(message: Any, millis: bool) -> bytes | None:
    if not SWITCH.is_on:
        return None
    try:
        table = table_of(type(message))
        return Writer(table.serialize(message), millis, False, False).write(table)
    except Exception:
        return None


def write_text(message: Any) -> str | None:
    if not SWITCH.is_on:
        return None
    try:
        table = table_of(type(message))
        return Writer(table.serialize(message), False, False, False).write_text(table)
    except Exception:
        return None


def write_tree(message: Any, millis: bool) -> Any:
    if not SWITCH.is_on:
        return None
    try:
        return tree_of(message, table_of(type(message)), millis, 0)
    except Exception:
        return None


def is_valid(message: Any, validate: object, strict: object, keep_unknown: object) -> bool:
    """Whether a message has no problems. As in the wrapper, those are its JSON's problems."""
    if not SWITCH.is_on:
        return False
    try:
        table = table_of(type(message))
        writer = Writer(table.serialize(message), False, True, bool(strict))
        text = _ended(writer.write(table))
        keep = writer.found_kept or bool(keep_unknown)
        Reader(text, _NO_LIMIT, "refuse", bool(validate), bool(strict), keep).check(table)
    except Exception:
        return False
    return True


def split_object(text: bytes) -> dict[str, bytes] | None:
    """An object's members as unparsed JSON, so that an envelope's content is only read once."""
    if not SWITCH.is_on:
        return None
    members: dict[str, bytes] = {}
    try:
        scanner = Scanner(text, _VALUE_LIMIT)
        at = scanner.enter(scanner.spaces(0), OPEN_OBJECT)
        while scanner.has_more:
            start = scanner.key(at)
            key = scanner.last_string()
            at = scanner.skip(start)
            if key in members:
                return None
            members[key] = text[start:at]
            at = scanner.advance(at, CLOSE_OBJECT)
        scanner.finish(at)
    except Exception:
        return None
    return members


def _big_ints(choice: object) -> str:
    if isinstance(choice, str) and choice in ("refuse", "string", "round"):
        return choice
    raise ValueError
