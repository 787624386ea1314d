"""Asks the database for the chunks worth scoring, at a cost that does not grow with how common the words are."""

from collections.abc import Iterator, Mapping

from sitewell.search.query import Query
from sitewell.store.search.records import Place, Wanted
from sitewell.store.search.words import Words

_RANKED_ROWS = 4_000
_MOST_TERMS = 8


def shortlist(
    words: Words, query: Query, counts: Mapping[str, int], values: Mapping[str, float], size: int
) -> list[int]:
    """`counts` says how many chunks have each term, and `values` what it is worth."""
    terms = sorted((term for term in query.telling if counts[term]), key=lambda term: -values[term])[:_MOST_TERMS]
    if not terms:
        return []
    terms.sort(key=lambda term: counts[term])
    wanted: list[Wanted] = []
    room = _RANKED_ROWS
    for term in terms:
        if counts[term] <= room:
            wanted.append(Wanted((term,)))
            room -= counts[term]
    if common := terms[len(wanted) :]:
        options = list(_narrower(common))
        sizes = {option: count for option, count in zip(options, words.count(options), strict=True) if count}
        room += _RANKED_ROWS // 2
        for option, count in sizes.items():
            if count <= room:
                wanted.append(option)
                room -= count
        if room > _RANKED_ROWS * 3 // 2 - size:
            unused = [option for option in sizes if option not in wanted]
            wanted.append(min(unused, key=sizes.__getitem__, default=Wanted((common[0],))))
    return words.best(wanted, {term: values[term] for term in terms}, size)


def _narrower(common: list[str]) -> Iterator[Wanted]:
    """Ways to ask for terms that too many chunks have, the most promising first."""
    if len(common) > 1:
        yield Wanted(tuple(common[:3]))
    if len(common) > 2:
        yield Wanted(tuple(common[:2]))
    yield Wanted(tuple(common[:2]), Place.NAMES)
    for term in common[:2]:
        yield Wanted((term,), Place.HEADING)
