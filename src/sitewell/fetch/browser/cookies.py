"""Keeps a browser context and the HTTP client on the same cookies."""

import asyncio
from collections import Counter
from contextlib import suppress
from http.cookies import CookieError, Morsel
from typing import Any

from aiohttp import CookieJar
from playwright.async_api import BrowserContext, Error, Page
from yarl import URL

from sitewell.fetch.access.access import Access

Identity = tuple[str, str, str]  # Domain, path and name. The domain has a leading dot if subdomains share it.


class SharedCookies:
    """Chromium binds each cookie of a host to one port, so that is given with it."""

    def __init__(self, context: BrowserContext, jar: CookieJar, access: Access) -> None:
        self._context, self._jar = context, jar
        self._giving = asyncio.Lock()
        self._agreed: dict[Identity, str] = {}
        self._ports: dict[Identity, set[int | None]] = {}  # Where the browser has the jar's value.
        self._known: set[tuple[Identity, str]] = set()
        self._unsent: list[dict[str, Any]] = []
        for origin in map(URL, origins := access.origins):  # The HTTP client sends these without its jar.
            is_secure = str(origin.with_scheme("http")) not in origins
            for name, value in access.cookies.items():
                self._add((origin.raw_host or "", "/", name), value, origin.port, secure=is_secure)

    async def to_browser(self, page: Page, url: str) -> None:
        async with self._giving:
            self._add_from_jar(URL(url).port)
            if self._unsent:
                session = await self._context.new_cdp_session(page)  # Playwright's own call takes no port.
                while self._unsent:
                    with suppress(Error):  # Chromium would have refused it from the site too.
                        await session.send("Network.setCookie", self._unsent.pop(0))
                await session.detach()

    async def from_browser(self, url: str) -> None:
        cookies = await self._context.cookies(url)
        copies = Counter((cookie["domain"], cookie["path"], cookie["name"]) for cookie in cookies)
        for cookie in cookies:
            identity = (cookie["domain"], cookie["path"], cookie["name"])
            # The listing covers every port, and another port's older copy must not come back.
            is_old_copy = copies[identity] > 1 and (identity, cookie["value"]) in self._known
            if self._agreed.get(identity) != cookie["value"] and not is_old_copy:
                self._agree(identity, cookie["value"], URL(url).port)
                with suppress(CookieError):  # Browsers allow names that Python does not.
                    morsel = Morsel[str]()
                    morsel.set(cookie["name"], cookie["value"], cookie["value"])
                    morsel["path"], morsel["secure"] = cookie["path"], cookie["secure"]
                    morsel["domain"] = cookie["domain"] if cookie["domain"].startswith(".") else ""
                    self._jar.update_cookies({morsel.key: morsel}, URL(url))

    def _add_from_jar(self, port: int | None) -> None:
        host_only = {(each[0], each[-1]) for each in self._jar.host_only_cookies}
        for cookie in list(self._jar):
            is_shared = (cookie["domain"], cookie.key) not in host_only
            identity = ("." * is_shared + cookie["domain"], cookie["path"] or "/", cookie.key)
            if self._agreed.get(identity) != cookie.value or port not in self._ports[identity]:
                self._add(identity, cookie.value, port, secure=bool(cookie["secure"]))

    def _add(self, identity: Identity, value: str, port: int | None, *, secure: bool) -> None:
        self._agree(identity, value, port)
        cookie = dict(zip(("domain", "path", "name"), identity, strict=True))
        self._unsent.append(cookie | {"value": value, "secure": secure, "sourcePort": port})

    def _agree(self, identity: Identity, value: str, port: int | None) -> None:
        if self._agreed.get(identity) != value:
            self._agreed[identity], self._ports[identity] = value, set()
        self._ports[identity].add(port)
        self._known.add((identity, value))
