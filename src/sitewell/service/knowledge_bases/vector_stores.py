"""Which vector stores follow a knowledge base, and how far each has come. jobs/tasks/vector_stores.py moves them."""

from enum import StrEnum
from typing import Any, NamedTuple

from sitewell import limits
from sitewell.deliver.connectors.providers import VECTOR_STORES
from sitewell.deliver.connectors.vector_stores import VectorStore
from sitewell.page import digest, timestamp
from sitewell.service.service import Service
from sitewell.service.tenants import keys
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import DeliveryCursor, KnowledgeBaseRow, TaskKind, new_id
from sitewell.version import VERSION


class Phase(StrEnum):
    """Of a comparison of the whole knowledge base with the store."""

    DOCUMENTS = "documents"  # Finds what the store lacks.
    RECORDS = "records"  # Finds what it has too much.


class Progress(NamedTuple):
    id: str  # New when the connector is edited.
    change_seq: int
    removed_seq: int  # Removals need no vectors, so they run ahead.
    compared_for: str = ""  # `occasion` when the latest comparison began.
    compared_at: float = 0
    phase: str | None = None
    after: str | None = None  # Within the phase.
    model: str | None = None
    identity: str | None = None
    dimensions: int | None = None
    error: str | None = None
    failures: int = 0
    failing_since: float | None = None
    next_try_at: float = 0

    @classmethod
    def read(cls, base: KnowledgeBase, kind: str) -> "Progress | None":
        stored = base.events.cursor(f"{kind} progress")
        return cls(**stored) if stored else None

    def write(self, base: KnowledgeBase, kind: str) -> None:
        base.events.move_cursor(f"{kind} progress", self._asdict())


def stores_of(service: Service, base_row: KnowledgeBaseRow) -> dict[str, VectorStore]:
    return {kind: VECTOR_STORES[kind].model_validate(each) for kind, each in _settings(service, base_row).items()}


def why_stopped(service: Service, base_row: KnowledgeBaseRow, kind: str) -> str | None:
    api_key = service.vault.open(base_row.sealed)["vector_keys"][kind]
    return keys.why_stopped(service.store, api_key, service.clock())


def occasion(service: Service, base: KnowledgeBase) -> str:
    """It changes after what can alter records without an entry in the feed, as a run can respell a URL."""
    marks = (VERSION, service.store.jobs.last_success_at(base.id), base.events.jumps())
    return digest(*map(str, marks))


def configure(service: Service, base_row: KnowledgeBaseRow) -> None:
    """In the transaction that saves the connectors. Each is compared at once, also one that was failing."""
    base = service.store.base(base_row.knowledge_base_id)
    last_seq, settings = base.events.last_change_seq(), _settings(service, base_row)
    for kind in VECTOR_STORES:
        if kind in settings or Progress.read(base, kind):  # A removed one stops at once.
            Progress(new_id(), last_seq, last_seq).write(base, kind)
    wake(service, base.id)


def wake(service: Service, knowledge_base_id: int | None = None) -> None:
    """Those of one knowledge base, or of all."""
    chosen = {} if knowledge_base_id is None else {"knowledge_base_id": knowledge_base_id}
    for base_row in service.store.catalogue.where(**chosen):
        for kind in _settings(service, base_row):
            service.enqueue_task(TaskKind.VECTOR_STORE, _subject(base_row, kind), tenant=base_row.tenant)


def order_emptying(service: Service, base_row: KnowledgeBaseRow) -> None:
    """As the knowledge base is deleted. Its connectors' secrets are kept until their records are gone too."""
    until = service.clock() + limits.DELIVERY_TRIES_SECONDS
    for kind, store in stores_of(service, base_row).items():
        sealed = service.vault.seal(
            {"store": store.model_dump(), "slug": base_row.slug, "id": base_row.global_id, "until": until}
        )
        service.store.delivery_cursors.put([DeliveryCursor(_subject(base_row, kind), "", kind, store.target, sealed)])
    wake(service, base_row.knowledge_base_id)


def health(service: Service, base: KnowledgeBase, kind: str) -> dict[str, Any]:
    progress = Progress.read(base, kind) or Progress("", 0, 0)
    is_compared = progress.phase is None and progress.compared_for == occasion(service, base)
    return {
        "status": "failing" if progress.error else "ok",
        "error": progress.error,
        "failing_since": progress.failing_since and timestamp(progress.failing_since),
        "in_sync": is_compared and not progress.error and progress.change_seq >= base.events.last_change_seq(),
        "model": progress.model,
        "dimensions": progress.dimensions,
    }


def _settings(service: Service, base_row: KnowledgeBaseRow) -> dict[str, Any]:
    connectors = service.vault.open(base_row.sealed)["feed"].get("data_connectors") or {}
    return {kind: connectors[kind] for kind in VECTOR_STORES if connectors.get(kind)}


def _subject(base_row: KnowledgeBaseRow, kind: str) -> str:
    return f"{base_row.knowledge_base_id} {kind}"
