"""Orders scored chunks with an eye to the pages that they are on."""

from collections.abc import Iterable
from typing import NamedTuple

from sitewell.store.search.records import Candidate

_SUPPORT, _FURTHER_SUPPORT = 0.2, 0.7
_REPEAT, _MOST_REPEATS = 0.8, 5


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
