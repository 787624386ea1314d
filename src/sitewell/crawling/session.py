"""One crawl's way to its sites: its connections, cookies, robots.txt rules and browser context."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.policy.robots import Robots
from sitewell.crawling.resources import Resources
from sitewell.extraction.pool import Pool
from sitewell.options import RunOptions


class Session:
    def __init__(self, options: RunOptions, resources: Resources) -> None:
        self.options = options
        self.fetcher = Fetcher(options, resources)
        self.robots = Robots(self.fetcher)

    async def aclose(self) -> None:
        await self.fetcher.close()


@asynccontextmanager
async def lone_session(options: RunOptions, pool: Pool | None = None) -> AsyncIterator[Session]:
    """For a process that runs no other crawl."""
    async with Resources(pool=pool) as resources, aclosing(Session(options, resources)) as session:
        yield session
