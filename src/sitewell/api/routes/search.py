"""A knowledge base's passages: those that answer a query, or all of them."""

import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BeforeValidator, Field

from sitewell.api.access import TheBase, TheCaller, TheService, reads
from sitewell.api.lists import After, Json, Limit, Listing, key_cursor, key_of, listing
from sitewell.errors import OptionError
from sitewell.search.chunking.chunks import chunk_entries
from sitewell.search.excerpts import excerpt
from sitewell.search.fusion import Mode
from sitewell.search.hits import MOST_HITS, Hit
from sitewell.search.results import Patience, Results, answer
from sitewell.service.knowledge_bases import indexing
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Document

_PATIENCE = Patience(indexing=5, loading=3)
# The hits given so far, and the last vector that ranked them.
_CURSOR = re.compile(r"([0-9]{1,4})(?:\.([0-9]{1,15}))?")
_BATCH = 100

router = APIRouter(prefix="/knowledge_base/{slug}", tags=["Search"])


class Hits(Listing):
    complete: bool = Field(description="False while some changes have yet to be indexed or embedded.")
    unembedded: int = Field(description="How many chunks are still to embed, and so are found only by words.")
    weak: bool = Field(description="Even the best hit is unlikely to answer the query, or there is none.")
    mode: Mode = Field(description="The mode that was used, which is `words` where no model can be had.")
    notice: str | None = Field(description="A sentence on why it could not search by meaning.")
    corrected: str | None = Field(description="What was searched for, if typos were corrected.")


@router.get("/search")
@reads
def search_knowledge_base(
    service: TheService,
    caller: TheCaller,
    base: TheBase,
    q: Annotated[str, Query(description="A question, words or a name. There is no syntax.")],
    after: Annotated[str, Query(description="The `next` of the part before.")] = "0",
    limit: Limit = 10,
    mode: Annotated[Mode, BeforeValidator(lambda typed: typed.strip().lower())] = Mode.HYBRID,
    url_prefix: Annotated[str, Query(description="Only pages whose address starts with this.")] = "",
    include_gone: bool = False,
) -> Hits:
    """The best first. A hit's `excerpt` is plain text in spans, of which those that match the query are marked."""
    start, embedded_to = _place_of(after)
    end = start + limit
    results = answer(
        base,
        q,
        min(end + 1, MOST_HITS),
        _PATIENCE,
        mode=mode,
        url_prefix=url_prefix,
        include_gone=include_gone,
        embedded_to=embedded_to,
    )
    if not results.is_complete:
        indexing.resume(service, base, caller.tenant)
    # Vectors that arrive between two parts would change the order.
    cursor = f"{end}.{results.embedded_to}" if results.unembedded or embedded_to is not None else str(end)
    return Hits(
        items=[_shown(hit, results) for hit in results.hits[start:end]],
        next=cursor if len(results.hits) > end else None,
        complete=results.is_complete,
        unembedded=results.unembedded,
        weak=results.is_weak,
        mode=results.mode,
        notice=results.notice,
        corrected=results.query if results.is_corrected else None,
    )


@router.get("/chunks")
@reads
def list_chunks(
    base: TheBase, after: After = None, limit: Limit = 100, document_id: str | None = None, include_gone: bool = False
) -> Listing:
    """For a vector store. A chunk's `id` stays the same while its text does."""
    chunks = _chunks_after(base, after, document_id, include_gone=include_gone)
    return listing(list(islice(chunks, limit + 1)), limit, itemgetter(0), itemgetter(1))


def _place_of(cursor: str) -> tuple[int, int | None]:
    parsed = _CURSOR.fullmatch(cursor.strip() or "0")
    if parsed is None or int(parsed[1]) > MOST_HITS:
        raise OptionError("after", "is not a cursor that this search gave")
    return int(parsed[1]), int(parsed[2]) if parsed[2] else None


def _shown(hit: Hit, results: Results) -> Json:
    return hit._asdict() | {"excerpt": [span._asdict() for span in excerpt(hit.text, results.query, results.languages)]}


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
