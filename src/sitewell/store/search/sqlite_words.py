"""Full-text search on SQLite's FTS5."""

from collections.abc import Mapping, Sequence

from sqlalchemy import text

from sitewell.store.search.records import Fields, Place, Wanted
from sitewell.store.search.words import MOST_RANKED, Words, columns_of

_COLUMNS, _VALUES = "heading, defined, context, body", ":id, :heading, :defined, :context, :body"
_AT_SPACES = r""""ascii tokenchars '_.!#$%&*+-/\:<=>?@^|~'" """
_FILTERS = {Place.HEADING: "heading: ", Place.NAMES: "{heading defined}: ", Place.ANYWHERE: ""}


class SqliteWords(Words):
    def create(self) -> None:
        statement = f"CREATE VIRTUAL TABLE {self.table} USING fts5({_COLUMNS}, content='', tokenize={_AT_SPACES})"
        self._database.run(text(statement))

    def add(self, chunks: Mapping[int, Fields]) -> None:
        self._database.run(text(f"INSERT INTO {self.table} (rowid, {_COLUMNS}) VALUES ({_VALUES})"), _rows(chunks))

    def remove(self, chunks: Mapping[int, Fields]) -> None:
        # The table keeps no copy of the terms, so it must be told them again.
        statement = f"INSERT INTO {self.table} ({self.table}, rowid, {_COLUMNS}) VALUES ('delete', {_VALUES})"
        self._database.run(text(statement), _rows(chunks))

    def count(self, wanted: Sequence[Wanted]) -> list[int]:
        counts = (f"(SELECT count(*) FROM {self.table}(:q{number}))" for number in range(len(wanted)))
        queries = {f"q{number}": _query(each) for number, each in enumerate(wanted)}
        return list(self._database.run(text(f"SELECT {', '.join(counts)}"), queries)[0])

    def best(self, wanted: Sequence[Wanted], weights: Mapping[str, float], limit: int) -> list[int]:
        query = " OR ".join(map(_query, wanted))
        # bm25() weighs each term by its rarity, but only those that the query names.
        named = {term for each in wanted if each.place is Place.ANYWHERE for term in each.terms}
        if not named.issuperset(weights):
            query = f"({query}) AND ({' OR '.join(_query(Wanted((term,))) for term in weights)})"
        ranked = f"SELECT rowid, bm25({self.table}, 10, 5, 3, 1) AS cost FROM {self.table}(:query) LIMIT {MOST_RANKED}"
        statement = f"SELECT rowid FROM ({ranked}) ORDER BY cost LIMIT :limit"
        return [row[0] for row in self._database.run(text(statement), {"query": query, "limit": limit})]


def _rows(chunks: Mapping[int, Fields]) -> list[dict[str, object]]:
    return [{"id": chunk_id, **columns_of(fields)} for chunk_id, fields in chunks.items()]


def _query(wanted: Wanted) -> str:
    terms = " AND ".join(f'"{term}"' for term in wanted.terms)
    return f"({_FILTERS[wanted.place]}({terms}))"
