"""Running the client's coroutines without an event loop. `_transport.py` says why that works."""

from collections.abc import AsyncGenerator, Coroutine, Generator
from typing import Any, TypeVar

from ._nested import Nested

T = TypeVar("T")


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("a blocking client was given something that needs an event loop")


def iterate(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """The items of an async generator that never suspends."""
    nested = Nested(items)

    async def next_item() -> T:
        return await anext(nested)

    try:
        while True:
            yield run(next_item())
    except StopAsyncIteration:
        return
    finally:
        run(nested.aclose())
