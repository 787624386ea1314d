"""API keys, of which only a hash is stored, and the tenants that they belong to."""

import datetime as dt
import re
import secrets
import time
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from sitewell import limits, urls
from sitewell.errors import OptionError, StoreError, UsageError
from sitewell.page import timestamp
from sitewell.service.errors import ConflictError, ForbiddenError, NotFoundError
from sitewell.service.forms import Form, Slug
from sitewell.service.tenants import revocations
from sitewell.store.server.records import ApiKey, Fact
from sitewell.store.server.store import Store

FIRST_TENANT = "default"

_FROM_ENVIRONMENT = "environment"
_FIRST_KEY_MADE = "first key made"
_USE_NOTED_EVERY_SECONDS = 60


class Caller(NamedTuple):
    """Whoever acts, and the limits of their key."""

    tenant: str
    api_key: str
    key_id: str = ""
    is_read_only: bool = False
    slugs: frozenset[str] | None = None  # The knowledge bases that it is held to.
    expires_at: float | None = None

    @property
    def is_limited(self) -> bool:
        return self.is_read_only or self.slugs is not None

    def check_slug(self, slug: str | None) -> None:
        """The answer is the same whether or not there is such a knowledge base."""
        if self.slugs is not None and slug not in self.slugs:
            raise ForbiddenError(f"this key is only for these knowledge bases: {', '.join(sorted(self.slugs))}")

    def check_base(self, store: Store, knowledge_base_id: int) -> None:
        if self.slugs is not None:
            base_row = store.catalogue.one(tenant=self.tenant, knowledge_base_id=knowledge_base_id)
            self.check_slug(base_row.slug if base_row else None)

    def masked(self, address: str) -> str:
        """A webhook's path or query is often all that guards it, so a read-only key sees only its host."""
        return f"{urls.split(address).origin}/..." if self.is_read_only else address

    def visible(self, store: Store) -> dict[str, Any]:
        """Picks the knowledge bases, jobs or schedules that it may see."""
        if self.slugs is None:
            return {"tenant": self.tenant}
        base_rows = store.catalogue.where(tenant=self.tenant, slug=self.slugs)
        return {"tenant": self.tenant, "knowledge_base_id": frozenset(each.knowledge_base_id for each in base_rows)}


def _moment(value: object) -> dt.datetime:
    """A date alone means its end. Without an offset, it is UTC."""
    text = str(value).strip().upper()
    try:
        with suppress(ValueError):
            return dt.datetime.combine(dt.date.fromisoformat(text), dt.time(23, 59, 59), dt.UTC)
        moment = dt.datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or dt.UTC).astimezone(dt.UTC)
    except (ValueError, OverflowError):
        raise ValueError("must be a date such as 2031-01-31, or a time such as 2031-01-31T09:00Z") from None


class NewKey(Form):
    name: Annotated[str, Field(max_length=100, pattern=r"^\P{Cc}*$")] | None = None
    read_only: bool = False
    knowledge_bases: Annotated[list[Slug], Field(min_length=1, max_length=100)] | None = Field(
        default=None, description="The slugs that it is held to. Null is all of them."
    )
    expires_at: Annotated[dt.datetime, BeforeValidator(_moment)] | None = None


_NO_LIMITS = NewKey()


def authenticate(store: Store, api_key: str, now: float) -> Caller | None:
    """None for a key that is unknown, revoked or expired."""
    key = store.keys.one(digest=_digest(api_key))
    if key is None or _has_expired(key, now):
        return None
    if key.used_at is None or now - key.used_at >= _USE_NOTED_EVERY_SECONDS:
        with suppress(StoreError):  # Reading goes on when the disk is full.
            store.keys.change(key, used_at=now)
    return Caller(
        tenant=key.tenant,
        api_key=api_key,
        key_id=key.id,
        is_read_only=bool(key.is_read_only),
        slugs=None if key.slugs is None else frozenset(key.slugs),
        expires_at=key.expires_at,
    )


def why_stopped(store: Store, api_key: str, now: float) -> str | None:
    """Why a destination that this key set up is sent nothing. Version 0.1 recorded no key for a connector."""
    key = store.keys.one(digest=_digest(api_key))
    if not api_key or (key and not _has_expired(key, now)):
        return None
    return f"the key that set it up {'has expired' if key else 'was revoked'}; save it again with a valid key"


