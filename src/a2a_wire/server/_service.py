"""What happens to a call whatever its binding: the checks, the handler, and the log.

A binding reads a request and hands it over with the function that writes a result in that binding.
What comes back is bytes or a `ProtocolError`, and never any other exception.
"""

import logging
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from a2a_wire_pb import (
    AgentCard,
    AgentInterface,
    ListTaskPushNotificationConfigsRequest,
    SendMessageRequest,
    TaskPushNotificationConfig,
)

from .._protojson.problems import quote
from ..bindings import Binding, Request, errors, headers, jsonrpc, operations
from ._call import Call
from ._cards import require_servable, with_capabilities, with_interfaces
from ._function import FunctionHandler
from ._handler import Handler
from ._user_code import log, outputs_of, result_of
from ._writing import Write, Writer

# For each operation: the handler's method, and the capability that the card must have (3.3.4).
_METHODS = {
    operations.SEND_MESSAGE.name: ("send_message", ""),
    operations.SEND_STREAMING_MESSAGE.name: ("stream_message", "streaming"),
    operations.GET_TASK.name: ("get_task", ""),
    operations.LIST_TASKS.name: ("list_tasks", ""),
    operations.CANCEL_TASK.name: ("cancel_task", ""),
    operations.SUBSCRIBE_TO_TASK.name: ("subscribe_to_task", "streaming"),
    operations.CREATE_PUSH_CONFIG.name: ("create_push_config", "push_notifications"),
    operations.GET_PUSH_CONFIG.name: ("get_push_config", "push_notifications"),
    operations.LIST_PUSH_CONFIGS.name: ("list_push_configs", "push_notifications"),
    operations.DELETE_PUSH_CONFIG.name: ("delete_push_config", "push_notifications"),
    operations.GET_EXTENDED_CARD.name: ("get_extended_card", "extended_agent_card"),
}


class Service:
    def __init__(
        self,
        handler: Handler,
        card: AgentCard | None,
        interfaces_for: Callable[[Call], list[AgentInterface]],
    ) -> None:
        self._handler = handler
        # A function's outputs have been checked already, so that a bad one could fail its task.
        self._validates = not isinstance(handler, FunctionHandler)
        self._given_card = card
        self._interfaces_for = interfaces_for
        self._rules: _CardRules | None = None

    async def card(self) -> AgentCard:
        """The card, but for the interfaces that come from a request's address."""
        with _Logged("AgentCard", "HTTP"):
            return (await self._card_rules()).card

    async def answer(self, request: Request, call: Call, write: Write) -> bytes:
        with _Logged(request.operation, call.binding, call.version):
            rules = self._rules or await self._card_rules()
            result = await result_of(self._admit(request, call, rules), request.params, call)
            if isinstance(result, AgentCard):
                interfaces = list(rules.card.supported_interfaces) or self._interfaces_for(call)
                result = with_interfaces(with_capabilities(result, rules.card), interfaces)
            return Writer(request, write, self._validates).write(result)

    async def stream(
        self, request: Request, call: Call, write: Write
    ) -> AsyncGenerator[bytes, None]:
        with _Logged(request.operation, call.binding, call.version):
            method = self._admit(request, call, self._rules or await self._card_rules())
            writer = Writer(request, write, self._validates)
            is_empty = True
            async with aclosing(outputs_of(method, request.params, call)) as events:
                async for event in events:
                    is_empty = False
                    yield writer.write(event)
            if is_empty:
                raise RuntimeError("the stream ended with no event")

    async def _card_rules(self) -> "_CardRules":
        if self._rules is None:
            described = await result_of(self._handler.describe)
            card = with_capabilities(self._given_card or described, described)
            require_servable(card)
            self._rules = _CardRules(card)
        return self._rules

    def _admit(self, request: Request, call: Call, rules: "_CardRules") -> Callable[..., Any]:
        """The handler's method for a call that the card allows."""
        method, capability = _METHODS[request.operation]
        if rules.tenants:  # with none in the card, the handler decides which exist
            rules.require_tenant(call.tenant)
        if capability:
            rules.require_capability(capability)
        if _names_a_webhook(request.params):
            rules.require_capability("push_notifications")
        if rules.extensions:
            call.extensions = rules.activate(headers.read_extensions(call.headers))
        if method == "get_push_config" and not request.params.id:
            return self._first_push_config
        return getattr(self._handler, method)  # type: ignore[no-any-return]

    async def _first_push_config(self, params: Any, call: Call) -> TaskPushNotificationConfig:
        """A v0.3 caller need not say which of a task's webhooks it wants."""
        listing = ListTaskPushNotificationConfigsRequest(tenant=call.tenant, task_id=call.task_id)
        page = await result_of(self._handler.list_push_configs, listing, call)
        if not page.configs:
            raise errors.TaskNotFoundError("The task has no webhook")
        return page.configs[0]  # type: ignore[no-any-return]


class _CardRules:
    """What a card demands of each call."""

    def __init__(self, card: AgentCard) -> None:
        self.card = card
        self.extensions = {extension.uri for extension in card.capabilities.extensions}
        self._required = [each.uri for each in card.capabilities.extensions if each.required]
        named = {interface.tenant for interface in card.supported_interfaces}
        self.tenants = named if any(named) else set()

    def require_tenant(self, tenant: str) -> None:
        if tenant not in self.tenants:
            said = f"{quote(tenant)} is not" if tenant else "send one that is"
            raise errors.InvalidParamsError(f"tenant: {said} in the card's interfaces")

    def require_capability(self, name: str) -> None:
        if getattr(self.card.capabilities, name):
            return
        if name == "push_notifications":
            raise errors.PushNotificationNotSupportedError
        raise errors.UnsupportedOperationError(f"This agent offers no {name.replace('_', ' ')}")

    def activate(self, requested: list[str]) -> list[str]:
        if missing := [uri for uri in self._required if uri not in requested]:
            raise errors.ExtensionSupportRequiredError(
                f"This agent requires {', '.join(missing)} in the {headers.EXTENSIONS} header"
            )
        return [uri for uri in requested if uri in self.extensions]


def _names_a_webhook(params: Any) -> bool:
    return (
        isinstance(params, SendMessageRequest)
        and params.HasField("configuration")
        and params.configuration.HasField("task_push_notification_config")
    )


class _Logged:
    """Logs a call's outcome, and hides from the caller any exception that was not meant for it."""

    def __init__(self, operation: str, *route: str) -> None:
        self._operation, self._route = operation, route

    def __enter__(self) -> None:
        self._start = time.perf_counter()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self._log("ok")
        elif isinstance(error, errors.ProtocolError):
            self._log(type(error).__name__)
        elif isinstance(error, Exception):
            log.error("%s failed", self._operation, exc_info=error)
            self._log("InternalError")
            raise errors.InternalError from None
        else:
            self._log("abandoned")

    def _log(self, outcome: str) -> None:
        if log.isEnabledFor(logging.DEBUG):
            milliseconds = (time.perf_counter() - self._start) * 1000
            route = " ".join(self._route)
            log.debug("%s over %s: %s in %.1f ms", self._operation, route, outcome, milliseconds)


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
    named = {name: error.headers.get(name, "") for name in ("www-authenticate", "retry-after")}
    return {name: text for name, text in named.items() if text and _is_header_value(text)}


def _is_header_value(text: str) -> bool:
    return text.isascii() and text.isprintable()
