"""API keys, of which only a hash is stored, and the tenants that they belong to."""

import re
import secrets
import time
from hashlib import sha256
from typing import NamedTuple

from sitewell.errors import UsageError
from sitewell.store.server.records import ApiKey, Fact
from sitewell.store.server.store import Store

FIRST_TENANT = "default"

_FROM_ENVIRONMENT = "environment"
_FIRST_KEY_MADE = "first key made"


class Caller(NamedTuple):
    tenant: str
    api_key: str


def caller_with(store: Store, api_key: str) -> Caller | None:
    known = store.keys.one(digest=_digest(api_key))
    return known and Caller(known.tenant, api_key)


def create(store: Store, tenant: str) -> tuple[ApiKey, str]:
    if not re.fullmatch(r"\w[\w.-]{0,62}", tenant):
        raise UsageError("a tenant's name is up to 63 letters, digits, dots, hyphens and underscores")
    key_id = secrets.token_hex(4)
    api_key = f"sw_{key_id}_{secrets.token_hex(24)}"
    store.keys.put([record := ApiKey(key_id, _digest(api_key), tenant.lower(), time.time())])
    return record, api_key


def revoke(store: Store, key_id: str) -> None:
    if store.keys.one(id=key_id.lower()) is None:
        raise UsageError(f"no key has the id {key_id}; sitewell keys lists them")
    store.keys.remove(id=key_id.lower())


def ensure_first(store: Store, given: str | None) -> str | None:
    """The key that was made, at the first start without one. A given key replaces the one given before."""
    with store.transaction():
        store.database.lock("keys")
        is_first_start = store.facts.one(name=_FIRST_KEY_MADE) is None and not store.keys.count()
        store.facts.put([Fact(_FIRST_KEY_MADE, "yes")])
        if given and caller_with(store, given) is None:
            store.keys.put([ApiKey(_FROM_ENVIRONMENT, _digest(given), FIRST_TENANT, time.time())])
        return create(store, FIRST_TENANT)[1] if is_first_start and not given else None


def _digest(api_key: str) -> str:
    return sha256(api_key.encode(errors="replace")).hexdigest()
