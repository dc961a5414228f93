"""One request to an agent: its settings, and the interface that it goes to."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, cast

import httpx

from a2a_wire_pb import AgentInterface

from .._codec.protojson.problems import quote
from .._codec.schema.options import ReadOptions, settings_of
from .._messages.content.messages import strings
from ..bindings import Binding, Operation, Version, operations
from ..bindings import headers as service_headers
from ._credentials import Credentials, basic
from ._hosts import Trust, redacted
from ._options import DEFAULT, CallOptions, ClientOptions, ResponseInfo
from ._time import least
from ._transport import Transport

CONNECT_SECONDS = 10.0
_TIMEOUT_SECONDS = 600.0
_HTTPX_DEFAULT = httpx.Timeout(5.0).as_dict()  # far too short for an agent that thinks
_VALUE = r"[!-~\x80-\xff]+"  # HTTP's bytes, as Latin-1
_is_header = re.compile(rf"[\w!#$%&'*+.^`|~-]+\n({_VALUE}([ \t]+{_VALUE})*)?", re.ASCII).fullmatch
_CONNECTION_OPTIONS = ClientOptions.__optional_keys__ - ReadOptions.__optional_keys__


class CallSettings(NamedTuple):
    """A client's options, checked, and with those of one method call on top."""

    transport: Transport
    url: httpx.URL
    """The one that the caller named."""
    trust: Trust
    headers: Mapping[str, str]
    """In lower case, and without those that name extensions."""
    params: Mapping[str, str]
    """Credentials that go in the query."""
    extensions: tuple[str, ...]
    timeouts: Mapping[str, float | None]
    """httpx's four: connect, read, write and pool."""
    reading: ReadOptions
    max_bytes: int
    cookies: httpx.Cookies
    """Those that the agent has set. With the caller's own `http_client`, that keeps them."""
    user_agent: str = ""
    """The client's own, which a gRPC channel sends for every call."""
    on_response: Callable[[ResponseInfo], object] | None = None

    def __repr__(self) -> str:
        return "CallSettings(...)"  # it holds credentials

    @classmethod
    def of(cls, url: httpx.URL, transport: Transport, options: ClientOptions) -> "CallSettings":
        reading: Any = {name: v for name, v in options.items() if name not in _CONNECTION_OPTIONS}
        login = {"authorization": basic(f"{url.username}:{url.password}")} if url.userinfo else {}
        uris, timeouts = [], _timeouts(_TIMEOUT_SECONDS)
        if own := cast(httpx.Client | None, options.get("http_client")):
            uris = service_headers.read_extensions(own.headers)
            if own.timeout.as_dict() != _HTTPX_DEFAULT:
                timeouts = own.timeout.as_dict()
        trust, limit = Trust(url, options.get("trust", ())), settings_of(reading).max_bytes
        settings = cls(
            transport, url, trust, login, {}, (*uris,), timeouts, reading, limit, httpx.Cookies()
        )._with(options)
        return settings._replace(user_agent=settings.headers.get("user-agent", ""))

    @property
    def timeout(self) -> float | None:
        """The caller's. It limits the agent's silence, and the whole of a wait for a task."""
        return self.timeouts["read"]

    def for_call(self, options: CallOptions) -> "CallSettings":
        if not options:
            return self
        if misspelt := options.keys() - CallOptions.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {misspelt.pop()!r}")
        # A cookie may hold a session, and any header may say that this call is another user's.
        cookies = httpx.Cookies() if options.get("headers") else self.cookies
        return self._with(options)._replace(cookies=cookies, on_response=options.get("on_response"))

    def for_one_request(self, keep_unknown: bool) -> "CallSettings":
        reading: ReadOptions = {**self.reading, "keep_unknown": True}
        return self._replace(
            cookies=httpx.Cookies(), reading=reading if keep_unknown else self.reading
        )

    def with_credentials(self, credentials: Credentials) -> "CallSettings":
        headers = dict(credentials.headers)
        if "Cookie" in headers and (cookies := self.headers.get("cookie")):
            headers["Cookie"] += f"; {cookies}"
        return self._with(CallOptions(headers=headers))._replace(params=credentials.params)

    def _with(self, options: CallOptions | ClientOptions) -> "CallSettings":
        """Headers replace by name, and extensions add up."""
        headers, uris = dict(self.headers), [*self.extensions]
        for name, value in (options.get("headers") or {}).items():
            if not _is_header(f"{name}\n{value}"):  # the libraries' own errors would echo the value
                raise ValueError(f"the header {quote(name)} must be printable Latin-1 on one line")
            if named := service_headers.read_extensions({name: value}):
                uris += named
            else:
                headers[name.lower()] = value
        uris = list(dict.fromkeys([*uris, *strings(options.get("extensions", ()))]))
        service_headers.write(uris)  # refuses a URI that no header can hold
        timeout = options.get("timeout", DEFAULT)
        timeouts = self.timeouts if timeout is DEFAULT else _timeouts(timeout)
        return self._replace(headers=headers, extensions=tuple(uris), timeouts=timeouts)

    def report(self, headers: Mapping[str, str]) -> None:
        if self.on_response:
            self.on_response(ResponseInfo(headers, service_headers.read_extensions(headers)))


def _timeouts(timeout: float | None) -> dict[str, float | None]:
    if timeout is not None and not 0 < timeout < 2**31:
        raise ValueError("timeout must be a number of seconds above 0, or None for no limit")
    return httpx.Timeout(timeout, connect=least(CONNECT_SECONDS, timeout)).as_dict()


@dataclass(eq=False, repr=False)
class Endpoint:
    """An interface that this client can call, and what it has learnt about it."""

    interface: AgentInterface
    url: httpx.URL
    """For gRPC, https means TLS."""
    binding: Binding
    version: Version
    gets_credentials: bool = True
    has_connected: bool = False
    subscribes_with_get: bool = False
    has_exact_subscriptions: bool = False
    """A response has said so, and no subscription's response has since left that out."""

    def learn_from(self, operation: Operation[Any, Any], subscriptions: object) -> None:
        """`subscriptions` is the value of that header in a response to this operation."""
        is_exact = subscriptions == service_headers.EXACT
        if is_exact or operation is operations.SUBSCRIBE_TO_TASK:
            self.has_exact_subscriptions = is_exact

    @cached_property
    def redacted_url(self) -> str:
        return redacted(self.url)


@dataclass(repr=False)
class AgentCall:
    """One request, ready to be sent."""

    operation: Operation[Any, Any]
    params: Any
    settings: CallSettings
    deadline: float | None = None
    """Past this, waiting raises `DeadlineError`. It may be moved between a stream's events."""
    trace_headers: Mapping[str, str] = field(default_factory=dict)
    saw_final: bool = False
    """An event had v0.3's `final: true`, for which v1.0 has no field."""

    def own_headers(self, endpoint: Endpoint) -> dict[str, str]:
        """A2A's headers, and tracing headers that the caller has not set. No credentials."""
        written = service_headers.write(self.settings.extensions, version=endpoint.version)
        traces = {k: v for k, v in self.trace_headers.items() if k not in self.settings.headers}
        return traces | {name.lower(): value for name, value in written.items()}
