"""Crawls: their state, their results and their deliveries."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from sitewell.api import streams
from sitewell.api.access import TheCaller, TheService, reads, writes
from sitewell.api.lists import After, AfterNumber, Json, Limit, Listing, key_cursor, key_of, listing
from sitewell.deliver.destinations import WEBHOOKS
from sitewell.page import timestamp
from sitewell.service.crawls import lifecycle
from sitewell.service.errors import ConflictError, ExpiredError, NotFoundError
from sitewell.service.knowledge_bases import catalogue
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.frontier import Frontier
from sitewell.store.records import Entry, Reason, State, Status
from sitewell.store.server.records import DeliveryCursor, Job, JobKind, Retry, Stage, TaskKind

_FAILURES_SHOWN = 100
_START_URLS_SHOWN = 20
_LIMITS = ("max_pages", "depth", "same_path", "filter", "exclude")

router = APIRouter(prefix="/crawls", tags=["Crawls"])


def _job(service: TheService, caller: TheCaller, crawl_id: str) -> Job:
    if job := service.store.jobs.one(id=crawl_id, tenant=caller.tenant):
        caller.check_base(service.store, job.knowledge_base_id)
        return job
    raise NotFoundError("crawl")


TheJob = Annotated[Job, Depends(_job)]


async def _unexpired(job: TheJob) -> Job:
    if job.stage == Stage.EXPIRED:
        raise ExpiredError("this crawl's results have expired")
    return job


TheLiveJob = Annotated[Job, Depends(_unexpired)]


@router.get("")
@reads
def list_crawls(
    service: TheService, caller: TheCaller, after: After = None, limit: Limit = 100, knowledge_base: str | None = None
) -> Listing:
    """The newest first."""
    within = catalogue.within(service, caller, knowledge_base)
    jobs = service.store.jobs.page("id", after or None, limit + 1, backwards=True, **within)
    return listing(jobs, limit, attrgetter("id"), lambda job: _shown(service, job))


@router.get("/{crawl_id}")
@reads
def get_crawl(service: TheService, job: TheJob) -> Json:
    return _shown(service, job)


@router.delete("/{crawl_id}", status_code=204)
def delete_results(service: TheService, job: TheJob) -> None:
    """Its results expire now, with the deliveries that are still owed. Its counts stay."""
    if not job.owns_its_base:
        raise ConflictError("this crawl's pages are a knowledge base's documents; delete those")
    if job.stage == Stage.OPEN:
        raise ConflictError("it is still running; cancel it first")
    service.reserve.spend_on(lambda: lifecycle.expire(service, job))


@router.get("/{crawl_id}/pages")
@reads
async def stream_pages(service: TheService, caller: TheCaller, job: TheLiveJob, after: AfterNumber = 0) -> Response:
    """One page a line, each with its `seq`, until the crawl has ended."""
    return streams.as_lines(service, caller, [job], {"X-Crawl-Id": job.id}, after)


@router.get("/{crawl_id}/kept")
@reads
def list_kept(service: TheService, job: TheLiveJob, after: After = None, limit: Limit = 100) -> Listing:
    entries = Frontier(service.store.database, job.crawl_id).after(State.KEPT, key_of(after), limit + 1)
    return listing(entries, limit, key_cursor, lambda entry: {"url": entry.url, "change": entry.change})


@router.get("/{crawl_id}/skipped")
@reads
def list_skipped(
    service: TheService,
    job: TheLiveJob,
    after: After = None,
    limit: Limit = 100,
    reason: Reason | None = None,
    contains: Annotated[str, Query(max_length=300, description="Text in the URL.")] = "",
) -> Listing:
    def show(entry: Entry) -> Json:
        return {"url": entry.url, "reason": entry.reason, "found_on": entry.found_on, "detail": entry.detail}

    frontier = Frontier(service.store.database, job.crawl_id)
    entries = frontier.after(State.SKIPPED, key_of(after), limit + 1, reason, contains.strip())
    return listing(entries, limit, key_cursor, show)


@router.get("/{crawl_id}/failed")
@reads
def list_failed(service: TheService, job: TheLiveJob, after: After = None, limit: Limit = 100) -> Listing:
    def show(entry: Entry) -> Json:
        return {
            "url": entry.url,
            "status": entry.status,
            "error": entry.detail,
            "code": entry.code,
            "found_on": entry.found_on,
        }

    entries = Frontier(service.store.database, job.crawl_id).after(State.FAILED, key_of(after), limit + 1)
    return listing(entries, limit, key_cursor, show)


@router.get("/{crawl_id}/deliveries")
@reads
def list_deliveries(
    service: TheService, caller: TheCaller, job: TheLiveJob, after: After = None, limit: Limit = 100
) -> Listing:
    """One item a destination, with the first of its deliveries that are failing."""
    deliveries = service.store.delivery_cursors.page("id", after, limit + 1, job_id=job.id)
    return listing(
        deliveries, limit, attrgetter("id"), lambda delivery: _delivery_shown(service, caller, job, delivery)
    )


@router.post("/{crawl_id}/deliveries/retry")
@writes
def retry_deliveries(service: TheService, job: TheLiveJob) -> Json:
    """Tries the parked and the failing deliveries now, and for another 24 hours."""
    retried = 0
    for delivery in service.store.delivery_cursors.where(job_id=job.id):
        with service.store.transaction():
            service.enqueue_task(TaskKind.DELIVERY, delivery.id, tenant=job.tenant)
            retried += service.store.retries.start_afresh(delivery.id, service.clock())
    return {"retried": retried}


@router.post("/{crawl_id}/cancel")
@writes
def cancel_crawl(service: TheService, caller: TheCaller, job: TheJob) -> Json:
    """The pages that it has are kept and delivered. A crawl that has ended stays as it is."""
    lifecycle.conclude(service, job)
    return _shown(service, _job(service, caller, job.id))


def _shown(service: Service, job: Job) -> Json:
    base = service.store.base(job.knowledge_base_id)
    if (crawl := base.crawl(job.crawl_id)) is None:
        raise NotFoundError("crawl")
    base_row = None if job.owns_its_base else service.store.catalogue.one(knowledge_base_id=base.id)
    is_open = job.stage == Stage.OPEN
    return {
        "id": job.id,
        "kind": job.kind,
        "status": crawl.status if not is_open else Status.RUNNING if job.alive_at else "queued",
        "url": crawl.start_urls[0],
        "start_urls": crawl.start_urls[:_START_URLS_SHOWN],
        "start_url_count": len(crawl.start_urls),
        "limits": {name: crawl.options.get(name) for name in _LIMITS},
        "schedule_id": job.schedule_id,
        "knowledge_base": base_row and base_row.slug,
        "source_id": job.source_id if job.kind == JobKind.SOURCE else None,
        "import_id": job.source_id if job.kind == JobKind.IMPORT else None,
        "counts": job.counts or lifecycle.counts_so_far(service, job, crawl),
        "stopped_by": crawl.stopped_by or (Status.CANCELLED if crawl.status == Status.CANCELLED else None),
        "error": crawl.error,
        "error_code": crawl.error_code,
        "created_at": timestamp(job.created_at),
        "finished_at": job.ended_at and timestamp(job.ended_at),
        "expired": job.stage == Stage.EXPIRED,
        "failing_deliveries": sum(each.retrying + each.parked for each in service.store.retries.backlogs(id=job.id)),
    }


def _delivery_shown(service: Service, caller: Caller, job: Job, delivery: DeliveryCursor) -> Json:
    def show(retry: Retry) -> Json:
        next_try_at = retry.due_at and timestamp(retry.due_at)
        return {
            "seq": retry.seq,
            "url": retry.url,
            "attempts": retry.attempts,
            "error": retry.error,
            "next_try_at": next_try_at,
        }

    store = service.store
    retrying, parked = store.retries.tally(delivery.id)
    is_through = job.stage != Stage.OPEN and delivery.cursor >= store.base(job.knowledge_base_id).events.last_seq(
        job.crawl_id
    )
    return {
        "id": delivery.id,
        "kind": delivery.kind,
        "target": caller.masked(delivery.target) if delivery.kind in WEBHOOKS else delivery.target,
        "status": "parked" if parked else "retrying" if retrying else "delivered" if is_through else "pending",
        "delivered": delivery.delivered,
        "retrying": retrying,
        "parked": parked,
        "failures": list(map(show, store.retries.page("seq", None, _FAILURES_SHOWN, outlet_id=delivery.id))),
    }
