"""What every vector store offers: the records of one knowledge base, a chunk each."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from sitewell.deliver.connectors.vector_stores import Pgvector, Qdrant, VectorStore
from sitewell.deliver.sending import DeliveryError, Transports
from sitewell.errors import EmbeddingError
from sitewell.search.vectors.models import load_embedder

if TYPE_CHECKING:
    from sitewell.search.vectors.embedder import Embedder

PAGE_RECORDS = 1_000


class Record(NamedTuple):
    id: str  # A UUID.
    knowledge_base: str
    knowledge_base_id: str  # Two tenants or servers may have the same slug.
    document_id: str
    version: str  # The same in all of a document's records once they are all written.
    chunk_count: int
    position: int
    chunk_id: str
    url: str
    title: str
    heading: str
    headings: list[str]
    text: str


class Listed(NamedTuple):
    """Enough of a record to tell whether it is current."""

    id: str
    document_id: str
    version: str
    chunk_count: int


class Collection(Protocol):
    """It touches no other knowledge base's records. Each call can be repeated, and raises DeliveryError."""

    name: str  # For messages.

    async def dimensions(self) -> int | None:
        """None if it does not exist."""

    async def prepare(self, dimensions: int) -> None:
        """Makes what is missing of it."""

    async def rehearse(self, dimensions: int) -> None:
        """Raises what writing would, as far as that shows without changing anything."""

    async def listed(self, document_ids: Sequence[str] | None, cursor: str | None) -> tuple[list[Listed], str | None]:
        """A page of these documents' records, or of all, and the cursor of the next."""

    async def put(self, records: Sequence[Record], vectors: Sequence[list[float]]) -> None: ...

    async def remove(self, document_ids: Sequence[str], *, but_versions: Sequence[str] = ()) -> None: ...


def opened(store: VectorStore, owner_id: str, transports: Transports) -> AbstractAsyncContextManager[Collection]:
    from sitewell.deliver.connectors import pgvector, qdrant  # They import this module.

    if isinstance(store, Qdrant):
        return qdrant.opened(store, owner_id, transports)
    assert isinstance(store, Pgvector)
    return pgvector.opened(store, owner_id, transports.guard)


def required_embedder(seconds: float) -> "Embedder":
    if embedder := load_embedder(seconds):
        return embedder
    raise EmbeddingError("a vector store needs an embedding model, and the server's SITEWELL_EMBEDDING_MODEL is none")


def check_fit(collection: Collection, found: int | None, dimensions: int) -> None:
    if found not in (None, dimensions):
        raise DeliveryError(
            f"{collection.name} holds vectors of {found} dimensions, but the embedding model gives {dimensions}; "
            "delete it or name another"
        )
