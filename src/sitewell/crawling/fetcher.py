"""Requests with manners: in turn, not too many at once, and again after a transient failure."""

import asyncio
import random
from collections.abc import Mapping
from typing import TYPE_CHECKING

from sitewell import limits, urls
from sitewell.crawling.policy.pacing import Pacer
from sitewell.crawling.resources import Resources
from sitewell.errors import PageError
from sitewell.fetch.http import HttpClient
from sitewell.fetch.reply import Permission, Rendering, Reply, TransientError, Validators
from sitewell.media import Kind
from sitewell.options import RunOptions

if TYPE_CHECKING:
    from sitewell.fetch.browser.renderer import Renderer

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30


class RedirectError(PageError):
    def __init__(self) -> None:
        super().__init__(f"too many redirects: a loop, or more than {limits.REDIRECTS}")


class Fetcher:
    def __init__(self, options: RunOptions, resources: Resources) -> None:
        self.options, self.resources = options, resources
        self._renderer: Renderer | None = None
        self._client = HttpClient(options, resources.guard)
        self.jar, self.access = self._client.jar, self._client.access
        self._room = asyncio.Semaphore(options.concurrency)
        self._pacers: dict[str, Pacer] = {}

    async def close(self) -> None:
        await self._client.close()
        if self._renderer:
            await self._renderer.close()

    async def render(self, reply: Reply, may_frame: Permission) -> Rendering:
        if self._renderer is None:
            from sitewell.fetch.browser.renderer import Renderer  # Most crawls never pay for importing Playwright.

            self._renderer = Renderer(self.resources.chromium, self._client, self.resources.guard_proxy)
        return await self._renderer.render(reply, may_frame)

    def pacer(self, url: str) -> Pacer:
        site = urls.split(url).site
        if site not in self._pacers:
            self._pacers[site] = Pacer(site, self.options.delay, self.resources.shared_turns)
        return self._pacers[site]

    async def get(
        self, url: str, sizes: Mapping[Kind, int], validators: Validators | None = None, *, truncate: bool = False
    ) -> Reply:
        """The last try's reply, whatever its status."""
        pacer, tries = self.pacer(url), 0
        while True:
            is_last = tries == self.options.retries
            backoff = min(_FIRST_BACKOFF * 2**tries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
            try:
                async with self._room:
                    await pacer.wait_for_turn()
                    reply = await self._client.get(url, sizes, validators, truncate=truncate)
            except TransientError:
                pacer.note_trouble()
                if is_last:
                    raise
            else:
                if not reply.is_transient_failure:
                    pacer.note_answer(reply.seconds)
                    return reply
                _back_off(pacer, reply, backoff)
                if is_last:
                    return reply
            tries += 1
            await asyncio.sleep(backoff)

    async def get_file(
        self, url: str, most_bytes: int, validators: Validators | None = None, *, truncate: bool = False
    ) -> Reply:
        """Anything that is not a page: of any kind, and wherever it redirects to."""
        for _ in range(limits.REDIRECTS + 1):
            reply = await self.get(url, dict.fromkeys(Kind, most_bytes), validators, truncate=truncate)
            if reply.location is None:
                return reply
            url = reply.location
        raise RedirectError


def _back_off(pacer: Pacer, reply: Reply, backoff: float) -> None:
    pacer.note_trouble()
    if reply.retry_after is None:
        if reply.status == 429:
            pacer.pause(backoff)
    elif reply.retry_after <= limits.RETRY_AFTER_SECONDS:
        pacer.pause(reply.retry_after)
    else:
        asked = f"the site asks for a wait of {reply.retry_after:.0f} s, over the limit of {limits.RETRY_AFTER_SECONDS}"
        raise PageError(f"{reply.error()}: {asked}", reply.status)
