"""Starts the crawls that fetch a source's pages."""

from collections.abc import Sequence

from sitewell.service.crawls.requests import CrawlRequest, submit
from sitewell.service.errors import ConflictError
from sitewell.service.service import Service
from sitewell.service.sources.settings import settings_of
from sitewell.store.server.records import Job, JobKind, PageStatus, Source, SourcePage, Stage


def running(service: Service, source_id: str) -> list[Job]:
    return service.store.jobs.where(source_id=source_id, stage=Stage.OPEN)


def update(
    service: Service, tenant: str, source: Source, *, only_failed: bool = False, schedule_id: str | None = None
) -> Job:
    with service.store.base(source.knowledge_base_id).transaction():
        if running(service, source.id):
            raise ConflictError("this source is being updated already")
        pages = service.store.source_pages.where(source_id=source.id)
        if not (pages := [page for page in pages if page.status == PageStatus.FAILED or not only_failed]):
            raise ConflictError("no page of this source has failed" if only_failed else "this source has no pages")
        return fetch(service, tenant, source, pages, schedule_id)


def fetch(
    service: Service, tenant: str, source: Source, pages: Sequence[SourcePage], schedule_id: str | None = None
) -> Job:
    store, settings = service.store, settings_of(service, source)
    base = store.base(source.knowledge_base_id)
    with base.transaction():
        request = CrawlRequest(
            [page.url for page in sorted(pages, key=lambda page: page.position)],
            settings.options(
                depth=0,
                documents=True,
                follows_links=False,
                is_by_hand=True,
                source_id=source.id,
                includes_may_miss=settings.includes_are_defaults,
            ).given_for(filter(None, source.homes)),
        )
        job = submit(service, tenant, JobKind.SOURCE, request, base=base, source_id=source.id, schedule_id=schedule_id)
        store.source_pages.put(
            page._replace(status=PageStatus.PENDING, error=None, crawl_id=job.crawl_id) for page in pages
        )
    return job
