"""The two clients. They differ only in how they wait."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Generator
from typing import TYPE_CHECKING, Any, ClassVar

import httpx

from a2a_wire_pb import AgentCard, AgentInterface

from .. import v03
from .._protojson.codec import message_problems
from .._protojson.problems import EncodeError, problem_at
from ..bindings import OPERATIONS
from . import _calls, _discovery, _http
from ._endpoints import Endpoint, require_binding
from ._methods import paged, paged_async, stream, stream_async, unary, unary_async
from ._settings import Options, Settings, parse_url, show

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class _BaseClient:
    _is_async: ClassVar[bool]

    def __init__(
        self,
        url: str,
        binding: str = "JSONRPC",
        *,
        version: str = "1.0",
        tenant: str = "",
        **options: Unpack[Options],
    ) -> None:
        """Call the endpoint at `url` directly, with no card. The options are those of `connect`."""
        require_binding(binding)
        place = _discovery.grpc_url(url, "https") if binding == "GRPC" else parse_url(url)
        self._settings = Settings(place, options)
        self._endpoint = Endpoint(self._settings, place, binding, version, tenant)
        self.card: AgentCard | None = None
        """The card that `connect` found."""
        self.interface = AgentInterface(
            url=show(place), protocol_binding=binding, protocol_version=version, tenant=tenant
        )
        """The interface in use."""
        self._http_type: Any = httpx.AsyncClient if self._is_async else httpx.Client
        self._http_client: Any = self._settings.http_client
        self._channel = self._settings.grpc_channel
        if not (self._http_client is None or isinstance(self._http_client, self._http_type)):
            raise TypeError(f"http_client must be an httpx.{self._http_type.__name__}")
        if self._http_client is None and binding != "GRPC":
            self._http_client = self._http_type()
        if binding == "GRPC":
            self._open_channel()

    def _open_channel(self) -> None:
        from . import _grpc  # only now is the extra needed

        self._channel = self._channel or _grpc.open_channel(self._endpoint, self._is_async)

    def _adopt(
        self, card: AgentCard, card_url: httpx.URL, binding: str | None, allow_v03: bool
    ) -> None:
        if binding is not None:
            require_binding(binding)
        elif self._settings.grpc_channel:
            binding = "GRPC"
        self.card, self.interface = card, _discovery.choose(card, binding, allow_v03)
        self._endpoint = _discovery.endpoint_for(self.interface, card_url, self._settings)
        if self._endpoint.binding == "GRPC":
            self._open_channel()

    def _run(self, call: _calls.Call[Any]) -> Any:
        """A generator, blocking or async, of the call's responses."""
        endpoint, operation, params = self._endpoint, OPERATIONS[call.operation], call.params
        params.tenant = endpoint.tenant
        problems = (
            message_problems(params, False) if self._settings.reading.get("validate", True) else []
        )
        if getattr(params, "task_id", None) == "" and not problems:
            problems.append(problem_at(("taskId",), "required, but missing"))
        if problems:
            raise EncodeError(problems)
        if endpoint.binding != "GRPC":
            return self._send(endpoint.exchange(operation, params))
        from . import _grpc

        return (_grpc.run_async if self._is_async else _grpc.run)(
            self._channel, _grpc.Rpc(endpoint, operation, params)
        )

    def _send(self, exchange: _http.Exchange) -> Any:
        return (_http.run_async if self._is_async else _http.run)(self._http_client, exchange)

    def _own(self) -> tuple[Any, Any]:
        """The HTTP client and the channel, if they are ours to close."""
        return (
            None if self._settings.http_client else self._http_client,
            None if self._settings.grpc_channel else self._channel,
        )


