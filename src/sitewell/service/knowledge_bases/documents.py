"""What users do to documents."""

from collections.abc import Iterable, Sequence
from typing import Any

from sitewell.options import RunOptions
from sitewell.page import timestamp
from sitewell.service.crawls import lifecycle
from sitewell.service.crawls.requests import CrawlRequest, submit
from sitewell.service.errors import NotFoundError
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.store.documents import Exclusion
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document, Reason, Status
from sitewell.store.server.records import JobKind, KnowledgeBaseRow


def find(base: KnowledgeBase, document_id: str) -> Document:
    if found := base.documents.by("id", [document_id]):
        return found[0]
    raise NotFoundError("document")


def rename(base: KnowledgeBase, document_id: str, name: str | None) -> Document:
    with base.transaction():
        document = find(base, document_id)._replace(name=name or None)
        base.documents.put([document])
    return document


def delete(
    service: Service, base_row: KnowledgeBaseRow, documents: Sequence[Document], more_keys: Iterable[str] = ()
) -> None:
    """They stay out of later refreshes, until they are added again."""
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        base.exclusions.put(Exclusion(key, Reason.DELETED) for key in {*more_keys, *(each.key for each in documents)})
        for page in store.source_pages.showing([document.id for document in documents]):
            store.source_pages.drop(page.source_id, [page.key])
        drop(service, base_row, documents)


def drop(service: Service, base_row: KnowledgeBaseRow, documents: Sequence[Document]) -> None:
    """Whoever hears of this knowledge base's changes hears of these too."""
    if not documents:
        return
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        payloads = (
            schedules.payload_of(service, each)
            for each in store.schedules.where(knowledge_base_id=base.id, source_id=None)
        )
        routes = [route for payload, caller in payloads for route in payload.routes(caller.api_key)]
        request = CrawlRequest([documents[0].url], RunOptions())
        job = submit(service, base_row.tenant, JobKind.DELETION, request, base=base, routes=routes)
        crawl = base.crawl(job.crawl_id)
        assert crawl is not None
        base.delete_documents(crawl, documents)
        lifecycle.conclude(service, job, Status.COMPLETED)


def shown(document: Document) -> dict[str, Any]:
    return {
        "id": document.id,
        "url": document.url,
        "title": document.citation,
        "page_title": document.title,
        "status": document.status,
        "error": document.error,
        "version": document.version,
        "content_hash": document.content_hash,
        "fetched_at": timestamp(document.fetched_at),
        "source_id": document.source_id,
    }
