"""A client's endpoint and connections. Everything that needs httpx is behind this module."""

from collections.abc import Callable, Iterator
from typing import Any

from a2a_wire_pb import AgentCard, AgentInterface

from .. import v03
from .._extras import needs_extra
from .._protojson.codec import message_problems
from .._protojson.problems import EncodeError, problem_at
from ..bindings import OPERATIONS
from ._calls import Call, Options

with needs_extra("client"):
    import httpx

    from . import _discovery, _http
    from ._endpoints import Endpoint, require_binding
    from ._settings import Settings, parse_url, show


class Session:
    """`send` and `run` give a blocking or an async generator, as `is_async` says."""

    def __init__(
        self, is_async: bool, url: str, binding: str, version: str, tenant: str, options: Options
    ) -> None:
        require_binding(binding)
        place = _discovery.grpc_url(url, "https") if binding == "GRPC" else parse_url(url)
        self.interface = AgentInterface(
            url=show(place), protocol_binding=binding, protocol_version=version, tenant=tenant
        )
        self._is_async = is_async
        self._settings = Settings(place, options)
        self._endpoint = Endpoint(self._settings, place, binding, version, tenant)
        self._http_client: Any = self._settings.http_client
        self._channel: Any = self._settings.grpc_channel

        http_type = httpx.AsyncClient if is_async else httpx.Client
        if not (self._http_client is None or isinstance(self._http_client, http_type)):
            raise TypeError(f"http_client must be an httpx.{http_type.__name__}")
        if binding == "GRPC":
            self._open_channel()
        elif self._http_client is None:
            # Each open stream holds a connection, so a cap would make a further call wait for ever.
            self._http_client = http_type(limits=httpx.Limits(max_keepalive_connections=20))

    def _open_channel(self) -> None:
        from . import _grpc  # only now is the extra needed

        self._channel = self._channel or _grpc.open_channel(self._endpoint, self._is_async)

    def card_exchanges(self, read: Callable[..., Any] = v03.from_dict) -> Iterator[_http.Exchange]:
        return _discovery.card_exchanges(self._endpoint.url, self._settings, read)

    def adopt(
        self, card: AgentCard, source: _http.Exchange | None, binding: str | None, allow_v03: bool
    ) -> None:
        if binding is not None:
            require_binding(binding)
        elif self._settings.grpc_channel:
            binding = "GRPC"
        # gRPC would go without the credentials that the caller's httpx client holds.
        self.interface = _discovery.choose(
            card, binding, allow_v03, self._settings.http_client is not None
        )
        card_url = (source or self._endpoint).url
        self._endpoint = _discovery.endpoint_for(self.interface, card_url, self._settings)
        if self._endpoint.binding == "GRPC":
            self._open_channel()

    def send(self, exchange: _http.Exchange) -> Any:
        return (_http.run_async if self._is_async else _http.run)(self._http_client, exchange)

    def run(self, call: Call[Any]) -> Any:
        endpoint, operation, params = self._endpoint, OPERATIONS[call.operation], call.params
        self._complete_and_validate(params)
        if endpoint.binding != "GRPC":
            return self.send(endpoint.exchange(operation, params))
        from . import _grpc

        run = _grpc.run_async if self._is_async else _grpc.run
        return run(self._channel, _grpc.Rpc(endpoint, operation, params))

    def _complete_and_validate(self, params: Any) -> None:
        problems = message_problems(params, False, self._settings.reading.get("validate", True))
        if params.tenant not in ("", self._endpoint.tenant):
            problems.append(problem_at(("tenant",), "differs from the tenant of the interface"))
        if getattr(params, "task_id", None) == "" and not problems:
            problems.append(problem_at(("taskId",), "required, but missing"))
        if problems:
            raise EncodeError(problems)
        params.tenant = self._endpoint.tenant

    def close(self) -> list[Any]:
        """Close what the session opened. If it is async, the results are still to be awaited."""
        self._settings.is_closed = True
        closings = []
        if self._http_client and not self._settings.http_client:
            closings.append(
                self._http_client.aclose() if self._is_async else self._http_client.close()
            )
        if self._channel and not self._settings.grpc_channel:
            closings.append(self._channel.close())
        return closings
