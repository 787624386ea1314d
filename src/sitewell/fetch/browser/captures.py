"""The screenshots and snapshots that are taken of one page."""

from base64 import b64encode
from typing import Any

from playwright.async_api import Page

from sitewell import limits
from sitewell.errors import PageError
from sitewell.fetch.browser.script import HANDLE
from sitewell.options import Screenshot

_PICTURES_MILLISECONDS = 5_000


class Captures:
    """`kept` is stored with the page: `screenshot`, and `action_screenshots` and `action_pages` in their order."""

    def __init__(self, page: Page, timeout_milliseconds: int) -> None:
        self.kept: dict[str, Any] = {}
        self._page, self._timeout = page, timeout_milliseconds
        self._bytes = 0

    async def take_last(self, wanted: Screenshot) -> None:
        self.kept["screenshot"] = await self._screenshot(wanted)

    async def take(self, wanted: Screenshot) -> None:
        self.kept.setdefault("action_screenshots", []).append(await self._screenshot(wanted))

    def add_page(self, url: str, html: str) -> None:
        self._count(len(html))
        self.kept.setdefault("action_pages", []).append({"url": url, "html": html})

    async def _screenshot(self, wanted: Screenshot) -> str:
        """In base64."""
        page, usual = self._page, self._page.viewport_size
        assert usual is not None
        width, height = wanted.viewport or (usual["width"], usual["height"])
        await page.set_viewport_size({"width": width, "height": height})
        await page.evaluate(f"{HANDLE}.pictures({_PICTURES_MILLISECONDS})")
        if wanted.full_page:
            height = min(limits.SCREENSHOT_HEIGHT, limits.SCREENSHOT_PIXELS // width)
        image = await page.screenshot(
            type="jpeg" if wanted.quality else "png",
            quality=wanted.quality,
            full_page=wanted.full_page,
            clip={"x": 0, "y": 0, "width": width, "height": height},  # Cut to the page, where that is shorter.
            animations="disabled",
            timeout=self._timeout,
        )
        await page.set_viewport_size(usual)
        self._count(len(image))
        return b64encode(image).decode()

    def _count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > limits.CAPTURE_BYTES:
            raise PageError(
                f"its screenshots and snapshots are larger than the limit of {limits.CAPTURE_BYTES // limits.MB} MB"
            )
