"""Finding an agent's card, and choosing one of its interfaces."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import httpx

from a2a_wire_pb import AgentCard, AgentInterface

from .._protojson.problems import quote
from ..bindings import _bodies, headers
from ..bindings.errors import (
    InvalidAgentResponseError,
    ProtocolError,
    UnsupportedOperationError,
    VersionNotSupportedError,
)
from ._endpoints import Endpoint, speaks
from ._http import Exchange
from ._settings import Settings, parse_url, show

_CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_MAY_MEAN_ABSENT = (200, 403, 404, 405)  # 200 with a page that a site serves for every path
_CARD_SECONDS = 30.0


def card_exchanges(
    url: httpx.URL, settings: Settings, read: Callable[..., Any]
) -> Iterator[Exchange]:
    """An exchange for each place the card may be. All but the last give None if it is not."""
    path, mark, query = url.raw_path.decode().partition("?")
    places = (
        [path] if path.endswith(".json") else [path.rstrip("/") + known for known in _CARD_PATHS]
    )
    urls = [url.copy_with(raw_path=f"{place}{mark}{query}".encode()) for place in places]
    failures: list[ProtocolError] = []

    def read_body(body: bytes, status: int) -> Any:
        try:
            return _bodies.read_result(
                body, status, AgentCard, _bodies.unless_error, settings.reading, read
            )
        except ProtocolError as error:
            if status not in _MAY_MEAN_ABSENT:
                raise
            failures.append(error)
        if len(failures) < len(urls):
            return None
        telling = [error for error in failures if error.http_status != 404]
        raise (
            telling[0]
            if telling
            else ProtocolError(f"There is no agent card at {show(urls[0])}", http_status=404)
        )

    for place in urls:
        exchange = Exchange(
            settings,
            "GET",
            place,
            {**headers.write(), "Accept": "application/json"},
            b"",
            read_body,
        )
        limits = exchange.timeout  # a card needs no thinking time
        exchange.timeout = httpx.Timeout(
            min(limits.read or _CARD_SECONDS, _CARD_SECONDS), connect=limits.connect
        )
        yield exchange


def choose(
    card: AgentCard, binding: str | None, allow_v03: bool, prefer_http: bool
) -> AgentInterface:
    """The card's first interface that we speak (8.3.2), with v0.3 only as the last resort."""
    offered = [i for i in card.supported_interfaces if binding in (None, i.protocol_binding)]
    usable = [i for i in offered if speaks(i.protocol_binding, i.protocol_version)]
    if prefer_http or find_spec("grpc") is None:
        usable.sort(key=lambda interface: interface.protocol_binding == "GRPC")
    current = [i for i in usable if headers.major_minor(i.protocol_version) == "1.0"]
    if current or (usable and allow_v03):
        return (current or usable)[0]
    listed = ", ".join(
        quote(f"{i.protocol_binding} {i.protocol_version}") for i in card.supported_interfaces[:10]
    )
    if usable:
        raise VersionNotSupportedError(f"allow_v03 is off, and the agent offers only {listed}")
    wrong_version = any(speaks(i.protocol_binding, "1.0") for i in offered)
    raise (VersionNotSupportedError if wrong_version else UnsupportedOperationError)(
        f"The agent offers {listed}; this client needs "
        f"{binding or 'a standard binding'} in A2A 1.0, or JSONRPC in 0.3"
    )


def grpc_url(address: str, default_scheme: str) -> httpx.URL:
    """Cards give `host:port`, sometimes behind a scheme. Only https and grpcs insist on TLS."""
    scheme, _, place = address.rpartition("://")
    schemes = {"": default_scheme, "dns": default_scheme, "grpc": default_scheme, "grpcs": "https"}
    url = parse_url(f"{schemes.get(scheme, scheme)}://{place.lstrip('/')}")
    # A bare host means port 443, which httpx would otherwise not tell from port 80.
    return url if url.port or scheme == "http" or place.endswith(":80") else url.copy_with(port=443)


def endpoint_for(interface: AgentInterface, card_url: httpx.URL, settings: Settings) -> Endpoint:
    is_grpc = interface.protocol_binding == "GRPC"
    url = card_url
    if not (is_grpc and settings.grpc_channel):  # the caller's channel goes where the caller chose
        try:
            url = (
                grpc_url(interface.url, card_url.scheme)
                if is_grpc
                else parse_url(interface.url, card_url)
            )
        except ValueError as error:
            raise InvalidAgentResponseError(f"The card's interface is unusable: {error}") from None
        settings.admit(url, card_url, "the agent's card")
    return Endpoint(
        settings, url, interface.protocol_binding, interface.protocol_version, interface.tenant
    )
