"""The store's format: made new, brought up to date, or refused."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection, MetaData, inspect, select

from sitewell.errors import SitewellError
from sitewell.store.tables import store_format

Secret = Callable[[], str] | None


def _to_format_2(connection: Connection, secret: Secret) -> None:
    from sitewell.store.migrations import to_format_2  # Only an old store pays for importing it.

    to_format_2(connection, secret)


# Each takes a store from one format to the next, the first from format 1. A folder has no server tables.
MIGRATIONS: list[Callable[[Connection, Secret], None]] = [_to_format_2]


def current_format() -> int:
    return 1 + len(MIGRATIONS)


def stored_format(connection: Connection, place: str) -> int | None:
    """None for an empty database."""
    if not inspect(connection).has_table(store_format.name):
        return None
    version: int = connection.execute(select(store_format.c.version)).scalar_one()
    if version > current_format():
        raise SitewellError(f"{place} was written by a newer Sitewell (format {version}); upgrade to open it")
    return version


def bring_up_to_date(connection: Connection, place: str, schemas: Sequence[MetaData], secret: Secret) -> None:
    version = stored_format(connection, place)
    if version == current_format():
        return  # Another process was first. Writing the row again would make the database pass for a copy.
    if version is None:
        for schema in schemas:
            schema.create_all(connection, checkfirst=False)
    else:
        for migrate in MIGRATIONS[version - 1 :]:
            migrate(connection, secret)
    connection.execute(store_format.delete())
    connection.execute(store_format.insert().values(version=current_format()))
