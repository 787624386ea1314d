"""One knowledge base's search index.

It has tables of its own, so no search can read another's text, wait on its size or be ranked by its words.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import exists, func, select, text

from sitewell.store import tables
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.rows import ITEMS
from sitewell.store.search.postgres_words import PostgresWords
from sitewell.store.search.queries import queries_of
from sitewell.store.search.records import Candidate, Fields, Indexed, Progress, Scope, Version
from sitewell.store.search.sqlite_words import SqliteWords
from sitewell.store.search.tables import tables_of
from sitewell.store.search.vectors import VectorIndex
from sitewell.store.search.words import Within

# By whether it is PostgreSQL. Every search asks, and SQLAlchemy's inspector takes several times as long.
_HAS_TABLE = {
    False: text("SELECT 1 FROM pragma_table_info(:name) LIMIT 1"),
    True: text("SELECT 1 FROM pg_class WHERE relname = :name AND pg_table_is_visible(oid)"),
}


class SearchIndex:
    def __init__(self, base: KnowledgeBase) -> None:
        self._database, self._base_id = base.database, base.id
        self._progress, self._chunks = tables_of(base.id)[:2]
        self._queries = queries_of(base.id)
        self.vectors = VectorIndex(base.database, base.id)
        self._fields = [self._chunks.c[name] for name in Fields._fields]
        self.words = (PostgresWords if base.database.is_postgres else SqliteWords)(
            base.database, f"search_{base.id:d}_words"
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Writers of one index take turns. On PostgreSQL they do not hold up a crawl."""
        with self._database.transaction():
            self._database.lock("search index", self._base_id)
            yield

    def last_change_seq(self) -> int | None:
        """The end of the change log. None once the knowledge base is deleted."""
        rows = self._database.run(self._queries.last_change_seq)
        return int(rows[0][0]) if rows else None

    def progress(self) -> Progress | None:
        """None if there is no index yet."""
        name = self._progress.name
        if not self._database.run(_HAS_TABLE[self._database.is_postgres], {"name": name}):
            return None
        stored = self._database.run(text(f"SELECT * FROM {name}"))[0]._asdict()  # Another format has other columns.
        return Progress(**{name: stored[name] for name in Progress._fields if name in stored})

    def create(self, progress: Progress) -> None:
        with self._database.connection() as connection:
            self._progress.metadata.create_all(connection, checkfirst=False)
        self.words.create()
        self._database.run(self._progress.insert().values(progress._asdict()))

    def drop(self) -> None:
        self.vectors.drop()
        for name in (*self._progress.metadata.tables, self.words.table):
            self._database.run(text(f"DROP TABLE IF EXISTS {name}"))

    def indexed(self, document_ids: Iterable[str]) -> dict[str, Indexed]:
        """What the index holds of each document."""
        chunk = self._chunks.c
        query = select(chunk.document_id, func.min(chunk.content_id), func.count()).group_by(chunk.document_id)
        rows = self._database.run_for(query.where(chunk.document_id.in_(ITEMS)), document_ids)
        return {row[0]: Indexed(*row[1:]) for row in rows}

    def deleted_documents(self, limit: int) -> list[str]:
        """Those that only the index still holds."""
        chunk, document = self._chunks.c, tables.documents.c
        is_kept = exists().where(document.knowledge_base_id == self._base_id, document.id == chunk.document_id)
        return [row[0] for row in self._database.run(select(chunk.document_id).where(~is_kept).distinct().limit(limit))]

    def write(self, versions: Sequence[Version], progress: Progress) -> None:
        old = self._remove(versions)
        removed = {row.id: Fields._make(row[3:]) for row in old}
        if removed:
            self.words.remove(removed)
        added: dict[int, Fields] = {}
        rows = []
        for document_id, content_id, entries, kept in versions:
            for place, entry in enumerate(entries, kept):
                added[chunk_id := progress.last_id + len(added) + 1] = entry.fields
                row = {"id": chunk_id, "document_id": document_id, "content_id": content_id, "place": place}
                row |= entry._asdict()
                del row["fields"]
                rows.append(row | entry.fields._asdict())
        if added:
            self._database.run(self._chunks.insert(), rows)
            self.words.add(added)
        self.vectors.follow(progress.last_id, (row.passage_key for row in old))
        languages = progress.chunks_by_language + Counter(row["language"] for row in rows)
        progress = progress._replace(
            languages=json.dumps(languages - Counter(row.language for row in old)),
            last_id=progress.last_id + len(added),
            chunks=progress.chunks + len(added) - len(removed),
            characters=progress.characters + _characters(added.values()) - _characters(removed.values()),
        )
        self._database.run(self._progress.update().values(progress._asdict()))

    def purge_some(self) -> bool:
        with self.transaction():
            return self.progress() is not None and self.words.purge_some()

    def candidates(self, ids: Iterable[int]) -> list[Candidate]:
        rows = self._database.run_for(self._queries.candidates, ids)
        return [Candidate._make((*row[:6], Fields._make(row[6:]))) for row in rows]

    def within(self, scope: Scope | None, column: str = "id") -> Within | None:
        """Selects a column of the chunks that lie in the scope."""
        if scope is None:
            return None
        document, prefix = tables.documents.c, scope.url_prefix
        chosen = select(document.id).where(document.knowledge_base_id == self._base_id)
        chosen = chosen.where(func.substr(document.url, 1, len(prefix)) == prefix)
        if not scope.include_gone:
            chosen = chosen.where(document.gone_at.is_(None))
        return select(self._chunks.c[column]).where(self._chunks.c.document_id.in_(chosen))

    def given_names(self) -> dict[str, str]:
        """Those that users gave, by document."""
        return {row[0]: row[1] for row in self._database.run(self._queries.names)}

    def openings(self, document_ids: Iterable[str], column: str = "id") -> dict[str, int]:
        """A column of each document's first chunk."""
        return {row[0]: row[1] for row in self._database.run_for(self._queries.openings[column], document_ids)}

    def _remove(self, versions: Sequence[Version]) -> list[Any]:
        chunk = self._chunks.c
        statement = self._chunks.delete().returning(chunk.id, chunk.passage_key, chunk.language, *self._fields)
        replaced = [version.document_id for version in versions if not version.kept]
        rows = self._database.run_for(statement.where(chunk.document_id.in_(ITEMS)), replaced)
        for version in (each for each in versions if each.kept):
            rest = select(chunk.id).where(chunk.document_id == version.document_id).order_by(chunk.id)
            rows += self._database.run(statement.where(chunk.id.in_(rest.offset(version.kept))))
        return sorted(rows, key=lambda row: row.id)


def _characters(chunks: Iterable[Fields]) -> int:
    return sum(len(fields.body) for fields in chunks)
