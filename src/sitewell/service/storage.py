"""Opens a server's store, and the vault that its secrets are encrypted with."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sitewell.errors import SitewellError, UsageError
from sitewell.service.settings import Settings
from sitewell.service.tenants import revocations
from sitewell.store.server.records import Fact
from sitewell.store.server.store import Store
from sitewell.store.server.transfer import UNFINISHED
from sitewell.store.server.vault import Vault, reseal

BACKUP_MARK = "is-a-backup"  # From before a backup's first byte, until a server starts on it.
LOCK = "lock"
NEXT_SECRET = "secret.next"  # A secret and its database cannot change in one step, so this stands in between.

_PROOF = "sealed proof"
_SILENCE_SECONDS = 10


@contextmanager
def locked(folder: Path, refusal: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK, timeout=0))
        except Timeout:
            raise SitewellError(refusal) from None
        yield


def open_store(settings: Settings, place: Path | str, process_name: str = "sitewell") -> Store:
    # Version 0.1 left only its draft.
    is_backup = isinstance(place, Path) and any(
        place.with_name(name).exists() for name in (BACKUP_MARK, "unfinished.db")
    )
    if is_backup and not Path(place).exists():
        raise UsageError(f"{settings.data} holds a backup that was cut short; use an earlier one")
    store = Store(place, process_name, lambda: settings.secret_key or _secret_in_folder(settings, is_new=False))
    if store.facts.one(name=UNFINISHED):
        store.database.close()
        raise UsageError("the copy into this database was cut short; run sitewell backup into it again")
    if is_backup:
        revocations.apply(store, Path(place).parent)
    return store


def was_served(store: Store) -> bool:
    return store.facts.one(name=_PROOF) is not None


def vault_for(settings: Settings, store: Store) -> Vault:
    """Refuses any secret but the one that the store is encrypted with."""
    next_file = settings.data / NEXT_SECRET
    if not settings.secret_key and next_file.exists() and _fits(Vault(_read(next_file)), store):
        next_file.replace(settings.secret_file)
    vault = Vault(settings.secret_key or _secret_in_folder(settings, is_new=not was_served(store)))
    if not was_served(store):
        store.facts.put([Fact(_PROOF, vault.seal(True))], replace=False)
    if not _fits(vault, store):
        given = "SITEWELL_SECRET_KEY" if settings.secret_key else settings.secret_file
        raise SitewellError(f"{given} is different from the secret that this database's credentials are encrypted with")
    return vault


def rotate_secret(settings: Settings, store: Store) -> int:
    """All or nothing. Gives the number of values that were encrypted anew."""
    if settings.secret_key and not settings.new_secret_key:
        raise UsageError("set SITEWELL_NEW_SECRET_KEY to the secret that is to replace SITEWELL_SECRET_KEY")
    if not was_served(store):
        raise UsageError("no server has used this database, so it has no secret yet")
    old, secret = vault_for(settings, store), settings.new_secret_key or secrets.token_urlsafe(32)
    new = Vault(secret)
    if _fits(new, store):
        raise UsageError("SITEWELL_NEW_SECRET_KEY is the secret that is in use")
    if not settings.secret_key:
        write_secret(settings.data / NEXT_SECRET, secret)
    with store.transaction():
        store.database.lock("schema")
        if store.database.is_postgres and store.workers.count() > len(store.workers.silent_for(_SILENCE_SECONDS)):
            raise SitewellError("stop every server and worker first, or they would go on using the old secret")
        count = reseal(store.database, old, new)
        store.facts.put([Fact(_PROOF, new.seal(True))])
        store.sessions.remove()
    store.database.empty_log()  # This also puts the commit on the disk before the old secret goes.
    if not settings.secret_key:
        (settings.data / NEXT_SECRET).replace(settings.secret_file)
    return count


def write_secret(path: Path, secret: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("w", encoding="utf-8") as file:
        file.write(secret)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _fits(vault: Vault, store: Store) -> bool:
    return any(vault.open_if_sound(proof.value) for proof in store.facts.where(name=_PROOF))


def _secret_in_folder(settings: Settings, *, is_new: bool) -> str:
    path = settings.secret_file
    if is_new and not path.exists():
        write_secret(path, secrets.token_urlsafe(32))
    if not path.exists():
        raise SitewellError(
            f"SITEWELL_SECRET_KEY is not set and there is no {path}, but this database needs its secret"
        )
    return _read(path)


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig").strip()
