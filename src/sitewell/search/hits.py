"""The search itself."""

from typing import NamedTuple

from sitewell.search.chunking.chunks import Chunk
from sitewell.search.chunking.sections import cited_url
from sitewell.search.ranking import Scored, Scorer, in_order, values_of
from sitewell.search.words.entries import chunk_from
from sitewell.search.words.index import FORMAT
from sitewell.search.words.query import query_of
from sitewell.search.words.retrieval import counts_of, shortlist
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document, freshness
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.words import MOST_RANKED

MOST_HITS = 1_000

_SHORTLIST = 120
_OF_GONE = 0.5


class Hit(NamedTuple):
    url: str
    title: str
    heading: str
    text: str
    score: float
    gone: bool
    document_id: str
    stale: bool
    checked_at: str

    @property
    def citation(self) -> str:
        """Its title and headings on one line."""
        headings = self.heading.removeprefix(f"{self.title} > ") if self.heading != self.title else ""
        return " > ".join(filter(None, (self.title, headings)))

    @property
    def caveat(self) -> str:
        return (
            " (gone from the site)"
            if self.gone
            else f" (stale: last confirmed {self.checked_at})"
            if self.stale
            else ""
        )


def search(base: KnowledgeBase, typed: str, limit: int = 10, *, include_gone: bool = False) -> list[Hit]:
    """The best chunks that the index holds, the best first. Call `catch_up` before it."""
    index, query = SearchIndex(base), query_of(typed)
    progress = index.progress()
    if not query.telling or progress is None or progress.format != FORMAT or not progress.chunks:
        return []
    counts = counts_of(index.words, query, progress)
    values = values_of(query, counts, progress.chunks)
    size = max(_SHORTLIST, limit)
    while True:
        candidates = index.candidates(shortlist(index.words, query, counts, values, size))
        # Names, addresses and deletions come from the documents themselves, so they are never behind.
        known = base.documents.by("id", {chunk.document_id for chunk in candidates})
        documents = {each.id: each for each in known if include_gone or each.gone_at is None}
        is_enough = sum(chunk.document_id in documents for chunk in candidates) >= max(_SHORTLIST / 2, limit)
        if is_enough or len(candidates) < size or size >= MOST_RANKED:
            break
        size *= 4  # Gone pages have crowded the shortlist.
    scorer, chunks, scored = Scorer(query, values, progress.characters / progress.chunks), {}, []
    for found in candidates:
        if document := documents.get(found.document_id):
            chunks[found.id] = chunk = chunk_from(found.passage)
            score = scorer.score(found, chunk.text)
            scored.append(Scored(score if document.gone_at is None else score * _OF_GONE, found))
    return [_hit(documents[found.document_id], chunks[found.id], score) for score, found in in_order(scored)[:limit]]


def _hit(document: Document, chunk: Chunk, score: float) -> Hit:
    url, is_gone = cited_url(document.url, chunk.anchor), document.gone_at is not None
    return Hit(
        url,
        document.citation,
        chunk.heading,
        chunk.text,
        float(f"{score:.4g}"),
        is_gone,
        document.id,
        **freshness(document),
    )
