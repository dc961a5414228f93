"""A2A's service parameters (3.2.6), as HTTP headers or gRPC metadata.

The readers take a mapping or pairs, of text or of bytes as ASGI has them.
"""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl

from .. import _pickling
from .._codec.protojson.problems import quote
from .._messages.content.messages import strings
from .._v03 import names as v03_names
from ..cards._interfaces import OLD_VERSIONS, major_minor
from ._header_map import HeaderMap, Headers, as_text, pairs_of
from .errors import VersionNotSupportedError
from .operations import Version

__all__ = [
    "EXACT",
    "EXTENSIONS",
    "SUBSCRIPTIONS",
    "VERSION",
    "HeaderMap",
    "Headers",
    "dialect_of",
    "major_minor",
    "read_extensions",
    "read_version",
    "require_version",
    "write",
]

VERSION = "A2A-Version"
"""The header with a request's protocol version."""
EXTENSIONS = "A2A-Extensions"
"""The header that lists the extensions that a request asks for, or a response activates."""
SUBSCRIPTIONS = "A2A-Wire-Subscriptions"
"""A response header of this library's own. It is not in the specification."""
EXACT = "exact"
"""As the value of `SUBSCRIPTIONS`, a promise that a client may rely on the agent's subscriptions.

Each starts with the whole task, and goes on with every later event, once and in order.
"""

_is_listable = re.compile(r"[!-+\--~]+").fullmatch  # visible ASCII, less the comma


def write(extensions: Iterable[str] = (), *, version: str = "1.0") -> dict[str, str]:
    """The headers that every request carries: its version, and the URIs of any extensions.

    For v0.3, the extensions go under the old header's name too. A URI that is not ASCII, or has a
    space or a comma, raises `ValueError`.
    """
    uris = strings(extensions)
    for uri in uris:
        if not _is_listable(uri):
            raise ValueError(f"the extension URI {quote(uri)} must be ASCII with no space or comma")
    headers = {VERSION: version}
    if uris:
        headers[EXTENSIONS] = ",".join(uris)
        if dialect_of(version) == "0.3":
            headers[v03_names.EXTENSIONS_HEADER] = headers[EXTENSIONS]
    return headers


def dialect_of(version: str) -> Version | None:
    """Gives "1.0" or "0.3" for a protocol version, or None for any other. 0.2 counts as 0.3."""
    version = major_minor(version)
    if version == "1.0":
        return "1.0"
    return "0.3" if version in OLD_VERSIONS else None


def read_version(headers: Headers, query: str | bytes = "") -> str:
    """The version that a request asks for, as major.minor. Asking for none means "0.3" (3.6).

    Pass the URL's query string too, since the version may be a parameter there.
    """
    sent = _values(headers, VERSION)
    if query:
        sent += _values(parse_qsl(as_text(query)), VERSION)
    return next(filter(None, map(major_minor, sent)), "0.3")


def require_version(headers: Headers, query: str | bytes = "") -> None:
    """Raise `VersionNotSupportedError` unless the request asks for 1.0."""
    if (version := read_version(headers, query)) != "1.0":
        raise VersionNotSupportedError(
            f"A2A {quote(version)} is not supported; send {VERSION}: 1.0"
        )


def read_extensions(headers: Headers) -> list[str]:
    """The extension URIs that a request asks for, or a response activates, in either version."""
    values = _values(headers, EXTENSIONS, v03_names.EXTENSIONS_HEADER)
    uris = (uri.strip() for value in values for uri in value.split(","))
    return list(dict.fromkeys(filter(None, uris)))


def _values(headers: Headers, *names: str) -> list[str]:
    wanted = [name.lower() for name in names]
    return [as_text(value) for key, value in pairs_of(headers) if as_text(key).lower() in wanted]


_pickling.use_public_names(globals())
