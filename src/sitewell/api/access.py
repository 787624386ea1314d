"""Who is asking, and which of their things a path names."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from sitewell.service.knowledge_bases import catalogue
from sitewell.service.service import Service
from sitewell.service.tenants import keys
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import KnowledgeBaseRow

SESSION_COOKIE = "sitewell_session"
SESSION_SECONDS = 30 * 86_400

_bearer = HTTPBearer(auto_error=False)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


def signed_in(request: Request, service: Service) -> Caller | None:
    """By the web app's cookie, which is the key, sealed. Revoking the key ends the session."""
    api_key = service.vault.open_if_sound(request.cookies.get(SESSION_COOKIE, ""), SESSION_SECONDS)
    return keys.caller_with(service.store, api_key) if isinstance(api_key, str) else None


def refuse_if_cross_site(request: Request) -> None:
    """Another site can make a browser send its cookies here, but cannot add a header."""
    if "x-requested-with" not in request.headers or request.headers.get("sec-fetch-site") not in (None, "same-origin"):
        raise HTTPException(403, "with a session cookie, only the web app itself may make changes")


def _caller(
    request: Request, service: TheService, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    caller = keys.caller_with(service.store, given.credentials.strip()) if given else signed_in(request, service)
    if caller is None:
        problem = "this API key is not known" if given else "an API key is needed: send Authorization: Bearer KEY"
        raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})
    if not given and request.method not in ("GET", "HEAD"):
        refuse_if_cross_site(request)
    request.state.tenant = caller.tenant
    return caller


TheCaller = Annotated[Caller, Depends(_caller)]


def _base_row(service: TheService, caller: TheCaller, slug: str) -> KnowledgeBaseRow:
    return catalogue.find(service, caller, slug)


TheBaseRow = Annotated[KnowledgeBaseRow, Depends(_base_row)]


async def _base(service: TheService, base_row: TheBaseRow) -> KnowledgeBase:
    return service.store.base(base_row.knowledge_base_id)


TheBase = Annotated[KnowledgeBase, Depends(_base)]
