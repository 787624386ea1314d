"""Work that is wanted. DBOS may live in another database, so a task is stored here, with what caused it."""

from uuid import uuid4

from sqlalchemy import ColumnElement, bindparam, case, delete, func, select, tuple_, update

from sitewell.errors import SitewellError
from sitewell.store.database import Database
from sitewell.store.rows import Rows
from sitewell.store.server import tables
from sitewell.store.server.records import Task

_task = tables.tasks.c
_UNISSUED = {"ticket": None, "holder": None, "waits_in": None}
_HOLDING = ("kind", "subject", "ticket", "holder")
_HELD = select(_task.holder).where(*(_task[name] == bindparam(name) for name in _HOLDING)).with_for_update()


class SupersededError(SitewellError):
    """The task was cancelled, or another worker has taken it over."""


class Tasks(Rows[Task]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, tables.tasks, Task)

    def enqueue(self, kind: str, subject: str, due_at: float, tenant: str | None = None) -> None:
        """If it is being done just now, it will be done again."""
        statement = self._database.insert(self._table).values(kind=kind, subject=subject, due_at=due_at, tenant=tenant)
        sooner = {"due_at": _sooner(due_at), "tenant": tenant}
        self._database.run(statement.on_conflict_do_update(index_elements=["kind", "subject"], set_=sooner))

    def issue(self, now: float, limit: int = 100) -> list[Task]:
        """Gives tickets to due tasks: each tenant's oldest, then each one's next. No two callers get the same task."""
        is_due = (_task.ticket.is_(None), _task.due_at <= now)
        place = func.row_number().over(partition_by=_task.tenant, order_by=_task.due_at)
        chosen = self._found(self._select().where(*is_due).order_by(place, _task.due_at).limit(limit))
        if not chosen:
            return []
        names = [(task.kind, task.subject) for task in chosen]
        query = self._select().where(*is_due, tuple_(_task.kind, _task.subject).in_(names))
        with self._database.transaction():
            due = self._found(query.with_for_update(skip_locked=True))
            due.sort(key=lambda task: names.index((task.kind, task.subject)))
            return [self.change(task, ticket=uuid4().hex, issued_at=now, due_at=None) for task in due]

    def issue_to(self, process_name: str, task: Task, now: float) -> Task:
        """A new task that this process does without a workflow. It is lost only with the process."""
        self.put([issued := task._replace(ticket=uuid4().hex, issued_at=now, waits_in=process_name)])
        return issued

    def issued_before(self, moment: float) -> list[Task]:
        return self._found(self._select().where(_task.ticket.is_not(None), _task.issued_at < moment))

    def count_waiting(self) -> int:
        return self.count(_task.ticket.is_not(None), _task.holder.is_(None))

    def void(self, task: Task) -> None:
        """Its workflow is lost, so it needs a new ticket."""
        reopened = _UNISSUED | {"due_at": _sooner(task.issued_at or 0)}
        is_as_seen = _task.waits_in == task.waits_in  # Or its workflow has only just ended, and left it waiting.
        self._database.run(update(self._table).where(*_same(task), is_as_seen).values(reopened))

    def wait_in(self, task: Task, process_name: str) -> None:
        """It is not lost when its workflow ends, for as long as that process lives."""
        self._database.run(update(self._table).where(*_same(task)).values(waits_in=process_name))

    def hold(self, task: Task) -> Task | None:
        """From now on, no earlier run of the ticket can write. None if the ticket is stale."""
        taken = update(self._table).where(*_same(task)).values(holder=uuid4().hex, waits_in=task.waits_in)
        return next(
            (task._replace(holder=row.holder) for row in self._database.run(taken.returning(_task.holder))), None
        )

    def fence(self, task: Task) -> None:
        """In a transaction, this also keeps a successor waiting until the commit."""
        if not self._database.run(_HELD, {name: getattr(task, name) for name in _HOLDING}):
            raise SupersededError

    def finish(self, task: Task, again_at: float | None) -> None:
        done = _UNISSUED | {"due_at": _task.due_at if again_at is None else _sooner(again_at)}
        is_unwanted = (_task.ticket.is_(None), _task.due_at.is_(None))
        with self._database.transaction():
            self._database.run(update(self._table).where(*_same(task), _task.holder == task.holder).values(done))
            self._database.run(delete(self._table).where(*_same(task)[:2], *is_unwanted))


def _same(task: Task) -> list[ColumnElement[bool]]:
    return [_task.kind == task.kind, _task.subject == task.subject, _task.ticket == task.ticket]


def _sooner(due_at: float) -> ColumnElement[float]:
    return case((_task.due_at < due_at, _task.due_at), else_=due_at)
