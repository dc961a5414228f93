"""All that the two clients do differently: how they wait.

Every decision of the client is written once, as coroutines that await a `Transport`. The async
transport's methods suspend, as usual. The blocking transport's methods have the same `async`
signatures, but they block and never suspend, so `Client` can run the very same coroutines to their
end without an event loop. `_generators.py` does that.
"""

import asyncio
import contextvars
import os
import socket
import ssl
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import Any, ClassVar, TypeVar, cast

import anyio
import httpx

from ._errors import DeadlineError
from ._options import GrpcChannel, HttpClient
from ._time import seconds_until

T = TypeVar("T")

# Servers drop an idle connection, uvicorn after 5 s, and a request that is on its way then fails.
_IDLE_SECONDS = 2.0
_POOL_SIZE = 20
# Closing a connection in a child process, or only letting it be collected, would take it out of
# the event loop's selector, which the parent shares. So a child keeps what it inherits, unused.
_inherited: list[object] = []


class Transport(ABC):
    """A client's connections. It opens them when they are first needed, in each process anew."""

    http_class: ClassVar[str]
    """The name of the client class, in httpx and in httpx2."""

    def __init__(self, http_client: HttpClient | None, grpc_channel: GrpcChannel | None) -> None:
        self.library = httpx if http_client is None else self._library_of(http_client)
        """httpx or httpx2. They have the same names, but share no class."""
        self.has_callers_http_client = http_client is not None
        self.is_closed = False
        self._callers_http_client = http_client
        self.callers_channel = grpc_channel
        self._callers_process = os.getpid()
        self._own = _Connections()

    def _library_of(self, http_client: HttpClient) -> ModuleType:
        for library in (httpx, sys.modules.get("httpx2")):
            if library and isinstance(http_client, getattr(library, self.http_class)):
                return library
        raise TypeError(f"http_client must be an httpx.{self.http_class}, or that of httpx2")

    def _connections(self) -> "_Connections":
        if self._own.process != os.getpid():
            _inherited.append(self._own)
            self._own = _Connections()
        return self._own

    def _check_usable(self, option: str, is_given: bool) -> None:
        if self.is_closed:
            raise RuntimeError("the client has been closed")
        if is_given:
            require_process(self._callers_process, f"your {option}")

    def borrow_http_client(self) -> Any:
        """An httpx client for one request. Pass it to `give_back` when the response is closed.

        At each request, httpcore's pool goes through all of its connections, and each open stream
        holds one. So that many streams cost no more each than a few, they get several small pools.
        """
        self._check_usable("http_client", self.has_callers_http_client)
        if self._callers_http_client is not None:
            return self._callers_http_client
        own = self._connections()
        with own.lock:
            with_room = (client for client, count in own.requests.items() if count < _POOL_SIZE)
            client = next(with_room, None) or self._new_http_client()
            own.requests[client] = own.requests.get(client, 0) + 1
        return client

    async def give_back(self, client: Any) -> None:
        """One idle pool stays open for the next request, and any further one is closed."""
        own = self._connections()
        with own.lock:
            if client not in own.requests:  # it is the caller's own
                return
            is_spare = own.requests[client] == 1 and 0 in own.requests.values()
            own.requests[client] -= 1
            if is_spare:
                del own.requests[client]
        if is_spare:
            await self._close_http_client(client)

    def _new_http_client(self) -> Any:
        limits = httpx.Limits(keepalive_expiry=_IDLE_SECONDS)
        # Cookies belong to a user, and not to a connection: `CallSettings` keeps them.
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
        cls = getattr(httpx, self.http_class)
        return cls(limits=limits, verify=_tls_context(), cookies=no_cookies)

    def channel(self, key: object, new_channel: Callable[[], T]) -> T:
        """The gRPC channel of this process for an endpoint."""
        self._check_usable("grpc_channel", self.callers_channel is not None)
        own = self._connections()
        with own.lock:
            if key not in own.channels:
                own.channels[key] = new_channel()
            return cast(T, own.channels[key])

    async def aclose(self) -> None:
        self.is_closed = True
        own = self._connections()
        for client in list(own.requests):
            await self._close_http_client(client)
        if self.callers_channel is None:
            for channel in own.channels.values():
                await channel.aclose()

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    def new_exchange(self) -> "SyncExchange | AsyncExchange": ...

    @abstractmethod
    async def _close_http_client(self, http_client: Any) -> None: ...


