"""gRPC calls: all the decisions in `Rpc`, and two short loops that do the I/O."""

import asyncio
import math
import re
import threading
import time
from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from .._extras import needs_extra
from .._protojson import texts
from .._protojson.codec import from_binary
from .._protojson.problems import DecodeError, printable, refusal
from ..bindings import Operation
from ..bindings import grpc as binding
from ..bindings._streams import log
from ._endpoints import Endpoint
from ._errors import TransportError
from ._settings import CONNECT_SECONDS, host_of

with needs_extra("grpc"):
    import grpc


def _target(endpoint: Endpoint) -> str:
    url = endpoint.url
    return f"{host_of(url)}:{url.port or (443 if url.scheme == 'https' else 80)}"


def open_channel(endpoint: Endpoint, is_async: bool) -> Any:
    options = [
        ("grpc.max_receive_message_length", min(endpoint.settings.max_bytes, 2**31 - 1)),
        ("grpc.enable_retries", 0),
        # Or a new client would inherit another's wait, of up to two minutes, after a failure.
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.min_reconnect_backoff_ms", int(CONNECT_SECONDS * 1000)),  # gRPC's connect timeout
    ]
    module: Any = grpc.aio if is_async else grpc
    target = f"dns:///{_target(endpoint)}"  # so that a host named "unix" is no local socket
    if endpoint.url.scheme == "https":
        return module.secure_channel(target, grpc.ssl_channel_credentials(), options)
    return module.insecure_channel(target, options)


class Rpc:
    def __init__(self, endpoint: Endpoint, operation: Operation, params: Message) -> None:
        self.streams = operation.streams
        self._endpoint = endpoint
        self._settings = endpoint.settings
        self._operation = operation
        self._request = params.SerializeToString()
        self._call: Any = None
        self._stalled = False
        self.waiting_since: float | None = time.monotonic()  # None while the caller has an event

    def start(self, channel: Any) -> Any:
        sent = {
            **self._settings.headers,
            **{k.lower(): v for k, v in self._endpoint.headers.items()},
        }
        for name in sent:
            if not re.fullmatch(r"[a-z0-9_.-]+(?<!-bin)", name):
                raise ValueError(f"gRPC cannot send a header named {name!r} as text")
        path, metadata = self._operation.grpc_path, tuple(sent.items())
        if self.streams:
            self._call = channel.unary_stream(path)(self._request, metadata=metadata)
            return self._call
        return channel.unary_unary(path)(
            self._request, metadata=metadata, timeout=self._settings.silence
        )

    def cancel_if_stalled(self) -> float | None:
        """gRPC has deadlines but no limit on silence. Returns the seconds until the next look."""
        limit, since = self._settings.silence, self.waiting_since
        if limit is None or since is None:
            return limit
        remaining = since + limit - time.monotonic()
        if remaining > 0:
            return remaining
        self._stalled = True
        self._call.cancel()
        return None

    def read(self, data: bytes) -> Iterator[Any]:
        cls, options = self._operation.response_type, self._settings.reading
        self.waiting_since = None
        try:
            message = from_binary(data, cls, **options)
        except DecodeError:
            if not self.streams or options.get("strict"):
                raise
            message = from_binary(data, cls, validate=False, max_bytes=self._settings.max_bytes)
            if not _is_of_newer_kind(message):
                raise
        if self.streams and _is_of_newer_kind(message):
            log.warning("Skipped an event of an unknown kind")
        else:
            yield message
        self.waiting_since = time.monotonic()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            if self._stalled:
                raise self._silence() from None
            if self._settings.is_closed and not self._settings.grpc_channel:
                raise TransportError("the client was closed") from None
            raise
        except grpc.RpcError as error:
            raise self._explain(error) from error
        finally:
            if self._call is not None:
                self._call.cancel()

    def _silence(self) -> TransportError:
        return TransportError(f"{_target(self._endpoint)} was silent for longer than the timeout")

    def _explain(self, error: Any) -> Exception:
        code, text, trailers = (
            error.code().name,
            error.details() or "",
            tuple(error.trailing_metadata() or ()),
        )
        waited = time.monotonic() - (self.waiting_since or 0)
        if self._stalled or (
            code == "DEADLINE_EXCEEDED" and waited > 0.9 * (self._settings.silence or math.inf)
        ):
            return self._silence()
        if code == "RESOURCE_EXHAUSTED" and f"vs. {self._settings.max_bytes})" in text:
            return refusal(texts.too_large(self._settings.max_bytes))
        reported = binding.read_error(code, text, trailers)
        if code in ("UNAVAILABLE", "CANCELLED") and not reported.details:
            return TransportError(
                f"the connection to {_target(self._endpoint)} failed: {printable(text)}"
            )
        return reported


def _is_of_newer_kind(event: Any) -> bool:
    if event.WhichOneof("payload"):
        return False
    unknown = UnknownFieldSet(event)
    return len(unknown) > 0 and unknown[0].field_number not in event.DESCRIPTOR.fields_by_number


def run(channel: Any, rpc: Rpc) -> Generator[Any, None, None]:
    ended = threading.Event()

    def watch() -> None:
        while (pause := rpc.cancel_if_stalled()) is not None and not ended.wait(pause):
            pass

    with rpc.explaining_failures():
        answer = rpc.start(channel)
        if rpc.streams:
            threading.Thread(target=watch, daemon=True).start()
        try:
            for data in answer if rpc.streams else [answer]:
                yield from rpc.read(data)
        finally:
            ended.set()


async def run_async(channel: Any, rpc: Rpc) -> AsyncGenerator[Any, None]:
    async def watch() -> None:
        while (pause := rpc.cancel_if_stalled()) is not None:
            await asyncio.sleep(pause)

    with rpc.explaining_failures():
        call = rpc.start(channel)
        if not rpc.streams:
            for message in rpc.read(await call):
                yield message
            return
        watcher = asyncio.create_task(watch())
        try:
            while (data := await call.read()) is not grpc.aio.EOF:
                for message in rpc.read(data):
                    yield message
        finally:
            watcher.cancel()
