"""A tenant's API keys."""

from operator import attrgetter

from fastapi import APIRouter, Response

from sitewell.api.access import TheCaller, TheService
from sitewell.api.lists import After, Json, Limit, Listing, listing
from sitewell.service.tenants import keys
from sitewell.service.tenants.keys import NewKey
from sitewell.store.server.records import ApiKey

router = APIRouter(prefix="/keys", tags=["Keys"])


@router.get("")
def list_keys(service: TheService, caller: TheCaller, after: After = None, limit: Limit = 100) -> Listing:
    def show(key: ApiKey) -> Json:
        return keys.shown(key, service.clock()) | {"current": key.id == caller.key_id}

    found = service.store.keys.page("id", after, limit + 1, tenant=caller.tenant)
    return listing(found, limit, attrgetter("id"), show)


@router.post("", status_code=201)
def create_key(service: TheService, caller: TheCaller, form: NewKey, response: Response) -> Json:
    """`key` is shown only this once."""
    key, api_key = keys.create_as(service.store, caller, form, service.clock())
    response.headers["Cache-Control"] = "no-store"
    return keys.shown(key, service.clock()) | {"key": api_key}


@router.delete("/{key_id}", status_code=204)
def revoke_key(service: TheService, caller: TheCaller, key_id: str) -> None:
    """At once, with its sessions in the web app."""
    service.reserve.spend_on(lambda: keys.revoke_as(service.store, caller, key_id.strip().lower()))
