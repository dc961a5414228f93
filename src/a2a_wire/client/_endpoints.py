"""Where calls go, and how each becomes an HTTP exchange."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import httpx
from google.protobuf.message import Message

from a2a_wire_pb import AgentCard

from .. import v03
from .._content.messages import new_id
from .._protojson.codec import from_dict
from .._protojson.problems import DecodeError, EncodeError, problem_at, quote
from .._v03.names import EXTENSIONS_HEADER, METHODS, VERSIONS
from ..bindings import Operation, _bodies, _envelopes, _routes, headers, jsonrpc, rest
from ..bindings._streams import EventReader
from ..bindings.errors import ProtocolError, UnsupportedOperationError, VersionNotSupportedError
from ._http import Exchange
from ._settings import Settings

BINDINGS = ("JSONRPC", "HTTP+JSON", "GRPC")


def require_binding(binding: str) -> None:
    if binding not in BINDINGS:
        raise ValueError(f"binding must be one of {', '.join(BINDINGS)}, not {binding!r}")


def speaks(binding: str, version: str) -> bool:
    version = headers.major_minor(version)
    return binding in BINDINGS if version == "1.0" else version in VERSIONS and binding == "JSONRPC"


class Endpoint:
    """One interface of an agent. For gRPC, an https URL means TLS."""

    def __init__(
        self, settings: Settings, url: httpx.URL, binding: str, version: str, tenant: str
    ) -> None:
        if not speaks(binding, version):
            raise VersionNotSupportedError(
                f"This client speaks A2A 1.0, and 0.3 over JSONRPC, not {quote(version)}"
            )
        self.settings = settings
        self.url = url
        self.binding = binding
        self.tenant = tenant
        self._is_old = headers.major_minor(version) != "1.0"
        self.headers = headers.write(settings.extensions, version="0.3" if self._is_old else "1.0")
        if self._is_old and settings.extensions:
            self.headers[EXTENSIONS_HEADER] = self.headers[headers.EXTENSIONS]

    def exchange(self, operation: Operation, params: Message) -> Exchange:
        unwrap: Callable[[Any], Any]
        if self.binding == "HTTP+JSON":
            method, target, body = rest.write_request(operation.name, params)
            _refuse_misrouting(operation, method, target)
            url, unwrap, content_type = self._below(target), _bodies.unless_error, rest.CONTENT_TYPE
        else:
            request_id = new_id()
            write = _write_old_request if self._is_old else jsonrpc.write_request
            method, body = "POST", write(operation.name, params, id=request_id)
            url, unwrap, content_type = (
                self.url,
                partial(_envelopes.result_of, request_id),
                jsonrpc.CONTENT_TYPE,
            )

        accepted = "text/event-stream" if operation.streams else content_type
        sent = {**self.headers, "Accept": f"{accepted}, application/json"}
        if body:
            sent["Content-Type"] = content_type
        cls, options = operation.response_type, self.settings.reading
        read: Callable[..., Any] = v03.from_dict if self._is_old or cls is AgentCard else from_dict
        read_body = partial(_bodies.read_result, cls=cls, unwrap=unwrap, options=options, read=read)
        events = EventReader(unwrap, options, read) if operation.streams else None
        return Exchange(self.settings, method, url, sent, body, read_body, events)

    def _below(self, target: str) -> httpx.URL:
        base, _, base_query = self.url.raw_path.decode().partition("?")
        if base_query:
            target += f"&{base_query}" if "?" in target else f"?{base_query}"
        try:
            return self.url.copy_with(raw_path=(base.rstrip("/") + target).encode())
        except httpx.InvalidURL as error:
            raise EncodeError(
                [problem_at((), f"the request does not fit into a URL: {error}")]
            ) from None


def _refuse_misrouting(operation: Operation, method: str, target: str) -> None:
    """Many servers, the official one among them, decode a path before they route it."""
    path = target.partition("?")[0]
    decoded = path.replace("%2F", "/").replace("%3A", ":")
    with suppress(ProtocolError, DecodeError):
        if decoded != path and (reached := _routes.match(method, decoded)[0]) is not operation:
            raise EncodeError(
                [problem_at((), f"an id in the URL could be taken for {reached.name}")]
            )


def _write_old_request(operation: str, params: Message, *, id: str) -> bytes:
    if operation not in METHODS:
        raise UnsupportedOperationError(f"The agent speaks A2A v0.3, which has no {operation}")
    obj = v03.to_dict(params)
    return _envelopes.pack(id, method=METHODS[operation], **({"params": obj} if obj else {}))
