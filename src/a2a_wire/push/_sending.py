"""Posting an event to a webhook."""

import asyncio
from collections.abc import Iterable

from a2a_wire_pb import TaskPushNotificationConfig

from .. import v03
from .._content.events import Event, payload_of
from .._extras import needs_extra
from .._protojson import codec
from .._protojson.problems import EncodeError
from ..bindings import Version, as_stream_response, jsonrpc, rest
from ._addresses import networks
from ._receiving import TOKEN_HEADER

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0  # seconds


class PushError(Exception):
    """A notification was not delivered. The text holds no secret, nor the URL's path or query."""

    def __init__(self, message: str, status: int | None = None, is_temporary: bool = False) -> None:
        super().__init__(message)
        self.status = status
        """The webhook's HTTP status, if it answered."""
        self.is_temporary = is_temporary
        """Whether a later attempt might succeed."""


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

    It connects only to public addresses, and follows no redirect. It needs the `client` extra.

    Args:
        timeout: Seconds for each attempt, from looking up the host to the answer's headers.
        retries: How often to try again after a temporary failure. The pauses start at half a
            second, and double.
        allow: Further addresses and networks to connect to, such as "127.0.0.1" or "10.2.0.0/16".
        version: What the webhook reads. One that a v0.3 caller set up expects "0.3" and a `Task`.
    """
    if retries < 0 or timeout <= 0:
        raise ValueError("timeout must be above 0, and retries at least 0")
    if version not in ("1.0", "0.3"):
        raise ValueError(f'version must be "1.0" or "0.3", not {version!r}')
    with needs_extra("client"):
        from ._posting import post

    allow = [str(network) for network in networks(allow)]  # a mistake shows before any attempt
    body, headers = _body(event, version), _headers(config, version)
    pause = _FIRST_PAUSE
    for retries_left in range(retries, -1, -1):
        try:
            await post(config.url, headers, body, timeout, allow)
            return
        except PushError as error:
            if not (error.is_temporary and retries_left):
                raise
        await asyncio.sleep(pause)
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
    """`send_async` for a thread that runs no event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise RuntimeError("push.send would block the event loop; await push.send_async instead")
    asyncio.run(
        send_async(config, event, timeout=timeout, retries=retries, allow=allow, version=version)
    )


def _body(event: Event, version: Version) -> bytes:
    response = as_stream_response(event)
    if problems := codec.message_problems(response, False, keep_unknown=True):
        raise EncodeError(problems)
    if version == "0.3":
        return v03.to_json(payload_of(response)).encode()
    return codec.to_json_bytes(response)


def _headers(config: TaskPushNotificationConfig, version: Version) -> dict[str, str]:
    headers = {"Content-Type": jsonrpc.CONTENT_TYPE if version == "0.3" else rest.CONTENT_TYPE}
    if config.token:
        headers[TOKEN_HEADER] = config.token
    if config.authentication.credentials:
        scheme = config.authentication.scheme or "Bearer"
        headers["Authorization"] = f"{scheme} {config.authentication.credentials}"
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable() and value == value.strip()):
            raise PushError(f"the config's value for the {name} header cannot be sent in one")
    return headers
