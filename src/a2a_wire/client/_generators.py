"""Async generators that other generators read, and running them without an event loop."""

import sys
from collections.abc import AsyncGenerator, Awaitable, Coroutine, Generator
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Nested(Generic[T]):
    """`contextlib.aclosing`, for a generator that nobody but its reader may close.

    An event loop notes each async generator at its first step, and closes them all at once when it
    stops. For a chain of them that ends in "already running" errors, and it would end a blocking
    client's stream that merely began while a loop ran, as in a notebook. So the loop's hooks are
    switched off for the first step.
    """

    def __init__(self, items: AsyncGenerator[T, None]) -> None:
        self._items = items
        self._has_begun = False

    def __aiter__(self) -> "Nested[T]":
        return self

    def __anext__(self) -> Awaitable[T]:
        if self._has_begun:
            return self._items.__anext__()
        self._has_begun = True
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda generator: None)
        try:
            return self._items.__anext__()
        finally:
            sys.set_asyncgen_hooks(*hooks)

    async def aclose(self) -> None:
        await self._items.aclose()

    async def __aenter__(self) -> "Nested[T]":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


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
