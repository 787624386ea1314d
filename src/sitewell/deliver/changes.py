"""Events as the entries of a change feed."""

from collections.abc import Sequence
from typing import Any

from sitewell.deliver.diffs import diff
from sitewell.page import timestamp
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Event


def change_objects(base: KnowledgeBase, events: Sequence[Event]) -> list[dict[str, Any]]:
    documents = base.documents.by("id", {event.document_id for event in events if event.document_id})
    names = {document.id: document.name for document in documents}
    return [_change(base, event, names.get(event.document_id or "")) for event in events]


def _change(base: KnowledgeBase, event: Event, name: str | None) -> dict[str, Any]:
    contents = base.contents.load(filter(None, (event.previous_content_id, event.content_id)))
    old, new = contents.get(event.previous_content_id or ""), contents.get(event.content_id or "")
    text, added, removed = diff(event.url or "", old, new)
    return {
        "seq": event.change_seq,
        "kind": event.change,
        "url": event.url,
        "title": next((content.title for content in (new, old) if content), None),
        "name": name,
        "previous_url": event.previous_url,
        "returned": event.change == Change.ADDED and old is not None,
        "document_id": event.document_id,
        "reason": event.reason,
        "at": timestamp(event.at),
        "diff": text,
        "lines_added": added,
        "lines_removed": removed,
    }
