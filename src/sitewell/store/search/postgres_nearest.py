"""Search with pgvector's HNSW index."""

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from sqlalchemy import Select, column, select, table, text

from sitewell.errors import StoreError
from sitewell.store.database import Database
from sitewell.store.search.nearest import STORED, Nearest

_LEAST_VERSION = (0, 8)  # The first whose index goes on searching until a filter is met.
_MOST_INDEXED_DIMENSIONS = 4_000
_MOST_BREADTH = 1_000
_RECHECK_SECONDS = 30


def obstacle(database: Database) -> str | None:
    """Creates the extension if it can."""
    return _obstacle(database, int(time.monotonic() / _RECHECK_SECONDS))


@lru_cache(maxsize=8)
def _obstacle(database: Database, period: int) -> str | None:
    versions = text("SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'vector'")
    rows = database.run(versions)
    if not rows:
        return "this PostgreSQL server does not have the pgvector extension; install pgvector 0.8 or later on it"
    installed, offered = rows[0]
    if tuple(map(int, (installed or offered).split(".")[:2])) < _LEAST_VERSION:
        return f"this PostgreSQL database has pgvector {installed or offered}; update it to 0.8 or later"
    if not installed:
        try:
            with database.transaction():
                database.lock("schema")
                database.run(text("CREATE EXTENSION IF NOT EXISTS vector"))
        except StoreError:
            return "pgvector is not enabled in this database; have a superuser run CREATE EXTENSION vector in it"
    if not database.run(text("SELECT to_regtype('halfvec')"))[0][0]:
        return "pgvector is in a schema that is not on this database role's search_path"
    return None


class PostgresNearest(Nearest):
    @property
    def table(self) -> str:
        return f"search_{self.base_id:d}_nearest_{self.model.id:x}"

    def search(self, query: bytes, limit: int, among: Select[Any] | None) -> list[int]:
        rows = table(self.table, column("id"))
        distance = text("embedding <#> CAST(:query AS halfvec)").bindparams(query=_literal(query))
        # With the sum, the planner cannot prefer the primary key's index.
        nearest = select(rows.c.id).where(rows.c.id + 0 <= self.model.last_id).order_by(distance).limit(limit)
        if among is not None:
            nearest = nearest.where(rows.c.id.in_(among))
        with self.database.transaction():
            self.database.run(text(f"SET LOCAL hnsw.ef_search = {min(2 * limit, _MOST_BREADTH):d}"))
            self.database.run(text("SET LOCAL hnsw.iterative_scan = relaxed_order"))
            return [row[0] for row in self.database.run(nearest)]

    def create(self) -> None:
        embedding = f"embedding halfvec({self.model.dimensions:d}) NOT NULL"
        self.database.run(text(f"CREATE TABLE {self.table} (id bigint PRIMARY KEY, {embedding})"))
        if self.model.dimensions <= _MOST_INDEXED_DIMENSIONS:
            self.database.run(text(f"CREATE INDEX ON {self.table} USING hnsw (embedding halfvec_ip_ops)"))

    def add(self, vectors: Mapping[int, bytes]) -> None:
        rows = [{"id": vector_id, "embedding": _literal(vector)} for vector_id, vector in vectors.items()]
        self.database.run(text(f"INSERT INTO {self.table} VALUES (:id, CAST(:embedding AS halfvec))"), rows)

    def remove(self, ids: Sequence[int]) -> None:
        self.database.run(text(f"DELETE FROM {self.table} WHERE id = ANY(:ids)"), {"ids": list(ids)})

    def drop(self) -> None:
        self.database.run(text(f"DROP TABLE IF EXISTS {self.table}"))


def _literal(vector: bytes) -> str:
    return f"[{','.join(f'{each:.5g}' for each in np.frombuffer(vector, STORED).tolist())}]"
