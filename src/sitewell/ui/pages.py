"""The pages. Each is a frame that its script fills in from the API."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from sitewell.api.access import TheService, signed_in
from sitewell.page import timestamp
from sitewell.service.errors import ForbiddenError, NotFoundError
from sitewell.service.knowledge_bases import catalogue, documents
from sitewell.service.schedules.calendar import places
from sitewell.service.service import Service
from sitewell.service.sources.settings import PRESET_SELECTORS
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.ui.destination_forms import inputs_by_kind
from sitewell.ui.rendering import parts_of, rendered

_TABS = ("overview", "sources", "schedules", "documents", "changes", "crawls", "delivery")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
    # With no policy to make one, the browser refuses every string that would be parsed as HTML.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_templates = Environment(
    loader=PackageLoader("sitewell.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"zones": places, "destination_inputs": inputs_by_kind, "preset_selectors": PRESET_SELECTORS}
router = APIRouter()


@router.api_route("/", methods=["GET", "HEAD"])
def home(request: Request, service: TheService) -> HTMLResponse:
    return _page(request, service, "knowledge_bases")


@router.get("/app/keys")
def keys(request: Request, service: TheService) -> HTMLResponse:
    return _page(request, service, "keys")


@router.get("/app/crawls")
def all_crawls(request: Request, service: TheService) -> HTMLResponse:
    return _page(request, service, "crawls")


@router.get("/app/crawls/{crawl_id}")
def crawl(request: Request, service: TheService, crawl_id: str) -> HTMLResponse:
    return _page(request, service, "crawl", tab="crawls", crawl_id=crawl_id)


@router.get("/app/kb/{slug}")
@router.get("/app/kb/{slug}/{tab}")
def knowledge_base(request: Request, service: TheService, slug: str, tab: str = "overview") -> HTMLResponse:
    return _page(request, service, tab if tab in (*_TABS, "search") else "not_found", slug)


@router.get("/app/kb/{slug}/crawls/{crawl_id}")
def crawl_of_knowledge_base(request: Request, service: TheService, slug: str, crawl_id: str) -> HTMLResponse:
    return _page(request, service, "crawl", slug, tab="crawls", crawl_id=crawl_id)


@router.get("/app/kb/{slug}/documents/{document_id}")
def reader(request: Request, service: TheService, slug: str, document_id: str, part: int = 1) -> HTMLResponse:
    """The one page that is filled in here, as its policy lets no script turn text into HTML."""

    def read(base: KnowledgeBase) -> dict[str, Any]:
        document = documents.find(base, document_id)
        parts = parts_of(base.contents.load([document.content_id])[document.content_id].markdown)
        number = min(max(part, 1), len(parts))
        return {
            "document": document,
            "checked_at": timestamp(document.checked_at),
            "text": rendered(parts[number - 1], document.title),
            "part": number,
            "parts": len(parts),
        }

    return _page(request, service, "reader", slug, read, tab="documents")


def _page(
    request: Request,
    service: Service,
    name: str,
    slug: str | None = None,
    read: Callable[[KnowledgeBase], dict[str, Any]] | None = None,
    **facts: Any,
) -> HTMLResponse:
    """The sign-in form stands in for any page, so a link still leads to its page afterwards."""
    if (caller := signed_in(request, service)) is None:
        return _rendered("sign_in")
    try:
        base_row = catalogue.find(service, caller, slug) if slug else None
        if base_row and read:
            facts |= read(service.store.base(base_row.knowledge_base_id))
    except (ForbiddenError, NotFoundError):
        name, base_row = "not_found", None
    if name == "keys" and caller.is_limited:
        name = "not_found"
    facts |= {"tenant": caller.tenant, "is_limited": caller.is_limited, "is_read_only": caller.is_read_only}
    query = request.query_params.get("q", "")
    return _rendered(name, **{"tab": name} | facts, base_row=base_row, tabs=_TABS, query=query)


def _rendered(name: str, **facts: Any) -> HTMLResponse:
    html = _templates.get_template(f"{name}.html").render(page=name, **facts)
    return HTMLResponse(html, 404 if name == "not_found" else 200, _HEADERS)
