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

from .messages import strings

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
    """
    if not (name and description):
        raise ValueError("a card needs a name and a description")
    card = AgentCard(
        name=name,
        description=description,
        version=version,
        skills=list(skills) or [_only_skill(name, description)],
        default_input_modes=strings(input_modes),
        default_output_modes=strings(output_modes),
        capabilities=AgentCapabilities() if capabilities is None else capabilities,
        provider=provider,
        security_schemes=security_schemes,
        security_requirements=security_requirements,
    )
    if url:
        for binding, protocol_version in _SERVED_OVER_HTTP:
            card.supported_interfaces.add(
                url=url, protocol_binding=binding, protocol_version=protocol_version
            )
    return card


def _only_skill(name: str, description: str) -> AgentSkill:
    skill_id = "-".join(re.findall(r"\w+", name.lower())) or "default"
    return AgentSkill(id=skill_id, name=name, description=description, tags=[skill_id])
