"""All that the two clients do differently: how they wait.

Every decision of the client is written once, as coroutines that await a `Transport`. The async
transport's methods suspend, as usual. The blocking transport's methods have the same `async`
signatures, but they block and never suspend, so `Client` can run the very same coroutines to their
end without an event loop. `_blocking.py` does that.
"""

import os
import ssl
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Protocol

import httpx

from ._types import GrpcChannel, HttpClient

Metadata = Sequence[tuple[str, str | bytes]]

# Closing a connection in a child process, or only letting it be collected, would take it out of
# the event loop's selector, which the parent shares. So a child keeps what it inherits, unused.
_inherited: list[object] = []


class HttpExchange(Protocol):
    """One HTTP request. Past a deadline its methods raise `DeadlineError`."""

    async def send(
        self, request: httpx.Request, with_auth: bool, deadline: float | None
    ) -> httpx.Response:
        """Return once the response's headers have come."""

    async def read(self, deadline: float | None) -> bytes | None:
        """The body's next bytes, still compressed; None at its end."""

    async def aclose(self) -> None: ...


class Rpc(Protocol):
    """One gRPC call."""

    async def read(self, deadline: float | None) -> bytes | None:
        """The next message; None at the end."""

    async def metadata(self) -> Metadata:
        """What the server sent first. Ask after a read."""

    def cancel(self) -> None: ...


class Channel(Protocol):
    """A gRPC channel."""

    async def connects(self, seconds: float | None) -> bool:
        """Try to connect, without sending anything."""

    def start(
        self, path: str, request: bytes, metadata: Metadata, streams: bool, seconds: float | None
    ) -> Rpc: ...

    async def aclose(self) -> None: ...


class Transport(ABC):
    """A client's connections. It opens them when they are first needed, in each process anew."""

    http_class: ClassVar[str]
    """The name of the client class, in httpx and in httpx2."""

    def __init__(self, http_client: HttpClient | None, grpc_channel: GrpcChannel | None) -> None:
        self.library = httpx if http_client is None else self._library_of(http_client)
        """httpx or httpx2. They have the same names, but share no class."""
        self.has_callers_http_client = http_client is not None
        self.has_callers_channel = grpc_channel is not None
        self.is_closed = False
        self._callers_http_client = http_client
        self._callers_channel = grpc_channel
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

    def http_client(self) -> Any:
        """The httpx client of this process, of the class that `http_class` names."""
        self._check_usable("http_client", self.has_callers_http_client)
        if self._callers_http_client is not None:
            return self._callers_http_client
        own = self._connections()
        with own.lock:
            if own.http_client is None:
                # Each open stream holds a connection, so a cap would make further calls wait.
                limits = httpx.Limits(max_keepalive_connections=20)
                # Cookies belong to a user, and not to a connection: `CallOptions` keeps them.
                no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
                own.http_client = getattr(httpx, self.http_class)(
                    limits=limits, verify=_tls_context(), cookies=no_cookies
                )
            return own.http_client

    def channel(self, key: object, open_in: Callable[[ModuleType], GrpcChannel]) -> Channel:
        """The channel for an endpoint. `open_in` makes one, given `grpc` or `grpc.aio`."""
        self._check_usable("grpc_channel", self.has_callers_channel)
        own = self._connections()
        with own.lock:
            if key not in own.channels:
                given = self._callers_channel
                own.channels[key] = self._new_channel(open_in if given is None else lambda _: given)
            return own.channels[key]

    async def aclose(self) -> None:
        self.is_closed = True
        own = self._connections()
        if own.http_client is not None:
            await self._close_http_client(own.http_client)
        if not self.has_callers_channel:
            for channel in own.channels.values():
                await channel.aclose()

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    def new_exchange(self) -> HttpExchange: ...

    @abstractmethod
    def _new_channel(self, open_in: Callable[[ModuleType], GrpcChannel]) -> Channel: ...

    @abstractmethod
    async def _close_http_client(self, http_client: Any) -> None: ...


class _Connections:
    """What one process has opened."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.lock = threading.Lock()
        self.http_client: HttpClient | None = None
        self.channels: dict[object, Channel] = {}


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
