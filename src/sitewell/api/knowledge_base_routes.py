"""Knowledge bases, their imports, their change feed and their export."""

import shutil
from functools import partial
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from sitewell.api.access import TheBase, TheCaller, TheCard, TheService
from sitewell.api.lists import After, AfterNumber, Json, Limit, Listing, listing, next_cursor
from sitewell.deliver.changes import change_objects
from sitewell.service import imports, knowledge_bases
from sitewell.service.imports import Payload
from sitewell.service.knowledge_bases import KnowledgeBaseChanges, NewKnowledgeBase

_CHUNK_BYTES = 1 << 18

router = APIRouter(prefix="/knowledge_base", tags=["Knowledge bases"])


@router.get("")
def list_knowledge_bases(service: TheService, caller: TheCaller, after: After = None, limit: Limit = 100) -> Listing:
    cards = service.store.catalogue.page("slug", after, limit + 1, tenant=caller.tenant)
    return listing(cards, limit, attrgetter("slug"), lambda card: knowledge_bases.shown(service, card))


@router.post("", status_code=201)
def create_knowledge_base(service: TheService, caller: TheCaller, form: NewKnowledgeBase) -> Json:
    return knowledge_bases.shown(service, knowledge_bases.create(service, caller, form))


@router.get("/{slug}")
def get_knowledge_base(service: TheService, card: TheCard) -> Json:
    return knowledge_bases.shown(service, card)


@router.patch("/{slug}")
def change_knowledge_base(service: TheService, caller: TheCaller, card: TheCard, changes: KnowledgeBaseChanges) -> Json:
    return knowledge_bases.shown(service, knowledge_bases.change(service, caller, card, changes))


@router.delete("/{slug}", status_code=204)
def delete_knowledge_base(service: TheService, card: TheCard) -> None:
    """With its documents, sources, schedules and crawls."""
    knowledge_bases.delete(service, card)


@router.post("/{slug}/imports", status_code=202)
def start_import(service: TheService, caller: TheCaller, base: TheBase, payload: Payload, response: Response) -> Json:
    """A schedule's payload, run now."""
    response.headers["X-Crawl-Id"] = crawl_id = imports.start(service, caller, base, payload).id
    return {"crawl_id": crawl_id}


@router.get("/{slug}/changes")
def list_changes(
    base: TheBase,
    after: AfterNumber = 0,
    limit: Limit = 100,
    newest_first: Annotated[bool, Query(description="Reads the feed backwards.")] = False,
) -> Listing:
    """To follow the feed, ask again with the last `seq` that you have as `after`."""
    events = (base.events.latest_changes if newest_first else base.events.changes)(after, limit + 1)
    return Listing(
        items=change_objects(base, events[:limit]), next=next_cursor(events, limit, attrgetter("change_seq"))
    )


@router.get("/{slug}/export")
def export_knowledge_base(service: TheService, card: TheCard) -> Response:
    """The Markdown folder, in a zip."""
    archive = TemporaryFile()  # noqa: SIM115 - it is read after this returns, and leaves nothing behind.
    with (
        TemporaryDirectory(prefix="sitewell-") as scratch,
        knowledge_bases.export(service, card, Path(scratch)).open("rb") as made,
    ):
        shutil.copyfileobj(made, archive)
    headers = {"Content-Disposition": f'attachment; filename="{card.slug}.zip"', "Content-Length": str(archive.tell())}
    archive.seek(0)
    return StreamingResponse(
        iter(partial(archive.read, _CHUNK_BYTES), b""), headers=headers, media_type="application/zip"
    )
