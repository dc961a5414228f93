"""A card's interfaces, in the spelling of the specification."""

import re

from a2a_wire_pb import AgentCard, AgentInterface

# By the letters of a name, in capitals. An empty transport meant JSON-RPC before v0.3.
_BINDINGS = {
    "": "JSONRPC",
    "JSONRPC": "JSONRPC",
    "HTTPJSON": "HTTP+JSON",
    "REST": "HTTP+JSON",
    "GRPC": "GRPC",
}
_LONGEST_SPELLING = 20


def standard_binding(name: str) -> str:
    """`JSONRPC`, `HTTP+JSON` or `GRPC` if the name means one. A custom binding keeps its name."""
    if name in _BINDINGS.values() or len(name) > _LONGEST_SPELLING:
        return name
    return _BINDINGS.get(re.sub(r"[-+_\s]", "", name.upper()), name)


def usable_interfaces(card: AgentCard) -> list[AgentInterface]:
    """Copies of the interfaces that have a URL, in the card's order, each listed once.

    A binding in another case, `REST` or an empty one gets its standard name, and an interface with
    no version is 1.0.
    """
    usable: dict[tuple[str, ...], AgentInterface] = {}
    for listed in card.supported_interfaces:
        binding = standard_binding(listed.protocol_binding)
        version = listed.protocol_version.strip() or "1.0"
        identity = (listed.url, listed.tenant, binding, version)
        if listed.url and identity not in usable:
            usable[identity] = interface = AgentInterface()
            interface.CopyFrom(listed)
            interface.protocol_binding, interface.protocol_version = binding, version
    return list(usable.values())
