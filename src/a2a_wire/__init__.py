"""Typed A2A messages, and a ProtoJSON codec that never misreads."""

import a2a_wire_pb as _messages
from a2a_wire_pb import *  # noqa: F403

from ._protojson.codec import (
    check,
    convert,
    from_binary,
    from_dict,
    from_json,
    to_binary,
    to_dict,
    to_json,
)
from ._protojson.problems import DecodeError, EncodeError, Problem
