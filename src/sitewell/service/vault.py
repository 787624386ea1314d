"""Encrypts the credentials that the server has to keep."""

import json
import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from sitewell.errors import SitewellError
from sitewell.service.settings import Settings
from sitewell.store.server.records import Fact
from sitewell.store.server.store import Store

_PROOF = "sealed proof"


class Vault:
    def __init__(self, secret: str) -> None:
        self._fernet = Fernet(urlsafe_b64encode(sha256(secret.encode(errors="surrogateescape")).digest()))

    def seal(self, value: object) -> str:
        return self._fernet.encrypt(json.dumps(value).encode()).decode()

    def open(self, sealed: str | None) -> Any:
        return json.loads(self._fernet.decrypt(sealed or ""))

    def open_if_sound(self, sealed: str, most_seconds: int | None = None) -> Any:
        """None for what this vault did not seal, or sealed too long ago."""
        try:
            return json.loads(self._fernet.decrypt(sealed.encode(errors="replace"), most_seconds))
        except InvalidToken:
            return None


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
