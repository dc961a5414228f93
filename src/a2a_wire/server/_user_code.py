"""Running a handler's code, be it async or blocking, a plain function or a generator."""

import asyncio
import contextvars
import functools
import inspect
import logging
import os
import sys
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

log = logging.getLogger("a2a_wire.server")

# An async generator that never waits would keep the loop to itself, and nothing could cancel it.
_OUTPUTS_PER_TURN = 64
_STARTS_LATER = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_GENERATOR

# Starting a thread costs more than a whole call, so a few are kept. They do not survive a fork.
_MAX_IDLE_THREADS = 8
_idle_threads: list[ThreadPoolExecutor] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_threads.clear)


async def result_of(function: Callable[..., Any], *arguments: Any) -> Any:
    """What the function returns."""
    try:
        if not _blocks_when_called(function):
            return await function(*arguments)
        with closing(_CallThread()) as thread:
            result = await thread.run(function, *arguments)
        return await result if inspect.isawaitable(result) else result
    except asyncio.CancelledError as error:
        _fail_unless_call_is_cancelled(error)
        raise


async def outputs_of(function: Callable[..., Any], *arguments: Any) -> AsyncGenerator[Any, None]:
    """What the function yields or returns, less any None. Closing this closes its generator."""
    thread = _CallThread()
    source = None
    try:
        if _blocks_when_called(function):
            source = await thread.run(function, *arguments)
        else:
            source = function(*arguments)
        if not inspect.isasyncgen(source):
            source = _as_async(await source if inspect.isawaitable(source) else source, thread)

        count = 0
        async for output in source:
            if output is not None:
                yield output
            count += 1
            if count % _OUTPUTS_PER_TURN == 0:
                await asyncio.sleep(0)
    except asyncio.CancelledError as error:
        _fail_unless_call_is_cancelled(error)
        raise
    finally:
        try:
            if source is not None and hasattr(source, "aclose"):
                await source.aclose()
        finally:
            thread.close()


def _fail_unless_call_is_cancelled(error: asyncio.CancelledError) -> None:
    """A handler that awaits a cancelled task gets this error too, and must still answer."""
    if sys.version_info >= (3, 11):  # before that, a task does not know if it is being cancelled
        task = asyncio.current_task()
        if task is not None and not task.cancelling():
            raise RuntimeError("something that the handler awaited was cancelled") from error


def _blocks_when_called(function: Callable[..., Any]) -> bool:
    """Calling a coroutine function or a generator function runs none of its code."""
    while isinstance(function, functools.partial):
        function = function.func
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return code is None or not code.co_flags & _STARTS_LATER


def _as_async(result: Any, thread: "_CallThread") -> AsyncIterable[Any]:
    if isinstance(result, AsyncIterable):
        return result
    if isinstance(result, (str, bytes, Mapping)) or not isinstance(result, Iterable):
        return _each([result])
    return _each(result) if isinstance(result, (list, tuple)) else thread.iterate(result)


async def _each(outputs: Iterable[Any]) -> AsyncGenerator[Any, None]:
    for output in outputs:
        yield output


class _CallThread:
    """A thread for the blocking code of one call, taken when it is first needed.

    The loop's shared pool will not do. A few slow calls would fill it, and a generator would move
    between threads, which breaks what belongs to one, such as an SQLite connection.
    """

    _executor: ThreadPoolExecutor | None = None
    _context: contextvars.Context
    _is_busy = False

    async def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._executor is None:
            self._context = contextvars.copy_context()
            try:
                self._executor = _idle_threads.pop()
            except IndexError:
                self._executor = ThreadPoolExecutor(1, "a2a-wire-call")
        self._is_busy = True  # and stays so if this call is cancelled, since the thread goes on
        result = await asyncio.get_running_loop().run_in_executor(
            self._executor, self._context.run, _without_stop_iteration, function, arguments
        )
        self._is_busy = False
        return result

    async def iterate(self, source: Iterable[Any]) -> AsyncGenerator[Any, None]:
        """What the source yields, and last what it returns, if it is a generator."""
        try:
            steps = source if isinstance(source, Iterator) else await self.run(iter, source)
            is_last = False
            while not is_last:
                is_last, output = await self.run(_step, steps)
                yield output
        except BaseException:
            # The thread may be blocked in a step. It closes the source after that step.
            if hasattr(source, "close") and self._executor:
                self._is_busy = True
                self._executor.submit(self._context.run, _close, source.close)
            raise

    def close(self) -> None:
        if self._executor is None:
            return
        if self._is_busy or len(_idle_threads) >= _MAX_IDLE_THREADS:
            self._executor.shutdown(wait=False)
        else:
            _idle_threads.append(self._executor)


def _without_stop_iteration(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(*arguments)
    except StopIteration as error:  # a future cannot hold it, and before Python 3.12 never ends
        raise RuntimeError("the handler raised StopIteration") from error


def _step(source: Iterator[Any]) -> tuple[bool, Any]:
    try:
        return False, next(source)
    except StopIteration as end:
        return True, end.value


def _close(close: Callable[[], object]) -> None:
    try:
        close()
    except Exception:
        log.exception("The handler failed while it was being closed")
