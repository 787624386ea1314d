"""What the crawls of one event loop share."""

from typing import Self

from sitewell.extraction.pool import Pool
from sitewell.fetch.browser.chromium import Chromium


class Equipment:
    """Neither the workers nor the browser start before they are needed."""

    def __init__(self) -> None:
        self.pool = Pool()
        self.chromium = Chromium()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.pool.close()
        finally:
            await self.chromium.close()
