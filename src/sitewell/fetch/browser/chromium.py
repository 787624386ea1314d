"""The one Chromium process: started when a page first needs it, and again if it has crashed."""

import asyncio
import os
import re
import shutil
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from sitewell.errors import ErrorCode, PageError

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

# Under pipx or `uv tool`, the `python` on PATH has no Playwright.
_PYTHON = f'"{sys.executable}"' if " " in sys.executable else sys.executable
_APPARMOR = "on Ubuntu 23.10 and later, AppArmor denies Playwright's own Chromium a sandbox, so use Chrome or the snap"
INSTALL = (
    f"install Chromium or Chrome (on Debian: apt install chromium), or run: {_PYTHON} -m playwright install chromium"
    f" ({_APPARMOR})"
)

_MOST_TABS = 8
_NAMES = (
    "chromium-headless-shell",  # The same engine with no windows around it, so it takes less time and memory.
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_FEATURES = (
    "EnablePortBoundCookies",  # Or the user's cookies would go to every port of the host.
    # A tab keeps its view and its frame from page to page, and holds on to no page that it has left.
    # Both are turned off by their settings, since --disable-features would replace Playwright's own list.
    "RenderDocument:level/crashed-frame",
    "BackForwardCacheMemoryControls:memory_threshold_for_back_forward_cache_in_mb/999999999",
)
_FLAGS = (
    # Each crawl's context has its own route, so only Chromium's calls home meet this proxy, which is nowhere.
    "--proxy-server=http://nowhere.invalid",
    "--host-resolver-rules=MAP *.invalid ~NOTFOUND",
    # The headless shell knows only the first of these, and the whole browser only the second.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    f"--enable-features={','.join(_FEATURES)}",
    "--disable-quic",
    "--disable-gpu",
    "--block-new-web-contents",
    "--js-flags=--max-old-space-size=1024 --optimize-for-size",
)


class Chromium:
    def __init__(self) -> None:
        self.room = asyncio.Semaphore(_MOST_TABS)
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None

    async def running(self) -> "Browser":
        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                self._browser = await self._launch()
            return self._browser

    async def close(self) -> None:
        if self._playwright:
            from playwright.async_api import Error

            with suppress(Error):
                if self._browser:
                    await self._browser.close()
            await self._playwright.stop()

    async def _launch(self) -> "Browser":
        from playwright.async_api import Error, async_playwright

        self._playwright = self._playwright or await async_playwright().start()
        program = _installed() or _required(self._playwright.chromium.executable_path)
        try:
            return await self._playwright.chromium.launch(
                executable_path=program,
                args=_FLAGS,
                chromium_sandbox=sys.platform == "win32" or os.geteuid() != 0,  # Chromium refuses root a sandbox.
                handle_sigint=False,
                handle_sigterm=False,
            )
        except Error as error:
            cause = re.search(r"(?im)^.*(sandbox|error while loading).*$", error.message.partition("<launching>")[0])
            why = cause[0] if cause else first_line(error)
            if "has been closed" in why:
                why = "it ended at once; SITEWELL_BROWSER can name another Chromium or Chrome"
            elif "sandbox" in why.lower():
                why += f"; {_APPARMOR}"
            raise _missing(f"the browser {program} could not start: {why}") from None


def first_line(error: Exception) -> str:
    return re.sub(r"^\w+\.\w+: (Error: )?", "", str(error).partition("\n")[0])


def _missing(message: str) -> PageError:
    return PageError(message, code=ErrorCode.NEEDS_BROWSER)


def _installed() -> str | None:
    if not (chosen := os.environ.get("SITEWELL_BROWSER", "").strip()):
        return next(filter(None, map(shutil.which, _NAMES)), None)
    if found := shutil.which(chosen):
        return found
    raise _missing(f"it needs a browser, but SITEWELL_BROWSER names {chosen}, which is no program; {INSTALL}")


def _required(path: str) -> str:
    if shutil.which(path):
        return path
    raise _missing(f"it needs a browser; {INSTALL}")
