"""The event log. Everything that leaves the system reads it from a cursor."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

from sqlalchemy import Column, Executable, bindparam, func, select, update

from sitewell.store import tables
from sitewell.store.database import Database
from sitewell.store.records import Event
from sitewell.store.rows import ITEMS, Rows

_event, _base = tables.events.c, tables.knowledge_bases.c
_JUMPS = "jumps"


class Events(Rows[Event]):
    def __init__(self, database: Database, knowledge_base_id: int) -> None:
        super().__init__(database, tables.events, Event, knowledge_base_id=knowledge_base_id)

    def append(self, crawl_id: int, events: Sequence[Event]) -> None:
        """Numbers them from counter rows, which stay locked until the commit, so readers see no gaps."""
        changes = sum(event.change is not None for event in events)
        seqs = self._take(tables.crawls.c.last_seq, crawl_id, len(events))
        change_seqs = self._take(tables.knowledge_bases.c.last_change_seq, self._owner["knowledge_base_id"], changes)
        rows = [
            self._row(event)
            | {
                "crawl_id": crawl_id,
                "seq": next(seqs),
                "change_seq": next(change_seqs) if event.change else None,
            }
            for event in events
        ]
        self._database.put(self._table, rows, replace=False)

    def of_crawl(self, crawl_id: int, after: int, limit: int) -> list[Event]:
        query = self._select().where(_event.crawl_id == crawl_id, _event.seq > after).order_by(_event.seq)
        return list(map(Event._make, self._database.run(query.limit(limit))))

    def changes(self, after: int, limit: int) -> list[Event]:
        query = self._select().where(_event.change_seq > after).order_by(_event.change_seq)
        return list(map(Event._make, self._database.run(query.limit(limit))))

    def latest_changes(self, before: int | None, limit: int) -> list[Event]:
        query = self._select().where(_event.change_seq < before if before else _event.change_seq.is_not(None))
        return list(map(Event._make, self._database.run(query.order_by(_event.change_seq.desc()).limit(limit))))

    def tally_since(self, moment: float) -> Counter[str]:
        """How many changes there were of each kind."""
        query = select(_event.change, func.count()).where(*self._mine, _event.change_seq > 0, _event.at >= moment)
        return Counter({row[0]: row[1] for row in self._database.run(query.group_by(_event.change))})

    def numbered(self, crawl_id: int, seqs: Sequence[int]) -> list[Event]:
        query = self._select().where(_event.crawl_id == crawl_id, _event.seq.in_(ITEMS)).order_by(_event.seq)
        return list(map(Event._make, self._database.run_for(query, seqs)))

    def last_seq(self, crawl_id: int) -> int:
        rows = self._database.run(select(tables.crawls.c.last_seq).where(tables.crawls.c.id == crawl_id))
        return int(rows[0].last_seq) if rows else 0

    def last_change_seq(self) -> int:
        rows = self._database.run(select(_base.last_change_seq).where(_base.id == self._owner["knowledge_base_id"]))
        return int(rows[0][0]) if rows else 0

    def jump_to(self, change_seq: int) -> None:
        """The next change gets the number after it."""
        last = self.last_change_seq()
        self.move_cursor(_JUMPS, [*self.jumps(), (last, change_seq)])
        self._take(_base.last_change_seq, self._owner["knowledge_base_id"], change_seq - last)

    def jumps(self) -> list[tuple[int, int]]:
        """From and to, in order. No change has a number in between."""
        return [(start, end) for start, end in self.cursor(_JUMPS) or ()]

    def cursor(self, reader: str) -> Any:
        cursor = tables.cursors.c
        query = select(cursor.position).where(
            cursor.knowledge_base_id == self._owner["knowledge_base_id"], cursor.reader == reader
        )
        return next((row.position for row in self._database.run(query)), None)

    def move_cursor(self, reader: str, position: Any) -> None:
        self._database.put(tables.cursors, [self._owner | {"reader": reader, "position": position}])

    def _take(self, counter: Column[int], row_id: int, amount: int) -> "count[int]":
        if not amount:
            return count()
        return count(self._database.run(_raising(counter), {"row_id": row_id, "amount": amount})[0][0] - amount + 1)


@cache
def _raising(counter: Column[int]) -> Executable:
    raised = update(counter.table).values({counter: counter + bindparam("amount", type_=counter.type)})
    return raised.where(counter.table.c.id == bindparam("row_id")).returning(counter)
