"""Firecrawl's replies. Each is made in a thread, down to its bytes, as a site decides its size."""

from dataclasses import replace
from itertools import islice
from typing import Any

from fastapi import Response

from sitewell import limits
from sitewell.api.errors import failure
from sitewell.api.firecrawl.request import MapRequest
from sitewell.api.firecrawl.translation import warning_about
from sitewell.crawling import runs
from sitewell.deliver.dialects.firecrawl import Shape, error_entry
from sitewell.deliver.sending import as_json
from sitewell.errors import ErrorCode
from sitewell.fetch.failures import TIMED_OUT, TLS_FAILED, UNKNOWN_HOST
from sitewell.fetch.guard.addresses import REFUSAL
from sitewell.page import timestamp
from sitewell.service.crawls import maps, results
from sitewell.service.errors import NotFoundError
from sitewell.service.service import Service
from sitewell.store.records import Crawl, EventKind, Reason, State, Status
from sitewell.store.server.records import Job, Stage

_MOST_ERRORS = 10_000
_TURNED_AWAY = (ErrorCode.SIGN_IN, ErrorCode.CHALLENGE, Reason.ROBOTS)


def reply(**fields: Any) -> Response:
    body = {"success": True} | {name: value for name, value in fields.items() if value is not None}
    return Response(as_json(body), media_type="application/json")


def scraped(service: Service, job: Job, seconds: float) -> Response:
    """Of a job that has ended."""
    shape, (events, _) = Shape.of(job.shape), results.listed(service, job, 0, 1, with_error_replies=True)
    for page in results.page_results(service, job, events):
        document = shape.document(job.id, page)
        if warnings := list(filter(None, (shape.warning, document.get("warning")))):
            document["warning"] = "; ".join(warnings)
        return reply(data=document)
    return _start_failure(service, job, seconds)


def mapped(service: Service, job: Job, request: MapRequest, seconds: float) -> Response:
    crawl, found = _crawl(service, job), maps.addresses(service, job)
    if not crawl.roots:
        return _start_failure(service, job, seconds)
    chosen = islice(maps.about(request.search, found) if request.search else found, request.limit)
    links = [{name: value for name, value in each._asdict().items() if value} for each in chosen]
    warnings = [warning_about(request)]
    if len(links) < request.limit and (crawl.stopped_by == Reason.TIMEOUT or crawl.status == Status.CANCELLED):
        warnings.append(f"the site was read for {seconds:g} s and may have more pages; raise timeout to find them")
    return reply(links=links, warning="; ".join(filter(None, warnings)) or None)


def status(service: Service, job: Job, server_url: str, path: str, skip: int, limit: int) -> Response:
    """The job was read first, so if it had ended, its list is complete."""
    shape, crawl = replace(Shape.of(job.shape), server_url=server_url), _crawl(service, job)
    events, count = results.listed(service, job, skip, limit, with_error_replies=shape.is_batch)
    is_open, upcoming = job.stage == Stage.OPEN, 0
    if is_open:
        room = (crawl.options.get("max_pages") or limits.BATCH_URLS) - crawl.kept
        upcoming = min(service.store.frontier(job).count_in(State.OPEN) or len(crawl.start_urls) * (not count), room)
    said = shape.status(Status.RUNNING if is_open else crawl.status, job.counts)
    error, after = crawl.error if said == Status.FAILED else None, skip + len(events)
    return reply(
        status=said,
        completed=count,
        total=count + max(upcoming, 0),
        creditsUsed=0,
        expiresAt=timestamp((job.ended_at or service.clock()) + limits.RESULTS_KEPT_SECONDS),
        error=error,
        warning="; ".join(filter(None, (error, shape.warning))) or None,
        next=f"{server_url}{path}?skip={after}&limit={limit}" if after < count else None,
        data=[shape.document(job.id, page) for page in results.page_results(service, job, events)],
    )


def errors(service: Service, job: Job) -> Response:
    events = service.store.base(job.knowledge_base_id).events
    failures = events.page("seq", None, _MOST_ERRORS, crawl_id=job.crawl_id, kind=EventKind.FAILURE)
    blocked = service.store.frontier(job).page("key", None, _MOST_ERRORS, reason=Reason.ROBOTS)
    return reply(
        errors=[error_entry(job.id, page) for page in results.page_results(service, job, failures)],
        robotsBlocked=[each.url for each in failures if each.reason == Reason.ROBOTS] + [each.url for each in blocked],
    )


def _crawl(service: Service, job: Job) -> Crawl:
    if (crawl := service.store.base(job.knowledge_base_id).crawl(job.crawl_id)) is None:
        raise NotFoundError("crawl")
    return crawl


def _start_failure(service: Service, job: Job, seconds: float) -> Response:
    """Never a 502, on which the clients would post again."""
    crawl = _crawl(service, job)
    if crawl.status == Status.CANCELLED or crawl.stopped_by == Reason.TIMEOUT:
        return failure(408, f"{crawl.start_urls[0]}: timed out after {seconds:g} s", code="SCRAPE_TIMEOUT")
    error = runs.start_error(service.store.base(job.knowledge_base_id), crawl)
    cause = str(error).partition(": ")[2]
    if cause.startswith(TIMED_OUT):
        return failure(408, str(error), code="SCRAPE_TIMEOUT")
    if cause.startswith(UNKNOWN_HOST):
        return failure(500, str(error), code="SCRAPE_DNS_RESOLUTION_ERROR")
    if cause.startswith(TLS_FAILED):
        return failure(500, str(error), code="SCRAPE_SSL_ERROR")
    return failure(403 if error.code in _TURNED_AWAY or REFUSAL in cause else 500, str(error), code=error.code)
