"""Makes a vector store's records of some documents equal to those documents."""

import time
from collections import defaultdict
from collections.abc import Coroutine, Iterator, Sequence
from itertools import accumulate
from typing import Any, Protocol, TypeVar
from uuid import UUID

from sitewell import limits
from sitewell.deliver.connectors.collection import PAGE_RECORDS, Collection, Listed, Record
from sitewell.deliver.sending import DeliveryError
from sitewell.page import Content, digest
from sitewell.search.chunking.chunks import Chunk, chunk_entries, chunks_of
from sitewell.search.vectors.embedder import Embedder
from sitewell.search.vectors.index import vectors_of
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document
from sitewell.store.server.records import KnowledgeBaseRow
from sitewell.version import VERSION

Result = TypeVar("Result")

_RECORDS_AT_ONCE = 64
_MOST_PAGES = 500_000 // PAGE_RECORDS  # More than the longest document has.


class Run(Protocol):
    def __call__(self, work: Coroutine[Any, Any, Result]) -> Result: ...


def live_documents(base: KnowledgeBase, ids: Sequence[str]) -> dict[str, Document]:
    return {each.id: each for each in base.documents.by("id", ids) if each.gone_at is None}


class RecordWriter:
    """It keeps no state: the store's own records say what is done, so it can be stopped anywhere."""

    def __init__(
        self, base: KnowledgeBase, base_row: KnowledgeBaseRow, embedder: Embedder, collection: Collection, run: Run
    ) -> None:
        self._base, self._base_row, self._embedder = base, base_row, embedder
        self._collection, self._run = collection, run
        self._records: list[Record] = []
        self._vectors: list[list[float]] = []

    def sync(self, ids: Sequence[str], seconds: float) -> int:
        """Gives how many of the first ones are done. It writes for about `seconds`, and at least once."""
        documents = live_documents(self._base, ids)
        sizes = self._base.contents.sizes(each.content_id for each in documents.values())
        totals = accumulate(sizes.get(documents[each].content_id, 0) if each in documents else 0 for each in ids)
        ids = ids[: max(sum(total <= limits.BATCH_BYTES for total in totals), 1)]
        stored, self._seconds_left = self._stored(ids), seconds
        versions = {each: self._version(documents[each]) for each in ids if each in documents}
        done: list[str] = []
        for each in ids:
            if each in documents and not self._write(documents[each], versions[each], stored[each]):
                break
            done.append(each)
        self._flush()
        # The old records go last, so that a search never misses an edited page.
        outdated = [each for each in done if any(old.version != versions.get(each) for old in stored[each])]
        if outdated:
            kept = [versions[each] for each in outdated if each in versions]
            self._run(self._collection.remove(outdated, but_versions=kept))
        return len(done)

    def _version(self, document: Document) -> str:
        """A new release may split or embed a page otherwise."""
        said = (document.id, document.content_id, document.key, document.url, document.citation)
        return digest(VERSION, self._embedder.identity, *said)[:32]

    def _stored(self, ids: Sequence[str]) -> dict[str, list[Listed]]:
        stored, cursor = defaultdict(list), None
        for _ in range(_MOST_PAGES):
            page, cursor = self._run(self._collection.listed(ids, cursor))
            for record in page[:PAGE_RECORDS]:
                stored[record.document_id].append(record)
            if cursor is None:
                return stored
        raise DeliveryError(f"{self._collection.name} lists more records than were written to it")

    def _write(self, document: Document, version: str, stored: list[Listed]) -> bool:
        """False if the time ran out first."""
        current = [each for each in stored if each.version == version]
        if current and current[0].chunk_count == len(current):
            return True
        content = self._base.contents.load([document.content_id]).get(document.content_id)
        if content is None:  # It has just been replaced, and the feed will say so.
            return True
        written = {each.id for each in current}
        missing = [each for each in self._records_of(document, content, version) if each[0].id not in written]
        for part in parts(missing, _RECORDS_AT_ONCE):
            if self._seconds_left <= 0:
                return False
            started = time.monotonic()
            self._vectors += vectors_of(self._base, self._embedder, content, [chunk for _, chunk in part]).tolist()
            self._records += [record for record, _ in part]
            if len(self._records) >= _RECORDS_AT_ONCE:
                self._flush()
            self._seconds_left -= time.monotonic() - started
        return True

    def _records_of(self, document: Document, content: Content, version: str) -> Iterator[tuple[Record, Chunk]]:
        chunks = list(chunks_of(content))
        for position, (entry, chunk) in enumerate(zip(chunk_entries(document, content), chunks, strict=True)):
            record = Record(
                id=str(UUID(digest(document.id, entry["id"])[:32])),  # Two knowledge bases may have the same chunk.
                knowledge_base=self._base_row.slug,
                knowledge_base_id=self._base_row.global_id,
                document_id=document.id,
                version=version,
                chunk_count=len(chunks),
                position=position,
                chunk_id=entry["id"],
                **{name: entry[name] for name in ("url", "title", "heading", "headings", "text")},
            )
            yield record, chunk

    def _flush(self) -> None:
        if self._records:
            self._run(self._collection.put(self._records, self._vectors))
        self._records, self._vectors = [], []
