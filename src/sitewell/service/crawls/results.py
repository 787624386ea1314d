"""A job's events as results."""

from collections.abc import Sequence

from sitewell.deliver.changes import change_objects
from sitewell.deliver.results import PageResult, RunResult
from sitewell.service.crawls import history
from sitewell.service.service import Service
from sitewell.store.records import Event, EventKind, Status
from sitewell.store.server.history import Listing
from sitewell.store.server.records import Job


def page_results(
    service: Service, job: Job, events: Sequence[Event], *, with_changes: bool = False
) -> list[PageResult]:
    base = service.store.base(job.knowledge_base_id)
    ids = [event.content_id for event in events if event.content_id]
    contents, replies = base.contents.load(ids), base.contents.replies(ids)
    changes = {each["seq"]: each for each in change_objects(base, events)} if with_changes else {}
    comparisons = {}
    if events and history.History.of(job).tag is not None:
        history.catch_up(service, job)
        found = service.store.comparisons.where(job_id=job.id, seq=frozenset(event.seq for event in events))
        comparisons = {each.seq: each for each in found}
    return [
        PageResult(
            seq=event.seq,
            url=event.url or "",
            at=event.at,
            status=200 if event.content_id and event.status == 304 else event.status,
            error=event.error,
            code=event.reason if event.error else None,
            content=contents.get(event.content_id or ""),
            kept=replies.get(event.content_id or "", {}),
            change=changes.get(event.change_seq),
            comparison=comparisons.get(event.seq),
        )
        for event in events
    ]


def listed(service: Service, job: Job, skip: int, limit: int, *, with_error_replies: bool) -> tuple[list[Event], int]:
    """A batch of its pages by their place, and how many there are so far. Tracked pages that are gone count too."""
    base = service.store.base(job.knowledge_base_id)
    is_tracked = history.History.of(job).tag is not None
    through = history.catch_up(service, job) if is_tracked else base.events.last_seq(job.crawl_id)
    listing = Listing(service.store.database, job, through, with_error_replies=with_error_replies)
    return base.first_batch(listing.part(skip, limit)), listing.size()


def run_result(service: Service, job: Job, event: Event) -> RunResult:
    """Of the job's start, or of its end."""
    store = service.store
    crawl = store.base(job.knowledge_base_id).crawl(job.crawl_id)
    assert crawl is not None
    if event.kind != EventKind.END:
        return RunResult(seq=event.seq, url=crawl.start_urls[0], status=Status.RUNNING)
    deliveries = store.delivery_cursors.where(job_id=job.id)
    return RunResult(
        seq=event.seq,
        url=crawl.start_urls[0],
        status=Status(crawl.status),
        pages=crawl.kept,
        seconds=event.at - crawl.started_at,
        counts=job.counts,
        stopped_by=crawl.stopped_by,
        error=crawl.error,
        error_code=crawl.error_code,
        parked=sum(store.retries.tally(each.id, event.seq)[1] for each in deliveries),
    )
