"""A handler that passes every call on to another agent."""

import re
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
)
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

import a2a_wire_pb as pb

from ..._codec.protojson.codec import errors_in
from ..._codec.protojson.problems import DecodeError, EncodeError, paths_of
from ..._messages.content.messages import strings
from ..._messages.new_card import new_card
from ..._telemetry import for_current_task
from ...bindings import OPERATIONS, Operation, errors, headers, operations
from ...client import AsyncClient, ResponseInfo, TransportError, UntrustedHostError
from ...client._clients import relay
from ...client._errors import NotConnectedError
from .._call import Call
from .._handler import METHOD_NAMES, Handler
from .._security import credential_headers
from .._user_code import log, result_of
from .upstream import Link, Upstream, unavailable

# These headers describe one connection or body, so the gateway writes its own.
_NEVER_FORWARDED = {
    "a2a-version",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
}
# A header's bytes pass as they came, read as Latin-1. gRPC carries only ASCII.
_is_http_value = re.compile(r"[\t -~\x80-\xff]*").fullmatch
_is_grpc_value = re.compile(r"[ -~]*").fullmatch
_PAGE_SIZE = 50  # the specification's default
# A UUID, or another id that is long enough to be random.
_is_unguessable = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-z]{20}", re.I).search
# Callers may get different cards, but the public `describe` takes no arguments. This variable
# tells it which caller's connection to describe.
_described_link: ContextVar[Link | None] = ContextVar("described_link", default=None)


