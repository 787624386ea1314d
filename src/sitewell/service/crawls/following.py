"""Follows a job's pages from a cursor."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from sitewell import precedence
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
    service: Service, job: Job, after: int, render: Callable[[list[Event]], Batch]
) -> AsyncGenerator[Batch, None]:
    """Until the job ends. Also gives an empty batch whenever a wait brought nothing. `render` runs in a thread."""
    base = service.store.base(job.knowledge_base_id)

    def read() -> tuple[Batch, bool, bool]:
        nonlocal after
        # The stage first: if it had ended by then, the log is complete.
        current = service.store.jobs.one(id=job.id)
        if current is None or current.stage == Stage.EXPIRED:
            raise ExpiredError("this crawl's results have expired")
        found = base.events.of_crawl(job.crawl_id, after, _EVENT_BATCH + 1)
        events = base.first_batch(found[:_EVENT_BATCH])
        if len(events) < len(found):
            base.database.give_way()
        batch = render([event for event in events if event.kind in _PAGES])
        after = events[-1].seq if events else after
        return batch, len(found) > len(events), current.stage != Stage.OPEN

    with service.notifier.listening(job.id) as listener:
        while True:
            try:
                batch, has_more, has_ended = await asyncio.to_thread(read)
            except StoreError:  # The crawl outlasts a database restart, so its reader does too.
                batch, has_more, has_ended = render([]), False, False
            yield batch
            if not has_more:
                if has_ended:
                    return
                precedence.rest()
                await listener.wait()


@asynccontextmanager
async def attending(service: Service, jobs: Sequence[Job]) -> AsyncIterator[None]:
    """Meanwhile the jobs count as having a reader, however slowly it reads."""

    def note() -> None:
        for job in jobs:
            if job.read_at is not None and job.read_at < service.clock() - 1:
                service.store.jobs.change(job, read_at=service.clock() + _PRESENCE_SECONDS)

    async def keep_noting() -> None:
        while True:
            with suppress(StoreError):
                await asyncio.to_thread(note)
            await asyncio.sleep(_PRESENCE_SECONDS)

    noting = asyncio.create_task(keep_noting())
    try:
        yield
    finally:
        noting.cancel()


async def until_ended(service: Service, job: Job) -> None:
    async with attending(service, [job]):
        async for _ in follow(service, job, 0, len):
            pass
