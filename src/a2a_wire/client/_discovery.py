"""Finding an agent's card, and choosing among its interfaces."""

import logging
import re
from copy import deepcopy
from importlib.util import find_spec
from typing import Any, get_args

import httpx

from a2a_wire_pb import AgentCard, AgentInterface

from .. import cards
from .._codec.protojson.problems import DecodeError, quote
from ..bindings import Binding, Version, headers, rest
from ..bindings.errors import (
    InvalidAgentResponseError,
    ProtocolError,
    UnsupportedOperationError,
    VersionNotSupportedError,
)
from . import _http
from ._calls import CallSettings, Endpoint
from ._errors import TRANSIENT_STATUSES, DeadlineError, SilenceError, UntrustedHostError
from ._hosts import address_of, parse_grpc_address, parse_url, redacted
from ._time import deadline_in, least

log = logging.getLogger("a2a_wire")

_WELL_KNOWN = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_CARD_SECONDS = 30.0  # unlike an answer, a card is quick to make
_CARD_KEYS = {"supportedInterfaces", "supported_interfaces", "skills", "capabilities"}
_BINDINGS: dict[str, Binding] = {name: name for name in get_args(Binding)}
_MAX_TRIED = 10  # each may take its whole connect timeout


async def find_card(settings: CallSettings) -> tuple[bytes, _http.Response]:
    """A card as it was sent, and the response that held it. The whole search has one deadline."""
    seconds = least(_CARD_SECONDS, settings.timeout)
    try:
        return await _search(settings.for_call({"timeout": seconds}), seconds)
    except DeadlineError:
        place = redacted(settings.url)
        text = f"{place} gave no agent card within the timeout of {seconds:g} seconds"
        raise SilenceError(text) from None


async def _search(settings: CallSettings, seconds: float | None) -> tuple[bytes, _http.Response]:
    deadline = deadline_in(seconds)
    given, mark, query = settings.url.raw_path.decode().partition("?")
    own = [given] if given.endswith(".json") else [given.rstrip("/") + end for end in _WELL_KNOWN]
    others = [] if given.endswith(".json") else [given, *_WELL_KNOWN]

    failures: list[Exception] = []
    agent_exists = False  # at the given URL, though it refuses us or is failing
    for path in dict.fromkeys([*own, *others]):
        url = settings.url.copy_with(raw_path=f"{path}{mark}{query}".encode())
        request = _http.Request("GET", url, {**headers.write(), "accept": "application/json"})
        try:
            async with _http.Response(settings) as response:
                await response.open(request, deadline)
                agent_exists |= path in own and response.status in (401, 403, *TRANSIENT_STATUSES)
                if path not in own and response.is_event_stream:
                    continue
                body = await response.read(deadline)
                tree = rest.read_result(body, status=response.status, max_bytes=settings.max_bytes)
            if _is_card(tree, is_expected=path in own):
                if agent_exists and path not in (*own, given) and not _leads_to(given, tree):
                    continue  # the card at the domain's root is another agent's
                log.debug("Fetched the agent card at %s", redacted(response.url))
                return body, response
            raise InvalidAgentResponseError(f"The JSON at {redacted(url)} is not an agent card")
        except (ProtocolError, DecodeError, UntrustedHostError) as error:
            # The other places are guesses, and how they fail says nothing about the card.
            if path in own or getattr(error, "http_status", None) == 401:
                failures.append(error)
    informative = [error for error in failures if getattr(error, "http_status", None) != 404]
    if informative:
        raise informative[0]
    raise ProtocolError(
        f"There is no agent card at {redacted(settings.url)}, or at {_WELL_KNOWN[0]} on its host",
        http_status=404,
    )


def _is_card(tree: Any, is_expected: bool) -> bool:
    """Servers answer a GET with all kinds of JSON, such as a report on their health."""
    return isinstance(tree, dict) and (
        not _CARD_KEYS.isdisjoint(tree) or ("url" in tree and (is_expected or "name" in tree))
    )


def _leads_to(path: str, card: dict[str, Any]) -> bool:
    """Whether one of a card's interfaces is at this path or below it."""
    urls = [interface.url for interface in cards.read(card).card.supported_interfaces]
    return any(re.match(rf"(\w+://[^/]*)?{re.escape(path.rstrip('/'))}([/?]|$)", u) for u in urls)


def require_binding(binding: str) -> None:
    if binding not in _BINDINGS:
        raise ValueError(f"binding must be one of {', '.join(_BINDINGS)}, not {binding!r}")


def _version_spoken(binding: str, version: str) -> Version | None:
    dialect = headers.dialect_of(version)
    is_spoken = binding in _BINDINGS if dialect == "1.0" else binding == "JSONRPC"
    return dialect if is_spoken else None


