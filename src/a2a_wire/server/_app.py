"""The ASGI application."""

import hashlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, MutableMapping, Sequence
from contextlib import asynccontextmanager
from email.utils import formatdate
from typing import Any
from urllib.parse import quote

from a2a_wire_pb import AgentCard, AgentInterface

from .. import cards
from .._extras import needs_extra
from .._protojson.codec import ReadOptions
from .._protojson.data import BigInts, require_big_ints
from ..bindings import errors
from ._call import Call
from ._cards import interfaces_at, require_servable, with_interfaces
from ._exchange import CallerLeftError, Exchange, host_of, prefix_of
from ._function import AgentFunction, FunctionHandler
from ._handler import Handler
from ._http import HttpBindings, send_error
from ._results import copy_of
from ._service import Service
from ._user_code import log, result_of

_CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_CARD_MAX_AGE = b"max-age=300"
_MAX_WRITTEN_CARDS = 64  # one for each address, and callers choose the host
_PORT = re.compile(r":\d+$")


class App:
    """An ASGI application that serves an agent over JSON-RPC, HTTP+JSON and v0.3 JSON-RPC.

    Args:
        handler: A function of `(message, call)`, or a `Handler`.
        card: The agent's card. Interfaces that it lacks come from each request's address, and
            capabilities from the handler. It may be left out if the handler has its own, as a
            `Gateway` does.
        max_bytes: Refuse a larger request.
        keep_alive: Send a keep-alive on a stream after this many idle seconds. None never does.
        allow_v03: Answer v0.3 JSON-RPC callers too.
        strict: Refuse what is otherwise only a warning, such as an unknown field.
        big_ints: What becomes of an integer in data or metadata that a double would change.
        keep_unknown: Keep the fields of a request that this schema does not know.
    """

    def __init__(
        self,
        handler: AgentFunction | Handler,
        card: AgentCard | None = None,
        *,
        max_bytes: int = 16 * 2**20,
        keep_alive: float | None = 15.0,
        allow_v03: bool = True,
        strict: bool = False,
        big_ints: BigInts = "refuse",
        keep_unknown: bool = False,
    ) -> None:
        self._handler = handler if isinstance(handler, Handler) else FunctionHandler(handler)
        if card is not None:
            require_servable(card)
            card = copy_of(card)
        elif type(self._handler).describe is Handler.describe:
            raise TypeError("this handler needs a card, such as new_card(name, description)")
        if max_bytes < 1 or (keep_alive is not None and keep_alive <= 0):
            raise ValueError("max_bytes and keep_alive must be above 0")
        require_big_ints(big_ints)

        self._options = ReadOptions(
            max_bytes=max_bytes,
            strict=strict,
            big_ints=big_ints,
            keep_unknown=keep_unknown or self._handler.keep_unknown,
        )
        self._allow_v03 = allow_v03
        self._keep_alive = keep_alive
        self._service = Service(self._handler, card, self._interfaces_for)
        self._http = HttpBindings(self._service, self._options, allow_v03, keep_alive)
        self._grpc_address: tuple[str, int] | None = None
        self._written_cards: dict[tuple[str, str], tuple[bytes, bytes]] = {}
        self._started = formatdate(usegmt=True).encode()

    async def __call__(
        self,
        scope: MutableMapping[str, Any],
        receive: Callable[[], Awaitable[MutableMapping[str, Any]]],
        send: Callable[[MutableMapping[str, Any]], Awaitable[None]],
    ) -> None:
        if scope["type"] == "http":
            exchange = Exchange(scope, receive, send)
            try:
                if exchange.path in _CARD_PATHS and exchange.method in ("GET", "HEAD"):
                    await self._send_card(exchange)
                else:
                    await self._http.answer(exchange)
            except CallerLeftError:
                log.debug("The caller left before its answer was complete")
        elif scope["type"] == "lifespan":
            await receive()
            await send({"type": "lifespan.startup.complete"})
            await receive()
            await result_of(self._handler.aclose)
            await send({"type": "lifespan.shutdown.complete"})
        else:
            await send({"type": "websocket.close"})

    @asynccontextmanager
    async def serve_grpc(
        self, address: str, *, credentials: Any = None, interceptors: Sequence[Any] = ()
    ) -> AsyncIterator[int]:
        """Serve the same handler over gRPC for the length of an `async with`, which gives the port.

        A card that lists no interfaces of its own offers this one meanwhile. It needs the `grpc`
        extra.

        Args:
            address: Where to listen, as "host:port". Port 0 picks a free one.
            credentials: A `grpc.ServerCredentials` for TLS. Without it, calls are in plain text.
            interceptors: Each a `grpc.aio.ServerInterceptor`. ASGI middleware never sees a gRPC
                call, so these must do the authentication.
        """
        with needs_extra("grpc"):
            from ._grpc import listening

        async with listening(
            self._service, self._options, self._keep_alive, address, credentials, interceptors
        ) as port:
            self._grpc_address = (address.rpartition(":")[0], port)
            try:
                yield port
            finally:
                self._grpc_address = None

    async def _send_card(self, exchange: Exchange) -> None:
        try:
            card = await self._service.card()
        except errors.ProtocolError as error:
            await send_error(exchange, error, None)
            return

        addresses = self._addresses(exchange.scope)
        if addresses not in self._written_cards:
            if len(self._written_cards) >= _MAX_WRITTEN_CARDS:
                self._written_cards.clear()
            complete = with_interfaces(card, interfaces_at(*addresses, self._allow_v03))
            body = cards.to_json(complete).encode()
            etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'.encode()
            self._written_cards[addresses] = body, etag
        body, etag = self._written_cards[addresses]

        sent = [(b"cache-control", _CARD_MAX_AGE), (b"etag", etag)]
        known = exchange.header(b"if-none-match")
        if known == "*" or etag.decode() in known:
            await exchange.respond(304, sent)
        else:
            sent += [(b"last-modified", self._started), (b"content-type", b"application/json")]
            await exchange.respond(200, sent, body)

    def _addresses(self, scope: Mapping[str, Any]) -> tuple[str, str]:
        """The app's URL and its gRPC address, as this caller would reach them."""
        host = host_of(scope)
        url = f"{scope.get('scheme', 'http')}://{host}{quote(prefix_of(scope))}"
        if self._grpc_address is None:
            return url, ""
        return url, f"{_PORT.sub('', host)}:{self._grpc_address[1]}"

    def _interfaces_for(self, call: Call) -> list[AgentInterface]:
        if call.binding != "GRPC":
            addresses = self._addresses(call.scope)
            return interfaces_at(*addresses, self._allow_v03)
        # grpcio does not tell a server which host was asked for.
        assert self._grpc_address
        return interfaces_at("", "{}:{}".format(*self._grpc_address))
