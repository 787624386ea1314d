"""Copies a server's data while it runs."""

import os
from pathlib import Path

from sitewell.errors import UsageError
from sitewell.service.settings import Settings
from sitewell.service.storage import BACKUP_MARK, LOCK, NEXT_SECRET, locked, write_secret
from sitewell.service.tenants import revocations
from sitewell.store.database import Database
from sitewell.store.server.store import SCHEMAS, Store
from sitewell.store.server.transfer import copy

_DRAFT = "unfinished.db"
_NOT_DATA = (LOCK, "lost+found")


def to_folder(source: Store, settings: Settings, folder: Path) -> int:
    """The folder is a data folder, which a server can start on. An earlier backup there stays until this is whole."""
    _check_target(folder, settings)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(folder, f"a server or another backup is using {folder}"):
        _check_target(folder, settings)  # A server may have come and gone.
        (folder / BACKUP_MARK).touch()
        revocations.follow(source, folder)
        draft = folder / _DRAFT
        try:
            _remove(folder, f"{_DRAFT}*")
            draft.touch(mode=0o600)
            with Database(draft, SCHEMAS) as target:
                copied = copy(source.database, target)
                target.empty_log()  # Closing would do this too, but would hide a failure.
            _put_in_place(draft, settings)
        finally:
            _remove(folder, f"{_DRAFT}*")
    return copied


def to_postgres(source: Database, url: str) -> int:
    with Database(url, SCHEMAS) as target:
        return copy(source, target)


def _check_target(folder: Path, settings: Settings) -> None:
    if not folder.exists():
        return
    if not settings.database_url and folder.samefile(settings.data):
        raise UsageError(f"{folder} is the folder that is being copied")
    if folder.is_dir() and (
        (folder / BACKUP_MARK).exists() or all(each.name in _NOT_DATA for each in folder.iterdir())
    ):
        return
    raise UsageError(f"{folder} is not an empty folder, nor a backup that no server has started on")


def _put_in_place(draft: Path, settings: Settings) -> None:
    folder, has_secret = draft.parent, not settings.secret_key and settings.secret_file.exists()
    if has_secret:
        write_secret(folder / NEXT_SECRET, settings.secret_file.read_text("utf-8"))
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    _remove(folder, "sitewell.db-*")  # The earlier backup's log would damage this one.
    draft.replace(folder / "sitewell.db")
    if has_secret:
        (folder / NEXT_SECRET).replace(folder / settings.secret_file.name)


def _remove(folder: Path, pattern: str) -> None:
    for path in folder.glob(pattern):
        path.unlink()
