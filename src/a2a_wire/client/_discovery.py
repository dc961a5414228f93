"""Finding an agent's card."""

import logging
from typing import Any

import httpx

from a2a_wire_pb import AgentCard

from .. import cards
from .._protojson.codec import ReadOptions
from .._protojson.problems import DecodeError
from ..bindings import headers, rest
from ..bindings.errors import InvalidAgentResponseError, ProtocolError
from . import _http
from ._errors import DeadlineError, SilenceError, UntrustedHostError
from ._hosts import show
from ._settings import Settings
from ._time import deadline_in, least
from ._transport import Transport

log = logging.getLogger("a2a_wire")

_WELL_KNOWN = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_CARD_SECONDS = 30.0  # a card needs no thinking time
_MAX_PROBLEMS_LOGGED = 10
_CARD_KEYS = {"supportedInterfaces", "supported_interfaces", "skills", "capabilities"}


async def find_card(transport: Transport, settings: Settings) -> tuple[bytes, httpx.URL]:
    """A card as it was sent, and where it was in the end. The whole search has one deadline."""
    seconds = least(_CARD_SECONDS, settings.options.silence)
    try:
        return await _search(transport, settings, seconds)
    except DeadlineError:
        text = f"{show(settings.url)} gave no agent card within the timeout of {seconds:g} seconds"
        raise SilenceError(text) from None


async def _search(
    transport: Transport, settings: Settings, seconds: float | None
) -> tuple[bytes, httpx.URL]:
    deadline = deadline_in(seconds)
    options = settings.options.changed(None, seconds, ())
    given, mark, query = settings.url.raw_path.decode().partition("?")
    own = [given] if given.endswith(".json") else [given.rstrip("/") + end for end in _WELL_KNOWN]
    others = [] if given.endswith(".json") else [given, *_WELL_KNOWN]

    failures: list[Exception] = []
    is_failing = False
    for path in dict.fromkeys([*own, *others]):
        # An agent that is here but failing must not be swapped for the one at the domain's root.
        if path not in own and path != given and is_failing:
            break
        url = settings.url.copy_with(raw_path=f"{path}{mark}{query}".encode())
        request = _http.Request("GET", url, {**headers.write(), "accept": "application/json"})
        try:
            async with _http.Response(transport, settings, options) as response:
                await response.open(request, deadline)
                is_failing |= path in own and response.status in _http.PASSING_STATUSES
                if path not in own and response.is_event_stream:
                    continue
                body = await response.read(deadline)
                tree = rest.read_result(body, status=response.status, max_bytes=settings.max_bytes)
            if _is_card(tree, is_expected=path in own):
                log.debug("Fetched the agent card at %s", show(response.url))
                return body, response.url
            raise InvalidAgentResponseError(f"The JSON at {show(url)} is not an agent card")
        except (ProtocolError, DecodeError, UntrustedHostError) as error:
            # The other places are guesses, and how they fail says nothing about the card.
            if path in own or getattr(error, "http_status", None) == 401:
                failures.append(error)
    telling = [error for error in failures if getattr(error, "http_status", None) != 404]
    if telling:
        raise telling[0]
    raise ProtocolError(
        f"There is no agent card at {show(settings.url)}, or at {_WELL_KNOWN[0]} on its host",
        http_status=404,
    )


def _is_card(tree: Any, is_expected: bool) -> bool:
    """Servers answer a GET with all kinds of JSON, such as a report on their health."""
    return isinstance(tree, dict) and (
        not _CARD_KEYS.isdisjoint(tree) or ("url" in tree and (is_expected or "name" in tree))
    )


def read_card(data: bytes | dict[str, Any], source: httpx.URL, reading: ReadOptions) -> AgentCard:
    """Read a card that may have faults, and log those in one record."""
    card, problems = cards.read(data, **reading)
    if problems:
        # A hint is for whoever wrote the card, and this log is read by a caller.
        listed = [str(problem._replace(hint="")) for problem in problems]
        log.warning(
            "The agent card at %s has faults that do not stop a call: %s",
            show(source),
            "; ".join(listed[:_MAX_PROBLEMS_LOGGED]),
        )
    return card
