"""A site's template: the blocks that its pages share, as short hashes. Plain values, for the store and the workers."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

FEWEST_PAGES = 4
_FEWEST_SHARERS = 3
_ENOUGH_IN_COMMON = 3
_MOST_KEYS = 2_000
_NEARLY_ALL = 0.9

# A page's blocks, as the hash of each one's text and the hash of its place in the markup.
Sample = tuple[tuple[str, str], ...]


class Template(NamedTuple):
    """Each field is hashes, parted by spaces."""

    furniture: str = ""  # Texts on half of the pages or more.
    shared: str = ""  # Texts on fewer pages, but on more than one.
    rotating: str = ""  # Places that show one of a few texts, such as a random quotation.

    def fits(self, texts: Iterable[str]) -> bool:
        """Whether a page with these texts is built on it. A site may have other parts, and may be redesigned."""
        furniture = keys_in(self.furniture)
        return len(furniture.intersection(texts)) >= min(len(furniture) / 3, _ENOUGH_IN_COMMON)


def relearn(known: Template, samples: Iterable[Sample]) -> Template:
    """Nothing is unlearned while the template fits, so that no block comes and goes from one run to the next."""
    pages = _distinct(samples)
    if len(pages) < FEWEST_PAGES:
        return known
    if 2 * sum(known.fits(text for text, _ in page) for page in pages) < len(pages):
        return _from_pages(pages)
    spread = _spread(pages)

    def extended(field: str, share: float) -> str:
        gained = {text for text, count in spread.items() if count >= max(share * len(pages), _FEWEST_SHARERS)}
        gained -= keys_in(known.furniture) | keys_in(field)
        return " ".join([*field.split(), *sorted(gained)][-_MOST_KEYS:])

    return Template(extended(known.furniture, _NEARLY_ALL), extended(known.shared, 0.5), known.rotating)


def learn(samples: Iterable[Sample]) -> Template | None:
    """None if the pages are too few to tell."""
    pages = _distinct(samples)
    return _from_pages(pages) if len(pages) >= FEWEST_PAGES else None


def _from_pages(pages: list[frozenset[tuple[str, str]]]) -> Template:
    spread = _spread(pages)
    furniture = {text for text, count in spread.items() if count >= max(len(pages) / 2, _FEWEST_SHARERS)}
    shared = {text for text, count in spread.items() if count > 1} - furniture
    varying = [(text, place) for page in pages for text, place in page if text not in furniture]
    uses = Counter(place for _, place in varying)
    repeats = Counter(place for text, place in varying if text in shared)
    rotating = {place for place, count in repeats.items() if 2 * count >= max(uses[place], len(pages))}
    return Template(*(" ".join(sorted(keys)[:_MOST_KEYS]) for keys in (furniture, shared, rotating)))


@lru_cache(maxsize=32)
def keys_in(field: str) -> frozenset[str]:
    return frozenset(field.split())


def _distinct(samples: Iterable[Sample]) -> list[frozenset[tuple[str, str]]]:
    """One page at several addresses must not make its own text look shared."""
    return list({frozenset(sample) for sample in samples if sample})


def _spread(pages: list[frozenset[tuple[str, str]]]) -> Counter[str]:
    return Counter(text for page in pages for text in {text for text, _ in page})
