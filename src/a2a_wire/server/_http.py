"""Answering JSON-RPC and HTTP+JSON."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from a2a_wire_pb import Message, Task, TaskStatusUpdateEvent

from .._content.events import is_interrupted, is_terminal, payload_of
from .._protojson.problems import EncodeError, quote
from .._schema.options import ReadOptions
from ..bindings import OPERATIONS, Request, errors, headers, jsonrpc, rest
from ._call import Call
from ._exchange import NOT_CACHED, Exchange, HeaderList
from ._results import paths_of
from ._service import CANCELLABLE, CallerLeftError, Service, error_headers, log_refusal, sendable

# JSON-RPC reports errors with status 200, but proxies and HTTP clients act on these.
_HTTP_LEVEL_STATUSES = {401, 403, 413, 415, 429, 503}
_PAUSE_SECONDS = 0.5  # how long a pause waits to learn whether it ends a v0.3 stream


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
        exchange.more_headers = lambda: _extension_headers(call)
        if OPERATIONS[request.operation].streams:
            await self._stream(exchange, request, call)
        else:
            await self._answer_once(exchange, request, call)

    async def _answer_once(self, exchange: Exchange, request: Request, call: Call) -> None:
        write = (rest if exchange.path else jsonrpc).write_response
        if request.version == "0.3":
            write = partial(_write_old, write)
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
                async with _OldStream(exchange, request) as old:
                    await self._service.stream(request, call, old.send)
            else:
                write = (rest if exchange.path else jsonrpc).write_event
                await self._service.stream(
                    request, call, lambda event: exchange.write(write(request, event))
                )
        await exchange.write(b"", is_last=True)


class _OldStream:
    """Writes a v0.3 stream, whose last event alone says `final: true`.

    An end is final at once, and nothing is sent after it. A pause may be the last event, as a
    question is, or the work may go on, as after consent is given. So a pause is held back until
    the next event or the stream's end tells which, or else for a moment. Where the stream then ends
    with the task at rest and nothing said to be final, the last status is sent again. A stream that
    leaves its task at work has no final event, since callers would take half an answer as whole.
    """

    def __init__(self, exchange: Exchange, request: Request) -> None:
        self._exchange, self._request = exchange, request
        self._closing_frame = b""  # the task's last status, as a final one
        self._is_at_rest = self._has_ended = False
        self._held_frame = b""
        self._timer: asyncio.Task[None] | None = None

    async def send(self, event: Any) -> None:
        if self._has_ended:
            return
        await self._release()
        frame, payload = self._frame(event, final=False), payload_of(event)
        if isinstance(payload, (Task, TaskStatusUpdateEvent)):
            self._closing_frame = self._frame(_as_update(payload), final=True)
            self._is_at_rest = is_terminal(payload) or is_interrupted(payload)
        elif isinstance(payload, Message):  # some agents answer so, and leave the task as it is
            self._is_at_rest = bool(self._closing_frame)
        if not (self._is_at_rest and isinstance(payload, TaskStatusUpdateEvent)):
            await self._exchange.write(frame)
        elif is_terminal(payload):
            self._has_ended = True
            await self._exchange.write(self._closing_frame)
        else:
            self._held_frame = frame
            self._timer = asyncio.create_task(self._release_soon())

    async def __aenter__(self) -> "_OldStream":
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        self._stop_timer()
        if isinstance(error, errors.ProtocolError):
            await self._release()
            return self._has_ended  # not even an error follows the final event
        if error is None and self._is_at_rest and not self._has_ended:
            await self._exchange.write(self._closing_frame)
        return False

    def _frame(self, event: Any, final: bool) -> bytes:
        return _write_old(partial(jsonrpc.write_event, final=final), self._request, event)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    async def _release(self) -> None:
        self._stop_timer()
        if frame := self._held_frame:
            self._held_frame = b""
            await self._exchange.write(frame)

    async def _release_soon(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        self._timer = None  # a write that has begun is not cancelled, and later ones wait for it
        with suppress(CallerLeftError):
            await self._release()


def _as_update(holder: Task | TaskStatusUpdateEvent) -> TaskStatusUpdateEvent:
    if isinstance(holder, TaskStatusUpdateEvent):
        return holder
    return TaskStatusUpdateEvent(
        task_id=holder.id, context_id=holder.context_id, status=holder.status
    )


def _write_old(write: Callable[[Request, Any], bytes], request: Request, result: Any) -> bytes:
    try:
        return write(request, result)
    except EncodeError as error:
        raise errors.VersionNotSupportedError(
            f"A2A 0.3 cannot express the answer's {paths_of(error)}; call with version 1.0"
        ) from error


async def _discard(event: object) -> None:
    """A JSON-RPC notification gets no answer."""


async def send_error(
    exchange: Exchange, error: errors.ProtocolError, request: Request | None
) -> None:
    error = sendable(error)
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


def _extension_headers(call: Call) -> HeaderList:
    if not call.extensions:
        return []
    named = headers.write(call.extensions, version=call.version)
    del named[headers.VERSION]
    return _encoded(named)


def _encoded(named: dict[str, str]) -> HeaderList:
    return [(name.lower().encode(), value.encode()) for name, value in named.items()]
