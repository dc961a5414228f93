"""What the codec calls. Each function returns None, or False, if the transcoder gives up.

Uncompiled, the transcoder is slower than the wrapper, so it then gives up at once.
"""

import math
from collections import OrderedDict
from typing import Any, Final, cast, final

from mypy_extensions import i64

from .._formats.json_text import dump_json
from .._schema import policy
from . import tables
from .reader import Reader
from .scanner import CLOSE_OBJECT, OPEN_OBJECT, Scanner
from .tables import Table, table_of
from .writer import Writer

_NO_LIMIT: Final = 1 << 60
_LEAST_VALUE_LIMIT: Final[i64] = policy.LEAST_VALUE_LIMIT
_MAX_NESTING: Final[i64] = policy.MAX_NESTING


@final
class Switch:
    def __init__(self) -> None:
        self.is_on = not hasattr(table_of, "__code__")  # a compiled function has no bytecode


SWITCH: Final = Switch()


def read_json(
    data: object,
    cls: object,
    validate: object,
    strict: object,
    big_ints: object,
    max_bytes: Any,
    keep_unknown: object,
) -> Any:
    """The message in UTF-8 bytes or a string."""
    if not SWITCH.is_on:
        return None
    try:
        most: int = max_bytes if isinstance(max_bytes, int) else int(min(max_bytes, _NO_LIMIT))
        if isinstance(data, str) and len(data) <= most:
            data = data.encode()
        if not isinstance(data, bytes) or len(data) > most:
            return None
        is_large = len(data) > _LEAST_VALUE_LIMIT
        limit: i64 = policy.value_limit(most) if is_large else _NO_LIMIT
        reader = Reader(
            data, limit, _big_ints(big_ints), bool(validate), bool(strict), bool(keep_unknown)
        )
        table = _message_table(cls)
        return table.parse(reader.read(table))
    except Exception:
        return None


def read_tree(
    obj: object, cls: object, validate: object, strict: object, big_ints: object, keep: object
) -> Any:
    """The message in plain Python values. Printing them is quicker than any walk over them."""
    text = _plain_json(obj)
    if text is None:
        return None
    return read_json(text, cls, validate, strict, big_ints, _NO_LIMIT, keep)


def fill_data(target: Any, value: object, big_ints: object) -> bool:
    """Fill an empty Struct or Value with plain Python values."""
    text = _plain_json(value)
    if text is None:
        return False
    try:
        # The space ends a number that stands alone.
        reader = Reader(text + b" ", _NO_LIMIT, _big_ints(big_ints), False, False, False)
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
        table = _message_table(type(message))
        return Writer(table.serialize(message), millis, False, False).write(table)
    except Exception:
        return None


def write_text(message: Any) -> str | None:
    if not SWITCH.is_on:
        return None
    try:
        table = _message_table(type(message))
        return Writer(table.serialize(message), False, False, False).write_text(table)
    except Exception:
        return None


def write_data(source: Any) -> bytes | None:
    """The JSON of a Struct, a ListValue or a Value."""
    if not SWITCH.is_on:
        return None
    try:
        table = table_of(type(source))
        return Writer(table.serialize(source), False, False, False).write(table)
    except Exception:
        return None


def is_valid(message: Any, validate: object, strict: object, keep_unknown: object) -> bool:
    """Whether a message has no problems. As in the wrapper, those are its JSON's problems."""
    if not SWITCH.is_on:
        return False
    try:
        table = _message_table(type(message))
        writer = Writer(table.serialize(message), False, True, bool(strict))
        text = writer.write(table)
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
        scanner = Scanner(text, _LEAST_VALUE_LIMIT)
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


def _message_table(cls: object) -> Table:
    table = table_of(cls)
    if table.kind != tables.MESSAGE:
        raise TypeError
    return table


def _big_ints(choice: object) -> str:
    if isinstance(choice, str) and choice in ("refuse", "string", "round"):
        return choice
    raise ValueError


def _plain_json(value: object) -> bytes | None:
    if not (SWITCH.is_on and _is_plain(value, 0)):
        return None
    try:
        return dump_json(value)
    except ValueError:  # half of a surrogate pair, or an integer of thousands of digits
        return None


def _is_plain(value: object, depth: i64) -> bool:
    """Whether a value has only JSON's own types. The library would convert others in silence."""
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None:
        return True
    if kind is float:
        number = cast(float, value)
        return not (math.isnan(number) or math.isinf(number))
    if depth == _MAX_NESTING:  # or a cycle
        return False
    if kind is dict or kind is OrderedDict:
        for key, member in cast(dict[object, object], value).items():
            if not isinstance(key, str) or not _is_plain(member, depth + 1):
                return False
        return True
    if kind is not list and kind is not tuple:
        return False
    items = cast(list[object], value) if kind is list else list(cast(tuple[object, ...], value))
    return all(_is_plain(item, depth + 1) for item in items)
