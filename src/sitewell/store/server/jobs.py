"""Jobs, and their deliveries that have not got through."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, select, update

from sitewell.store import tables as core
from sitewell.store.database import Database
from sitewell.store.records import Status
from sitewell.store.rows import ITEMS, Rows
from sitewell.store.server import tables
from sitewell.store.server.records import Job, JobKind, Retry, Stage

_job, _delivery, _retry, _crawl = tables.jobs.c, tables.outlets.c, tables.retries.c, core.crawls.c


class Jobs(Rows[Job]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, tables.jobs, Job)

    def unheard_since(self, moment: float) -> list[Job]:
        return self._found(self._select(stage=Stage.OPEN).where(_job.read_at < moment))

    def scheduled(self) -> list[Job]:
        return self._found(self._select(stage=Stage.OPEN).where(_job.schedule_id.is_not(None)))

    def delivered_and_ended_before(self, moment: float, limit: int) -> list[Job]:
        is_behind = exists().where(_crawl.id == _job.crawl_id, _delivery.cursor < _crawl.last_seq)
        has_retries = exists().where(_retry.outlet_id == _delivery.id)
        is_owed = exists().where(
            _delivery.job_id == _job.id, is_behind.correlate(tables.jobs, tables.outlets) | has_retries
        )
        return self._found(self._select(stage=Stage.ENDED).where(_job.ended_at < moment, ~is_owed).limit(limit))

    def expired_and_ended_before(self, moment: float, limit: int) -> list[Job]:
        return self._found(self._select(stage=Stage.EXPIRED).where(_job.ended_at < moment).limit(limit))

    def by_status(self, tenant: str) -> Mapping[str, int]:
        query = select(_crawl.status, func.count()).where(_job.tenant == tenant, _crawl.id == _job.crawl_id)
        return {row[0]: row[1] for row in self._database.run(query.group_by(_crawl.status))}

    def last_success_at(self, knowledge_base_id: int) -> float:
        query = select(func.max(_job.ended_at)).where(*_ended_runs(knowledge_base_id), _crawl.id == _job.crawl_id)
        return float(self._database.run(query.where(_crawl.status == Status.COMPLETED))[0][0] or 0)

    def statuses_of_runs(self, knowledge_base_id: int, since: float) -> list[str]:
        query = select(_crawl.status).where(*_ended_runs(knowledge_base_id), _crawl.id == _job.crawl_id)
        return [row.status for row in self._database.run(query.where(_job.ended_at >= since))]

    def latest_runs(self, knowledge_base_id: int, source_id: str, statuses: Sequence[str], limit: int) -> list[Job]:
        """Those of a source that ended in one of these ways, the newest first."""
        query = self._select(source_id=source_id).where(*_ended_runs(knowledge_base_id), _crawl.id == _job.crawl_id)
        return self._found(query.where(_crawl.status.in_(statuses)).order_by(_job.id.desc()).limit(limit))

    def outcomes(self, ids: Sequence[str]) -> list[tuple[str, str, str | None]]:
        """Each id, with the status and the error of its crawl."""
        query = select(_job.id, _crawl.status, _crawl.error).where(_job.id.in_(ITEMS), _crawl.id == _job.crawl_id)
        return [(row.id, row.status, row.error) for row in self._database.run_for(query, ids)]

    def latest_of_each_source(self, knowledge_base_id: int) -> list[Job]:
        is_kept = _job.source_id.in_(select(core.sources.c.id))
        latest = select(func.max(_job.id)).where(*_ended_runs(knowledge_base_id), is_kept).group_by(_job.source_id)
        return self.by("id", [row[0] for row in self._database.run(latest)])

    def pages_kept(self, tenant: str) -> int:
        query = select(func.sum(_crawl.kept)).where(_job.tenant == tenant, _crawl.id == _job.crawl_id)
        return int(self._database.run(query)[0][0] or 0)


def _ended_runs(knowledge_base_id: int) -> list[ColumnElement[bool]]:
    is_run = _job.kind.in_([JobKind.IMPORT, JobKind.SOURCE])
    return [_job.knowledge_base_id == knowledge_base_id, is_run, _job.ended_at.is_not(None)]


class Backlog(NamedTuple):
    """What one job has failed to deliver to one destination."""

    outlet_id: str
    job_id: str
    kind: str
    target: str
    retrying: int
    parked: int
    first_failed_at: float


class Retries(Rows[Retry]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, tables.retries, Retry)

    def due(self, outlet_id: str, now: float, limit: int) -> list[Retry]:
        query = self._select(outlet_id=outlet_id).where(_retry.due_at <= now)
        return self._found(query.order_by(_retry.due_at).limit(limit))

    def next_due_at(self, outlet_id: str) -> float | None:
        query = select(func.min(_retry.due_at)).where(_retry.outlet_id == outlet_id)
        return self._database.run(query)[0][0]  # type: ignore[no-any-return]

    def tally(self, outlet_id: str, before_seq: int | None = None) -> tuple[int, int]:
        """How many are still being tried, and how many are parked."""
        query = select(func.count(_retry.due_at), func.count()).where(_retry.outlet_id == outlet_id)
        trying, every = self._database.run(query if before_seq is None else query.where(_retry.seq < before_seq))[0]
        return trying, every - trying

    def tally_of_tenant(self, tenant: str) -> tuple[int, int]:
        mine = (_retry.outlet_id == _delivery.id, _delivery.job_id == _job.id, _job.tenant == tenant)
        trying, every = self._database.run(select(func.count(_retry.due_at), func.count()).where(*mine))[0]
        return trying, every - trying

    def backlogs(self, **of_job: object) -> list[Backlog]:
        """The oldest job's first."""
        names = (_delivery.id, _delivery.job_id, _delivery.kind, _delivery.target)
        retrying = func.count(_retry.due_at)
        query = select(*names, retrying, func.count() - retrying, func.min(_retry.first_failed_at)).where(
            _retry.outlet_id == _delivery.id,
            _delivery.job_id == _job.id,
            *(_job[name] == value for name, value in of_job.items()),
        )
        return list(map(Backlog._make, self._database.run(query.group_by(*names).order_by(_delivery.job_id))))

    def settle(self, outlet_id: str, seqs: list[int]) -> None:
        self._database.run_for(delete(self._table).where(_retry.outlet_id == outlet_id, _retry.seq.in_(ITEMS)), seqs)

    def start_afresh(self, outlet_id: str, now: float) -> int:
        fresh = (
            update(self._table).where(_retry.outlet_id == outlet_id).values(due_at=now, first_failed_at=now, attempts=0)
        )
        return len(self._database.run(fresh.returning(_retry.seq)))
