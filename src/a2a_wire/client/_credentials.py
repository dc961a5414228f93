"""Putting a token or a key where an agent's card says that it goes."""

from base64 import b64encode
from collections.abc import Mapping

from a2a_wire_pb import AgentCard

from .._codec.protojson.problems import quote
from .._codec.schema.official import as_ours

_COOKIE_BREAKERS = frozenset(";, \t")


class Credentials:  # no dataclass, whose import would add a tenth to the client's
    """What `credentials_for` says to add to each request. Printing it shows no secret."""

    def __init__(self) -> None:
        self.headers: dict[str, str] = {}
        """Pass these as the `headers` of a client or of one call."""
        self.params: dict[str, str] = {}
        """Parameters for the URL's query."""


def credentials_for(card: AgentCard, secret: str | Mapping[str, str]) -> Credentials:
    """Place a token, an API key or a `user:password` as the card's security scheme asks.

    A single secret goes to the first scheme that the card accepts on its own. To choose a scheme,
    or if the agent needs several together, pass a mapping from each scheme's name to its secret.

    Raises `ValueError` if the card does not say where the secret goes.
    """
    card = as_ours(card)
    secrets = {_only_scheme(card): secret} if isinstance(secret, str) else secret
    credentials = Credentials()
    for name, value in secrets.items():
        _place(card, name, value, credentials)
    return credentials


def basic(user_and_password: str) -> str:
    return f"Basic {b64encode(user_and_password.encode()).decode()}"


def _only_scheme(card: AgentCard) -> str:
    usable = [name for name in sorted(card.security_schemes) if _takes_a_secret(card, name)]
    demands = [list(demand.schemes) for demand in card.security_requirements if demand.schemes]
    # A client certificate is no secret of ours to place: it is in the caller's own connection.
    certificates = {
        name
        for name, scheme in card.security_schemes.items()
        if scheme.HasField("mtls_security_scheme")
    }
    for demand in demands:
        names = [name for name in demand if name not in certificates]
        if len(names) == 1 and names[0] in usable:
            return names[0]
    if len(usable) == 1 and not demands:
        return usable[0]
    if not usable:
        raise ValueError("the card does not say where a token or key goes; pass it in headers")
    raise ValueError(
        "the card has no one scheme for a single secret; pass a mapping from a scheme's name to "
        f"its secret (it has {', '.join(map(quote, usable[:10]))})"
    )


def _takes_a_secret(card: AgentCard, name: str) -> bool:
    if name not in card.security_schemes:  # indexing a protobuf map would add the name
        return False
    return card.security_schemes[name].WhichOneof("scheme") not in (None, "mtls_security_scheme")


def _place(card: AgentCard, name: str, secret: str, credentials: Credentials) -> None:
    if not _takes_a_secret(card, name):
        raise ValueError(f"the card has no scheme {quote(name)} that takes a token or key")
    if not secret:
        raise ValueError(f"the secret for {quote(name)} is empty")
    scheme, headers = card.security_schemes[name], credentials.headers
    if not scheme.HasField("api_key_security_scheme"):
        # OAuth 2.0 and OpenID Connect both end in a bearer token.
        word = scheme.http_auth_security_scheme.scheme or "bearer"
        word = "Bearer" if word.lower() == "bearer" else word
        value = basic(secret) if word.lower() == "basic" else f"{word} {secret}"
        _set_header(headers, "Authorization", value)
        return

    key = scheme.api_key_security_scheme
    location = key.location.lower() if key.name else ""
    if location == "header":
        _set_header(headers, key.name, secret)
    elif location == "query":
        credentials.params[key.name] = secret
    elif location == "cookie":
        if not _COOKIE_BREAKERS.isdisjoint(key.name + secret):
            raise ValueError(f"the cookie for {quote(name)} cannot hold a space, comma or ;")
        cookies = [headers.get("Cookie"), f"{key.name}={secret}"]
        headers["Cookie"] = "; ".join(filter(None, cookies))
    else:
        raise ValueError(f"the scheme {quote(name)} names no header, query parameter or cookie")


def _set_header(headers: dict[str, str], name: str, value: str) -> None:
    if name.lower() in map(str.lower, headers):
        raise ValueError(f"two of the secrets belong in the header {quote(name)}; pass only one")
    headers[name] = value
