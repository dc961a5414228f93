"""A card's interfaces: their bindings and versions, in the spelling of the specification."""

import re
from copy import deepcopy

from a2a_wire_pb import AgentCard, AgentInterface

from .._codec.schema.official import as_ours

OLD_VERSIONS = ("0.3", "0.2")  # v0.3 only added to the JSON-RPC dialect of v0.2
# Upgrading copies a card's one version to each interface, so a long one would be quadratic.
MAX_VERSION_LENGTH = 64

# By the letters of a name, in capitals. An empty transport meant JSON-RPC before v0.3.
_BINDINGS = {
    "": "JSONRPC",
    "JSONRPC": "JSONRPC",
    "HTTPJSON": "HTTP+JSON",
    "REST": "HTTP+JSON",
    "GRPC": "GRPC",
}
_LONGEST_SPELLING = 20


def major_minor(version: str) -> str:
    """The part of a protocol version that counts: "0.3.0" and "0.3" are one version."""
    return ".".join(version.strip().split(".")[:2])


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
    for listed in as_ours(card).supported_interfaces:
        binding = standard_binding(listed.protocol_binding)
        version = listed.protocol_version.strip() or "1.0"
        identity = (listed.url, listed.tenant, binding, version)
        if listed.url and identity not in usable:
            usable[identity] = interface = deepcopy(listed)
            interface.protocol_binding, interface.protocol_version = binding, version
    return list(usable.values())
