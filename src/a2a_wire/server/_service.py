"""What happens to a call whatever its binding: the checks, the handler, and the log.

A binding reads a request and hands it over with the function that writes a result in that binding.
What comes back is bytes or a `ProtocolError`, and never any other exception.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from functools import lru_cache, partial
from typing import Any

from a2a_wire_pb import AgentCard, ListTaskPushNotificationConfigsRequest

from .._codec.protojson.codec import require_valid
from .._codec.schema.official import as_ours
from .._telemetry import for_current_task, server_call
from ..bindings import Binding, Request, errors, headers, jsonrpc, operations
from ._call import Call, Owner
from ._cards import ServedCard
from ._handler import METHOD_NAMES, Handler
from ._results import Trimmer
from ._security import challenge_for
from ._user_code import log, outputs_of, result_of

# What the card must offer for an operation (3.3.4).
_CAPABILITIES = {
    operations.SEND_STREAMING_MESSAGE.name: "streaming",
    operations.SUBSCRIBE_TO_TASK.name: "streaming",
    operations.CREATE_PUSH_CONFIG.name: "push_notifications",
    operations.GET_PUSH_CONFIG.name: "push_notifications",
    operations.LIST_PUSH_CONFIGS.name: "push_notifications",
    operations.DELETE_PUSH_CONFIG.name: "push_notifications",
    operations.GET_EXTENDED_CARD.name: "extended_agent_card",
}
# These operations, and all streams, are cancelled if the caller disconnects. The others are short,
# and a cancellation could leave a change half made.
CANCELLABLE = {operations.SEND_MESSAGE.name}
_MAX_SERVED_CARDS = 256  # a gateway may have one for each caller
_NO_WAY_TO_AUTHENTICATE = (
    "A call was refused because it needs credentials, and this app cannot check any. Pass App an "
    "owner= function that returns the user's id, or None for wrong credentials. Over HTTP, "
    'middleware that sets scope["user"] will also do.'
)


class CallerLeftError(BaseException):
    """The caller has disconnected. As with a cancellation, `except Exception` must let it by."""


class Service:
    """A handler with its cards. `addresses_of` gives the app's URL and gRPC address for a scope."""

    def __init__(
        self,
        handler: Handler,
        card: AgentCard | None,
        extended_card: AgentCard | None,
        allow_v03: bool,
        owner: Owner | None,
        on_startup: Callable[[], object] | None,
        addresses_of: Callable[[Mapping[str, Any]], tuple[str, str]],
    ) -> None:
        self.handler = handler
        self.is_started = self._has_run_on_startup = self._has_asked_for_owner = False
        self._owner, self._on_startup = owner, on_startup
        self._starting = asyncio.Lock()
        self._allow_v03, self._addresses_of = allow_v03, addresses_of
        self._given_card, self._extended_card = (
            None if each is None else ServedCard(as_ours(each), AgentCard(), allow_v03)
            for each in (card, extended_card)
        )
        self._fixed_card: ServedCard | None = None  # once known, unless the handler's card varies
        self._complete_card = lru_cache(_MAX_SERVED_CARDS)(self._new_served_card)

    async def start(self) -> None:
        """Start once. Calls that arrive meanwhile wait, and after a failure the next one tries."""
        async with self._starting:
            if not self.is_started:
                # If only the database failed to open, a second attempt must not reload a model.
                if self._on_startup is not None and not self._has_run_on_startup:
                    await result_of(self._on_startup)
                    self._has_run_on_startup = True
                self.handler._set_card(self._given_card.card if self._given_card else None)
                await result_of(self.handler.startup)
                self.is_started = True

    async def require_started(self) -> None:
        """Start for a request. A mounted app gets no lifespan events to start it."""
        with _as_protocol_errors("The start-up"):
            await self.start()

    async def close(self) -> None:
        self.is_started = self._has_run_on_startup = False
        await result_of(self.handler.aclose)

    async def card(self, sent: Mapping[str, str]) -> ServedCard:
        """The card for a caller that asks for it with these headers."""
        try:
            return self._fixed_card or await self._card_for(sent)
        except errors.ProtocolError as error:
            if self._given_card and error.http_status in (401, 403):
                return self._given_card  # which may tell the caller how to authenticate
            raise

    async def _card_for(self, sent: Mapping[str, str]) -> ServedCard:
        with _as_protocol_errors("AgentCard"):
            described = await self.handler._describe_for(sent)
            served = self._complete_card(described.SerializeToString(deterministic=True))
            if not self.handler._card_varies:
                self._fixed_card = served
            return served

    def _new_served_card(self, serialized: bytes) -> ServedCard:
        """The handler's description comes serialized, so that it can be the key of a cache."""
        described = AgentCard.FromString(serialized)
        if self._extended_card:
            described.capabilities.extended_agent_card = True
        card = self._given_card.card if self._given_card else described
        return ServedCard(card, described, self._allow_v03)

    async def answer(
        self, request: Request, call: Call, write: Callable[[Request, Any], bytes]
    ) -> bytes:
        with server_call(request.operation, call) as record, _as_protocol_errors(request.operation):
            method, card = await self._admit(request.operation, call)
            result = as_ours(await result_of(method, request.params, call))
            record.saw(result)
            if isinstance(result, AgentCard):
                result = card.extended(result, *self._addresses_of(call.scope))
            result = Trimmer(request.params).trimmed(result)
            if not self.handler._validates_results and result is not None:
                require_valid(result)
            return write(request, result)

    async def stream(
        self, request: Request, call: Call, send: Callable[[Any], Awaitable[None]]
    ) -> None:
        with server_call(request.operation, call) as record, _as_protocol_errors(request.operation):
            method, _ = await self._admit(request.operation, call)
            trimmer, event = Trimmer(request.params), None
            needs_validation = not self.handler._validates_results
            if needs_validation:
                method = partial(outputs_of, method)
            async with aclosing(method(request.params, call)) as events:
                async for event in events:
                    if needs_validation:
                        event = as_ours(event)
                        require_valid(event)
                    record.saw(event)
                    await send(trimmer.trimmed(event))
            if event is None:
                raise RuntimeError("the stream ended with no event")

    def response_headers(self, call: Call) -> dict[str, str]:
        """The headers for a call's response. The handler may have changed the extensions."""
        named = {}
        if call.extensions:
            named = headers.write(call.extensions, version=call.version)
            del named[headers.VERSION]
        if self.handler.exact_subscriptions:
            named[headers.SUBSCRIPTIONS] = headers.EXACT
        return named

    async def _admit(self, operation: str, call: Call) -> tuple[Callable[..., Any], ServedCard]:
        """The handler's method for a call that may be made, and the card that allows it."""
        handler = self.handler
        await handler._before_call()
        card = self._fixed_card or await self._card_for(call.headers)
        if self._owner is not None:
            await _identify(call, self._owner, card)
        if card.requires_credentials:
            await self._require_owner(call, card)
        card.admit(call, _CAPABILITIES.get(operation, ""))
        if operation == operations.GET_PUSH_CONFIG.name and not call.request.id:
            return self._first_push_config, card
        if operation == operations.GET_EXTENDED_CARD.name:
            if self._extended_card:
                await self._require_owner(call, card, may_leave_to_handler=False)
                return self._given_extended_card, card
            if handler._overrides("get_extended_card"):
                await self._require_owner(call, card)
        method = getattr(handler, METHOD_NAMES[operation], None)
        if method is None:  # the operation is one of a newer schema
            raise errors.UnsupportedOperationError(f"This agent does not offer {operation}")
        return method, card

    async def _require_owner(
        self, call: Call, card: ServedCard, may_leave_to_handler: bool = True
    ) -> None:
        """Refuse a call that has no owner, unless it has credentials that the handler checks."""
        if call.owner:
            return
        if self._owner is None:  # otherwise, that function has turned the caller down
            checked = await self.handler._checked_headers(call) if may_leave_to_handler else ()
            if any(call.headers.get(name) for name in checked):
                return
            if not (checked or "user" in call.scope or self._has_asked_for_owner):
                self._has_asked_for_owner = True
                log.warning(_NO_WAY_TO_AUTHENTICATE)
        raise errors.ProtocolError(
            "Send valid credentials, as the agent's card describes",
            http_status=401,
            headers={"WWW-Authenticate": challenge_for(card.card)},
        )

    async def _given_extended_card(self, params: Any, call: Call) -> AgentCard:
        assert self._extended_card
        return self._extended_card.card

    async def _first_push_config(self, params: Any, call: Call) -> Any:
        """A v0.3 caller need not say which of a task's webhooks it wants."""
        listing = ListTaskPushNotificationConfigsRequest(tenant=call.tenant, task_id=call.task_id)
        page = await result_of(self.handler.list_push_configs, listing, call)
        if not page.configs:
            raise errors.TaskNotFoundError("The task has no webhook")
        return page.configs[0]


