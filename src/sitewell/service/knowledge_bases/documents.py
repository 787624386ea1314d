"""What users do to documents."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sitewell.crawling.ownership import let_go
from sitewell.options import RunOptions
from sitewell.page import timestamp
from sitewell.service.crawls import history, lifecycle
from sitewell.service.crawls.requests import CrawlRequest, submit
from sitewell.service.errors import NotFoundError
from sitewell.service.knowledge_bases import exclusions
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.service.sources import progress
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import (
    Cause,
    Change,
    Crawl,
    Document,
    Event,
    EventKind,
    Holding,
    SourceKind,
    Status,
    freshness,
)
from sitewell.store.server.records import JobKind, KnowledgeBaseRow


def find(base: KnowledgeBase, document_id: str) -> Document:
    if found := base.documents.by("id", [document_id]):
        return found[0]
    raise NotFoundError("document")


def rename(service: Service, base_row: KnowledgeBaseRow, document_id: str, name: str | None) -> Document:
    base = service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        old = find(base, document_id)
        document = old._replace(name=name or None)
        base.documents.put([document])
        if document.name != old.name and document.gone_at is None:  # Followers would take a gone one to be back.
            with _edit(service, base_row, JobKind.RENAMING, document.url) as crawl:
                base.events.append(crawl.id, [_renaming(document)])
    return document


def _renaming(document: Document) -> Event:
    return Event(
        kind=EventKind.PAGE,
        at=time.time(),
        url=document.url,
        depth=document.depth,
        change=Change.CHANGED,
        document_id=document.id,
        content_id=document.content_id,
        previous_content_id=document.content_id,
        status=200,
        reason=Cause.RENAMED,
    )


def delete(service: Service, base_row: KnowledgeBaseRow, document: Document) -> None:
    """From every source. It stays out of later runs, until it is added again."""
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with _edit(service, base_row, JobKind.DELETION, document.url) as crawl:
        pages = store.source_pages.showing([document.id])
        exclusions.add(base, [document], [page.key for page in pages])
        for page in pages:
            progress.drop_page(service, page)
        base.delete_documents(crawl, [document])
        history.erase_texts(service, base_row.tenant, [document.key, *(page.key for page in pages)])


def release(
    service: Service, base_row: KnowledgeBaseRow, source_id: str, documents: Sequence[Document]
) -> list[Document]:
    """Takes them from one source. Gives those that were deleted, as no other holds them."""
    if not documents:
        return []
    with _edit(service, base_row, JobKind.DELETION, documents[0].url) as crawl:
        deleted = let_go(service.store.base(base_row.knowledge_base_id), crawl, source_id, documents)
        history.erase_texts(service, base_row.tenant, [each.key for each in deleted])
    return deleted


@contextmanager
def _edit(service: Service, base_row: KnowledgeBaseRow, kind: JobKind, url: str) -> Iterator[Crawl]:
    """A job that fetches nothing. Whoever hears of this knowledge base's changes hears of its events too."""
    base = service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        routes = schedules.routes_in(service, base.id)
        job = submit(service, base_row.tenant, kind, CrawlRequest([url], RunOptions()), base=base, routes=routes)
        crawl = base.crawl(job.crawl_id)
        assert crawl is not None
        yield crawl
        lifecycle.conclude(service, job, Status.COMPLETED)


def shown(base: KnowledgeBase, documents: Sequence[Document]) -> list[dict[str, Any]]:
    holdings = base.holdings.of(document.id for document in documents)
    return [_shown(document, list(holdings.get(document.id, {}).values())) for document in documents]


def _shown(document: Document, holdings: list[Holding]) -> dict[str, Any]:
    sources = [
        {
            "id": each.source_id,
            "kind": SourceKind.WEBSITE if each.is_chosen else SourceKind.IMPORT,
            "shown": each.source_id == document.source_id,
        }
        for each in sorted(holdings)
    ]
    return {
        "id": document.id,
        "url": document.url,
        "title": document.citation,
        "page_title": document.title,
        "status": document.status,
        "error": document.error,
        "reason": document.reason,
        **freshness(document),
        "version": document.version,
        "content_hash": document.content_hash,
        "fetched_at": timestamp(document.fetched_at),
        "source_id": next(
            (each.source_id for each in holdings if each.is_chosen and each.source_id == document.source_id), None
        ),
        "sources": sources,
    }
