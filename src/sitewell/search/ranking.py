"""How well a chunk answers a query: BM25 for its text, and more where the query names it.

The weights were fitted to the queries of benchmarks/search_quality.py, for all its manuals at once.
"""

import re
from collections.abc import Iterable, Mapping
from math import log, pow, sqrt
from typing import NamedTuple

from sitewell.search.passages import Passage
from sitewell.search.prose import without_links
from sitewell.search.words.query import Query
from sitewell.store.search.records import Candidate, Fields

_SATURATION, _LENGTH_EFFECT = 1.2, 0.3  # BM25's k1 and b.

# In shares of one term's value.
_IN_TITLE, _IN_HEADING, _IN_DEFINED, _IN_OUTER = 0.4, 0.4, 0.4, 0.4
_FILLS_TITLE, _FILLS_HEADING = 0.3, 0.5
_PAIR_IN_TEXT, _PAIR_IN_NAME = 0.4, 0.5

# In shares of the whole query's value.
_IS_TITLE, _IS_NAME, _ENDS_NAME = 0.5, 1.2, 0.4
_IS_MEMBER, _IS_OWNERS_MEMBER, _IS_TITLES_MEMBER = 1.5, 2.1, 2.5  # For List.add: any add, one under List, one of List.
_AS_TYPED, _SET_OFF = 0.4, 0.8

_OF_OTHER_INFLECTION = 0.6
_COVERAGE_EFFECT = 0.5
LOST_TO_LINKS = 0.7
_NEARLY_ALL = 0.8

_SUPPORT, _FURTHER_SUPPORT = 0.2, 0.7
_REPEAT, _MOST_REPEATS = 0.8, 5


def values_of(query: Query, counts: Mapping[str, int], chunks: int) -> dict[str, float]:
    """What each term that the index has is worth: the rarer, the more."""
    return {
        term: weight * log(1 + (max(chunks - count, 0) + 0.5) / (count + 0.5))
        for term, weight in query.weights.items()
        if (count := counts[term])
    }


class Scorer:
    def __init__(self, query: Query, values: Mapping[str, float], mean_length: float) -> None:
        self._query, self._mean_length, self._total = query, mean_length, sum(values.values())
        self._terms = [(f" {term} ", value) for term, value in values.items()]
        self._pairs = [
            (f" {one} {other} ", sqrt(values[one] * values[other]))
            for one, other in query.pairs
            if one in values and other in values
        ]
        self._typed = query.typed.lower()
        # The words come first, and look back for their own start, because the engine finds a literal quickly.
        self._as_typed = re.compile(rf"{re.escape(self._typed)}(?<!\w.{{{len(self._typed)}}})(?!\w)")
        last_word = re.escape(re.split(r"[\s.:]", self._typed)[-1])
        self._named_as_typed = re.compile(rf"^(?:#+ .*|\*\*.*|[|*-] \W*)(?<!\w){last_word}(?!\w)", re.M)

    def score(self, chunk: Candidate) -> tuple[float, float]:
        """Also gives the value of the terms that it has at all."""
        fields = chunk.fields
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(fields.body) / self._mean_length)
        score, covered = self._of_terms(fields, damping)
        if not covered:
            return 0, 0
        score += self._of_pairs(fields, damping)
        score += _FILLS_HEADING * self._filling(fields.heading) + _FILLS_TITLE * self._filling(fields.title)
        as_name = self._as_name(fields)
        if as_name or covered > _NEARLY_ALL * self._total:  # No other can have it as typed, and unpacking takes time.
            score += self._total * self._with_spelling(as_name, Passage.unpacked(chunk.passage).chunk.text)
        if as_name >= _IS_OWNERS_MEMBER:  # Where List.add is defined, the two names are seldom written together.
            score += self._total - covered
        else:
            score *= pow(covered / self._total, _COVERAGE_EFFECT)
        if fields.title.startswith(f" {self._query.whole} \n"):
            # A chapter's first page may be all links, and is still what its name asks for.
            return score * (1 - LOST_TO_LINKS * chunk.link_share / 2) + _IS_TITLE * self._total, covered
        return score * (1 - LOST_TO_LINKS * chunk.link_share), covered

    def _of_terms(self, fields: Fields, damping: float) -> tuple[float, float]:
        """Also gives the value of the terms that it has at all."""
        title, outer, heading, defined, body = fields
        score = covered = 0.0
        for term, value in self._terms:
            times = body.count(term)
            share = times / (times + damping) + _IN_TITLE * (term in title)
            share += _IN_HEADING if term in heading else _IN_DEFINED if term in defined else _IN_OUTER * (term in outer)
            if share:
                score += value * share
                covered += value
        return score, covered

    def _of_pairs(self, fields: Fields, damping: float) -> float:
        score, names = 0.0, fields.title + fields.heading + fields.defined
        for pair, value in self._pairs:
            times = fields.body.count(pair)
            score += value * (_PAIR_IN_TEXT * times / (times + damping) + _PAIR_IN_NAME * (pair in names))
        return score

    def _filling(self, names: str) -> float:
        """The value of the terms in the first name, by how much of it they make up."""
        name = names.partition("\n")[0]
        found = [(len(term) - 1, value) for term, value in self._terms if term in name]
        return sum(value for _, value in found) * sum(size for size, _ in found) / len(name) if found else 0

    def _as_name(self, fields: Fields) -> float:
        query, names = self._query, f"\n{fields.heading}{fields.defined}"
        if query.typed.startswith("-") and f" {query.whole} " in names:  # A flag is listed with its value and aliases.
            return _IS_NAME
        if f" {query.whole} \n" in names:
            return _IS_TITLES_MEMBER if query.member else _IS_NAME if f"\n {query.whole} \n" in names else _ENDS_NAME
        if not query.member or f"\n {query.member} \n" not in names:
            return 0
        if fields.title.startswith(f" {query.owner} \n"):
            return _IS_TITLES_MEMBER
        return _IS_OWNERS_MEMBER if f" {query.owner} \n" in fields.title + fields.outer else _IS_MEMBER

    def _with_spelling(self, as_name: float, markdown: str) -> float:
        typed, lowered = self._query.typed, markdown.lower()
        if as_name and not self._named_as_typed.search(lowered):
            as_name *= _OF_OTHER_INFLECTION  # `formatted` is not the `format` that was asked for.
        if self._typed not in lowered or not self._as_typed.search(without_links(lowered)[0]):
            return as_name
        # Code and italics are how manuals mark the name of a thing, and a term where it is first explained.
        is_set_off = f"`{typed}`" in markdown or f"`{typed}(" in markdown or f"*{self._typed}*" in lowered
        return _AS_TYPED + max(as_name, _SET_OFF * is_set_off)


class Scored(NamedTuple):
    score: float
    chunk: Candidate


def in_order(scored: Iterable[Scored]) -> list[Scored]:
    """A page with several good chunks rises, but each after its best counts for less, to leave room for others."""
    pages: dict[str, list[Scored]] = {}
    for each in sorted(scored, key=lambda each: (-each.score, each.chunk.id)):
        if each.score > 0:
            pages.setdefault(each.chunk.document_id, []).append(each)
    ordered = []
    for best, *others in pages.values():
        support = sum(each.score / best.score * _FURTHER_SUPPORT**place for place, each in enumerate(others))
        ordered += [
            Scored(score * (1 + _SUPPORT * support) * _REPEAT ** min(place, _MOST_REPEATS), chunk)
            for place, (score, chunk) in enumerate([best, *others])
        ]
    return sorted(ordered, key=lambda each: -each.score)
