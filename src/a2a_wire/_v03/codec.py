"""The v0.3 twins of the codec's functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message

from .._protojson import codec
from .._protojson.codec import ReadOptions, Timespec
from .._protojson.problems import DecodeError, EncodeError, Findings
from .._protojson.syntax import MAX_BYTES, JsonText, parse_json, print_json
from .._protojson.wrapper import M, shape_of_class
from . import downgrade, downgrade_cards, upgrade_cards
from . import upgrade as upgrade_messages
from .trees import Translate

if TYPE_CHECKING:
    from typing_extensions import Unpack

_UPGRADES = upgrade_messages.BY_TYPE | upgrade_cards.BY_TYPE
_DOWNGRADES = downgrade.BY_TYPE | downgrade_cards.BY_TYPE


def from_json(data: JsonText, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """Read v0.3 or v1.0 JSON as a v1.0 message. Problem paths point into the input as sent."""
    obj = parse_json(data, options.get("max_bytes", MAX_BYTES))
    return codec.from_dict(upgrade(obj, cls), cls, **options)


def from_dict(obj: Any, cls: type[M], **options: Unpack[ReadOptions]) -> M:
    """`from_json` for JSON that is already parsed."""
    return codec.from_dict(upgrade(obj, cls), cls, **options)


def upgrade(obj: Any, cls: type[Message]) -> Any:
    return _translate(obj, _UPGRADES.get(shape_of_class(cls).name), DecodeError)


def _translate(
    obj: Any, translate: Translate | None, error: type[DecodeError | EncodeError]
) -> Any:
    if translate is None:
        return obj
    with Findings() as findings:
        obj = translate(obj, (), findings)
    if findings.problems:
        raise error(findings.problems)
    return obj


def to_dict(message: Message, *, timespec: Timespec = "auto") -> Any:
    """`to_json` as plain Python values. A list of webhooks is a list, and `Empty` is None."""
    obj = codec.to_dict(message, timespec=timespec)
    return _translate(obj, _DOWNGRADES.get(shape_of_class(type(message)).name), EncodeError)


def to_json(message: Message, *, indent: int | None = None, timespec: Timespec = "auto") -> str:
    """Write v0.3 JSON. Content that v0.3 cannot express raises `EncodeError` with its path."""
    return print_json(to_dict(message, timespec=timespec), indent)
