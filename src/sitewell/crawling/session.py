"""One crawl's way to its sites: its connections, cookies, robots.txt rules and browser context."""

from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager

from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.policy.robots import Robots
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.resources import Resources
from sitewell.extraction.pool import Pool
from sitewell.extraction.settings import EXTRACTOR_VERSION
from sitewell.options import RunOptions


class Session:
    def __init__(self, options: RunOptions, resources: Resources) -> None:
        self.options = options
        self.fetcher = Fetcher(options, resources)
        self.robots = Robots(self.fetcher)
        self._recipes = {each: options.recipe(with_secrets=each) for each in (True, False)}
        self.restored_recipe = restored_recipe(options)

    def scope(self, roots: Iterable[str]) -> Scope:
        return Scope(self.options, roots, is_signed_in=self.fetcher.access.is_signed_in)

    def is_signed_in_at(self, url: str) -> bool:
        return self.fetcher.access.is_signed_in and self.fetcher.access.covers(url)

    def recipe(self, url: str) -> str:
        """The same for any two sources that read this page alike."""
        return self._recipes[self.fetcher.access.covers(url)]

    def cache_recipe(self, url: str) -> str:
        """The same for any two runs that would make the same content of this page."""
        return f"{EXTRACTOR_VERSION} {self.recipe(url)}"

    async def aclose(self) -> None:
        await self.fetcher.close()


def restored_recipe(options: RunOptions, extractor: int = EXTRACTOR_VERSION) -> str:
    """For a page that was read back from a folder's files, which say nothing of the secrets."""
    return f"{extractor} restored {options.recipe(with_secrets=False)}"


@asynccontextmanager
async def lone_session(options: RunOptions, pool: Pool | None = None) -> AsyncIterator[Session]:
    """For a process that runs no other crawl."""
    async with Resources(pool=pool) as resources, aclosing(Session(options, resources)) as session:
        yield session
