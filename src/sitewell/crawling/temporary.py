"""A crawl that nobody will resume, in a store that goes with it."""

import tempfile
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path

from sitewell.crawling import runs
from sitewell.crawling.crawler import Crawler
from sitewell.crawling.session import lone_session
from sitewell.options import RunOptions
from sitewell.store.database import Database
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Event

_EVENT_BATCH = 50


class TemporaryCrawl:
    def __init__(self, base: KnowledgeBase, start_urls: list[str], options: RunOptions) -> None:
        self.base = base
        self.crawl = runs.begin(base, start_urls, options)
        self._options = options

    async def events(self) -> AsyncGenerator[list[Event], None]:
        """Runs the crawl, no further ahead of the reader than the requests in flight."""
        seq = 0
        async with (
            lone_session(self._options) as session,
            aclosing(Crawler(self.base, self.crawl, session).commits()) as commits,
        ):
            async for _ in commits:
                while events := self.base.events.of_crawl(self.crawl.id, seq, _EVENT_BATCH):
                    seq = events[-1].seq
                    yield events


@contextmanager
def temporary_crawl(start_urls: list[str], options: RunOptions) -> Iterator[TemporaryCrawl]:
    with tempfile.TemporaryDirectory(prefix="sitewell-") as folder, Database(Path(folder, "crawl.db")) as database:
        yield TemporaryCrawl(KnowledgeBase.sole(database), start_urls, options)
