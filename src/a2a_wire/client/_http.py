"""A call over JSON-RPC or HTTP+JSON: redirects, compression, limits and what failures mean."""

import logging
import os
import re
import zlib
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from types import TracebackType
from typing import Any, NamedTuple
from uuid import uuid4

import httpx

from a2a_wire_pb import AgentCard

from .. import cards
from .._codec.protojson import texts
from .._codec.protojson.problems import EncodeError, Reason, problem_at, quote, refusal
from .._codec.schema.options import ReadOptions
from ..bindings import CutStreamError, StreamReader, jsonrpc, operations, rest
from ..bindings.errors import InvalidAgentResponseError, ProtocolError
from ..bindings.headers import SUBSCRIPTIONS
from ._calls import AgentCall, CallSettings, Endpoint
from ._errors import NotConnectedError, SilenceError, TransportError
from ._hosts import address_of, parse_url, redacted
from ._options import TRAFFIC, Traffic
from ._transport import AsyncExchange, SyncExchange, require_process

log = logging.getLogger("a2a_wire")

_MAX_PROBLEMS_LOGGED = 10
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


class Response:
    """As a context manager it frees the connection, and turns httpx's errors into ours."""

    def __init__(self, settings: CallSettings) -> None:
        self.url = settings.url
        self.status = 0
        self.headers: Mapping[str, str] = {}
        self._transport = settings.transport
        self._settings = settings
        self._traffic_log = TRAFFIC.get()
        self._exchange: SyncExchange | AsyncExchange | None = None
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
            built = self._build(request, self._exchange.client)
            if self._traffic_log:
                line = f"{request.method} {redacted(request.url)}"
                self._traffic_log(Traffic(True, line, built.headers, request.body))
            response = await self._exchange.send(built, request.with_credentials, deadline)
            if self._traffic_log:
                line = f"{response.status_code} {response.reason_phrase}"
                self._traffic_log(Traffic(False, line, response.headers, b""))
            self.status, self.headers = response.status_code, response.headers
            self._has_arrived = True
            if "set-cookie" in self.headers and not self._transport.has_callers_http_client:
                self._settings.cookies.extract_cookies(response)
            if not response.has_redirect_location:
                return self._prepare_body(response)
            request = self._redirected(request, self._exchange.client)
        raise TransportError(f"{redacted(request.url)} redirects too many times")

    def _build(self, request: Request, client: Any) -> httpx.Request:
        library = self._transport.library
        # httpx would let a login in the agent's URL replace the caller's Authorization header.
        url = request.url.copy_with(userinfo=b"") if request.url.userinfo else request.url
        headers = {"accept-encoding": "identity"}
        build = library.Request
        if request.with_credentials:
            headers.update(self._settings.headers)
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
            headers=[(name, value.encode("latin-1")) for name, value in headers.items()],
            content=request.body or None,
            extensions={"timeout": dict(self._settings.timeouts)},
        )
        if request.with_credentials and self._settings.cookies:
            self._settings.cookies.set_cookie_header(built)  # unless the caller has set one
        return built

    def _redirected(self, request: Request, client: Any) -> Request:
        try:
            target = parse_url(self.headers["location"], request.url)
        except ValueError as error:
            raise InvalidAgentResponseError(f"A redirect leads nowhere: {error}") from None
        if request.method != "GET" and self.status not in (307, 308):
            raise InvalidAgentResponseError(
                f"HTTP {self.status} redirects to {redacted(target)}, "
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
            settings = self._settings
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
            chunk, self._preloaded = self._preloaded, None
        elif (read := await self._exchange.read(deadline)) is not None:
            chunk = read
        else:
            return None
        pieces = self._inflater.feed(chunk) if self._inflater else (chunk,)
        return map(self._record, pieces) if self._traffic_log else pieces

    def _record(self, piece: bytes) -> bytes:
        assert self._traffic_log is not None
        self._traffic_log(Traffic(False, "", {}, piece))
        return piece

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
        exchange, self._exchange = self._exchange, None
        if exchange is not None and self._process == os.getpid():
            try:
                await exchange.aclose()
            finally:
                await self._transport.give_back(exchange.client)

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
            return cls(f"cannot connect to {redacted(self.url)}: {str(error) or 'timed out'}")
        if isinstance(error, library.PoolTimeout):
            return TransportError("nothing was sent: the http_client has no free connection")
        if isinstance(error, library.TimeoutException):
            return SilenceError(f"{redacted(self.url)} was silent for longer than the timeout")
        if isinstance(error, (library.RequestError, library.InvalidURL, UnicodeError, zlib.error)):
            cause = str(error) or type(error).__name__
            return TransportError(f"the connection to {redacted(self.url)} broke: {cause}")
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


async def responses(endpoint: Endpoint, call: AgentCall) -> AsyncGenerator[Any, None]:
    """The response message, or each event of a stream."""
    request_id = str(uuid4())
    request = _request(endpoint, call, request_id)
    async with Response(call.settings) as response:
        await response.open(request, call.deadline)
        if response.status == 405 and request.method == "POST" and _may_use_get(endpoint, call):
            await response.open(request._replace(method="GET"), call.deadline)
            endpoint.subscribes_with_get = response.status != 405
        call.settings.report(response.headers)
        if 200 <= response.status < 300:  # an error may be a proxy's
            endpoint.learn_from(call.operation, response.headers.get(SUBSCRIPTIONS))

        if not (call.operation.streams and 200 <= response.status < 300):
            body = await response.read(call.deadline)
            yield _read(body, response.status, endpoint, call, request_id)
            return
        reader = StreamReader(
            endpoint.binding,
            id=request_id,
            tolerant=True,
            cls=call.operation.response_type,
            allow_v03=endpoint.version == "0.3",
            **call.settings.reading,
        )
        while (pieces := await response.next_pieces(call.deadline)) is not None:
            for piece in pieces:
                for event in reader.feed(piece):
                    call.saw_final = reader.saw_final
                    yield event
        for event in reader.close():
            call.saw_final = reader.saw_final
            yield event


def _may_use_get(endpoint: Endpoint, call: AgentCall) -> bool:
    """The specification's prose subscribes with POST and its schema with GET. Servers pick one."""
    return endpoint.binding == "HTTP+JSON" and call.operation is operations.SUBSCRIBE_TO_TASK


def _request(endpoint: Endpoint, call: AgentCall, request_id: str) -> Request:
    operation = call.operation
    if endpoint.binding == "HTTP+JSON":
        method, target, body = rest.write_request(operation, call.params, refuse_ambiguous=True)
        url, content_type = _below(endpoint.url, target), rest.CONTENT_TYPE
        if endpoint.subscribes_with_get and _may_use_get(endpoint, call):
            method = "GET"
    else:
        method, url, content_type = "POST", endpoint.url, jsonrpc.CONTENT_TYPE
        body = jsonrpc.write_request(
            operation, call.params, id=request_id, version=endpoint.version
        )
    headers = call.own_headers(endpoint)
    accepted = "text/event-stream" if operation.streams else content_type
    headers["accept"] = f"{accepted}, application/json"
    if body:
        headers["content-type"] = content_type
    return Request(method, url, headers, body, endpoint.gets_credentials)


def _below(url: httpx.URL, target: str) -> httpx.URL:
    path, _, query = url.raw_path.decode().partition("?")
    if query:
        target += f"&{query}" if "?" in target else f"?{query}"
    try:
        return url.copy_with(raw_path=(path.rstrip("/") + target).encode())
    except httpx.InvalidURL as error:
        reason = Reason("too_large", f"the request does not fit into a URL: {error}")
        raise EncodeError([problem_at((), reason)]) from None


def _read(
    body: bytes,
    status: int,
    endpoint: Endpoint,
    call: AgentCall,
    request_id: str,
) -> Any:
    cls, options = call.operation.response_type, call.settings.reading
    is_rest = endpoint.binding == "HTTP+JSON"
    if cls is AgentCard:
        limit = call.settings.max_bytes
        if is_rest:
            tree = rest.read_result(body, status=status, max_bytes=limit)
        else:
            tree = jsonrpc.read_result(body, id=request_id, status=status, max_bytes=limit)
        return read_card(tree, endpoint.url, options)
    if is_rest:
        return rest.read_response(body, cls, status=status, tolerant=True, **options)
    is_old = endpoint.version == "0.3"
    return jsonrpc.read_response(
        body, cls, id=request_id, status=status, tolerant=True, allow_v03=is_old, **options
    )


def read_card(data: bytes | dict[str, Any], source: httpx.URL, reading: ReadOptions) -> AgentCard:
    """Read a card that may have faults, and log those in one record."""
    card, problems = cards.read(data, **reading)
    if problems:
        # A hint is for whoever wrote the card, and this log is read by a caller.
        listed = [str(problem._replace(hint="")) for problem in problems]
        log.warning(
            "The agent card at %s has faults that do not stop a call: %s",
            redacted(source),
            "; ".join(listed[:_MAX_PROBLEMS_LOGGED]),
        )
    return card
