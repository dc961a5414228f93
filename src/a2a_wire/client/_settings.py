"""The options of a client and of one call, checked once."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import cast

import httpx

from .._content.messages import strings
from .._protojson.codec import ReadOptions
from .._protojson.problems import quote
from .._protojson.syntax import MAX_BYTES
from ..bindings import headers as service_headers
from ._credentials import Credentials, basic
from ._hosts import Trust
from ._time import least
from ._types import DEFAULT, HttpClient, ResponseInfo, Timeout

CONNECT_SECONDS = 10.0
_SILENCE_SECONDS = 600.0
_HTTPX_DEFAULT = httpx.Timeout(5.0).as_dict()  # far too short for an agent that thinks
_is_header = re.compile(r"[\w!#$%&'*+.^`|~-]+\n([!-~]+([ \t]+[!-~]+)*)?", re.ASCII).fullmatch


@dataclass(frozen=True, repr=False)
class CallOptions:
    """What holds for every request that one method call makes."""

    headers: Mapping[str, str]
    """In lower case, and without those that name extensions."""
    extensions: tuple[str, ...]
    timeouts: Mapping[str, float | None]
    """httpx's four: connect, read, write and pool."""
    reading: ReadOptions
    cookies: httpx.Cookies
    """Those that the agent has set. With the caller's own `http_client`, that keeps them."""
    on_response: Callable[[ResponseInfo], object] | None = None

    @property
    def silence(self) -> float | None:
        return self.timeouts["read"]

    def changed(
        self,
        headers: Mapping[str, str] | None,
        timeout: Timeout,
        extensions: Iterable[str],
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> "CallOptions":
        """These options with a caller's on top. Headers replace by name, and extensions add up."""
        merged, uris = dict(self.headers), [*self.extensions]
        for name, value in (headers or {}).items():
            if not _is_header(f"{name}\n{value}"):  # the libraries' own errors would echo the value
                raise ValueError(f"the header {quote(name)} must be printable ASCII on one line")
            if named := service_headers.read_extensions({name: value}):
                uris += named
            else:
                merged[name.lower()] = value
        uris = list(dict.fromkeys([*uris, *strings(extensions)]))
        service_headers.write(uris)  # refuses a URI that no header can hold
        timeouts = self.timeouts if timeout is DEFAULT else _timeouts(timeout)
        return CallOptions(merged, tuple(uris), timeouts, self.reading, self.cookies, on_response)

    def for_another_user(self) -> "CallOptions":
        """A cookie may hold a session, so one user's must not ride on another's call."""
        return replace(self, cookies=httpx.Cookies())

    def for_relay(self, keep_unknown: bool) -> "CallOptions":
        reading = self.reading.copy()
        if keep_unknown:
            reading["keep_unknown"] = True
        return replace(self.for_another_user(), reading=reading)

    def report(self, headers: Mapping[str, str]) -> None:
        if self.on_response:
            self.on_response(ResponseInfo(headers, service_headers.read_extensions(headers)))


def _timeouts(silence: float | None) -> dict[str, float | None]:
    if silence is not None and not 0 < silence < 2**31:
        raise ValueError("timeout must be a number of seconds above 0, or None for no limit")
    return httpx.Timeout(silence, connect=least(CONNECT_SECONDS, silence)).as_dict()


class Settings:
    """What holds for every call of one client."""

    def __init__(
        self,
        url: httpx.URL,
        headers: Mapping[str, str] | None,
        extensions: Iterable[str],
        trust: Iterable[str],
        timeout: Timeout,
        http_client: HttpClient | None,
        reading: ReadOptions,
    ) -> None:
        self.url = url
        self.trust = Trust(url, trust)
        self.max_bytes = reading.get("max_bytes", MAX_BYTES)
        self.params: dict[str, str] = {}
        """Credentials that go in the query."""

        login = {"authorization": basic(f"{url.username}:{url.password}")} if url.userinfo else {}
        uris, timeouts = [], _timeouts(_SILENCE_SECONDS)
        if http_client is not None:
            own = cast(httpx.Client, http_client)
            uris = service_headers.read_extensions(own.headers)
            if own.timeout.as_dict() != _HTTPX_DEFAULT:
                timeouts = own.timeout.as_dict()
        inherited = CallOptions(login, tuple(uris), timeouts, reading, httpx.Cookies())
        self.options = inherited.changed(headers, timeout, extensions)

    def add_credentials(self, credentials: Credentials) -> None:
        headers = dict(credentials.headers)
        if "Cookie" in headers and (cookies := self.options.headers.get("cookie")):
            headers["Cookie"] += f"; {cookies}"
        self.options = self.options.changed(headers, DEFAULT, ())
        self.params = credentials.params
