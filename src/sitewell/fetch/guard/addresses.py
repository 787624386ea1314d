"""Which addresses the server may connect to: public ones, and the networks that its operator allowed."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from yarl import URL

from sitewell.errors import UsageError

Address = IPv4Address | IPv6Address

REFUSAL = "is not a public address; the server reaches a private network only if started with --allow-network CIDR"

_NAT64 = ip_network("64:ff9b::/96")
_PUBLIC_IPV6 = ip_network("2000::/3")
# Some Python versions call these global. The last two tunnel to any IPv4 address.
_NEVER_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "2002::/16", "2001::/32")))
_LOOPBACKS = ("127.0.0.1", "::1")


class RefusedError(OSError):
    def __init__(self) -> None:
        # The same for every address, or the error for a host with several would be a merged one.
        super().__init__(REFUSAL)


class Guard:
    def __init__(self, allowed_networks: Iterable[str] = ()) -> None:
        try:
            self._allowed = [ip_network(text.strip(), strict=False) for text in allowed_networks]
        except ValueError as error:
            raise UsageError(f"--allow-network: {error}; write it like 10.0.0.0/8") from None

    def allows(self, text: str) -> bool:
        address = _unwrapped(ip_address(text))
        return _is_public(address) or any(address in network for network in self._allowed)

    def check_plainly(self, url: str) -> None:
        """Refuses what can be refused without looking a name up. Every connection is still checked."""
        host = (URL(url, encoded=True).raw_host or "").rstrip(".")
        addresses = _LOOPBACKS if f".{host}".endswith(".localhost") else (host,)
        with suppress(ValueError):  # It is a name.
            if any(map(self.allows, addresses)):
                return
            raise RefusedError

    def new_socket(self, address_info: tuple[Any, ...]) -> socket.socket:
        """For each connection, after the name is resolved, so a name cannot change its mind."""
        family, kind, protocol, _, address = address_info
        if not self.allows(address[0]):
            raise RefusedError
        return socket.socket(family, kind, protocol)


def is_private(url: str, peer: str | None) -> bool:
    """`peer` is the address that answered, if that is known."""
    host = URL(url, encoded=True).raw_host or ""
    try:
        return not Guard().allows(peer or host)
    except ValueError:  # Behind a proxy, a name tells nothing of its address.
        return host == "localhost"


def _unwrapped(address: Address) -> Address:
    if isinstance(address, IPv4Address):
        return address
    return IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address


def _is_public(address: Address) -> bool:
    if address.is_multicast or any(address in network for network in _NEVER_PUBLIC):
        return False
    return address.is_global and (address.version == 4 or address in _PUBLIC_IPV6)
