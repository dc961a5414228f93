"""What upgrading a card says about a field that it cannot keep."""

from .._protojson.problems import Reason

DROPPED = Reason("dropped", "has no place in A2A v1.0, and is left out")


def contradicts(twin: str) -> Reason:
    return Reason("contradiction", f"differs from {twin}, which is sent too")


def not_repeated_in(twin: str) -> Reason:
    return Reason("dropped", f"is left out: {twin} is sent too, and does not repeat it")
