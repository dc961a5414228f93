"""One attempt to reach a webhook. It is imported only when a notification is sent.

A name can resolve to a public address when it is checked and to a private one a moment later. So
the name is looked up once, here, and httpx is given the checked address in its place. The name
still goes in the Host header, and the certificate must still be the name's.

httpx's bare transport does the rest. Unlike its client, that follows no redirect, keeps no cookie,
and uses no proxy from the environment, which would make the connection for us, unchecked.
"""

import asyncio
import base64
import socket
import ssl
from functools import cache

import httpx

from .._protojson.problems import quote
from ._addresses import is_allowed
from ._sending import PushError

_TEMPORARY_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_MAX_ADDRESSES = 4


async def post(
    url_text: str, headers: dict[str, str], body: bytes, timeout: float, allow: list[str]
) -> None:
    url = _parse(url_text)
    host = quote(url.raw_host.decode())
    try:
        status = await asyncio.wait_for(
            _status_of_post(url, headers, body, timeout, allow), timeout
        )
    except asyncio.TimeoutError:
        raise PushError(f"{host} did not answer within {timeout:g} s", is_temporary=True) from None
    except (httpx.TransportError, OSError) as error:
        reason = f"{type(error).__name__}: {quote(str(error))}"
        raise PushError(f"{host} could not be reached: {reason}", is_temporary=True) from error
    if not 200 <= status < 300:
        note = ", and redirects are not followed" if 300 <= status < 400 else ""
        raise PushError(f"{host} answered {status}{note}", status, status in _TEMPORARY_STATUSES)


def _parse(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        url.raw_host.decode().encode("idna")  # as the look-up will; it refuses overlong labels
    except (httpx.InvalidURL, UnicodeError):
        raise PushError("the webhook's URL is malformed") from None
    has_valid_port = url.port is None or 0 < url.port < 2**16
    if not (url.scheme in ("http", "https") and url.raw_host and has_valid_port):
        raise PushError("a webhook's URL needs http or https, a host, and a valid port")
    return url


async def _status_of_post(
    url: httpx.URL, headers: dict[str, str], body: bytes, timeout: float, allow: list[str]
) -> int:
    headers = {"Host": url.netloc.decode(), **headers}
    if url.userinfo:
        pair = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers.setdefault("Authorization", f"Basic {pair}")
    addresses = await _allowed_addresses(url.raw_host.decode(), allow)
    extensions = {
        "sni_hostname": url.raw_host.decode(),
        "timeout": {"connect": timeout / len(addresses)},  # a silent one leaves time for the next
    }

    async with httpx.AsyncHTTPTransport(verify=_tls_context()) as transport:
        while True:
            target = url.copy_with(host=addresses.pop(0))
            request = httpx.Request(
                "POST", target, headers=headers, content=body, extensions=extensions
            )
            try:
                response = await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if not addresses:
                    raise
            else:
                await response.aclose()  # the body could be endless, and means nothing
                return response.status_code


async def _allowed_addresses(host: str, allow: list[str]) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = dict.fromkeys(str(address[0]) for *_, address in found)
    allowed = [address for address in addresses if is_allowed(address, allow)]
    if not allowed:
        raise PushError(
            f"{quote(host)} has no public address; name its network in allow= to use it"
        )
    return allowed[:_MAX_ADDRESSES]


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # loading the certificates takes tens of milliseconds
