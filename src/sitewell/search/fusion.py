"""One score from what the words and the meaning each say of a chunk.

The weights were fitted to the queries of benchmarks/search_quality.py and to questions about Git's manual.
"""

from collections.abc import Sequence
from enum import StrEnum
from math import exp
from statistics import fmean
from typing import NamedTuple

from sitewell.search.ranking import LOST_TO_LINKS
from sitewell.search.words.query import is_a_name
from sitewell.search.words.terms import is_unspaced

WEAK = 0.37  # Of `strength`.

# The meaning's share of the score. A few words are a term to look up, more than a thought.
_OF_MEANING, _OF_MEANING_IN_A_TERM = 0.55, 0.2
_MOST_WORDS_OF_A_TERM = 3
_PAGE_EFFECT = 1.3  # For each share of meaning. A page's opening says what the page is about.

# In similarity.
_FALL = 0.2  # A chunk that lies this far behind the best gets 1/e of its score.
_GOOD = 0.45  # A best that is lower does not get the full score.
_UNRELATED = 0.15

_OF_UNEMBEDDED = 0.6  # Until it has a vector, a chunk's meaning is taken to be this share of its words' score.
_COVERAGE_BESIDE_MEANING, _COVERAGE_ALONE = 0.25, 0.7


class Mode(StrEnum):
    HYBRID = "hybrid"
    WORDS = "words"
    MEANING = "meaning"


class Evidence(NamedTuple):
    words: float  # As `Scorer` gives it.
    coverage: float  # The share of the query's words that the chunk has.
    similarity: float | None  # None if it has no vector.
    page_similarity: float | None  # That of its page's first chunk.
    link_share: float


def fused(evidence: Sequence[Evidence], typed: str, mode: Mode) -> list[float]:
    """Scores are added, and not ranks, which would lose how far ahead an exact match is."""
    best_words = max((each.words for each in evidence), default=0) or 1
    similarities = [each.similarity for each in evidence if each.similarity is not None]
    share = 1 if mode == Mode.MEANING else _share_of_meaning(evidence, typed) if similarities else 0
    best_similarity = max([_GOOD, *similarities])
    usual_page = fmean([each.page_similarity for each in evidence if each.page_similarity is not None] or [0])
    scores = []
    for each in evidence:
        words = each.words / best_words
        if each.similarity is None:
            meaning = _OF_UNEMBEDDED * words
        elif each.similarity < _UNRELATED:
            meaning = 0
        else:
            meaning = exp((each.similarity - best_similarity) / _FALL) * (1 - LOST_TO_LINKS * each.link_share)
        page = 0 if each.page_similarity is None else each.page_similarity - usual_page
        scores.append(((1 - share) * words + share * meaning) * exp(_PAGE_EFFECT * share * page))
    return scores


def strength(evidence: Evidence) -> float:
    """How likely the chunk is to answer at all, from 0 to 1, whatever else was found."""
    if evidence.similarity is None:
        return _COVERAGE_ALONE * evidence.coverage
    similarity = min(max(evidence.similarity, 0), 1)
    both = similarity + _COVERAGE_BESIDE_MEANING * evidence.coverage * (1 - similarity)
    return max(both, _COVERAGE_ALONE * (evidence.coverage == 1))


def _share_of_meaning(evidence: Sequence[Evidence], typed: str) -> float:
    if not any(each.coverage == 1 for each in evidence):
        return _OF_MEANING
    if is_a_name(typed):
        return 0
    is_a_term = len(typed.split()) <= _MOST_WORDS_OF_A_TERM and not is_unspaced(typed)
    return _OF_MEANING_IN_A_TERM if is_a_term else _OF_MEANING
