"""One page in one tab: load it, wait until it is ready, act on it, and read it."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Frame, Page
from playwright.async_api import TimeoutError as BrowserTimeoutError

from sitewell import limits, urls
from sitewell.errors import PageError
from sitewell.fetch.browser.script import HANDLE
from sitewell.fetch.browser.traffic import Traffic
from sitewell.fetch.reply import Permission, Rendering, Reply
from sitewell.options import CrawlOptions

_ROUND_PATIENCE = 5  # Seconds, for what one round of clicks or scrolling set off.


class Tab:
    def __init__(self, page: Page, traffic: Traffic, options: CrawlOptions) -> None:
        self.page = page
        self.uses = 0
        self._traffic, self._options = traffic, options

    async def render(self, reply: Reply, may_frame: Permission) -> Rendering:
        self.uses += 1
        options, traffic = self._options, self._traffic
        await self._load(reply, may_frame)
        lack = await self._settle(options.implicit_timeout, is_first=True)
        if traffic.departures and lack:
            return await self._capture(reply, traffic.departures[-1])
        if options.wait_for:
            await self._wait_for(options.wait_for)
        if options.sleep:
            await asyncio.sleep(options.sleep)
        departure = traffic.departures[-1] if traffic.departures else None
        if options.scroll:
            await self._repeat("scroll", options.scroll)
        if options.click:
            await self._repeat("press", ", ".join(options.click))
        if lack == "spinner" and (await self._call("quiet", 0))["lack"] == "spinner":
            raise PageError(f"it still showed only a loading message{f' ({traffic.outage})' if traffic.outage else ''}")
        await self._write_in_frames(self.page.main_frame)
        return await self._capture(reply, departure)

    async def _capture(self, reply: Reply, departure: str | None) -> Rendering:
        found, traffic = await self._call("capture"), self._traffic
        if len(found["html"]) > limits.PAGE_BYTES:
            raise PageError(f"rendered, it is larger than the limit of {limits.PAGE_BYTES // limits.MB} MB")
        links = tuple(urls.page_address(url) for url in (*found["links"], *traffic.departures) if urls.is_web(url))
        url = urls.page_address(found["url"]) if urls.is_web(found["url"]) else reply.url
        return Rendering(found["html"], url, links, departure and urls.page_address(departure), traffic.outage)

    async def _load(self, reply: Reply, may_frame: Permission) -> None:
        if "#" in reply.url and self.page.url.partition("#")[0] == reply.url.partition("#")[0]:
            await self.page.goto("about:blank")  # Or only the route would change, on top of the last one's state.
        self._traffic.expect(reply, may_frame)
        milliseconds = self._options.page_load_timeout
        try:
            await self.page.goto(reply.url, wait_until="commit", timeout=milliseconds)
            async with asyncio.timeout(milliseconds / 1000):
                # A script that leaves stops the loading, and no event tells of that.
                await self.page.evaluate(f"{HANDLE}.parsed()")
        except (BrowserTimeoutError, TimeoutError):
            raise PageError(f"timed out: the page did not load within {milliseconds} ms") from None

    async def _settle(self, patience: float, *, is_first: bool = False) -> str | None:
        """Waits for the document and its requests to go quiet together. Says what the page still lacks."""
        traffic, started = self._traffic, time.monotonic()
        while True:
            requests, was_idle = traffic.requests, traffic.idle.is_set()
            state = await self._call("quiet", max(started + patience - time.monotonic(), 0) * 1000)
            lack: str | None = state["lack"] if is_first else None
            is_quiet = was_idle and requests == traffic.requests
            if (is_first and traffic.departures) or (is_quiet and not (lack and state["mayChange"])):
                return lack
            # An empty page with a request on its way is worth the longer wait.
            longest = max(patience, self._options.script_timeout / 1000) if lack and not is_quiet else patience
            if (left := started + longest - time.monotonic()) <= 0:
                traffic.give_up()
                return lack
            if time.monotonic() > started + patience:
                await asyncio.sleep(0.1)
            with suppress(TimeoutError):
                await asyncio.wait_for(traffic.idle.wait(), min(left, 1))

    async def _wait_for(self, selector: str) -> None:
        seconds = self._options.implicit_timeout
        try:
            await self.page.wait_for_selector(f"css={selector}", state="attached", timeout=max(seconds * 1000, 1))
        except BrowserTimeoutError:
            raise PageError(f"timed out: nothing matched {selector} within {seconds:g} s") from None
        await self._settle(_ROUND_PATIENCE)

    async def _repeat(self, action: str, argument: str) -> None:
        end = time.monotonic() + limits.ACTION_SECONDS
        for _ in range(limits.ACTION_ROUNDS):
            if time.monotonic() > end or not await self._call(action, argument):
                return
            await self._settle(_ROUND_PATIENCE)

    async def _write_in_frames(self, parent: Frame) -> None:
        for frame in parent.child_frames[: limits.FRAMES]:
            # A frame can vanish, or be one that was refused; the page around it is still good.
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(self._options.script_timeout / 1000):
                    element = await frame.frame_element()
                    is_wanted = self._options.iframes or await element.evaluate(f"each => {HANDLE}.isNeeded(each)")
                    if is_wanted and frame.url.startswith(("http", "about:")):
                        await frame.evaluate(f"{HANDLE}.quiet({_ROUND_PATIENCE * 1000})")
                        await self._write_in_frames(frame)
                        captured = await frame.evaluate(f"{HANDLE}.captureAsFrame()")
                        await element.evaluate(f"(each, captured) => {HANDLE}.writeIn(each, captured)", captured)

    async def _call(self, name: str, argument: object = None) -> Any:
        waits = argument / 1000 if name == "quiet" and isinstance(argument, float) else 0
        try:
            async with asyncio.timeout(self._options.script_timeout / 1000 + waits):
                return await self.page.evaluate(f"argument => {HANDLE}.{name}(argument)", argument)
        except TimeoutError:
            raise PageError(f"timed out: its scripts ran for more than {self._options.script_timeout} ms") from None
