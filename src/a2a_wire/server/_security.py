"""What a card's security fields ask of a caller (sections 4.5 and 7.4 of the specification)."""

from a2a_wire_pb import AgentCard, SecurityScheme


def requires_credentials(card: AgentCard) -> bool:
    """The requirements are alternatives, so an empty one makes credentials optional."""
    requirements = card.security_requirements
    return bool(requirements) and all(requirement.schemes for requirement in requirements)


def challenge_for(card: AgentCard) -> str:
    """A `WWW-Authenticate` header that names the card's schemes. HTTP requires one with a 401."""
    challenges = {_challenge_for(scheme) for scheme in card.security_schemes.values()}
    return ", ".join(sorted(challenges)) or "Bearer"


def _challenge_for(scheme: SecurityScheme) -> str:
    # HTTP has no challenge for an API key or a certificate, so those two names are only hints.
    if scheme.HasField("api_key_security_scheme"):
        return "APIKey"
    if scheme.HasField("mtls_security_scheme"):
        return "MutualTLS"
    # OAuth 2.0 and OpenID Connect both end in a bearer token.
    name = scheme.http_auth_security_scheme.scheme.capitalize() or "Bearer"
    return 'Basic realm="A2A"' if name == "Basic" else name


def credential_headers(card: AgentCard) -> set[str]:
    """The headers that the card's schemes put credentials in, in lower case."""
    names = set()
    for scheme in card.security_schemes.values():
        key = scheme.api_key_security_scheme
        if key.location.lower() == "header":
            names.add(key.name.lower())
        elif key.location.lower() == "cookie":
            names.add("cookie")
        elif scheme.WhichOneof("scheme") not in ("api_key_security_scheme", "mtls_security_scheme"):
            names.add("authorization")
    return names
