"""Running a handler's code, be it async or blocking, a plain function or a generator."""

import asyncio
import contextvars
import functools
import inspect
import logging
import os
import sys
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, NamedTuple

from .._telemetry import for_current_task
from ..bindings import errors

log = logging.getLogger("a2a_wire.server")

# An async generator that never waits would keep the loop to itself: nothing could cancel it, and
# its outputs would not be sent. So we yield to the loop after this long.
_TIME_SLICE = 0.002
_IN_MEMORY = (list, tuple, str, bytes, Mapping)  # any other iterable may block
_STARTS_LATER = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_GENERATOR

# Starting a thread costs more than a whole call, so a few are kept. They do not survive a fork.
_MAX_THREADS, _MAX_IDLE_THREADS = 1024, 8
_idle_threads: list[ThreadPoolExecutor] = []
_taken_threads: set[ThreadPoolExecutor] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_threads.clear)
    os.register_at_fork(after_in_child=_taken_threads.clear)


class Last(NamedTuple):
    """An output that was returned, so that no other can follow it."""

    output: Any


def busy_error() -> errors.ProtocolError:
    retry = {"Retry-After": "1"}
    return errors.ProtocolError("The agent is busy", code=503, http_status=503, headers=retry)


async def result_of(function: Callable[..., Any], *arguments: Any) -> Any:
    """Await an async function, or run a blocking one in a thread."""
    try:
        if not _blocks_when_called(function):
            return await function(*arguments)
        with closing(CallThread()) as thread:
            result = await thread.run(function, *arguments)
        return await result if inspect.isawaitable(result) else result
    except asyncio.CancelledError as error:
        _fail_unless_call_is_cancelled(error)
        raise


async def outputs_of(
    function: Callable[..., Any],
    *arguments: Any,
    marks_last: bool = False,
    thread: "CallThread | None" = None,
) -> AsyncGenerator[Any, None]:
    """What the function yields or returns, less any None. Closing this closes its generator."""
    thread = thread or CallThread()
    source = None
    try:
        if _blocks_when_called(function):
            source = await thread.run(function, *arguments)
        else:
            source = function(*arguments)
        if inspect.isawaitable(source):
            source = await source
        if not isinstance(source, AsyncIterable):
            mark = Last if marks_last else lambda output: output
            is_ready = not isinstance(source, Iterable) or isinstance(source, _IN_MEMORY)
            source = _one_by_one(source, mark) if is_ready else _in_thread(source, thread, mark)

        slice_ends = time.monotonic() + _TIME_SLICE
        async for output in source:
            if output is not None:
                yield output
            if time.monotonic() > slice_ends:
                if (output := await _let_others_run(source)) is not None:
                    yield output
                slice_ends = time.monotonic() + _TIME_SLICE
    except asyncio.CancelledError as error:
        _fail_unless_call_is_cancelled(error)
        raise
    except SystemExit as error:  # as from argparse; asyncio would end the worker's whole loop
        raise RuntimeError("the handler called sys.exit") from error
    finally:
        try:
            if source is not None and hasattr(source, "aclose"):
                await source.aclose()
        finally:
            thread.close()


async def _let_others_run(source: AsyncIterable[Any]) -> Any:
    """A cancellation meanwhile is raised in the generator, whose own `asyncio.timeout` it may be.

    If the generator handles it, this gives its next output.
    """
    try:
        await asyncio.sleep(0)
    except asyncio.CancelledError as error:
        if not isinstance(source, AsyncGenerator):
            raise
        with suppress(StopAsyncIteration):
            return await source.athrow(error)
    return None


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


async def _one_by_one(result: Any, mark: Callable[[Any], Any]) -> AsyncGenerator[Any, None]:
    *earlier, last = (result or [None]) if isinstance(result, (list, tuple)) else [result]
    for output in earlier:
        yield output
    if last is not None:
        yield mark(last)


async def _in_thread(
    source: Iterable[Any], thread: "CallThread", mark: Callable[[Any], Any]
) -> AsyncGenerator[Any, None]:
    """A blocking source's outputs, each as soon as it is given.

    To wake the thread for each token would cost more than all the rest, so it may run on after a
    string. After any other output it waits, since the source may go on to change that object.
    """
    loop, is_closed = asyncio.get_running_loop(), threading.Event()
    given: asyncio.Queue[Any] = asyncio.Queue()

    def advance(steps: Iterator[Any]) -> bool:
        """Says whether the source has more."""
        for _ in range(thread.max_ahead):
            try:
                output = next(steps)
            except StopIteration as end:
                if end.value is not None:
                    loop.call_soon_threadsafe(given.put_nowait, mark(end.value))
                return False
            loop.call_soon_threadsafe(given.put_nowait, output)
            if not isinstance(output, str) or is_closed.is_set():
                break
        return True

    try:
        steps = source if isinstance(source, Iterator) else await thread.run(iter, source)
        has_more = True
        while has_more:
            job = thread.run(advance, steps)
            job.add_done_callback(given.put_nowait)  # it marks the end of its outputs
            try:
                while (output := await given.get()) is not job:
                    yield output
                has_more = job.result()
            finally:
                job.cancel()
    except BaseException:
        is_closed.set()
        # The thread may be blocked in a step. It closes the source after that step.
        if hasattr(source, "close") and thread.job:
            thread.submit(_close, source.close)
        raise


class CallThread:
    """A thread for the blocking code of one call, taken when it is first needed.

    The loop's shared pool will not do. A few slow calls would fill it, and a generator would move
    between threads, which breaks what belongs to one, such as an SQLite connection.
    """

    job: Future[Any] | None = None  # the latest
    _executor: ThreadPoolExecutor
    _context: contextvars.Context

    def __init__(self, max_ahead: int = 1) -> None:
        self.max_ahead = max_ahead  # how many strings a generator may give before one is taken

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self.job is None:
            if len(_taken_threads) >= _MAX_THREADS:
                raise busy_error()
            try:
                self._executor = _idle_threads.pop()
            except IndexError:
                self._executor = ThreadPoolExecutor(1, "a2a-wire-call")
            _taken_threads.add(self._executor)
            self._context = contextvars.copy_context()
        self.job = self._executor.submit(self._context.run, _guarded, function, arguments)
        return self.job

    def run(self, function: Callable[..., Any], *arguments: Any) -> asyncio.Future[Any]:
        return asyncio.wrap_future(self.submit(function, *arguments))

    def when_idle(self, then: Callable[[], object]) -> None:
        """Cancelling a call does not stop its thread, which counts until it is done."""
        if self.job is None:
            then()
        else:
            self.job.add_done_callback(lambda _: then())

    def close(self) -> None:
        if self.job is not None:
            self.when_idle(self._give_back)

    def _give_back(self) -> None:
        _taken_threads.discard(self._executor)
        if len(_idle_threads) < _MAX_IDLE_THREADS:
            _idle_threads.append(self._executor)
        else:
            self._executor.shutdown(wait=False)


def _guarded(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(*arguments)
    except StopIteration as error:  # a future cannot hold it, and before Python 3.12 never ends
        raise RuntimeError("the handler raised StopIteration") from error


def _close(close: Callable[[], object]) -> None:
    try:
        close()
    except Exception:
        log.exception("The handler failed while it was being closed%s", for_current_task())
