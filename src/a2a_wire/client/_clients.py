"""The two clients. They differ only in how they wait."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Generator
from typing import TYPE_CHECKING, Any, ClassVar

from a2a_wire_pb import AgentCard, AgentInterface

from . import _calls
from ._calls import Options
from ._methods import paged, paged_async, stream, stream_async, unary, unary_async

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class _BaseClient:
    _is_async: ClassVar[bool]
    card: AgentCard | None = None
    """The card that `connect` found."""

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
        from ._session import Session  # httpx takes as long to import as all the rest

        self._session = Session(self._is_async, url, binding, version, tenant, options)

    @classmethod
    def _before_discovery(cls, url: str, options: Options) -> Self:
        if "tenant" in options or "version" in options:
            raise TypeError("the card gives the tenant and the version; to choose, call the class")
        return cls(url, **options)

    @property
    def interface(self) -> AgentInterface:
        """The interface in use."""
        return self._session.interface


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
        self = cls._before_discovery(url, options)
        try:
            self.card, source = (card, None) if card else self._fetch_card()
            self._session.adopt(self.card, source, binding, allow_v03)
        except BaseException:
            self.close()
            raise
        return self

    def _fetch_card(self, *read: Callable[..., Any]) -> tuple[AgentCard, Any]:
        for exchange in self._session.card_exchanges(*read):
            (card,) = self._session.send(exchange)
            if card is not None:
                break
        return card, exchange

    def close(self) -> None:
        """Close the connections that this client opened."""
        self._session.close()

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
            self = cls._before_discovery(url, options)
            try:
                self.card, source = (card, None) if card else await self._fetch_card()
                self._session.adopt(self.card, source, binding, allow_v03)
            except BaseException:
                await self.aclose()
                raise
            return self

        return _Connecting(connecting)

    async def _fetch_card(self) -> tuple[AgentCard, Any]:
        for exchange in self._session.card_exchanges():
            (card,) = [card async for card in self._session.send(exchange)]
            if card is not None:
                break
        return card, exchange

    async def aclose(self) -> None:
        """Close the connections that this client opened."""
        for closing in self._session.close():
            await closing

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
