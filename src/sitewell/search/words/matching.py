"""One query against the word index, in each language that the pages are in."""

from collections.abc import Sequence
from typing import NamedTuple

from sitewell.search.ranking import Scorer, values_of
from sitewell.search.words import spelling
from sitewell.search.words.entries import names_of
from sitewell.search.words.query import MOST_CHARACTERS, Query, query_of
from sitewell.search.words.retrieval import counts_of, shortlist
from sitewell.search.words.terms import is_unspaced, terms_of
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.records import Candidate, Progress, Scope

_MOST_LANGUAGES = 3  # To retrieve in: those in which most of the query is found.
_MOST_TYPOS = 3  # With more unknown words, the query is in another language or about something else.


class _Reading(NamedTuple):
    """The query as one language's rules stem it."""

    query: Query
    counts: dict[str, int]
    values: dict[str, float]
    worth: float  # With the words that no page has, which are worth the most.
    scorer: Scorer
    named: list[str]  # The documents whose given names have its words.

    @property
    def found(self) -> float:
        return sum(self.counts.get(term, 0) > 0 for term in self.query.telling) / (len(self.query.telling) or 1)


class WordMatcher:
    def __init__(self, base: KnowledgeBase, progress: Progress, typed: str, dictionary: Sequence[str] = ()) -> None:
        """A word of the dictionary is never taken for a typo."""
        self._index, self._progress = SearchIndex(base), progress
        self._names = self._index.given_names()
        self.text = typed[:MOST_CHARACTERS]
        self.meant: list[str] = []  # In place of its typos, also where the site does not use the word.
        self._read()
        self._correct(dictionary)

    @property
    def languages(self) -> list[str]:
        return sorted(self._readings, key=lambda each: -self._readings[each].found)[:_MOST_LANGUAGES]

    @property
    def is_empty(self) -> bool:
        return not any(each.query.telling for each in self._readings.values())

    def shortlist(self, size: int, scope: Scope | None) -> list[int]:
        ids: list[int] = []
        for each in {tuple(self._readings[each].values): self._readings[each] for each in self.languages}.values():
            ids += shortlist(self._index.words, each.query, each.counts, each.values, size, self._index.within(scope))
            ids += self._index.openings(each.named).values()
        return list(dict.fromkeys(ids))

    def score(self, chunk: Candidate, document: Document) -> tuple[float, float]:
        """With the share of the query's worth that the chunk has."""
        reading = self._reading_of(chunk)
        score, covered = reading.scorer.score(_named(chunk, document))
        return score, round(covered / (reading.worth or 1), 6)

    def _reading_of(self, chunk: Candidate) -> _Reading:
        return self._readings.get(chunk.language) or next(iter(self._readings.values()))

    def _read(self) -> None:
        self._readings = {each: self._reading_in(each) for each in self._progress.chunks_by_language}

    def _reading_in(self, language: str) -> _Reading:
        query, progress = query_of(self.text, language), self._progress
        counts, named = counts_of(self._index.words, query, progress), []
        for document_id, name in self._names.items():
            if shared := set(query.telling).intersection(names_of(name, language).split()):
                counts |= {term: counts.get(term, 0) + 1 for term in shared if term in counts}
                named.append(document_id)
        values = values_of(query, counts, progress.chunks)
        ideal = values_of(query, {term: count or 1 for term, count in counts.items()}, progress.chunks)
        scorer = Scorer(query, values, progress.characters / progress.chunks)
        return _Reading(query, counts, values, sum(ideal.values()), scorer, named)

    def _correct(self, dictionary: Sequence[str]) -> None:
        unknown = [word for word in dict.fromkeys(spelling.WORD.findall(self.text)) if self._is_on_no_page(word)]
        typos, corrections = [word for word in unknown if word.lower() not in dictionary], {}
        if len(typos) > _MOST_TYPOS:
            return
        for word in typos:
            found = (spelling.on_the_site(self._index, word, language, dictionary) for language in self.languages)
            if correction := next(filter(None, found), None):
                corrections[word] = correction
            if meant := correction or spelling.in_the_language(word, dictionary):
                self.meant.append(meant)
        if corrections:
            self.text = spelling.WORD.sub(lambda word: corrections.get(word[0], word[0]), self.text)
            self._read()

    def _is_on_no_page(self, word: str) -> bool:
        return not is_unspaced(word) and all(
            reading.counts.get(terms_of(word.lower(), language)) == 0 for language, reading in self._readings.items()
        )


def _named(chunk: Candidate, document: Document) -> Candidate:
    """A name that the user gave counts as a title. It is not indexed, so it is never behind."""
    if not document.name:
        return chunk
    return chunk._replace(
        fields=chunk.fields._replace(title=names_of(document.name, chunk.language) + chunk.fields.title)
    )
