"""Turns each function of `_calls` into a blocking method and an async one."""

import inspect
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable
from contextlib import aclosing, closing
from functools import update_wrapper
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._calls import Call
from ._progress import Pages, StreamProgress

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def _named_as(build: Callable[..., Any], method: F) -> F:
    """Give a method the name, docstring and parameters that `help` should show."""
    update_wrapper(method, build)
    receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__dict__["__signature__"] = inspect.Signature(
        [receiver, *inspect.signature(build).parameters.values()]
    )
    return method


def unary(build: Callable[P, Call[T]]) -> Callable[Concatenate[Any, P], T]:
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = build(*args, **kwargs)
        (response,) = self._session.run(call)
        return call.finish(response)

    return _named_as(build, method)


def unary_async(
    build: Callable[P, Call[T]],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = build(*args, **kwargs)
        (response,) = [response async for response in self._session.run(call)]
        return call.finish(response)

    return _named_as(build, method)


def stream(build: Callable[P, Call[T]]) -> Callable[Concatenate[Any, P], Generator[T, None, None]]:
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Generator[Any, None, None]:
        call = build(*args, **kwargs)
        with closing(self._session.run(call)) as events, StreamProgress(call.params) as progress:
            yield from map(progress.see, events)

    return _named_as(build, method)


def stream_async(
    build: Callable[P, Call[T]],
) -> Callable[Concatenate[Any, P], AsyncGenerator[T, None]]:
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> AsyncGenerator[Any, None]:
        call = build(*args, **kwargs)
        async with aclosing(self._session.run(call)) as events:
            with StreamProgress(call.params) as progress:
                async for event in events:
                    yield progress.see(event)

    return _named_as(build, method)


def paged(
    build: Callable[P, Call[Iterable[T]]],
) -> Callable[Concatenate[Any, P], Generator[T, None, None]]:
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        call = build(*args, **kwargs)
        pages = Pages(call.params)
        while pages.has_more:
            (page,) = self._session.run(call)
            yield from call.finish(page)
            pages.turn(page)

    return _named_as(build, method)


def paged_async(
    build: Callable[P, Call[Iterable[T]]],
) -> Callable[Concatenate[Any, P], AsyncGenerator[T, None]]:
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> AsyncGenerator[T, None]:
        call = build(*args, **kwargs)
        pages = Pages(call.params)
        while pages.has_more:
            (page,) = [page async for page in self._session.run(call)]
            for item in call.finish(page):
                yield item
            pages.turn(page)

    return _named_as(build, method)
