"""A knowledge base's passages: those that answer a query, or all of them."""

from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from sitewell.api.access import TheBase, reads
from sitewell.api.lists import After, Json, Limit, Listing, key_cursor, key_of, listing
from sitewell.errors import OptionError
from sitewell.search.chunking.chunks import chunk_entries
from sitewell.search.excerpts import excerpt
from sitewell.search.hits import MOST_HITS, Hit, search
from sitewell.search.words.index import catch_up_to_search
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document

_INDEXING_SECONDS = 5
_BATCH = 100

router = APIRouter(prefix="/knowledge_base/{slug}", tags=["Search"])


class Hits(Listing):
    complete: bool = Field(description="False while some changes have yet to be indexed.")


@router.get("/search")
@reads
def search_knowledge_base(
    base: TheBase,
    q: Annotated[str, Query(description="A question, words or a name. There is no syntax.")],
    after: Annotated[int, Query(ge=0, le=MOST_HITS, description="The `next` of the part before.")] = 0,
    limit: Limit = 10,
    include_gone: bool = False,
) -> Hits:
    """The best first. A hit's `excerpt` is plain text in spans, of which those that match the query are marked."""
    is_complete, end = catch_up_to_search(base, _INDEXING_SECONDS), after + limit
    hits = search(base, q, min(end + 1, MOST_HITS), include_gone=include_gone)
    items = [_shown(hit, q) for hit in hits[after:end]]
    return Hits(items=items, next=str(end) if len(hits) > end else None, complete=is_complete)


@router.get("/chunks")
@reads
def list_chunks(
    base: TheBase, after: After = None, limit: Limit = 100, document_id: str | None = None, include_gone: bool = False
) -> Listing:
    """For a vector store. A chunk's `id` stays the same while its text does."""
    chunks = _chunks_after(base, after, document_id, include_gone=include_gone)
    return listing(list(islice(chunks, limit + 1)), limit, itemgetter(0), itemgetter(1))


def _shown(hit: Hit, query: str) -> Json:
    return hit._asdict() | {"excerpt": [span._asdict() for span in excerpt(hit.text, query)]}


def _chunks_after(
    base: KnowledgeBase, cursor: str | None, document_id: str | None, *, include_gone: bool
) -> Iterator[tuple[str, Json]]:
    """Each with its cursor. A document that has changed since the cursor was given starts again, so none is missed."""
    key, content_id, given = _parsed(cursor)
    documents = _documents_from(base, key) if document_id is None else iter(base.documents.by("id", [document_id]))
    for document in (each for each in documents if include_gone or each.gone_at is None):
        skipped = given if (document.key, document.content_id) == (key, content_id) else 0
        for content in base.contents.load([document.content_id]).values():
            for number, entry in enumerate(chunk_entries(document, content), 1):
                if number > skipped:
                    yield f"{key_cursor(document)}.{document.content_id}.{number}", entry | {"document_id": document.id}


def _parsed(cursor: str | None) -> tuple[str, str, int]:
    try:
        key, content_id, number = (cursor or "..0").split(".")
        return key_of(key), content_id, int(number)
    except ValueError:
        raise OptionError("after", "is not a cursor that this list gave") from None


def _documents_from(base: KnowledgeBase, key: str) -> Iterator[Document]:
    yield from base.documents.by("key", [key])
    while documents := base.documents.after(key, _BATCH):
        yield from documents
        key = documents[-1].key
