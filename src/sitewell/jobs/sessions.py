"""Keeps a crawl's session open in this process between its slices."""

import copy
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sitewell.crawling.resources import Resources
from sitewell.crawling.session import Session
from sitewell.extraction.pool import Pool
from sitewell.service.crawls.requests import JobState
from sitewell.store.server.records import Job

_IDLE_SECONDS = 60


@dataclass
class Lease:
    session: Session
    tenant: str
    users: int = 0
    idle_since: float = 0
    is_wanted_again: bool = False


class Sessions:
    def __init__(self, resources: Resources, concurrency: int) -> None:
        self._resources, self._concurrency = resources, concurrency
        self._open: dict[str, Lease] = {}
        # A second pool, so that one tenant's page is not read behind another's backlog.
        self._spare = copy.copy(resources)
        self._spare.pool = Pool()

    @asynccontextmanager
    async def of(self, job: Job, state: JobState) -> AsyncIterator[Lease]:
        if (lease := self._open.get(job.id)) is None:
            mine = {} if state.options.has_own_concurrency else {"concurrency": self._concurrency}
            session = Session(state.options.model_copy(update=mine), self._resources)
            lease = self._open[job.id] = Lease(session, job.tenant)
        if not lease.users:  # The last slice may have run in another process.
            lease.session.fetcher.resume_session(state.jar)
            lease.session.fetcher.resources = self._least_shared(job.tenant)
        lease.users, lease.is_wanted_again = lease.users + 1, False
        try:
            yield lease
        finally:
            lease.users, lease.idle_since = lease.users - 1, time.monotonic()
            if not (lease.users or lease.is_wanted_again):
                await self._open.pop(job.id).session.aclose()

    async def close_idle(self, seconds: float = _IDLE_SECONDS) -> None:
        since = time.monotonic() - seconds
        stale = [job_id for job_id, each in self._open.items() if not each.users and each.idle_since <= since]
        for lease in [self._open.pop(job_id) for job_id in stale]:
            await lease.session.aclose()

    async def close(self) -> None:
        await self.close_idle(0)
        await self._spare.pool.close()

    def _least_shared(self, tenant: str) -> Resources:
        """A tenant keeps to one pool while it has work in any, or its backlog would spread to both."""
        in_use = {each.tenant: each.session.fetcher.resources for each in self._open.values() if each.users}
        return in_use.get(tenant) or min((self._resources, self._spare), key=list(in_use.values()).count)