class Gateway(Handler):
    """Passes every call on to another agent, whatever binding and version either side speaks.

    Unless a call's own credentials are forwarded, the agent cannot tell its caller from any other.
    The gateway then keeps callers apart: it lists no tasks, and a task or a conversation is reached
    only by an id that nobody could guess. Override a method to add a rule of your own.

    Args:
        agent: The agent's URL, an `AsyncClient`, or a function that connects one, such as
            `lambda: AsyncClient.connect(url, headers=...)`. The gateway connects on first use, and
            again when the card is stale or the agent has moved. It closes what it connected.
        forward_headers: The caller's headers to pass on, such as "Authorization". By default none
            is, and the agent sees only the client's own credentials. A header counts as the
            caller's credentials if the agent's card names it in a security scheme.
        share_tasks: Let callers list every task that the agent shows the gateway, and use any
            context id. Pass this if the callers trust one another, or if the agent tells them
            apart by a forwarded header that its card does not name.
    """

    keep_unknown = True
    exact_subscriptions = True  # the client makes up for what the agent's own skip or repeat
    _card_varies = True
    _given_card = pb.AgentCard()

    def __init__(
        self,
        agent: str | AsyncClient | Callable[[], Awaitable[AsyncClient]],
        *,
        forward_headers: Iterable[str] = (),
        share_tasks: bool = False,
    ) -> None:
        if not (isinstance(agent, (str, AsyncClient)) or callable(agent)):
            raise TypeError(
                "expected a URL, an AsyncClient or `lambda: AsyncClient.connect(...)`, "
                f"not {type(agent).__name__}"
            )
        self._forwarded = [name.lower() for name in strings(forward_headers)]
        if refused := _NEVER_FORWARDED.intersection(self._forwarded):
            raise ValueError(f"the gateway writes {', '.join(sorted(refused))} itself")
        self._share_tasks = share_tasks
        # A URL may have a password or a key in it, and a client may have anything.
        self._may_have_account = not isinstance(agent, str) or "@" in agent or "?" in agent
        self._upstream = Upstream(agent, bool(self._forwarded))

    async def describe(self) -> pb.AgentCard:
        """The agent's card, without its interfaces and signatures. Override this to change it."""
        card = (_described_link.get() or await self._upstream.link({})).client.card
        if card is None:  # offer everything, and let the agent refuse what it cannot do
            offered = (await super().describe()).capabilities
            return new_card("Gateway", "Passes calls on to another agent", capabilities=offered)
        return self._own_card(card)

    async def _describe_for(self, headers: Mapping[str, str]) -> pb.AgentCard:
        link = await self._upstream.link(self._to_forward(headers))
        if link.described is None:
            token = _described_link.set(link)
            try:
                link.described = await result_of(self.describe)
            finally:
                _described_link.reset(token)
        return link.described

    def _set_card(self, card: pb.AgentCard | None) -> None:
        self._given_card = card or pb.AgentCard()

    async def _checked_headers(self, call: Call) -> set[str]:
        link = await self._upstream.link(self._to_forward(call.headers))
        return self._forwarded_credentials(link.client.card)

    def _forwarded_credentials(self, card: pb.AgentCard | None) -> set[str]:
        """The forwarded headers by which the agent with this card knows its callers."""
        names = credential_headers(card or pb.AgentCard())
        # Many agents check credentials that they do not declare. If the gateway has an account,
        # though, such an agent may be letting the account in, and ignoring the caller's header.
        if not (self._may_have_account or (card and card.security_schemes)):
            names = credential_headers(self._given_card) | {"authorization"}
        return names.intersection(self._forwarded)

    async def _must_keep_apart(self, call: Call) -> bool:
        """Whether the agent would take this caller for the same user as other callers."""
        if self._share_tasks:
            return False
        return not any(call.headers.get(name) for name in await self._checked_headers(call))

    async def _refuse_guessable_context(self, message: pb.Message, call: Call) -> None:
        """The agent would let a caller into another's conversation, if both chose the same id."""
        if message.task_id or not message.context_id or _is_unguessable(message.context_id):
            return
        # A stranger who reaches the agent as a stranger gains nothing by going through us.
        if (self._may_have_account or call.owner) and await self._must_keep_apart(call):
            raise errors.InvalidParamsError(
                "message.contextId: another caller could guess it; leave it out, or send a UUID"
            )

    async def aclose(self) -> None:
        """Close the clients that the gateway connected. `App` calls this when its lifespan ends."""
        await self._upstream.aclose()

    # `_method_for` makes the operations' methods, except these, which do more or have exact types.

    async def send_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> pb.SendMessageResponse:
        await self._refuse_guessable_context(request.message, call)
        response: pb.SendMessageResponse = await self._fetch(operations.SEND_MESSAGE, request, call)
        return response

    async def stream_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> AsyncIterator[pb.StreamResponse]:
        await self._refuse_guessable_context(request.message, call)
        operation = operations.SEND_STREAMING_MESSAGE
        async with aclosing(self._responses(operation, request, call)) as events:
            async for event in events:
                yield event

    async def subscribe_to_task(
        self, request: pb.SubscribeToTaskRequest, call: Call
    ) -> AsyncIterator[pb.StreamResponse]:
        async with aclosing(self._responses(operations.SUBSCRIBE_TO_TASK, request, call)) as events:
            async for event in events:
                yield event

    async def list_tasks(self, request: pb.ListTasksRequest, call: Call) -> pb.ListTasksResponse:
        """The caller's tasks, or none if the agent cannot tell which those are."""
        if await self._must_keep_apart(call):
            return pb.ListTasksResponse(page_size=request.page_size or _PAGE_SIZE)
        page: pb.ListTasksResponse = await self._fetch(operations.LIST_TASKS, request, call)
        return page

    async def get_extended_card(
        self, request: pb.GetExtendedAgentCardRequest, call: Call
    ) -> pb.AgentCard:
        return self._own_card(await self._fetch(operations.GET_EXTENDED_CARD, request, call))

    async def _fetch(self, operation: Operation[Any, Any], request: Any, call: Call) -> Any:
        (response,) = [each async for each in self._responses(operation, request, call)]
        for config in getattr(response, "configs", [response]):
            if isinstance(config, pb.TaskPushNotificationConfig):
                config.tenant = call.tenant  # and not the one that the gateway has at the agent
        return response

    async def _responses(
        self, operation: Operation[Any, Any], request: Any, call: Call
    ) -> AsyncGenerator[Any, None]:
        """Make the call. If no agent received it and the card has changed, make it once more."""
        forwarded = self._to_forward(call.headers)
        with _reported_to_caller():
            for may_repeat in (True, False):
                link = await self._upstream.link(forwarded)
                agent = link.client
                agent._borrow()  # so that renewing the link does not close it during this call
                try:
                    answer = _pass_on(agent, operation, request, call, forwarded)
                    if not operation.streams:
                        yield await answer
                        return
                    async with aclosing(answer) as events:
                        async for event in events:
                            may_repeat = False
                            yield event
                    return
                except (TransportError, errors.ProtocolError) as error:
                    reached_nobody = _reached_nobody(error)
                    if reached_nobody or _is_redirect(error) or isinstance(error, TransportError):
                        link.stale_at = 0
                    if not (may_repeat and reached_nobody):
                        raise
                    if (await self._upstream.link(forwarded)).client.card == agent.card:
                        raise
                finally:
                    await agent._give_back()

    def _to_forward(self, sent: Mapping[str, str]) -> dict[str, str]:
        forwarded = {name: sent[name].strip(" \t") for name in self._forwarded if name in sent}
        _require_sendable(forwarded, _is_http_value)
        return forwarded

    def _own_card(self, card: pb.AgentCard) -> pb.AgentCard:
        """One of the agent's cards, as the gateway serves it."""
        card = deepcopy(card)
        card.ClearField("supported_interfaces")
        card.ClearField("signatures")
        if not self._forwarded_credentials(card):  # a caller's would never reach the agent
            card.ClearField("security_schemes")
            card.ClearField("security_requirements")
            for skill in card.skills:
                skill.ClearField("security_requirements")
        # The client tolerates these faults, but `App` would refuse to serve the card.
        card.name = card.name or "Agent"
        if card.HasField("provider") and errors_in(card.provider):
            card.ClearField("provider")
        for number, skill in enumerate(card.skills):
            skill.id = skill.id or skill.name or f"skill-{number}"
            skill.name = skill.name or skill.id
        return card


