"""Keeps the chosen pages of a website in step with what its runs find."""

from collections.abc import Iterable

from sitewell import urls
from sitewell.crawling.outcomes import why_no_page
from sitewell.crawling.ownership import let_go
from sitewell.service.service import Service
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Document, Entry, Reason, State, Status
from sitewell.store.server.records import Job, JobKind, PageStatus, SourcePage

_WAYS_TO_A_PAGE = (None, Reason.REDIRECT)


def note(service: Service, base: KnowledgeBase, crawl: Crawl) -> None:
    with base.transaction():
        pages = service.store.source_pages.settled_by(crawl.id)
        entries = {entry.key: entry for entry in base.frontier(crawl).by("key", [page.key for page in pages])}
        targets = {
            key: urls.page_key(entry.detail or "") for key, entry in entries.items() if entry.reason == Reason.REDIRECT
        }
        documents = {each.key: each for each in base.documents.by("key", [*entries, *targets.values()])}
        service.store.source_pages.put(
            _settled(page, entries[page.key], documents.get(targets.get(page.key, page.key))) for page in pages
        )


def close(service: Service, job: Job, base: KnowledgeBase, crawl: Crawl) -> None:
    store = service.store
    note(service, base, crawl)
    # A crawl that was stopped before it began has no word on any page.
    stopped = {"status": PageStatus.FAILED, "error": crawl.error or "the update was stopped", "crawl_id": None}
    store.source_pages.put(page._replace(**stopped) for page in store.source_pages.where(crawl_id=crawl.id))  # type: ignore[arg-type]
    if job.kind == JobKind.SOURCE and crawl.status == Status.COMPLETED:
        # Where a page once redirected to, and no longer does.
        let_go(
            base, crawl, crawl.source_id, unlisted(service, crawl.source_id, base.documents.held_by(crawl.source_id))
        )
    for source in store.sources.where(id=job.source_id):
        store.sources.change(source, updated_at=service.clock())


def unlisted(service: Service, source_id: str, documents: Iterable[Document]) -> list[Document]:
    """Those that no page of the source is, or leads to."""
    pages = service.store.source_pages.where(source_id=source_id)
    listed = {page.key for page in pages} | {page.document_id for page in pages}
    return [document for document in documents if document.key not in listed and document.id not in listed]


def drop_page(service: Service, page: SourcePage) -> None:
    """With its last page, a site loses the source's secrets."""
    store, site = service.store, urls.split(page.url).site
    store.source_pages.remove(source_id=page.source_id, key=page.key)
    if not store.source_pages.has_any_on(page.source_id, site):
        for source in store.sources.where(id=page.source_id):
            sites = [each for each in source.options.get("sites", ()) if urls.split(each).site != site]
            store.sources.change(source, options=source.options | {"sites": sites})


def _settled(page: SourcePage, entry: Entry, document: Document | None) -> SourcePage:
    page = page._replace(crawl_id=None, document_id=document.id if document else page.document_id)
    if document and document.gone_at is not None:
        return page._replace(status=PageStatus.GONE, error=document.error)
    if entry.state == State.FAILED:
        return page._replace(status=PageStatus.FAILED, error=entry.detail)
    if entry.reason == Reason.STOPPED:
        return page._replace(status=PageStatus.FAILED, error="the update was stopped")
    if document and entry.reason in _WAYS_TO_A_PAGE:
        return page._replace(status=PageStatus.INDEXED)
    # An empty page may fill with other settings, so it is worth another try.
    status = PageStatus.FAILED if entry.reason == Reason.EMPTY else PageStatus.SKIPPED
    return page._replace(status=status, error=why_no_page(entry.reason, entry.detail))
