"""What the crawls of one event loop share."""

from typing import Self

from sitewell.crawling.policy.pacing import SharedTurns
from sitewell.extraction.pool import Pool
from sitewell.fetch.browser.chromium import Chromium
from sitewell.fetch.guard.addresses import Guard
from sitewell.fetch.guard.proxy import GuardProxy


class Resources:
    """Neither the workers nor the browser start before they are needed."""

    def __init__(
        self, guard: Guard | None = None, shared_turns: SharedTurns | None = None, pool: Pool | None = None
    ) -> None:
        self.pool = pool or Pool()
        self.chromium = Chromium()
        self.crawlers: set[object] = set()  # Those at work.
        self.guard, self.shared_turns = guard, shared_turns
        self.guard_proxy = GuardProxy(guard) if guard else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self.guard_proxy:
            self.guard_proxy.close()
        try:
            await self.pool.close()
        finally:
            await self.chromium.close()
