"""A call over JSON-RPC or HTTP+JSON."""

from collections.abc import AsyncGenerator
from typing import Any
from uuid import uuid4

import httpx

from a2a_wire_pb import AgentCard

from .._protojson.problems import EncodeError, Reason, problem_at
from ..bindings import StreamReader, jsonrpc, operations, rest
from . import _http
from ._call import Call, Endpoint
from ._discovery import read_card
from ._settings import Settings
from ._transport import Transport


async def responses(
    transport: Transport, settings: Settings, endpoint: Endpoint, call: Call[Any, Any]
) -> AsyncGenerator[Any, None]:
    """The response message, or each event of a stream."""
    request_id = str(uuid4())
    request = _request(endpoint, call, request_id)
    async with _http.Response(transport, settings, call.options) as response:
        await response.open(request, call.deadline)
        if response.status == 405 and request.method == "POST" and _may_use_get(endpoint, call):
            await response.open(request._replace(method="GET"), call.deadline)
            endpoint.subscribes_with_get = response.status != 405
        call.options.report(response.headers)

        if not (call.operation.streams and 200 <= response.status < 300):
            body = await response.read(call.deadline)
            yield _read(body, response.status, settings, endpoint, call, request_id)
            return
        reader = StreamReader(
            endpoint.binding,
            id=request_id,
            tolerant=True,
            allow_v03=endpoint.version == "0.3",
            **call.options.reading,
        )
        while (pieces := await response.next_pieces(call.deadline)) is not None:
            for piece in pieces:
                for event in reader.feed(piece):
                    call.saw_final = reader.saw_final
                    yield event
        for event in reader.close():
            call.saw_final = reader.saw_final
            yield event


def _may_use_get(endpoint: Endpoint, call: Call[Any, Any]) -> bool:
    """The specification's prose subscribes with POST and its schema with GET. Servers pick one."""
    return endpoint.binding == "HTTP+JSON" and call.operation is operations.SUBSCRIBE_TO_TASK


def _request(endpoint: Endpoint, call: Call[Any, Any], request_id: str) -> _http.Request:
    operation = call.operation
    if endpoint.binding == "HTTP+JSON":
        method, target, body = rest.write_request(operation, call.params, refuse_ambiguous=True)
        url, content_type = _below(endpoint.url, target), rest.CONTENT_TYPE
        if endpoint.subscribes_with_get and _may_use_get(endpoint, call):
            method = "GET"
    else:
        method, url, content_type = "POST", endpoint.url, jsonrpc.CONTENT_TYPE
        body = jsonrpc.write_request(
            operation, call.params, id=request_id, version=endpoint.version
        )
    headers = call.service_headers(endpoint)
    accepted = "text/event-stream" if operation.streams else content_type
    headers["accept"] = f"{accepted}, application/json"
    if body:
        headers["content-type"] = content_type
    return _http.Request(method, url, headers, body, endpoint.gets_credentials)


def _below(url: httpx.URL, target: str) -> httpx.URL:
    path, _, query = url.raw_path.decode().partition("?")
    if query:
        target += f"&{query}" if "?" in target else f"?{query}"
    try:
        return url.copy_with(raw_path=(path.rstrip("/") + target).encode())
    except httpx.InvalidURL as error:
        reason = Reason("too_large", f"the request does not fit into a URL: {error}")
        raise EncodeError([problem_at((), reason)]) from None


def _read(
    body: bytes,
    status: int,
    settings: Settings,
    endpoint: Endpoint,
    call: Call[Any, Any],
    request_id: str,
) -> Any:
    cls, options = call.operation.response_type, call.options.reading
    is_rest = endpoint.binding == "HTTP+JSON"
    if cls is AgentCard:
        limit = settings.max_bytes
        if is_rest:
            tree = rest.read_result(body, status=status, max_bytes=limit)
        else:
            tree = jsonrpc.read_result(body, id=request_id, status=status, max_bytes=limit)
        return read_card(tree, endpoint.url, options)
    if is_rest:
        return rest.read_response(body, cls, status=status, tolerant=True, **options)
    is_old = endpoint.version == "0.3"
    return jsonrpc.read_response(
        body, cls, id=request_id, status=status, tolerant=True, allow_v03=is_old, **options
    )
