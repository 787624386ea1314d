"""The connection, its transactions, and the format check."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import URL, Executable, Row, Table, create_engine, inspect, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlalchemy.pool import NullPool

from sitewell.errors import SitewellError
from sitewell.store import tables

Item = TypeVar("Item")

_MOST_PARAMETERS = 500


class Database:
    """Used by one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._in_transaction = False
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",  # Transactions are explicit, so that table creation is in one too.
            connect_args={"timeout": 30, "check_same_thread": False},
        )
        with self._explained():
            self._connection = engine.connect()
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._in_transaction:
            yield
            return
        self._sql("BEGIN IMMEDIATE")
        self._in_transaction = True
        try:
            yield
            self._sql("COMMIT")
        except BaseException:
            if not self._connection.invalidated:
                self._connection.connection.rollback()
            raise
        finally:
            self._in_transaction = False

    def run(self, statement: Executable, values: Any = None) -> Sequence[Row[Any]]:
        with self._explained():
            result = self._connection.execute(statement, values)
            return result.all() if result.returns_rows else ()

    def run_for(self, statement: Executable, items: Iterable[object], **values: object) -> list[Row[Any]]:
        """Runs a statement that has an expanding parameter `items`, in as many parts as that takes."""
        return [row for part in parts(items, _MOST_PARAMETERS) for row in self.run(statement, values | {"items": part})]

    def put(self, table: Table, rows: Sequence[Mapping[str, Any]], *, replace: bool = True) -> None:
        if rows:
            self.run(_upsert(table, replace), rows)

    def _sql(self, text: str) -> None:
        with self._explained():
            self._connection.exec_driver_sql(text)

    def _prepare(self) -> None:
        with self._explained():
            is_new = not inspect(self._connection).has_table(tables.store_format.name)
        version = tables.FORMAT if is_new else self.run(select(tables.store_format))[0].version
        if version > tables.FORMAT:
            raise SitewellError(f"{self._path} was written by a newer Sitewell (format {version}); upgrade to open it")
        self._sql("PRAGMA journal_mode = WAL")
        # A power cut can undo the last commits, which a resume then repeats, but cannot damage the file.
        self._sql("PRAGMA synchronous = NORMAL")
        if is_new:
            with self.transaction(), self._explained():
                tables.metadata.create_all(self._connection)
                self.put(tables.store_format, [{"version": version}], replace=False)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DatabaseError as error:
            hint = "; is the disk full?" if "I/O" in str(error.orig) else ""
            raise SitewellError(f"cannot use {self._path}: {error.orig}{hint}") from None


def parts(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part


@cache
def _upsert(table: Table, replace: bool) -> Executable:
    statement = insert(table)
    if not replace:
        return statement.on_conflict_do_nothing()
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=table.primary_key.columns, set_=values)
