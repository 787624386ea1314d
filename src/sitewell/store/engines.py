"""How each kind of database is connected to."""

import math
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, InvalidatePoolError

from sitewell.errors import UsageError

# Transactions are explicit, so that table creation is in one too and a lone query needs none.
_SHARED: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "pool_reset_on_return": None, "hide_parameters": True}
_FROZEN_TRANSACTION_SECONDS = 20
_REST_SECONDS = 0.1
LOG_BYTES = 2**25  # A longer log is copied. Each copy waits for the disk, and writes the busy pages once more.
_SQLITE_SETTINGS = f"""
    PRAGMA synchronous = NORMAL;  -- A power cut can undo the last commits, but cannot damage the file.
    PRAGMA journal_size_limit = {LOG_BYTES};  -- So the file's size tells when the log has passed it again.
    PRAGMA wal_autocheckpoint = 32000;  -- In pages, for when there is no bulk work to copy the log.
    PRAGMA secure_delete = ON;  -- Deleted text is overwritten, rather than left in free pages.
    PRAGMA cache_size = -8000;
"""


def sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 30, "check_same_thread": False},
        pool_size=8,
        max_overflow=-1,
        pool_use_lifo=True,
        **_SHARED,
    )
    event.listen(engine, "connect", lambda connection, _: connection.executescript(_SQLITE_SETTINGS))
    return engine


def postgres_engine(url: str, process_name: str) -> Engine:
    engine = create_engine(postgres_url(url, process_name), pool_size=12, max_overflow=0, pool_use_lifo=True, **_SHARED)
    _ping_after_a_rest(engine)
    # A frozen process must not hold its locks for ever.
    setting = f"SET idle_in_transaction_session_timeout = '{_FROZEN_TRANSACTION_SECONDS}s'"
    event.listen(engine, "connect", lambda connection, _: connection.execute(setting))
    return engine


def _ping_after_a_rest(engine: Engine) -> None:
    """The database may have restarted meanwhile. A ping before every query would double their number."""

    @event.listens_for(engine, "checkin")
    def note(_: Any, record: Any) -> None:
        record.info["used_at"] = time.monotonic()

    @event.listens_for(engine, "checkout")
    def ping(connection: Any, record: Any, _: Any) -> None:
        if time.monotonic() - record.info.get("used_at", math.inf) > _REST_SECONDS:
            try:
                connection.execute("")
            except engine.dialect.loaded_dbapi.Error as error:
                raise InvalidatePoolError from error


def postgres_url(url: str, process_name: str) -> URL:
    """The name marks this process's connections, so that its successor can end them."""
    try:
        parsed = make_url(url.strip())
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name().lower() not in ("postgresql", "postgres"):
        raise UsageError("the database URL must look like postgresql://user:password@host/database")
    query = {"connect_timeout": "10", **parsed.query, "application_name": process_name, "client_encoding": "utf8"}
    return parsed.set(drivername="postgresql+psycopg", query=query)
