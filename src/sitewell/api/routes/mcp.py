"""MCP over streamable HTTP. It keeps no sessions, so any server can answer any request."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from fastapi import APIRouter, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sitewell.api.access import TheCaller, TheService, reads
from sitewell.service.errors import ConflictError
from sitewell.service.forms import read
from sitewell.service.knowledge_bases import catalogue, indexing
from sitewell.service.knowledge_bases.catalogue import NewKnowledgeBase
from sitewell.service.service import Service
from sitewell.service.sources import imports
from sitewell.service.sources.imports import Payload
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import Stage

router = APIRouter(include_in_schema=False)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
@reads
def mcp(request: Request, service: TheService, caller: TheCaller) -> Response:
    """A read-only key gets a server that has no tool that writes."""
    request.state.visible_bases = _VisibleBases(service, caller)
    return _SdkResponse(_sdk(may_write=not caller.is_read_only))


@cache
def _sdk(*, may_write: bool) -> ASGIApp:
    from sitewell.assistant.server_tools import http_app  # The SDK takes most of a second to import.

    return http_app(may_write=may_write)


class _SdkResponse(Response):
    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


class _VisibleBases:
    """All that the tools can reach: what the caller's key may see."""

    def __init__(self, service: Service, caller: Caller) -> None:
        self._service, self._caller = service, caller

    def base(self, slug: str) -> KnowledgeBase:
        return self._service.store.base(catalogue.find(self._service, self._caller, slug).knowledge_base_id)

    def bases(self) -> Iterator[tuple[str, str, KnowledgeBase, bool]]:
        store = self._service.store
        for base_row in sorted(store.catalogue.where(**self._caller.visible(store))):
            is_busy = store.jobs.count(knowledge_base_id=base_row.knowledge_base_id, stage=Stage.OPEN) > 0
            yield base_row.slug, base_row.name, store.base(base_row.knowledge_base_id), is_busy

    def catch_up_later(self, base: KnowledgeBase) -> None:
        indexing.resume(self._service, base, self._caller.tenant)

    def start_import(self, slug: str, url: str, max_pages: int, max_depth: int) -> str:
        service, caller = self._service, self._caller
        # Checked first, so that a refused address leaves no empty knowledge base behind.
        payload = read(Payload, "", {"urls": [url], "maxPages": max_pages, "maxDepth": max_depth})
        payload = imports.checked(service, payload, "url")
        with suppress(ConflictError):
            catalogue.create(service, caller, read(NewKnowledgeBase, "", {"slug": slug}))
        return imports.start(service, caller, self.base(slug), payload).id
