"""Which proxy a request takes, by the variables that curl reads too."""

import ipaddress
import urllib.request
from collections.abc import Iterator

from sitewell import urls
from sitewell.cookies import host_and_port
from sitewell.errors import ErrorCode, PageError

_Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class Proxies:
    def __init__(self, chosen: str | None) -> None:
        """`chosen` is the user's option, which holds for every host."""
        self._by_scheme = {"all": chosen} if chosen else urllib.request.getproxies()
        self._is_chosen = bool(chosen)
        self._exempt = self._by_scheme.get("no", "").replace(",", " ").lower().split()

    def for_url(self, url: str) -> str | None:
        return None if self._is_exempt(url) else self.for_scheme(urls.split(url).scheme)

    def for_scheme(self, scheme: str) -> str | None:
        proxy = (self._by_scheme.get(scheme) or self._by_scheme.get("all") or "").strip()
        if not proxy:
            return None
        if "://" not in proxy:
            return f"http://{proxy}"
        if not urls.is_web(proxy.lower()):
            raise PageError(
                f"the environment names a {proxy.partition(':')[0][:10]} proxy, and only http and https ones work;"
                f" name one in {scheme}_proxy, or list the host in no_proxy",
                code=ErrorCode.NETWORK,
            )
        return proxy

    def bypass_rules(self) -> Iterator[str]:
        """`no_proxy` in Chromium's syntax, where a name does not cover its subdomains."""
        for entry in self._exempt:
            if network := _network(entry):
                yield str(network)
            else:
                yield from (name := entry.lstrip("*.") or "*", f"*.{name}")

    def _is_exempt(self, url: str) -> bool:
        if self._is_chosen:
            return False
        if not self._exempt:
            return bool(urllib.request.proxy_bypass(urls.split(url).host))  # The settings of Windows and macOS.
        host, with_port = host_and_port(url)[0], urls.split(url).host
        address = _network(host)
        for entry in self._exempt:
            if network := _network(entry):
                if address and address.network_address in network:
                    return True
            elif entry == "*" or any(f".{each}".endswith(f".{entry.lstrip('*.')}") for each in (host, with_port)):
                return True
        return False


def _network(text: str) -> _Network | None:
    try:
        return ipaddress.ip_network(text.strip("[]"), strict=False)
    except ValueError:
        return None
