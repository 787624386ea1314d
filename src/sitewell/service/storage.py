"""Opens a server's store, and the vault that its secrets are encrypted with."""

import secrets
from pathlib import Path

from sitewell.errors import SitewellError
from sitewell.service.settings import Settings
from sitewell.store.server.records import Fact
from sitewell.store.server.store import Store
from sitewell.store.server.vault import Vault

_PROOF = "sealed proof"


def open_store(settings: Settings, place: Path | str, process_name: str = "sitewell") -> Store:
    return Store(place, process_name, lambda: settings.secret_key or _secret_in_folder(settings, is_new=False))


def vault_for(settings: Settings, store: Store) -> Vault:
    """Refuses any secret but the one that the store was first used with."""
    vault = Vault(settings.secret_key or _secret_in_folder(settings, is_new=store.facts.one(name=_PROOF) is None))
    store.facts.put([Fact(_PROOF, vault.seal(True))], replace=False)
    if not any(vault.open_if_sound(proof.value) for proof in store.facts.where(name=_PROOF)):
        given = "SITEWELL_SECRET_KEY" if settings.secret_key else settings.secret_file
        raise SitewellError(f"{given} is different from the secret that this database's credentials are encrypted with")
    return vault


def _secret_in_folder(settings: Settings, *, is_new: bool) -> str:
    path = settings.secret_file
    if is_new and not path.exists():
        draft = path.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(32))
        draft.replace(path)
    if not path.exists():
        raise SitewellError(
            f"SITEWELL_SECRET_KEY is not set and there is no {path}, but this database needs its secret"
        )
    return path.read_text("utf-8-sig").strip()
