"""How well a chunk answers a query: BM25 for its text, and more where the query names it.

The weights were fitted to the queries of benchmarks/search_quality.py, for all its manuals at once.
"""

import re
from collections.abc import Mapping
from math import log, pow, sqrt

from sitewell.search.prose import without_links
from sitewell.search.query import Query
from sitewell.store.search.records import Candidate, Fields

_SATURATION, _LENGTH_EFFECT = 1.2, 0.4  # BM25's k1 and b.

# In shares of one term's value.
_IN_TITLE, _IN_HEADING, _IN_DEFINED, _IN_OUTER, _IN_FILE_NAME = 0.4, 0.4, 0.4, 0.4, 0.2
_FILLS_TITLE, _FILLS_HEADING = 0.3, 0.5
_PAIR_IN_TEXT, _PAIR_IN_NAME = 0.4, 0.5

# In shares of the whole query's value.
_IS_TITLE, _IS_NAME, _ENDS_NAME, _IS_MEMBER, _IS_TITLES_MEMBER = 0.5, 1.2, 0.4, 1.5, 2.5
_AS_TYPED, _SET_OFF = 0.3, 0.8

_COVERAGE_EFFECT = 0.7
_LOST_TO_LINKS = 0.7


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

    def score(self, chunk: Candidate, markdown: str, file_name: str) -> float:
        """`file_name` is the terms of the last part of its address."""
        fields, text = chunk.fields, markdown.lower()
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(fields.body) / self._mean_length)
        score, covered = self._of_terms(fields, f" {file_name} ", damping)
        score += self._of_pairs(fields, damping) + self._total * self._of_whole(fields, markdown, text)
        score += _FILLS_HEADING * self._filling(fields.heading) + _FILLS_TITLE * self._filling(fields.title)
        # Where List.add is defined, the two names are seldom written together.
        is_member = self._names_member(fields) and f" {self._query.owner} \n" in fields.title + fields.outer
        score *= 1 if is_member else pow(covered / self._total, _COVERAGE_EFFECT)
        if fields.title.startswith(f" {self._query.whole} \n"):
            # A chapter's first page may be all links, and is still what its name asks for.
            return score * (1 - _LOST_TO_LINKS * chunk.link_share / 2) + _IS_TITLE * self._total
        return score * (1 - _LOST_TO_LINKS * chunk.link_share)

    def _of_terms(self, fields: Fields, file_name: str, damping: float) -> tuple[float, float]:
        """Also gives the value of the terms that it has at all."""
        title, outer, heading, defined, body = fields
        score = covered = 0.0
        for term, value in self._terms:
            times = body.count(term)
            share = times / (times + damping) + _IN_TITLE * (term in title) + _IN_FILE_NAME * (term in file_name)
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

    def _names_member(self, fields: Fields) -> bool:
        return bool(self._query.member) and f"\n {self._query.member} \n" in f"\n{fields.heading}{fields.defined}"

    def _of_whole(self, fields: Fields, markdown: str, lowered: str) -> float:
        query, names = self._query, f"\n{fields.heading}{fields.defined}"
        share = 0.0
        if f" {query.whole} \n" in names:
            share = _IS_NAME if f"\n {query.whole} \n" in names else _ENDS_NAME
        if query.member and (share or self._names_member(fields)):
            share = _IS_TITLES_MEMBER if share or fields.title.startswith(f" {query.owner} \n") else _IS_MEMBER
        if self._typed in lowered and self._as_typed.search(without_links(lowered)[0]):
            # Code and italics are how manuals mark the name of a thing, and a term where it is first explained.
            is_set_off = (
                f"`{query.typed}`" in markdown or f"`{query.typed}(" in markdown or f"*{self._typed}*" in lowered
            )
            return _AS_TYPED + max(share, _SET_OFF * is_set_off)
        return share
