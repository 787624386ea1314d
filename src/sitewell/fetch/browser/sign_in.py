"""Fills in a log-in form that needs its scripts."""

import asyncio
import json
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus

from playwright.async_api import Error, Locator, Page
from playwright.async_api import TimeoutError as BrowserTimeoutError

from sitewell import urls
from sitewell.actions import acts
from sitewell.errors import SignInError
from sitewell.fetch.access.access import Access, misdirected
from sitewell.fetch.browser.relay import Relay, body_of
from sitewell.fetch.browser.traffic import REFUSE, STAY, Traffic, Verdict
from sitewell.options import CrawlOptions, Login

_PASSWORD = "input[type=password i]:visible"
_TEXT = "input:is(:not([type]), [type=text i], [type=email i], [type=tel i]):not([readonly], [disabled]):visible"
_NAMED_USER = ", ".join(
    ["[type=email i]"]
    + [f"[{name}*={word} i]" for name in ("autocomplete", "name", "id") for word in ("user", "login", "mail", "ident")]
)
_SUBMIT = r"^\W*((log|sign) ?(in|on)|next|continue|submit|anmelden|weiter|connexion|entrar)\W*$"
_POLL_SECONDS = 0.1
_QUIET_SECONDS = 0.7
_REFUSED_AFTER_SECONDS = 2.5  # Of quiet, with the form still there.
_STORED = "() => ({origin: location.origin, session: Object.entries(sessionStorage), local: localStorage.length})"


class Outcome(NamedTuple):
    html: str
    url: str
    still_asks: bool
    uses_storage: bool


class SignInTraffic(Traffic):
    """The tab goes where the site leads it, but once the password is typed it posts only to the user's sites."""

    def __init__(self, access: Access, relay: Relay, password: str) -> None:
        super().__init__(access, relay, set())
        self._spellings = (password, json.dumps(password)[1:-1], b64encode(password.encode()).decode().rstrip("="))
        self.typed_at: str | None = None  # The page that has the password.
        self.refused: str | None = None
        self.has_arrived = False  # At a page that is not to be opened, such as the administration.

    async def _verdict(self, url: str, request: dict[str, Any], kind: str, *, is_navigation: bool) -> Verdict | None:
        if not urls.is_web(url):
            return None
        if self.typed_at and not self._may_have_password(url):
            is_post = request["method"] not in ("GET", "OPTIONS")
            if self._shows_password(url) or (is_post and (is_navigation or self._shows_password(body_of(request)))):
                self.refused = url
            if self.refused == url or not is_navigation:
                return REFUSE
        if is_navigation and acts(url, tokens_count=False) and request["method"] == "GET":
            self.has_arrived = self.typed_at is not None
            return STAY
        if is_navigation or kind == "Document" or request["method"] != "GET":
            return None
        return await super()._verdict(url, request, kind, is_navigation=False)

    def _may_have_password(self, url: str) -> bool:
        is_downgrade = (self.typed_at or "").startswith("https:") and url.startswith("http:")
        return self._access.may_sign_in_at(url) and not is_downgrade

    def _shows_password(self, sent: str | bytes) -> bool:
        text = sent if isinstance(sent, str) else sent.decode(errors="replace")
        return any(
            spelling in each for spelling in self._spellings for each in (text, unquote(text), unquote_plus(text))
        )


class BrowserSignIn:
    def __init__(self, page: Page, traffic: SignInTraffic, access: Access, options: CrawlOptions) -> None:
        self._page, self._traffic, self._access, self._options = page, traffic, access, options
        self._password = page.locator(_PASSWORD).first

    async def run(self, login: Login) -> Outcome:
        named_user = self._page.locator(_TEXT).and_(self._page.locator(_NAMED_USER)).first
        await self._open(login.url)
        if not await self._appears(self._password.or_(named_user).first):
            raise SignInError("the page has no log-in form")
        await self._quiet(_QUIET_SECONDS / 2)  # A framework drops what is typed before it has started.
        if not await self._password.count():
            await self._type(named_user, login.username)
            await self._submit(named_user)
            if not await self._appears(self._password):
                return await self._outcome(still_asks=True)
        form = self._page.locator("form").filter(has=self._page.locator(_PASSWORD))
        texts = (form.first if await form.count() else self._page).locator(_TEXT)
        named = texts.and_(self._page.locator(_NAMED_USER))
        if await texts.count():
            await self._type((named if await named.count() else texts).first, login.username)
        self._traffic.typed_at = self._page.url
        await self._type(self._password, login.password)
        await self._submit(self._password)
        await self._quiet(_REFUSED_AFTER_SECONDS, self._is_through)
        await self._quiet(_QUIET_SECONDS)
        if self._traffic.refused:
            raise misdirected(self._traffic.refused)
        return await self._outcome(still_asks=not await self._is_through())

    async def _open(self, url: str) -> None:
        for is_last in (False, True):
            try:
                await self._page.goto(url, wait_until="domcontentloaded", timeout=self._options.page_load_timeout)
            except Error:
                await asyncio.sleep(_POLL_SECONDS)  # The news of a refused certificate comes just after the error.
                if is_last or not self._traffic.needs_relay:
                    raise
            else:
                return

    async def _appears(self, field: Locator) -> bool:
        try:
            await field.wait_for(timeout=max(self._options.implicit_timeout * 1000, 1))
        except BrowserTimeoutError:
            return False
        return True

    async def _type(self, field: Locator, text: str) -> None:
        if not self._access.may_sign_in_at(self._page.url):
            raise misdirected(self._page.url)
        await field.fill(text, timeout=self._options.script_timeout)

    async def _submit(self, field: Locator) -> None:
        """Enter sends a real form. Other pages need their button pressed."""
        has_submit = "each => Boolean(each.form?.querySelector('button:not([type]), [type=submit i], [type=image i]'))"
        buttons = self._page.locator(f"role=button[name=/{_SUBMIT}/i]")
        if not await field.evaluate(has_submit) and await buttons.count():
            await buttons.last.click(timeout=self._options.script_timeout)
        else:
            await field.press("Enter", timeout=self._options.script_timeout)

    async def _is_through(self) -> bool:
        with suppress(Error):  # It is between two pages.
            return self._traffic.has_arrived or not await self._password.count()
        return False

    async def _quiet(self, seconds: float, is_enough: Callable[[], Awaitable[bool]] | None = None) -> None:
        """Until no request has been under way for that long."""
        traffic, started = self._traffic, time.monotonic()
        requests, since = traffic.requests, started
        while time.monotonic() < min(since + seconds, started + seconds + self._options.implicit_timeout):
            await asyncio.sleep(_POLL_SECONDS)
            if is_enough and await is_enough():
                return
            if traffic.requests != requests or not traffic.idle.is_set():
                requests, since = traffic.requests, time.monotonic()

    async def _outcome(self, *, still_asks: bool) -> Outcome:
        if not urls.is_web(self._page.url):
            raise SignInError("the site did not answer the form")
        if self._traffic.has_arrived:
            return Outcome("", self._page.url, still_asks=False, uses_storage=False)
        stored = await self._page.evaluate(_STORED)
        if stored["session"] and not still_asks:  # It belongs to one tab, and the crawl has its own.
            await self._page.context.add_init_script(
                f"if (location.origin === {json.dumps(stored['origin'])})"
                f" for (const [name, value] of {json.dumps(stored['session'])}) sessionStorage.setItem(name, value);"
            )
        return Outcome(
            await self._page.content(), self._page.url, still_asks, bool(stored["session"] or stored["local"])
        )
