"""Does a request's actions on a page, one after another, as a person would."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from playwright.async_api import Error, Locator, Page
from playwright.async_api import TimeoutError as BrowserTimeoutError

from sitewell import limits
from sitewell.errors import PageError
from sitewell.fetch.browser.captures import Captures
from sitewell.fetch.browser.chromium import first_line
from sitewell.fetch.browser.script import HANDLE
from sitewell.fetch.browser.traffic import Traffic
from sitewell.options import Action

_MOST_CLICKS = 200
_KEY_NAMES = "Enter Tab Escape Space Backspace Delete Home End PageUp PageDown ArrowUp ArrowDown ArrowLeft ArrowRight"
_KEYS = {name.lower(): name for name in f"{_KEY_NAMES} Shift Control Alt Meta".split()}
_MOST_DOCUMENTS = 5  # That one action may lead through.


class Steps:
    def __init__(
        self, page: Page, traffic: Traffic, captures: Captures, settle: Callable[[], Awaitable[object]], patience: float
    ) -> None:
        """`patience` is the seconds that an element may take to appear."""
        self._page, self._traffic, self._captures = page, traffic, captures
        self._settle, self._patience = settle, patience

    async def run(self, actions: Sequence[Action]) -> None:
        self._traffic.may_leave = True  # Until the tab's next page.
        ends_at = asyncio.get_running_loop().time() + limits.ALL_ACTIONS_SECONDS
        for number, action in enumerate(actions, 1):
            name = f"action {number} ({action.kind})"
            try:
                async with asyncio.timeout_at(ends_at):
                    await self._do(action)
                    await self._come_to_rest()
            except TimeoutError:
                raise PageError(f"{name}: the actions took more than {limits.ALL_ACTIONS_SECONDS} s") from None
            except BrowserTimeoutError as error:
                missing = f"nothing usable matched {action.selector} within {self._patience:g} s"
                raise PageError(f"{name}: {missing if action.selector else first_line(error)}") from None
            except Error as error:
                if self._page.is_closed():
                    raise
                raise PageError(f"{name}: {first_line(error)}") from None
            if self._traffic.dead_end:
                raise PageError(f"{name}: {self._traffic.dead_end}")

    async def _do(self, action: Action) -> None:
        page, milliseconds = self._page, max(self._patience * 1000, 1)
        if action.kind in ("click", "press"):
            await page.evaluate(f"{HANDLE}.stayInThisTab()")
        match action.kind:
            case "wait" if action.selector:
                await self._matches(action).first.wait_for(state="attached", timeout=milliseconds)
            case "wait":
                await asyncio.sleep(action.seconds)
            case "click" if action.every:
                for element in (await self._matches(action).filter(visible=True).element_handles())[:_MOST_CLICKS]:
                    await element.dispatch_event("click")
            case "click":
                await self._matches(action).filter(visible=True).first.click(timeout=milliseconds)
            case "write":
                if action.selector:
                    await self._matches(action).filter(visible=True).first.focus(timeout=milliseconds)
                await page.keyboard.type(action.text)
            case "press":
                await page.keyboard.press(_as_playwright_spells(action.text))
            case "scroll":
                panel = self._matches(action).first if action.selector else page.locator(":root")
                scroll = f"(panel, screens) => {HANDLE}.scrollScreens(panel, screens)"
                await panel.evaluate(scroll, action.screens, timeout=milliseconds)
            case "screenshot":
                await self._captures.take(action.screenshot)
            case "snapshot":
                found = await page.evaluate(f"{HANDLE}.now()")
                self._captures.add_page(found["url"], found["html"])

    def _matches(self, action: Action) -> Locator:
        return self._page.locator(f"css={action.selector}")

    async def _come_to_rest(self) -> None:
        """A wait in the page breaks off when the page goes to another."""
        for tries_left in reversed(range(_MOST_DOCUMENTS)):
            try:
                if not self._traffic.dead_end:
                    await self._page.evaluate(f"{HANDLE}.parsed()")
                    await self._settle()
                return
            except Error:
                if not tries_left:
                    raise


def _as_playwright_spells(keys: str) -> str:
    return "+".join(_KEYS.get(key.strip().lower(), key) for key in keys.split("+"))
