"""Keeps a browser context and the HTTP client on the same cookies."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from sitewell.cookies import ANY_PORT, USUAL_PORTS, Cookie, host_and_port
from sitewell.fetch.access.access import Access
from sitewell.fetch.access.jar import Jar

_Identity = tuple[str, bool, str, str, int]


class SharedCookies:
    """Chromium binds each cookie of a host to one port, and Playwright's own calls know no ports."""

    def __init__(self, jar: Jar, access: Access) -> None:
        self._jar, self._access = jar, access
        self._lock = asyncio.Lock()
        self._generation = jar.generation
        self._agreed: dict[_Identity, Cookie] = {}  # What both had last, under the browser's real ports.

    async def to_browser(self, session: CDPSession) -> None:
        async with self._lock:
            if self._generation != self._jar.generation:
                await session.send("Network.clearBrowserCookies")
                self._generation, self._agreed = self._jar.generation, {}
            wanted = {copy.identity: copy for cookie in (*self._typed(), *self._jar) for copy in _for_each_port(cookie)}
            due = [cookie._replace(expires=1) for identity, cookie in self._agreed.items() if identity not in wanted]
            due += [cookie for cookie in wanted.values() if not self._is_agreed(cookie)]
            for cookie in due:
                with suppress(Error):  # Chromium would have refused it from the site too.
                    await session.send("Network.setCookie", _for_devtools(cookie))
            self._agreed = wanted

    async def from_browser(self, session: CDPSession, url: str | None = None) -> None:
        """Those of the URL's host and of the user's sites; without a URL, all of them."""
        async with self._lock:
            if self._generation != self._jar.generation:  # They are from before the latest sign-in.
                return
            hosts = [host_and_port(each)[0] for each in (url, *self._access.origins)] if url else []
            for cookie in map(_from_devtools, (await session.send("Network.getAllCookies"))["cookies"]):
                if not self._is_agreed(cookie) and (not url or any(map(cookie.fits_host, hosts))):
                    self._agreed[cookie.identity] = cookie
                    stays_secure = self._access.is_https_only(f"https://{cookie.domain}{_port_suffix(cookie.port)}")
                    port = cookie.port if _port_suffix(cookie.port) else USUAL_PORTS
                    self._jar.put(cookie._replace(port=port, secure=cookie.secure or stays_secure))

    def _is_agreed(self, cookie: Cookie) -> bool:
        agreed = self._agreed.get(cookie.identity)
        return agreed is not None and agreed.value == cookie.value

    def _typed(self) -> Iterator[Cookie]:
        """The HTTP client adds these without its jar."""
        for origin in self._access.origins:
            host, port = host_and_port(origin)
            for name, value in self._access.cookies.items():
                yield Cookie(name, value, host, "/", self._access.is_https_only(origin), True, port)


def _for_each_port(cookie: Cookie) -> list[Cookie]:
    ports = [443] if cookie.secure else [80, 443]
    return [cookie._replace(port=port) for port in ports] if cookie.port == USUAL_PORTS else [cookie]


def _port_suffix(port: int) -> str:
    return "" if port in (80, 443, ANY_PORT) else f":{port}"


def _for_devtools(cookie: Cookie) -> dict[str, Any]:
    return {
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain if cookie.is_host_only else f".{cookie.domain}",
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
        "sourcePort": cookie.port,
    } | ({"expires": cookie.expires} if cookie.expires else {})


def _from_devtools(cookie: dict[str, Any]) -> Cookie:
    return Cookie(
        name=cookie["name"],
        value=cookie["value"],
        domain=cookie["domain"].lstrip("."),
        path=cookie["path"],
        secure=cookie["secure"],
        is_host_only=not cookie["domain"].startswith("."),
        port=cookie.get("sourcePort", ANY_PORT),
        expires=None if cookie["session"] else cookie["expires"],
        http_only=cookie["httpOnly"],
    )
