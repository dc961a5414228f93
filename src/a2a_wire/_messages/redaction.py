"""Keeping credentials and content out of logs.

A credential is recognised by the name of its field or key, or by its place in a URL. Content is
recognised by exclusion, so that a field of a newer schema is masked before anyone has listed it:
in a task, and in all that a task or its events hold, only flags, enums, times and ids are kept.
"""

import re
from copy import deepcopy
from functools import cache, lru_cache
from typing import Any

from google.protobuf import message as protobuf
from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.duration_pb2 import Duration
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.struct_pb2 import Value
from google.protobuf.timestamp_pb2 import Timestamp

from a2a_wire_pb import AgentCard, StreamResponse

from .._codec.schema import type_urls
from .._codec.schema.shapes import Field, M, schema_name, shape_of

MASK = "***"

# How the name of a field, or a key in data, ends if it holds a credential. A page token is none,
# and neither is a count such as `max_tokens`.
_is_secret_name = re.compile(
    r"((?<!page)token|pwd|authorization|bearer|jwt|webhookurl"
    r"|(^|access|api|auth|refresh|session)tokens"
    r"|(secret|passw(or)?d|passphrase|credential|cookie|(api|access|private|secret)key)s?)$"
).search
_LONGEST_ENDING = 40
_ENOUGH_OF_A_URL = 800  # so that a huge text costs a `repr` little
_USER_AND_PASSWORD = re.compile(r"(?<=//)[^/]*@")
# A password with a bare "/", "?" or "#" in it. It stands where a port would, and is no number.
_has_broken_password = re.compile(r"[^/]*//[^/?#@:\[]*:(?!\d*[/?#])[^/?#@]*[/?#][^@]*@").match
_PATH = re.compile(r"(?<!/)/[^/].*", re.S)
_identifies = re.compile(r"(.*_)?ids?|media_type|extensions").fullmatch
_MASKS = {"string": MASK, "bytes": MASK.encode(), "int": 0, "float": 0.0}


def names_a_credential(name: str) -> bool:
    """Whether a name such as `token`, `apiKey` or `X-Api-Key` says that its value is secret."""
    return _ends_like_a_credential(name[-_LONGEST_ENDING:])


@lru_cache(maxsize=1024)  # the same few names come again and again
def _ends_like_a_credential(ending: str) -> bool:
    return bool(_is_secret_name(re.sub("[^a-z]", "", ending.lower())))


@cache
def is_credential(field: Any) -> bool:
    """Whether all that a field holds is secret. A card's flow named `password` holds no secret."""
    return names_a_credential(field.name) and not _describes_credentials(field)


def is_credential_entry(field: Any, entries: Any, key: object) -> bool:
    """Likewise for an entry of a map. A card's maps name schemes and scopes, such as "bearer"."""
    return names_a_credential(name_of_entry(entries, key)) and not _describes_credentials(field)


def name_of_entry(entries: Any, key: object) -> str:
    """Its key, except in a pair such as `{"name": "Authorization", "value": "..."}`."""
    if key == "value":
        name = entries.get("name") or entries.get("key")
        key = name.string_value if isinstance(name, Value) else name
    return key if isinstance(key, str) else ""


@cache
def _describes_credentials(field: Any) -> bool:
    return bool(field.message_type) and schema_name(field.containing_type) in _held_by(AgentCard)


def url_without_credentials(url: str, mask_path: bool = False) -> str:
    """Mask the user, the password, the query and the fragment: signed URLs keep their key there.

    This takes any text, where `urlsplit` would refuse a malformed URL.
    """
    if _has_broken_password(url):  # there is no telling where it ends
        return f"{url.partition('//')[0]}//{MASK}"
    address, *rest = re.split("([?#])", url, maxsplit=1)
    address = _USER_AND_PASSWORD.sub(f"{MASK}@", address, count=1)
    if mask_path:
        address = _PATH.sub(f"/{MASK}", address, count=1)
    return f"{address}{rest[0]}{MASK}" if rest else address


def _is_web_address(text: str) -> bool:
    start = text[:_ENOUGH_OF_A_URL].strip()
    return "://" in start and re.fullmatch(r"[\w+.:-]{2,40}://\S+", start) is not None


def without_credentials(text: str, field: Any = None) -> str:
    """A text that is a URL, or stands in a field for one, is masked. Any other stays."""
    if field and field.name.rpartition("_")[2] == "url":
        # Many services put a webhook's secret in its path.
        is_webhook = schema_name(field.containing_type) == "TaskPushNotificationConfig"
        return url_without_credentials(text, is_webhook)
    return url_without_credentials(text) if _is_web_address(text) else text