class _Connections:
    """What one process has opened."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.lock = threading.RLock()  # collecting a dropped stream gives its client back
        self.requests: dict[HttpClient, int] = {}  # how many each httpx client has open
        self.channels: dict[object, Any] = {}


def _tls_context() -> ssl.SSLContext:
    """Loading the certificates takes ten times as long as connecting, so clients share them."""
    places = [os.environ.get(name, "") for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")]
    changed = [Path(place).stat().st_mtime_ns for place in places if place and Path(place).exists()]
    return _load_tls_context(*places, *changed)


@lru_cache(maxsize=1)
def _load_tls_context(*version: str | int) -> ssl.SSLContext:
    return httpx.create_ssl_context()


def require_process(process: int, what: str) -> None:
    """Two processes that share a connection get each other's answers."""
    if process != os.getpid():
        raise RuntimeError(
            f"{what} was opened before this process was forked, and its connections belong to "
            "the parent; make a new one in this process"
        )


class AsyncTransport(Transport):
    """It waits through anyio, as httpx does."""

    http_class = "AsyncClient"

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    def new_exchange(self) -> "AsyncExchange":
        return AsyncExchange(self.borrow_http_client())

    async def _close_http_client(self, http_client: httpx.AsyncClient) -> None:
        await http_client.aclose()


async def before(deadline: float | None, start: Callable[[], Awaitable[T]]) -> T:
    if deadline is None:
        return await start()
    if seconds := seconds_until(deadline):
        with anyio.move_on_after(seconds):
            return await start()
    raise DeadlineError


class AsyncExchange:
    """One HTTP request. Past a deadline its methods raise `DeadlineError`.

    httpcore leaks a connection that is cancelled while it is new. So the request is sent by a task
    of its own. If the caller leaves during the connecting, that task is not cancelled, but stopped
    just before it sends the headers, where httpcore closes the connection.

    It also leaks one that is cancelled while its response closes, and a second close does nothing.
    So the response is closed by a task of its own too.
    """

    _left_behind: ClassVar[set["asyncio.Task[Any]"]] = set()  # a loop holds its tasks weakly

    def __init__(self, client: httpx.AsyncClient) -> None:
        self.client = client
        self._response: httpx.Response | None = None
        self._chunks: AsyncIterator[bytes] | None = None
        self._is_connecting: bool | None = None  # until httpcore reports a step
        self._is_abandoned = False
        self._loop: asyncio.AbstractEventLoop | None = None  # None under trio

    async def send(
        self, request: httpx.Request, with_auth: bool, deadline: float | None
    ) -> httpx.Response:
        """Return once the response's headers have come."""
        try:
            loop = self._loop = asyncio.get_running_loop()
        except RuntimeError:  # trio
            return await before(deadline, partial(self._send, request, with_auth))
        request.extensions["trace"] = self._trace
        sending = loop.create_task(self._send(request, with_auth))
        try:
            return await before(deadline, partial(asyncio.shield, sending))
        except BaseException:
            self._is_abandoned = True
            self._leave_behind(sending)
            if self._is_connecting is None:  # it is about to connect, or httpcore is not in use
                loop.call_later(0.1, self._stop, sending)
            else:
                self._stop(sending)
            raise

    async def _send(self, request: httpx.Request, with_auth: bool) -> httpx.Response:
        send = self.client.send if with_auth else partial(self.client.send, auth=None)
        response = self._response = await send(request, stream=True, follow_redirects=False)
        if self._is_abandoned:
            await response.aclose()
        elif not response.is_stream_consumed:
            self._chunks = aiter(cast(httpx.AsyncByteStream, response.stream))
        return response

    async def _trace(self, step: str, details: object) -> None:
        if step.endswith((".connect_tcp.started", ".start_tls.started")):
            self._is_connecting = True
        elif step.endswith(".send_request_headers.started"):
            self._is_connecting = False
            if self._is_abandoned:
                raise DeadlineError

    def _stop(self, sending: "asyncio.Task[Any]") -> None:
        if not self._is_connecting:
            sending.cancel()

    def _leave_behind(self, task: "asyncio.Task[Any]") -> None:
        self._left_behind.add(task)
        task.add_done_callback(self._forget)

    def _forget(self, task: "asyncio.Task[Any]") -> None:
        self._left_behind.discard(task)
        if not task.cancelled():
            task.exception()  # retrieve it, or asyncio would log it

    async def read(self, deadline: float | None) -> bytes | None:
        """The body's next bytes, still compressed; None at its end."""
        if self._chunks is None:
            return None
        try:
            if deadline is None:
                return await anext(self._chunks)
            return await before(deadline, self._chunks.__anext__)
        except StopAsyncIteration:
            return None

    async def aclose(self) -> None:
        if self._response is None:
            return
        if self._loop is None:
            await self._response.aclose()
            return
        closing = self._loop.create_task(self._response.aclose())
        try:
            await asyncio.shield(closing)
        except asyncio.CancelledError:
            self._leave_behind(closing)
            raise


