"""Follows a job's pages from a cursor."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import TypeVar

from sitewell.errors import StoreError
from sitewell.service.errors import ExpiredError
from sitewell.service.service import Service
from sitewell.store.records import Event, EventKind
from sitewell.store.server.records import Job, Stage

Batch = TypeVar("Batch")

_EVENT_BATCH = 100
_PRESENCE_SECONDS = 10
_PAGES = (EventKind.PAGE, EventKind.FAILURE)


async def follow(
    service: Service, job: Job, after: int, render: Callable[[list[Event]], Batch], present_for: Sequence[Job]
) -> AsyncGenerator[Batch, None]:
    """Until the job ends. Also gives an empty batch whenever a wait brought nothing. `render` runs in a thread.

    The jobs in `present_for` count as having a reader meanwhile.
    """
    events_of, noted_at = service.store.base(job.knowledge_base_id).events.of_crawl, float("-inf")

    def read() -> tuple[Batch, int, bool]:
        nonlocal after, noted_at
        if time.monotonic() - noted_at > _PRESENCE_SECONDS:
            for each in present_for:
                if each.read_at is not None and each.read_at < service.clock() - 1:
                    service.store.jobs.change(each, read_at=service.clock() + _PRESENCE_SECONDS)
            noted_at = time.monotonic()
        # The stage first: if it had ended by then, the log is complete.
        current = service.store.jobs.one(id=job.id)
        if current is None or current.stage == Stage.EXPIRED:
            raise ExpiredError("this crawl's results have expired")
        events = events_of(job.crawl_id, after, _EVENT_BATCH)
        batch = render([event for event in events if event.kind in _PAGES])
        after = events[-1].seq if events else after
        return batch, len(events), current.stage != Stage.OPEN

    with service.notifier.listening(job.id) as listener:
        while True:
            try:
                batch, count, has_ended = await asyncio.to_thread(read)
            except StoreError:  # The crawl outlasts a database restart, so its reader does too.
                batch, count, has_ended = render([]), 0, False
            yield batch
            if count < _EVENT_BATCH:
                if has_ended:
                    return
                await listener.wait()


async def until_ended(service: Service, job: Job) -> None:
    async for _ in follow(service, job, 0, len, [job]):
        pass
