"""One knowledge base's search index.

It has tables of its own, so no search can read another's text, wait on its size or be ranked by its words.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    exists,
    func,
    inspect,
    select,
    text,
)

from sitewell.store import tables
from sitewell.store.columns import TEXT, key, optional, required
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.rows import ITEMS
from sitewell.store.search.postgres_words import PostgresWords
from sitewell.store.search.records import Candidate, Fields, Indexed, Progress, Version
from sitewell.store.search.sqlite_words import SqliteWords

_ID = BigInteger().with_variant(Integer, "sqlite")  # Only this spelling makes it SQLite's own row id.


class SearchIndex:
    def __init__(self, base: KnowledgeBase) -> None:
        self._database, self._base_id = base.database, base.id
        self._progress, self._chunks = _tables(base.id)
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
        base = tables.knowledge_bases.c
        rows = self._database.run(select(base.last_change_seq).where(base.id == self._base_id))
        return int(rows[0][0]) if rows else None

    def progress(self) -> Progress | None:
        """None if there is no index yet."""
        with self._database.connection() as connection:
            if not inspect(connection).has_table(self._progress.name):
                return None
        return Progress._make(self._database.run(select(*(self._progress.c[name] for name in Progress._fields)))[0])

    def create(self, progress: Progress) -> None:
        with self._database.connection() as connection:
            self._progress.metadata.create_all(connection, checkfirst=False)
        self.words.create()
        self._database.run(self._progress.insert().values(progress._asdict()))

    def drop(self) -> None:
        for name in (self._progress.name, self._chunks.name, self.words.table):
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
        removed = self._remove(versions)
        added: dict[int, Fields] = {}
        rows = []
        for document_id, content_id, entries, _ in versions:
            for fields, link_share, passage in entries:
                added[chunk_id := progress.last_id + len(added) + 1] = fields
                ids = {"id": chunk_id, "document_id": document_id, "content_id": content_id}
                rows.append(ids | fields._asdict() | {"link_share": link_share, "passage": passage})
        if added:
            self._database.run(self._chunks.insert(), rows)
            self.words.add(added)
        progress = progress._replace(
            last_id=progress.last_id + len(added),
            chunks=progress.chunks + len(added) - len(removed),
            characters=progress.characters + _characters(added.values()) - _characters(removed.values()),
        )
        self._database.run(self._progress.update().values(progress._asdict()))

    def purge_some(self) -> bool:
        with self.transaction():
            return self.progress() is not None and self.words.purge_some()

    def candidates(self, ids: Iterable[int]) -> list[Candidate]:
        chunk = self._chunks.c
        query = select(chunk.id, chunk.document_id, chunk.link_share, chunk.passage, *self._fields)
        rows: list[Any] = self._database.run_for(query.where(chunk.id.in_(ITEMS)), ids)
        return [Candidate(row[0], row[1], row[2], row[3], Fields._make(row[4:])) for row in rows]

    def _remove(self, versions: Sequence[Version]) -> dict[int, Fields]:
        chunk = self._chunks.c
        statement = self._chunks.delete().returning(chunk.id, *self._fields)
        replaced = [version.document_id for version in versions if not version.kept]
        rows = self._database.run_for(statement.where(chunk.document_id.in_(ITEMS)), replaced)
        for version in (each for each in versions if each.kept):
            rest = select(chunk.id).where(chunk.document_id == version.document_id).order_by(chunk.id)
            rows += self._database.run(statement.where(chunk.id.in_(rest.offset(version.kept))))
        removed = {row[0]: Fields._make(row[1:]) for row in sorted(rows, key=lambda row: row[0])}
        if removed:
            self.words.remove(removed)
        return removed


def _characters(chunks: Iterable[Fields]) -> int:
    return sum(len(fields.body) for fields in chunks)


@lru_cache(maxsize=256)
def _tables(base_id: int) -> tuple[Table, Table]:
    metadata, prefix = MetaData(), f"search_{base_id:d}"
    progress = Table(
        f"{prefix}_progress",
        metadata,
        *required(BigInteger, "format", "change_seq", "last_id", "chunks", "characters"),
        *optional(TEXT, "swept_to"),
    )
    chunks = Table(
        f"{prefix}_chunks",
        metadata,
        key("id", _ID),
        *required(TEXT, "document_id", "content_id", *Fields._fields),
        *required(Double, "link_share"),
        *required(LargeBinary, "passage"),
        Index(f"{prefix}_chunks_by_document", "document_id"),
    )
    return progress, chunks
