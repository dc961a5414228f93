"""One HTTP request and its response, in ASGI's messages.

An ASGI server does not stop an application when the caller leaves; it only says so to one that is
waiting in `receive`. So while a handler runs, `watch` has a second task wait there and cancel the
handler's, and for a stream a third writes the keep-alives. Both start only after a moment, so a
quick call never pays for them.
"""

import asyncio
import re
import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, unquote

from ..bindings import errors
from ._service import CallerLeftError

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]
HeaderList = list[tuple[bytes, bytes]]

# A response is for one caller. Some shared caches heed `private` and ignore `no-store`.
NOT_CACHED = (b"cache-control", b"private, no-store")
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream"),
    NOT_CACHED,
    (b"x-accel-buffering", b"no"),  # or nginx holds the events back
]
_QUICK_SECONDS = 0.01
_KEEP_ALIVE = b": keep-alive\n\n"
_HOST = re.compile(r"(?:[\w.~-]{1,253}|\[[0-9a-f:.]{2,45}\])(?::\d{1,5})?", re.ASCII | re.I)
_JSON_TYPE = re.compile(r"\s*application/(?:[\w.-]+\+)?json\s*(?:;|$)", re.I)


def host_of(scope: Mapping[str, Any]) -> str:
    """The host and port that the caller asked for."""
    host: str = dict(scope["headers"]).get(b"host", b"").decode("latin-1")
    if _HOST.fullmatch(host):
        return host
    name, port = scope.get("server") or ("localhost", None)
    if port is None:  # a Unix socket
        return "localhost"
    return f"[{name}]:{port}" if ":" in name else f"{name}:{port}"


def prefix_of(scope: Mapping[str, Any]) -> str:
    """The path at which the app is mounted, with no slash at its end."""
    return str(scope.get("root_path", "")).rstrip("/")


class Exchange:
    """Reads a request's body, and writes a whole response or a stream."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.method: str = scope["method"]
        self._headers: dict[bytes, bytes] = dict(scope["headers"])
        self.path = _path_below_prefix(scope)
        self.query: str = scope.get("query_string", b"").decode("latin-1")
        self.is_streaming = False
        self.more_headers: Callable[[], HeaderList] = list
        """Gives headers for the response, at the moment when it starts."""
        self._receive, self._send = receive, send
        self._has_left = False
        self._writing = asyncio.Lock()
        self._last_write = time.monotonic()

    def header(self, name: bytes) -> str:
        """A header's last value, or "". `name` is in lower case, as ASGI has it."""
        return self._headers.get(name, b"").decode("latin-1")

    async def read_body(self, max_bytes: int) -> bytes:
        """The body. One of the wrong type or size is refused before the rest of it is read."""
        # Without this rule, any web page could make a browser post to the agent.
        content_type = self.header(b"content-type")
        is_json = _JSON_TYPE.match(content_type)
        if content_type and not is_json and self.method == "POST":
            raise _not_json()
        if self._headers.get(b"content-encoding", b"identity").lower() != b"identity":
            raise errors.ContentTypeNotSupportedError("Send the body uncompressed", http_status=415)
        if (length := self._headers.get(b"content-length", b"")).isdigit():
            _require_size(int(length[:20]), max_bytes)

        body = bytearray()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise CallerLeftError
            chunk = message.get("body", b"")
            _require_size(len(body) + len(chunk), max_bytes)
            if chunk and not is_json:
                raise _not_json()
            body += chunk
            if not message.get("more_body"):
                return bytes(body)

    async def respond(self, status: int, headers: HeaderList, body: bytes = b"") -> None:
        if status not in (204, 304):
            headers = [*headers, (b"content-length", b"%d" % len(body))]
        await self._send_message(self._start_of(status, headers))
        body = b"" if self.method == "HEAD" else body
        await self._send_message({"type": "http.response.body", "body": body})

    async def write(self, frame: bytes, *, is_last: bool = False) -> None:
        """Add to a stream. The server makes this wait while the caller is behind."""
        async with self._writing:
            if not self.is_streaming:
                self.is_streaming = True
                await self._send_message(self._start_of(200, _STREAM_HEADERS))
            await self._send_message(
                {"type": "http.response.body", "body": frame, "more_body": not is_last}
            )
            self._last_write = time.monotonic()

    @contextmanager
    def watch(self, keep_alive: float | None = None) -> Iterator[None]:
        """Cancel a `with` block if the caller leaves, and meanwhile send keep-alives if asked."""
        task, helpers, has_cancelled = asyncio.current_task(), [], False
        assert task

        async def cancel_when_caller_leaves() -> None:
            nonlocal has_cancelled
            if (await self._receive())["type"] == "http.disconnect":
                self._has_left = has_cancelled = True
                task.cancel()

        def start_helpers() -> None:
            helpers.append(asyncio.create_task(cancel_when_caller_leaves()))
            if keep_alive is not None:
                helpers.append(asyncio.create_task(self._keep_alive(keep_alive)))

        start = task.get_loop().call_later(_QUICK_SECONDS, start_helpers)
        try:
            yield
        finally:
            start.cancel()
            for helper in helpers:
                helper.cancel()
            # If the server has cancelled the task too, its cancellation must go on. Python 3.10
            # does not count cancellations, so there we cannot tell.
            if has_cancelled and not (sys.version_info >= (3, 11) and task.uncancel()):
                raise CallerLeftError from None

    async def _keep_alive(self, seconds: float) -> None:
        with suppress(CallerLeftError):
            while True:
                await asyncio.sleep(self._last_write + seconds - time.monotonic())
                if time.monotonic() - self._last_write >= seconds:
                    await self.write(_KEEP_ALIVE)

    def _start_of(self, status: int, headers: HeaderList) -> dict[str, Any]:
        headers = headers + self.more_headers()
        return {"type": "http.response.start", "status": status, "headers": headers}

    async def _send_message(self, message: dict[str, Any]) -> None:
        if self._has_left:
            raise CallerLeftError
        try:
            await self._send(message)
        except OSError:  # how ASGI 2.4 servers report a closed connection
            self._has_left = True
            raise CallerLeftError from None


def _path_below_prefix(scope: Scope) -> str:
    """The path as it was sent: decoded, an id that holds a slash would read as another route."""
    decoded: str = scope["path"]
    raw = (scope.get("raw_path") or b"").partition(b"?")[0].decode("latin-1")
    prefix = prefix_of(scope)
    # Middleware may have rewritten the path, and older frameworks take the prefix off it.
    if raw != decoded and unquote(raw) not in (decoded, prefix + decoded):
        raw = quote(decoded, safe="/:")
    if prefix:
        *head, rest = f"{raw}/".split("/", prefix.count("/") + 1)
        if unquote("/".join(head)) == prefix:
            raw = f"/{rest}"
    return raw.rstrip("/")


def _not_json() -> errors.ProtocolError:
    return errors.ContentTypeNotSupportedError(
        "Send the body with Content-Type: application/json", http_status=415
    )


def _require_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise errors.InvalidRequestError(
            f"The body is over this agent's limit of {max_bytes} bytes", http_status=413
        )
