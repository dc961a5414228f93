"""One client's agent: its card, its interfaces, and single requests to them.

Both clients run this code; `_transport.py` says how. Importing it needs httpx.
"""

import json
from collections.abc import AsyncGenerator, Mapping
from copy import deepcopy
from typing import Any

from a2a_wire_pb import AgentCard, SendMessageRequest, TaskPushNotificationConfig

from .._codec.protojson.codec import message_problems
from .._codec.protojson.problems import EncodeError, Reason, problem_at
from .._codec.schema.official import as_ours
from .._telemetry import client_call
from ..bindings import Binding, Operation, errors, operations
from ..bindings.headers import EXACT, SUBSCRIPTIONS
from . import _discovery, _http
from ._calls import AgentCall, CallSettings, Endpoint
from ._credentials import credentials_for
from ._errors import NotConnectedError
from ._generators import Nested
from ._hosts import address_of, parse_grpc_address, parse_url, redacted
from ._options import ClientOptions, Req, Res
from ._transport import AsyncTransport, SyncTransport

_OTHER_TENANT = Reason("wrong_tenant", "differs from the tenant of the interface")
_MISSING = Reason("missing_field", "required, but missing")
_MAX_EMPTY_PAGES = 100
_REQUIRED_OPERATIONS = (operations.SEND_MESSAGE, operations.GET_TASK, operations.CANCEL_TASK)
_MAY_BE_OLD = (
    ". The agent may know only the methods of v0.3, whatever its card says; to speak that, name "
    'its endpoint: Client(url, version="0.3")'
)


