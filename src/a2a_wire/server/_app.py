"""The ASGI application."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, MutableMapping, Sequence
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

from a2a_wire_pb import AgentCard, TaskState

from .._codec.schema.options import BigInts, ReadOptions, Unpack, require_big_ints
from .._extras import needs_extra
from ..bindings import errors
from ..bindings.headers import EXACT, SUBSCRIPTIONS, HeaderMap
from ._call import Call
from ._exchange import Exchange, Receive, Send, host_of, prefix_of
from ._functions.handler import FunctionHandler, TaskOptions
from ._functions.outputs import AgentFunction
from ._handler import Handler
from ._http import HttpBindings, send_error
from ._service import CallerLeftError, Service
from ._user_code import log

_CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_PORT = re.compile(r":\d+$")


class App:
    """An ASGI application that serves an agent over JSON-RPC, HTTP+JSON and v0.3 JSON-RPC.

    Args:
        handler: A function of `(message, call)`, or a `Handler`.
        card: The agent's card. Interfaces that it lacks come from each request's address, and
            capabilities from the handler. It may be left out if the handler has its own, as a
            `Gateway` does.
        extended_card: A fuller card, which only a call with an owner can get.
        owner: A function that checks a `Call`'s credentials, and returns the user's id or None.
            It may be async, and must not block. By default the owner is the `identity` of the
            ASGI user. If the card requires credentials, a call with no owner gets status 401.
        on_startup: A function with no arguments, async or not, to run before the first call, such
            as one that loads a model.
        max_bytes: The largest request to accept. A larger one gets status 413.
        keep_alive: Send a keep-alive on a stream after this many idle seconds. None sends none.
            The official client gives up after five idle seconds, unless it is told otherwise.
        allow_v03: Answer v0.3 JSON-RPC callers too.
        strict: Refuse what is otherwise only a warning, such as an unknown field.
        big_ints: What becomes of an integer in data or metadata that a double would change.
        keep_unknown: Keep the fields of a request that this schema does not know.
        tasks: Where a function's tasks are kept and what bounds them, such as
            `store="sqlite:///tasks.db"`.
    """

    def __init__(
        self,
        handler: AgentFunction | Handler,
        card: AgentCard | None = None,
        *,
        extended_card: AgentCard | None = None,
        owner: Callable[[Call], str | Awaitable[str | None] | None] | None = None,
        on_startup: Callable[[], object] | None = None,
        max_bytes: int = 16 * 2**20,
        keep_alive: float | None = 3.0,
        allow_v03: bool = True,
        strict: bool = False,
        big_ints: BigInts = "refuse",
        keep_unknown: bool = False,
        **tasks: Unpack[TaskOptions],
    ) -> None:
        if not isinstance(handler, Handler):
            handler = FunctionHandler(handler, getattr(card, "name", ""), **tasks)
        elif tasks:
            raise TypeError(f"App takes no {next(iter(tasks))}= with a Handler")
        if not all(each is None or callable(each) for each in (owner, on_startup)):
            raise TypeError("owner= and on_startup= each take a function")
        if card is None and type(handler).describe is Handler.describe:
            raise TypeError("this handler needs a card, such as new_card(name, description)")
        if max_bytes < 1 or (keep_alive is not None and keep_alive <= 0):
            raise ValueError("max_bytes and keep_alive must be above 0")
        require_big_ints(big_ints)

        self._options = ReadOptions(
            max_bytes=max_bytes,
            strict=strict,
            big_ints=big_ints,
            keep_unknown=keep_unknown or handler.keep_unknown,
        )
        self._keep_alive = keep_alive
        self._service = Service(
            handler, card, extended_card, allow_v03, owner, on_startup, self._addresses_of
        )
        self._http = HttpBindings(self._service, self._options, allow_v03, keep_alive)
        self._grpc_address: tuple[str, int] | None = None

    async def __call__(
        self,
        scope: MutableMapping[str, Any],
        receive: Callable[[], Awaitable[MutableMapping[str, Any]]],
        send: Callable[[MutableMapping[str, Any]], Awaitable[None]],
    ) -> None:
        if scope["type"] == "http":
            exchange = Exchange(scope, receive, send)
            try:
                if exchange.path in _CARD_PATHS:
                    await self._send_card(exchange)
                else:
                    await self._http.answer(exchange)
            except CallerLeftError:
                log.debug("The caller left before its answer was complete")
        elif scope["type"] == "lifespan":
            await self._follow_lifespan(receive, send)
        else:
            await send({"type": "websocket.close"})

    @asynccontextmanager
    async def lifespan(self, parent: object = None) -> AsyncIterator[None]:
        """Start the agent, and close it at the end of an `async with`.

        An ASGI server does this itself. A framework does not do it for a mounted app, so pass it
        on, as in `FastAPI(lifespan=agent.lifespan)`. Otherwise the first request starts the agent,
        and nothing closes it.
        """
        await self._service.start()
        try:
            yield
        finally:
            await self._service.close()

    async def delete_tasks(self, *, owner: str, tenant: str | None = None) -> int:
        """Erase all that a function agent stores for one owner, and say how many tasks that was.

        The owner's running functions stop, on other workers within about four seconds, and store
        nothing more. In a script, call this inside `async with app.lifespan()`.

        The same name in two tenants stands for two owners. So if the name has tasks in a tenant,
        you must pass `tenant`, or "" for requests that named none. Otherwise this deletes nothing,
        and raises a `ValueError` that lists up to 20 tenants. That check misses a tenant whose name
        and the owner's are together longer than 395 characters as escaped JSON.
        """
        if not (isinstance(owner, str) and isinstance(tenant, str | None)):
            raise TypeError("owner= and tenant= each take a string")
        return await self._function_handler().delete_tasks(owner, tenant)

    async def count_tasks(self) -> dict[TaskState.ValueType, int]:
        """How many tasks a function agent's store has in each state, over all owners.

        A state with none is left out. In a script, call this inside `async with app.lifespan()`.
        """
        return await self._function_handler().count_tasks()

    def _function_handler(self) -> FunctionHandler:
        if not isinstance(handler := self._service.handler, FunctionHandler):
            raise TypeError("only an App that serves a function has a store of tasks")
        return handler

    async def _follow_lifespan(self, receive: Receive, send: Send) -> None:
        phase = "startup"
        await receive()
        try:
            async with self.lifespan():
                await send({"type": "lifespan.startup.complete"})
                phase = "shutdown"
                await receive()
        except Exception as error:  # a server would take an exception to mean "no lifespan"
            log.exception("The agent's %s failed", phase)
            await send({"type": f"lifespan.{phase}.failed", "message": repr(error)})
        else:
            await send({"type": "lifespan.shutdown.complete"})

    @asynccontextmanager
    async def serve_grpc(
        self, address: str, *, credentials: Any = None, interceptors: Sequence[Any] = ()
    ) -> AsyncIterator[int]:
        """Serve the same handler over gRPC for the length of an `async with`, which gives the port.

        A card that lists no interfaces of its own offers this one meanwhile. If the agent has not
        been started, this starts it and closes it. It needs the `grpc` extra.

        Args:
            address: Where to listen, as "host:port". Port 0 picks a free one, and one that is
                taken raises `RuntimeError`.
            credentials: A `grpc.ServerCredentials` for TLS. Without it, calls are in plain text.
            interceptors: Each a `grpc.aio.ServerInterceptor`. ASGI middleware never sees a gRPC
                call, so authenticate with the app's `owner` function, which does.
        """
        with needs_extra("grpc"):
            from ._grpc import listening

        service = self._service
        must_close = not service.is_started
        await service.start()
        try:
            async with listening(
                service, self._options, self._keep_alive, address, credentials, interceptors
            ) as port:
                earlier = self._grpc_address
                self._grpc_address = (address.rpartition(":")[0], port)
                try:
                    yield port
                finally:
                    self._grpc_address = earlier
        finally:
            if must_close and service.is_started:
                await service.close()

    async def _send_card(self, exchange: Exchange) -> None:
        try:
            if exchange.method not in ("GET", "HEAD"):
                allowed = {"Allow": "GET, HEAD"}
                raise errors.MethodNotFoundError("GET the card", http_status=405, headers=allowed)
            await self._service.require_started()
            served = await self._service.card(HeaderMap(exchange.scope["headers"]))
        except errors.ProtocolError as error:
            await send_error(exchange, error, None)
            return

        # Shared caches may keep a card only if it does not depend on the Host or on credentials.
        is_shared = served.card.supported_interfaces and not self._service.handler._card_varies
        caching = b"max-age=300" if is_shared else b"private, max-age=300"
        body, etag = served.written_at(*self._addresses_of(exchange.scope))
        sent = [(b"cache-control", caching), (b"etag", etag)]
        if self._service.handler.exact_subscriptions:  # so that a client need not poll to find out
            sent.append((SUBSCRIPTIONS.lower().encode(), EXACT.encode()))
        known = exchange.header(b"if-none-match")
        if known == "*" or etag.decode() in known:
            await exchange.respond(304, sent)
        else:
            sent += [(b"last-modified", served.modified), (b"content-type", b"application/json")]
            await exchange.respond(200, sent, body)

    def _addresses_of(self, scope: Mapping[str, Any]) -> tuple[str, str]:
        """The app's URL and its gRPC address, as this caller would reach them."""
        grpc_host, grpc_port = self._grpc_address or ("", 0)
        if "grpc_context" in scope:  # grpcio does not tell a server which host was asked for
            return "", f"{grpc_host}:{grpc_port}"
        host = host_of(scope)
        url = f"{scope.get('scheme', 'http')}://{host}{quote(prefix_of(scope))}"
        return url, f"{_PORT.sub('', host)}:{grpc_port}" if grpc_port else ""
