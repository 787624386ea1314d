"""Every URL that one crawl has seen, and what became of it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import bindparam, func, select, update

from sitewell import limits
from sitewell.errors import ErrorCode
from sitewell.store import tables
from sitewell.store.columns import DATABASE_NOW
from sitewell.store.database import Database
from sitewell.store.records import Change, Entry, Reason, State
from sitewell.store.rows import ITEMS, Rows

_CLAIM_SECONDS = 20

_entry = tables.frontier.c
_STAGE = update(tables.frontier).where(
    _entry.crawl_id == bindparam("owner_id"), _entry.key == bindparam("staged_key"), _entry.state == State.OPEN
)


class Frontier(Rows[Entry]):
    def __init__(self, database: Database, crawl_id: int) -> None:
        super().__init__(database, tables.frontier, Entry, crawl_id=crawl_id)

    def next_level(self) -> int | None:
        query = select(func.min(_entry.level)).where(*self._mine, _entry.state == State.OPEN)
        return self._database.run(query)[0][0]  # type: ignore[no-any-return]

    def open_at(self, level: int) -> Iterator[Entry]:
        return self._stream("url", _entry.state == State.OPEN, _entry.level == level)

    def in_state(self, state: State) -> Iterator[Entry]:
        # `concat` keeps the planner on the primary key, which already has the order.
        return self._stream("key", _entry.state.concat("") == state)

    def after(self, state: State, after: str, limit: int, reason: str | None = None, holding: str = "") -> list[Entry]:
        """`holding` is text to look for in the address."""
        conditions = [_entry.state.concat("") == state, *([_entry.reason == reason] if reason else [])]
        return self._after_key(after, limit, conditions, holding, ("url",))

    def with_change(self, change: Change) -> Iterator[Entry]:
        return self._stream("key", _entry.change == change)

    def held(self) -> Iterator[Entry]:
        """Those that are settled, but whose effect on a document waits for the end of the run."""
        return self._stream("key", _entry.outcome.is_not(None), _entry.state.concat("") != State.OPEN)

    def confirmed(self) -> Iterator[Entry]:
        """The known pages that are as they were."""
        is_kept = _entry.state.concat("") == State.KEPT
        return self._stream("key", is_kept, _entry.change.is_(None), _entry.outcome.is_(None))

    def has_kept_on(self, site: str) -> bool:
        is_there = (_entry.key >= f"{site}/", _entry.key < f"{site}0")  # "0" follows "/".
        return bool(
            self._database.run(
                select(_entry.key).where(*self._mine, *is_there, _entry.state.concat("") == State.KEPT).limit(1)
            )
        )

    def refused(self) -> Iterator[Entry]:
        """The pages that a sign-in might have opened."""
        is_refusal = (_entry.code == ErrorCode.SIGN_IN) | (_entry.status == 403)
        return self._stream("key", _entry.state.concat("") == State.FAILED, is_refusal)

    def stage(self, outcomes: Mapping[str, str]) -> None:
        """Keeps the outcomes of entries, by key, whose turn to be settled has not come."""
        if outcomes:
            rows = [
                {"owner_id": self._owner["crawl_id"], "staged_key": key, "outcome": each}
                for key, each in outcomes.items()
            ]
            self._database.run(_STAGE, rows)

    def ways_to(self, keys: Iterable[str]) -> dict[str, str | None]:
        """The known ones, each with its reason if it was skipped."""
        return dict(self._fields_by("key", keys, ("key", "reason")))

    def claim_for_leader(self, keys: Iterable[str]) -> set[str]:
        """Those that no scout is at work on. They stay the leader's, whichever process that is."""
        is_free = _entry.claimed_until.is_(None) | (_entry.claimed_until < DATABASE_NOW)
        claim = update(self._table).where(*self._mine, _entry.key.in_(ITEMS), _entry.outcome.is_(None), is_free)
        return {row.key for row in self._database.run_for(claim.values(claimed_until=0).returning(_entry.key), keys)}

    def claim_for_scout(self, level: int, count: int) -> list[Entry]:
        """The next in turn that nobody has claimed. If the scout dies, they fall to the leader."""
        is_free = (_entry.state == State.OPEN, _entry.outcome.is_(None), _entry.claimed_until.is_(None))
        free = select(_entry.key).where(*self._mine, _entry.level == level, *is_free).order_by(_entry.url).limit(count)
        chosen = free.with_for_update(skip_locked=True).cte().prefix_with("MATERIALIZED")
        claim = update(self._table).where(*self._mine, _entry.key.in_(select(chosen.c.key)))
        claim = claim.values(claimed_until=DATABASE_NOW + _CLAIM_SECONDS)
        return list(map(Entry._make, self._database.run(claim.returning(*(_entry[name] for name in Entry._fields)))))

    def forbid(self, entry: Entry, weaker_reasons: Iterable[str]) -> None:
        """Gives the entry's reason to its URL, unless that has had its turn."""
        is_ahead = ((_entry.state == State.OPEN) & (_entry.level >= entry.level)) | _entry.reason.in_(
            list(weaker_reasons)
        )
        ahead = update(self._table).where(*self._matching(key=entry.key), is_ahead)
        self._database.run(ahead.values(state=State.SKIPPED, reason=entry.reason))

    def drop_held(self) -> None:
        held = update(self._table).where(*self._mine, _entry.outcome.is_not(None))
        self._database.run(held.where(_entry.state == State.KEPT).values(state=State.SKIPPED, reason=Reason.STOPPED))
        self._database.run(held.values(outcome=None))

    def skip_the_rest(self, reason: Reason) -> None:
        still_open = update(self._table).where(*self._mine, _entry.state == State.OPEN)
        self._database.run(still_open.values(state=State.SKIPPED, reason=reason, outcome=None))

    def skip_the_last(self, reason: Reason, count: int) -> bool:
        """That many open entries, the last in turn, but only if more than as many would be left."""
        last = select(_entry.key).where(*self._mine, _entry.state == State.OPEN)
        last = last.order_by(_entry.level.desc(), _entry.url.desc())
        if not self._database.run(last.offset(2 * count).limit(1)):
            return False
        keys = [row.key for row in self._database.run(last.limit(count))]
        chosen = update(self._table).where(*self._mine, _entry.key.in_(ITEMS))
        self._database.run_for(chosen.values(state=State.SKIPPED, reason=reason, outcome=None), keys)
        return True

    def first_broken_link(self) -> Entry | None:
        return next(self._stream("key", _entry.state == State.FAILED, _entry.status.in_((404, 410))), None)

    def count_in(self, state: State) -> int:
        return self.count(_entry.state == state)

    def tally(self) -> Counter[str]:
        """How many entries have each state, each reason and each change. An `ErrorCode` counts as `code <name>`."""
        columns = (_entry.state, _entry.reason, _entry.change, _entry.code)
        tally: Counter[str] = Counter()
        for row in self._database.run(select(func.count(), *columns).where(*self._mine).group_by(*columns)):
            tally.update(
                {name: row[0] for name in (row.state, row.reason, row.change, row.code and f"code {row.code}") if name}
            )
        return tally

    def _row(self, record: Entry) -> dict[str, Any]:
        row = super()._row(record)
        row["url"] = record.url[: limits.URL_LENGTH + 1]  # Still too long to request, but not for PostgreSQL's index.
        return row
