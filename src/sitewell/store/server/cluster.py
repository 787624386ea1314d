"""What processes that share PostgreSQL know of each other. Every time here is on the database's clock."""

from functools import cached_property

from sqlalchemy import Double, Executable, bindparam, case, column, delete, func, select, table, update

from sitewell.store.columns import DATABASE_NOW
from sitewell.store.database import Database
from sitewell.store.server import tables

_worker, _host = tables.workers.c, tables.hosts.c
_sessions = table("pg_stat_activity", column("pid"), column("application_name")).c
_HOST_FORGOTTEN_SECONDS = 2 * 86_400
_GAP = bindparam("own_gap", type_=Double)
_UNTIL_FREE = -DATABASE_NOW + func.greatest(
    _host.sent_at + func.least(_host.gap, _GAP),
    _host.slow_sent_at + func.least(_host.slow_gap, _GAP),
    _host.paused_until,
)
_WAIT = select(_UNTIL_FREE).where(_host.site == bindparam("host"))


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, worker_id: str) -> None:
        statement = self._database.insert(tables.workers).values(id=worker_id, seen_at=DATABASE_NOW)
        self._database.run(statement.on_conflict_do_update(index_elements=["id"], set_={"seen_at": DATABASE_NOW}))

    def leave(self, worker_id: str) -> None:
        """The others need not wait before they take over what it leaves."""
        self._database.run(update(tables.workers).where(_worker.id == worker_id).values(seen_at=0))

    def silent_for(self, seconds: float) -> list[str]:
        return [
            row.id for row in self._database.run(select(_worker.id).where(_worker.seen_at < DATABASE_NOW - seconds))
        ]

    def count(self) -> int:
        return int(self._database.run(select(func.count()).select_from(tables.workers))[0][0])

    def ids(self) -> set[str]:
        return {row.id for row in self._database.run(select(_worker.id))}

    def disconnect(self, worker_id: str) -> None:
        """A frozen worker may be holding locks."""
        self._database.run(
            select(func.pg_terminate_backend(_sessions.pid)).where(_sessions.application_name == worker_id)
        )

    def forget(self, worker_id: str, silent_seconds: float) -> None:
        is_still_silent = _worker.seen_at < DATABASE_NOW - silent_seconds
        self._database.run(delete(tables.workers).where(_worker.id == worker_id, is_still_silent))


class Hosts:
    """The pace of each crawled host, across workers."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def take_turn(self, site: str, gap: float) -> float:
        """Zero if the turn is taken; otherwise how long to wait before asking again.

        Two requests are apart by the shorter of their gaps. It keeps the last one, and the one whose gap ends last.
        """
        values = {"host": site, "own_gap": gap}
        if self._database.run(self._turn, values):
            return 0
        return max([0.001, *(float(row[0]) for row in self._database.run(_WAIT, values))])

    @cached_property
    def _turn(self) -> Executable:
        ends_sooner = _host.slow_sent_at + _host.slow_gap > DATABASE_NOW + _GAP
        sent = {"sent_at": DATABASE_NOW, "gap": _GAP}
        slow = {f"slow_{name}": value for name, value in sent.items()}
        first = self._database.insert(tables.hosts).values(site=bindparam("host"), paused_until=0, **sent, **slow)
        turn: Executable = first.on_conflict_do_update(
            index_elements=["site"],
            set_=sent | {name: case((ends_sooner, _host[name]), else_=value) for name, value in slow.items()},
            where=_UNTIL_FREE <= 0,
        ).returning(_host.site)
        return turn

    def pause(self, site: str, seconds: float) -> None:
        later = func.greatest(_host.paused_until, DATABASE_NOW + seconds)
        self._database.run(update(tables.hosts).where(_host.site == site).values(paused_until=later))

    def forget_idle(self) -> None:
        self._database.run(delete(tables.hosts).where(_host.sent_at < DATABASE_NOW - _HOST_FORGOTTEN_SECONDS))
