"""Which addresses a webhook may have, so that a caller cannot aim one at a private network."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

from .._codec.protojson.problems import quote
from .._messages.content.messages import strings

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# `is_global` accepts some of these, depending on the version of Python.
_NEVER_PUBLIC = [
    ip_network("192.0.0.0/24"),  # protocol assignments, and one cloud's metadata service
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's service on each of its hosts
    ip_network("2001::/23"),  # protocol assignments, Teredo tunnels among them
    ip_network("2002::/16"),  # 6to4 tunnels, which may end at any IPv4 address
    ip_network("3fff::/20"),  # documentation
]


def is_allowed(address: str, allow: Iterable[str] = ()) -> bool:
    """Whether `send` would connect to an IP address: if it is public, or in a network of `allow`.

    `allow` holds addresses and networks, such as "127.0.0.1" or "10.2.0.0/16". A host name raises
    ValueError: only `send` can judge one, by the address that it then connects to.
    """
    ip = _destination(_parse(address))
    return any(ip in network for network in networks(allow)) or _is_public(ip)


def networks(allow: Iterable[str]) -> list[IPv4Network | IPv6Network]:
    """Raises ValueError for anything that is neither an address nor a network."""
    return [ip_network(network) for network in strings(allow)]


def _parse(address: str) -> IPv4Address | IPv6Address:
    if ":" in address:
        return IPv6Address(address)
    try:
        return IPv4Address(socket.inet_aton(address))  # as a look-up reads 2130706433 or 0x7f.1
    except OSError:
        raise ValueError(f"{quote(address)} is not an IP address") from None


def _destination(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Some IPv6 addresses only stand for the IPv4 address in their last 32 bits."""
    if isinstance(ip, IPv6Address) and (ip.ipv4_mapped is not None or ip in _NAT64):
        return IPv4Address(ip.packed[-4:])
    return ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _NEVER_PUBLIC)
