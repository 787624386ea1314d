"""Exact search with Faiss, over a copy in memory that each search brings up to date.

Many builds of Python cannot load SQLite extensions, and an index in a file of its own could disagree with the database.
"""

import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Select, select

from sitewell.store.search.nearest import STORED, Nearest
from sitewell.store.search.tables import tables_of

_MOST_BYTES = 400 * 2**20  # For all knowledge bases together. The one in use stays, whatever its size.
_READ_AT_ONCE = 5_000


class _Copy:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.index: Any = None
        self.last_id = self.removals = self.size = 0


_lock = threading.Lock()
_copies: OrderedDict[tuple[object, int], _Copy] = OrderedDict()


class SqliteNearest(Nearest):
    def search(self, query: bytes, limit: int, among: Select[Any] | None) -> list[int]:
        import faiss

        faiss.omp_set_num_threads(1)  # For this thread. More would only spin, as one query is not divided.
        selector: Any = None
        if among is not None:
            selector = faiss.IDSelectorBatch(self._ids(among))
        copy = self._copy()
        with copy.lock:
            self._update(copy)
            if selector is None and copy.last_id > self.model.last_id:
                selector = faiss.IDSelectorRange(0, self.model.last_id + 1)
            vector = np.frombuffer(query, STORED).astype(np.float32)[np.newaxis]
            options = faiss.SearchParameters()
            options.sel = selector
            _, ids = copy.index.search(vector, limit, params=options)
        return [int(each) for each in ids[0] if each >= 0]

    def create(self) -> None:
        """The vectors' own table is all that is stored."""

    def add(self, vectors: Mapping[int, bytes]) -> None:
        """The next search reads them."""

    def remove(self, ids: Sequence[int]) -> None:
        """The next search sees that the model's count of removals has risen."""

    def drop(self) -> None:
        with _lock:
            _copies.pop((self.database, self.model.id), None)

    def _copy(self) -> _Copy:
        key = (self.database, self.model.id)
        with _lock:
            _copies[key] = copy = _copies.pop(key, None) or _Copy()
            while len(_copies) > 1 and sum(each.size for each in _copies.values()) > _MOST_BYTES:
                _copies.popitem(last=False)
        return copy

    def _update(self, copy: _Copy) -> None:
        import faiss

        model, vector = self.model, tables_of(self.base_id).vectors.c
        if copy.index is None:
            flat = faiss.IndexScalarQuantizer(
                model.dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
            )
            copy.index = faiss.IndexIDMap(flat)
        elif copy.removals < model.removals:
            kept = faiss.IDSelectorBatch(np.array([row[0] for row in self.database.run(select(vector.id))], np.int64))
            copy.index.remove_ids(faiss.IDSelectorNot(kept))
        copy.removals = max(copy.removals, model.removals)
        while copy.last_id < model.last_id:
            end = min(copy.last_id + _READ_AT_ONCE, model.last_id)
            is_new = vector.id.between(copy.last_id + 1, end)
            if rows := self.database.run(select(vector.id, vector.vector).where(is_new, vector.model_id == model.id)):
                codes = np.frombuffer(b"".join(row[1] for row in rows), np.uint8).reshape(len(rows), -1)
                copy.index.add_sa_codes(codes, np.array([row[0] for row in rows], np.int64))
            copy.last_id = end
        copy.size = copy.index.ntotal * model.dimensions * STORED.itemsize

    def _ids(self, query: Select[Any]) -> Any:
        return np.array([row[0] for row in self.database.run(query) if row[0] <= self.model.last_id], np.int64)
