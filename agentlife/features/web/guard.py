"""Which addresses may be fetched: those of the public internet, and no others."""

from __future__ import annotations

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_V6 = ip_network("2000::/3")
# Python counts these as global, in some releases or in all.
_SPECIAL = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23")]
_STAND_INS = ip_network("198.18.0.0/15")
_LOCAL_ENDINGS = (
    ".localhost",
    ".localdomain",
    ".local",
    ".internal",
    ".lan",
    ".home",
    ".corp",
    ".intranet",
    ".arpa",
)


def is_public(address: str) -> bool:
    """Return whether an IP address is on the public internet. An IPv6 one is judged by any IPv4 one that it carries."""
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        carried = ip.ipv4_mapped or ip.sixtofour or (IPv4Address(ip.packed[12:]) if ip in _NAT64 else None)
        if not carried and ip not in _GLOBAL_V6:
            return False
        ip = carried or ip
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def is_stand_in(address: str) -> bool:
    """Return whether it is a made-up address.

    Proxy programs give one for every name, and look up the real one later.
    """
    return ip_address(address.partition("%")[0]) in _STAND_INS


def looks_public(name: str) -> bool:
    """Return whether a name that only the proxy can resolve looks like that of a public host."""
    name = name.lower().rstrip(".")
    return "." in name and name.rpartition(".")[2][:1].isalpha() and not name.endswith(_LOCAL_ENDINGS)
