"""Knowledge bases, their status, their change feed and their export."""

import shutil
from functools import partial
from operator import attrgetter
from tempfile import TemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from sitewell.api.access import TheBase, TheBaseRow, TheCaller, TheService, reads, writes
from sitewell.api.lists import After, Json, Limit, Listing, listing, next_cursor
from sitewell.deliver.changes import change_objects
from sitewell.service.disk import scratch_folder
from sitewell.service.knowledge_bases import catalogue, feed
from sitewell.service.knowledge_bases.catalogue import KnowledgeBaseChanges, NewKnowledgeBase
from sitewell.service.knowledge_bases.status import status_of

_CHUNK_BYTES = 1 << 18

router = APIRouter(prefix="/knowledge_base", tags=["Knowledge bases"])


class Changes(Listing):
    last_seq: int = Field(description="Where the feed ends now. Follow it from here after reading all the documents.")


@router.get("")
@reads
def list_knowledge_bases(service: TheService, caller: TheCaller, after: After = None, limit: Limit = 100) -> Listing:
    base_rows = service.store.catalogue.page("slug", after, limit + 1, **caller.visible(service.store))
    return listing(base_rows, limit, attrgetter("slug"), lambda base_row: catalogue.shown(service, caller, base_row))


@router.post("", status_code=201)
@writes
def create_knowledge_base(service: TheService, caller: TheCaller, form: NewKnowledgeBase) -> Json:
    return catalogue.shown(service, caller, catalogue.create(service, caller, form))


@router.get("/{slug}")
@reads
def get_knowledge_base(service: TheService, caller: TheCaller, base_row: TheBaseRow) -> Json:
    return catalogue.shown(service, caller, base_row)


@router.patch("/{slug}")
@writes
def change_knowledge_base(
    service: TheService, caller: TheCaller, base_row: TheBaseRow, changes: KnowledgeBaseChanges
) -> Json:
    return catalogue.shown(service, caller, catalogue.change(service, caller, base_row, changes))


@router.delete("/{slug}", status_code=204)
@writes
def delete_knowledge_base(service: TheService, base_row: TheBaseRow) -> None:
    """With its documents, sources, schedules and crawls."""
    service.reserve.spend_on(lambda: catalogue.delete(service, base_row))


@router.get("/{slug}/status")
@reads
def get_status(service: TheService, caller: TheCaller, base_row: TheBaseRow) -> Json:
    """Whether it is true to its sites, and what needs its owner."""
    return status_of(service, caller, base_row)


@router.get("/{slug}/changes")
@reads
def list_changes(
    base: TheBase,
    after: Annotated[int, Query(ge=0, lt=2**53, description="The last `seq` that you have.")] = 0,
    limit: Limit = 100,
    newest_first: Annotated[bool, Query(description="Reads the feed backwards.")] = False,
) -> Changes:
    """To follow the feed, ask again with the last `seq` that you have as `after`. 410 if you have missed some."""
    events = (
        base.events.latest_changes(after, limit + 1) if newest_first else feed.changes_after(base, after, limit + 1)
    )
    batch = base.first_batch(events[:limit])
    return Changes(
        items=change_objects(base, batch),
        next=next_cursor(events, len(batch), attrgetter("change_seq")),
        last_seq=base.events.last_change_seq(),
    )


@router.get("/{slug}/export")
@reads
def export_knowledge_base(service: TheService, base_row: TheBaseRow) -> Response:
    """The Markdown folder, in a zip."""
    archive = TemporaryFile()  # noqa: SIM115 - it is read after this returns, and leaves nothing behind.
    with (
        scratch_folder() as scratch,
        catalogue.export(service, base_row, scratch).open("rb") as made,
    ):
        shutil.copyfileobj(made, archive)
    headers = {
        "Content-Disposition": f'attachment; filename="{base_row.slug}.zip"',
        "Content-Length": str(archive.tell()),
    }
    archive.seek(0)
    return StreamingResponse(
        iter(partial(archive.read, _CHUNK_BYTES), b""), headers=headers, media_type="application/zip"
    )
