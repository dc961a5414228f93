"""HTTP exchanges: all the decisions in `Exchange`, and two short loops that do the I/O."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator
from contextlib import aclosing, closing, contextmanager
from typing import Any

import httpx

from .._protojson import texts
from .._protojson.problems import quote, refusal
from ..bindings._sse import CutStreamError
from ..bindings._streams import EventReader
from ..bindings.errors import InvalidAgentResponseError
from ._errors import TransportError
from ._settings import Settings, parse_url, show

_MAX_REDIRECTS = 5


class Exchange:
    """One request and its answer. `read_body` takes a whole body; `events`, a successful stream."""

    def __init__(
        self,
        settings: Settings,
        method: str,
        url: httpx.URL,
        headers: dict[str, str],
        body: bytes,
        read_body: Callable[[bytes, int], Any],
        events: EventReader | None = None,
    ) -> None:
        self.url = url
        self.timeout = settings.http_timeout
        self._settings = settings
        self._method = method
        self._headers = httpx.Headers({"accept-encoding": "identity", **settings.headers})
        self._headers.update(headers)
        self._body = body
        self._read_body = read_body
        self._events = events
        self._redirects = self._status = 0
        self._received = bytearray()
        self.feed: Callable[[bytes], Iterable[Any]] = events.feed if events else self._collect

    def request(self, client: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        return client.build_request(
            self._method,
            # httpx would let a peer's userinfo replace the caller's Authorization header,
            self.url.copy_with(userinfo=b"") if self.url.userinfo else self.url,
            # and the client's own parameters replace the URL's.
            params=self.url.params if client.params else None,
            content=self._body or None,
            headers=self._headers,
            timeout=self.timeout,
        )

    def is_redirected(self, response: httpx.Response) -> bool:
        status = self._status = response.status_code
        if response.has_redirect_location:
            self._follow(response.headers["location"])
            return True
        # One layer of gzip expands a network read a thousandfold at most; others have no bound.
        encoding = response.headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip", "deflate"):
            raise InvalidAgentResponseError(
                f"The response has the unasked-for encoding {quote(encoding)}"
            )
        if not 200 <= status < 300:
            self._events, self.feed = None, self._collect
        return False

    def _follow(self, location: str) -> None:
        try:
            target = parse_url(location, self.url)
        except ValueError as error:
            raise InvalidAgentResponseError(f"A redirect leads nowhere: {error}") from None
        if self._method != "GET" and self._status not in (307, 308):
            raise InvalidAgentResponseError(
                f"HTTP {self._status} redirects to {show(target)}, "
                "but does not allow sending the request again"
            )
        self._redirects += 1
        if self._redirects > _MAX_REDIRECTS:
            raise TransportError(f"{show(target)} redirects too many times")
        self._settings.admit(target, self.url, "a redirect")
        self.url = target

    def _collect(self, chunk: bytes) -> Iterable[Any]:
        self._received += chunk
        if len(self._received) > self._settings.max_bytes:
            raise refusal(texts.too_large(self._settings.max_bytes))
        return ()

    def close(self) -> Iterable[Any]:
        if self._events:
            return self._events.close()
        return [self._read_body(bytes(self._received), self._status)]

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except CutStreamError as error:
            raise TransportError(str(error)) from None
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            cause = str(error) or "timed out"
            raise TransportError(f"cannot connect to {show(self.url)}: {cause}") from error
        except httpx.PoolTimeout as error:
            raise TransportError(
                "nothing was sent: the http_client has no free connection"
            ) from error
        except httpx.TimeoutException as error:
            raise TransportError(
                f"{show(self.url)} was silent for longer than the timeout"
            ) from error
        except (httpx.RequestError, httpx.InvalidURL, UnicodeError) as error:
            cause = str(error) or type(error).__name__
            raise TransportError(f"the connection to {show(self.url)} broke: {cause}") from error


def _plain_stream(response: httpx.Response) -> Any:
    """The network's chunks, if nothing needs decoding: httpx's layers cost a tenth of an event."""
    is_plain = not response.is_stream_consumed and "content-encoding" not in response.headers
    return response.stream if is_plain else None


def run(client: httpx.Client, exchange: Exchange) -> Generator[Any, None, None]:
    with exchange.explaining_failures():
        while True:
            response = client.send(exchange.request(client), stream=True, follow_redirects=False)
            with closing(response):
                if not exchange.is_redirected(response):
                    for chunk in _plain_stream(response) or response.iter_bytes():
                        yield from exchange.feed(chunk)
                    yield from exchange.close()
                    return


async def run_async(client: httpx.AsyncClient, exchange: Exchange) -> AsyncGenerator[Any, None]:
    with exchange.explaining_failures():
        while True:
            response = await client.send(
                exchange.request(client), stream=True, follow_redirects=False
            )
            async with aclosing(response):
                if not exchange.is_redirected(response):
                    async for chunk in _plain_stream(response) or response.aiter_bytes():
                        for item in exchange.feed(chunk):
                            yield item
                    for item in exchange.close():
                        yield item
                    return
