"""Keeping credentials and content out of logs.

A credential is recognised by the name of its field or key, or by its place in a URL. Content is
recognised by exclusion, so that a field of a newer schema is masked before anyone has listed it:
in a task, and in all that a task or its events hold, only the texts that identify things are kept.
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, TypeVar

from google.protobuf import message as protobuf
from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.wrappers_pb2 import BytesValue, StringValue

from a2a_wire_pb import StreamResponse

from ._schema import type_urls
from ._schema.shapes import schema_name, shape_of

M = TypeVar("M", bound=protobuf.Message)

MASK = "***"

# How the name of a field, or a key in data, ends if it holds a credential. A page token is none.
_is_secret_name = re.compile(
    r"((?<!page)token|pwd|authorization|bearer|jwt|webhookurl"
    r"|(secret|passw(or)?d|passphrase|credential|cookie|(api|access|private|secret)key)s?)$"
).search
_LONGEST_ENDING = 40
_USER_AND_PASSWORD = re.compile(r"(?<=//)[^/]*@")
_PATH = re.compile(r"(?<!/)/[^/].*", re.S)
_identifies = re.compile(r"(.*_)?ids?|media_type|extensions").fullmatch


def names_a_credential(name: str) -> bool:
    """Whether a name such as `token`, `apiKey` or `X-Api-Key` says that its value is secret."""
    return _ends_like_a_credential(name[-_LONGEST_ENDING:])


@lru_cache(maxsize=1024)  # the same few names come again and again
def _ends_like_a_credential(ending: str) -> bool:
    return bool(_is_secret_name(re.sub("[^a-z]", "", ending.lower())))


def url_without_credentials(url: str, mask_path: bool = False) -> str:
    """Mask the user, the password, the query and the fragment: signed URLs keep their key there.

    This takes any text, where `urlsplit` would refuse a malformed URL.
    """
    address, *rest = re.split("([?#])", url, maxsplit=1)
    address = _USER_AND_PASSWORD.sub(f"{MASK}@", address, count=1)
    if mask_path:
        address = _PATH.sub(f"/{MASK}", address, count=1)
    return f"{address}{rest[0]}{MASK}" if rest else address


def is_web_address(text: str) -> bool:
    return "://" in text and re.fullmatch(r"[\w+.-]{2,40}://\S+", text) is not None


def is_webhook(field: Any) -> bool:
    """Whether a URL field is a webhook's. Many services put the secret in such a URL's path."""
    return schema_name(field.containing_type) == "TaskPushNotificationConfig"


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
        for field, value in message.ListFields():
            if not keep_content and _is_kind_of_part(field):
                _blank(message, field, value)
            else:
                _redact_field(message, field, value, keep_content)


def _redact_field(message: Any, field: Any, value: Any, keep_content: bool) -> None:
    is_secret = names_a_credential(field.name) or (not keep_content and _is_content(field))
    if isinstance(value, str) and field.name == "url" and not is_secret:
        message.url = url_without_credentials(value, is_webhook(field))
    elif isinstance(value, (str, bytes)):
        setattr(message, field.name, _masked(value, is_secret))
    elif isinstance(value, protobuf.Message):
        _redact_item(value, is_secret, keep_content)
    elif isinstance(value, Mapping):
        # The keys of `scopes` name an OAuth flow's scopes, and its values describe them.
        keys_tell = field.name != "scopes"
        for key in list(value):
            hide = is_secret or (keys_tell and names_a_credential(str(key)))
            _redact_in(value, key, hide, keep_content)
    elif not isinstance(value, (int, float)):  # a list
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


def _masked(value: str | bytes, is_secret: bool) -> str | bytes:
    if is_secret:
        return MASK if isinstance(value, str) else MASK.encode()
    if isinstance(value, str) and is_web_address(value):
        return url_without_credentials(value)
    return value


def _blank(part: Any, kind: Any, content: Any) -> None:
    """Hide a part's content. Even its numbers and keys could tell, so any structure goes whole."""
    if isinstance(content, (str, bytes)):
        setattr(part, kind.name, _masked(content, True))
    elif isinstance(content, Value):
        content.string_value = MASK
    else:
        part.text = MASK


def _redact_packed(packed: Packed, keep_content: bool) -> None:
    """An `Any` that cannot be opened is emptied, since it could hold anything."""
    try:
        _, shape = type_urls.resolve(packed.type_url, shape_of(packed.DESCRIPTOR))
        inside = redacted(shape.cls.FromString(packed.value), keep_content=keep_content)
    except (KeyError, RecursionError, protobuf.DecodeError):
        packed.Clear()
    else:
        packed.value = inside.SerializeToString()


@cache
def _is_kind_of_part(field: Any) -> bool:
    oneof = field.containing_oneof
    return bool(oneof) and (schema_name(field.containing_type), oneof.name) == ("Part", "content")


@cache
def _is_content(field: Any) -> bool:
    return schema_name(field.containing_type) in _held_by_tasks() and not _identifies(field.name)


@cache
def _held_by_tasks() -> set[str]:
    """The A2A messages that an event can hold, at any depth."""
    names: set[str] = set()
    pending: list[Any] = [StreamResponse.DESCRIPTOR]
    while pending:
        descriptor = pending.pop()
        is_a2a = descriptor.file is StreamResponse.DESCRIPTOR.file
        if is_a2a and schema_name(descriptor) not in names:
            names.add(schema_name(descriptor))
            pending += [field.message_type for field in descriptor.fields if field.message_type]
    return names
