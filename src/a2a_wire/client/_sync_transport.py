"""The blocking transport. Its methods are `async` in name only: none of them ever suspends."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import cast

import httpx

from ._transport import Channel, HttpExchange, Transport
from ._types import GrpcChannel
from ._worker import Worker


class SyncTransport(Transport):
    http_class = "Client"

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def new_exchange(self) -> HttpExchange:
        return _Exchange(self.http_client())

    def _new_channel(self, open_in: Callable[[ModuleType], GrpcChannel]) -> Channel:
        from ._channels import SyncChannel  # only now is the extra needed

        return SyncChannel(open_in)

    async def _close_http_client(self, http_client: httpx.Client) -> None:
        http_client.close()


class _Exchange:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._worker = Worker()
        self._response: httpx.Response | None = None
        self._chunks: Iterator[bytes] = iter(())

    async def send(
        self, request: httpx.Request, with_auth: bool, deadline: float | None
    ) -> httpx.Response:
        return self._worker.call(partial(self._send, request, with_auth), deadline)

    def _send(self, request: httpx.Request, with_auth: bool) -> httpx.Response:
        send = self._client.send if with_auth else partial(self._client.send, auth=None)
        response = self._response = send(request, stream=True, follow_redirects=False)
        # The stream itself: httpx's layers above it cost a tenth of an event's time.
        if not response.is_stream_consumed:
            self._chunks = iter(cast(httpx.SyncByteStream, response.stream))
        return response

    async def read(self, deadline: float | None) -> bytes | None:
        if deadline is None:
            return self._next_chunk()
        return self._worker.call(self._next_chunk, deadline)

    def _next_chunk(self) -> bytes | None:
        return next(self._chunks, None)

    async def aclose(self) -> None:
        if self._worker.is_busy and self._response is not None:
            _interrupt(self._response)
        self._worker.stop(self._close)

    def _close(self) -> None:
        if self._response is not None:
            self._response.close()


def _interrupt(response: httpx.Response) -> None:
    """Wake the thread that is reading. Under HTTP/2 the socket serves other calls too."""
    network_stream = response.extensions.get("network_stream")
    if network_stream is not None and response.http_version.startswith("HTTP/1"):
        with suppress(OSError, TypeError):
            # Not the socket's own method: a TLS socket's would pull its state from the reader.
            socket.socket.shutdown(network_stream.get_extra_info("socket"), socket.SHUT_RDWR)
