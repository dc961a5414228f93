"""Posting an event to a webhook.

A name can resolve to a public address when it is checked and to a private one a moment later. So
the name is looked up once for each attempt, and the connection goes to the address that was
checked. The name still goes in the Host header, and the certificate must still be the name's.

An HTTP client would bring redirects, cookies and proxies, none of which may be used here, and costs
more than the rest of a post. So h11 writes the request and reads the answer's head.
"""

import asyncio
import base64
import os
import socket
import ssl
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from ipaddress import ip_address
from typing import TYPE_CHECKING

from a2a_wire_pb import TaskPushNotificationConfig

from .. import v03
from .._codec.protojson import codec
from .._codec.protojson.problems import quote
from .._codec.schema.official import as_ours
from .._extras import needs_extra
from .._messages.content.events import Event, payload_of
from ..bindings import Version, as_stream_response, jsonrpc, rest
from ..bindings.headers import HeaderMap
from ..client._time import retry_after
from ._addresses import is_allowed, networks
from ._receiving import TOKEN_HEADER

if TYPE_CHECKING:  # the extra is needed only when a notification is sent
    import h11
    import httpx

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0  # seconds
_TEMPORARY_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_MAX_ADDRESSES = 4  # of one host, for one attempt
_MAX_LOOK_UPS = 256  # at once


class PushError(Exception):
    """A notification was not delivered. The text holds no secret, nor the URL's path or query."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        is_temporary: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        """The webhook's HTTP status, if it answered."""
        self.is_temporary = is_temporary
        """Whether a later attempt might succeed."""
        self.retry_after = retry_after
        """The seconds in the webhook's `Retry-After` header, if it sent one."""


async def send_async(
    config: TaskPushNotificationConfig,
    event: Event,
    *,
    timeout: float = 10.0,
    retries: int = 3,
    allow: Iterable[str] = (),
    version: Version = "1.0",
) -> None:
    """Post an event to a config's webhook, with its token and authentication, or raise `PushError`.

    It connects only to public addresses, follows no redirect and uses no proxy. It needs the
    `client` extra. An event that is not valid raises `EncodeError`.

    Args:
        timeout: Seconds for each attempt, from looking up the host to the answer's headers.
        retries: How often to try again after a failed connection, a timeout, or the status 408,
            425, 429, 500, 502, 503 or 504. The pauses start at half a second and double, or are as
            long as `Retry-After` asks. If that is over 30 seconds, the error is raised at once.
        allow: Further addresses and networks to connect to, such as "127.0.0.1" or "10.2.0.0/16".
        version: What the webhook reads. One that a v0.3 caller set up expects "0.3" and a `Task`.
    """
    if retries < 0 or timeout <= 0:
        raise ValueError("timeout must be above 0, and retries at least 0")
    if version not in ("1.0", "0.3"):
        raise ValueError(f'version must be "1.0" or "0.3", not {version!r}')
    allow = [str(network) for network in networks(allow)]  # a mistake shows before any attempt
    body, url = _body(as_ours(event), version), _parse(config.url)
    headers = _headers(config, url, version)
    pause = _FIRST_PAUSE
    for retries_left in range(retries, -1, -1):
        try:
            await _attempt(url, headers, body, timeout, allow)
            return
        except PushError as error:
            asked = error.retry_after or 0
            if not (error.is_temporary and retries_left) or asked > _LONGEST_PAUSE:
                raise
        await asyncio.sleep(max(pause, asked))
        pause = min(2 * pause, _LONGEST_PAUSE)


