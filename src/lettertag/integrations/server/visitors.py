"""Which names the server answers to, and which sites' pages may call it.

Any page that a user opens can send requests to loopback. The browser names that page in `Origin`.
A page can also point its own name at 127.0.0.1, to pass for ours, and that shows in `Host`.
"""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from starlette.datastructures import Headers

from lettertag.errors import LettertagError

_ANY = "*"
_HOST = r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]+))?"
_HOST_PATTERN = re.compile(_HOST)
_ORIGIN_PATTERN = re.compile(rf"(?P<scheme>[a-z][a-z0-9+.-]*)://(?P<host>{_HOST})/?")
_USUAL_PORTS = {"http": "80", "https": "443"}


def _name_of(host: str) -> str | None:
    """Without its port, which a tunnel or a container may have changed."""
    match = _HOST_PATTERN.fullmatch(host.lower()) if len(host) < 300 else None
    return match["name"].strip("[]").removesuffix(".") if match else None


@lru_cache(maxsize=64)
def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.rpartition(".")[2] == "localhost"


def _allowed_host(host: str) -> str:
    if name := _ANY if host == _ANY else _name_of(host) or _name_of(f"[{host}]"):
        return name
    raise LettertagError(f"--allow-host takes a name such as tagger.example.com, not {host!r}.")


def _allowed_origin(origin: str) -> str:
    """Spelt as a browser sends it."""
    if origin == _ANY:
        return origin
    if not (match := _ORIGIN_PATTERN.fullmatch(origin.lower())):
        raise LettertagError(
            "--allow-origin takes a scheme and a host with no path, such as "
            f"https://app.example.com or http://localhost:3000, not {origin!r}."
        )
    is_usual = match["port"] == _USUAL_PORTS.get(match["scheme"])
    return f"{match['scheme']}://{match['name' if is_usual else 'host']}"


@dataclass(frozen=True)
class Visitors:
    """The default admits everyone, and grants no other site's page the right to read answers."""

    on_loopback: bool = False
    hosts: frozenset[str] = frozenset()
    origins: frozenset[str] = frozenset()

    @classmethod
    def of(cls, host: str, address: str, hosts: Iterable[str], origins: Iterable[str]) -> Visitors:
        """For a server that was told to listen on `host`, which has this IP address."""
        names, on_loopback = set(map(_allowed_host, hosts)), _is_loopback(address)
        if (names or on_loopback) and not _address(host) and not _is_loopback(host):
            names.add(host.lower())
        return cls(on_loopback, frozenset(names), frozenset(map(_allowed_origin, origins)))

    def refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host"), headers.get("origin")
        if host is not None and not self._answers_to(_name_of(host) or ""):
            return (
                f"This server does not answer to the name {host[:100]!r}. "
                "If it should, start it with --allow-host and that name."
            )
        if origin is not None and not self._serves_page(origin, headers):
            return (
                f"This server does not answer pages from {origin[:100]!r}. "
                "If it should, start it with --allow-origin and that origin."
            )
        return None

    def _answers_to(self, name: str) -> bool:
        if name in self.hosts or _ANY in self.hosts or _is_loopback(name):
            return True
        # Nobody can point an IP address elsewhere, and health checks use one.
        return not self.on_loopback and (not self.hosts or _address(name) is not None)

    def _serves_page(self, origin: str, headers: Headers) -> bool:
        if not (self.on_loopback or self.hosts or self.origins) or self.origins & {origin, _ANY}:
            return True
        # Our own page, perhaps behind a proxy that has rewritten Host.
        site = origin.partition("://")[2]
        name = _name_of(site) or ""
        return (
            site == headers.get("host")
            or headers.get("sec-fetch-site") == "same-origin"
            or (name in self.hosts and not _is_loopback(name))
        )
