"""Keeps a knowledge base's search index up with its change log. Any number of processes may do so at once."""

import threading
import time
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple
from weakref import WeakValueDictionary

from sitewell.errors import DiskFullError
from sitewell.search.words.entries import entries_of
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.records import Entry, Indexed, Progress, Version

FORMAT = 6  # Raise it when chunks or terms change: an index of another format is built again, vectors and all.

_STEP_DOCUMENTS = 200
_STEP_CHUNKS = 200  # A transaction ends with the document that passes this many, and holds no more of any one.
_MORE_TO_COME = "+"  # Follows the content's id in every part of a document but its last.
_MOST_PAUSED = 2

# The rest of a long document, by its content and the chunks done. It only saves splitting it again for each part.
_paused: dict[tuple[str, int], Iterator[Entry]] = {}
# Only one of several steps made at once is written, so the threads of a process take turns.
_stepping: WeakValueDictionary[tuple[object, int], threading.Semaphore] = WeakValueDictionary()


class _Due(NamedTuple):
    """A document to check, and how far the index has come once it is."""

    document_id: str | None
    progress: Progress


def catch_up(base: KnowledgeBase, seconds: float | None = None) -> bool:
    """True when the index holds every change made before the call. Stops after about `seconds`."""
    index, started = SearchIndex(base), time.monotonic()
    goal, has_stepped = index.last_change_seq(), False
    stepping = _stepping.setdefault((base.database, base.id), threading.Semaphore())
    while goal and (last_seq := index.last_change_seq()):
        progress = current_progress(index)
        is_current = progress is not None and progress.swept_to is None and progress.change_seq >= goal
        if progress is None:
            _begin(index)
        elif is_current and not index.vectors.has_dropped():
            break
        else:
            base.database.give_way()
            left = None if seconds is None else max(started + seconds - time.monotonic(), 0)
            if (has_stepped and left == 0) or not stepping.acquire(timeout=left):
                return False
            try:
                if is_current:
                    _purge_vectors(index, progress)
                elif index.progress() == progress:
                    is_sweeping = progress.swept_to is not None
                    due = _swept(base, index, progress) if is_sweeping else _logged(base, progress, last_seq)
                    _step(base, index, progress, due)
            finally:
                stepping.release()
            has_stepped = True
    return True


def catch_up_to_search(base: KnowledgeBase, seconds: float | None) -> bool:
    """What the index holds can still be searched when nothing can be written."""
    try:
        return catch_up(base, seconds)
    except DiskFullError:
        return False


def current_progress(index: SearchIndex) -> Progress | None:
    """None if there is no index of this format."""
    progress = index.progress()
    return progress if progress and progress.format == FORMAT else None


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


def _purge_vectors(index: SearchIndex, progress: Progress) -> None:
    with index.transaction():
        if index.progress() == progress:
            index.vectors.purge_some()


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
    indexed = index.indexed(ids)
    versions: dict[str, Version] = {}
    chunks, reached = 0, before
    for document_id, progress in due:
        old = indexed.get(document_id or "", Indexed(None, 0))
        if document_id and document_id not in versions and current.get(document_id) != old.content_id:
            version, is_whole = _next_part(base, document_id, current.get(document_id, ""), old)
            versions[document_id] = version
            chunks += max(len(version.entries), old.chunks - version.kept)
            if not is_whole:
                break
        reached = progress
        if chunks >= _STEP_CHUNKS:
            break
    with index.transaction():
        if index.progress() == before:  # Or another process has done this step.
            index.write(list(versions.values()), reached)


def _next_part(base: KnowledgeBase, document_id: str, content_id: str, old: Indexed) -> tuple[Version, bool]:
    """And whether it is the last. A long document's old chunks go, and its new ones come, a step's worth at a time."""
    start = old.chunks if old.content_id == content_id + _MORE_TO_COME else 0
    if not start and old.chunks > _STEP_CHUNKS:
        return Version(document_id, content_id, [], kept=old.chunks - _STEP_CHUNKS), False
    entries = _paused.pop((content_id, start), None)
    if entries is None:
        content = base.contents.load([content_id]).get(content_id)
        entries = entries_of(content, start) if content else iter(())
    part = list(islice(entries, _STEP_CHUNKS))
    if (following := next(entries, None)) is None:
        return Version(document_id, content_id, part, kept=start), True
    for oldest in list(_paused)[:-_MOST_PAUSED]:
        _paused.pop(oldest, None)
    _paused[content_id, start + len(part)] = chain([following], entries)
    return Version(document_id, content_id + _MORE_TO_COME, part, kept=start), False
