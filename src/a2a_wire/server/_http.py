"""Answering JSON-RPC and HTTP+JSON."""

from contextlib import nullcontext
from functools import partial

from .._codec.protojson.problems import quote
from .._codec.schema.options import ReadOptions
from ..bindings import OPERATIONS, Request, errors, headers, jsonrpc, rest
from ._call import Call
from ._exchange import NOT_CACHED, Exchange, HeaderList
from ._service import CANCELLABLE, Service, error_headers, log_refusal
from ._v03_answers import V03Stream, write_v03

# JSON-RPC reports errors with status 200, but proxies and HTTP clients act on these.
_HTTP_LEVEL_STATUSES = {401, 403, 413, 415, 429, 503}


class HttpBindings:
    def __init__(
        self, service: Service, options: ReadOptions, allow_v03: bool, keep_alive: float | None
    ) -> None:
        self._service = service
        self._options = options
        self._allow_v03 = allow_v03
        self._keep_alive = keep_alive

    async def answer(self, exchange: Exchange) -> None:
        """JSON-RPC is a POST to the app's root, and every other path belongs to HTTP+JSON."""
        try:
            request = await self._read(exchange)
        except errors.ProtocolError as error:
            log_refusal("HTTP+JSON" if exchange.path else "JSONRPC", error)
            await send_error(exchange, error, None)
            return
        try:
            if not self._service.is_started:
                await self._service.require_started()
            await self._run(exchange, request)
        except errors.ProtocolError as error:
            await send_error(exchange, error, request)

    async def _read(self, exchange: Exchange) -> Request:
        if not exchange.path and exchange.method != "POST":
            raise errors.MethodNotFoundError(
                "JSON-RPC takes POST; the agent's card is at .well-known/agent-card.json",
                http_status=405,
                headers={"Allow": "POST"},
            )
        body = await exchange.read_body(self._options["max_bytes"])
        if exchange.path:
            target = f"{exchange.path}?{exchange.query}"
            request = rest.read_request(exchange.method, target, body, **self._options)
            if _version_of(exchange) != "1.0":
                raise _version_refusal(_version_of(exchange))
            return request
        return self._read_jsonrpc(body, _version_of(exchange))

    def _read_jsonrpc(self, body: bytes, asked: str) -> Request:
        """The method's name shows a request's version, and the header must agree with it."""
        dialect = "1.0" if asked == "1.0" else headers.dialect_of(asked)
        is_served = dialect == "1.0" or (dialect == "0.3" and self._allow_v03)
        try:
            request = jsonrpc.read_request(body, allow_v03=dialect != "1.0", **self._options)
        except errors.ProtocolError as error:
            if is_served:
                raise
            request_id, is_notification = error.request_id, error.is_notification
        else:
            if is_served and request.version == dialect:
                return request
            request_id, is_notification = request.id, request.is_notification
        refusal = _version_refusal(asked)
        refusal.request_id, refusal.is_notification = request_id, is_notification
        raise refusal

    async def _run(self, exchange: Exchange, request: Request) -> None:
        call = Call(
            request.params,
            headers=exchange.scope["headers"],
            binding="HTTP+JSON" if exchange.path else "JSONRPC",
            version=request.version,
            scope=exchange.scope,
        )
        exchange.more_headers = lambda: _encoded(self._service.response_headers(call))
        if OPERATIONS[request.operation].streams:
            await self._stream(exchange, request, call)
        else:
            await self._answer_once(exchange, request, call)

    async def _answer_once(self, exchange: Exchange, request: Request, call: Call) -> None:
        write = (rest if exchange.path else jsonrpc).write_response
        if request.version == "0.3":
            write = partial(write_v03, write)
        with exchange.watch() if request.operation in CANCELLABLE else nullcontext():
            body = await self._service.answer(request, call, write)
        if request.is_notification:
            await exchange.respond(204, [])
        else:
            await exchange.respond(200, [_content_type(exchange), NOT_CACHED], body)

    async def _stream(self, exchange: Exchange, request: Request, call: Call) -> None:
        if request.is_notification:
            with exchange.watch():
                await self._service.stream(request, call, _discard)
            await exchange.respond(204, [])
            return
        with exchange.watch(self._keep_alive):
            if request.version == "0.3":
                async with V03Stream(exchange, request) as old:
                    await self._service.stream(request, call, old.send)
            else:
                write = (rest if exchange.path else jsonrpc).write_event
                await self._service.stream(
                    request, call, lambda event: exchange.write(write(request, event))
                )
        await exchange.write(b"", is_last=True)


async def _discard(event: object) -> None:
    """A JSON-RPC notification gets no answer."""


async def send_error(
    exchange: Exchange, error: errors.ProtocolError, request: Request | None
) -> None:
    sent = [_content_type(exchange), NOT_CACHED, *_encoded(error_headers(error))]
    is_http_level = error.http_status in _HTTP_LEVEL_STATUSES or exchange.method != "POST"
    if (request or error).is_notification:
        await exchange.respond(error.http_status if is_http_level else 204, sent)
    elif request and (exchange.is_streaming or (_reads_only_events(request) and not is_http_level)):
        frame = (rest if exchange.path else jsonrpc).write_event(request, error)
        await exchange.write(frame, is_last=True)
    elif exchange.path:
        status, body = rest.write_error(error)
        await exchange.respond(status, sent, body)
    else:
        status = error.http_status if is_http_level else 200
        await exchange.respond(status, sent, jsonrpc.write_error(error, request))


def _content_type(exchange: Exchange) -> tuple[bytes, bytes]:
    """A2A's own media type is newer than some clients, so it goes only to those that name it."""
    if exchange.path:
        named = exchange.header(b"accept") + exchange.header(b"content-type")
        if rest.CONTENT_TYPE in named.lower():
            return b"content-type", rest.CONTENT_TYPE.encode()
    return b"content-type", jsonrpc.CONTENT_TYPE.encode()


def _version_of(exchange: Exchange) -> str:
    if exchange.header(b"a2a-version") == "1.0":
        return "1.0"
    return headers.read_version(exchange.scope["headers"], exchange.query)


def _version_refusal(asked: str) -> errors.ProtocolError:
    return errors.VersionNotSupportedError(
        f"This call cannot be made in A2A {quote(asked)}; send {headers.VERSION}: 1.0"
    )


def _reads_only_events(request: Request) -> bool:
    """The official v0.3 client cannot read an error that comes in place of a stream."""
    return request.version == "0.3" and OPERATIONS[request.operation].streams


def _encoded(named: dict[str, str]) -> HeaderList:
    return [(name.lower().encode(), value.encode()) for name, value in named.items()]
