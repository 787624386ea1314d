"""A knowledge base's imports."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Response

from sitewell.api.access import TheBase, TheBaseRow, TheCaller, TheService, reads, writes
from sitewell.api.lists import After, Json, Limit, Listing, listing
from sitewell.service.forms import CamelForm
from sitewell.service.schedules import schedules
from sitewell.service.sources import discovery, imports, websites
from sitewell.service.sources.imports import Payload
from sitewell.store.records import Source, SourceKind

router = APIRouter(prefix="/knowledge_base/{slug}/imports", tags=["Imports"])


class Run(CamelForm):
    accept_removals: bool = False


def _import(service: TheService, base_row: TheBaseRow, import_id: str) -> Source:
    return websites.find(service, base_row, import_id, SourceKind.IMPORT)


TheImport = Annotated[Source, Depends(_import)]


@router.post("", status_code=202)
@writes
def start_import(service: TheService, caller: TheCaller, base: TheBase, payload: Payload, response: Response) -> Json:
    """A schedule's payload, run now."""
    response.headers["X-Crawl-Id"] = crawl_id = imports.start(service, caller, base, payload).id
    return {"crawl_id": crawl_id}


@router.get("")
@reads
def list_imports(service: TheService, base: TheBase, after: After = None, limit: Limit = 100) -> Listing:
    """One for each set of start URLs that was imported or scheduled."""
    found = base.sources.page("id", after, limit + 1, kind=SourceKind.IMPORT)
    return listing(found, limit, attrgetter("id"), lambda source: imports.shown(service, source))


@router.post("/preview")
@writes
async def preview_import(
    service: TheService, caller: TheCaller, base_row: TheBaseRow, form: discovery.TrialImport
) -> Json:
    """The pages that a payload would keep, and those that it would leave out. Nothing is saved."""
    return await discovery.try_import(service, caller, base_row, form)


@router.get("/{import_id}")
@reads
def get_import(service: TheService, source: TheImport) -> Json:
    return imports.shown(service, source)


@router.patch("/{import_id}")
@writes
def change_import(
    service: TheService,
    caller: TheCaller,
    base_row: TheBaseRow,
    base: TheBase,
    import_id: str,
    changes: Annotated[Json, Body(description="Any fields of the payload.")],
) -> Json:
    """It starts no run. Its schedule, if it has one, uses the new payload too."""
    with base.transaction():
        source = imports.change(service, caller, _import(service, base_row, import_id), changes)
    return imports.shown(service, source)


@router.post("/{import_id}/run", status_code=202)
@writes
def run_import(service: TheService, caller: TheCaller, source: TheImport, form: Run | None = None) -> Json:
    """With its saved payload and secrets."""
    routes = schedules.routes_of_import(service, source.id)
    job = imports.run_again(service, caller.tenant, source, routes, accept_removals=bool(form and form.accept_removals))
    return {"crawl_id": job.id}


@router.delete("/{import_id}", status_code=204)
@writes
def delete_import(service: TheService, base_row: TheBaseRow, import_id: str) -> None:
    """With its secrets, its schedule and the documents that no other source holds."""
    service.reserve.spend_on(lambda: websites.delete(service, base_row, import_id, SourceKind.IMPORT))
