"""Full-text search on SQLite's FTS5."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Select, literal_column, select, text

from sitewell.store.search.records import Fields
from sitewell.store.search.words import MOST_RANKED, Together, Within, Words, indexed_terms

_AT_SPACES = r"ascii tokenchars '_.!#$%&*+-/\:<=>?@^|~'"  # The backslash is for SQLAlchemy.
_MERGED_PAGES = 200


class SqliteWords(Words):
    def best(
        self, wanted: Sequence[Together], values: Mapping[str, float], limit: int, within: Within | None
    ) -> list[int]:
        query = self._any_of(wanted)
        # bm25() works out each term's value itself, but only for those that the query names.
        if unnamed := [(term,) for term in values if not any(term in terms for terms in wanted)]:
            always_met = dict.fromkeys(terms[:1] for terms in wanted)
            query = f"({query}) AND ({self._any_of([*always_met, *unnamed])})"
        found: Select[Any, Any] = select(literal_column("rowid"), literal_column(f"bm25({self.table})").label("cost"))
        found = found.select_from(text(f"{self.table}(:query)").bindparams(query=query))
        if within is not None:  # Without the plus, FTS5 would run the query once for each id.
            found = found.where(literal_column("+rowid").in_(within))
        ranked = found.limit(MOST_RANKED).subquery()
        return [row[0] for row in self.database.run(select(ranked.c.rowid).order_by(ranked.c.cost).limit(limit))]

    def create(self) -> None:
        columns = f"terms, content='', tokenize=\"{_AT_SPACES}\""
        self.database.run(text(f"CREATE VIRTUAL TABLE {self.table} USING fts5({columns})"))

    def add(self, chunks: Mapping[int, Fields]) -> None:
        self.database.run(text(f"INSERT INTO {self.table} (rowid, terms) VALUES (:id, :terms)"), _rows(chunks))

    def remove(self, chunks: Mapping[int, Fields]) -> None:
        # The table keeps no copy of the terms, so it must be told them again.
        statement = f"INSERT INTO {self.table} ({self.table}, rowid, terms) VALUES ('delete', :id, :terms)"
        self.database.run(text(statement), _rows(chunks))

    def purge_some(self) -> bool:
        # FTS5 only notes a removal, and keeps the terms until their segment is merged.
        changes = text("SELECT total_changes()")
        before = self.database.run(changes)[0][0]
        self.database.run(text(f"INSERT INTO {self.table} ({self.table}, rank) VALUES ('merge', -{_MERGED_PAGES})"))
        return bool(self.database.run(changes)[0][0] - before > 1)

    def _matching(self, parameter: str) -> str:
        return f"SELECT rowid AS id FROM {self.table}(:{parameter})"

    def _any_of(self, wanted: Sequence[Together]) -> str:
        return " OR ".join(" AND ".join(f'"{term}"' for term in terms) for terms in wanted)


def _rows(chunks: Mapping[int, Fields]) -> list[dict[str, object]]:
    return [{"id": chunk_id, "terms": indexed_terms(fields)} for chunk_id, fields in chunks.items()]
