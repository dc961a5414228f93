"""A call over gRPC."""

import os
import re
import time
from collections.abc import AsyncGenerator
from functools import partial
from typing import Any

import httpx

from .._extras import needs_extra
from .._protojson import texts
from .._protojson.problems import printable, quote, refusal
from ..bindings import StreamReader
from ..bindings import grpc as binding
from ._calls import AgentCall, Endpoint
from ._channels import AsyncChannel, Metadata, SyncChannel, new_channel
from ._errors import DeadlineError, NotConnectedError, SilenceError, TransportError
from ._hosts import address_of
from ._options import TRAFFIC, Traffic
from ._time import deadline_in, least, seconds_until
from ._transport import require_process

with needs_extra("grpc"):
    import grpc

_is_text_key = re.compile(r"(?!grpc-)[a-z0-9_.-]+(?<!-bin)").fullmatch
# gRPC writes these itself and drops the caller's without a word, or HTTP/2 forbids them.
_RESERVED = {
    "connection", "content-length", "content-type", "host", "keep-alive", "proxy-connection", "te",
    "transfer-encoding", "upgrade", "user-agent",
}  # fmt: skip


def _channel(endpoint: Endpoint, call: AgentCall) -> SyncChannel | AsyncChannel:
    settings = call.settings
    return settings.transport.channel(endpoint, partial(new_channel, endpoint.url, settings))


async def require_connection(endpoint: Endpoint, call: AgentCall) -> None:
    """A failed call does not say whether it was sent, so ask first if another place may do."""
    seconds = least(call.settings.timeouts["connect"], seconds_until(call.deadline))
    if not await _channel(endpoint, call).connects(seconds):
        raise NotConnectedError(f"cannot connect to {address_of(endpoint.url)} over gRPC")


async def responses(endpoint: Endpoint, call: AgentCall) -> AsyncGenerator[Any, None]:
    """The response message, or each event of a stream."""
    operation, silence, process = call.operation, call.settings.silence, os.getpid()
    metadata = _metadata(endpoint, call)
    if watcher := TRAFFIC.get():
        line = f"gRPC {address_of(endpoint.url)}{operation.grpc_path}"
        watcher(Traffic(True, line, _as_headers(metadata), call.params))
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
        if call.settings.on_response or watcher:
            headers = _as_headers(await rpc.metadata())
            call.settings.report(headers)
            if watcher:
                watcher(Traffic(False, "OK", headers, b""))
        cls, reading = operation.response_type, call.settings.reading
        if not operation.streams:
            response = binding.read_response(data or b"", cls, tolerant=True, **reading)
            if watcher:
                watcher(Traffic(False, "", {}, response))
            yield response
            return
        reader = StreamReader("GRPC", tolerant=True, cls=cls, **reading)
        while data is not None:
            for event in reader.feed(data):
                if watcher:
                    watcher(Traffic(False, "", {}, event))
                yield event
            require_process(process, "this stream")
            deadline = least(call.deadline, deadline_in(silence))
            data = await rpc.read(deadline)
    except DeadlineError:
        raise _too_late(endpoint, call, deadline) from None
    except grpc.RpcError as error:
        if watcher:
            watcher(Traffic(False, error.code().name, _as_headers(_metadata_of(error)), b""))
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
    # Only its words tell gRPC's own refusal of an answer from an agent that is out of quota.
    limit = call.settings.max_bytes
    if code == "RESOURCE_EXHAUSTED" and (f"vs. {limit})" in text or "ecompressed message" in text):
        return refusal(texts.too_large(limit))
    if code in ("UNAVAILABLE", "CANCELLED"):
        place = address_of(endpoint.url)
        return TransportError(f"the connection to {place} failed: {printable(text)}")
    return reported
