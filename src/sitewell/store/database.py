"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import JSON, ColumnElement, Connection, Executable, MetaData, Table, delete, func, select, text, tuple_
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from sitewell import precedence
from sitewell.errors import DiskFullError, SitewellError, StoreError
from sitewell.store import schema, tables
from sitewell.store.engines import postgres_engine, sqlite_engine
from sitewell.store.writer import SqliteWriter

Item = TypeVar("Item")

_MOST_PARAMETERS = 500
_REFUSED_VALUE = ("22", "54")  # PostgreSQL's classes of error that are no outage, so waiting would not help.
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100")
_OLDEST_SQLITE = (3, 35)  # The first with RETURNING.
_FULL_SECONDS = 10  # Work that is waiting tries again sooner than this.


class _Current(threading.local):
    transaction: Connection | None = None
    after_commit: list[Callable[[], None]]


class Database:
    """Any thread may use it. A transaction belongs to its thread, so nothing in one may `await`."""

    def __init__(
        self,
        place: Path | str,
        schemas: Sequence[MetaData] = (tables.metadata,),
        process_name: str = "sitewell",
        secret: Callable[[], str] | None = None,
    ) -> None:
        """`place` is an SQLite file or a PostgreSQL URL."""
        self.is_postgres = isinstance(place, str)
        self._engine = postgres_engine(place, process_name) if isinstance(place, str) else sqlite_engine(place)
        self._name = f"the database {self._engine.url.database}" if self.is_postgres else str(place)
        self._current = _Current()
        self._full_at = float("-inf")
        self._writer = None if isinstance(place, str) else SqliteWriter(self._engine, place)
        try:
            self._prepare(schemas, secret)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @property
    def in_transaction(self) -> bool:
        return self._current.transaction is not None

    @property
    def was_lately_full(self) -> bool:
        return time.monotonic() - self._full_at < _FULL_SECONDS

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """That of this thread's transaction, if it is in one."""
        if precedence.is_urgent() or not self.in_transaction:
            precedence.checkpoint()
        with self._connection() as connection:
            yield connection

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            if self._current.transaction is not None:
                yield self._current.transaction
            else:
                with self._engine.connect() as connection:
                    yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            if (getattr(error.orig, "sqlstate", None) or "").startswith(_REFUSED_VALUE):
                raise
            cause = str(error.orig).strip().partition("\n")[0]
            hint = "; is the disk full?" if "I/O" in cause else ""
            problem = f"cannot use {self._name}: {cause}{hint}"
            if getattr(error.orig, "sqlstate" if self.is_postgres else "sqlite_errorname", None) in _NO_ROOM:
                self._full_at = time.monotonic()
                raise DiskFullError(problem) from None
            raise StoreError(problem) from None
        except PoolTimeoutError:
            raise StoreError(f"cannot use {self._name}: every connection is busy") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.in_transaction:
            yield
            return
        precedence.checkpoint()
        with self._writer.turn() if self._writer else nullcontext(), self._connection() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_postgres else "BEGIN IMMEDIATE")
            self._current.transaction, self._current.after_commit = connection, []
            try:
                yield
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                if not connection.invalidated:
                    with suppress(DBAPIError):  # The database has rolled back by itself.
                        connection.exec_driver_sql("ROLLBACK")
                raise
            finally:
                self._current.transaction = None
        for announce in self._current.after_commit:
            announce()

    @contextmanager
    def sparing_transaction(self) -> Iterator[None]:
        """For SQLite on a full disk. To overwrite the pages that it frees, it would need as much room again."""
        with self.transaction(), self.connection() as connection:
            connection.exec_driver_sql("PRAGMA secure_delete = FAST")
            try:
                yield
            finally:
                connection.exec_driver_sql("PRAGMA secure_delete = ON")

    def empty_log(self) -> bool:
        """SQLite's log keeps old copies of pages. False if a long reader, such as a backup, still needs them."""
        if self._writer is None:
            return True
        with self._writer.turn_with_log_copied(), self._connection() as connection:
            patience = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
            connection.exec_driver_sql("PRAGMA busy_timeout = 100")  # Every writer waits meanwhile.
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {patience:d}")

    def identity(self) -> str:
        """It changes when the data is copied, by whatever tool, to another file or database."""
        if not self.is_postgres:
            return str(Path(self._name).stat().st_ino)
        # A restore makes the table and writes its row anew.
        return str(self.run(text(f"SELECT tableoid::text || '.' || xmin::text FROM {tables.store_format.name}"))[0][0])

    def after_commit(self, announce: Callable[[], None]) -> None:
        """Calls it once others can see what this thread has written."""
        if self.in_transaction:
            self._current.after_commit.append(announce)
        else:
            announce()

    def lock(self, name: str, number: int = 0) -> None:
        """Until this transaction ends. On SQLite it already has the whole database to itself."""
        if self.is_postgres:
            self.run(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()) >> 1, number)))

    def run(self, statement: Executable, values: Any = None) -> Sequence[Any]:
        if statement.is_dml and not self.is_postgres and not self.in_transaction:
            with self.transaction():
                return self.run(statement, values)
        with self.connection() as connection:
            result = connection.execute(statement, values)
            return result.all() if result.returns_rows else ()

    def run_for(self, statement: Executable, items: Iterable[object], **values: object) -> list[Any]:
        """Runs a statement that has an expanding parameter `items`, in as many parts as that takes."""
        return [row for part in parts(items, _MOST_PARAMETERS) for row in self.run(statement, values | {"items": part})]

    def put(self, table: Table, rows: Sequence[Mapping[str, Any]], *, replace: bool = True) -> None:
        if not rows:
            return
        if self.is_postgres or (plain := _plain_upsert(table, replace, tuple(rows[0]))) is None:
            self.run(_upsert(self._engine.name, table, replace), rows)
        else:
            sql, values_of = plain
            with self.transaction(), self.connection() as connection:
                connection.exec_driver_sql(sql, list(map(values_of, rows)))

    def delete_gradually(self, table: Table, *conditions: ColumnElement[bool], at_once: int = 1_000) -> None:
        """Outside a transaction, other writers get their turns meanwhile."""
        key = list(table.primary_key)
        some = delete(table).where(tuple_(*key).in_(select(*key).where(*conditions).limit(at_once)))
        while len(self.run(some.returning(key[0]))) == at_once:
            self.give_way()

    def give_way(self) -> None:
        """Between two steps of long work. Within a transaction, a pause would only hold others up."""
        if not self.in_transaction:
            precedence.give_way()

    def insert(self, table: Table) -> Any:
        """An INSERT that can take this database's ON CONFLICT clause."""
        return _insert(self._engine.name, table)

    def _check_abilities(self, connection: Connection) -> None:
        if self.is_postgres:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
            if encoding != "UTF8":
                raise SitewellError(
                    f"{self._name} has the encoding {encoding}, which cannot hold every page;"
                    " make one with: createdb --encoding UTF8 --template template0"
                )
        elif sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise SitewellError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and Sitewell needs 3.35 or later;"
                " the Python that uv installs has it"
            )

    def _prepare(self, schemas: Sequence[MetaData], secret: Callable[[], str] | None) -> None:
        with self.connection() as connection:
            self._check_abilities(connection)
            is_current = schema.stored_format(connection, self._name) == schema.current_format()
            if not self.is_postgres:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        if not is_current:
            with self.transaction(), self.connection() as connection:
                self.lock("schema")  # Of several processes that start at once, one does the work.
                schema.bring_up_to_date(connection, self._name, schemas, secret)


def parts(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part


def _insert(dialect: str, table: Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _upsert(dialect: str, table: Table, replace: bool) -> Any:
    statement = _insert(dialect, table)
    if not replace:
        return statement.on_conflict_do_nothing()
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=table.primary_key.columns, set_=values)


@cache
def _plain_upsert(table: Table, replace: bool, names: tuple[str, ...]) -> tuple[str, Callable[[Any], Any]] | None:
    """SQLite's SQL and a row's values for it, if none needs converting. It halves the cost of a crawl's rows."""
    if len(names) == 1 or any(isinstance(column.type, JSON) for column in table.c):
        return None
    compiled = _upsert("sqlite", table, replace).compile(dialect=sqlite.dialect(), column_keys=list(names))
    return compiled.string, itemgetter(*compiled.positiontup)
