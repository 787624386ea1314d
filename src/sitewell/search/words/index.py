"""Keeps a knowledge base's search index up with its change log. Any number of processes may do so at once."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sitewell.search.words.entries import entries_of
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.records import Progress, Version

FORMAT = 4  # Raise it when chunks or terms change: an index of another format is built again.

_STEP_DOCUMENTS = 200
_STEP_CHUNKS = 500  # A transaction ends with the document that passes this many.


class _Due(NamedTuple):
    """A document to check, and how far the index has come once it is."""

    document_id: str | None
    progress: Progress


def catch_up(base: KnowledgeBase, seconds: float | None = None) -> bool:
    """True when the index holds every change made before the call. Stops after about `seconds`."""
    index, started = SearchIndex(base), time.monotonic()
    goal, has_stepped = index.last_change_seq(), False
    while goal and (last_seq := index.last_change_seq()):
        progress = index.progress()
        if progress is None or progress.format != FORMAT:
            _begin(index)
        elif progress.swept_to is None and progress.change_seq >= goal:
            break
        elif has_stepped and seconds is not None and time.monotonic() - started >= seconds:
            return False
        else:
            is_sweeping = progress.swept_to is not None
            _step(
                base,
                index,
                progress,
                _swept(base, index, progress) if is_sweeping else _logged(base, progress, last_seq),
            )
            has_stepped = True
    return True


def forget(base: KnowledgeBase) -> None:
    index = SearchIndex(base)
    with index.transaction():
        index.drop()


def _begin(index: SearchIndex) -> None:
    with index.transaction():
        progress, last_seq = index.progress(), index.last_change_seq()
        if last_seq is not None and (progress is None or progress.format != FORMAT):
            index.drop()
            index.create(Progress(FORMAT, last_seq))


def _logged(base: KnowledgeBase, progress: Progress, last_seq: int) -> list[_Due]:
    changes = base.events.changes(progress.change_seq, _STEP_DOCUMENTS)
    if not changes or changes[-1].change_seq != progress.change_seq + len(changes):
        # The log has dropped changes that the index never saw, so every document is checked instead.
        return [_Due(None, progress._replace(change_seq=last_seq, swept_to=""))]
    return [_Due(change.document_id, progress._replace(change_seq=change.change_seq or 0)) for change in changes]


def _swept(base: KnowledgeBase, index: SearchIndex, progress: Progress) -> list[_Due]:
    documents = base.documents.after(progress.swept_to or "", _STEP_DOCUMENTS)
    return (
        [_Due(document.id, progress._replace(swept_to=document.key)) for document in documents]
        or [_Due(document_id, progress) for document_id in index.deleted_documents(_STEP_DOCUMENTS)]
        or [_Due(None, progress._replace(swept_to=None))]
    )


def _step(base: KnowledgeBase, index: SearchIndex, before: Progress, due: Sequence[_Due]) -> None:
    """The slow part, making the entries, is done before the transaction."""
    ids = [each.document_id for each in due if each.document_id]
    current = {document.id: document.content_id for document in base.documents.by("id", ids)}
    indexed = index.content_ids(ids)
    versions: dict[str, Version] = {}
    chunks, reached = 0, before
    for document_id, progress in due:
        reached = progress
        if document_id and document_id not in versions and current.get(document_id) != indexed.get(document_id):
            versions[document_id] = version = _version(base, document_id, current.get(document_id, ""))
            if (chunks := chunks + len(version.entries)) >= _STEP_CHUNKS:
                break
    with index.transaction():
        if index.progress() == before:  # Or another process has done this step.
            index.write(list(versions.values()), reached)


def _version(base: KnowledgeBase, document_id: str, content_id: str) -> Version:
    content = base.contents.load([content_id]).get(content_id)
    return Version(document_id, content_id, list(entries_of(content)) if content else [])