class SyncTransport(Transport):
    """Its methods are `async` in name only: none of them ever suspends."""

    http_class = "Client"

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def new_exchange(self) -> "SyncExchange":
        return SyncExchange(self.borrow_http_client())

    async def _close_http_client(self, http_client: httpx.Client) -> None:
        http_client.close()


class SyncExchange:
    """The blocking twin of `AsyncExchange`."""

    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self._worker = _Worker()
        self._response: httpx.Response | None = None
        self._chunks: Iterator[bytes] = iter(())

    async def send(
        self, request: httpx.Request, with_auth: bool, deadline: float | None
    ) -> httpx.Response:
        return self._worker.call(partial(self._send, request, with_auth), deadline)

    def _send(self, request: httpx.Request, with_auth: bool) -> httpx.Response:
        send = self.client.send if with_auth else partial(self.client.send, auth=None)
        response = self._response = send(request, stream=True, follow_redirects=False)
        # The stream itself: httpx's layers above it cost a tenth of an event's time.
        if not response.is_stream_consumed:
            self._chunks = iter(cast(httpx.SyncByteStream, response.stream))
        return response

    async def read(self, deadline: float | None) -> bytes | None:
        if deadline is None:
            return self._next_chunk()
        return self._worker.call(self._next_chunk, deadline)

    def _next_chunk(self) -> bytes | None:
        return next(self._chunks, None)

    async def aclose(self) -> None:
        if self._worker.is_busy and self._response is not None:
            _interrupt(self._response)
        self._worker.stop(self._close)

    def _close(self) -> None:
        if self._response is not None:
            self._response.close()


def _interrupt(response: httpx.Response) -> None:
    """Wake the thread that is reading. Under HTTP/2 the socket serves other calls too."""
    network_stream = response.extensions.get("network_stream")
    if network_stream is not None and response.http_version.startswith("HTTP/1"):
        with suppress(OSError, TypeError):
            # Not the socket's own method: a TLS socket's would pull its state from the reader.
            socket.socket.shutdown(network_stream.get_extra_info("socket"), socket.SHUT_RDWR)


class _Worker:
    """Puts a deadline on blocking calls, by making them in another thread.

    httpx can limit neither a whole request nor one read of an open stream. A call without a
    deadline is made directly, and the thread is started by the first call that has one.
    """

    def __init__(self) -> None:
        self.is_busy = False
        """A call outlived its deadline, and may be running still."""
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self._is_started = False

    def call(self, job: Callable[[], T], deadline: float | None) -> T:
        if deadline is None:
            return job()
        if not (seconds := seconds_until(deadline)):
            raise DeadlineError
        if not self._is_started:
            self._is_started = True
            in_callers_context = contextvars.copy_context().run
            threading.Thread(target=in_callers_context, args=[self._work], daemon=True).start()
        self.is_busy = True
        self._jobs.put(job)
        try:
            outcome: tuple[T, BaseException | None] = self._outcomes.get(timeout=seconds)
        except Empty:
            raise DeadlineError from None
        self.is_busy = False
        if outcome[1] is not None:
            raise outcome[1]
        return outcome[0]

    def stop(self, last_job: Callable[[], object]) -> None:
        """End the thread. The last job is done at once, or else after the call that is running."""
        if self.is_busy:
            self._jobs.put(last_job)
        self._jobs.put(None)
        if not self.is_busy:
            last_job()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                self._outcomes.put((job(), None))
            except BaseException as error:
                self._outcomes.put((None, error))
