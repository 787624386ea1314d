"""Full-text search on PostgreSQL's tsvector."""

from collections.abc import Mapping, Sequence

from sqlalchemy import column, select, text

from sitewell.store.search.records import Fields
from sitewell.store.search.words import MOST_RANKED, Together, Within, Words, indexed_terms


class PostgresWords(Words):
    def best(
        self, wanted: Sequence[Together], values: Mapping[str, float], limit: int, within: Within | None
    ) -> list[int]:
        # ts_rank knows nothing of how rare a term is, so each is ranked alone and then weighed.
        rank = " + ".join(f":v{at} * ts_rank(terms, CAST(:t{at} AS tsquery))" for at in range(len(values)))
        given: dict[str, object] = {"query": self._any_of(wanted)}
        for at, (term, value) in enumerate(values.items()):
            given |= {f"t{at}": self._any_of([(term,)]), f"v{at}": value}
        matching = text(self._matching("query", "id, terms")).columns(column("id"), column("terms")).subquery()
        found = select(matching) if within is None else select(matching).where(matching.c.id.in_(within))
        ranked = found.limit(MOST_RANKED).subquery()
        best = select(ranked.c.id).order_by(text(f"({rank}) / ln(20 + length(terms)) DESC"), ranked.c.id).limit(limit)
        return [row[0] for row in self.database.run(best, given)]

    def create(self) -> None:
        self.database.run(text(f"CREATE TABLE {self.table} (id bigint PRIMARY KEY, terms tsvector NOT NULL)"))
        # Ranking reads thousands of rows, which must not each need unpacking.
        self.database.run(text(f"ALTER TABLE {self.table} SET (toast_tuple_target = 8160)"))
        # Every search reads the whole list of pending entries, so it is kept short.
        self.database.run(text(f"CREATE INDEX ON {self.table} USING gin (terms) WITH (gin_pending_list_limit = 512)"))

    def add(self, chunks: Mapping[int, Fields]) -> None:
        rows = [{"id": chunk_id, "terms": _vector(fields)} for chunk_id, fields in chunks.items()]
        self.database.run(text(f"INSERT INTO {self.table} VALUES (:id, CAST(:terms AS tsvector))"), rows)

    def remove(self, chunks: Mapping[int, Fields]) -> None:
        self.database.run(text(f"DELETE FROM {self.table} WHERE id = ANY(:ids)"), {"ids": list(chunks)})

    def _matching(self, parameter: str, columns: str = "id") -> str:
        # Hidden in a subquery, the words cannot tempt the planner to read the whole table.
        return f"SELECT {columns} FROM {self.table} WHERE terms @@ (SELECT CAST(:{parameter} AS tsquery))"

    def _any_of(self, wanted: Sequence[Together]) -> str:
        return " | ".join(" & ".join(f"'{term}'" for term in terms) for terms in wanted)


def _vector(fields: Fields) -> str:
    return " ".join([f"'{term}':{place}" for place, term in enumerate(indexed_terms(fields).split(), 1)])
