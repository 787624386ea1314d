"""The base of the classes that keep one kind of record for one knowledge base or crawl."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from sqlalchemy import JSON, BindParameter, ColumnElement, Select, Table, bindparam, delete, func, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from sitewell.store.database import Database

Record = TypeVar("Record", bound=NamedTuple)

_PAGE_ROWS = 500


class _Items(BindParameter[Any]):
    inherit_cache = True


@compiles(_Items, "sqlite")
def _as_one_parameter(items: _Items, compiler: SQLCompiler, **options: Any) -> str:
    """With a parameter for each item, every length of list is a new statement to prepare."""
    return f"(SELECT value FROM json_each({compiler.process(bindparam(items.key, type_=JSON), **options)}))"


ITEMS: Any = _Items("items", expanding=True)


class Shelf(Generic[Record]):
    """The record's fields name the table's columns."""

    table: ClassVar[Table]
    owner_column: ClassVar[str] = "knowledge_base_id"
    record: type[Record]

    def __init__(self, database: Database, owner_id: int) -> None:
        self._database = database
        self._owner = {self.owner_column: owner_id}
        self._owner_id = owner_id

    @cached_property
    def _mine(self) -> ColumnElement[bool]:
        return self.table.c[self.owner_column] == self._owner_id

    def put(self, records: Iterable[Record], *, replace: bool = True) -> None:
        self._database.put(self.table, [self._row(record) for record in records], replace=replace)

    def by(self, column: str, values: Iterable[str]) -> list[Record]:
        return list(map(self.record._make, self._fields_by(column, values, self.record._fields)))

    def remove(self, column: str, values: Iterable[str]) -> None:
        self._database.run_for(delete(self.table).where(self._mine, self.table.c[column].in_(ITEMS)), values)

    def count(self, *conditions: ColumnElement[bool]) -> int:
        return int(self._database.run(select(func.count()).where(self._mine, *conditions))[0][0])

    def _fields_by(self, column: str, values: Iterable[str], fields: tuple[str, ...]) -> list[Any]:
        query = _lookup(self.table, self.owner_column, fields, column)
        return self._database.run_for(query, values, owner_id=self._owner_id)

    def _row(self, record: Record) -> dict[str, Any]:
        return record._asdict() | self._owner

    def _select(self) -> Select[Any]:
        return select(*(self.table.c[name] for name in self.record._fields)).where(self._mine)

    def _stream(self, order: str, *conditions: ColumnElement[bool]) -> Iterator[Record]:
        """Every match in order of a unique column, holding few at a time and no cursor between them."""
        column = self.table.c[order]
        query = self._select().where(*conditions).order_by(column).limit(_PAGE_ROWS)
        rows = self._database.run(query)
        while rows:
            yield from map(self.record._make, rows)
            rows = self._database.run(query.where(column > getattr(rows[-1], order))) if len(rows) == _PAGE_ROWS else ()


@cache
def _lookup(table: Table, owner_column: str, fields: tuple[str, ...], column: str) -> Select[Any]:
    columns = (table.c[name] for name in fields)
    return select(*columns).where(table.c[owner_column] == bindparam("owner_id"), table.c[column].in_(ITEMS))
