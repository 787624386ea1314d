"""Gives each page of a source the status that its crawl found."""

from sitewell import urls
from sitewell.crawling.runs import why_no_page
from sitewell.service.service import Service
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Document, Entry, Reason, State
from sitewell.store.server.records import Job, PageStatus, SourcePage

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
    for source in store.sources.where(id=job.source_id):
        store.sources.change(source, updated_at=service.clock())


def _settled(page: SourcePage, entry: Entry, document: Document | None) -> SourcePage:
    page = page._replace(crawl_id=None, document_id=document.id if document else page.document_id)
    if entry.state == State.FAILED:
        is_gone = document and document.gone_at is not None
        return page._replace(status=PageStatus.GONE if is_gone else PageStatus.FAILED, error=entry.detail)
    if entry.reason == Reason.STOPPED:
        return page._replace(status=PageStatus.FAILED, error="the update was stopped")
    if document and entry.reason in _WAYS_TO_A_PAGE:
        return page._replace(status=PageStatus.INDEXED)
    # An empty page may fill with other settings, so it is worth another try.
    status = PageStatus.FAILED if entry.reason == Reason.EMPTY else PageStatus.SKIPPED
    return page._replace(status=status, error=why_no_page(entry.reason, entry.detail))
