"""Answering gRPC. It is imported only when an app serves gRPC."""

import asyncio
import math
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import grpc

from .._codec.schema.options import ReadOptions
from ..bindings import OPERATIONS, Operation, Request, errors, headers, operations
from ..bindings import grpc as binding
from ._call import Call
from ._service import CANCELLABLE, CallerLeftError, Service, error_headers, log_refusal

_INT32_MAX = 2**31 - 1
_GRACE_SECONDS = 5  # how long running calls may go on when the server stops
_CANCELLATION_SECONDS = 1  # how long gRPC may take to cancel a call whose caller has left


@asynccontextmanager
async def listening(
    service: Service,
    options: ReadOptions,
    keep_alive: float | None,
    address: str,
    credentials: grpc.ServerCredentials | None,
    interceptors: Sequence[Any],
) -> AsyncIterator[int]:
    settings = {
        "grpc.max_receive_message_length": min(options["max_bytes"], _INT32_MAX),
        "grpc.so_reuseport": 0,  # or a second server on the port would take a share of the calls
    }
    if keep_alive is not None:  # gRPC's keep-alives are HTTP/2 pings
        settings["grpc.keepalive_time_ms"] = math.ceil(min(keep_alive * 1000, _INT32_MAX))
        settings["grpc.http2.max_pings_without_data"] = 0  # no limit
    server = grpc.aio.server(interceptors=interceptors, options=list(settings.items()))
    protected: set[asyncio.Task[bytes]] = set()
    for operation in OPERATIONS.values():
        # With no serializers gRPC passes bytes, so that the binding reads and validates them.
        answer = _Method(service, options, operation, protected).answer
        method: grpc.RpcMethodHandler[bytes, bytes | None] = (
            grpc.unary_stream_rpc_method_handler(answer)
            if operation.streams
            else grpc.unary_unary_rpc_method_handler(answer)
        )
        _, service_name, name = operation.grpc_path.split("/")
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service_name, {name: method})]
        )
    if credentials is None:
        port = server.add_insecure_port(address)
    else:
        port = server.add_secure_port(address, credentials)
    await server.start()
    try:
        yield port
    finally:
        await server.stop(_GRACE_SECONDS)
        if protected:
            await asyncio.wait(protected, timeout=_GRACE_SECONDS)


@dataclass
class _Method:
    _service: Service
    _options: ReadOptions
    _operation: Operation[Any, Any]
    _protected: set[asyncio.Task[bytes]]
    """Calls that must finish. gRPC cancels a method if its caller leaves, so each has a task."""

    async def answer(self, data: bytes, context: Any) -> bytes | None:
        try:
            request, call = self._read(data, context)
            if not self._service.is_started:
                await self._service.require_started()
            if self._operation.streams:
                await self._stream(request, call, context)
                return None
            answering = self._service.answer(request, call, binding.write_response)
            body = await (
                answering if request.operation in CANCELLABLE else self._protect(answering)
            )
            await self._send_headers(call, context)
            return body
        except CallerLeftError:
            return None
        except errors.ProtocolError as error:
            status = binding.write_error(error)
            trailers = (*status.trailing_metadata, *error_headers(error).items())
        await context.abort(grpc.StatusCode[status.code], status.message, trailers)
        return None

    async def _protect(self, answering: Coroutine[Any, Any, bytes]) -> bytes:
        task = asyncio.create_task(answering)
        self._protected.add(task)
        task.add_done_callback(self._forget)
        await asyncio.wait([task])  # cancelling this does not cancel the task
        return task.result()

    def _forget(self, task: asyncio.Task[bytes]) -> None:
        self._protected.discard(task)
        if not task.cancelled():
            task.exception()  # or asyncio warns that nobody retrieved it

    def _read(self, data: bytes, context: Any) -> tuple[Request, Call]:
        metadata = headers.HeaderMap(
            pair for pair in context.invocation_metadata() or () if isinstance(pair[1], str)
        )
        try:
            headers.require_version(metadata)
            request = binding.read_request(self._operation, data, **self._options)
        except errors.ProtocolError as error:
            log_refusal("GRPC", error)
            raise
        scope = {"grpc_context": context}
        return request, Call(request.params, headers=metadata, binding="GRPC", scope=scope)

    async def _stream(self, request: Request, call: Call, context: Any) -> None:
        # gRPC cancels this when the caller leaves, and `write` waits while the caller is behind.
        is_first = True

        async def send(event: Any) -> None:
            nonlocal is_first
            try:
                if is_first:
                    is_first = False
                    await self._send_headers(call, context)
                await context.write(binding.write_response(request, event))
            except grpc.aio.InternalError:
                # The caller has left, and gRPC is about to cancel us. Wait for that, or it would
                # interrupt the handler's clean-up.
                await asyncio.sleep(_CANCELLATION_SECONDS)
                raise CallerLeftError from None

        await self._service.stream(request, call, send)

    async def _send_headers(self, call: Call, context: Any) -> None:
        named = self._service.response_headers(call)
        if self._operation is operations.SEND_MESSAGE:
            # Metadata is a write of its own in gRPC, which makes a plain send about 15% slower.
            named.pop(headers.SUBSCRIPTIONS, None)
        if named:
            await context.send_initial_metadata([(name.lower(), named[name]) for name in named])
