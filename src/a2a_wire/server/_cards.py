"""The card that an app serves: completing it, writing it, and checking each call against it."""

import hashlib
from copy import deepcopy
from email.utils import formatdate
from functools import lru_cache
from typing import Any

from a2a_wire_pb import AgentCapabilities, AgentCard, AgentInterface, SendMessageRequest

from .. import cards
from .._codec.protojson.codec import require_valid
from .._codec.protojson.problems import quote
from ..bindings import errors, headers
from ._call import Call
from ._security import requires_credentials

_FLAGS = [f.name for f in AgentCapabilities.DESCRIPTOR.fields if f.type == f.TYPE_BOOL]
_MAX_WRITTEN_CARDS = 64  # one for each address, and callers choose the host


class ServedCard:
    """A card that takes the capabilities that it leaves unset from `source`, unless it is signed.

    If it lists no interfaces, they come from each request's addresses: the app's URL and its gRPC
    address, either of which may be empty.
    """

    def __init__(self, card: AgentCard, source: AgentCard, allow_v03: bool) -> None:
        if not isinstance(card, AgentCard):
            raise TypeError(f"expected an AgentCard, such as new_card's, not {type(card).__name__}")
        if card.signatures and not card.supported_interfaces:
            raise ValueError("a signed card must list its interfaces: adding them would break it")
        self.card = card = deepcopy(card)
        self._allow_v03 = allow_v03
        if not card.signatures:
            _add_capabilities(card.capabilities, source.capabilities)
            if not allow_v03:
                _remove_v03_interfaces(card)
        require_valid(self.at("http://host", ""))

        self.requires_credentials = requires_credentials(card)
        self.modified = formatdate(usegmt=True).encode()
        self.written_at = lru_cache(_MAX_WRITTEN_CARDS)(self._written_at)
        self._extensions = {extension.uri for extension in card.capabilities.extensions}
        self._required = [each.uri for each in card.capabilities.extensions if each.required]
        named = {interface.tenant for interface in card.supported_interfaces}
        self._tenants = named if any(named) else set()  # with none, the handler decides which exist

    def at(self, url: str, grpc_address: str) -> AgentCard:
        """The card, with interfaces at these addresses unless it lists its own."""
        if self.card.supported_interfaces:
            return self.card
        # Frameworks redirect a mount's bare prefix, and some clients follow no redirect.
        json_rpc_url = url and f"{url}/"
        card = deepcopy(self.card)
        card.supported_interfaces.extend(
            AgentInterface(url=address, protocol_binding=binding, protocol_version=version)
            for address, binding, version in [
                (json_rpc_url, "JSONRPC", "1.0"),
                (url, "HTTP+JSON", "1.0"),
                (grpc_address, "GRPC", "1.0"),
                (json_rpc_url if self._allow_v03 else "", "JSONRPC", "0.3"),
            ]
            if address
        )
        return card

    def _written_at(self, url: str, grpc_address: str) -> tuple[bytes, bytes]:
        """The card's JSON and its ETag."""
        body = cards.to_json(self.at(url, grpc_address)).encode()
        return body, f'"{hashlib.sha256(body).hexdigest()[:32]}"'.encode()

    def extended(self, card: AgentCard, url: str, grpc_address: str) -> AgentCard:
        """An extended card, with what it lacks taken from this one."""
        if not (card.supported_interfaces or card.signatures):
            card = deepcopy(card)
            card.supported_interfaces.extend(self.at(url, grpc_address).supported_interfaces)
        return ServedCard(card, self.card, self._allow_v03).card

    def admit(self, call: Call, capability: str) -> None:
        """Refuse a call that the card does not allow, or else activate its extensions."""
        if self._tenants and call.tenant not in self._tenants:
            said = f"{quote(call.tenant)} is not" if call.tenant else "send one that is"
            raise errors.InvalidParamsError(f"tenant: {said} in the card's interfaces")
        if capability:
            self._require(capability)
        if names_a_webhook(call.request):
            self._require("push_notifications")
        if self._extensions:
            requested = headers.read_extensions(call.headers)
            if missing := [uri for uri in self._required if uri not in requested]:
                raise errors.ExtensionSupportRequiredError(
                    f"This agent requires {', '.join(missing)} in the {headers.EXTENSIONS} header"
                )
            call.extensions = [uri for uri in requested if uri in self._extensions]

    def _require(self, capability: str) -> None:
        if getattr(self.card.capabilities, capability):
            return
        if capability == "push_notifications":
            raise errors.PushNotificationNotSupportedError
        words = capability.replace("_", " ")
        raise errors.UnsupportedOperationError(f"This agent offers no {words}")


def _add_capabilities(own: Any, offered: AgentCapabilities) -> None:
    own.SetInParent()
    for flag in _FLAGS:
        if getattr(offered, flag) and not own.HasField(flag):
            setattr(own, flag, True)
    if not own.extensions:
        own.extensions.extend(offered.extensions)


def _remove_v03_interfaces(card: AgentCard) -> None:
    """A v0.3 interface at an address of its own may be another server's, so that one stays."""
    listed = card.supported_interfaces
    old = [each for each in listed if headers.dialect_of(each.protocol_version) == "0.3"]
    served = {each.url.rstrip("/") for each in listed if each not in old}
    for interface in old:
        if interface.url.rstrip("/") in served:
            listed.remove(interface)


def names_a_webhook(request: Any) -> bool:
    return (
        isinstance(request, SendMessageRequest)
        and request.HasField("configuration")  # protobuf is slow to make up an absent one
        and request.configuration.HasField("task_push_notification_config")
    )
