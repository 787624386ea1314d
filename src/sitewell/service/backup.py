"""Copies a server's data while it runs."""

import shutil
from pathlib import Path

from sitewell.errors import UsageError
from sitewell.service.settings import Settings
from sitewell.store.database import Database
from sitewell.store.server.store import SCHEMAS
from sitewell.store.server.transfer import copy


def to_folder(source: Database, settings: Settings, folder: Path) -> int:
    """The folder is a data folder, which a server can start on."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A copy that was cut short must not look like a whole one.
    draft = folder / "unfinished.db"
    with Database(draft, SCHEMAS) as target:
        copied = copy(source, target)
    if not settings.secret_key and settings.secret_file.exists():
        shutil.copy2(settings.secret_file, folder)
    draft.rename(folder / "sitewell.db")
    return copied


def to_postgres(source: Database, url: str) -> int:
    with Database(url, SCHEMAS) as target:
        return copy(source, target)
