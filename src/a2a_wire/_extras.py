"""Says which extra to install when an optional import fails."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        text = f"{error.name} is not installed; install a2a-wire with its extra: a2a-wire[{extra}]"
        raise ModuleNotFoundError(text, name=error.name) from None
