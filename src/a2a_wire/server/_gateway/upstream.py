"""A gateway's connections to its agent. Each is made anew when the agent's card is stale.

The card is fetched with as few of a caller's forwarded headers as the agent accepts: none, or else
the credentials, or else all. The card and its client then serve the callers who send those same
headers. So a public card is shared, a protected one is not, and a request id splits neither.
"""

import asyncio
import re
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from a2a_wire_pb import AgentCard

from ..._codec.protojson.problems import DecodeError
from ..._telemetry import for_current_task
from ...bindings import errors
from ...client import AsyncClient, TransportError, UntrustedHostError
from .._security import credential_headers
from .._user_code import log

_Key = tuple[tuple[str, str], ...]  # the headers with which a card is fetched

_LEAST_SECONDS, _MOST_SECONDS = 1, 300  # the bounds on a card's `max-age`
_MAX_LINKS = 256
_REFUSALS = (401, 403)


@dataclass
class Link:
    """A client, and the gateway's description of its card. Borrow the client for each call."""

    client: AsyncClient
    stale_at: float
    described: AgentCard | None = None


class Upstream:
    def __init__(
        self,
        source: str | AsyncClient | Callable[[], Awaitable[AsyncClient]],
        forwards_headers: bool,
    ) -> None:
        self._source = source
        self._given = Link(source, 0) if isinstance(source, AsyncClient) else None
        self._can_ask_as_caller = forwards_headers and isinstance(source, str)
        self._credential_names = {"authorization"}  # and those that the agent's cards have named
        self._links: OrderedDict[_Key, Link] = OrderedDict()  # the last used comes last
        self._connecting: dict[_Key, asyncio.Task[Link]] = {}

    async def link(self, forwarded: Mapping[str, str]) -> Link:
        """The link for a caller with these headers."""
        if self._given is not None:
            return self._given
        everything = tuple(forwarded.items())
        credentials = tuple(pair for pair in everything if pair[0] in self._credential_names)
        # A key that has worked comes first, so that the agent need not refuse the others again.
        choices = dict.fromkeys([(), credentials, everything])
        *keys, last_key = sorted(choices, key=lambda key: key not in self._links)
        for key in keys:
            try:
                return await self._link_for(key)
            except errors.ProtocolError as error:
                if error.http_status not in _REFUSALS:
                    raise
        return await self._link_for(last_key)

    async def _link_for(self, key: _Key) -> Link:
        """Calls that arrive together share one attempt to connect, and its failure."""
        if (link := self._links.get(key)) and time.monotonic() < link.stale_at:
            self._links.move_to_end(key)
            return link
        if key not in self._connecting:
            self._connecting[key] = asyncio.create_task(self._renew(key))
            self._connecting[key].add_done_callback(lambda _: self._forget(key))
        attempt = self._connecting[key]
        await asyncio.wait([attempt])  # a caller that leaves does not cancel it for the others
        link = attempt.result()
        # The link may have been evicted while we waited. If so, get another.
        return link if self._links.get(key) is link else await self._link_for(key)

    def _forget(self, key: _Key) -> None:
        attempt = self._connecting.pop(key)
        if not attempt.cancelled():
            attempt.exception()  # or asyncio warns that nobody retrieved it

    async def _renew(self, key: _Key) -> Link:
        try:
            client = await self._connect(key)
        except (errors.ProtocolError, TransportError, UntrustedHostError, DecodeError) as error:
            if self._can_ask_as_caller and getattr(error, "http_status", 0) in _REFUSALS:
                assert isinstance(error, errors.ProtocolError)
                if refused := self._links.pop(key, None):
                    await refused.client.aclose()
                text = "The agent behind this gateway does not accept these credentials"
                status, headers = error.http_status, error.headers
                raise errors.ProtocolError(text, http_status=status, headers=headers) from error
            if key not in self._links:
                raise unavailable(error) from error
            log.warning("The gateway keeps a card that it could not read again: %s", error)
            self._links[key].stale_at = time.monotonic() + _LEAST_SECONDS
            return self._links[key]

        self._credential_names |= credential_headers(client.card or AgentCard())
        old = self._links.pop(key, None)
        link = old if old and old.client is client else Link(client, 0)
        link.stale_at, self._links[key] = time.monotonic() + _seconds_fresh(client), link
        if old is None and len(self._links) > _MAX_LINKS:
            _, old = self._links.popitem(last=False)
        if old and old is not link:
            await old.client.aclose()
        return link

    async def _connect(self, key: _Key) -> AsyncClient:
        if isinstance(self._source, str):
            return await AsyncClient.connect(self._source, headers=dict(key), keep_unknown=True)
        assert callable(self._source)
        return await self._source()

    async def aclose(self) -> None:
        for attempt in self._connecting.values():
            attempt.cancel()
        await asyncio.gather(*self._connecting.values(), return_exceptions=True)
        while self._links:
            await self._links.popitem()[1].client.aclose()


def _seconds_fresh(client: AsyncClient) -> float:
    caching = client._core.card_headers.get("cache-control", "").lower()
    if "no-cache" in caching or "no-store" in caching:
        return _LEAST_SECONDS
    max_age = re.search(r"\bmax-age=(\d{1,9})", caching)
    return min(max(int(max_age[1]), _LEAST_SECONDS), _MOST_SECONDS) if max_age else _MOST_SECONDS


def unavailable(error: Exception) -> errors.ProtocolError:
    """Log a failure, and give an error that reveals neither its cause nor the agent's address."""
    log.warning("The agent behind the gateway failed%s: %s", for_current_task(), error)
    return errors.ProtocolError(
        "The connection to the agent behind this gateway failed",
        code=503,  # inside a JSON-RPC stream, only the code can tell the caller to try again
        grpc_status="UNAVAILABLE",
        headers={"Retry-After": getattr(error, "headers", {}).get("retry-after", "")},
    )
