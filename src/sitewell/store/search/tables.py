"""The tables of one knowledge base's search index. The full-text and pgvector ones are made by their own modules."""

from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import BigInteger, Double, Index, Integer, LargeBinary, MetaData, Table

from sitewell.store.columns import BIG_INTEGER, TEXT, key, optional, required
from sitewell.store.search.records import Fields


class IndexTables(NamedTuple):
    progress: Table
    chunks: Table
    models: Table
    vectors: Table
    unembedded: Table
    dropped: Table  # Passages of removed chunks. Their vectors stay until the index has caught up, as they may return.


@lru_cache(maxsize=256)
def tables_of(base_id: int) -> IndexTables:
    metadata, prefix = MetaData(), f"search_{base_id:d}"
    return IndexTables(
        progress=Table(
            f"{prefix}_progress",
            metadata,
            *required(BigInteger, "format", "change_seq", "last_id", "chunks", "characters"),
            *required(TEXT, "languages"),
            *optional(TEXT, "swept_to"),
        ),
        chunks=Table(
            f"{prefix}_chunks",
            metadata,
            key("id", BIG_INTEGER),
            *required(BigInteger, "passage_key", "place"),
            *required(TEXT, "document_id", "content_id", "language", *Fields._fields),
            *required(Double, "link_share"),
            *required(LargeBinary, "passage"),
            Index(f"{prefix}_chunks_by_document", "document_id", "place", "passage_key"),
            Index(f"{prefix}_chunks_by_passage", "passage_key"),
        ),
        models=Table(
            f"{prefix}_models",
            metadata,
            key("id", BIG_INTEGER),
            *required(TEXT, "identity"),
            *required(Integer, "dimensions"),
            *required(BigInteger, "last_id", "removals"),
            *required(Double, "used_at"),
        ),
        vectors=Table(
            f"{prefix}_vectors",
            metadata,
            key("id", BIG_INTEGER),
            *required(BigInteger, "model_id", "passage_key"),
            *required(LargeBinary, "vector"),
            Index(f"{prefix}_vectors_by_passage", "passage_key", "model_id", unique=True),
        ),
        unembedded=Table(
            f"{prefix}_unembedded",
            metadata,
            key("passage_key", BigInteger),
            key("model_id", BigInteger),
            *required(BigInteger, "place"),
            Index(f"{prefix}_unembedded_in_turn", "model_id", "place"),
        ),
        dropped=Table(f"{prefix}_dropped", metadata, key("passage_key", BIG_INTEGER)),
    )
