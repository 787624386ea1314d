"""A consistent copy of one server's database in another, empty one, of either kind."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Table, func, select, tuple_

from sitewell.errors import UsageError
from sitewell.page import timestamp
from sitewell.store import tables as core
from sitewell.store.database import Database
from sitewell.store.server import tables
from sitewell.store.server.store import SCHEMAS

PLACE = "place"  # The fact that holds the identity of the database that a server last started on.
BACKUP = "a backup"  # How that fact begins in a copy that no server has started on.
UNFINISHED = "unfinished copy"  # Without this fact, a copy that was cut short would pass for a new database.

# The format row is there already, a restore must revive no session, and the others describe running processes.
_LEFT_OUT = (core.store_format, tables.sessions, tables.workers, tables.hosts)
_COPIED = [table for schema in SCHEMAS for table in schema.tables.values() if table not in _LEFT_OUT]
_ROWS_AT_ONCE = 500
_LARGE_ROWS_AT_ONCE = 20


def copy(source: Database, target: Database) -> int:
    """All or nothing. Gives the number of rows."""
    copied, began_at = 0, time.time()
    with _claimed(target):
        target.put(tables.facts, [{"name": UNFINISHED, "value": "yes"}])
    with _snapshot(source) as reader, _claimed(target):
        for table in _COPIED:
            for rows in _batches(reader, table):
                target.put(table, rows, replace=False)
                copied += len(rows)
        target.put(tables.facts, [{"name": PLACE, "value": f"{BACKUP} of {timestamp(began_at)}"}])
        if target.is_postgres:
            for table in (core.knowledge_bases, core.crawls):
                # An expired crawl still names its knowledge base, whose id must not come back.
                used = select(func.max(core.crawls.c.knowledge_base_id)).scalar_subquery()
                highest = func.greatest(func.max(table.c.id), used, 1)
                target.run(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), highest)))
    return copied


@contextmanager
def _claimed(target: Database) -> Iterator[None]:
    with target.transaction():
        target.lock("schema")
        target.run(tables.facts.delete().where(tables.facts.c.name == UNFINISHED))
        if any(target.run(select(table).limit(1)) for table in _COPIED):
            raise UsageError("the target database is not empty")
        yield


@contextmanager
def _snapshot(database: Database) -> Iterator[Connection]:
    """It sees the database as it was at one moment, and holds up no writer."""
    with database.connection() as connection:
        connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ" if database.is_postgres else "BEGIN")
        try:
            yield connection
        finally:
            connection.exec_driver_sql("ROLLBACK")


def _batches(reader: Connection, table: Table) -> Iterator[list[dict[str, Any]]]:
    keys = list(table.primary_key)
    is_large = table in (core.contents, tables.baselines, tables.comparisons)
    query = select(table).order_by(*keys).limit(_LARGE_ROWS_AT_ONCE if is_large else _ROWS_AT_ONCE)
    rows = reader.execute(query).mappings().all()
    while rows:
        yield list(map(dict, rows))
        last = tuple(rows[-1][key.name] for key in keys)
        rows = reader.execute(query.where(tuple_(*keys) > last)).mappings().all()
