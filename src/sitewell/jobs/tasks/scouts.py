"""Slices that run beside a large crawl's own, one on each worker, and fetch ahead for it."""

import asyncio
import time

from sitewell.crawling.scout import scout_level
from sitewell.jobs.engine import Engine
from sitewell.options import RunOptions
from sitewell.service.crawls.requests import JobState
from sitewell.service.service import Service
from sitewell.store.records import Crawl, Status
from sitewell.store.server.records import Job, Stage, Task, TaskKind
from sitewell.store.server.tasks import SupersededError

_SCOUT_SECONDS = 8  # Longer than the leader's slice, which asks for the next.
_PAUSE_SECONDS = 0.05
_MOST_SCOUTS = 16
_ROUNDS_OF_A_BUSY_SLICE = 6  # With fewer, the host's pace is what holds the crawl back.
_NEAR_A_LIMIT = 2_000


def call_if_of_use(service: Service, job: Job, crawl: Crawl, options: RunOptions, just_requested: int) -> None:
    """Not where they would exceed the user's concurrency, or fetch what a limit then throws away."""
    if options.login:  # Each would sign in by itself, and try a password that has been changed once more.
        return
    workers = service.store.workers.count()
    used = ((options.max_pages, crawl.kept), (options.request_limit, crawl.requested))
    is_near_a_limit = options.budget or any(limit and limit - count < _NEAR_A_LIMIT for limit, count in used)
    is_busy = just_requested >= _ROUNDS_OF_A_BUSY_SLICE * service.settings.concurrency
    if workers > 1 and is_busy and not (is_near_a_limit or options.has_own_concurrency):
        for number in range(min(workers, _MOST_SCOUTS)):
            service.enqueue_task(TaskKind.SCOUT, f"{job.id} {number}", tenant=job.tenant)


def run_scout(service: Service, engine: Engine, task: Task) -> None:
    if job := service.store.jobs.one(id=task.subject.split()[0], stage=Stage.OPEN):
        engine.run(_scout(service, engine, task, job))


async def _scout(service: Service, engine: Engine, task: Task, job: Job) -> None:
    def fence() -> None:
        service.store.tasks.fence(task)
        if not service.store.jobs.count(id=job.id, stage=Stage.OPEN):
            raise SupersededError

    def may_go_on() -> bool:
        return time.monotonic() < ends_at and not engine.is_stopping.is_set()

    base, state = service.store.base(job.knowledge_base_id, fence), JobState.of(service, job)
    ends_at = time.monotonic() + _SCOUT_SECONDS
    async with engine.sessions.of(job, state) as lease:
        while may_go_on() and (crawl := base.crawl(job.crawl_id)) and crawl.status == Status.RUNNING:
            await scout_level(base, crawl, lease.session, may_go_on)
            await asyncio.sleep(_PAUSE_SECONDS)
        lease.is_wanted_again = not may_go_on()
