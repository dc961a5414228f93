"""Completing the card that an app serves."""

from a2a_wire_pb import AgentCard, AgentInterface

from ._results import copy_of, require_valid

_FLAGS = ("streaming", "push_notifications", "extended_agent_card")


def require_servable(card: AgentCard) -> None:
    """Refuse a card that would be invalid even with the interfaces and capabilities of an app."""
    if not isinstance(card, AgentCard):
        raise TypeError(f"expected an AgentCard, such as new_card's, not {type(card).__name__}")
    if card.signatures and not card.supported_interfaces:
        raise ValueError("a signed card must list its interfaces: adding them would break it")
    complete = with_interfaces(with_capabilities(card, AgentCard()), interfaces_at("http://host"))
    require_valid(complete)


def with_capabilities(card: AgentCard, source: AgentCard) -> AgentCard:
    """A copy that takes the capabilities that it leaves unset from `source`, if unsigned."""
    card = copy_of(card)
    if card.signatures:
        return card
    own, offered = card.capabilities, source.capabilities
    own.SetInParent()
    for flag in _FLAGS:
        if not own.HasField(flag) and getattr(offered, flag):  # type: ignore[arg-type]
            setattr(own, flag, True)
    if not own.extensions:
        own.extensions.extend(offered.extensions)
    return card


def with_interfaces(card: AgentCard, interfaces: list[AgentInterface]) -> AgentCard:
    if card.supported_interfaces or card.signatures:
        return card
    card = copy_of(card)
    card.supported_interfaces.extend(interfaces)
    return card


def interfaces_at(url: str, grpc_address: str = "", allow_v03: bool = True) -> list[AgentInterface]:
    """What an app offers at `url` and at `grpc_address`, best first. Either may be empty."""
    # A framework answers a mount's bare prefix with a redirect, which some clients do not follow.
    json_rpc_url = url and f"{url}/"
    offered = [
        (json_rpc_url, "JSONRPC", "1.0"),
        (url, "HTTP+JSON", "1.0"),
        (grpc_address, "GRPC", "1.0"),
        (json_rpc_url if allow_v03 else "", "JSONRPC", "0.3"),
    ]
    return [
        AgentInterface(url=address, protocol_binding=binding, protocol_version=version)
        for address, binding, version in offered
        if address
    ]
