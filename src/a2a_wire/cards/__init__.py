"""Agent cards: reading them as they are really sent, and signing them (8.4)."""

from ._reading import from_json
from ._signing import SignatureError, canonical, sign, verify

__all__ = ["SignatureError", "canonical", "from_json", "sign", "verify"]
