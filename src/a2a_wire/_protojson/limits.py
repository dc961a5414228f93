"""The limit on the number of values, checked before anything is built from them.

A value is an array's item or an object's member; in binary, a field.
"""

from google.protobuf.message import DecodeError as ProtobufError
from google.protobuf.message import Message

from .._formats.json_text import count_json_values
from .._schema import policy
from .._transcoder.counting import count_values
from .._transcoder.tables import table_of
from . import texts
from .problems import refusal


def limit_json_values(text: bytes, max_bytes: int) -> None:
    if len(text) <= 2 * policy.LEAST_VALUE_LIMIT:  # a value and its comma take two bytes or more
        return
    limit = policy.value_limit(max_bytes)
    if count_json_values(text, limit) > limit:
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
