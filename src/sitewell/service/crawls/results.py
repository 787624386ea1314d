"""A job's events as results."""

from collections.abc import Sequence

from sitewell.deliver.changes import change_objects
from sitewell.deliver.results import PageResult, RunResult
from sitewell.service.service import Service
from sitewell.store.records import Event, EventKind, Status
from sitewell.store.server.records import Job


def page_results(
    service: Service, job: Job, events: Sequence[Event], *, with_changes: bool = False
) -> list[PageResult]:
    base = service.store.base(job.knowledge_base_id)
    ids = [event.content_id for event in events if event.content_id]
    contents, replies = base.contents.load(ids), base.contents.replies(ids)
    changes = {each["seq"]: each for each in change_objects(base, events)} if with_changes else {}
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
        )
        for event in events
    ]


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
