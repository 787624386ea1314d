"""The vectors of a knowledge base's chunks."""

from collections.abc import Iterable

from sitewell.page import Content
from sitewell.search.chunking.chunks import Chunk
from sitewell.search.vectors.embedder import Embedder, Vectors
from sitewell.search.vectors.passages import passage_of
from sitewell.store.knowledge_base import KnowledgeBase


def vectors_of(base: KnowledgeBase, embedder: Embedder, content: Content, chunks: Iterable[Chunk]) -> Vectors:
    """A row for each of these chunks of `content`, as `chunks_of` gave them. Call it outside any transaction."""
    return embedder.embed_passages([passage_of(content.title, chunk) for chunk in chunks])
