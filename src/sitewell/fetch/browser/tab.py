"""One page in one tab: load it, wait until it is ready, act on it, and read it."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from playwright.async_api import Error, Frame, Page
from playwright.async_api import TimeoutError as BrowserTimeoutError

from sitewell import limits, urls
from sitewell.actions import acts, button_acts, label_acts
from sitewell.errors import ErrorCode, PageError
from sitewell.fetch.browser.captures import Captures
from sitewell.fetch.browser.script import HANDLE
from sitewell.fetch.browser.steps import Steps
from sitewell.fetch.browser.traffic import Traffic
from sitewell.fetch.reply import Permission, Rendering, Reply
from sitewell.options import RunOptions, Screenshot

_ROUND_PATIENCE = 5  # Seconds, for what one round of clicks or scrolling set off.
_CLOSING_SECONDS = 1
_CLOSING_TRIES = 3
_MOST_LOADS = 3  # Each can find further hosts whose certificates Chromium does not trust.


class Tab:
    def __init__(self, page: Page, traffic: Traffic, options: RunOptions, *, is_signed_in: bool) -> None:
        self.page = page
        self.uses = 0
        self._is_signed_in = is_signed_in
        self.traffic, self._options = traffic, options

    async def render(self, reply: Reply, may_frame: Permission) -> Rendering:
        self.uses += 1
        options, traffic = self._options, self.traffic
        for _ in range(_MOST_LOADS):
            await self._load(reply, may_frame)
            lack = await self._settle(options.implicit_timeout, is_first=True)
            if not traffic.needs_relay:
                break
        if traffic.departures and lack:
            return await self._capture(reply, traffic.departures[-1])
        if options.wait_for:
            await self._wait_for(options.wait_for)
        if options.sleep:
            await asyncio.sleep(options.sleep)
        departure = traffic.departures[-1] if traffic.departures else None
        if options.scroll:
            await self._repeat(lambda: self._call("scroll", options.scroll))
        if options.click:
            await self._repeat(lambda: self._press(", ".join(options.click)))
        captures = Captures(self.page, options.script_timeout)
        if options.actions:
            settle = partial(self._settle, _ROUND_PATIENCE)
            await Steps(self.page, traffic, captures, settle, options.implicit_timeout).run(options.actions)
        if lack == "spinner" and (await self._call("quiet", 0))["lack"] == "spinner":
            cause, status = (f" ({traffic.failed[-1]})", traffic.failed[-1].status) if traffic.failed else ("", None)
            raise PageError(f"it still showed only a loading message{cause}", status, ErrorCode.SCRIPT_ERROR)
        if options.screenshot:
            await self._take_screenshot(captures)
        await self._write_in_frames(self.page.main_frame)
        return (await self._capture(reply, departure))._replace(captures=captures.kept)

    async def close(self) -> None:
        """Chromium forgets an order to close that comes while the tab is changing to another page."""
        for tries in range(_CLOSING_TRIES):
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    if tries:  # Playwright gives the order only once.
                        await self.traffic.session.send("Page.close")
                    await self.page.close()
            if self.page.is_closed():
                return

    async def _take_screenshot(self, captures: Captures) -> None:
        options = self._options
        wanted = Screenshot(full_page=options.screenshot == "full", quality=options.screenshot_quality)
        try:
            async with asyncio.timeout(_ROUND_PATIENCE + options.script_timeout / 1000):
                await captures.take_last(wanted)
        except (BrowserTimeoutError, TimeoutError):
            raise PageError(f"timed out: its screenshot took more than {options.script_timeout} ms") from None

    async def _capture(self, reply: Reply, departure: str | None) -> Rendering:
        found, traffic = await self._call("capture"), self.traffic
        if len(found["html"]) > limits.PAGE_BYTES:
            raise PageError(f"rendered, it is larger than the limit of {limits.PAGE_BYTES // limits.MB} MB")
        links = tuple(urls.page_address(url) for url in (*found["links"], *traffic.departures) if urls.is_web(url))
        url = urls.page_address(found["url"]) if urls.is_web(found["url"]) else reply.url
        redirect = departure and urls.page_address(departure)
        return Rendering(found["html"], url, links, redirect, tuple(traffic.failed), traffic.has_data)

    async def _load(self, reply: Reply, may_frame: Permission) -> None:
        if "#" in reply.url and self.page.url.partition("#")[0] == reply.url.partition("#")[0]:
            await self.page.goto("about:blank")  # Or only the route would change, on top of the last one's state.
        await self.traffic.expect(reply, may_frame)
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
        traffic, started = self.traffic, time.monotonic()
        while True:
            requests, was_idle = traffic.requests, traffic.idle.is_set()
            state = await self._call("quiet", max(started + patience - time.monotonic(), 0) * 1000)
            lack: str | None = state["lack"] if is_first else None
            is_quiet = was_idle and requests == traffic.requests
            if (is_first and (traffic.departures or traffic.needs_relay)) or (
                is_quiet and not (lack and state["mayChange"])
            ):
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

    async def _press(self, selector: str) -> Any:
        harmless = None
        if self._is_signed_in:
            harmless = [each for each in await self._call("targets", selector) if not _target_acts(*json.loads(each))]
        return await self._call("press", {"selector": selector, "harmless": harmless})

    async def _repeat(self, action: Callable[[], Awaitable[Any]]) -> None:
        end = time.monotonic() + limits.ACTION_SECONDS
        for _ in range(limits.ACTION_ROUNDS):
            if time.monotonic() > end or not await action():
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


def _target_acts(labels: list[str], url: str, method: str, only_unfolds: bool) -> bool:
    if method.lower() not in ("", "get"):
        return True
    if urls.is_web(url):
        return acts(url) or any(label_acts(label, url) for label in labels)
    return not only_unfolds and any(map(button_acts, labels))
