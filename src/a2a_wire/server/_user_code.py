"""Running a handler's code, be it async or blocking, a plain function or a generator."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

log = logging.getLogger("a2a_wire.server")

# An async generator that never waits would keep the loop to itself, and nothing could cancel it.
_OUTPUTS_PER_TURN = 64
_END = object()


async def result_of(function: Callable[..., Any], *arguments: Any) -> Any:
    """What the function returns."""
    thread = _CallThread()
    try:
        return await _start(function, arguments, thread)
    finally:
        thread.finish()


async def outputs_of(function: Callable[..., Any], *arguments: Any) -> AsyncGenerator[Any, None]:
    """What the function yields or returns, less any None. Closing this closes its generator."""
    thread = _CallThread()
    try:
        source = await _start(function, arguments, thread)
        if isinstance(source, Iterator):
            source = thread.iterate(source)
        if not isinstance(source, AsyncIterable):
            for output in source if isinstance(source, (list, tuple)) else [source]:
                if output is not None:
                    yield output
            return

        count = 0
        try:
            async for output in source:
                if output is not None:
                    yield output
                count += 1
                if count % _OUTPUTS_PER_TURN == 0:
                    await asyncio.sleep(0)
        finally:
            if isinstance(source, AsyncGenerator):
                await source.aclose()
    finally:
        thread.finish()


async def _start(
    function: Callable[..., Any], arguments: tuple[Any, ...], thread: "_CallThread"
) -> Any:
    if _is_async(function) or _is_async(type(function).__call__):
        result = function(*arguments)
    else:
        result = await thread.run(function, *arguments)
    return await result if inspect.isawaitable(result) else result


def _is_async(function: Callable[..., Any]) -> bool:
    return inspect.isasyncgenfunction(function) or inspect.iscoroutinefunction(function)


class _CallThread:
    """A thread for the blocking code of one call, started when it is first needed.

    The loop's shared pool will not do. A few slow calls would fill it, and a generator would move
    between threads, which breaks what belongs to one, such as an SQLite connection.
    """

    def __init__(self) -> None:
        self._executor: ThreadPoolExecutor | None = None
        self._context = contextvars.copy_context()

    async def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self._executor = self._executor or ThreadPoolExecutor(1, "a2a-wire-call")
        return await asyncio.get_running_loop().run_in_executor(
            self._executor, self._context.run, _without_stop_iteration, function, arguments
        )

    async def iterate(self, source: Iterator[Any]) -> AsyncGenerator[Any, None]:
        steps = _with_returned_value(source)
        try:
            while (output := await self.run(next, steps, _END)) is not _END:
                yield output
        finally:
            # The thread may be blocked in a step. It closes the generator after that step.
            assert self._executor
            self._executor.submit(self._context.run, _close, steps)

    def finish(self) -> None:
        if self._executor:
            self._executor.shutdown(wait=False)


def _without_stop_iteration(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(*arguments)
    except StopIteration as error:  # a future cannot hold it, and before Python 3.12 never ends
        raise RuntimeError("the handler raised StopIteration") from error


def _with_returned_value(source: Any) -> Generator[Any, None, None]:
    returned = yield from source
    yield returned


def _close(generator: Generator[Any, None, None]) -> None:
    try:
        generator.close()
    except Exception:
        log.exception("The handler failed while it was being closed")
