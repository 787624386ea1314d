"""SQLite's one writer: whose turn it is, and when its log is copied into the database file."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from sitewell import precedence
from sitewell.store.engines import LOG_BYTES

_LOOK_SECONDS = 0.02  # Urgent work that waits for the writer shows so often that it is still there.


class SqliteWriter:
    """SQLite's own wait for its writer is a loop of sleeps, in which a busy crawl starves a request.

    Here urgent work goes first. Of the rest, a thread that asks again at once cannot pass one that was waiting.
    """

    def __init__(self, engine: Engine, path: Path) -> None:
        self._engine, self._log = engine, Path(f"{path.resolve()}-wal")
        self._door, self._writing = threading.Lock(), threading.Lock()
        # Bulk work also waits for a copy to end. The log starts afresh only after one that nothing was added to.
        self._copying = threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Copying a long log waits for the disk, so bulk work does it after its turn, while urgent work writes."""
        is_urgent = precedence.is_urgent()
        with ExitStack() as held:
            if is_urgent:
                _acquire(self._writing)
            else:
                self._stand_in_line(held)
            try:
                yield
            finally:
                self._writing.release()
            if not is_urgent and self._is_log_long():
                self._copy_log()

    @contextmanager
    def turn_with_log_copied(self) -> Iterator[None]:
        """No copy is under way meanwhile, and little is left to copy."""
        with ExitStack() as held:
            self._stand_in_line(held)
            self._writing.release()
            self._copy_log()
            with self._writing:
                yield

    def _stand_in_line(self, held: ExitStack) -> None:
        # An event loop does not wait at the door, as all of its crawls would wait with it.
        with nullcontext() if precedence.is_urgent() or asyncio._get_running_loop() else self._door:
            _acquire(self._copying, self._writing)
        held.callback(self._copying.release)

    def _is_log_long(self) -> bool:
        with suppress(OSError):
            return self._log.stat().st_size > LOG_BYTES
        return False

    def _copy_log(self) -> None:
        """A failure, as on a full disk, loses nothing: the log keeps its commits for the next try."""
        with suppress(DBAPIError), self._engine.connect() as reader, self._engine.connect() as copier:
            # Before 3.51.3, SQLite can lose pages if a writer restarts the log as a copy begins. With a reader open,
            # either the log cannot be restarted or nothing can be copied.
            reader.exec_driver_sql("BEGIN")
            try:
                reader.exec_driver_sql("SELECT count(*) FROM sqlite_master").all()
                copier.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()
            finally:
                reader.exec_driver_sql("ROLLBACK")


def _acquire(*locks: "threading.Lock") -> None:
    """All or none, so that work which must stand still holds nobody up."""
    while True:
        precedence.checkpoint()
        with ExitStack() as held:
            for lock in locks:
                if not lock.acquire(timeout=_LOOK_SECONDS):
                    break
                held.callback(lock.release)
            else:
                if precedence.has_turn():
                    held.pop_all()
                    return
