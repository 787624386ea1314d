"""The base of the classes that keep one kind of the server's records."""

from collections.abc import Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Select, Table, delete, func, select, update

from sitewell.store.database import Database

Record = TypeVar("Record", bound=NamedTuple)


class Rows(Generic[Record]):
    """Keyword arguments pick the rows whose columns equal them."""

    def __init__(self, database: Database, table: Table, record: type[Record]) -> None:
        self._database, self._table, self._record = database, table, record

    def put(self, *records: Record, replace: bool = True) -> None:
        self._database.put(self._table, [record._asdict() for record in records], replace=replace)

    def one(self, **equal: object) -> Record | None:
        return next(iter(self._found(self._select(**equal).limit(1))), None)

    def all(self, **equal: object) -> list[Record]:
        return self._found(self._select(**equal).order_by(*self._table.primary_key))

    def page(self, order: str, after: object, limit: int, *, backwards: bool = False, **equal: object) -> list[Record]:
        column, query = self._table.c[order], self._select(**equal)
        if after is not None:
            query = query.where(column < after if backwards else column > after)
        return self._found(query.order_by(column.desc() if backwards else column).limit(limit))

    def count(self, *conditions: ColumnElement[bool], **equal: object) -> int:
        query = select(func.count()).select_from(self._table).where(*conditions, *self._matching(**equal))
        return int(self._database.run(query)[0][0])

    def change(self, record: Record, **values: Any) -> Record:
        """Only these columns are written, so another writer's changes to the others stand."""
        same = self._matching(**{column.name: getattr(record, column.name) for column in self._table.primary_key})
        self._database.run(update(self._table).where(*same).values(values))
        return record._replace(**values)

    def remove(self, **equal: object) -> None:
        self._database.run(delete(self._table).where(*self._matching(**equal)))

    def _matching(self, **equal: object) -> Iterable[ColumnElement[bool]]:
        return [self._table.c[name] == value for name, value in equal.items()]

    def _select(self, **equal: object) -> Select[Any]:
        return select(*(self._table.c[name] for name in self._record._fields)).where(*self._matching(**equal))

    def _found(self, query: Any) -> list[Record]:
        return list(map(self._record._make, self._database.run(query)))
