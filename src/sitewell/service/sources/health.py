"""How a source is doing, by its runs and by what it holds."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from sitewell.errors import ErrorCode
from sitewell.page import timestamp
from sitewell.service.service import Service
from sitewell.store.records import Crawl, Source, SourceKind, Status
from sitewell.store.server.records import Job, PageStatus, Stage

_OF_A_WHOLE_SOURCE = (ErrorCode.SIGNED_OUT, ErrorCode.OUTAGE, ErrorCode.BROKEN_LINK)
_OF_DOCUMENTS = ["indexed", "failed", "gone"]
_SUCCESSES_LOOKED_AT = 20


class Health(NamedTuple):
    status: Literal["waiting", "updating", "ready", "failed"]
    counts: Mapping[str, int]  # Of a website's pages or an import's documents, by status.
    error: str | None = None
    error_code: str | None = None
    crawl_id: str | None = None
    stopped_by: str | None = None
    last_success_at: float | None = None

    def shown(self) -> dict[str, Any]:
        return self._asdict() | {"last_success_at": self.last_success_at and timestamp(self.last_success_at)}


def health_of(service: Service, source: Source) -> Health:
    jobs, base = service.store.jobs, service.store.base(source.knowledge_base_id)
    within = {"knowledge_base_id": base.id, "source_id": source.id}
    # Asked first, so that the counts are never older than the status.
    is_updating = jobs.count(stage=Stage.OPEN, source_id=source.id) > 0
    latest = next(iter(jobs.page("id", None, 1, backwards=True, **within)), None)
    health = Health(
        status="updating" if is_updating else "ready",
        counts=_counts(service, source),
        crawl_id=latest and latest.id,
        last_success_at=_last_success_at(service, source),
    )
    if is_updating:
        return health
    if latest is None and not health.counts["total"] and source.kind == SourceKind.IMPORT:
        return health._replace(status="waiting")
    # A cancelled run says nothing of the site, so it must not hide the failure before it.
    judged = next(iter(jobs.latest_runs(base.id, source.id, (Status.COMPLETED, Status.FAILED), 1)), latest)
    crawl = base.crawl(judged.crawl_id) if judged else None
    if crawl and crawl.error and (not _is_partial(crawl) or crawl.error_code in _OF_A_WHOLE_SOURCE):
        return health._replace(status="failed", error=crawl.error, error_code=crawl.error_code)
    if not health.counts["indexed"] and (health.counts["total"] or source.kind == SourceKind.IMPORT):
        return health._replace(status="failed", error=_why_nothing(service, source))
    return health._replace(stopped_by=crawl.stopped_by if crawl else None)


def _counts(service: Service, source: Source) -> dict[str, int]:
    if source.kind == SourceKind.WEBSITE:
        tally, statuses = service.store.source_pages.tally(source.id), [each.value for each in PageStatus]
    else:
        tally, statuses = service.store.base(source.knowledge_base_id).documents.tally(source.id), _OF_DOCUMENTS
    return {status: tally[status] for status in statuses} | {"total": tally.total()}


def _last_success_at(service: Service, source: Source) -> float | None:
    def read_it_all(job: Job) -> bool:
        crawl = base.crawl(job.crawl_id)
        return crawl is not None and crawl.kept > 0 and not _is_partial(crawl)

    base = service.store.base(source.knowledge_base_id)
    completed = service.store.jobs.latest_runs(base.id, source.id, (Status.COMPLETED,), _SUCCESSES_LOOKED_AT)
    return next((job.ended_at for job in completed if read_it_all(job)), None)


def _is_partial(crawl: Crawl) -> bool:
    return bool(crawl.options.get("is_partial"))


def _why_nothing(service: Service, source: Source) -> str:
    page = service.store.source_pages.one(source_id=source.id)
    return f"no page is indexed ({page.url}: {page.error})" if page and page.error else "no page is indexed"
