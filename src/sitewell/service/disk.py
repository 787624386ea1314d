"""A server's use of its disk, beside the database: room for when it is full, and folders for work in progress."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sitewell import limits
from sitewell.errors import DiskFullError
from sitewell.store.database import Database

_SCRATCH = "sitewell-scratch-"


class Reserve:
    """Even a deletion has to write. This holds some room back for it, in a file that goes with the process."""

    def __init__(self, database: Database, folder: Path | None) -> None:
        """`folder` is None where the database is on another's disk."""
        self._database, self._folder = database, folder
        self._file = tempfile.TemporaryFile(dir=folder) if folder else None  # noqa: SIM115 - `close` closes it.
        self.refill()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def is_disk_full(self) -> bool:
        return self._database.was_lately_full or (self._folder is not None and self._free() < limits.MB)

    def refill(self) -> None:
        """It never takes the room that the database needs for its log."""
        if self._file and hasattr(os, "posix_fallocate") and self._free() > 2 * limits.RESERVE_BYTES:
            with suppress(OSError):
                os.posix_fallocate(self._file.fileno(), 0, limits.RESERVE_BYTES)

    def spend_on(self, deletion: Callable[[], None]) -> None:
        """Runs it. If there is no room, half of what is left is given up for each further try."""
        try:
            return deletion()
        except DiskFullError:
            if self._file is None:
                raise
        while True:
            size = os.fstat(self._file.fileno()).st_size
            try:
                # Within the transaction, or a waiting crawl would take the room.
                with self._database.sparing_transaction():
                    self._file.truncate(size // 2 if size > limits.MB else 0)
                    return deletion()
            except DiskFullError:
                if size <= limits.MB or os.fstat(self._file.fileno()).st_size == size:
                    raise

    def _free(self) -> int:
        return shutil.disk_usage(self._folder or ".").free


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is locked while in use, which tells it from one that a killed process has left."""
    folder = Path(tempfile.gettempdir(), _SCRATCH + secrets.token_hex(12))
    with _removed_after(folder):
        folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned_scratch() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*/"):
        with suppress(Timeout, OSError), _removed_after(folder):  # It is in use, or another user's.
            pass


@contextmanager
def _removed_after(folder: Path) -> Iterator[None]:
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)
