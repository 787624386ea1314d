"""The server's rows as plain values. Times are seconds since the epoch."""

import secrets
import time
from enum import StrEnum
from typing import Any, NamedTuple

from sitewell.page import digest


def new_id() -> str:
    """Unguessable, and in the order of making."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


class Fact(NamedTuple):
    name: str
    value: str


class ApiKey(NamedTuple):
    id: str
    digest: str
    tenant: str
    created_at: float
    name: str | None = None
    is_read_only: bool | None = None
    slugs: list[str] | None = None  # The knowledge bases that it is held to.
    expires_at: float | None = None
    used_at: float | None = None


class Session(NamedTuple):
    """A browser that is signed in to the web app."""

    id: str
    key_id: str
    started_at: float


class KnowledgeBaseRow(NamedTuple):
    """A knowledge base's entry in the catalogue."""

    tenant: str
    slug: str
    knowledge_base_id: int
    name: str
    sealed: str  # Where its changes go.
    created_at: float

    @property
    def global_id(self) -> str:
        """No other has it, on any server. It outlasts a restore."""
        return digest(self.tenant, self.slug, str(self.knowledge_base_id), f"{self.created_at:.6f}")[:32]


class JobKind(StrEnum):
    CRAWL = "crawl"
    DISCOVERY = "discovery"
    IMPORT = "import"
    SOURCE = "source"
    DELETION = "deletion"  # Fetches nothing: it carries the user's deletions to the feed and its receivers.
    RENAMING = "renaming"  # The same, for a document's new name.

    @property
    def is_edit(self) -> bool:
        return self in (JobKind.DELETION, JobKind.RENAMING)


class Stage(StrEnum):
    OPEN = "open"
    ENDED = "ended"
    EXPIRED = "expired"


class Job(NamedTuple):
    """A crawl as the server knows it."""

    id: str
    crawl_id: int
    knowledge_base_id: int
    tenant: str
    kind: str
    shape: dict[str, Any]  # What its pages should look like, in the words of the dialect that asked.
    created_at: float
    sealed: str | None  # What to crawl and how, until it ends.
    stage: str = Stage.OPEN
    schedule_id: str | None = None
    source_id: str | None = None
    read_at: float | None = None  # When a client last listened. None if it needs no client.
    alive_at: float | None = None  # None until a worker takes it up.
    ended_at: float | None = None
    counts: dict[str, int] | None = None  # Once it has ended.
    history: dict[str, Any] | None = None  # What it takes from the tenant's earlier jobs, and leaves for later ones.
    idempotency_key: str | None = None  # A digest.
    request_digest: str | None = None  # Until its client has had the whole reply.
    replying_in: str | None = None  # The process that is writing that reply.
    left_at: float | None = None  # When that reply broke off.

    @property
    def owns_its_base(self) -> bool:
        return self.kind in (JobKind.CRAWL, JobKind.DISCOVERY)


class CachedPage(NamedTuple):
    """Which job last read a page in a certain way."""

    id: str  # A digest of the tenant, the recipe and the page.
    job_id: str
    knowledge_base_id: int


class Baseline(NamedTuple):
    """A tracked page as it was last read."""

    id: str  # A digest of the tenant, the tag and the page.
    tenant: str
    page: str  # A digest of its key.
    url: str
    depth: int
    seen_at: float
    series: str | None  # Of the crawls that last found it.
    text_hash: str | None  # None once it is gone.
    markdown: str | None  # None too once the user has erased it.


class Comparison(NamedTuple):
    """Of one of a job's pages with its baseline."""

    job_id: str
    seq: int
    change: str | None
    previous_at: float | None
    diff: str | None
    is_linked: bool  # Or it was asked for only because an earlier crawl had it.


class DeliveryCursor(NamedTuple):
    """One destination of one job, and how far along the job's events it is."""

    id: str
    job_id: str
    kind: str
    target: str  # For people; it holds no secret.
    sealed: str | None
    cursor: int = -1  # Number 0 is the crawl's start, which has no row in the log.
    delivered: int = 0


class Retry(NamedTuple):
    outlet_id: str
    seq: int
    url: str | None
    attempts: int
    first_failed_at: float
    error: str
    due_at: float | None  # None once it is parked.


class PageStatus(StrEnum):
    PENDING = "pending"
    INDEXED = "indexed"
    FAILED = "failed"
    GONE = "gone"
    SKIPPED = "skipped"


class SourcePage(NamedTuple):
    source_id: str
    key: str
    position: int
    url: str
    parent: str | None
    status: str = PageStatus.PENDING
    error: str | None = None
    document_id: str | None = None
    crawl_id: int | None = None  # The crawl that it is waiting for.


class Schedule(NamedTuple):
    id: str
    tenant: str
    knowledge_base_id: int
    config: dict[str, Any]
    sealed: str  # Where its changes go, and the keys that set that up.
    is_active: bool
    created_at: float
    runs: list[dict[str, Any]]  # The latest, oldest first.
    source_id: str
    source_kind: str
    next_run_at: float | None = None
    waiting_since: float | None = None  # When it met the cap, while it waits for a slot.


class TaskKind(StrEnum):
    SLICE = "slice"
    SCOUT = "scout"
    DELIVERY = "delivery"
    INDEX = "index"
    VECTOR_STORE = "vector_store"
    EMBED = "embed"
    ERASURE = "erasure"
    TICK = "tick"
    SWEEP = "sweep"


class Task(NamedTuple):
    kind: str
    subject: str
    due_at: float | None = None  # When it is wanted next.
    ticket: str | None = None  # The id of the workflow that is to do it now.
    issued_at: float | None = None
    holder: str | None = None  # Of the runs of that workflow, the one that may write.
    tenant: str | None = None  # None for the server's own work.
    waits_in: str | None = None  # The process in which it goes on without a slot, and so without its workflow.
