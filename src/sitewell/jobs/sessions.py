"""What a process keeps of a crawl between its slices: connections, cookies, robots.txt and the browser's context."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.policy.robots import Robots
from sitewell.crawling.resources import Resources
from sitewell.fetch.access import jar
from sitewell.service.crawls.requests import CrawlRequest

_IDLE_SECONDS = 60


@dataclass
class Session:
    fetcher: Fetcher
    robots: Robots
    users: int = 0
    idle_since: float = 0
    is_wanted_again: bool = False


class Sessions:
    def __init__(self, resources: Resources, concurrency: int) -> None:
        self._resources, self._concurrency = resources, concurrency
        self._open: dict[str, Session] = {}

    @asynccontextmanager
    async def of(self, job_id: str, request: CrawlRequest) -> AsyncIterator[Session]:
        if (session := self._open.get(job_id)) is None:
            mine = {} if request.plan.has_own_concurrency else {"concurrency": self._concurrency}
            fetcher = Fetcher(request.start_urls, request.options.model_copy(update=mine), self._resources)
            session = self._open[job_id] = Session(fetcher, Robots(fetcher))
        if not session.users:  # The last slice may have run in another process.
            jar.load(session.fetcher.jar, request.jar)
        session.users, session.is_wanted_again = session.users + 1, False
        try:
            yield session
        finally:
            session.users, session.idle_since = session.users - 1, time.monotonic()
            if not (session.users or session.is_wanted_again):
                await self._open.pop(job_id).fetcher.close()

    async def close_idle(self, seconds: float = _IDLE_SECONDS) -> None:
        since = time.monotonic() - seconds
        stale = [job_id for job_id, each in self._open.items() if not each.users and each.idle_since <= since]
        for session in [self._open.pop(job_id) for job_id in stale]:
            await session.fetcher.close()
