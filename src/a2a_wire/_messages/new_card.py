"""Building an agent card."""

import re
from collections.abc import Iterable, Mapping

from a2a_wire_pb import (
    AgentCapabilities,
    AgentCard,
    AgentProvider,
    AgentSkill,
    SecurityRequirement,
    SecurityScheme,
)

from .._codec.schema.official import as_ours
from .content.messages import strings

# The bindings and versions that `a2a_wire.server.App` answers at one address, best first.
_SERVED_OVER_HTTP = (("JSONRPC", "1.0"), ("HTTP+JSON", "1.0"), ("JSONRPC", "0.3"))


def new_card(
    name: str,
    description: str,
    *,
    version: str = "1.0.0",
    url: str = "",
    skills: Iterable[AgentSkill] = (),
    input_modes: Iterable[str] = ("text/plain",),
    output_modes: Iterable[str] = ("text/plain",),
    capabilities: AgentCapabilities | None = None,
    provider: AgentProvider | None = None,
    security: str = "",
    security_schemes: Mapping[str, SecurityScheme] | None = None,
    security_requirements: Iterable[SecurityRequirement] = (),
) -> AgentCard:
    """A card for an agent, with a default for all that A2A requires beyond a name and description.

    Args:
        version: The agent's own version, not the protocol's.
        url: The agent's public address. Without one the card lists no interfaces, and
            `a2a_wire.server.App` fills them in from the address of each request.
        skills: By default one skill, with the agent's name and description.
        input_modes: The media types that the agent takes.
        output_modes: The media types that it answers with.
        capabilities: Declare extensions and push here. `App` fills in what is left unset.
        provider: The organization behind the agent.
        security: "bearer" for a token, "api-key" for a key in the header `X-API-Key`, or
            "api-key:NAME" for one in another header. This tells callers what to send. `App` then
            refuses every call for which its `owner` function, or your middleware, finds no user.
        security_schemes: In place of `security`, any schemes, by name.
        security_requirements: The alternatives among those schemes. An empty one makes
            credentials optional.
    """
    if not (name and description):
        raise ValueError("a card needs a name and a description")
    card = AgentCard(
        name=name,
        description=description,
        version=version,
        skills=[*map(as_ours, skills)] or [_only_skill(name, description)],
        default_input_modes=strings(input_modes),
        default_output_modes=strings(output_modes),
        capabilities=AgentCapabilities() if capabilities is None else as_ours(capabilities),
        provider=as_ours(provider),
        security_schemes={key: as_ours(value) for key, value in (security_schemes or {}).items()},
        security_requirements=map(as_ours, security_requirements),
    )
    if security:
        _require(card, security)
    if url:
        for binding, protocol_version in _SERVED_OVER_HTTP:
            card.supported_interfaces.add(
                url=url, protocol_binding=binding, protocol_version=protocol_version
            )
    return card


def _require(card: AgentCard, security: str) -> None:
    if card.security_schemes or card.security_requirements:
        raise ValueError("pass either security, or security_schemes and security_requirements")
    if security == "bearer":
        card.security_schemes["bearer"].http_auth_security_scheme.scheme = "Bearer"
    elif found := re.fullmatch(r"api-key(?::([\w-]+))?", security, re.ASCII):
        scheme = card.security_schemes["apiKey"].api_key_security_scheme
        scheme.location, scheme.name = "header", found[1] or "X-API-Key"
    else:
        raise ValueError(f'security is "bearer", "api-key" or "api-key:NAME", not {security!r}')
    card.security_requirements.add().schemes.get_or_create(*card.security_schemes)


def _only_skill(name: str, description: str) -> AgentSkill:
    skill_id = "-".join(re.findall(r"\w+", name.lower())) or "default"
    return AgentSkill(id=skill_id, name=name, description=description, tags=[skill_id])
