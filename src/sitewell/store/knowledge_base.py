"""One knowledge base in a database, with its crawls."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from itertools import accumulate
from typing import Any, Self

from sqlalchemy import ColumnElement, bindparam, case, delete, except_, exists, func, insert, select, update

from sitewell import limits
from sitewell.store import tables
from sitewell.store.contents import Contents
from sitewell.store.database import Database
from sitewell.store.documents import Aliases, Documents, Exclusions, Holdings, Snapshots
from sitewell.store.events import Events
from sitewell.store.files import Files
from sitewell.store.frontier import Frontier
from sitewell.store.records import Change, Crawl, Document, Event, EventKind, Source
from sitewell.store.rows import ITEMS, Rows

ERASURE = "erasure"  # The cursor that says up to which change deleted text has yet to leave the disk.

_crawl, _event = tables.crawls.c, tables.events.c
_CRAWL_COLUMNS = [_crawl[field.name] for field in fields(Crawl)]
_FIXED_AT_BIRTH = ("id", "knowledge_base_id", "source_id", "start_urls", "options")
_SAVE_CRAWL = update(tables.crawls).where(_crawl.id == bindparam("crawl_id"))
_ROWS_AT_ONCE, _CONTENTS_AT_ONCE = 1_000, 20
_EMPTY = {"sites": [], "last_change_seq": 0}


class KnowledgeBase:
    def __init__(self, database: Database, knowledge_base_id: int, fence: Callable[[], None] | None = None) -> None:
        """`fence` runs first in every transaction, and raises if its user may no longer write."""
        self.id = knowledge_base_id
        self.database = database
        self.contents = Contents(database, self.id)
        self.documents = Documents(database, self.id)
        self.aliases = Aliases(database, self.id)
        self.exclusions = Exclusions(database, self.id)
        self.holdings = Holdings(database, self.id)
        self.sources = Rows(database, tables.sources, Source, knowledge_base_id=self.id)
        self.events = Events(database, self.id)
        self.files = Files(database, self.id)
        self._fence = fence
        self._row = tables.knowledge_bases.c.id == self.id

    @classmethod
    def sole(cls, database: Database) -> Self:
        """The one knowledge base of a folder's or a temporary database."""
        if not database.run(select(tables.knowledge_bases.c.id)):
            database.put(tables.knowledge_bases, [_EMPTY | {"id": 1}], replace=False)
        return cls(database, 1)

    @classmethod
    def new(cls, database: Database) -> Self:
        table = tables.knowledge_bases
        new_id = database.run(insert(table).values(_EMPTY).returning(table.c.id))[0].id
        # A restored SQLite file counts on from the rows that it has, but an expired crawl still names its old id.
        named = database.run(select(func.max(_crawl.knowledge_base_id)))[0][0] or 0
        if named >= new_id and not database.is_postgres:
            database.run(delete(table).where(table.c.id == new_id))
            new_id = database.run(insert(table).values(_EMPTY | {"id": named + 1}).returning(table.c.id))[0].id
        return cls(database, new_id)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Writers of one knowledge base take turns, so what one reads in here stays true until it commits."""
        with self.database.transaction():
            self.database.lock("knowledge base", self.id)
            if self._fence:
                self._fence()
            yield

    def sites(self) -> list[str]:
        """The sites that its start URLs led to, the main one first."""
        return list(self.database.run(select(tables.knowledge_bases.c.sites).where(self._row))[0].sites)

    def add_site(self, site: str) -> None:
        if site not in (sites := self.sites()):
            self.database.run(update(tables.knowledge_bases).where(self._row).values(sites=[*sites, site]))

    def forget_sites(self) -> None:
        self.database.run(update(tables.knowledge_bases).where(self._row).values(sites=[]))

    def delete_documents(self, crawl: Crawl, documents: Sequence[Document]) -> None:
        """Nothing points at any version of their text afterwards, so `drop_unused_contents` erases it."""
        if not documents:
            return
        ids, keys = [document.id for document in documents], [document.key for document in documents]
        self.documents.remove_by("id", ids)
        self.holdings.remove_by("document_id", ids)
        self.events.append(crawl.id, [Event.of_removal(document, Change.DELETED) for document in documents])
        document, snapshot = tables.documents.c, tables.snapshots.c
        is_mine = document.knowledge_base_id == self.id
        # Not by these ids alone: a page that moved was briefly a document of its own.
        is_orphan = _event.document_id.is_not(None) & ~exists().where(is_mine, document.id == _event.document_id)
        versions = self._forget_versions(is_orphan)
        # Its copies at other addresses go too, unless they are documents themselves.
        loose = delete(tables.snapshots).where(
            snapshot.knowledge_base_id == self.id, ~exists().where(is_mine, document.key == snapshot.key)
        )
        aliases = [alias.key for alias in self.aliases.by("target_key", keys)]
        self.database.run_for(loose.where(snapshot.key.in_(ITEMS)), keys + aliases)
        self.database.run_for(loose.where(snapshot.content_id.in_(ITEMS)), versions)

    def forget_history(self, document: Document) -> None:
        """The text of its versions so far leaves the feed and the crawls' results."""
        self._forget_versions(_event.document_id == document.id)

    def first_batch(self, events: Sequence[Event]) -> list[Event]:
        """As many of the first events as have a batch's worth of content, and at least one."""
        ids = [(event.content_id, event.previous_content_id) for event in events]
        sizes = self.contents.sizes({each for pair in ids for each in pair if each})
        totals = accumulate(sum(sizes.get(each or "", 0) for each in pair) for pair in ids)
        return list(events[: max(sum(total <= limits.BATCH_BYTES for total in totals), 1)])

    def frontier(self, crawl: Crawl) -> Frontier:
        return Frontier(self.database, crawl.id)

    def snapshots(self, source_id: str) -> Snapshots:
        return Snapshots(self.database, self.id, source_id)

    def add_crawl(self, start_urls: list[str], options: dict[str, Any], source: Source | None = None) -> Crawl:
        crawl = Crawl(0, self.id, start_urls, options, time.time())
        if source:
            crawl.source_id, crawl.profile = source.id, source.profile or {}
        values = {name: value for name, value in asdict(crawl).items() if name != "id"} | {"last_seq": 0}
        crawl.id = self.database.run(insert(tables.crawls).values(values).returning(_crawl.id))[0].id
        return crawl

    def save_crawl(self, crawl: Crawl) -> None:
        values = {name: value for name, value in vars(crawl).items() if name not in _FIXED_AT_BIRTH}
        self.database.run(_SAVE_CRAWL, values | {"crawl_id": crawl.id})

    def crawl(self, crawl_id: int) -> Crawl | None:
        return self._latest(_crawl.id == crawl_id)

    def last_crawl(self) -> Crawl | None:
        return self._latest()

    def forget_before(self, crawl: Crawl) -> None:
        """Drops what earlier crawls left, but for recent changes and the content that they point at."""
        earlier = select(_crawl.id).where(_crawl.knowledge_base_id == self.id, _crawl.id < crawl.id)
        is_stale = _event.change.is_(None) | (_event.at < time.time() - limits.CHANGES_KEPT_SECONDS)
        with self.transaction():
            self._forget(earlier, is_stale)
            self.drop_unused_contents()

    def forget_results(self, crawl_id: int) -> None:
        """Its changes stay in the feed."""
        self._forget([crawl_id], _event.change.is_(None))

    def forget_crawl(self, crawl_id: int) -> None:
        self._forget([crawl_id])
        self.database.run(delete(tables.crawls).where(_crawl.id == crawl_id))

    def drop_unused_contents(self) -> None:
        """Not while a crawl runs: it stores content before anything points at it."""
        self.contents.remove_by("id", self.unused_contents())

    def unused_contents(self) -> list[str]:
        content = tables.contents.c
        columns = (
            content.id,
            tables.documents.c.content_id,
            tables.snapshots.c.content_id,
            tables.holdings.c.content_id,
            _event.content_id,
            _event.previous_content_id,
        )
        unused = except_(*(select(each).where(each.table.c.knowledge_base_id == self.id) for each in columns))
        return [row[0] for row in self.database.run(unused)]

    def erase(self, *, keep_crawls: bool = False) -> None:
        self._forget(select(_crawl.id).where(_crawl.knowledge_base_id == self.id))
        for table in tables.metadata.tables.values():
            if "knowledge_base_id" in table.c and not (keep_crawls and table is tables.crawls):
                at_once = _CONTENTS_AT_ONCE if table is tables.contents else _ROWS_AT_ONCE
                self.database.delete_gradually(table, table.c.knowledge_base_id == self.id, at_once=at_once)
        self.database.run(delete(tables.knowledge_bases).where(self._row))

    def _forget_versions(self, of_events: ColumnElement[bool]) -> set[str]:
        """Gives the ids of the contents that the events pointed at."""
        has_text = _event.content_id.is_not(None) | _event.previous_content_id.is_not(None)
        chosen = (_event.knowledge_base_id == self.id, has_text, of_events)
        rows = self.database.run(select(_event.content_id, _event.previous_content_id).where(*chosen).distinct())
        is_page = _event.kind == EventKind.PAGE
        emptied = update(tables.events).values(
            content_id=None,
            previous_content_id=None,
            status=case((is_page, 410), else_=_event.status),
            error=case((is_page, "its text has been deleted"), else_=_event.error),
        )
        self.database.run(emptied.where(*chosen))
        self.events.move_cursor(ERASURE, self.events.last_change_seq())
        return {content_id for row in rows for content_id in row if content_id}

    def _forget(self, crawl_ids: Any, *of_events: ColumnElement[bool]) -> None:
        self.database.delete_gradually(tables.frontier, tables.frontier.c.crawl_id.in_(crawl_ids))
        self.database.delete_gradually(tables.events, _event.crawl_id.in_(crawl_ids), *of_events)

    def _latest(self, *conditions: ColumnElement[bool]) -> Crawl | None:
        query = select(*_CRAWL_COLUMNS).where(_crawl.knowledge_base_id == self.id, *conditions)
        rows = self.database.run(query.order_by(_crawl.id.desc()).limit(1))
        return Crawl(**rows[0]._asdict()) if rows else None
