"""A2A's service parameters (3.2.6), as HTTP headers or gRPC metadata."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl

from .._content.messages import strings
from .._protojson.problems import quote
from .._v03.names import major_minor as major_minor
from .errors import VersionNotSupportedError

__all__ = ["read_extensions", "read_version", "require_version", "write"]

VERSION = "A2A-Version"
EXTENSIONS = "A2A-Extensions"

Headers = Mapping[str, str] | Iterable[tuple[str, str]]


def write(extensions: Iterable[str] = (), *, version: str = "1.0") -> dict[str, str]:
    """The headers that every request carries."""
    uris = strings(extensions)
    for uri in uris:
        if not re.fullmatch(r"[!-+\--~]+", uri):
            raise ValueError(f"the extension URI {quote(uri)} must be ASCII with no space or comma")
    return {VERSION: version, EXTENSIONS: ",".join(uris)} if uris else {VERSION: version}


def read_version(headers: Headers, query: str = "") -> str:
    """The version that a request asks for, as major.minor. None at all means 0.3 (3.6)."""
    sent = [*_values(headers, VERSION), *_values(parse_qsl(query), VERSION)]
    return next(filter(None, map(major_minor, sent)), "0.3")


def require_version(headers: Headers, query: str = "") -> None:
    """Raise `VersionNotSupportedError` unless the request asks for 1.0."""
    if (version := read_version(headers, query)) != "1.0":
        raise VersionNotSupportedError(
            f"A2A {quote(version)} is not supported; send {VERSION}: 1.0"
        )


def read_extensions(headers: Headers) -> list[str]:
    """The extension URIs that a request names."""
    uris = (uri.strip() for value in _values(headers, EXTENSIONS) for uri in value.split(","))
    return list(dict.fromkeys(filter(None, uris)))


def _values(headers: Headers, name: str) -> list[str]:
    pairs = headers.items() if isinstance(headers, Mapping) else headers
    return [value for key, value in pairs if key.lower() == name.lower()]
