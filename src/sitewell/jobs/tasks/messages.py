"""Which of a job's events a destination is told of, and in what words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sitewell.deliver.changes import change_objects
from sitewell.deliver.destinations import Subscription
from sitewell.deliver.pages import Shape, page_objects
from sitewell.deliver.sending import Message
from sitewell.service.service import Service
from sitewell.store.records import Event, EventKind, Status
from sitewell.store.server.records import Job, JobKind

START = Event("start", 0, seq=0)

_MODES = {Status.COMPLETED: "complete", Status.FAILED: "error", Status.CANCELLED: "cancelled"}


def wants_status(job: Job, subscription: Subscription, event: Event) -> bool:
    if event.kind not in (START.kind, EventKind.END) or job.kind == JobKind.DELETION:
        return False
    return subscription.on_website_status or (subscription.on_error and event.error is not None)


def messages_of(service: Service, job: Job, subscription: Subscription, events: Sequence[Event]) -> list[Message]:
    statuses = [each for each in events if wants_status(job, subscription, each)]
    bodies = (_pages(service, job, subscription, events) if subscription.wants_pages else []) + [
        _status(service, job, each) for each in statuses
    ]
    return [Message(job.id, body["seq"], {"crawl_id": job.id} | body) for body in bodies]


def _pages(service: Service, job: Job, subscription: Subscription, events: Sequence[Event]) -> list[dict[str, Any]]:
    """A crawl's pages; of a knowledge base, only the changes."""
    base, shape = service.store.base(job.knowledge_base_id), Shape(**job.shape)
    told = [each for each in events if (each.kind == EventKind.PAGE if job.owns_its_base else each.change)]
    if subscription.on_find_metadata:
        shape = replace(shape, metadata=True, headers=True)
    pages = page_objects(base, told, shape)
    if not job.owns_its_base:
        for page, event, change in zip(pages, told, change_objects(base, told), strict=True):
            page |= {name: change[name] for name in ("kind", "document_id", "diff", "reason", "previous_url")} | {
                "change_seq": change["seq"]
            }
            page["status"] = page["status"] if event.status else None
    for page in pages if not subscription.on_find else ():
        page.pop("content")
        page.pop("diff", None)
    return pages


def _status(service: Service, job: Job, event: Event) -> dict[str, Any]:
    store = service.store
    crawl = store.base(job.knowledge_base_id).crawl(job.crawl_id)
    assert crawl is not None
    body = {"seq": event.seq, "url": crawl.start_urls[0]}
    if event.kind != EventKind.END:
        return body | {"mode": "start", "links": 0, "crawl_duration": 0}
    return body | {
        "mode": _MODES[Status(crawl.status)],
        "links": crawl.kept,
        "crawl_duration": round((event.at - crawl.started_at) * 1000),
        "counts": job.counts,
        "stopped_by": crawl.stopped_by,
        "error": crawl.error,
        "error_code": crawl.error_code,
        "parked": sum(
            store.retries.tally(each.id, event.seq)[1] for each in store.delivery_cursors.where(job_id=job.id)
        ),
    }
