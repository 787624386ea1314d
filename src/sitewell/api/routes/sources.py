"""Website sources."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Depends

from sitewell.api.access import TheBase, TheBaseRow, TheCaller, TheService, reads, writes
from sitewell.api.lists import After, AfterNumber, Json, Limit, Listing, listing
from sitewell.service.forms import Form
from sitewell.service.sources import discovery, settings, updates, websites
from sitewell.service.sources.websites import Links, NewSource, SourceChanges
from sitewell.store.records import Source, SourceKind
from sitewell.store.server.records import PageStatus, SourcePage

router = APIRouter(prefix="/knowledge_base/{slug}/sources", tags=["Sources"])


class Update(Form):
    accept_removals: bool = False


def _source(service: TheService, base_row: TheBaseRow, source_id: str) -> Source:
    return websites.find(service, base_row, source_id)


TheSource = Annotated[Source, Depends(_source)]


@router.get("/defaults")
@reads
def default_settings(_: TheBaseRow) -> Json:
    return settings.shown(settings.website_defaults(), SourceKind.WEBSITE)


@router.post("/discover")
@writes
async def discover_links(service: TheService, caller: TheCaller, base_row: TheBaseRow, form: discovery.Search) -> Json:
    """A tree of the pages under some URLs, and the links that were set aside. Nothing is saved."""
    return await discovery.discover(service, caller, base_row, form)


@router.post("/preview")
@writes
async def preview_page(service: TheService, caller: TheCaller, base_row: TheBaseRow, form: discovery.Preview) -> Json:
    """One page's text under some settings. Nothing is saved."""
    return await discovery.preview(service, caller, base_row, form)


@router.get("")
@reads
def list_sources(service: TheService, base_row: TheBaseRow, after: After = None, limit: Limit = 100) -> Listing:
    found = service.store.sources.page(
        "id", after, limit + 1, knowledge_base_id=base_row.knowledge_base_id, kind=SourceKind.WEBSITE
    )
    return listing(found, limit, attrgetter("id"), lambda source: websites.shown(service, source))


@router.post("", status_code=201)
@writes
def create_source(service: TheService, base_row: TheBaseRow, form: NewSource) -> Json:
    """Its pages are fetched at once."""
    return websites.shown(service, websites.create(service, base_row, form))


@router.get("/{source_id}")
@reads
def get_source(service: TheService, source: TheSource) -> Json:
    return websites.shown(service, source)


@router.patch("/{source_id}")
@writes
def change_source(
    service: TheService, caller: TheCaller, base_row: TheBaseRow, source_id: str, changes: SourceChanges
) -> Json:
    """A setting that is left out stays as it is. New settings hold from the next update."""
    return websites.shown(service, websites.change(service, caller, base_row, source_id, changes))


@router.delete("/{source_id}", status_code=204)
@writes
def delete_source(service: TheService, base_row: TheBaseRow, source_id: str) -> None:
    """With the documents that no other source holds."""
    service.reserve.spend_on(lambda: websites.delete(service, base_row, source_id))


@router.get("/{source_id}/pages")
@reads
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
@writes
def add_links(service: TheService, base_row: TheBaseRow, source_id: str, links: Links) -> Json:
    """Those that the source does not hold yet are fetched at once."""
    job, added, left_out = websites.add_links(service, base_row, source_id, links.pages)
    return {"added": added, "left_out": left_out, "crawl_id": job and job.id}


@router.delete("/{source_id}/pages", status_code=204)
@writes
def remove_page(service: TheService, base_row: TheBaseRow, source: TheSource, url: str) -> None:
    """With its document, unless another page or source holds that."""
    service.reserve.spend_on(lambda: websites.remove_page(service, base_row, source, url))


@router.post("/{source_id}/update", status_code=202)
@writes
def update_source(service: TheService, base_row: TheBaseRow, source: TheSource, form: Update | None = None) -> Json:
    """Fetches the chosen pages again, and follows no links."""
    job = updates.update(service, base_row.tenant, source, accept_removals=bool(form and form.accept_removals))
    return {"crawl_id": job.id}


@router.post("/{source_id}/retry", status_code=202)
@writes
def retry_failed_pages(service: TheService, base_row: TheBaseRow, source: TheSource) -> Json:
    return {"crawl_id": updates.update(service, base_row.tenant, source, only_failed=True).id}
