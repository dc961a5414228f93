"""One client's agent: its card, its interfaces, and single calls to them."""

import json
import logging
import time
from collections.abc import AsyncGenerator, Mapping
from typing import Any

from a2a_wire_pb import AgentCard, SendMessageRequest

from .._protojson.codec import message_problems
from .._protojson.problems import EncodeError, Reason, problem_at
from ..bindings import Binding
from ..bindings.errors import ExtensionSupportRequiredError, ProtocolError
from . import _discovery, _interfaces, _json_calls
from ._call import Call, Endpoint
from ._credentials import credentials_for
from ._errors import DeadlineError, NotConnectedError
from ._hosts import show
from ._nested import Nested
from ._settings import Settings
from ._transport import Transport
from ._types import Req, Res

log = logging.getLogger("a2a_wire")

_OTHER_TENANT = Reason("wrong_tenant", "differs from the tenant of the interface")
_MISSING = Reason("missing_field", "required, but missing")


class Session:
    def __init__(self, transport: Transport, settings: Settings, endpoint: Endpoint) -> None:
        self.transport = transport
        self.settings = settings
        self.card: AgentCard | None = None
        self.endpoints = [endpoint]
        """The one in use comes first."""
        self._prepare()

    async def discover(
        self,
        card: AgentCard | None,
        binding: Binding | None,
        allow_v03: bool,
        credentials: str | Mapping[str, str] | None,
    ) -> None:
        """Take the interfaces from a card, which is fetched unless it is given."""
        settings, card_url = self.settings, self.settings.url
        try:
            if binding is not None:
                _interfaces.require_binding(binding)
            if card is None:
                body, card_url = await _discovery.find_card(self.transport, settings)
                card = _discovery.read_card(body, card_url, settings.options.reading)
            if credentials is not None:
                settings.add_credentials(credentials_for(card, credentials))
            self.card = card
            self.endpoints = _interfaces.choose(
                card, card_url, binding, allow_v03, settings, self.transport
            )
            self._prepare()
        except BaseException as error:
            _mark(error)
            await self.transport.aclose()
            raise

    def _prepare(self) -> None:
        if self.endpoints[0].binding == "GRPC":
            from . import _grpc_calls  # noqa: F401  (names a missing extra before the first call)

    @property
    def can_stream(self) -> bool:
        """Without a card, the way to find out is to try."""
        return self.card is None or self.card.capabilities.streaming

    @property
    def subscribes_safely(self) -> bool:
        """Whether to subscribe of our own accord, where polling would do too.

        The official v0.3 server stores each chunk once more for every subscriber, which garbles
        the task for good. Nor does its subscription open with what was missed.
        """
        return self.can_stream and self.endpoints[0].version != "0.3"

    async def fetch(self, call: Call[Req, Res]) -> Res:
        """The response to an operation that does not stream."""
        (response,) = [response async for response in self.responses(call)]
        return response

    async def responses(self, call: Call[Req, Res]) -> AsyncGenerator[Res, None]:
        """Make a call at the first interface that takes a connection, and at no other."""
        self._check(call)
        params, endpoints = call.params, self.endpoints
        refusals: list[NotConnectedError] = []
        for endpoint in endpoints:
            call.params = _with_tenant(params, endpoint.interface.tenant)
            started, outcome = time.monotonic(), "left early"
            try:
                async with Nested(await self._start(endpoint, call, endpoints)) as responses:
                    async for response in responses:
                        if refusals:
                            refusals.clear()
                            self.endpoints = sorted(endpoints, key=lambda e: e is not endpoint)
                        yield response
                outcome = "done"
                return
            except DeadlineError:
                raise
            except NotConnectedError as error:
                outcome = "no connection"
                refusals.append(error)
            except Exception as error:
                outcome = type(error).__name__  # its text may quote content
                _mark(error)
                raise
            finally:
                _log_call(endpoint, call, outcome, time.monotonic() - started)
        raise refusals[0]

    async def _start(
        self, endpoint: Endpoint, call: Call[Req, Res], endpoints: list[Endpoint]
    ) -> AsyncGenerator[Res, None]:
        if endpoint.binding != "GRPC":
            return _json_calls.responses(self.transport, self.settings, endpoint, call)
        from . import _grpc_calls

        if endpoint is not endpoints[-1] and not endpoint.has_connected:
            await _grpc_calls.require_connection(self.transport, self.settings, endpoint, call)
            endpoint.has_connected = True
        return _grpc_calls.responses(self.transport, self.settings, endpoint, call)

    def _check(self, call: Call[Any, Any]) -> None:
        """Refuse a request that the agent would refuse."""
        operation, params = call.operation, call.params
        if not isinstance(params, operation.request_type):
            wanted = operation.request_type.__name__
            raise TypeError(f"{operation.name} takes a {wanted}, not a {type(params).__name__}")
        reading = call.options.reading
        problems = message_problems(params, False, reading["validate"], reading["keep_unknown"])
        if params.tenant not in ("", self.endpoints[0].interface.tenant):
            problems.append(problem_at(("tenant",), _OTHER_TENANT))
        if getattr(params, "task_id", None) == "" and not problems:
            problems.append(problem_at(("taskId",), _MISSING))
        if problems:
            raise EncodeError(problems)

        if self.card is not None and isinstance(params, SendMessageRequest):
            lacking = [
                json.dumps(extension.uri[:500])  # in full, so that it can be copied
                for extension in self.card.capabilities.extensions
                if extension.required and extension.uri not in ("", *call.options.extensions)
            ]
            if lacking:
                raise ExtensionSupportRequiredError(
                    f"The agent requires the extension {' and '.join(lacking[:10])}; "
                    "if you support it, name it among your extensions. Nothing was sent"
                )


def _mark(error: BaseException) -> None:
    if isinstance(error, ProtocolError):
        error.is_from_client = True


def _with_tenant(params: Any, tenant: str) -> Any:
    if params.tenant == tenant:
        return params
    copy = type(params)()  # the request may be the caller's own
    copy.CopyFrom(params)
    copy.tenant = tenant
    return copy


def _log_call(endpoint: Endpoint, call: Call[Any, Any], outcome: str, seconds: float) -> None:
    if log.isEnabledFor(logging.DEBUG):
        place = f"{endpoint.binding} {endpoint.version} at {show(endpoint.url)}"
        log.debug(
            "%s over %s: %s after %.0f ms", call.operation.name, place, outcome, seconds * 1e3
        )
