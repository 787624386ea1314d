"""What a tenant's earlier jobs read, and how a job's pages compare with that."""

from collections.abc import Iterable, Iterator

from sqlalchemy import ColumnElement, exists, select, update

from sitewell.store import tables as core
from sitewell.store.database import Database
from sitewell.store.records import Event, EventKind
from sitewell.store.rows import ITEMS, Rows
from sitewell.store.server import tables
from sitewell.store.server.records import Baseline, Job

_baseline, _comparison, _event = tables.baselines.c, tables.comparisons.c, core.events.c
_ROWS_AT_ONCE = 500


class Baselines(Rows[Baseline]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, tables.baselines, Baseline)

    def live_in(self, series: str) -> Iterator[tuple[str, int]]:
        """The URL and the depth of each page that such crawls have found, and that has not gone since."""
        query = select(_baseline.id, _baseline.url, _baseline.depth).order_by(_baseline.id).limit(_ROWS_AT_ONCE)
        query, after = query.where(_baseline.series == series, _baseline.text_hash.is_not(None)), ""
        while rows := self._database.run(query.where(_baseline.id > after)):
            yield from ((row.url, row.depth) for row in rows)
            after = rows[-1].id

    def times_of(self, ids: list[str]) -> dict[str, float]:
        return dict(self._fields_by("id", ids, ("id", "seen_at")))

    def erase_texts(self, tenant: str, pages: Iterable[str]) -> None:
        """Their hashes stay, so a change is still told."""
        erasure = update(self._table).where(_baseline.tenant == tenant, _baseline.page.in_(ITEMS))
        self._database.run_for(erasure.values(markdown=None), pages)

    def forget_before(self, moment: float) -> None:
        if self._database.run(select(_baseline.id).where(_baseline.seen_at < moment).limit(1)):
            self._database.delete_gradually(self._table, _baseline.seen_at < moment, at_once=100)


class Listing(Rows[Event]):
    """A job's kept pages and those that it found gone, in an order that only grows."""

    def __init__(self, database: Database, job: Job, through: int, *, with_error_replies: bool) -> None:
        super().__init__(database, core.events, Event, crawl_id=job.crawl_id)
        is_compared = exists().where(_comparison.job_id == job.id, _comparison.seq == _event.seq)
        is_told: ColumnElement[bool] = _event.status >= 400 if with_error_replies else is_compared
        is_listed = (_event.kind == EventKind.PAGE) | ((_event.kind == EventKind.FAILURE) & is_told)
        self._conditions = (is_listed, _event.seq <= through)

    def size(self) -> int:
        return self.count(*self._conditions)

    def part(self, skip: int, limit: int) -> list[Event]:
        return self._found(self._select().where(*self._conditions).order_by(_event.seq).offset(skip).limit(limit))