def send(
    config: TaskPushNotificationConfig,
    event: Event,
    *,
    timeout: float = 10.0,
    retries: int = 3,
    allow: Iterable[str] = (),
    version: Version = "1.0",
) -> None:
    """Post an event to a config's webhook and wait for the answer, or raise `PushError`.

    This is `send_async` for a thread that runs no event loop, and takes the same options: `timeout`
    for each attempt, `retries`, the private networks to `allow`, and the webhook's `version`.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise RuntimeError("push.send would block the event loop; await push.send_async instead")
    asyncio.run(
        send_async(config, event, timeout=timeout, retries=retries, allow=allow, version=version)
    )


async def check_config(
    config: TaskPushNotificationConfig, allow: list[str], timeout: float
) -> None:
    """Raise `PushError` if `send_async` would refuse this config before it connects.

    A host that cannot be looked up within the timeout passes, since it may resolve later.
    """
    url = _parse(config.url)
    _headers(config, url, "1.0")
    with suppress(OSError, asyncio.TimeoutError):
        await _allowed_addresses(url.raw_host.decode(), allow, timeout)


def _body(event: Event, version: Version) -> bytes:
    response = as_stream_response(event)
    codec.require_valid(response)
    if version == "0.3":
        return v03.to_json(payload_of(response)).encode()
    return codec.to_json_bytes(response)


def _parse(text: str) -> "httpx.URL":
    with needs_extra("client"):
        import httpx

    try:
        url = httpx.URL(text)
        url.raw_host.decode().encode("idna")  # as the look-up will; it refuses overlong labels
    except (httpx.InvalidURL, UnicodeError):
        raise PushError("the webhook's URL is malformed") from None
    has_valid_port = url.port is None or 0 < url.port < 2**16
    if not (url.scheme in ("http", "https") and url.raw_host and has_valid_port):
        raise PushError("a webhook's URL needs http or https, a host, and a valid port")
    return url


def _headers(
    config: TaskPushNotificationConfig, url: "httpx.URL", version: Version
) -> dict[str, str]:
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": "a2a-wire",  # some firewalls refuse a request that has none
        "Connection": "close",
        "Content-Type": jsonrpc.CONTENT_TYPE if version == "0.3" else rest.CONTENT_TYPE,
        TOKEN_HEADER: config.token,
        "Authorization": _authorization(config, url),
    }
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable() and value == value.strip()):
            raise PushError(f"the {name} header needs printable ASCII, with no space at an end")
    return {name: value for name, value in headers.items() if value}


def _authorization(config: TaskPushNotificationConfig, url: "httpx.URL") -> str:
    scheme, credentials = config.authentication.scheme, config.authentication.credentials
    if scheme.lower() == "bearer":  # v0.3 callers often name the scheme, and give only a token
        credentials = credentials or config.token
    if credentials:
        return f"{scheme or 'Bearer'} {credentials}"
    if url.userinfo and scheme.lower() in ("", "basic"):
        return f"Basic {base64.b64encode(f'{url.username}:{url.password}'.encode()).decode()}"
    if scheme:
        raise PushError(f"the config names the scheme {quote(scheme)}, but has no credentials")
    return ""


async def _attempt(
    url: "httpx.URL", headers: dict[str, str], body: bytes, timeout: float, allow: list[str]
) -> None:
    import h11

    host = quote(url.raw_host.decode())
    try:
        response = await asyncio.wait_for(_post(url, headers, body, timeout, allow), timeout)
    except asyncio.TimeoutError:
        raise PushError(f"{host} did not answer within {timeout:g} s", is_temporary=True) from None
    except h11.RemoteProtocolError:  # its text quotes the answer, which may echo the request
        raise PushError(f"{host} gave no HTTP answer", is_temporary=True) from None
    except OSError as error:
        reason = f"{type(error).__name__}: {quote(str(error))}"
        raise PushError(f"{host} could not be reached: {reason}", is_temporary=True) from error
    status = response.status_code
    if not 200 <= status < 300:
        note = ", and redirects are not followed" if 300 <= status < 400 else ""
        asked = retry_after(HeaderMap(response.headers))
        text = f"{host} answered {status}{note}"
        raise PushError(text, status, status in _TEMPORARY_STATUSES, asked)


async def _post(
    url: "httpx.URL", headers: dict[str, str], body: bytes, timeout: float, allow: list[str]
) -> "h11.Response":
    import h11

    http = h11.Connection(h11.CLIENT)
    fields = [*headers.items(), ("Content-Length", str(len(body)))]
    head = http.send(h11.Request(method="POST", target=url.raw_path, headers=fields))
    reader, writer = await _connect(url, timeout, allow)
    try:
        writer.write(head + body)
        await writer.drain()
        while not isinstance(event := http.next_event(), h11.Response):  # after any 100 Continue
            if event is h11.NEED_DATA:
                http.receive_data(await reader.read(2**16))
        return event
    finally:
        writer.transport.abort()  # the answer's body could be endless, and means nothing


async def _connect(
    url: "httpx.URL", timeout: float, allow: list[str]
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    host, is_tls = url.raw_host.decode(), url.scheme == "https"
    *first, last = await _allowed_addresses(host, allow, timeout)
    connect_to = partial(
        asyncio.open_connection,
        port=url.port or (443 if is_tls else 80),
        ssl=_tls_context() if is_tls else None,
        server_hostname=host if is_tls else None,
    )
    for address in first:
        with suppress(OSError, asyncio.TimeoutError):  # leave time to try the next address
            return await asyncio.wait_for(connect_to(address), timeout / (len(first) + 1))
    return await connect_to(last)


async def _allowed_addresses(host: str, allow: list[str], timeout: float) -> list[str]:
    try:
        addresses = [str(ip_address(host))]
    except ValueError:
        threads = _look_up_threads(os.getpid())
        look_up = threads.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
        found = await asyncio.wait_for(asyncio.wrap_future(look_up), timeout)
        addresses = list(dict.fromkeys(str(address[0]) for *_, address in found))
    allowed = [address for address in addresses if is_allowed(address, allow)]
    if not allowed:  # whoever chose the URL reads this, so it must not give the addresses
        raise PushError(
            f"{quote(host)} has no public address; "
            "to use it, name its network in allow= of push.send, or allow_webhooks= of App"
        )
    return allowed[:_MAX_ADDRESSES]


@cache
def _look_up_threads(process_id: int) -> ThreadPoolExecutor:
    """A look-up that hangs keeps its thread, and the event loop has only a few for everyone.

    Threads do not survive a fork, so each process has its own.
    """
    return ThreadPoolExecutor(_MAX_LOOK_UPS, "a2a-wire-look-up")


@cache
def _tls_context() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()  # loading the certificates takes tens of milliseconds
