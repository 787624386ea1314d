"""A knowledge base's documents, their other addresses, and what each URL gave last time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import exists, func, select

from sitewell.store import tables
from sitewell.store.records import Document, Reason, Snapshot, State
from sitewell.store.shelf import Shelf


class Alias(NamedTuple):
    key: str
    target_key: str


class Documents(Shelf[Document]):
    table = tables.documents
    record = Document

    def all(self) -> Iterator[Document]:
        return self._stream("key")

    def gone(self) -> Iterator[Document]:
        return self._stream("key", self.table.c.gone_at.is_not(None))

    def unreached(self, crawl_id: int) -> Iterator[Document]:
        """The live documents that no link within the crawl's depth led to."""
        entry = tables.frontier.c
        reached = exists().where(
            entry.crawl_id == crawl_id,
            entry.key == self.table.c.key,
            entry.reason.is_distinct_from(Reason.DEPTH_LIMIT),
        )
        return self._stream("key", self.table.c.gone_at.is_(None), ~reached)

    def unchecked_titles(self, crawl_id: int, titles: Iterable[str]) -> set[str]:
        """Those of the titles that belong to a live document which the crawl has yet to settle."""
        entry, document = tables.frontier.c, self.table.c
        settled = exists().where(entry.crawl_id == crawl_id, entry.key == document.key, entry.state != State.OPEN)
        query = select(document.title).where(self._mine, document.gone_at.is_(None), ~settled)
        return {title for title in titles if self._database.run(query.where(document.title == title).limit(1))}

    def last_change_at(self) -> float | None:
        latest = func.max(func.coalesce(self.table.c.gone_at, self.table.c.fetched_at))
        return self._database.run(select(latest).where(self._mine))[0][0]  # type: ignore[no-any-return]


class Aliases(Shelf[Alias]):
    table = tables.aliases
    record = Alias

    def all(self) -> Iterator[Alias]:
        return self._stream("key")


class Snapshots(Shelf[Snapshot]):
    table = tables.snapshots
    record = Snapshot
