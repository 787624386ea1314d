"""The queries that every search makes. Building one takes longer than running it, so each index builds them once."""

from functools import lru_cache

from sqlalchemy import bindparam, func, select

from sitewell.store import tables
from sitewell.store.rows import ITEMS
from sitewell.store.search.records import Fields, Model
from sitewell.store.search.tables import tables_of

_CANDIDATE = ("id", "document_id", "link_share", "passage", "passage_key", "language", *Fields._fields)


class Queries:
    def __init__(self, base_id: int) -> None:
        own, base, document = tables_of(base_id), tables.knowledge_bases.c, tables.documents.c
        chunk, vector, model = own.chunks.c, own.vectors.c, own.models.c
        self.last_change_seq = select(base.last_change_seq).where(base.id == base_id)
        self.names = select(document.id, document.name).where(document.name > "", document.knowledge_base_id == base_id)
        self.candidates = select(*(chunk[name] for name in _CANDIDATE)).where(chunk.id.in_(ITEMS))
        self.openings = {
            name: select(chunk.document_id, chunk[name]).where(chunk.document_id.in_(ITEMS), chunk.place == 0)
            for name in ("id", "passage_key")
        }
        self.models = select(*(model[name] for name in Model._fields)).order_by(model.used_at.desc())
        self.unembedded = select(func.count()).where(own.unembedded.c.model_id == bindparam("model"))
        self.any_dropped = select(own.dropped).limit(1)
        self.vectors = select(vector.passage_key, vector.id, vector.vector).where(
            vector.model_id == bindparam("model"), vector.passage_key.in_(ITEMS)
        )
        self.chunks_of_vectors = select(chunk.id).where(chunk.passage_key == vector.passage_key, vector.id.in_(ITEMS))


queries_of = lru_cache(maxsize=256)(Queries)
