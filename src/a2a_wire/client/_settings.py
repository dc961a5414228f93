"""A client's options, checked once."""

from __future__ import annotations

import re
from typing import Any

import httpx

from .._content.messages import strings
from .._leaves import base64
from .._protojson.codec import ReadOptions
from .._protojson.data import require_big_ints
from .._protojson.problems import quote
from .._protojson.syntax import MAX_BYTES
from ._calls import Options
from ._errors import UntrustedHostError

CONNECT_SECONDS = 10.0
SILENCE_SECONDS = 600.0
_HTTPX_DEFAULT = httpx.Timeout(5.0)
_is_header = re.compile(r"[\w!#$%&'*+.^`|~-]+\n([!-~]+([ \t]+[!-~]+)*)?", re.ASCII).fullmatch


def parse_url(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        parsed = base.join(url) if base else httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 65536:
            return parsed
    except (httpx.InvalidURL, ValueError):
        pass
    raise ValueError(
        f"{quote(url.rpartition('@')[2].partition('?')[0])} is not an http or https URL"
    )


def host_of(url: httpx.URL) -> str:
    """The host as it is written before a port."""
    return f"[{url.host}]" if ":" in url.host else url.raw_host.decode()


def show(url: httpx.URL) -> str:
    """A URL for an error text: its userinfo and its query may be credentials."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))[:200]


class Settings:
    def __init__(self, url: httpx.URL, options: Options) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")
        chosen: Any = {
            key: value for key, value in options.items() if key in ReadOptions.__annotations__
        }
        self.reading: ReadOptions = chosen
        require_big_ints(options.get("big_ints", "refuse"))
        self.is_closed = False
        self.max_bytes = options.get("max_bytes", MAX_BYTES)
        self.extensions = strings(options.get("extensions", ()))
        self.http_client = options.get("http_client")
        self.grpc_channel = options.get("grpc_channel")

        self.headers = {name.lower(): value for name, value in options.get("headers", {}).items()}
        for name, value in self.headers.items():
            if not _is_header(f"{name}\n{value}"):  # the libraries' own errors would echo the value
                raise ValueError(f"the header {quote(name)} must be printable ASCII on one line")
        if url.userinfo:
            secret = base64.encode(f"{url.username}:{url.password}".encode())
            self.headers.setdefault("authorization", f"Basic {secret}")

        self.silence = options.get("timeout", SILENCE_SECONDS)
        if self.silence is not None and not 0 < self.silence < 2**31:
            raise ValueError("timeout must be a number of seconds above 0, or None for no limit")
        self.http_timeout = httpx.Timeout(
            self.silence, connect=min(CONNECT_SECONDS, self.silence or CONNECT_SECONDS)
        )
        own_timeout = getattr(self.http_client, "timeout", _HTTPX_DEFAULT)
        if "timeout" not in options and own_timeout != _HTTPX_DEFAULT:
            self.http_timeout = own_timeout

        trusted = [
            parse_url(t if "://" in t else f"https://{t}")
            for t in strings(options.get("trust", ()))
        ]
        self._named_tls = url.scheme == "https"
        self._hosts = {url.host, *(place.host for place in trusted)}
        self._plain_text_hosts = {place.host for place in trusted if place.scheme == "http"}

    def admit(self, target: httpx.URL, source: httpx.URL, pointer: str) -> None:
        """Refuse to be led to another host, or out of TLS, without the caller's consent."""
        host = host_of(target)
        leaves_tls = target.scheme == "http" and (self._named_tls or source.scheme == "https")
        if leaves_tls and target.host not in self._plain_text_hosts:
            problem, consent = "is not encrypted", f"http://{host}"
        elif target.host not in self._hosts:
            problem, consent = "is another host", host
        else:
            return
        raise UntrustedHostError(
            f"{pointer} points to {show(target)}, which {problem}; "
            f"to send requests and credentials there, trust {quote(consent)}"
        )
