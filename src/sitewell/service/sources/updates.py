"""Starts the runs that fetch a website's chosen pages."""

from collections.abc import Sequence

from sitewell.service.crawls.requests import CrawlRequest, submit
from sitewell.service.errors import ConflictError
from sitewell.service.service import Service
from sitewell.service.sources.settings import options_of
from sitewell.store.records import Source
from sitewell.store.server.records import Job, JobKind, PageStatus, SourcePage, Stage

_CHOSEN_PAGES = {"depth": 0, "max_pages": None, "documents": True, "follows_links": False, "is_by_hand": True}
_RETRIED = (PageStatus.FAILED, PageStatus.GONE)  # One 404 can be a slip of the site.


def running(service: Service, source_id: str) -> list[Job]:
    return service.store.jobs.where(source_id=source_id, stage=Stage.OPEN)


def update(
    service: Service,
    tenant: str,
    source: Source,
    *,
    only_failed: bool = False,
    accept_removals: bool = False,
    schedule_id: str | None = None,
) -> Job:
    with service.store.base(source.knowledge_base_id).transaction():
        if running(service, source.id):
            raise ConflictError("this source is being updated already")
        held = service.store.source_pages.where(source_id=source.id)
        pages = [page for page in held if page.status in _RETRIED or not only_failed]
        if not pages:
            raise ConflictError("no page of this source has failed" if only_failed else "this source has no pages")
        return fetch(
            service,
            tenant,
            source,
            pages,
            is_partial=len(pages) < len(held),
            accept_removals=accept_removals,
            schedule_id=schedule_id,
        )


def fetch(
    service: Service,
    tenant: str,
    source: Source,
    pages: Sequence[SourcePage],
    *,
    is_partial: bool,
    accept_removals: bool = False,
    schedule_id: str | None = None,
) -> Job:
    """It saves the pages too. `is_partial` says that the source has others."""
    store, base = service.store, service.store.base(source.knowledge_base_id)
    with base.transaction():
        this_run = _CHOSEN_PAGES | {"accept_removals": accept_removals, "is_partial": is_partial}
        start_urls = [page.url for page in sorted(pages, key=lambda page: page.position)]
        request = CrawlRequest(start_urls, options_of(service, source).model_copy(update=this_run), source)
        job = submit(service, tenant, JobKind.SOURCE, request, base=base, schedule_id=schedule_id)
        store.source_pages.put(
            page._replace(status=PageStatus.PENDING, error=None, crawl_id=job.crawl_id) for page in pages
        )
    return job
