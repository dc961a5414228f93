"""A call over gRPC, and the blocking and the async channel behind it.

gRPC cannot limit one read of a stream, so a watchdog cancels the call when a read is late. A timer
for each read would cost half as much again as the read. Deadlines mostly move later, so the
watchdog keeps its timer. When that goes off, it checks the current deadline, and sleeps again.
"""

import asyncio
import os
import re
import threading
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.request import getproxies

import httpx

from .._codec.protojson import texts
from .._codec.protojson.problems import printable, quote, refusal
from .._extras import needs_extra
from ..bindings import StreamReader
from ..bindings import grpc as binding
from ..bindings.headers import SUBSCRIPTIONS
from ._calls import CONNECT_SECONDS, AgentCall, CallSettings, Endpoint
from ._errors import DeadlineError, NotConnectedError, SilenceError, TransportError
from ._hosts import address_of
from ._options import TRAFFIC, Traffic
from ._time import deadline_in, least, seconds_until
from ._transport import AsyncTransport, before, require_process

with needs_extra("grpc"):
    import grpc

Metadata = Sequence[tuple[str, str | bytes]]

_is_hashed_name = re.compile(r"[0-9a-f]{8}\.\d+").fullmatch  # all that OpenSSL reads in a folder
_READY = grpc.ChannelConnectivity.READY
_STILL_TRYING = (grpc.ChannelConnectivity.IDLE, grpc.ChannelConnectivity.CONNECTING)
_is_text_key = re.compile(r"(?!grpc-)[a-z0-9_.-]+(?<!-bin)").fullmatch
# gRPC writes these itself and drops the caller's without a word, or HTTP/2 forbids them.
_RESERVED = {
    "connection", "content-length", "content-type", "host", "keep-alive", "proxy-connection", "te",
    "transfer-encoding", "upgrade", "user-agent",
}  # fmt: skip


def _channel(endpoint: Endpoint, call: AgentCall) -> "SyncChannel | AsyncChannel":
    settings = call.settings
    return settings.transport.channel(endpoint, partial(_new_channel, endpoint.url, settings))


async def require_connection(endpoint: Endpoint, call: AgentCall) -> None:
    """Connect before calling. A failed call may have been sent, so it could not be retried."""
    seconds = least(call.settings.timeouts["connect"], seconds_until(call.deadline))
    if not await _channel(endpoint, call).connects(seconds):
        raise NotConnectedError(f"cannot connect to {address_of(endpoint.url)} over gRPC")


async def responses(endpoint: Endpoint, call: AgentCall) -> AsyncGenerator[Any, None]:
    """The response message, or each event of a stream."""
    operation, silence, process = call.operation, call.settings.timeout, os.getpid()
    metadata = _metadata(endpoint, call)
    if traffic_log := TRAFFIC.get():
        line = f"gRPC {address_of(endpoint.url)}{operation.grpc_path}"
        traffic_log(Traffic(True, line, _as_headers(metadata), call.params))
    # gRPC has deadlines but no limit on silence, so each read of a stream gets a deadline of ours.
    deadline = least(call.deadline, deadline_in(silence))
    rpc = _channel(endpoint, call).start(
        operation.grpc_path,
        call.params.SerializeToString(),
        metadata,
        operation.streams,
        None if operation.streams else seconds_until(deadline),
    )
    try:
        data = await rpc.read(deadline)
        received = await rpc.metadata()
        endpoint.learn_from(operation, dict(received).get(SUBSCRIPTIONS.lower()))
        if call.settings.on_response or traffic_log:
            headers = _as_headers(received)
            call.settings.report(headers)
            if traffic_log:
                traffic_log(Traffic(False, "OK", headers, b""))
        cls, reading = operation.response_type, call.settings.reading
        if not operation.streams:
            response = binding.read_response(data or b"", cls, tolerant=True, **reading)
            if traffic_log:
                traffic_log(Traffic(False, "", {}, response))
            yield response
            return
        reader = StreamReader("GRPC", tolerant=True, cls=cls, **reading)
        while data is not None:
            for event in reader.feed(data):
                if traffic_log:
                    traffic_log(Traffic(False, "", {}, event))
                yield event
            require_process(process, "this stream")
            deadline = least(call.deadline, deadline_in(silence))
            data = await rpc.read(deadline)
    except DeadlineError:
        raise _too_late(endpoint, call, deadline) from None
    except grpc.RpcError as error:
        if traffic_log:
            traffic_log(Traffic(False, error.code().name, _as_headers(_metadata_of(error)), b""))
        endpoint.has_connected &= error.code() is not grpc.StatusCode.UNAVAILABLE
        raise _explain(error, endpoint, call, deadline) from error
    finally:
        if process == os.getpid():
            rpc.cancel()


def _metadata(endpoint: Endpoint, call: AgentCall) -> Metadata:
    sent = dict(call.settings.headers) if endpoint.gets_credentials else {}
    if sent.get("user-agent") == call.settings.user_agent:
        sent.pop("user-agent", None)  # the channel sends the client's
    for name, value in sent.items():
        if name in _RESERVED or not _is_text_key(name) or "\t" in value or not value.isascii():
            raise ValueError(f"gRPC cannot carry the header {quote(name)}; use another binding")
    return tuple({**sent, **call.own_headers(endpoint)}.items())


def _as_headers(metadata: Metadata) -> httpx.Headers:
    return httpx.Headers([(name, value) for name, value in metadata if isinstance(value, str)])


def _metadata_of(error: Any) -> Metadata:
    return (*(error.initial_metadata() or ()), *(error.trailing_metadata() or ()))


