"""The async transport. It waits through anyio, as httpx does."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from types import ModuleType
from typing import TypeVar, cast

import anyio
import httpx

from ._errors import DeadlineError
from ._time import seconds_until
from ._transport import Channel, HttpExchange, Transport
from ._types import GrpcChannel

T = TypeVar("T")


async def before(deadline: float | None, start: Callable[[], Awaitable[T]]) -> T:
    if deadline is None:
        return await start()
    if seconds := seconds_until(deadline):
        with anyio.move_on_after(seconds):
            return await start()
    raise DeadlineError


class AsyncTransport(Transport):
    http_class = "AsyncClient"

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    def new_exchange(self) -> HttpExchange:
        return _Exchange(self.http_client())

    def _new_channel(self, open_in: Callable[[ModuleType], GrpcChannel]) -> Channel:
        from ._channels import AsyncChannel  # only now is the extra needed

        return AsyncChannel(open_in)

    async def _close_http_client(self, http_client: httpx.AsyncClient) -> None:
        await http_client.aclose()


class _Exchange:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client
        self._response: httpx.Response | None = None
        self._chunks: AsyncIterator[bytes] | None = None

    async def send(
        self, request: httpx.Request, with_auth: bool, deadline: float | None
    ) -> httpx.Response:
        send = self._client.send if with_auth else partial(self._client.send, auth=None)
        response = self._response = await before(
            deadline, lambda: send(request, stream=True, follow_redirects=False)
        )
        if not response.is_stream_consumed:
            self._chunks = aiter(cast(httpx.AsyncByteStream, response.stream))
        return response

    async def read(self, deadline: float | None) -> bytes | None:
        if self._chunks is None:
            return None
        try:
            if deadline is None:
                return await anext(self._chunks)
            return await before(deadline, self._chunks.__anext__)
        except StopAsyncIteration:
            return None

    async def aclose(self) -> None:
        if self._response is not None:
            await self._response.aclose()
