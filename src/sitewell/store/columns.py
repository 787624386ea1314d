"""Short ways to declare columns that behave alike on SQLite and PostgreSQL."""

from typing import Any

from sqlalchemy import BigInteger, Column, Dialect, Double, Integer, Text, TypeDecorator, cast, func


class _PostgresText(TypeDecorator[str]):
    """Sorts by code point, as SQLite does, and takes the one character that PostgreSQL refuses."""

    impl = Text(collation="C")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


TEXT = Text().with_variant(_PostgresText(), "postgresql")
BIG_INTEGER = BigInteger().with_variant(Integer, "sqlite")  # SQLite's has 64 bits already.
DATABASE_NOW = cast(func.extract("epoch", func.clock_timestamp()), Double)  # The clock that workers share.


def key(name: str, kind: Any = TEXT) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]
