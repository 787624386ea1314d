"""A knowledge base's documents."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import AliasChoices, Field

from sitewell.api.access import TheBase, TheBaseRow, TheService, reads, writes
from sitewell.api.lists import After, Json, Limit, Listing, key_cursor, key_of, next_cursor
from sitewell.service.forms import Form
from sitewell.service.knowledge_bases import documents

router = APIRouter(prefix="/knowledge_base/{slug}/documents", tags=["Documents"])


class Renaming(Form):
    title: Annotated[str, Field(max_length=300)] | None = Field(
        validation_alias=AliasChoices("title", "name"), description="Null or empty gives back the page's own title."
    )


@router.get("")
@reads
def list_documents(
    base: TheBase,
    after: After = None,
    limit: Limit = 100,
    status: Literal["indexed", "failed", "gone"] | None = None,
    contains: Annotated[str, Query(max_length=300, description="Text in the URL or the title.")] = "",
) -> Listing:
    found = base.documents.after(key_of(after), limit + 1, status, contains.strip())
    return Listing(items=documents.shown(base, found[:limit]), next=next_cursor(found, limit, key_cursor))


@router.get("/{document_id}")
@reads
def get_document(base: TheBase, document_id: str) -> Json:
    document = documents.find(base, document_id)
    content = base.contents.load([document.content_id])[document.content_id]
    return documents.shown(base, [document])[0] | {"rendered": content.rendered, "markdown": content.markdown}


@router.patch("/{document_id}")
@writes
def rename_document(
    service: TheService, base_row: TheBaseRow, base: TheBase, document_id: str, renaming: Renaming
) -> Json:
    """For citations. The name survives refreshes."""
    return documents.shown(base, [documents.rename(service, base_row, document_id, renaming.title)])[0]


@router.delete("/{document_id}", status_code=204)
@writes
def delete_document(service: TheService, base_row: TheBaseRow, base: TheBase, document_id: str) -> None:
    """It stays out of refreshes until its URL is added again, to a source or as an import's start URL."""

    def delete() -> None:
        with base.transaction():
            documents.delete(service, base_row, documents.find(base, document_id))

    service.reserve.spend_on(delete)