class Client(_BaseClient):
    """Calls one agent, with the same results and errors over every binding."""

    _is_async = False

    @classmethod
    def connect(
        cls,
        url: str,
        binding: str | None = None,
        *,
        card: AgentCard | None = None,
        allow_v03: bool = True,
        **options: Unpack[Options],
    ) -> Self:
        """Fetch the agent's card, and use the first of its interfaces that this client speaks.

        Args:
            url: The agent's base URL, or that of its card if it ends in `.json`.
            binding: "JSONRPC", "HTTP+JSON" or "GRPC", in place of the card's preference.
            card: Use this card instead of fetching one.
            allow_v03: Speak v0.3 if the card offers nothing newer.
            headers: Sent with every request, also as gRPC metadata.
            extensions: The URIs of the extensions to use.
            trust: Other hosts to which a card or a redirect may lead. `http://host` also allows
                leaving TLS.
            timeout: The seconds of silence to put up with; 600 by default, None for no limit.
            http_client: Your own httpx client, which stays yours to close.
            grpc_channel: Your own gRPC channel, likewise.
            validate, strict, big_ints, max_bytes: As for `from_json`.
        """
        self = cls(url, **options)
        try:
            found = (card, self._endpoint.url) if card else self._fetch_card(v03.from_dict)
            self._adopt(found[0], found[1], binding, allow_v03)
        except BaseException:
            self.close()
            raise
        return self

    def _fetch_card(self, read: Callable[..., Any]) -> tuple[Any, httpx.URL]:
        for exchange in _discovery.card_exchanges(self._endpoint.url, self._settings, read):
            (card,) = self._send(exchange)
            if card is not None:
                break
        return card, exchange.url

    def close(self) -> None:
        """Close the connections that this client opened."""
        for resource in filter(None, self._own()):
            resource.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    send_message = unary(_calls.send_message)
    stream_message = stream(_calls.stream_message)
    get_task = unary(_calls.get_task)
    list_tasks = paged(_calls.list_tasks)
    list_tasks_page = unary(_calls.list_tasks_page)
    cancel_task = unary(_calls.cancel_task)
    subscribe_to_task = stream(_calls.subscribe_to_task)
    create_push_config = unary(_calls.create_push_config)
    get_push_config = unary(_calls.get_push_config)
    list_push_configs = paged(_calls.list_push_configs)
    delete_push_config = unary(_calls.delete_push_config)
    get_extended_card = unary(_calls.get_extended_card)


class AsyncClient(_BaseClient):
    """`Client` for asyncio."""

    _is_async = True

    @classmethod
    def connect(
        cls,
        url: str,
        binding: str | None = None,
        *,
        card: AgentCard | None = None,
        allow_v03: bool = True,
        **options: Unpack[Options],
    ) -> _Connecting:
        """Like `Client.connect`. Use the result with `async with`, or `await` it."""

        async def connecting() -> AsyncClient:
            self = cls(url, **options)
            try:
                found = (card, self._endpoint.url) if card else await self._fetch_card()
                self._adopt(found[0], found[1], binding, allow_v03)
            except BaseException:
                await self.aclose()
                raise
            return self

        return _Connecting(connecting)

    async def _fetch_card(self) -> tuple[Any, httpx.URL]:
        for exchange in _discovery.card_exchanges(
            self._endpoint.url, self._settings, v03.from_dict
        ):
            (card,) = [card async for card in self._send(exchange)]
            if card is not None:
                break
        return card, exchange.url

    async def aclose(self) -> None:
        """Close the connections that this client opened."""
        http_client, channel = self._own()
        if http_client:
            await http_client.aclose()
        if channel:
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    send_message = unary_async(_calls.send_message)
    stream_message = stream_async(_calls.stream_message)
    get_task = unary_async(_calls.get_task)
    list_tasks = paged_async(_calls.list_tasks)
    list_tasks_page = unary_async(_calls.list_tasks_page)
    cancel_task = unary_async(_calls.cancel_task)
    subscribe_to_task = stream_async(_calls.subscribe_to_task)
    create_push_config = unary_async(_calls.create_push_config)
    get_push_config = unary_async(_calls.get_push_config)
    list_push_configs = paged_async(_calls.list_push_configs)
    delete_push_config = unary_async(_calls.delete_push_config)
    get_extended_card = unary_async(_calls.get_extended_card)


class _Connecting:
    def __init__(self, connect: Callable[[], Coroutine[Any, Any, AsyncClient]]) -> None:
        self._connect = connect

    def __await__(self) -> Generator[Any, None, AsyncClient]:
        return self._connect().__await__()

    async def __aenter__(self) -> AsyncClient:
        self._client = await self
        return self._client

    async def __aexit__(self, *exception: object) -> None:
        await self._client.aclose()