def _too_late(endpoint: Endpoint, call: AgentCall, deadline: float | None) -> Exception:
    if deadline == call.deadline:
        return DeadlineError()
    return SilenceError(f"{address_of(endpoint.url)} was silent for longer than the timeout")


def _explain(error: Any, endpoint: Endpoint, call: AgentCall, deadline: float | None) -> Exception:
    code, text = error.code().name, error.details() or ""
    # The server keeps our deadline too, by a clock that may be a little ahead.
    if code == "DEADLINE_EXCEEDED" and deadline and time.monotonic() > deadline - 0.1:
        return _too_late(endpoint, call, deadline)
    reported = binding.read_error(code, text, _metadata_of(error))
    if reported.details or "retry-after" in reported.headers:  # the agent's own, and not gRPC's
        return reported
    # gRPC uses this code for an answer that is too large. Only the text tells that from a quota.
    limit = call.settings.max_bytes
    if code == "RESOURCE_EXHAUSTED" and (f"vs. {limit})" in text or "ecompressed message" in text):
        return refusal(texts.too_large(limit))
    if code in ("UNAVAILABLE", "CANCELLED"):
        place = address_of(endpoint.url)
        return TransportError(f"the connection to {place} failed: {printable(text)}")
    return reported


def _new_channel(url: httpx.URL, settings: CallSettings) -> "SyncChannel | AsyncChannel":
    given: Any = settings.transport.callers_channel
    if isinstance(settings.transport, AsyncTransport):
        return AsyncChannel(given or _open(url, settings, grpc.aio))
    return SyncChannel(given or _open(url, settings, grpc))


def _open(url: httpx.URL, settings: CallSettings, module: ModuleType) -> Any:
    """`module` is `grpc` or `grpc.aio`. The channel takes from the environment what httpx takes."""
    options: dict[str, str | int] = {
        "grpc.max_receive_message_length": min(settings.max_bytes, 2**31 - 1),
        "grpc.enable_retries": 0,
        # Otherwise, after a failure, a new client inherits another's backoff of up to two minutes.
        "grpc.use_local_subchannel_pool": 1,
        "grpc.max_reconnect_backoff_ms": 1000,
        "grpc.min_reconnect_backoff_ms": int(CONNECT_SECONDS * 1000),  # gRPC's connect timeout
        "SingleThreadedUnaryStream": 1,  # a blocking stream reads without a hand-over of threads
        **_proxy_options(url),
    }
    if settings.user_agent:
        options["grpc.primary_user_agent"] = settings.user_agent
    target = f"dns:///{address_of(url)}"  # so that a host named "unix" is no local socket
    if url.scheme == "https":
        credentials = grpc.ssl_channel_credentials(_root_certificates())
        return module.secure_channel(target, credentials, [*options.items()])
    return module.insecure_channel(target, [*options.items()])


def _root_certificates() -> bytes | None:
    """Those that SSL_CERT_FILE or SSL_CERT_DIR name; None leaves the choice to gRPC."""
    if file := os.environ.get("SSL_CERT_FILE"):
        paths = [Path(file)]
    elif folders := os.environ.get("SSL_CERT_DIR"):
        listed = (path for folder in folders.split(os.pathsep) for path in Path(folder).glob("*"))
        paths = [path for path in listed if _is_hashed_name(path.name) and path.is_file()]
    else:
        return None
    if (grpcs_own := Path(os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", ""))).is_file():
        paths.append(grpcs_own)
    return b"\n".join(path.read_bytes() for path in paths) + b"\n"


def _proxy_options(url: httpx.URL) -> dict[str, str | int]:
    """On its own gRPC reads only lower-case names, and any of them for any scheme."""
    proxies = getproxies()
    proxy = proxies.get("grpc") or proxies.get(url.scheme) or proxies.get("all")
    if not proxy or any(_exempts(entry.strip(), url) for entry in proxies.get("no", "").split(",")):
        return {"grpc.enable_http_proxy": 0}
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.startswith("http://"):  # gRPC would ignore it, and connect directly
        raise NotConnectedError("gRPC can only use an http:// proxy, and the environment's is not")
    return {"grpc.http_proxy": proxy}


def _exempts(entry: str, url: httpx.URL) -> bool:
    """One entry of NO_PROXY. It has no standard, and this is how httpx reads it."""
    if entry in ("", "*") or entry == url.host:  # an IPv6 address is listed with no brackets
        return bool(entry)
    scheme, has_scheme, place = entry.rpartition("://")
    try:
        listed = httpx.URL(f"all://{place}")
    except httpx.InvalidURL:
        return False
    if scheme not in ("", "all", url.scheme) or listed.port not in (None, url.port):
        return False
    # A bare name also covers the names below it, and with a leading dot only those.
    name = listed.host if has_scheme or listed.host == "localhost" else f"*{listed.host}"
    if not name.startswith("*"):
        return name in ("", url.host)
    return name in ("*", f"*{url.host}") or url.host.endswith("." + name[1:].removeprefix("."))


class SyncChannel:
    def __init__(self, channel: grpc.Channel) -> None:
        self._channel = channel

    async def connects(self, seconds: float | None) -> bool:
        """Try to connect, without sending anything."""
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
    ) -> "_SyncStream | _SyncUnary":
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
        self._alarm: float | None = None  # when the watchdog wakes next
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
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._channel = channel
        self._methods: dict[str, Any] = {}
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
    ) -> "_AsyncRpc":
        if (method := self._methods.get(path)) is None:
            new: Any = self._channel.unary_stream if streams else self._channel.unary_unary
            method = self._methods[path] = new(path)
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
        if self._streams and deadline and (self._alarm is None or deadline < self._alarm):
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
