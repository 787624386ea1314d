"""Website sources."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Depends

from sitewell.api.access import TheBase, TheCard, TheService
from sitewell.api.lists import After, AfterNumber, Json, Limit, Listing, listing
from sitewell.service import discovery, source_updates, sources
from sitewell.service.source_settings import SourceSettings
from sitewell.service.sources import Links, NewSource, SourceChanges
from sitewell.store.server.records import PageStatus, Source, SourcePage

router = APIRouter(prefix="/knowledge_base/{slug}/sources", tags=["Sources"])


def _source(service: TheService, card: TheCard, source_id: str) -> Source:
    return sources.find(service, card, source_id)


TheSource = Annotated[Source, Depends(_source)]


@router.get("/defaults")
def default_settings(_: TheCard) -> Json:
    return SourceSettings().shown()


@router.post("/discover")
async def discover_links(service: TheService, card: TheCard, form: discovery.Search) -> Json:
    """A tree of the pages under some URLs, and the links that were set aside. Nothing is saved."""
    return await discovery.discover(service, card, form)


@router.post("/preview")
async def preview_page(service: TheService, card: TheCard, form: discovery.Preview) -> Json:
    """One page's text under some settings. Nothing is saved."""
    return await discovery.preview(service, card, form)


@router.get("")
def list_sources(service: TheService, card: TheCard, after: After = None, limit: Limit = 100) -> Listing:
    found = service.store.sources.page("id", after, limit + 1, knowledge_base_id=card.knowledge_base_id)
    return listing(found, limit, attrgetter("id"), lambda source: sources.shown(service, source))


@router.post("", status_code=201)
def create_source(service: TheService, card: TheCard, form: NewSource) -> Json:
    """Its pages are fetched at once."""
    return sources.shown(service, sources.create(service, card, form))


@router.get("/{source_id}")
def get_source(service: TheService, source: TheSource) -> Json:
    return sources.shown(service, source)


@router.patch("/{source_id}")
def change_source(service: TheService, card: TheCard, source_id: str, changes: SourceChanges) -> Json:
    """A setting that is left out stays as it is. New settings hold from the next update."""
    return sources.shown(service, sources.change(service, card, source_id, changes))


@router.delete("/{source_id}", status_code=204)
def delete_source(service: TheService, card: TheCard, source_id: str) -> None:
    """With its documents."""
    sources.delete(service, card, source_id)


@router.get("/{source_id}/pages")
def list_pages(
    service: TheService,
    base: TheBase,
    source: TheSource,
    after: AfterNumber = 0,
    limit: Limit = 100,
    status: PageStatus | None = None,
) -> Listing:
    def show(page: SourcePage) -> Json:
        fields = {name: getattr(page, name) for name in ("url", "parent", "status", "error", "document_id")}
        return fields | {"title": titles.get(page.document_id or "")}

    within = {"source_id": source.id} | ({"status": status} if status else {})
    pages = service.store.source_pages.page("position", after, limit + 1, backwards=False, **within)
    titles = {each.id: each.citation for each in base.documents.by("id", [page.document_id or "" for page in pages])}
    return listing(pages, limit, attrgetter("position"), show)


@router.post("/{source_id}/pages", status_code=202)
def add_links(service: TheService, card: TheCard, source_id: str, links: Links) -> Json:
    """Those that the source does not hold yet are fetched at once."""
    job, added = sources.add_links(service, card, source_id, links.pages)
    return {"added": added, "crawl_id": job and job.id}


@router.delete("/{source_id}/pages", status_code=204)
def remove_page(service: TheService, card: TheCard, source: TheSource, url: str) -> None:
    """With its document."""
    sources.remove_page(service, card, source, url)


@router.post("/{source_id}/update", status_code=202)
def update_source(service: TheService, card: TheCard, source: TheSource) -> Json:
    """Fetches the chosen pages again, and follows no links."""
    return {"crawl_id": source_updates.update(service, card.tenant, source).id}


@router.post("/{source_id}/retry", status_code=202)
def retry_failed_pages(service: TheService, card: TheCard, source: TheSource) -> Json:
    return {"crawl_id": source_updates.update(service, card.tenant, source, only_failed=True).id}
