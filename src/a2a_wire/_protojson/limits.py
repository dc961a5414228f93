"""The limit on the number of values, checked before anything is built from them.

A value is an array's item or an object's member; in binary, a field.
"""

from .._schema import policy
from . import texts
from .problems import refusal

_PIECE = 2**20


def value_limit(max_bytes: int) -> int:
    return max(policy.LEAST_VALUE_LIMIT, max_bytes // policy.BYTES_PER_VALUE)


def limit_json_values(text: bytes, max_bytes: int) -> None:
    if len(text) <= 2 * policy.LEAST_VALUE_LIMIT:  # a value and its comma take two bytes or more
        return
    limit = value_limit(max_bytes)
    # Most large inputs are large strings, and pass the first, rough count.
    if _count_values(text) > limit and _count_values(_outline(text)) > limit:
        raise refusal(texts.too_many_values(limit))


def _count_values(text: bytes) -> int:
    """A value comes after each comma and opening bracket. Any inside a string count too."""
    return text.count(b",") + text.count(b"[") + text.count(b"{")


def _outline(text: bytes) -> bytes:
    """The text with no spaces and no empty containers, and each string cut down to one byte."""
    text = text.replace(b"\\\\", b"").replace(b'\\"', b"")  # now each quote opens or closes
    outside = []
    in_string = False
    for start in range(0, len(text), _PIECE):  # splitting all at once would take gigabytes
        pieces = text[start : start + _PIECE].split(b'"')
        outside.append(b"s" * in_string + b"s".join(pieces[in_string::2]))
        in_string ^= len(pieces) % 2 == 0
    return b"".join(outside).translate(None, b" \t\r\n").replace(b"[]", b"e").replace(b"{}", b"e")
