"""A search as the front ends make it: it brings the index up to date for a while, and says what is still missing."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from sitewell import urls
from sitewell.errors import DiskFullError, EmbeddingError, OptionError, UsageError
from sitewell.search.fusion import Mode
from sitewell.search.hits import Hit, Search
from sitewell.search.vectors.models import StillLoadingError, embedder_for
from sitewell.search.words.index import catch_up_to_search
from sitewell.search.words.query import MOST_CHARACTERS
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.records import Scope

if TYPE_CHECKING:
    from sitewell.search.vectors.embedder import Embedder

_EMBEDDED_FIRST = 32


class Patience(NamedTuple):
    """The seconds that a search may spend on each before it answers."""

    indexing: float | None
    loading: float | None
    embedding: float = 0


class Results(NamedTuple):
    hits: list[Hit]
    mode: Mode  # The one that was used.
    query: str  # As it was searched for.
    is_corrected: bool
    languages: list[str]
    is_indexed: bool
    unembedded: int  # Chunks.
    embedded_to: int
    notice: str | None  # Why it could not search by meaning.

    @property
    def is_complete(self) -> bool:
        return self.is_indexed and not self.unembedded

    @property
    def is_weak(self) -> bool:
        return not self.hits or self.hits[0].weak


def answer(
    base: KnowledgeBase,
    typed: str,
    limit: int,
    patience: Patience,
    *,
    mode: Mode = Mode.HYBRID,
    url_prefix: str = "",
    include_gone: bool = False,
    embedded_to: int | None = None,
) -> Results:
    """Where no model can be had, it searches by words."""
    scope = Scope(_prefix_of(url_prefix), include_gone)
    is_indexed = catch_up_to_search(base, patience.indexing)
    search, embedder, hits, unembedded, notice = None, None, [], 0, None
    if mode != Mode.WORDS:
        try:
            embedder = embedder_for(base, patience.loading)
            search = Search(base, typed, scope, embedder)
            unembedded = _embed_some(base, embedder, search, patience.embedding)
            hits = search.hits(limit, mode, embedded_to)
        except EmbeddingError as error:
            mode, notice = Mode.WORDS, f"Searched by words only: {error}."
            if isinstance(error, StillLoadingError):
                unembedded = progress.chunks if (progress := SearchIndex(base).progress()) else 0
            elif embedder:
                unembedded = _embed_some(base, embedder, seconds=0)
    if search is None or mode == Mode.WORDS:
        search = Search(base, typed, scope)
        hits = search.hits(limit, mode)
    return Results(
        hits=hits,
        mode=mode,
        query=search.text,
        is_corrected=search.text != typed[:MOST_CHARACTERS],
        languages=search.languages,
        is_indexed=is_indexed,
        unembedded=unembedded,
        embedded_to=search.embedded_to,
        notice=notice,
    )


def _embed_some(base: KnowledgeBase, embedder: "Embedder", search: Search | None = None, seconds: float = 0) -> int:
    """Gives the number of chunks that are left."""
    from sitewell.search.vectors.index import count_unembedded, embed

    if search and seconds and count_unembedded(base, embedder):
        with suppress(DiskFullError):
            embed(base, embedder, seconds, first=search.likely_passages(_EMBEDDED_FIRST))
    return count_unembedded(base, embedder)


def _prefix_of(typed: str) -> str:
    """Spelled as stored addresses are."""
    try:
        return typed.strip() and urls.page_address(urls.parse_start_url(typed))
    except UsageError:
        raise OptionError("url_prefix", "must be the start of a URL, such as https://example.com/docs/") from None