def direct(url: httpx.URL, binding: Binding, version: str, tenant: str) -> Endpoint:
    """The endpoint that a caller names, with no card."""
    if (spoken := _version_spoken(binding, version)) is None:
        raise VersionNotSupportedError(
            f"This client speaks A2A 1.0, and 0.3 over JSONRPC, not {quote(version)}"
        )
    interface = AgentInterface(
        url=redacted(url), protocol_binding=binding, protocol_version=version, tenant=tenant
    )
    return Endpoint(interface, url, binding, spoken)


def choose(
    card: AgentCard,
    card_url: httpx.URL,
    binding: Binding | None,
    allow_v03: bool,
    settings: CallSettings,
) -> list[Endpoint]:
    """The usable interfaces, in the order in which to try them.

    That is the card's order (8.3.2), except that v0.3 comes last. If none is usable, the error says
    what is wrong with the best.
    """
    if binding is None and settings.transport.callers_channel is not None:
        binding = "GRPC"
    # gRPC would go without the credentials that the caller's httpx client holds.
    avoids_grpc = settings.transport.has_callers_http_client
    spoken = _spoken(card, binding, allow_v03)
    spoken.sort(key=lambda pair: (pair[1] != "1.0", avoids_grpc and _is_grpc(pair[0])))

    endpoints: list[Endpoint] = []
    failures: list[Exception] = []
    for interface, version in spoken:
        try:
            endpoints += _endpoints(interface, version, card_url, settings)
        except (InvalidAgentResponseError, UntrustedHostError, UnsupportedOperationError) as error:
            failures.append(error)
        if len(endpoints) >= _MAX_TRIED:
            break
    if not endpoints:
        raise failures[0]
    if any(e.binding == "GRPC" for e in endpoints) and find_spec("grpc") is None:
        # If only gRPC is left, using it names the extra to install.
        return [e for e in endpoints if e.binding != "GRPC"] or endpoints
    return endpoints


def _is_grpc(interface: AgentInterface) -> bool:
    return interface.protocol_binding == "GRPC"


def _spoken(
    card: AgentCard, binding: Binding | None, allow_v03: bool
) -> list[tuple[AgentInterface, Version]]:
    # An entry that needed no repair is the card's own, and not a copy.
    own = {entry.SerializeToString(): entry for entry in card.supported_interfaces}
    interfaces = [own.get(i.SerializeToString(), i) for i in cards.usable_interfaces(card)]
    offered = [i for i in interfaces if binding in (None, i.protocol_binding)]
    spoken = [
        (interface, version)
        for interface in offered
        if (version := _version_spoken(interface.protocol_binding, interface.protocol_version))
    ]
    if allowed := [pair for pair in spoken if allow_v03 or pair[1] == "1.0"]:
        return allowed
    names = (quote(f"{i.protocol_binding} {i.protocol_version}") for i in interfaces[:10])
    listed = ", ".join(names) or "no interface"
    if spoken:
        raise VersionNotSupportedError(f"You have ruled out v0.3, and the agent offers {listed}")
    has_wrong_version = any(i.protocol_binding in _BINDINGS for i in offered)
    raise (VersionNotSupportedError if has_wrong_version else UnsupportedOperationError)(
        f"The agent offers {listed}; this client needs "
        f"{binding or 'a standard binding'} in A2A 1.0, or JSONRPC in 0.3"
    )


def _endpoints(
    interface: AgentInterface,
    version: Version,
    card_url: httpx.URL,
    settings: CallSettings,
) -> list[Endpoint]:
    binding, is_grpc = _BINDINGS[interface.protocol_binding], _is_grpc(interface)
    if is_grpc and settings.params:
        raise UnsupportedOperationError("The agent's key goes in a URL's query, and gRPC has none")
    if is_grpc and settings.transport.callers_channel is not None:  # it has its own address
        return [Endpoint(interface, card_url, binding, version)]
    try:
        if is_grpc:
            listed = parse_grpc_address(interface.url, card_url.scheme)
        else:
            listed = parse_url(interface.url, card_url)
    except ValueError as error:
        raise InvalidAgentResponseError(f"The card's interface is unusable: {error}") from None

    trust, endpoints = settings.trust, []
    # If a redirect to another port dropped the credentials, the card there must not regain them.
    is_card_trusted = trust.shares_credentials(settings.url, card_url)
    for url in trust.places_for(listed, card_url, is_grpc):
        trust.admit(url, card_url, "the agent's card")
        in_use = interface
        if url != listed:
            in_use = deepcopy(interface)
            in_use.url = address_of(url) if is_grpc else redacted(url)
        gets_credentials = is_card_trusted or trust.shares_credentials(settings.url, url)
        endpoints.append(Endpoint(in_use, url, binding, version, gets_credentials))
    return endpoints