def redacted(message: M, *, keep_content: bool = False) -> M:
    """A copy for logs, with `***` in place of credentials and content.

    Ids, roles, states, times, media types and the keys of metadata stay, and a valid message stays
    valid. Unknown fields go, since they could hold anything. With `keep_content`, only credentials
    are masked: a webhook's, those in URLs, and values in data under keys such as `api_key`.
    """
    if not isinstance(message, protobuf.Message):
        raise TypeError(f"expected a message, such as a Task, not {type(message).__name__}")
    return _redacted_copy(message, keep_content, is_secret=False)


def _redacted_copy(message: M, keep_content: bool, is_secret: bool) -> M:
    copy = deepcopy(message)
    copy.DiscardUnknownFields()
    _redact(copy, keep_content, is_secret)
    # Protobuf never frees an overwritten value, so a log record would keep the content in memory.
    return deepcopy(copy)


def _redact(message: Any, keep_content: bool, is_secret: bool) -> None:
    """With `is_secret`, every text and number in the message is masked, whatever its name."""
    if isinstance(message, Value) and (is_secret or not keep_content):
        message.string_value = MASK
    elif isinstance(message, Packed):
        _redact_packed(message, keep_content, is_secret)
    elif not isinstance(message, (Timestamp, Duration, FieldMask)):
        for descriptor, held in message.ListFields():
            if descriptor.is_extension:  # dropped, as unknown fields are
                message.ClearExtension(descriptor)
            else:
                _redact_field(message, descriptor, held, keep_content, is_secret)


def _redact_field(
    message: Any, descriptor: Any, held: Any, keep_content: bool, is_secret: bool
) -> None:
    field = shape_of(descriptor.containing_type).by_number[descriptor.number]
    if not keep_content and _is_kind_of_part(descriptor):
        _blank(message, field, held)
        return
    is_secret |= is_credential(descriptor) or (not keep_content and _is_content(descriptor))
    if field.is_single and field.holds_messages:
        _redact(held, keep_content, is_secret)
    elif field.is_single:
        setattr(message, field.name, _masked(held, field, is_secret))
    else:
        for place in range(len(held)) if field.is_list else sorted(held):
            hide = is_secret or (not field.is_list and is_credential_entry(descriptor, held, place))
            if field.holds_messages:
                _redact(held[place], keep_content, hide)
            else:
                held[place] = _masked(held[place], field, hide)
            if isinstance(place, str) and (key := without_credentials(place)) != place:
                _move_entry(held, place, key)


def _masked(scalar: Any, field: Field, is_secret: bool) -> Any:
    if is_secret:
        return _MASKS.get(field.kind, scalar)
    return without_credentials(scalar, field.element) if field.kind == "string" else scalar


def _move_entry(entries: Any, old: str, new: str) -> None:
    if isinstance(entries[old], protobuf.Message):
        entries[new].CopyFrom(entries[old])
    else:
        entries[new] = entries[old]
    del entries[old]


def _blank(part: Any, kind: Field, content: Any) -> None:
    """Hide a part's content. Even its numbers and keys could tell, so any structure goes whole."""
    if isinstance(content, (str, bytes)):
        setattr(part, kind.name, _MASKS[kind.kind])
    elif isinstance(content, Value):
        content.string_value = MASK
    else:
        part.text = MASK


def _redact_packed(packed: Packed, keep_content: bool, is_secret: bool) -> None:
    """An `Any` that cannot be opened is emptied, since it could hold anything."""
    try:
        content, _ = type_urls.unpack(packed, shape_of(packed.DESCRIPTOR))
        packed.value = _redacted_copy(content, keep_content, is_secret).SerializePartialToString()
    except (KeyError, *type_urls.BINARY_ERRORS):
        packed.Clear()


@cache
def _is_kind_of_part(field: Any) -> bool:
    oneof = field.containing_oneof
    return bool(oneof) and (schema_name(field.containing_type), oneof.name) == ("Part", "content")


@cache
def _is_content(field: Any) -> bool:
    """Whether a field of a task or event goes whole. An A2A message in one has rules of its own."""
    in_events = _held_by(StreamResponse)
    if schema_name(field.containing_type) not in in_events or _identifies(field.name):
        return False
    held = shape_of(field.containing_type).by_number[field.number]
    return not (held.holds_messages and held.shape.name in in_events)


@cache
def _held_by(cls: Any) -> set[str]:
    """A message's name, and those of the A2A messages that it can hold at any depth."""
    names: set[str] = set()
    pending = [cls.DESCRIPTOR]
    while pending:
        descriptor = pending.pop()
        is_a2a = descriptor.file.package == cls.DESCRIPTOR.file.package
        if is_a2a and schema_name(descriptor) not in names:
            names.add(schema_name(descriptor))
            pending += [field.message_type for field in descriptor.fields if field.message_type]
    return names