def _method_for(operation: Operation[Any, Any]) -> Any:
    async def fetch(self: Gateway, request: Any, call: Call) -> Any:
        """Pass the request on to the upstream agent, and return its answer."""
        return await self._fetch(operation, request, call)

    async def stream(self: Gateway, request: Any, call: Call) -> AsyncIterator[Any]:
        """Pass the request on to the upstream agent, and yield its events."""
        async with aclosing(self._responses(operation, request, call)) as events:
            async for event in events:
                yield event

    return stream if operation.streams else fetch


for _operation, _name in METHOD_NAMES.items():
    if _name not in vars(Gateway):
        setattr(Gateway, _name, _method_for(OPERATIONS[_operation]))


def _pass_on(
    agent: AsyncClient,
    operation: Operation[Any, Any],
    request: Any,
    call: Call,
    forwarded: dict[str, str],
) -> Any:
    def take_extensions(response: ResponseInfo) -> None:
        call.extensions = [uri for uri in response.extensions if uri in requested]

    if agent.interface.protocol_binding == "GRPC":
        _require_sendable(forwarded, _is_grpc_value)
    requested = headers.read_extensions(call.headers)
    try:
        headers.write(requested)
    except ValueError as error:
        raise errors.InvalidRequestError(str(error)) from None
    return relay(
        agent,
        operation,
        request,
        context_id=call.context_id,
        headers=forwarded,
        extensions=requested,
        on_response=take_extensions,
    )


def _require_sendable(forwarded: dict[str, str], is_sendable: Callable[[str], object]) -> None:
    for name, value in forwarded.items():
        if not is_sendable(value):
            raise errors.InvalidRequestError(f"The header {name} has a character that cannot pass")


def _reached_nobody(error: Exception) -> bool:
    if not isinstance(error, errors.ProtocolError):
        return isinstance(error, NotConnectedError)
    is_about_the_address = not error.reason or isinstance(error, errors.MethodNotFoundError)
    return is_about_the_address and error.http_status in (404, 405, 410)


def _is_redirect(error: Exception) -> bool:
    return isinstance(error, errors.InvalidAgentResponseError) and "location" in error.headers


@contextmanager
def _reported_to_caller() -> Iterator[None]:
    """Turn the client's exceptions into protocol errors that do not give the agent's address."""
    try:
        yield
    except (TransportError, UntrustedHostError) as error:
        raise unavailable(error) from error
    except errors.ProtocolError as error:
        if _is_redirect(error):  # its text would reveal where the agent redirects to
            raise unavailable(error) from error
        if error.http_status == 405:  # its Allow header is about the gateway's own request
            raise errors.MethodNotFoundError from error
        raise
    except DecodeError as error:
        text = "The agent behind the gateway gave an invalid answer%s: %s"
        log.warning(text, for_current_task(), paths_of(error.problems))
        raise errors.InvalidAgentResponseError from error
    except EncodeError as error:
        raise errors.InvalidParamsError(
            f"The agent behind this gateway cannot take the request's {paths_of(error.problems)}"
        ) from error