class Core:
    """The state of a `Client` or an `AsyncClient`."""

    def __init__(
        self,
        is_async: bool,
        url: str,
        binding: Binding,
        version: str,
        tenant: str,
        options: ClientOptions,
    ) -> None:
        _discovery.require_binding(binding)
        place = parse_grpc_address(url, "https") if binding == "GRPC" else parse_url(url)
        transport = AsyncTransport if is_async else SyncTransport
        self.transport = transport(options.get("http_client"), options.get("grpc_channel"))
        self.settings = CallSettings.of(place, self.transport, options)
        self.card: AgentCard | None = None
        self.card_headers: Mapping[str, str] = {}
        """Those of the response that held the card, if it was fetched."""
        self._use([_discovery.direct(place, binding, version, tenant)])

    def _use(self, endpoints: list[Endpoint]) -> None:
        self.endpoints = endpoints
        """The one in use comes first."""
        if endpoints[0].binding == "GRPC":
            from . import _grpc  # noqa: F401  (names a missing extra before the first call)

    async def find_card(self) -> bytes:
        return (await _discovery.find_card(self.settings))[0]

    async def discover(
        self,
        card: AgentCard | None,
        binding: Binding | None,
        allow_v03: bool,
        credentials: str | Mapping[str, str] | None,
    ) -> None:
        """Take the interfaces from a card, which is fetched unless it is given."""
        card, card_url = as_ours(card), self.settings.url
        try:
            if binding is not None:
                _discovery.require_binding(binding)
            if card is None:
                body, response = await _discovery.find_card(self.settings)
                card_url, self.card_headers = response.url, response.headers
                card = _http.read_card(body, card_url, self.settings.reading)
            if credentials is not None:
                self.settings = self.settings.with_credentials(credentials_for(card, credentials))
            self.card = card
            self._use(_discovery.choose(card, card_url, binding, allow_v03, self.settings))
            for endpoint in self.endpoints:
                endpoint.has_exact_subscriptions = self.card_headers.get(SUBSCRIPTIONS) == EXACT
        except BaseException as error:
            _mark(error)
            await self.transport.aclose()
            raise

    @property
    def can_stream(self) -> bool:
        """Without a card, the way to find out is to try."""
        return self.card is None or self.card.capabilities.streaming

    def prepare(
        self, operation: Operation[Req, Any], params: Req, settings: CallSettings
    ) -> AgentCall:
        """Validate a request, so that one which the agent would refuse is not sent."""
        request: Any = as_ours(params)
        if not isinstance(request, operation.request_type):
            wanted = operation.request_type.__name__
            raise TypeError(f"{operation.name} takes a {wanted}, not a {type(request).__name__}")
        validate, keeps = (
            settings.reading.get("validate", True),
            settings.reading.get("keep_unknown"),
        )
        problems = message_problems(request, False, validate, bool(keeps))
        if getattr(request, "tenant", "") not in ("", self.endpoints[0].interface.tenant):
            problems.append(problem_at(("tenant",), _OTHER_TENANT))
        is_unbound = isinstance(request, TaskPushNotificationConfig) and not request.task_id
        if is_unbound and not problems:  # the field is optional only inside a send
            problems.append(problem_at(("taskId",), _MISSING))
        if problems:
            raise EncodeError(problems)

        if self.card is not None and isinstance(request, SendMessageRequest):
            lacking = [
                json.dumps(extension.uri[:500])  # in full, so that it can be copied
                for extension in self.card.capabilities.extensions[:]
                if extension.required and extension.uri not in ("", *settings.extensions)
            ]
            if lacking:
                raise errors.ExtensionSupportRequiredError(
                    f"The agent requires the extension {' and '.join(lacking[:10])}; "
                    "if you support it, name it among your extensions. Nothing was sent"
                )
        return AgentCall(operation, request, settings)

    async def fetch(
        self,
        operation: Operation[Req, Res],
        params: Req,
        settings: CallSettings,
        deadline: float | None = None,
    ) -> Res:
        """The response to an operation that does not stream."""
        call = self.prepare(operation, params, settings)
        call.deadline = deadline
        responses: list[Res] = [response async for response in Nested(self.responses(call))]
        return responses[0]

    async def responses(self, call: AgentCall) -> AsyncGenerator[Any, None]:
        """Make a call at the first interface that takes a connection, and at no other."""
        name, params, endpoints = call.operation.name, call.params, self.endpoints
        refusals: list[NotConnectedError] = []
        for endpoint in endpoints:
            call.params = _with_tenant(params, endpoint.interface.tenant)
            place = endpoint.binding, endpoint.version, endpoint.redacted_url
            try:
                with client_call(name, call.params, *place) as record:
                    call.trace_headers = record.trace_headers
                    async with Nested(await self._start(endpoint, call, endpoints)) as responses:
                        async for response in responses:
                            if refusals:
                                refusals.clear()
                                self.endpoints = sorted(endpoints, key=lambda e: e is not endpoint)
                            record.saw(response)
                            yield response
                return
            except NotConnectedError as error:
                refusals.append(error)
            except errors.ProtocolError as error:
                _mark(error)
                speaks_new = (endpoint.binding, endpoint.version) == ("JSONRPC", "1.0")
                is_unknown = isinstance(error, errors.MethodNotFoundError)
                if is_unknown and speaks_new and call.operation in _REQUIRED_OPERATIONS:
                    error.message = error.message.rstrip(".") + _MAY_BE_OLD
                raise
        raise self._with_advice(refusals[0], endpoints[0])

    async def _start(
        self, endpoint: Endpoint, call: AgentCall, endpoints: list[Endpoint]
    ) -> AsyncGenerator[Any, None]:
        if endpoint.binding != "GRPC":
            return _http.responses(endpoint, call)
        from . import _grpc

        if endpoint is not endpoints[-1] and not endpoint.has_connected:
            await _grpc.require_connection(endpoint, call)
            endpoint.has_connected = True
        return _grpc.responses(endpoint, call)

    def _with_advice(self, error: NotConnectedError, endpoint: Endpoint) -> NotConnectedError:
        named = self.settings.url
        if self.card is not None and address_of(endpoint.url) != address_of(named):
            error.args = (
                f"{error}. That address is from the card at {redacted(named)}. If the agent is "
                "behind a proxy or a mapped port, its card must name the public address; until it "
                "does, name the endpoint yourself: Client(url, binding)",
            )
        return error

    async def items(
        self, operation: Operation[Any, Any], request: Any, field: str, settings: CallSettings
    ) -> AsyncGenerator[Any, None]:
        """The items of every page."""
        tokens, empty_pages = {request.page_token}, 0
        while True:
            page = await self.fetch(operation, request, settings)
            items = getattr(page, field)
            for item in items:
                yield item
            if not (token := page.next_page_token):
                return
            empty_pages = 0 if items else empty_pages + 1
            if token in tokens:
                raise errors.InvalidAgentResponseError(
                    "The agent repeats a page token, so the list would never end"
                )
            if empty_pages == _MAX_EMPTY_PAGES:
                raise errors.InvalidAgentResponseError(
                    f"The agent sent {empty_pages} empty pages in a row, and promises more"
                )
            tokens.add(token)
            request.page_token = token


def _mark(error: BaseException) -> None:
    """Lets a server tell another agent's error from one that its own function raised."""
    if isinstance(error, errors.ProtocolError):
        error.is_from_client = True


def _with_tenant(params: Any, tenant: str) -> Any:
    if getattr(params, "tenant", tenant) == tenant:
        return params
    copy = deepcopy(params)  # the request may be the caller's own
    copy.tenant = tenant
    return copy
