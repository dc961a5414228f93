"""The gRPC halves of the two transports.

gRPC cannot limit one read of a stream, so a watcher cancels the call when a read is late. Setting a
timer for each read would cost half as much again as the read. Since deadlines mostly move forward,
the watcher instead sleeps until the earliest that it has heard of, and then looks at the latest.
"""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any, cast

from .._extras import needs_extra
from ._async_transport import before
from ._errors import DeadlineError, TransportError
from ._time import deadline_in, least, seconds_until
from ._transport import Metadata, Rpc
from ._types import GrpcChannel

with needs_extra("grpc"):
    import grpc

_READY = grpc.ChannelConnectivity.READY
_STILL_TRYING = (grpc.ChannelConnectivity.IDLE, grpc.ChannelConnectivity.CONNECTING)


class SyncChannel:
    def __init__(self, open_in: Callable[[ModuleType], GrpcChannel]) -> None:
        self._channel = cast(grpc.Channel, open_in(grpc))

    async def connects(self, seconds: float | None) -> bool:
        outcomes: list[grpc.ChannelConnectivity] = []
        has_outcome = threading.Event()

        def notice(state: grpc.ChannelConnectivity) -> None:
            if state not in _STILL_TRYING:
                outcomes.append(state)
                has_outcome.set()

        self._channel.subscribe(notice, try_to_connect=True)
        try:
            return has_outcome.wait(seconds) and outcomes[0] is _READY
        finally:
            self._channel.unsubscribe(notice)

    def start(
        self, path: str, request: bytes, metadata: Metadata, streams: bool, seconds: float | None
    ) -> Rpc:
        if streams:
            stream: grpc.UnaryStreamMultiCallable[bytes, bytes] = self._channel.unary_stream(path)
            return _SyncStream(stream(request, metadata=tuple(metadata)))
        method: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(path)
        return _SyncUnary(lambda: method.with_call(request, seconds, tuple(metadata)))

    async def aclose(self) -> None:
        self._channel.close()


class _SyncUnary:
    def __init__(self, call: Callable[[], tuple[bytes, Any]]) -> None:
        self._start = call

    async def read(self, deadline: float | None) -> bytes | None:
        response, self._call = self._start()  # gRPC itself keeps a unary call's deadline
        return response

    async def metadata(self) -> Metadata:
        return tuple(self._call.initial_metadata() or ())

    def cancel(self) -> None:
        pass


class _SyncStream:
    def __init__(self, call: Any) -> None:
        self._call = call
        self._change = threading.Condition()
        self._deadline: float | None = None  # of the read in progress
        self._alarm: float | None = None  # when the watcher looks next
        self._is_late = self._is_over = False
        threading.Thread(target=self._watch, daemon=True).start()

    async def read(self, deadline: float | None) -> bytes | None:
        with self._change:
            self._deadline = deadline
            if least(deadline, self._alarm) != self._alarm:
                self._change.notify()
        try:
            return next(self._call, None)
        except grpc.RpcError:
            if self._is_late:
                raise DeadlineError from None
            raise
        finally:
            self._deadline = None

    def _watch(self) -> None:
        with self._change:
            while not self._is_over:
                self._alarm = self._deadline
                if (seconds := seconds_until(self._alarm)) == 0:
                    self._is_late = True
                    self._call.cancel()
                    return
                self._change.wait(seconds)

    async def metadata(self) -> Metadata:
        return tuple(self._call.initial_metadata() or ())

    def cancel(self) -> None:
        self._call.cancel()
        with self._change:
            self._is_over = True
            self._change.notify()


class AsyncChannel:
    def __init__(self, open_in: Callable[[ModuleType], GrpcChannel]) -> None:
        self._channel = cast(grpc.aio.Channel, open_in(grpc.aio))
        self.is_closed = False

    async def connects(self, seconds: float | None) -> bool:
        with suppress(DeadlineError):
            return await before(deadline_in(seconds), self._outcome) is _READY
        return False

    async def _outcome(self) -> grpc.ChannelConnectivity:
        while (state := self._channel.get_state(try_to_connect=True)) in _STILL_TRYING:
            await self._channel.wait_for_state_change(state)
        return state

    def start(
        self, path: str, request: bytes, metadata: Metadata, streams: bool, seconds: float | None
    ) -> Rpc:
        channel: GrpcChannel = self._channel
        method = channel.unary_stream(path) if streams else channel.unary_unary(path)
        return _AsyncRpc(self, method(request, timeout=seconds, metadata=tuple(metadata)), streams)

    async def aclose(self) -> None:
        self.is_closed = True
        await self._channel.close(None)


class _AsyncRpc:
    def __init__(self, channel: AsyncChannel, call: Any, streams: bool) -> None:
        self._channel = channel
        self._call = call
        self._streams = streams
        self._deadline: float | None = None  # of the read in progress
        self._alarm: float | None = None  # when the timer goes off
        self._timer: asyncio.TimerHandle | None = None
        self._is_late = False

    async def read(self, deadline: float | None) -> bytes | None:
        self._deadline = deadline
        if self._streams and least(deadline, self._alarm) != self._alarm:
            self._watch()
        try:
            data = await (self._call.read() if self._streams else self._call)
        except asyncio.CancelledError:
            # gRPC reports a canceled call as if the task that awaits it had been canceled.
            if self._is_late:
                raise DeadlineError from None
            if self._channel.is_closed:
                raise TransportError("the client was closed") from None
            raise
        finally:
            self._deadline = None
        return data if isinstance(data, bytes) else None

    def _watch(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._alarm = self._deadline
        if (seconds := seconds_until(self._alarm)) == 0:
            self._is_late = True
            self._call.cancel()
        elif seconds is not None:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._watch)

    async def metadata(self) -> Metadata:
        return tuple(await self._call.initial_metadata() or ())

    def cancel(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._call.cancel()
