"""A request's `data_connectors`."""

from collections.abc import Iterator
from typing import Any

from pydantic import model_validator

from sitewell.deliver.connectors.buckets import S3, Azure, Gcs
from sitewell.deliver.connectors.supabase import Supabase
from sitewell.deliver.connectors.vector_stores import Pgvector, Qdrant, VectorStore
from sitewell.deliver.destinations import Destination, Subscription, snake_keys

PROVIDERS: dict[str, type[Destination]] = {each.kind: each for each in (S3, Gcs, Azure, Supabase)}
VECTOR_STORES: dict[str, type[VectorStore]] = {each.kind: each for each in (Qdrant, Pgvector)}


class Connectors(Subscription):
    s3: S3 | None = None
    gcs: Gcs | None = None
    azure: Azure | None = None
    supabase: Supabase | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_providers(cls, value: Any) -> Any:
        for name, given in snake_keys(value).items() if isinstance(value, dict) else ():
            if given is None or name in cls.model_fields:
                continue
            if name in VECTOR_STORES:
                raise ValueError(f"{name} follows a whole knowledge base, so set it in that one's data_connectors")
            known = ", ".join(each for each in PROVIDERS | VECTOR_STORES if each in cls.model_fields)
            raise ValueError(f"the provider {name[:40]!r} is not supported; use one of {known}")
        return value

    def providers(self) -> Iterator[Destination]:
        return filter(None, (getattr(self, name) for name in PROVIDERS))

    def vector_stores(self) -> Iterator[VectorStore]:
        return filter(None, (getattr(self, name, None) for name in VECTOR_STORES))

    def shown(self) -> dict[str, Any]:
        flags = self.model_dump(include=set(Subscription.model_fields))
        return flags | {each.kind: each.shown() for each in (*self.providers(), *self.vector_stores())}


class KnowledgeBaseConnectors(Connectors):
    qdrant: Qdrant | None = None
    pgvector: Pgvector | None = None


def still_valid(kind: str, stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """What an edit keeps of a connector. Its secrets were given for its address, and do not follow it to another."""
    provider = (PROVIDERS | VECTOR_STORES).get(kind)
    if provider is None or provider.place(stored | given) == provider.place(stored):
        return stored
    return {name: value for name, value in stored.items() if name not in provider.secret_fields()}
