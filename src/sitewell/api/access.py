"""Who is asking, whether their key allows it, and which of their things a path names.

A route is closed to keys that are read-only or held to some knowledge bases, unless it is marked `reads` or `writes`.
Either mark promises that it reaches data only through `TheBaseRow`, or the caller's `check_base` and `visible`.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import nullcontext
from inspect import iscoroutinefunction
from typing import Annotated, TypeVar
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from sitewell import precedence
from sitewell.service.errors import ConflictError, ForbiddenError
from sitewell.service.knowledge_bases import catalogue
from sitewell.service.service import Service
from sitewell.service.tenants import keys, sessions
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import KnowledgeBaseRow

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])

SESSION_COOKIE = "sitewell_session"
UNKNOWN_KEY = "this API key is not known, or has expired"

_THREADS_OF_A_TENANT = 12

_bearer = HTTPBearer(auto_error=False)
_reading: set[object] = set()
_writing: set[object] = set()


def reads(endpoint: Endpoint) -> Endpoint:
    """Opens a route to every key."""
    _reading.add(endpoint)
    return endpoint


def writes(endpoint: Endpoint) -> Endpoint:
    """Opens a route to keys that are held to some knowledge bases, unless they are read-only."""
    _writing.add(endpoint)
    return endpoint


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


def signed_in(request: Request, service: Service) -> Caller | None:
    """By the web app's cookie."""
    caller = sessions.caller_of(service, request.cookies.get(SESSION_COOKIE, ""))
    if caller:
        note_caller(request, caller)
    return caller


def note_caller(request: Request, caller: Caller) -> None:
    request.state.tenant, request.state.key_id = caller.tenant, caller.key_id
    precedence.name_tenant(caller.tenant)


def refuse_if_cross_site(request: Request) -> None:
    """Another site can make a browser send its cookies here, but cannot add a header."""
    if "x-requested-with" not in request.headers or request.headers.get("sec-fetch-site") not in (None, "same-origin"):
        raise HTTPException(403, "with a session cookie, only the web app itself may make changes")


def _refuse_if_for_another_tenant(request: Request, caller: Caller) -> None:
    """All tabs share the cookie, and two tenants can have the same slug. So a page says whom it was drawn for."""
    drawn_for = unquote(request.headers.get("x-sitewell-tenant", ""))
    if drawn_for and drawn_for != caller.tenant:
        raise ConflictError(
            f"this page belongs to {drawn_for}, but you are now signed in as {caller.tenant}. "
            "Nothing was done. Reload the page"
        )


def _caller(
    request: Request, service: TheService, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    if given:
        caller = keys.authenticate(service.store, given.credentials.strip(), service.clock())
    else:
        caller = signed_in(request, service)
    if caller is None:
        problem = UNKNOWN_KEY if given else "an API key is needed: send Authorization: Bearer KEY"
        raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})
    if not given:
        _refuse_if_for_another_tenant(request, caller)
    if not given and request.method not in ("GET", "HEAD"):
        refuse_if_cross_site(request)
    note_caller(request, caller)
    _check_limits(caller, request.scope["endpoint"])
    return caller


def _check_limits(caller: Caller, endpoint: object) -> None:
    if endpoint in _reading:
        return
    if caller.is_read_only:
        raise ForbiddenError("this key is read-only")
    if endpoint not in _writing:
        caller.check_slug(None)


async def _within_share(request: Request, caller: Annotated[Caller, Depends(_caller)]) -> AsyncIterator[Caller]:
    """Routes that are not coroutines share 40 threads, and one tenant must not take them all."""
    share = request.app.state.thread_shares.setdefault(caller.tenant, asyncio.Semaphore(_THREADS_OF_A_TENANT))
    async with nullcontext() if iscoroutinefunction(request.scope["endpoint"]) else share:
        yield caller


TheCaller = Annotated[Caller, Depends(_within_share, scope="function")]


def _base_row(service: TheService, caller: TheCaller, slug: str) -> KnowledgeBaseRow:
    return catalogue.find(service, caller, slug)


TheBaseRow = Annotated[KnowledgeBaseRow, Depends(_base_row)]


async def _base(service: TheService, base_row: TheBaseRow) -> KnowledgeBase:
    return service.store.base(base_row.knowledge_base_id)


TheBase = Annotated[KnowledgeBase, Depends(_base)]
