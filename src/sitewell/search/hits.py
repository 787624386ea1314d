"""The search itself."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TYPE_CHECKING, NamedTuple

from sitewell.search.citations import url_of
from sitewell.search.fusion import WEAK, Evidence, Mode, fused, strength
from sitewell.search.passages import Passage
from sitewell.search.ranking import Scored, in_order
from sitewell.search.words.index import current_progress
from sitewell.search.words.matching import WordMatcher
from sitewell.search.words.query import MOST_CHARACTERS
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document, freshness
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.records import Candidate, Scope

if TYPE_CHECKING:
    from sitewell.search.vectors.embedder import Embedder
    from sitewell.search.vectors.matching import MeaningMatcher

MOST_HITS = 1_000

# The candidates that the words and the meaning each give. A second round only adds hits below those of the first,
# so the order is the same however many are asked for, and pages of hits never overlap.
_ROUNDS = ((120, 60), (MOST_HITS, MOST_HITS))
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
    weak: bool

    @property
    def citation(self) -> str:
        """Its title and headings on one line."""
        headings = self.heading.removeprefix(f"{self.title} > ") if self.heading != self.title else ""
        return " > ".join(filter(None, (self.title, headings)))

    @property
    def caveat(self) -> str:
        if self.gone:
            return " (gone from the site)"
        return f" (stale: last confirmed {self.checked_at})" if self.stale else ""


class _Found(NamedTuple):
    chunk: Candidate
    document: Document


class Search:
    """One query against what the index holds. `results.answer` also brings the index up to date."""

    def __init__(self, base: KnowledgeBase, typed: str, scope: Scope, embedder: "Embedder | None" = None) -> None:
        self._base, self._index, self._scope, self._embedder = base, SearchIndex(base), scope, embedder
        self._typed = typed[:MOST_CHARACTERS]
        self._words: WordMatcher | None = None
        progress = current_progress(self._index)
        if progress and progress.chunks:
            words = WordMatcher(base, progress, typed, embedder.dictionary if embedder else ())
            self._words = None if words.is_empty else words
        self.text = self._words.text if self._words else self._typed  # With its typos corrected.
        self.languages = self._words.languages if self._words else []
        self.embedded_to = 0  # The id of the last vector that `hits` took into account.

    def likely_passages(self, count: int) -> list[int]:
        """The keys of those that the words find, which are the first worth embedding."""
        if self._words is None:
            return []
        ids = self._words.shortlist(count, self._scope if self._scope.url_prefix else None)
        return [chunk.passage_key for chunk in self._index.candidates(ids)]

    def hits(self, limit: int, mode: Mode = Mode.HYBRID, embedded_to: int | None = None) -> list[Hit]:
        """The best first. With `embedded_to` of an earlier search, vectors that came since then are left out."""
        if self._words is None:
            return []
        meaning = None if mode == Mode.WORDS else self._meaning(self._words, embedded_to)
        hits: list[Hit] = []
        seen: set[int] = set()
        for sizes in _ROUNDS:
            found, has_more = self._shortlisted(self._words, meaning, mode, sizes)
            evidence = dict(self._evidence(self._words, meaning, found))
            scores = fused(list(evidence.values()), self.text, mode)
            scored = (
                Scored(score * (1 if each.document.gone_at is None else _OF_GONE), each.chunk)
                for score, each in zip(scores, found.values(), strict=True)
            )
            ordered = [each for each in in_order(scored) if each.chunk.id not in seen]
            if ordered:
                # The best hit's score is its strength, so that those of several knowledge bases can be merged.
                best = hits[-1].score if hits else max(strength(evidence[ordered[0].chunk.id]), 0.01)
                for score, chunk in ordered[: limit - len(hits)]:
                    is_weak = strength(evidence[chunk.id]) < WEAK
                    hits.append(_hit(found[chunk.id], best * score / ordered[0].score, is_weak))
                    seen.add(chunk.id)
            if len(hits) == limit or not has_more:
                break
        return hits

    def _meaning(self, words: WordMatcher, embedded_to: int | None) -> "MeaningMatcher | None":
        model = self._index.vectors.model(self._embedder.identity) if self._embedder else None
        if self._embedder is None or model is None or embedded_to == 0:
            return None
        from sitewell.search.vectors.matching import MeaningMatcher

        self.embedded_to = min(model.last_id, embedded_to or model.last_id)
        model = model._replace(last_id=self.embedded_to)
        # What looks like a typo may be a rare word that the model understands, so it stays.
        return MeaningMatcher(self._index, model, self._embedder, " ".join([self._typed, *words.meant]))

    def _shortlisted(
        self, words: WordMatcher, meaning: "MeaningMatcher | None", mode: Mode, sizes: tuple[int, int]
    ) -> tuple[dict[int, _Found], bool]:
        """And whether larger shortlists could hold more."""
        # To filter costs time, so without a prefix it is done only if gone pages have crowded the shortlists.
        for scope in (self._scope,) if self._scope.url_prefix else (None, self._scope):
            with ThreadPoolExecutor(1) as other_core:
                nearest = meaning and other_core.submit(copy_context().run, meaning.shortlist, sizes[1], scope)
                by_words = [] if mode == Mode.MEANING else words.shortlist(sizes[0], scope)
                by_meaning = nearest.result() if nearest else []
            ids = sorted({*by_words, *by_meaning})
            found = self._found(ids)
            has_more = len(by_words) >= sizes[0] or len(by_meaning) >= sizes[1]
            if not has_more or 2 * len(found) >= len(ids):
                break
        return found, has_more

    def _found(self, ids: list[int]) -> dict[int, _Found]:
        chunks, (prefix, include_gone) = self._index.candidates(ids), self._scope
        # Names, addresses and deletions come from the documents themselves, so they are never behind.
        known = self._base.documents.by("id", {chunk.document_id for chunk in chunks})
        documents = {each.id: each for each in known if each.url.startswith(prefix)}
        return {
            chunk.id: _Found(chunk, document)
            for chunk in chunks
            if (document := documents.get(chunk.document_id)) and (include_gone or document.gone_at is None)
        }

    def _evidence(
        self, words: WordMatcher, meaning: "MeaningMatcher | None", found: dict[int, _Found]
    ) -> Iterator[tuple[int, Evidence]]:
        similarities, openings = {}, {}
        if meaning:
            openings = self._index.openings({each.document.id for each in found.values()}, "passage_key")
            similarities = meaning.similarities(
                {*openings.values(), *(each.chunk.passage_key for each in found.values())}
            )
        for chunk, document in found.values():
            score, coverage = words.score(chunk, document)
            evidence = Evidence(
                words=score,
                coverage=coverage,
                similarity=similarities.get(chunk.passage_key),
                page_similarity=similarities.get(openings.get(document.id, -1)),
                link_share=chunk.link_share,
            )
            yield chunk.id, evidence


def _hit(found: _Found, score: float, is_weak: bool) -> Hit:
    document, passage = found.document, Passage.unpacked(found.chunk.passage)
    return Hit(
        url=url_of(document.url, passage),
        title=document.citation,
        heading=passage.chunk.heading,
        text=passage.chunk.text,
        score=float(f"{score:.4g}"),
        gone=document.gone_at is not None,
        document_id=document.id,
        weak=is_weak,
        **freshness(document),
    )
