"""One knowledge base in a database, with its crawls."""

import time
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any, Self

from sqlalchemy import delete, insert, select, union, update

from sitewell.store import tables
from sitewell.store.contents import Contents
from sitewell.store.database import Database
from sitewell.store.documents import Aliases, Documents, Snapshots
from sitewell.store.events import Events
from sitewell.store.files import Files
from sitewell.store.frontier import Frontier
from sitewell.store.records import Change, Crawl, Document, Event

_CHANGES_KEPT_SECONDS = 90 * 86_400
_CRAWL_COLUMNS = [tables.crawls.c[field.name] for field in fields(Crawl)]


class KnowledgeBase:
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        self.id = knowledge_base_id
        self.transaction = database.transaction
        self.contents = Contents(database, self.id)
        self.documents = Documents(database, self.id)
        self.aliases = Aliases(database, self.id)
        self.snapshots = Snapshots(database, self.id)
        self.events = Events(database, self.id)
        self.files = Files(database, self.id)
        self._database = database
        self._row = tables.knowledge_bases.c.id == self.id

    @classmethod
    def sole(cls, database: Database) -> Self:
        """The one knowledge base of a folder's or a temporary database."""
        if not database.run(select(tables.knowledge_bases.c.id)):
            database.put(tables.knowledge_bases, [{"id": 1, "sites": [], "last_change_seq": 0}], replace=False)
        return cls(database, 1)

    def sites(self) -> list[str]:
        """The sites that its start URLs led to, the main one first."""
        return list(self._database.run(select(tables.knowledge_bases.c.sites).where(self._row))[0].sites)

    def add_site(self, site: str) -> None:
        if site not in (sites := self.sites()):
            self._database.run(update(tables.knowledge_bases).where(self._row).values(sites=[*sites, site]))

    def forget_sites(self) -> None:
        self._database.run(update(tables.knowledge_bases).where(self._row).values(sites=[]))

    def delete_documents(self, crawl: Crawl, documents: Sequence[Document]) -> None:
        self.documents.remove("id", [document.id for document in documents])
        self.snapshots.remove("key", [document.key for document in documents])
        self.events.append(crawl.id, [Event.of_removal(document, Change.DELETED) for document in documents])

    def frontier(self, crawl: Crawl) -> Frontier:
        return Frontier(self._database, crawl.id)

    def add_crawl(self, start_urls: list[str], options: dict[str, Any]) -> Crawl:
        crawl = Crawl(0, self.id, start_urls, options, time.time())
        values = {name: value for name, value in asdict(crawl).items() if name != "id"} | {"last_seq": 0}
        crawl.id = self._database.run(insert(tables.crawls).values(values).returning(tables.crawls.c.id))[0].id
        return crawl

    def save_crawl(self, crawl: Crawl) -> None:
        values = {name: value for name, value in vars(crawl).items() if name != "id"}
        self._database.run(update(tables.crawls).where(tables.crawls.c.id == crawl.id), values)

    def last_crawl(self) -> Crawl | None:
        mine = tables.crawls.c.knowledge_base_id == self.id
        rows = self._database.run(select(*_CRAWL_COLUMNS).where(mine).order_by(tables.crawls.c.id.desc()).limit(1))
        return Crawl(**rows[0]._asdict()) if rows else None

    def forget_before(self, crawl: Crawl) -> None:
        """Drops what earlier crawls left, but for recent changes and the content that they point at."""
        event, crawls = tables.events.c, tables.crawls.c
        earlier = select(crawls.id).where(crawls.knowledge_base_id == self.id, crawls.id < crawl.id)
        is_stale = event.change.is_(None) | (event.at < time.time() - _CHANGES_KEPT_SECONDS)
        references = (
            tables.documents.c.content_id,
            tables.snapshots.c.content_id,
            event.content_id,
            event.previous_content_id,
        )
        in_use = union(
            *(select(each).where(each.table.c.knowledge_base_id == self.id, each.is_not(None)) for each in references)
        )
        content = tables.contents.c
        with self.transaction():
            self._database.run(delete(tables.frontier).where(tables.frontier.c.crawl_id.in_(earlier)))
            self._database.run(delete(tables.events).where(event.crawl_id.in_(earlier), is_stale))
            self._database.run(
                delete(tables.contents).where(content.knowledge_base_id == self.id, content.id.not_in(in_use))
            )
