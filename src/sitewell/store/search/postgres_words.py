"""Full-text search on PostgreSQL's tsvector."""

from collections.abc import Mapping, Sequence

from sqlalchemy import text

from sitewell.store.search.records import Fields, Place, Wanted
from sitewell.store.search.words import MOST_RANKED, Words, columns_of

_LABELS = {"heading": "A", "defined": "B", "context": "C", "body": "D"}
# GIN cannot tell labels apart, so some terms are stored again under a mark. Terms themselves are in lower case.
_MARKS = {Place.HEADING: "H", Place.NAMES: "N", Place.ANYWHERE: ""}


class PostgresWords(Words):
    def create(self) -> None:
        self._database.run(text(f"CREATE TABLE {self.table} (id bigint PRIMARY KEY, terms tsvector NOT NULL)"))
        # Every search reads the whole list of pending entries, so it is kept short.
        self._database.run(text(f"CREATE INDEX ON {self.table} USING gin (terms) WITH (gin_pending_list_limit = 512)"))

    def add(self, chunks: Mapping[int, Fields]) -> None:
        rows = [{"id": chunk_id, "terms": _vector(fields)} for chunk_id, fields in chunks.items()]
        self._database.run(text(f"INSERT INTO {self.table} VALUES (:id, CAST(:terms AS tsvector))"), rows)

    def remove(self, chunks: Mapping[int, Fields]) -> None:
        self._database.run(text(f"DELETE FROM {self.table} WHERE id = ANY(:ids)"), {"ids": list(chunks)})

    def count(self, wanted: Sequence[Wanted]) -> list[int]:
        statement = f"""SELECT (SELECT count(*) FROM {self.table} WHERE terms @@ query)
            FROM unnest(CAST(:queries AS tsquery[])) WITH ORDINALITY AS wanted (query, place) ORDER BY place"""
        return [row[0] for row in self._database.run(text(statement), {"queries": list(map(_query, wanted))})]

    def best(self, wanted: Sequence[Wanted], weights: Mapping[str, float], limit: int) -> list[int]:
        # ts_rank knows nothing of how rare a term is, so each is ranked alone and then weighed.
        rank = " + ".join(f":w{at} * ts_rank(terms, CAST(:t{at} AS tsquery), 1)" for at in range(len(weights)))
        values: dict[str, object] = {"query": " | ".join(map(_query, wanted)), "limit": limit}
        for at, (term, weight) in enumerate(weights.items()):
            values |= {f"t{at}": f"'{term}'", f"w{at}": weight}
        found = f"SELECT id, terms FROM {self.table} WHERE terms @@ CAST(:query AS tsquery) LIMIT {MOST_RANKED}"
        statement = f"SELECT id FROM ({found}) AS found ORDER BY {rank} DESC, id LIMIT :limit"
        return [row[0] for row in self._database.run(text(statement), values)]


def _vector(fields: Fields) -> str:
    labelled = ((term, _LABELS[name]) for name, terms in columns_of(fields).items() for term in terms.split())
    lexemes = [f"'{term}':{place}{label}" for place, (term, label) in enumerate(labelled, 1)]
    for place, terms in ((Place.HEADING, fields.heading), (Place.NAMES, fields.heading + fields.defined)):
        lexemes += [f"'{_MARKS[place]}{term}'" for term in terms.split()]
    return " ".join(lexemes)


def _query(wanted: Wanted) -> str:
    return " & ".join(f"'{_MARKS[wanted.place]}{term}'" for term in wanted.terms)
