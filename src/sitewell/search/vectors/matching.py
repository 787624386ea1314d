"""One query against the vectors."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from sitewell.search.vectors.embedder import Embedder, Vectors
from sitewell.search.vectors.index import unpacked
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.nearest import STORED
from sitewell.store.search.records import Model, Scope

# A model that puts unrelated texts close together also keeps answers further from 1. Fitted to the two defaults.
_CROWDING = 1.2
_UNRELATED = ("How long do I boil an egg?", "The treaty was signed in 1648.", "Tighten the left bolt.", "Invoice total")


class MeaningMatcher:
    def __init__(self, index: SearchIndex, model: Model, embedder: Embedder, text: str) -> None:
        self._index, self._model = index, model
        self._embedder, self._text = embedder, text

    @property
    def _query(self) -> Vectors:
        return _embedded(self._embedder, self._text)

    def shortlist(self, size: int, scope: Scope | None) -> list[int]:
        within = self._index.within(scope, "passage_key")
        return self._index.vectors.nearest_chunks(self._model, self._query.astype(STORED).tobytes(), size, within)

    def similarities(self, keys: Iterable[int]) -> dict[int, float]:
        """By passage key, for those that have a vector. About 0 for unrelated text, and 0.6 for an answer."""
        stored = self._index.vectors.load(self._model, keys)
        cosines = (unpacked(list(stored.values()), self._model.dimensions) * self._query).sum(axis=1)
        floor = _floor_of(self._embedder)
        return dict(zip(stored, ((cosines - floor) / max(1 - _CROWDING * floor, 0.1)).tolist(), strict=True))


@lru_cache(maxsize=32)
def _embedded(embedder: Embedder, text: str) -> Vectors:
    """Paging, and a search of several knowledge bases, ask for the same one again."""
    return embedder.embed_query(text)


@lru_cache(maxsize=4)
def _floor_of(embedder: Embedder) -> float:
    """The cosine of unrelated texts, which is 0 for some models and 0.7 for others."""
    vectors = np.array([embedder.embed_query(text) for text in _UNRELATED])
    return float(np.clip((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean(), 0, 0.9))
