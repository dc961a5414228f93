"""The limit on the number of values, checked before anything is built from them.

A value is an array's item or an object's member; in binary, a field.
"""

from google.protobuf.message import DecodeError as ProtobufError
from google.protobuf.message import Message

from .._formats.json_text import most_values
from .._schema import policy
from .._transcoder.counting import count_values
from .._transcoder.tables import table_of
from . import texts
from .problems import refusal

_PIECE = 2**20


def limit_json_values(text: bytes, max_bytes: int) -> None:
    if len(text) <= 2 * policy.LEAST_VALUE_LIMIT:  # a value and its comma take two bytes or more
        return
    limit = policy.value_limit(max_bytes)
    # Most large inputs are large strings, and pass the first, rough count.
    if most_values(text) > limit and most_values(_outline(text)) > limit:
        raise refusal(texts.too_many_values(limit))


def limit_binary_values(wire: bytes, cls: type[Message], max_bytes: int) -> None:
    if len(wire) <= policy.LEAST_VALUE_LIMIT:  # a packed number can be one byte
        return
    limit = policy.value_limit(max_bytes)
    try:
        count = count_values(wire, table_of(cls), limit)
    except (ValueError, IndexError, ProtobufError):
        raise refusal(texts.not_binary(wire)) from None
    if count > limit:
        raise refusal(texts.too_many_values(limit))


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
