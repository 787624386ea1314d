"""A knowledge base's documents, the sources that hold them, their other addresses, and what each URL gave last time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, case, delete, exists, func, select

from sitewell.store import tables
from sitewell.store.database import Database
from sitewell.store.records import Crawl, Document, Holding, Reason, Snapshot, State, Stored
from sitewell.store.rows import ITEMS, Rows

_document, _entry, _snapshot, _content = tables.documents.c, tables.frontier.c, tables.snapshots.c, tables.contents.c

_holding = tables.holdings.c

_HOLDS = (_holding.knowledge_base_id == _document.knowledge_base_id, _holding.document_id == _document.id)
# A link that was not followed for one of these reasons says nothing of the page.
_UNTRIED = (Reason.DEPTH_LIMIT, Reason.ENDLESS, Reason.NOFOLLOW)
_STATUS = case((_document.gone_at.is_not(None), "gone"), (_document.error.is_not(None), "failed"), else_="indexed")
_UNCHECKED = select(_document.title, _document.key, _document.content_hash).where(
    _document.knowledge_base_id == bindparam("owner_id"),
    _document.title.in_(ITEMS),
    _document.gone_at.is_(None),
    exists().where(*_HOLDS, _holding.source_id == bindparam("source_id")),
    ~exists().where(_entry.crawl_id == bindparam("crawl_id"), _entry.key == _document.key, _entry.state != State.OPEN),
)
_WITH_CONTENT = select(
    *(_snapshot[name] for name in Snapshot._fields), *(_content[name] for name in Stored._fields)
).where(
    _snapshot.knowledge_base_id == bindparam("knowledge_base_id"),
    _snapshot.source_id == bindparam("source_id"),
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
    fingerprint: str | None = None  # Of a deleted page, whose text must not return under another address.


class Documents(Rows[Document]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.documents, Document, knowledge_base_id=knowledge_base_id)

    def all(self) -> Iterator[Document]:
        return self._stream("key")

    def after(self, after: str, limit: int, status: str | None = None, holding: str = "") -> list[Document]:
        """In the order of their keys. `holding` is text to look for in the address, the title or the name."""
        conditions = [_STATUS.in_([status])] if status else []
        return self._after_key(after, limit, conditions, holding, ("url", "title", "name"))

    def tally(self, source_id: str | None = None) -> Counter[str]:
        """By status, of all or of those that a source holds."""
        chosen = select(_STATUS.label("status")).where(*self._mine, *([_is_held_by(source_id)] if source_id else []))
        status = chosen.subquery().c.status
        return Counter({row[0]: row[1] for row in self._database.run(select(status, func.count()).group_by(status))})

    def held_by(self, source_id: str) -> Iterator[Document]:
        return self._stream("key", _is_held_by(source_id))

    def to_prune(self, source_id: str) -> Iterator[Document]:
        """The source's gone documents, but for chosen pages, which only the user removes."""
        is_chosen = exists().where(*_HOLDS, _holding.is_chosen)
        return self._stream("key", _document.gone_at.is_not(None), _is_held_by(source_id), ~is_chosen)

    def unreached(self, crawl: Crawl) -> Iterator[Document]:
        """The source's live documents that no link has led the crawl to."""
        is_tried = _entry.reason.is_(None) | _entry.reason.not_in(_UNTRIED)
        is_reached = exists().where(_entry.crawl_id == crawl.id, _entry.key == _document.key, is_tried)
        return self._stream("key", _document.gone_at.is_(None), _is_held_by(crawl.source_id), ~is_reached)

    def turned_down(self, crawl: Crawl, reasons: Iterable[str]) -> Iterator[Document]:
        """The source's live documents that the crawl skipped for one of these reasons, with nothing held for them."""
        is_skipped = exists().where(
            _entry.crawl_id == crawl.id,
            _entry.key == _document.key,
            _entry.reason.in_(list(reasons)),
            _entry.outcome.is_(None),
        )
        return self._stream("key", _document.gone_at.is_(None), _is_held_by(crawl.source_id), is_skipped)

    def unchecked_by_title(self, crawl: Crawl, titles: Iterable[str]) -> dict[str, dict[str, str]]:
        """The source's live documents with these titles that the crawl has yet to settle: content hashes by key."""
        found: dict[str, dict[str, str]] = {}
        ids = {"owner_id": crawl.knowledge_base_id, "crawl_id": crawl.id, "source_id": crawl.source_id}
        for row in self._database.run_for(_UNCHECKED, titles, **ids):
            found.setdefault(row.title, {})[row.key] = row.content_hash
        return found

    def partly_unread(self) -> Iterator[Document]:
        """The live PDFs with pages that could not be read."""
        lacks_pages = exists().where(
            _content.knowledge_base_id == _document.knowledge_base_id,
            _content.id == _document.content_id,
            _content.details.regexp_match(r'"unread_pages": \[[0-9]'),
        )
        return self._stream("key", _document.gone_at.is_(None), lacks_pages)

    def count_with(self, status: str) -> int:
        return self.count(_STATUS.in_([status]))

    def last_change_at(self) -> float | None:
        latest = func.max(func.coalesce(self._table.c.gone_at, self._table.c.fetched_at))
        return self._database.run(select(latest).where(*self._mine))[0][0]  # type: ignore[no-any-return]


class Holdings(Rows[Holding]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.holdings, Holding, knowledge_base_id=knowledge_base_id)

    def of(self, document_ids: Iterable[str]) -> dict[str, dict[str, Holding]]:
        """By document, and then by source."""
        found: dict[str, dict[str, Holding]] = {}
        for holding in self.by("document_id", document_ids):
            found.setdefault(holding.document_id, {})[holding.source_id] = holding
        return found

    def release(self, source_id: str, document_ids: Iterable[str]) -> None:
        held = delete(self._table).where(*self._matching(source_id=source_id), _holding.document_id.in_(ITEMS))
        self._database.run_for(held, document_ids)


class Aliases(Rows[Alias]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.aliases, Alias, knowledge_base_id=knowledge_base_id)

    def all(self) -> Iterator[Alias]:
        return self._stream("key")


class Exclusions(Rows[Exclusion]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.exclusions, Exclusion, knowledge_base_id=knowledge_base_id)


class Snapshots(Rows[Snapshot]):
    def __init__(self, database: Database, knowledge_base_id: int, source_id: str) -> None:
        super().__init__(database, tables.snapshots, Snapshot, knowledge_base_id=knowledge_base_id, source_id=source_id)

    def with_content(self, keys: Iterable[str]) -> dict[str, tuple[Snapshot, Stored]]:
        rows, width = (
            self._database.run_for(_WITH_CONTENT, keys, **self._owner),
            len(Snapshot._fields),
        )
        return {row.key: (Snapshot._make(row[:width]), Stored._make(row[width:])) for row in rows}


def _is_held_by(source_id: str) -> ColumnElement[bool]:
    return exists().where(*_HOLDS, _holding.source_id == source_id)
