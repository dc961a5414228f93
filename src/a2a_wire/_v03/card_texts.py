"""What upgrading a card says about a field that it cannot keep."""

from .._protojson.problems import Reason

NO_SUCH_FIELD = "v1.0 has no such field"


def not_repeated_in(twin: str) -> str:
    return f"{twin} is sent too, and does not repeat it"


def contradicts(twin: str) -> Reason:
    return Reason("conflict", f"differs from {twin}, which is sent too")
