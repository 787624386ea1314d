"""A knowledge base's documents, their other addresses, and what each URL gave last time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import bindparam, case, exists, func, select

from sitewell.store import tables
from sitewell.store.database import Database
from sitewell.store.records import Document, Reason, Snapshot, State, Stored
from sitewell.store.rows import ITEMS, Rows

_document, _entry, _snapshot, _content = tables.documents.c, tables.frontier.c, tables.snapshots.c, tables.contents.c

_STATUS = case((_document.gone_at.is_not(None), "gone"), (_document.error.is_not(None), "failed"), else_="indexed")
_UNCHECKED = select(_document.title, _document.key).where(
    _document.knowledge_base_id == bindparam("owner_id"),
    _document.title.in_(ITEMS),
    _document.gone_at.is_(None),
    ~exists().where(_entry.crawl_id == bindparam("crawl_id"), _entry.key == _document.key, _entry.state != State.OPEN),
)
_WITH_CONTENT = select(
    *(_snapshot[name] for name in Snapshot._fields), *(_content[name] for name in Stored._fields)
).where(
    _snapshot.knowledge_base_id == bindparam("owner_id"),
    _snapshot.key.in_(ITEMS),
    _content.knowledge_base_id == _snapshot.knowledge_base_id,
    _content.id == _snapshot.content_id,
)


class Alias(NamedTuple):
    key: str
    target_key: str


class Exclusion(NamedTuple):
    key: str
    reason: str


class Documents(Rows[Document]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.documents, Document, knowledge_base_id=knowledge_base_id)

    def all(self) -> Iterator[Document]:
        return self._stream("key")

    def after(self, after: str, limit: int, status: str | None = None, holding: str = "") -> list[Document]:
        """In the order of their keys. `holding` is text to look for in the address or the name."""
        query = self._select().where(_document.key > after).order_by(_document.key).limit(limit)
        if status:
            query = query.where(_STATUS.in_([status]))
        if holding:
            named = func.coalesce(_document.name, _document.title) + " " + _document.url
            query = query.where(named.icontains(holding, autoescape=True))
        return list(map(Document._make, self._database.run(query)))

    def of_source(self, source_id: str) -> Iterator[Document]:
        return self._stream("key", _document.source_id == source_id)

    def gone(self) -> Iterator[Document]:
        """But for those of sources, whose pages only the user removes."""
        return self._stream("key", _document.gone_at.is_not(None), _document.source_id.is_(None))

    def unreached(self, crawl_id: int) -> Iterator[Document]:
        """The live documents that no link within the crawl's depth led to."""
        reached = exists().where(
            _entry.crawl_id == crawl_id,
            _entry.key == self._table.c.key,
            _entry.reason.is_distinct_from(Reason.DEPTH_LIMIT),
        )
        return self._stream("key", _document.gone_at.is_(None), _document.source_id.is_(None), ~reached)

    def unchecked_by_title(self, crawl_id: int, titles: Iterable[str]) -> dict[str, list[str]]:
        """The keys of the live documents with these titles that the crawl has yet to settle."""
        keys: dict[str, list[str]] = {}
        for row in self._database.run_for(
            _UNCHECKED, titles, owner_id=self._owner["knowledge_base_id"], crawl_id=crawl_id
        ):
            keys.setdefault(row.title, []).append(row.key)
        return keys

    def last_change_at(self) -> float | None:
        latest = func.max(func.coalesce(self._table.c.gone_at, self._table.c.fetched_at))
        return self._database.run(select(latest).where(*self._mine))[0][0]  # type: ignore[no-any-return]


class Aliases(Rows[Alias]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.aliases, Alias, knowledge_base_id=knowledge_base_id)

    def all(self) -> Iterator[Alias]:
        return self._stream("key")


class Exclusions(Rows[Exclusion]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.exclusions, Exclusion, knowledge_base_id=knowledge_base_id)


class Snapshots(Rows[Snapshot]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.snapshots, Snapshot, knowledge_base_id=knowledge_base_id)

    def with_content(self, keys: Iterable[str]) -> dict[str, tuple[Snapshot, Stored]]:
        rows, width = (
            self._database.run_for(_WITH_CONTENT, keys, owner_id=self._owner["knowledge_base_id"]),
            len(Snapshot._fields),
        )
        return {row.key: (Snapshot._make(row[:width]), Stored._make(row[width:])) for row in rows}
