"""Encrypts the credentials that the server has to keep."""

import json
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Any

from cryptography.fernet import Fernet, InvalidToken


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
