"""Encrypts the credentials that the server has to keep."""

import json
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import select, update

from sitewell.store import tables as core
from sitewell.store.database import Database
from sitewell.store.server import tables


class Vault:
    def __init__(self, secret: str) -> None:
        self._fernet = Fernet(urlsafe_b64encode(sha256(secret.encode(errors="surrogateescape")).digest()))

    def seal(self, value: object) -> str:
        return self._fernet.encrypt(json.dumps(value).encode()).decode()

    def open(self, sealed: str | None) -> Any:
        return json.loads(self._fernet.decrypt(sealed or ""))

    def open_if_sound(self, sealed: str) -> Any:
        """None for what this vault did not seal."""
        try:
            return json.loads(self._fernet.decrypt(sealed.encode(errors="replace")))
        except InvalidToken:
            return None


def reseal(database: Database, old: Vault, new: Vault) -> int:
    """Every column named `sealed`, so that one which is added later is not missed. Gives the number of values."""
    count = 0
    for table in (*core.metadata.tables.values(), *tables.metadata.tables.values()):
        if "sealed" not in table.c:
            continue
        for row in database.run(select(*table.primary_key, table.c.sealed).where(table.c.sealed != "")):
            same = (column == value for column, value in zip(table.primary_key, row, strict=False))
            database.run(update(table).where(*same).values(sealed=new.seal(old.open(row.sealed))))
            count += 1
    return count
