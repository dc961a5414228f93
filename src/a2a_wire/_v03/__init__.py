"""Translating between the JSON of A2A v0.3 and v1.0, for the bindings and for `a2a_wire.v03`."""

from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message

from .. import _translation
from .._codec.protojson.codec import Timespec, to_dict
from .._codec.protojson.problems import EncodeError, Findings, Problem
from .._codec.schema.options import ReadOptions
from .._codec.schema.shapes import shape_of_class
from ..cards import _downgrade as _downgrade_cards
from ..cards import _upgrade as _upgrade_cards
from . import _downgrade, _upgrade

_UPGRADES = _upgrade.BY_TYPE | _upgrade_cards.BY_TYPE
_DOWNGRADES = _downgrade.BY_TYPE | _downgrade_cards.BY_TYPE


def upgrader_for(cls: type[Message]) -> _translation.Translate:
    return _UPGRADES.get(shape_of_class(cls).name, _translation.unchanged)


def upgrade(
    obj: Any,
    cls: type[Message],
    options: ReadOptions,
    on_warnings: Callable[[list[Problem]], None] | None = None,
) -> Any:
    """The JSON of a `cls` in either version, as v1.0 JSON."""
    return _translation.upgrade(obj, cls, upgrader_for(cls), options, on_warnings)


def downgrade(message: Message, timespec: Timespec = "auto", *, exact: bool = True) -> Any:
    """A message as v0.3 JSON, or else an `EncodeError` for what v0.3 cannot express.

    Unless `exact`, a text or data part's filename and media type move into its metadata. A server
    asks for that, since its caller should not lose a whole answer over a label.
    """
    obj = to_dict(message, timespec=timespec)
    translate = _DOWNGRADES.get(shape_of_class(type(message)).name, _translation.unchanged)
    with Findings(warnings=exact) as findings:
        obj = translate(obj, (), findings)
    if findings.problems:
        raise EncodeError(problem._replace(severity="error") for problem in findings.problems)
    return obj