async def _identify(call: Call, owner: Owner, card: ServedCard) -> None:
    """Set the call's owner, by the function that `App` was given."""
    try:
        name = owner(call)
        if inspect.isawaitable(name):
            name = await name
    except errors.ProtocolError as error:
        if error.http_status == 401 and "www-authenticate" not in error.headers:
            error.headers = {**error.headers, "WWW-Authenticate": challenge_for(card.card)}
        raise
    if not isinstance(name, str | None):
        raise TypeError(f"owner= must give a string or None, not {type(name).__name__}")
    call.owner = name or ""


@contextmanager
def _as_protocol_errors(work: str) -> Iterator[None]:
    """Log any exception that was not meant for the caller, who gets `InternalError`."""
    try:
        try:
            yield
        except errors.ProtocolError as error:
            jsonrpc.write_error(error)  # which raises if JSON cannot hold the error's details
            raise
    except errors.ProtocolError:
        raise
    except Exception:
        log.exception("%s failed%s", work, for_current_task())
        raise errors.InternalError from None


def log_refusal(binding: Binding, error: errors.ProtocolError) -> None:
    log.debug("A request over %s was refused: %s", binding, type(error).__name__)


def error_headers(error: errors.ProtocolError) -> dict[str, str]:
    """The headers to send with an error. One from another agent has many that must not pass."""
    names = ["www-authenticate", "retry-after"] + (["allow"] if error.http_status == 405 else [])
    named = {name: error.headers[name] for name in names if error.headers.get(name)}
    return {name: text for name, text in named.items() if text.isascii() and text.isprintable()}
