"""A knowledge base's vectors, one for each model and passage, and the passages that still need one.

Whoever writes holds the search index's transaction.
"""

import secrets
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Select, exists, inspect, select, true

from sitewell.store.database import Database
from sitewell.store.rows import ITEMS
from sitewell.store.search.queries import queries_of
from sitewell.store.search.records import Model
from sitewell.store.search.tables import tables_of

if TYPE_CHECKING:
    from sitewell.store.search.nearest import Nearest

_MOST_MODELS = 2  # So that one search with another setting does not cost hours of embedding.
_PURGED_AT_ONCE = 500


class VectorIndex:
    def __init__(self, database: Database, base_id: int) -> None:
        self._database, self._base_id, self._tables = database, base_id, tables_of(base_id)
        self._queries = queries_of(base_id)

    def obstacle(self) -> str | None:
        """Why this database cannot search by meaning."""
        if not self._database.is_postgres:
            return None
        from sitewell.store.search.postgres_nearest import obstacle

        return obstacle(self._database)

    def model(self, identity: str) -> Model | None:
        return next((each for each in self._models() if each.identity == identity), None)

    def add_model(self, identity: str, dimensions: int) -> Model:
        for oldest in self._models()[_MOST_MODELS - 1 :]:
            self._remove_model(oldest)
        # The id is random, so that no process can take what it has cached for that of a later index.
        model = Model(secrets.randbits(62), identity, dimensions, last_id=self._last_id(), used_at=time.time())
        self._database.run(self._tables.models.insert().values(model._asdict()))
        self._nearest(model).create()
        self._want(self._tables.models.c.id == model.id)
        return model

    def follow(self, added_after: int, removed_keys: Iterable[int]) -> None:
        """Chunks with ids past `added_after` are new."""
        if self._models():
            self._want(self._tables.chunks.c.id > added_after)
            self._database.put(self._tables.dropped, [{"passage_key": key} for key in set(removed_keys)], replace=False)

    def count_unembedded(self, model: Model) -> int:
        return int(self._database.run(self._queries.unembedded, {"model": model.id})[0][0])

    def unembedded(self, model: Model, limit: int, among: Iterable[int] | None = None) -> dict[int, bytes]:
        """Passages by their keys: every page's first chunk, then every second one, so that all are soon covered."""
        wanted, chunk = self._tables.unembedded.c, self._tables.chunks.c
        is_same = chunk.passage_key == wanted.passage_key
        passage = select(chunk.passage).where(is_same).limit(1).scalar_subquery()
        query = select(wanted.passage_key, passage).where(wanted.model_id == model.id, exists().where(is_same))
        if among is not None:
            query = query.where(wanted.passage_key.in_(list(among)))
        return {row[0]: row[1] for row in self._database.run(query.order_by(wanted.place).limit(limit))}

    def add(self, model: Model, vectors: Mapping[int, bytes]) -> None:
        """Only those that are still wanted: a document may have been deleted while it was embedded."""
        tables, wanted = self._tables, self._tables.unembedded.c
        done = tables.unembedded.delete().where(wanted.model_id == model.id, wanted.passage_key.in_(ITEMS))
        keys = [row[0] for row in self._database.run_for(done.returning(wanted.passage_key), vectors)]
        if not keys:
            return
        rows: list[dict[str, Any]] = [
            {"id": vector_id, "model_id": model.id, "passage_key": key, "vector": vectors[key]}
            for vector_id, key in enumerate(keys, self._last_id() + 1)
        ]
        self._database.run(tables.vectors.insert(), rows)
        self._nearest(model).add({row["id"]: row["vector"] for row in rows})
        moved = tables.models.update().values(last_id=rows[-1]["id"], used_at=time.time())
        self._database.run(moved.where(tables.models.c.id == model.id))

    def load(self, model: Model, keys: Iterable[int]) -> dict[int, bytes]:
        """Those that were stored up to `model.last_id`."""
        rows = self._database.run_for(self._queries.vectors, keys, model=model.id)
        return {row[0]: row[2] for row in rows if row[1] <= model.last_id}

    def nearest_chunks(self, model: Model, query: bytes, limit: int, within: Select[Any] | None) -> list[int]:
        """`within` selects the passage keys to look among."""
        vector = self._tables.vectors.c
        among = None
        if within is not None:
            among = select(vector.id).where(vector.model_id == model.id, vector.passage_key.in_(within))
        ids = self._nearest(model).search(query, limit, among)
        return [row[0] for row in self._database.run_for(self._queries.chunks_of_vectors, ids)]

    def has_dropped(self) -> bool:
        return bool(self._database.run(self._queries.any_dropped))

    def purge_some(self) -> None:
        """Erases vectors of passages that no chunk has any more."""
        tables, dropped, vector = self._tables, self._tables.dropped.c, self._tables.vectors.c
        is_used = exists().where(tables.chunks.c.passage_key == dropped.passage_key)
        rows = self._database.run(select(dropped.passage_key, is_used).limit(_PURGED_AT_ONCE))
        self._database.run_for(tables.dropped.delete().where(dropped.passage_key.in_(ITEMS)), [row[0] for row in rows])
        unused = [row[0] for row in rows if not row[1]]
        self._database.run_for(tables.unembedded.delete().where(tables.unembedded.c.passage_key.in_(ITEMS)), unused)
        erasure = tables.vectors.delete().where(vector.passage_key.in_(ITEMS)).returning(vector.id)
        if ids := [row[0] for row in self._database.run_for(erasure, unused)]:
            self._database.run(tables.models.update().values(removals=tables.models.c.removals + 1))
            for model in self._models():
                self._nearest(model).remove(ids)

    def drop(self) -> None:
        """What lies outside the index's own tables."""
        with self._database.connection() as connection:
            has_models = inspect(connection).has_table(self._tables.models.name)
        for model in self._models() if has_models else ():
            self._nearest(model).drop()

    def _models(self) -> list[Model]:
        return list(map(Model._make, self._database.run(self._queries.models)))

    def _last_id(self) -> int:
        return max((each.last_id for each in self._models()), default=0)

    def _want(self, condition: ColumnElement[bool]) -> None:
        tables, chunk, model = self._tables, self._tables.chunks.c, self._tables.models.c
        vector = tables.vectors.c
        has_vector = exists().where(vector.passage_key == chunk.passage_key, vector.model_id == model.id)
        lacking = select(chunk.passage_key, model.id, chunk.place).select_from(
            tables.chunks.join(tables.models, true())
        )
        insert = self._database.insert(tables.unembedded)
        insert = insert.from_select(["passage_key", "model_id", "place"], lacking.where(condition, ~has_vector))
        self._database.run(insert.on_conflict_do_nothing())

    def _remove_model(self, model: Model) -> None:
        self._nearest(model).drop()
        for table in (self._tables.vectors, self._tables.unembedded):
            self._database.run(table.delete().where(table.c.model_id == model.id))
        self._database.run(self._tables.models.delete().where(self._tables.models.c.id == model.id))

    def _nearest(self, model: Model) -> "Nearest":
        # These bring NumPy, which a search by words does without.
        from sitewell.store.search.postgres_nearest import PostgresNearest
        from sitewell.store.search.sqlite_nearest import SqliteNearest

        return (PostgresNearest if self._database.is_postgres else SqliteNearest)(self._database, self._base_id, model)
