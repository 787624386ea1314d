"""Keeps a browser context and the HTTP client on the same cookies."""

from contextlib import suppress
from http.cookies import CookieError, Morsel
from typing import Any

from aiohttp import CookieJar
from playwright.async_api import BrowserContext, Error
from yarl import URL

Identity = tuple[str, str, str]  # Domain, path and name. The domain has a leading dot if subdomains share it.


class SharedCookies:
    def __init__(self, context: BrowserContext, jar: CookieJar) -> None:
        self._context, self._jar = context, jar
        self._agreed: dict[Identity, str] = {}

    async def give(self, origin: str, cookies: dict[str, str]) -> None:
        """The user's own, which the HTTP client sends without its jar."""
        for name, value in cookies.items():
            await self._add((URL(origin).raw_host or "", "/", name), value, secure=origin.startswith("https:"))

    async def to_browser(self) -> None:
        host_only = {(each[0], each[-1]) for each in self._jar.host_only_cookies}
        for cookie in list(self._jar):
            is_shared = (cookie["domain"], cookie.key) not in host_only
            identity = ("." * is_shared + cookie["domain"], cookie["path"] or "/", cookie.key)
            if self._agreed.get(identity) != cookie.value:
                await self._add(identity, cookie.value, secure=bool(cookie["secure"]))

    async def from_browser(self, url: str) -> None:
        for cookie in await self._context.cookies(url):
            identity = (cookie["domain"], cookie["path"], cookie["name"])
            if self._agreed.get(identity) != cookie["value"]:
                self._agreed[identity] = cookie["value"]
                with suppress(CookieError):  # Browsers allow names that Python does not.
                    morsel = Morsel[str]()
                    morsel.set(cookie["name"], cookie["value"], cookie["value"])
                    morsel["path"], morsel["secure"] = cookie["path"], cookie["secure"]
                    morsel["domain"] = cookie["domain"] if cookie["domain"].startswith(".") else ""
                    self._jar.update_cookies({morsel.key: morsel}, URL(url))

    async def _add(self, identity: Identity, value: str, *, secure: bool) -> None:
        self._agreed[identity] = value
        cookie: Any = dict(zip(("domain", "path", "name"), identity, strict=True)) | {"value": value, "secure": secure}
        with suppress(Error):  # Chromium would have refused it from the site too.
            await self._context.add_cookies([cookie])
