"""Agent cards: reading them as they are really sent, publishing them, and signing them (8.4)."""

from .. import _pickling
from ._downgrade import to_json
from ._interfaces import usable_interfaces
from ._reading import Reading, from_json, read
from ._signing import SignatureError, canonical, sign, verify

__all__ = [
    "Reading",
    "SignatureError",
    "canonical",
    "from_json",
    "read",
    "sign",
    "to_json",
    "usable_interfaces",
    "verify",
]

_pickling.use_public_names(globals())
