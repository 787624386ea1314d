"""The pages that sources hold, and the schedules that are due."""

from collections import Counter

from sqlalchemy import exists, func, select

from sitewell.store import tables as core
from sitewell.store.database import Database
from sitewell.store.records import Reason, State
from sitewell.store.rows import ITEMS, Rows
from sitewell.store.server import tables
from sitewell.store.server.records import Schedule, SourcePage

_page, _entry, _schedule = tables.source_pages.c, core.frontier.c, tables.schedules.c


class SourcePages(Rows[SourcePage]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, tables.source_pages, SourcePage)

    def settled_by(self, crawl_id: int) -> list[SourcePage]:
        """Those that still wait for a crawl which is done with them."""
        is_settled = exists().where(
            _entry.crawl_id == crawl_id, _entry.key == _page.key, _entry.state != State.OPEN, _entry.outcome.is_(None)
        )
        is_held = exists().where(_entry.crawl_id == crawl_id, _entry.outcome.is_not(None), _entry.state != State.OPEN)
        # The target of a redirect may be held too, and has no document until it is released.
        is_redirect = exists().where(
            _entry.crawl_id == crawl_id, _entry.key == _page.key, _entry.reason == Reason.REDIRECT
        )
        return self._found(self._select(crawl_id=crawl_id).where(is_settled, ~is_redirect | ~is_held))

    def tally(self, source_id: str) -> Counter[str]:
        query = select(_page.status, func.count()).where(_page.source_id == source_id).group_by(_page.status)
        return Counter({row[0]: row[1] for row in self._database.run(query)})

    def showing(self, document_ids: list[str]) -> list[SourcePage]:
        rows = self._database.run_for(self._select().where(_page.document_id.in_(ITEMS)), document_ids)
        return list(map(SourcePage._make, rows))

    def has_any_on(self, source_id: str, site: str) -> bool:
        return self.count(_page.key >= f"{site}/", _page.key < f"{site}0", source_id=source_id) > 0  # "0" follows "/".


class Schedules(Rows[Schedule]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, tables.schedules, Schedule)

    def due(self, now: float) -> list[Schedule]:
        """With those that wait for a slot."""
        return self._found(self._select().where((_schedule.next_run_at <= now) | _schedule.waiting_since.is_not(None)))

    def next_run_at(self) -> float | None:
        return self._database.run(select(func.min(_schedule.next_run_at)))[0][0]  # type: ignore[no-any-return]
