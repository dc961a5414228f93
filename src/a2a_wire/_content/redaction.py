"""A copy of a message that is safe to log."""

from collections.abc import Mapping
from typing import Any, TypeVar

from google.protobuf import message as protobuf
from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.wrappers_pb2 import BytesValue, StringValue

from .._schema import type_urls
from .._schema.shapes import schema_name, shape_of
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
    elif isinstance(message, Packed):
        _redact_packed(message, keep_content)
    else:
        _redact_fields(message, keep_content)


def _redact_fields(message: Any, keep_content: bool) -> None:
    content = () if keep_content else _CONTENT.get(schema_name(message.DESCRIPTOR), ())
    for field, value in message.ListFields():
        name = field.name
        is_secret = name in content or names_a_credential(name)
        if isinstance(value, (str, bytes)):
            if (masked := _masked(value, is_secret, is_url=name == "url")) != value:
                setattr(message, name, masked)
        elif isinstance(value, protobuf.Message):
            _redact_item(value, is_secret, keep_content)
        elif isinstance(value, (int, float)):
            continue
        elif isinstance(value, Mapping):
            # The keys of `scopes` name an OAuth flow's scopes, and its values describe them.
            keys_tell = name != "scopes"
            for key in list(value):
                hide = is_secret or (keys_tell and names_a_credential(str(key)))
                _redact_in(value, key, hide, keep_content)
        else:  # a list
            for index in range(len(value)):
                _redact_in(value, index, is_secret, keep_content)


def _redact_in(container: Any, place: Any, is_secret: bool, keep_content: bool) -> None:
    item = container[place]
    if isinstance(item, protobuf.Message):
        _redact_item(item, is_secret, keep_content)
    elif isinstance(item, (str, bytes)):
        container[place] = _masked(item, is_secret)


def _redact_item(message: Any, is_secret: bool, keep_content: bool) -> None:
    """A wrapper such as `StringValue` counts as the text in it."""
    if is_secret and isinstance(message, (StringValue, BytesValue)):
        wrapper: Any = message
        wrapper.value = _masked(wrapper.value, is_secret)
    else:
        _redact(message, keep_content)


def _masked(value: str | bytes, is_secret: bool, *, is_url: bool = False) -> str | bytes:
    if is_secret:
        return MASK if isinstance(value, str) else MASK.encode()
    if isinstance(value, str) and (is_url or is_web_address(value)):
        return url_without_credentials(value)
    return value


def _redact_packed(packed: Packed, keep_content: bool) -> None:
    """An `Any` that cannot be opened is emptied, since it could hold anything."""
    try:
        _, shape = type_urls.resolve(packed.type_url, shape_of(packed.DESCRIPTOR))
        inside = redacted(shape.cls.FromString(packed.value), keep_content=keep_content)
    except (KeyError, RecursionError, protobuf.DecodeError):
        packed.Clear()
    else:
        packed.value = inside.SerializeToString()
