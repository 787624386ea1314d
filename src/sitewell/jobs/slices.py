"""A few seconds of one crawl. It then goes to the back of the queue, so that no crawl starves another."""

import asyncio
import time
from contextlib import aclosing
from functools import partial
from typing import NamedTuple

from sitewell.crawling.crawler import Crawler
from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.robots import Robots
from sitewell.jobs.engine import Engine
from sitewell.service import endings, source_progress
from sitewell.service.orders import Order
from sitewell.service.service import Service
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Status
from sitewell.store.server.records import Job, Stage, Task

_SLICE_SECONDS = 5
_WATCH_SECONDS = 0.5
_IDLE_SECONDS = 120


class _Session(NamedTuple):
    """Worth keeping for a crawl's next slice: connections, cookies, robots.txt and the browser's context."""

    fetcher: Fetcher
    robots: Robots
    idle_since: float = 0


class Slices:
    def __init__(self, service: Service, engine: Engine) -> None:
        self._service, self._store, self._engine = service, service.store, engine
        self._idle: dict[str, _Session] = {}

    def run(self, task: Task) -> float | None:
        """Gives the time of the next slice, if the crawl needs one."""
        service, store = self._service, self._store
        if (job := store.jobs.one(id=task.subject, stage=Stage.OPEN)) is None:
            return None
        base = store.base(job.knowledge_base_id, partial(store.tasks.fence, task))
        with base.transaction():
            crawl = base.crawl(job.crawl_id)
            assert crawl is not None
            if job.alive_at is None:
                crawl.started_at = time.time()  # Its wait in the queue does not count against a time limit.
                base.save_crawl(crawl)
            store.jobs.change(job, alive_at=service.clock())
        if crawl.status == Status.RUNNING:
            self._engine.run(self._crawl(task, job, base, crawl, Order.load(service.vault.open(job.sealed))))
        if crawl.status == Status.RUNNING:
            endings.announce(service, job)
            return service.clock()
        endings.conclude(service, job)
        return None

    async def close_idle(self, seconds: float = _IDLE_SECONDS) -> None:
        stale = [job_id for job_id, each in self._idle.items() if time.monotonic() - each.idle_since >= seconds]
        for session in [self._idle.pop(job_id) for job_id in stale]:
            await session.fetcher.close()

    async def _crawl(self, task: Task, job: Job, base: KnowledgeBase, crawl: Crawl, order: Order) -> None:
        if (session := self._idle.pop(job.id, None)) is None:
            fetcher = Fetcher(order.start_urls, order.options, self._engine.equipment)
            session = _Session(fetcher, Robots(fetcher))
        crawler = Crawler(base, crawl, session.fetcher, session.robots, order.plan)
        work, goes_on = asyncio.create_task(self._commit_all(crawler, job)), False
        ends_at, requested = time.monotonic() + _SLICE_SECONDS, -1
        try:
            while not (await asyncio.wait([work], timeout=_WATCH_SECONDS))[0]:
                self._store.tasks.fence(task)  # A cancelled crawl stops even while it has nothing to commit.
                if time.monotonic() > ends_at or self._engine.is_stopping.is_set():
                    crawler.wind_down()
                if requested != (requested := crawl.requested):
                    endings.ask_for_deliveries(self._service, job)
                    if job.source_id:
                        source_progress.note(self._service, base, crawl)
            work.result()
            goes_on = crawl.status == Status.RUNNING and job.id not in self._idle
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            if goes_on:
                self._idle[job.id] = session._replace(idle_since=time.monotonic())
            else:
                await session.fetcher.close()

    async def _commit_all(self, crawler: Crawler, job: Job) -> None:
        async with aclosing(crawler.commits()) as commits:
            async for _ in commits:
                self._service.bell.ring(job.id)
