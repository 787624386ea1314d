"""Keeps a revoked key revoked in the backups that were made before, as far as their folders can be reached."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from sitewell.errors import StoreError
from sitewell.store.server.records import Fact
from sitewell.store.server.store import Store

REVOKED = "revoked-keys"  # Beside a backup's database: a digest a line.

_FOLDERS = "backup folders"

log = logging.getLogger(__name__)


def follow(store: Store, folder: Path) -> None:
    """From now on, this backup is told of each revocation."""
    (folder / REVOKED).touch(mode=0o600)
    with suppress(StoreError), store.transaction():  # A full disk must not prevent a backup.
        store.database.lock("keys")
        known = {str(each) for each in _folders(store) if not _is_gone(each)}
        store.facts.put([Fact(_FOLDERS, json.dumps(sorted(known | {str(folder.resolve())})))])


def announce(store: Store, digest: str) -> None:
    for folder in _folders(store):
        try:
            if not _is_gone(folder):
                with (folder / REVOKED).open("a", encoding="ascii") as file:
                    file.write(f"\n{digest}")
        except OSError as error:
            log.warning("the backup in %s still has the revoked key: %s", folder, error.strerror)


def apply(store: Store, folder: Path) -> None:
    """To the store that lies in the folder."""
    with suppress(FileNotFoundError):
        revoked = store.keys.by("digest", (folder / REVOKED).read_text("ascii", "replace").split())
        store.keys.remove_by("id", [key.id for key in revoked])


def _folders(store: Store) -> list[Path]:
    return [Path(each) for fact in store.facts.where(name=_FOLDERS) for each in json.loads(fact.value)]


def _is_gone(folder: Path) -> bool:
    """A server that starts on a backup removes the file."""
    try:
        return not (folder / REVOKED).exists()
    except OSError:
        return False
