"""One HTTP request and its response: redirects, compression, limits and what failures mean."""

import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from types import TracebackType
from typing import NamedTuple

import httpx

from .._protojson import texts
from .._protojson.problems import quote, refusal
from ..bindings import CutStreamError
from ..bindings.errors import InvalidAgentResponseError, ProtocolError
from ._errors import NotConnectedError, SilenceError, TransportError
from ._hosts import address_of, parse_url, show
from ._settings import CallOptions, Settings
from ._transport import HttpExchange, Transport, require_process

log = logging.getLogger("a2a_wire")

PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_MAX_REDIRECTS = 5
_PIECE_BYTES = 65536
_names_compression = re.compile(r"gzip|deflate|br|zstd|compress").search


class Request(NamedTuple):
    method: str
    url: httpx.URL
    headers: Mapping[str, str]
    """The protocol's own, which hold no credentials and win over the caller's."""
    body: bytes = b""
    with_credentials: bool = True


def is_passing(error: Exception) -> bool:
    """Whether a failure is of a kind that may be over in a moment."""
    if isinstance(error, ProtocolError) and not isinstance(error, InvalidAgentResponseError):
        return error.http_status in PASSING_STATUSES
    return isinstance(error, TransportError)


class Response:
    """As a context manager it frees the connection, and turns httpx's errors into ours."""

    def __init__(self, transport: Transport, settings: Settings, options: CallOptions) -> None:
        self.url = settings.url
        self.status = 0
        self.headers: Mapping[str, str] = {}
        self._transport = transport
        self._settings = settings
        self._options = options
        self._exchange: HttpExchange | None = None
        self._process = os.getpid()
        self._has_arrived = False  # some server has had the request
        self._preloaded: bytes | None = None
        self._inflater: _Inflater | None = None

    async def open(self, request: Request, deadline: float | None) -> None:
        """Send the request, follow redirects, and return once the headers have come."""
        for _ in range(_MAX_REDIRECTS + 1):
            await self._close()
            self.url = request.url
            self._exchange = self._transport.new_exchange()
            built = self._build(request)
            response = await self._exchange.send(built, request.with_credentials, deadline)
            self.status, self.headers = response.status_code, response.headers
            self._has_arrived = True
            if "set-cookie" in self.headers and not self._transport.has_callers_http_client:
                self._options.cookies.extract_cookies(response)
            if not response.has_redirect_location:
                return self._prepare_body(response)
            request = self._redirected(request)
        raise TransportError(f"{show(request.url)} redirects too many times")

    def _build(self, request: Request) -> httpx.Request:
        client, library = self._transport.http_client(), self._transport.library
        # httpx would let a peer's userinfo replace the caller's Authorization header.
        url = request.url.copy_with(userinfo=b"") if request.url.userinfo else request.url
        headers = {"accept-encoding": "identity"}
        build = library.Request
        if request.with_credentials:
            headers.update(self._options.headers)
            build = client.build_request
        headers.update({name.lower(): value for name, value in request.headers.items()})
        params = None
        if request.with_credentials and (self._settings.params or client.params):
            # Given any parameters, httpx drops the URL's own.
            params = url.params.merge(self._settings.params).multi_items()
        built: httpx.Request = build(
            request.method,
            url if library is httpx else str(url),
            params=params,
            headers=headers,
            content=request.body or None,
            extensions={"timeout": dict(self._options.timeouts)},
        )
        if request.with_credentials and self._options.cookies:
            self._options.cookies.set_cookie_header(built)  # unless the caller has set one
        return built

    def _redirected(self, request: Request) -> Request:
        try:
            target = parse_url(self.headers["location"], request.url)
        except ValueError as error:
            raise InvalidAgentResponseError(f"A redirect leads nowhere: {error}") from None
        if request.method != "GET" and self.status not in (307, 308):
            raise InvalidAgentResponseError(
                f"HTTP {self.status} redirects to {show(target)}, "
                "but does not allow sending the request again"
            )
        trust = self._settings.trust
        trust.admit(target, request.url, "a redirect")
        sources = (request.url, self._settings.url)
        if request.with_credentials and not any(
            trust.shares_credentials(source, target) for source in sources
        ):
            log.warning(
                "A redirect leads to another port, so the request goes on without your headers "
                "and credentials; to send them, trust %s",
                quote(address_of(target)),
            )
            request = request._replace(with_credentials=False)
        if not request.with_credentials:  # servers copy the query into a redirect, keys and all
            settings, client = self._settings, self._transport.http_client()
            for name in (*settings.params, *settings.url.params, *client.params):
                target = target.copy_remove_param(name)
        return request._replace(url=target)

    def _prepare_body(self, response: httpx.Response) -> None:
        encoding = self.headers.get("content-encoding", "").strip().lower()
        self._preloaded = self._inflater = None
        if response.is_stream_consumed:  # by a hook or an auth flow of the caller's client
            self._preloaded = response.content
        elif encoding in ("gzip", "x-gzip", "deflate"):
            self._inflater = _Inflater()
        elif _names_compression(encoding):  # some servers put their charset here
            raise InvalidAgentResponseError(
                f"The response has the unasked-for encoding {quote(encoding)}"
            )

    @property
    def is_event_stream(self) -> bool:
        return self.headers.get("content-type", "").startswith("text/event-stream")

    async def next_pieces(self, deadline: float | None) -> Iterable[bytes] | None:
        """What one read from the network holds, decompressed piece by piece; None at the end."""
        assert self._exchange is not None
        require_process(self._process, "this stream")
        if self._preloaded is not None:
            body, self._preloaded = self._preloaded, None
            return (body,)
        chunk = await self._exchange.read(deadline)
        if chunk is None:
            return None
        return self._inflater.feed(chunk) if self._inflater else (chunk,)

    async def read(self, deadline: float | None) -> bytes:
        """The whole body."""
        received, size = [], 0
        while (pieces := await self.next_pieces(deadline)) is not None:
            for piece in pieces:
                received.append(piece)
                size += len(piece)
                if size > self._settings.max_bytes:
                    raise refusal(texts.too_large(self._settings.max_bytes))
        return b"".join(received)

    async def _close(self) -> None:
        if self._exchange is not None and self._process == os.getpid():
            await self._exchange.aclose()

    async def __aenter__(self) -> "Response":
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._close()
        if isinstance(error, ProtocolError):
            error.headers = self.headers
        elif error is not None and (explained := self._explain(error)):
            raise explained from error

    def _explain(self, error: BaseException) -> TransportError | None:
        library = self._transport.library
        if isinstance(error, CutStreamError):
            return TransportError(str(error))
        if isinstance(error, (library.ConnectError, library.ConnectTimeout)):
            cls = TransportError if self._has_arrived else NotConnectedError
            return cls(f"cannot connect to {show(self.url)}: {str(error) or 'timed out'}")
        if isinstance(error, library.PoolTimeout):
            return TransportError("nothing was sent: the http_client has no free connection")
        if isinstance(error, library.TimeoutException):
            return SilenceError(f"{show(self.url)} was silent for longer than the timeout")
        if isinstance(error, (library.RequestError, library.InvalidURL, UnicodeError, zlib.error)):
            cause = str(error) or type(error).__name__
            return TransportError(f"the connection to {show(self.url)} broke: {cause}")
        return None


class _Inflater:
    """Undoes gzip or deflate in small pieces, so that a size limit can stop it early.

    httpx expands each read from the network whole, and that may be a thousand times its size.
    """

    def __init__(self) -> None:
        self._zlib: zlib._Decompress | None = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._zlib is None or self._zlib.eof:  # gzip may hold several members in a row
                # Some servers send deflate bare, with neither gzip's header nor zlib's.
                has_header = data[0] == 0x1F or data[0] & 0x0F == zlib.DEFLATED
                self._zlib = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -15)
            yield (piece := self._zlib.decompress(data, _PIECE_BYTES))
            while len(piece) == _PIECE_BYTES and not self._zlib.eof:
                yield (piece := self._zlib.decompress(self._zlib.unconsumed_tail, _PIECE_BYTES))
            data = self._zlib.unused_data
