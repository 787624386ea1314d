"""Work that is wanted. DBOS may live in another database, so a task is stored here, with what caused it."""

from uuid import uuid4

from sqlalchemy import ColumnElement, case, delete, select, update

from sitewell.errors import SitewellError
from sitewell.store.database import Database
from sitewell.store.rows import Rows
from sitewell.store.server import tables
from sitewell.store.server.records import Task

_task = tables.tasks.c
_ISSUED_AT_ONCE = 100


class SupersededError(SitewellError):
    """The task was cancelled, or another worker has taken it over."""


class Tasks(Rows[Task]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, tables.tasks, Task)

    def enqueue(self, kind: str, subject: str, due_at: float) -> None:
        """If it is being done just now, it will be done again."""
        statement = self._database.insert(self._table).values(kind=kind, subject=subject, due_at=due_at)
        sooner = {"due_at": _sooner(due_at)}
        self._database.run(statement.on_conflict_do_update(index_elements=["kind", "subject"], set_=sooner))

    def issue(self, now: float) -> list[Task]:
        """Gives a ticket to each task that is due, the oldest first. No two callers get the same one."""
        is_due = (_task.ticket.is_(None), _task.due_at <= now)
        query = self._select().where(*is_due).order_by(_task.due_at).limit(_ISSUED_AT_ONCE)
        if not self._found(query):
            return []
        with self._database.transaction():
            due = self._found(query.with_for_update(skip_locked=True))
            return [self.change(task, ticket=uuid4().hex, issued_at=now, due_at=None) for task in due]

    def issued_before(self, moment: float) -> list[Task]:
        return self._found(self._select().where(_task.ticket.is_not(None), _task.issued_at < moment))

    def count_waiting(self) -> int:
        return self.count(_task.ticket.is_not(None), _task.holder.is_(None))

    def void(self, task: Task) -> None:
        """Its workflow is lost, so it needs a new ticket."""
        reopened = {"ticket": None, "holder": None, "due_at": _sooner(task.issued_at or 0)}
        self._database.run(update(self._table).where(*_same(task)).values(reopened))

    def hold(self, task: Task) -> Task | None:
        """From now on, no earlier run of the ticket can write. None if the ticket is stale."""
        taken = update(self._table).where(*_same(task)).values(holder=uuid4().hex).returning(_task.holder)
        return next((task._replace(holder=row.holder) for row in self._database.run(taken)), None)

    def fence(self, task: Task) -> None:
        """In a transaction, this also keeps a successor waiting until the commit."""
        held = select(_task.holder).where(*_same(task), _task.holder == task.holder).with_for_update()
        if not self._database.run(held):
            raise SupersededError

    def finish(self, task: Task, again_at: float | None) -> None:
        done = {"ticket": None, "holder": None, "due_at": _task.due_at if again_at is None else _sooner(again_at)}
        is_unwanted = (_task.ticket.is_(None), _task.due_at.is_(None))
        with self._database.transaction():
            self._database.run(update(self._table).where(*_same(task), _task.holder == task.holder).values(done))
            self._database.run(delete(self._table).where(*_same(task)[:2], *is_unwanted))


def _same(task: Task) -> list[ColumnElement[bool]]:
    return [_task.kind == task.kind, _task.subject == task.subject, _task.ticket == task.ticket]


def _sooner(due_at: float) -> ColumnElement[float]:
    return case((_task.due_at < due_at, _task.due_at), else_=due_at)