def checked_tenant(tenant: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,62}", tenant):
        raise UsageError("a tenant's name is up to 63 letters, digits, dots, hyphens and underscores")
    return tenant.lower()


def create(store: Store, tenant: str, form: NewKey = _NO_LIMITS, now: float | None = None) -> tuple[ApiKey, str]:
    key_id = secrets.token_hex(4)
    api_key = f"sw_{key_id}_{secrets.token_hex(24)}"
    key = ApiKey(
        id=key_id,
        digest=_digest(api_key),
        tenant=checked_tenant(tenant),
        created_at=now or time.time(),
        name=form.name or None,
        is_read_only=form.read_only,
        slugs=None if form.knowledge_bases is None else sorted(set(form.knowledge_bases)),
        expires_at=form.expires_at.timestamp() if form.expires_at else None,
    )
    if _has_expired(key, key.created_at):
        raise OptionError("expires_at", "is in the past")
    with store.transaction():
        store.database.lock("keys")
        if store.keys.one(id=key_id):  # Ids are short, and this one would replace another's key.
            return create(store, tenant, form, now)
        if store.keys.count(tenant=key.tenant) >= limits.KEYS:
            raise ConflictError(f"there are already {limits.KEYS} keys, which is the limit")
        store.keys.put([key])
    return key, api_key


def create_as(store: Store, caller: Caller, form: NewKey, now: float) -> tuple[ApiKey, str]:
    """Never one that can do more than the caller's own, or for longer."""
    if caller.is_limited:
        raise ForbiddenError("a limited key cannot make keys")
    if caller.expires_at and (form.expires_at is None or form.expires_at.timestamp() > caller.expires_at):
        raise ForbiddenError(
            f"this key expires at {timestamp(caller.expires_at)}, and cannot make one that outlasts it"
        )
    return create(store, caller.tenant, form, now)


def revoke(store: Store, key_id: str) -> None:
    if (key := store.keys.one(id=key_id.lower())) is None:
        raise UsageError(f"no key has the id {key_id}; sitewell keys lists them")
    with store.transaction():
        store.keys.remove(id=key.id)
        store.sessions.remove(key_id=key.id)
    revocations.announce(store, key.digest)


def revoke_as(store: Store, caller: Caller, key_id: str) -> None:
    key = store.keys.one(id=key_id, tenant=caller.tenant)
    if key is None:
        raise NotFoundError("key")
    if caller.expires_at and (key.expires_at is None or key.expires_at > caller.expires_at):
        raise ForbiddenError(
            f"this key expires at {timestamp(caller.expires_at)}, and cannot revoke one that outlasts it"
        )
    if key_id == caller.key_id:
        raise ConflictError("a key cannot revoke itself, or a tenant could be left with none; use another key")
    if key_id == _FROM_ENVIRONMENT:
        raise ConflictError("this key is SITEWELL_API_KEY and would return at the next start; change that variable")
    revoke(store, key_id)


def shown(key: ApiKey, now: float) -> dict[str, Any]:
    return {
        "id": key.id,
        "name": key.name,
        "read_only": bool(key.is_read_only),
        "knowledge_bases": key.slugs,
        "created_at": timestamp(key.created_at),
        "expires_at": key.expires_at and timestamp(key.expires_at),
        "expired": _has_expired(key, now),
        "last_used_at": key.used_at and timestamp(key.used_at),
    }


def ensure_first(store: Store, given: str | None) -> str | None:
    """The key that was made, at the first start without one. A given key replaces the one given before."""
    with store.transaction():
        store.database.lock("keys")
        is_first_start = store.facts.one(name=_FIRST_KEY_MADE) is None and not store.keys.count()
        store.facts.put([Fact(_FIRST_KEY_MADE, "yes")], replace=False)
        if given and store.keys.one(digest=_digest(given)) is None:
            for replaced in store.keys.where(id=_FROM_ENVIRONMENT):
                revocations.announce(store, replaced.digest)
            store.keys.put([ApiKey(_FROM_ENVIRONMENT, _digest(given), FIRST_TENANT, time.time())])
        return create(store, FIRST_TENANT)[1] if is_first_start and not given else None


def _has_expired(key: ApiKey, now: float) -> bool:
    return key.expires_at is not None and key.expires_at <= now


def _digest(api_key: str) -> str:
    return sha256(api_key.encode(errors="replace")).hexdigest()
