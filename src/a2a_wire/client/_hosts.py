"""URLs, and where a card or a redirect may lead a caller and the caller's credentials."""

from collections.abc import Iterable

import httpx

from .._codec.protojson.problems import quote
from .._messages.content.messages import strings
from ._errors import UntrustedHostError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EVERY_ADDRESS = ("0.0.0.0", "::")  # where a server listens, which is no place to call


def parse_url(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        parsed = base.join(url) if base else httpx.URL(url)
        is_web = parsed.scheme in ("http", "https")
        if url and is_web and parsed.host and (parsed.port or 0) < 65536:
            return parsed
    except (httpx.InvalidURL, ValueError):
        pass
    without_secrets = url.rpartition("@")[2].partition("?")[0]
    raise ValueError(f"{quote(without_secrets)} is not an http or https URL")


def parse_grpc_address(address: str, default_scheme: str) -> httpx.URL:
    """Cards give `host:port`, sometimes behind a scheme. In the result, https means TLS."""
    scheme, _, place = address.rpartition("://")
    schemes = {"": default_scheme, "dns": default_scheme, "grpc": default_scheme, "grpcs": "https"}
    url = parse_url(f"{schemes.get(scheme, scheme)}://{place.lstrip('/')}")
    # A bare host means port 443, which httpx would otherwise not tell from port 80.
    if url.port or scheme == "http":
        return url
    return url.copy_with(port=80 if place.endswith(":80") else 443)


def host_of(url: httpx.URL) -> str:
    """The host as it is written before a port."""
    return f"[{url.host}]" if ":" in url.host else url.raw_host.decode()


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def address_of(url: httpx.URL) -> str:
    return f"{host_of(url)}:{port_of(url)}"


def redacted(url: httpx.URL) -> str:
    """A URL for an error or a log: its userinfo and its query may be credentials."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))[:200]


def _machine(url: httpx.URL) -> str:
    return "localhost" if url.host in _LOOPBACK else url.host


class Trust:
    """The host that the caller named, and those that the caller listed in `trust`."""

    def __init__(self, named: httpx.URL, trust: Iterable[str]) -> None:
        self._named = named
        self._listed = [
            parse_url(entry if "://" in entry else f"https://{entry}") for entry in strings(trust)
        ]

    def _entries_for(self, url: httpx.URL) -> list[httpx.URL]:
        return [entry for entry in self._listed if _machine(entry) == _machine(url)]

    def _allows_plain_text(self, url: httpx.URL) -> bool:
        return any(entry.scheme == "http" for entry in self._entries_for(url))

    def admit(self, target: httpx.URL, source: httpx.URL, pointer: str) -> None:
        """Refuse to be led to another host, or out of TLS, unless `trust` allows it."""
        lead, host = f"{pointer} points to {redacted(target)}, which", host_of(target)
        leaves_tls = target.scheme == "http" and "https" in (self._named.scheme, source.scheme)
        if leaves_tls and not self._allows_plain_text(target):
            raise UntrustedHostError(f"{lead} is not encrypted", f"http://{host}")
        if _machine(target) != _machine(self._named) and not self._entries_for(target):
            raise UntrustedHostError(f"{lead} is another host", host)

    def shares_credentials(self, source: httpx.URL, target: httpx.URL) -> bool:
        """Whether credentials for `source` may go to `target`. Another port is another service."""
        ports = port_of(source), port_of(target)
        moves_to_tls = ports == (80, 443) and target.scheme == "https"
        if _machine(source) == _machine(target) and (ports[0] == ports[1] or moves_to_tls):
            return True
        return any(entry.port in (None, ports[1]) for entry in self._entries_for(target))

    def places_for(self, url: httpx.URL, card_url: httpx.URL, is_grpc: bool) -> list[httpx.URL]:
        """Where to call an interface, best first.

        A server in a container or behind a proxy puts its own view of its address in its card. The
        address at which the card was found is known to work, so that replaces it.
        """
        is_same_machine = _machine(url) == _machine(card_url)
        is_unreachable = url.host in _EVERY_ADDRESS or (
            url.host in _LOOPBACK and not is_same_machine and not self._entries_for(url)
        )
        forgets_tls = (
            is_same_machine
            and (url.scheme, card_url.scheme) == ("http", "https")
            and not self._allows_plain_text(url)
        )
        if not is_grpc and (is_unreachable or forgets_tls):
            return [card_url.copy_with(raw_path=url.raw_path, fragment=None)]
        renamed = url.copy_with(host=card_url.host)
        if is_unreachable:
            return [renamed]
        # A server may listen under only one of the loopback names.
        return [url, renamed] if is_same_machine and url.host != card_url.host else [url]
