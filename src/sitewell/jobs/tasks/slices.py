"""A few seconds of one crawl. It then goes to the back of the queue, so that no crawl starves another."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from sitewell.crawling.crawler import Crawler
from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.threads import in_thread
from sitewell.errors import SitewellError
from sitewell.jobs.engine import Engine
from sitewell.jobs.tasks import scouts
from sitewell.jobs.waiting import ReleaseSlot
from sitewell.service.crawls import history, lifecycle
from sitewell.service.crawls.requests import JobState
from sitewell.service.service import Service
from sitewell.service.sources import progress
from sitewell.store.database import parts
from sitewell.store.documents import Exclusion
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Reason, Status
from sitewell.store.server.records import Job, JobKind, Stage, Task

_SLICE_SECONDS = 5
_WATCH_SECONDS = 0.5
_LONG_WAIT_SECONDS = 2
_KEYS_AT_ONCE = 1_000
_PAGES_WORTH_TELLING = 50  # In a busy process. The slice's end tells of the rest.


def run_slice(service: Service, engine: Engine, task: Task, release_slot: ReleaseSlot) -> float | None:
    """Gives the time of the next slice, if the crawl needs one."""
    store = service.store
    if (job := store.jobs.one(id=task.subject, stage=Stage.OPEN)) is None:
        return None
    try:
        state = JobState.of(service, job)
    except SitewellError as error:
        lifecycle.conclude(service, job, Status.FAILED, str(error))
        return None
    base = store.base(job.knowledge_base_id, partial(store.tasks.fence, task))
    if state.known_keys:
        state = _exclude_known_pages(service, job, base, state)
    with base.transaction():
        crawl = base.crawl(job.crawl_id)
        assert crawl is not None
        if job.alive_at is None:
            crawl.started_at = time.time()  # Its wait in the queue does not count against a time limit.
            base.save_crawl(crawl)
        store.jobs.change(job, alive_at=service.clock())
    if crawl.status == Status.RUNNING:
        engine.run(_Slice(service, engine, task, job, base, crawl).run(state, release_slot))
    if job.history:
        history.catch_up(service, job)
    if crawl.status == Status.RUNNING:
        lifecycle.announce(service, job)
        return service.clock()
    lifecycle.conclude(service, job)
    return None


def _exclude_known_pages(service: Service, job: Job, base: KnowledgeBase, state: JobState) -> JobState:
    """If it is cut short, the next slice begins it again."""
    for keys in parts(state.known_keys, _KEYS_AT_ONCE):
        with base.transaction():
            base.exclusions.put(Exclusion(key, Reason.BLACKLISTED) for key in keys)
        base.database.give_way()
    state = replace(state, known_keys=())
    with base.transaction():
        service.store.jobs.change(job, sealed=state.sealed(service))
    return state


class _Slice:
    def __init__(
        self, service: Service, engine: Engine, task: Task, job: Job, base: KnowledgeBase, crawl: Crawl
    ) -> None:
        self._service, self._engine, self._task = service, engine, task
        self._job, self._base, self._crawl = job, base, crawl

    async def run(self, state: JobState, release_slot: ReleaseSlot) -> None:
        service, job, base, crawl = self._service, self._job, self._base, self._crawl
        requested_before = crawl.requested
        async with self._engine.sessions.of(job, state) as lease:
            may_have_scouts = service.store.database.is_postgres and job.alive_at is not None
            memory = history.JobMemory(service, job, state.options)
            # In a thread, as it compiles the user's patterns.
            crawler = await asyncio.to_thread(
                Crawler, base, crawl, lease.session, is_shared=may_have_scouts, memory=memory
            )
            await self._watched(crawler, lease.session.fetcher, release_slot)
            if crawl.status != Status.RUNNING:
                return
            lease.is_wanted_again = True
            cookies = lease.session.fetcher.session_cookies()
            with base.transaction():
                if cookies != state.jar:
                    service.store.jobs.change(job, sealed=replace(state, jar=cookies).sealed(service))
                scouts.call_if_of_use(service, job, crawl, state.options, crawl.requested - requested_before)

    async def _watched(self, crawler: Crawler, fetcher: Fetcher, release_slot: ReleaseSlot) -> None:
        work = asyncio.create_task(self._commit_all(crawler))
        ends_at, requested = time.monotonic() + _SLICE_SECONDS, -1
        told = self._crawl.requested - 1
        release: asyncio.Task[None] | None = None
        try:
            while not (await asyncio.wait([work], timeout=_WATCH_SECONDS))[0]:
                # A cancelled crawl stops even with nothing to commit.
                await asyncio.to_thread(self._service.store.tasks.fence, self._task)
                is_held_back = requested == self._crawl.requested and fetcher.longest_wait > _LONG_WAIT_SECONDS
                if is_held_back or time.monotonic() > ends_at or self._engine.is_stopping.is_set():
                    crawler.wind_down()  # It starts no more pages, and only sees out those that it has begun.
                    patience = 0 if is_held_back else _WATCH_SECONDS
                    release = release or asyncio.create_task(self._engine.after_waiting(patience, release_slot))
                requested = self._crawl.requested
                if requested - told >= (_PAGES_WORTH_TELLING if self._engine.is_busy else 1):
                    told = requested
                    await in_thread(self._tell_of_progress)
            work.result()
        finally:
            if release:
                release.cancel()
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    def _tell_of_progress(self) -> None:
        lifecycle.ask_for_deliveries(self._service, self._job)
        if self._job.kind == JobKind.SOURCE:
            progress.note(self._service, self._base, self._crawl)

    async def _commit_all(self, crawler: Crawler) -> None:
        async with aclosing(crawler.commits()) as commits:
            async for _ in commits:
                self._service.notifier.notify(self._job.id)
