"""What becomes of documents when a source no longer holds them."""

import time
from collections.abc import Sequence

from sitewell.crawling.site.judge import rank
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, Document, Event, EventKind, Holding


def let_go(base: KnowledgeBase, crawl: Crawl, source_id: str, documents: Sequence[Document]) -> list[Document]:
    """Each passes to the best of its other sources. Those that have none are deleted, and given back."""
    holdings, orphans = base.holdings.of(document.id for document in documents), []
    base.holdings.release(source_id, holdings)
    base.snapshots(source_id).remove_by("key", [document.key for document in documents])
    for document in documents:
        others = holdings.get(document.id, {})
        leaving = others.pop(source_id, None)
        # A gone page has no other text to fall back on, and what was read behind a log-in must not stay.
        is_private = (
            document.gone_at is not None and document.source_id == source_id and leaving and leaving.is_signed_in
        )
        if not others or (is_private and not any(each.is_signed_in for each in others.values())):
            orphans.append(document)
        elif document.source_id == source_id:
            _hand_over(base, crawl, document, leaving, max(others.values(), key=rank))
    base.delete_documents(crawl, orphans)
    return orphans


def _hand_over(base: KnowledgeBase, crawl: Crawl, document: Document, leaving: Holding | None, heir: Holding) -> None:
    inherited = document._replace(source_id=heir.source_id, depth=heir.depth)
    # What was read behind a log-in goes with the source that had it.
    if (
        leaving
        and leaving.is_signed_in
        and heir.recipe != leaving.recipe
        and heir.content_hash != document.content_hash
    ):
        (content,) = base.contents.by("id", [heir.content_id])
        inherited = inherited._replace(
            title=content.title,
            content_id=content.id,
            content_hash=content.content_hash,
            version=document.version + 1,
            fetched_at=heir.read_at,
            checked_at=heir.read_at,
        )
        event = Event(
            kind=EventKind.PAGE,
            at=time.time(),
            url=document.url,
            depth=heir.depth,
            change=Change.CHANGED,
            document_id=document.id,
            content_id=content.id,
        )
        base.forget_history(document)
        base.events.append(crawl.id, [event])
    base.documents.put([inherited])
