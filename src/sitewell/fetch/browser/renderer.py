"""One crawl's share of the browser: a context of its own, and the tabs that it reuses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, BrowserContext, Error, ProxySettings
from yarl import URL

from sitewell import urls
from sitewell.errors import PageError
from sitewell.fetch.browser.chromium import Chromium, first_line
from sitewell.fetch.browser.cookies import SharedCookies
from sitewell.fetch.browser.relay import Relay
from sitewell.fetch.browser.script import script
from sitewell.fetch.browser.sign_in import BrowserSignIn, Outcome, SignInTraffic
from sitewell.fetch.browser.tab import Tab
from sitewell.fetch.browser.traffic import NEVER_READ, Traffic
from sitewell.fetch.guard.addresses import is_private
from sitewell.fetch.guard.proxy import GuardProxy
from sitewell.fetch.http import HttpClient
from sitewell.fetch.reply import Permission, Rendering, Reply
from sitewell.options import Login, RunOptions

_SIGN_IN_SECONDS = 180
_USUAL_VIEWPORT = (1_280, 720)
_USES_OF_A_TAB = 50  # A tab's process only ever grows.


class _Context:
    def __init__(self, browser: Browser, context: BrowserContext, cookies: SharedCookies) -> None:
        self.browser, self.context, self.cookies = browser, context, cookies
        self.idle: list[Tab] = []
        self.busy_tabs = 0
        self._local_origins: set[str] = set()

    async def close(self) -> None:
        with suppress(Error):
            await self.context.close()

    async def admit(self, reply: Reply) -> None:
        """A page that is handed to Chromium has no address, so it counts as public and is kept from private ones."""
        origin = urls.split(reply.url).origin
        if origin not in self._local_origins and is_private(reply.url, reply.peer):
            with suppress(Error):  # An older Chromium has neither the check nor the permission.
                await self.context.grant_permissions(["local-network-access"], origin=origin)
            self._local_origins.add(origin)


class Renderer:
    def __init__(self, chromium: Chromium, client: HttpClient, guard_proxy: GuardProxy | None) -> None:
        self._guard_proxy = guard_proxy
        self._chromium, self._client, self._options = chromium, client, client.options
        self._opening = asyncio.Lock()
        self._current: _Context | None = None
        self._endless: set[str] = set()
        self._relay = Relay(client)

    async def render(self, reply: Reply, may_frame: Permission) -> Rendering:
        async with self._chromium.room:
            is_second_try = False
            while True:
                browser = await self._chromium.running()
                try:
                    async with self._used(await self._context(browser, reply.url)) as context:
                        return await self._render(context, reply, may_frame)
                except Error as error:
                    # A browser that crashes takes innocent pages with it.
                    if is_second_try or await _is_alive(browser):
                        raise PageError(f"the browser failed on it: {first_line(error)}") from None
                    is_second_try = True

    async def sign_in(self, login: Login, first: Reply) -> Outcome:
        """`first` is what the log-in URL gave over HTTP. It takes no turn for a tab, as those may be waiting for it."""
        access, old, self._current = self._client.access, self._current, None  # Its storage has the old session.
        if old and not old.busy_tabs:
            await old.close()
        try:
            context = await self._context(await self._chromium.running(), first.url)
            await context.admit(first)
            async with await context.context.new_page() as page:
                traffic = SignInTraffic(access, self._relay, login.password)
                await traffic.watch(page)
                await traffic.expect(first, None)
                await context.cookies.to_browser(traffic.session)
                async with asyncio.timeout(_SIGN_IN_SECONDS):
                    outcome = await BrowserSignIn(page, traffic, access, self._options).run(login)
                await context.cookies.from_browser(traffic.session)
                return outcome
        except Error as error:
            raise PageError(f"the browser failed on it: {first_line(error)}") from None
        except TimeoutError:
            raise PageError(f"timed out: it took the browser more than {_SIGN_IN_SECONDS} s") from None

    async def close(self) -> None:
        if self._current:
            await self._current.close()

    @asynccontextmanager
    async def _used(self, context: _Context) -> AsyncIterator[_Context]:
        context.busy_tabs += 1
        try:
            yield context
        finally:
            context.busy_tabs -= 1
            if context is not self._current and not context.busy_tabs:
                await context.close()

    async def _render(self, context: _Context, reply: Reply, may_frame: Permission) -> Rendering:
        tab = context.idle.pop() if context.idle else await self._new_tab(context.context)
        is_reusable = False
        try:
            await context.admit(reply)
            await context.cookies.to_browser(tab.traffic.session)
            rendering = await tab.render(reply, may_frame)
            await context.cookies.from_browser(tab.traffic.session, reply.url)
            is_reusable = tab.uses < _USES_OF_A_TAB
            return rendering
        finally:
            if is_reusable:
                context.idle.append(tab)
            else:
                await tab.close()

    async def _new_tab(self, context: BrowserContext) -> Tab:
        page = await context.new_page()
        traffic = Traffic(self._client.access, self._relay, self._endless, blocked=_unneeded(self._options))
        await traffic.watch(page)
        return Tab(page, traffic, self._options, is_signed_in=self._client.access.is_signed_in)

    async def _context(self, browser: Browser, url: str) -> _Context:
        async with self._opening:
            if self._current is None or self._current.browser is not browser:
                credentials = self._client.access
                width, height = self._options.viewport or _USUAL_VIEWPORT
                context = await browser.new_context(
                    user_agent=self._options.user_agent,
                    proxy=await self._route(url),
                    viewport={"width": width, "height": height},
                    is_mobile=self._options.is_mobile,
                    has_touch=self._options.is_mobile,
                    ignore_https_errors=not self._options.checks_certificates,
                    accept_downloads=False,
                    service_workers="block",
                    reduced_motion="reduce",
                )
                await context.add_init_script(script(credentials, self._options.tokens))
                self._current = _Context(browser, context, SharedCookies(self._client.jar, credentials))
            return self._current

    async def _route(self, url: str) -> ProxySettings:
        if self._guard_proxy:  # Unless told so, Chromium reaches loopback past any proxy.
            return {"server": await self._guard_proxy.url(), "bypass": "<-loopback>"}
        proxies, address = self._client.proxies, self._client.proxy_for(url)
        bypass = ",".join(proxies.bypass_rules())
        if address is None and bypass:  # The page's own host is exempt, but those that it loads from may not be.
            with suppress(PageError):
                address = proxies.for_scheme("https") or proxies.for_scheme("http")
        if address is None:
            return {"server": "http://nowhere.invalid", "bypass": "*,localhost,127.0.0.1,[::1]"}
        proxy = URL(address)
        return {"server": str(proxy.origin()), "username": proxy.user, "password": proxy.password, "bypass": bypass}


def _unneeded(options: RunOptions) -> tuple[str, ...]:
    if options.takes_screenshots:
        return ("Media",)
    # Lazy pages often measure their images to know where the reader is.
    return ("Media", "Font") if options.scroll or options.actions else NEVER_READ


async def _is_alive(browser: Browser) -> bool:
    await asyncio.sleep(0.2)  # The news of a crash comes just after the errors that it causes.
    return browser.is_connected()
