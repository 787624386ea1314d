"""The base of the classes that keep one kind of record."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import unquote

from sqlalchemy import (
    JSON,
    BindParameter,
    ColumnElement,
    Delete,
    Select,
    Table,
    bindparam,
    delete,
    func,
    select,
    update,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from sitewell.store.database import Database

Record = TypeVar("Record", bound=NamedTuple)

_PAGE_ROWS = 500
_SCANNED_ROWS = 5_000


class _Items(BindParameter[Any]):
    inherit_cache = True


@compiles(_Items, "sqlite")
def _as_one_parameter(items: _Items, compiler: SQLCompiler, **options: Any) -> str:
    """With a parameter for each item, every length of list is a new statement to prepare."""
    return f"(SELECT value FROM json_each({compiler.process(bindparam(items.key, type_=JSON), **options)}))"


ITEMS: Any = _Items("items", expanding=True)


class Rows(Generic[Record]):
    """The record's fields name the table's columns.

    Keyword arguments pick the rows whose columns equal them. A frozenset stands for any of its values.
    """

    def __init__(self, database: Database, table: Table, record: type[Record], **owner: Any) -> None:
        """With `owner`, such as a knowledge base's id, it sees and writes only the rows that have those values."""
        self._database, self._table, self._record, self._owner = database, table, record, owner

    def put(self, records: Iterable[Record], *, replace: bool = True) -> None:
        self._database.put(self._table, [self._row(record) for record in records], replace=replace)

    def one(self, **equal: object) -> Record | None:
        return next(iter(self._picked(equal, only_one=True)), None)

    def where(self, **equal: object) -> list[Record]:
        return self._picked(equal, only_one=False)

    def by(self, column: str, values: Iterable[str]) -> list[Record]:
        return list(map(self._record._make, self._fields_by(column, values, self._record._fields)))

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
        row = self._row(record)
        same = (column == row[column.name] for column in self._table.primary_key)
        self._database.run(update(self._table).where(*same).values(values))
        return record._replace(**values)

    def remove(self, **equal: object) -> None:
        self._database.run(delete(self._table).where(*self._matching(**equal)))

    def remove_gradually(self, **equal: object) -> None:
        self._database.delete_gradually(self._table, *self._matching(**equal))

    def remove_by(self, column: str, values: Iterable[str]) -> None:
        self._database.run_for(_deletion(self._table, tuple(self._owner), column), values, **self._owner)

    @cached_property
    def _mine(self) -> list[ColumnElement[bool]]:
        return [self._table.c[name] == value for name, value in self._owner.items()]

    def _matching(self, **equal: object) -> list[ColumnElement[bool]]:
        columns = self._table.c
        return self._mine + [
            columns[name].in_(sorted(value)) if isinstance(value, frozenset) else columns[name] == value
            for name, value in equal.items()
        ]

    def _picked(self, equal: dict[str, object], *, only_one: bool) -> list[Record]:
        """Most queries are of this kind, and building one costs more than running it."""
        if equal.keys() & self._owner or any(each is None or isinstance(each, frozenset) for each in equal.values()):
            return self._found(_limited(self._select(**equal), self._table, only_one))
        values = equal | self._owner
        query = _picking(self._table, self._record._fields, tuple(values), only_one)
        return list(map(self._record._make, self._database.run(query, values)))

    def _fields_by(self, column: str, values: Iterable[str], fields: tuple[str, ...]) -> list[Any]:
        return self._database.run_for(_lookup(self._table, tuple(self._owner), fields, column), values, **self._owner)

    def _row(self, record: Record) -> dict[str, Any]:
        return record._asdict() | self._owner

    def _select(self, **equal: object) -> Select[Any]:
        return select(*(self._table.c[name] for name in self._record._fields)).where(*self._matching(**equal))

    def _found(self, query: Any) -> list[Record]:
        return list(map(self._record._make, self._database.run(query)))

    def _after_key(
        self, after: str, limit: int, conditions: Sequence[ColumnElement[bool]], text: str, within: Sequence[str]
    ) -> list[Record]:
        """The next that hold the text in one of these columns. Neither database can fold text, so Python does."""
        key, wanted = self._table.c.key, _folded(text)
        if not wanted:
            return self._found(self._select().where(*conditions, key > after).order_by(key).limit(limit))
        scan = select(key, *(self._table.c[name] for name in within)).where(*self._mine, *conditions)
        keys: list[str] = []
        while len(keys) < limit:
            rows = self._database.run(scan.where(key > after).order_by(key).limit(_SCANNED_ROWS))
            if not rows:
                break
            keys += [row[0] for row in rows if wanted in _folded("\n".join(filter(None, row[1:])))]
            after = rows[-1][0]
        return sorted(self.by("key", keys[:limit]), key=attrgetter("key"))

    def _stream(self, order: str, *conditions: ColumnElement[bool]) -> Iterator[Record]:
        """Every match in order of a unique column, holding few at a time and no cursor between them."""
        column = self._table.c[order]
        query = self._select().where(*conditions).order_by(column).limit(_PAGE_ROWS)
        records = self._found(query)
        while records:
            yield from records
            is_full = len(records) == _PAGE_ROWS
            records = self._found(query.where(column > getattr(records[-1], order))) if is_full else []


def _limited(query: Select[Any], table: Table, only_one: bool) -> Select[Any]:
    return query.limit(1) if only_one else query.order_by(*table.primary_key)


@cache
def _picking(table: Table, fields: tuple[str, ...], columns: tuple[str, ...], only_one: bool) -> Select[Any]:
    query = select(*(table.c[name] for name in fields)).where(*(table.c[name] == bindparam(name) for name in columns))
    return _limited(query, table, only_one)


def _folded(text: str) -> str:
    """Without letter case and percent escapes, and with one spelling of each accent."""
    return unicodedata.normalize("NFKC", unquote(text)).casefold()


@cache
def _deletion(table: Table, owner: tuple[str, ...], column: str) -> Delete:
    return delete(table).where(*(table.c[name] == bindparam(name) for name in owner), table.c[column].in_(ITEMS))


@cache
def _lookup(table: Table, owner: tuple[str, ...], fields: tuple[str, ...], column: str) -> Select[Any]:
    mine = (table.c[name] == bindparam(name) for name in owner)
    return select(*(table.c[name] for name in fields)).where(*mine, table.c[column].in_(ITEMS))
