"""Asks the database for the chunks worth scoring, at a cost that does not grow with how common the words are."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from sitewell.search.words.query import Query
from sitewell.store.database import Database
from sitewell.store.search.records import Progress
from sitewell.store.search.words import IN_HEADING, IN_NAMES, Together, Within, Words

_RANKED_ROWS = 2_500  # For the rare terms, and as many again for the common ones.
_READ_ROWS = 50_000  # To rank by a term at all, the database goes through every chunk that has it.
_MOST_TERMS = 8
_FILLER_RARITY = 4  # A filler word is not worth counting, and is taken to be in one chunk of this many.


def counts_of(words: Words, query: Query, progress: Progress) -> dict[str, int]:
    """How many chunks have each term. For a common one, that is judged from the first that do."""
    common, most = _common_counts(words.database, words.table, progress), _RANKED_ROWS + 1
    counts = dict.fromkeys(query.weights, progress.chunks // _FILLER_RARITY + 1)
    counts |= {term: common[term] for term in query.telling if term in common}
    if unknown := [term for term in query.telling if term not in common]:
        for term, (found, last_id) in zip(unknown, words.tally([(term,) for term in unknown], most), strict=True):
            counts[term] = found
            if found == most:
                counts[term] = common[term] = max(min(found * progress.last_id // last_id, progress.chunks), most)
    return counts


@lru_cache(maxsize=64)
def _common_counts(database: Database, table: str, progress: Progress) -> dict[str, int]:
    """Filled in by searches while the index stays as it is. These terms are few, and the slowest to count."""
    return {}


def shortlist(
    words: Words, query: Query, counts: Mapping[str, int], values: Mapping[str, float], size: int, within: Within | None
) -> list[int]:
    terms = sorted((term for term in query.telling if counts.get(term)), key=lambda term: -values[term])[:_MOST_TERMS]
    if not terms:
        return []
    terms.sort(key=counts.__getitem__)
    rare, affordable = (_fitting(terms, counts, rows) for rows in (_RANKED_ROWS, _READ_ROWS))
    wanted: list[Together] = [(term,) for term in rare]
    if within is not None:  # A word that is common on the site may be rare in this part of it.
        wanted = [(term,) for term in affordable or terms[:1]]
    elif common := terms[len(rare) :]:
        missing = size - sum(counts[term] for term in rare)
        wanted += _narrowed(words, common, affordable[len(rare) :], missing)
    ranking = {term: values[term] for term in affordable}
    ranking |= {mark + term: values[term] / 2 for term in terms for mark in (IN_HEADING, IN_NAMES)}
    return words.best(wanted, ranking, size, within)


def _fitting(terms: list[str], counts: Mapping[str, int], rows: int) -> list[str]:
    return [term for term in terms if (rows := rows - counts[term]) >= 0]


def _narrowed(words: Words, common: list[str], affordable: list[str], missing: int) -> list[Together]:
    """`missing` is how many chunks the shortlist lacks so far."""
    options = list(_options(common, affordable))
    chosen, too_wide, room = [], [], _RANKED_ROWS
    for option, (found, _) in zip(options, words.tally(options, _RANKED_ROWS + 1), strict=True):
        if found > room:
            too_wide.append(option)
        elif found:
            chosen.append(option)
            room -= found
    if _RANKED_ROWS - room < missing:
        chosen.append(too_wide[0] if too_wide else (common[0],))
    return chosen


def _options(common: list[str], affordable: list[str]) -> Iterator[Together]:
    """Ways to ask for terms that too many chunks have, the most promising first."""
    if len(common) > 1:
        yield tuple(IN_NAMES + term for term in common[:2])
    if len(affordable) > 2:
        yield tuple(affordable[:3])
    if len(affordable) > 1:
        yield tuple(affordable[:2])
    yield from ((IN_HEADING + term,) for term in common[:2])
    yield (IN_NAMES + common[0],)
