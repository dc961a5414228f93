"""A copy of a message that is safe to log."""

from collections.abc import Mapping
from typing import Any, TypeVar

from google.protobuf import message as protobuf
from google.protobuf.struct_pb2 import Struct, Value

from .._schema.shapes import schema_name
from .credentials import MASK, is_web_address, names_a_credential, url_without_credentials

M = TypeVar("M", bound=protobuf.Message)

# The fields, beside data and metadata, that hold what a user or an agent said.
_CONTENT = {"Part": {"text", "raw", "url", "filename"}, "Artifact": {"name", "description"}}


def redacted(message: M, *, keep_content: bool = False) -> M:
    """A copy for logs, with `***` in place of credentials and content.

    Ids, roles, states, times, media types and the keys of metadata stay, and a valid message stays
    valid. Unknown fields go, since they could hold anything. With `keep_content`, only credentials
    are masked: a webhook's, those in URLs, and values in data under keys such as `api_key`.
    """
    if not isinstance(message, protobuf.Message):
        raise TypeError(f"expected a message, such as a Task, not {type(message).__name__}")
    copy = type(message)()
    copy.CopyFrom(message)
    copy.DiscardUnknownFields()
    _redact(copy, keep_content)
    # Protobuf never frees an overwritten value, so a log record would keep the content in memory.
    compact = type(message)()
    compact.CopyFrom(copy)
    return compact


def _redact(message: Any, keep_content: bool) -> None:
    if isinstance(message, Struct):
        for key, value in message.fields.items():
            if names_a_credential(key):
                value.string_value = MASK
            else:
                _redact(value, keep_content)
    elif isinstance(message, Value) and not keep_content:
        message.string_value = MASK
    else:
        content = () if keep_content else _CONTENT.get(schema_name(message.DESCRIPTOR), ())
        for field, value in message.ListFields():
            if field.message_type:
                for child in _messages_in(value):
                    _redact(child, keep_content)
            elif isinstance(value, (str, bytes)):
                if field.name in content or names_a_credential(field.name):
                    setattr(message, field.name, MASK if isinstance(value, str) else MASK.encode())
                elif isinstance(value, str) and (field.name == "url" or is_web_address(value)):
                    setattr(message, field.name, url_without_credentials(value))


def _messages_in(value: Any) -> list[protobuf.Message]:
    """The messages in a field, be it single, a list or a map."""
    if isinstance(value, protobuf.Message):
        return [value]
    items = value.values() if isinstance(value, Mapping) else value
    return [item for item in items if isinstance(item, protobuf.Message)]
