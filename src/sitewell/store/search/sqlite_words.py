"""Full-text search on SQLite's FTS5."""

from collections.abc import Mapping, Sequence

from sqlalchemy import text

from sitewell.store.search.records import Fields, Wanted
from sitewell.store.search.words import Words, columns_of


class SqliteWords(Words):
    def create(self) -> None:
        tokenizer = "ascii tokenchars '_.!#$%&*+-/:<=>?@^|~'".replace(":", r"\:")
        columns = f"names, context, body, content='', tokenize=\"{tokenizer}\""
        self._database.run(text(f"CREATE VIRTUAL TABLE {self.table} USING fts5({columns})"))

    def add(self, chunks: Mapping[int, Fields]) -> None:
        statement = f"INSERT INTO {self.table} (rowid, names, context, body) VALUES (:id, :names, :context, :body)"
        self._database.run(text(statement), _rows(chunks))

    def remove(self, chunks: Mapping[int, Fields]) -> None:
        # The table keeps no copy of the terms, so it must be told them again.
        statement = f"""INSERT INTO {self.table} ({self.table}, rowid, names, context, body)
            VALUES ('delete', :id, :names, :context, :body)"""
        self._database.run(text(statement), _rows(chunks))

    def count(self, wanted: Sequence[Wanted]) -> list[int]:
        counts = (f"(SELECT count(*) FROM {self.table}(:q{number}))" for number in range(len(wanted)))
        queries = {f"q{number}": _query(each) for number, each in enumerate(wanted)}
        return list(self._database.run(text(f"SELECT {', '.join(counts)}"), queries)[0])

    def best(self, wanted: Sequence[Wanted], weights: Mapping[str, float], limit: int) -> list[int]:
        query = " OR ".join(map(_query, wanted))
        statement = f"SELECT rowid FROM {self.table}(:query) ORDER BY bm25({self.table}, 6, 2, 1) LIMIT :limit"
        return [row[0] for row in self._database.run(text(statement), {"query": query, "limit": limit})]


def _rows(chunks: Mapping[int, Fields]) -> list[dict[str, object]]:
    return [{"id": chunk_id, **columns_of(fields)} for chunk_id, fields in chunks.items()]


def _query(wanted: Wanted) -> str:
    terms = " AND ".join(f'"{term}"' for term in wanted.terms)
    return f"(names: ({terms}))" if wanted.in_names else f"({terms})"
