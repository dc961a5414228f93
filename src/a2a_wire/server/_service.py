"""What happens to a call whatever its binding: the checks, the handler, and the record.

A binding reads a request and hands it over with the function that writes a result in that binding.
What comes back is bytes or a `ProtocolError`, and never any other exception.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from functools import lru_cache, partial
from typing import Any

from a2a_wire_pb import AgentCard, ListTaskPushNotificationConfigsRequest

from .._codec.protojson.codec import require_valid
from .._codec.schema.official import as_ours
from .._telemetry import server_call
from ..bindings import Binding, Request, errors, headers, jsonrpc, operations
from ._call import Call, Owner, identify
from ._cards import ServedCard
from ._handler import METHOD_NAMES, Handler
from ._results import Trimmer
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
# A caller that leaves cancels these and any stream. The other operations are short, and a
# cancellation could leave a change half made.
CANCELLABLE = {operations.SEND_MESSAGE.name}
_MAX_SERVED_CARDS = 256  # a gateway may have one for each caller


class CallerLeftError(BaseException):
    """There is nobody to answer. Like a cancellation, it is no failure of the handler's."""


class Service:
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
        self.is_started = self._has_run_hook = False
        self._owner, self._on_startup = owner, on_startup
        self._starting = asyncio.Lock()
        self._allow_v03, self._addresses_of = allow_v03, addresses_of
        self._given, self._extended = (
            None if each is None else ServedCard(as_ours(each), AgentCard(), allow_v03)
            for each in (card, extended_card)
        )
        self._only_card: ServedCard | None = None
        self._served = lru_cache(_MAX_SERVED_CARDS)(self._complete)

    async def start(self) -> None:
        """Start once. Calls that arrive meanwhile wait, and after a failure the next one tries."""
        async with self._starting:
            if not self.is_started:
                if self._on_startup is not None and not self._has_run_hook:
                    await result_of(self._on_startup)
                    self._has_run_hook = True  # a database that is down must not reload a model
                self.handler._set_card(self._given.card if self._given else None)
                await result_of(self.handler.startup)
                self.is_started = True

    async def close(self) -> None:
        self.is_started = self._has_run_hook = False
        await result_of(self.handler.aclose)

    async def card(self, sent: Mapping[str, str]) -> ServedCard:
        """The card for a caller that asks for it."""
        try:
            return self._only_card or await self._card_for(sent)
        except errors.ProtocolError as error:
            if self._given and error.http_status in (401, 403):
                return self._given  # which may tell the caller how to authenticate
            raise

    async def _card_for(self, sent: Mapping[str, str]) -> ServedCard:
        with _concealed("AgentCard"):
            described = await self.handler._describe_for(sent)
            served = self._served(described.SerializeToString(deterministic=True))
            if not self.handler._card_varies:
                self._only_card = served
            return served

    def _complete(self, serialized: bytes) -> ServedCard:
        described = AgentCard.FromString(serialized)
        if self._extended:
            described.capabilities.extended_agent_card = True
        card = self._given.card if self._given else described
        return ServedCard(card, described, self._allow_v03)

    async def answer(
        self, request: Request, call: Call, write: Callable[[Request, Any], bytes]
    ) -> bytes:
        with server_call(request.operation, call) as record, _concealed(request.operation):
            method, card = await self._admit(request.operation, call)
            result = as_ours(await result_of(method, request.params, call))
            if isinstance(result, AgentCard):
                result = card.extended(result, *self._addresses_of(call.scope))
            result = Trimmer(request.params).trimmed(result)
            if not self.handler._validates_results and result is not None:
                require_valid(result)
            record.saw(result)
            return write(request, result)

    async def stream(
        self, request: Request, call: Call, send: Callable[[Any], Awaitable[None]]
    ) -> None:
        with server_call(request.operation, call) as record, _concealed(request.operation):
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
        if self._owner is not None:
            await identify(call, self._owner)
        card = self._only_card or await self._card_for(call.headers)
        card.admit(call, _CAPABILITIES.get(operation, ""))
        if operation == operations.GET_PUSH_CONFIG.name and not call.request.id:
            return self._first_push_config, card
        if operation == operations.GET_EXTENDED_CARD.name:
            is_passed_on = handler._authenticates_callers and not self._extended
            is_offered = self._extended or handler._overrides("get_extended_card")
            if is_offered and not (call.owner or is_passed_on):
                raise errors.ProtocolError("Authenticate to get the extended card", http_status=401)
            if self._extended:
                return self._given_extended_card, card
        method = getattr(handler, METHOD_NAMES[operation], None)
        if method is None:  # the operation is one of a newer schema
            raise errors.UnsupportedOperationError(f"This agent does not offer {operation}")
        return method, card

    async def _given_extended_card(self, params: Any, call: Call) -> AgentCard:
        assert self._extended
        return self._extended.card

    async def _first_push_config(self, params: Any, call: Call) -> Any:
        """A v0.3 caller need not say which of a task's webhooks it wants."""
        listing = ListTaskPushNotificationConfigsRequest(tenant=call.tenant, task_id=call.task_id)
        page = await result_of(self.handler.list_push_configs, listing, call)
        if not page.configs:
            raise errors.TaskNotFoundError("The task has no webhook")
        return page.configs[0]

    async def require_started(self) -> None:
        """Start for a request, as an app must that is mounted and so gets no lifespan."""
        with _concealed("The start-up"):
            await self.start()


@contextmanager
def _concealed(work: str) -> Iterator[None]:
    """Log any exception that was not meant for the caller, who gets `InternalError`."""
    try:
        yield
    except errors.ProtocolError:
        raise
    except Exception:
        log.exception("%s failed", work)
        raise errors.InternalError from None


def log_refusal(binding: Binding, error: errors.ProtocolError) -> None:
    log.debug("A request over %s was refused: %s", binding, type(error).__name__)


def sendable(error: errors.ProtocolError) -> errors.ProtocolError:
    """The error, or an internal one if a handler gave it details that JSON cannot hold."""
    try:
        jsonrpc.write_error(error)
    except Exception:
        log.exception("The handler's error cannot be written")
        return errors.InternalError()
    return error


def error_headers(error: errors.ProtocolError) -> dict[str, str]:
    """The headers to send with an error. It may be another agent's, with all of that response's."""
    names = ["www-authenticate", "retry-after"] + (["allow"] if error.http_status == 405 else [])
    named = {name: error.headers[name] for name in names if error.headers.get(name)}
    return {name: text for name, text in named.items() if text.isascii() and text.isprintable()}
