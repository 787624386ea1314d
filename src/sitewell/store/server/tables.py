"""The tables that a server adds. A change to them needs a migration in migrations.py.

A column named `sealed` is encrypted.
"""

from sqlalchemy import JSON, Boolean, Double, Index, Integer, MetaData, Table

from sitewell.store.columns import TEXT, key, optional, required

metadata = MetaData()

facts = Table("facts", metadata, key("name"), *required(TEXT, "value"))

api_keys = Table(
    "api_keys",
    metadata,
    key("id"),
    *required(TEXT, "digest", "tenant"),
    *required(Double, "created_at"),
    *optional(TEXT, "name"),
    *optional(Boolean, "is_read_only"),
    *optional(JSON, "slugs"),
    *optional(Double, "expires_at", "used_at"),
    Index("api_keys_by_digest", "digest"),
)

sessions = Table(
    "sessions",
    metadata,
    key("id"),
    *required(TEXT, "key_id"),
    *required(Double, "started_at"),
    Index("sessions_by_key", "key_id"),
)

# The knowledge bases that users have named. Any other belongs to one crawl, and goes with it.
catalogue = Table(
    "catalogue",
    metadata,
    key("tenant"),
    key("slug"),
    *required(Integer, "knowledge_base_id"),
    *required(TEXT, "name", "sealed"),
    *required(Double, "created_at"),
    Index("catalogue_by_id", "knowledge_base_id", unique=True),
)

jobs = Table(
    "jobs",
    metadata,
    key("id"),
    *required(Integer, "crawl_id", "knowledge_base_id"),
    *required(TEXT, "tenant", "kind", "stage"),
    *required(JSON, "shape"),
    *required(Double, "created_at"),
    *optional(TEXT, "sealed", "schedule_id", "source_id"),
    *optional(Double, "read_at", "alive_at", "ended_at"),
    *optional(JSON, "counts", "history"),
    *optional(TEXT, "idempotency_key", "request_digest", "replying_in"),
    *optional(Double, "left_at"),
    Index("jobs_by_idempotency_key", "tenant", "idempotency_key"),
    Index("jobs_by_request", "tenant", "request_digest"),
    Index("jobs_by_tenant", "tenant", "id"),
    Index("jobs_by_stage", "stage", "tenant"),
    Index("jobs_by_knowledge_base", "knowledge_base_id", "id"),
)

cached_pages = Table(
    "cached_pages",
    metadata,
    key("id"),
    *required(TEXT, "job_id"),
    *required(Integer, "knowledge_base_id"),
    Index("cached_pages_by_job", "job_id"),
)

baselines = Table(
    "baselines",
    metadata,
    key("id"),
    *required(TEXT, "tenant", "page", "url"),
    *required(Integer, "depth"),
    *required(Double, "seen_at"),
    *optional(TEXT, "series", "text_hash", "markdown"),
    Index("baselines_by_page", "tenant", "page"),
    Index("baselines_by_series", "series", "id"),
    Index("baselines_by_age", "seen_at"),
)

comparisons = Table(
    "comparisons",
    metadata,
    key("job_id"),
    key("seq", Integer),
    *required(Boolean, "is_linked"),
    *optional(Double, "previous_at"),
    *optional(TEXT, "change", "diff"),
)

outlets = Table(
    "outlets",
    metadata,
    key("id"),
    *required(TEXT, "job_id", "kind", "target"),
    *required(Integer, "cursor", "delivered"),
    *optional(TEXT, "sealed"),
    Index("outlets_by_job", "job_id"),
)

retries = Table(
    "retries",
    metadata,
    key("outlet_id"),
    key("seq", Integer),
    *required(Integer, "attempts"),
    *required(Double, "first_failed_at"),
    *required(TEXT, "error"),
    *optional(TEXT, "url"),
    *optional(Double, "due_at"),
    Index("retries_by_due", "outlet_id", "due_at"),
)

source_pages = Table(
    "source_pages",
    metadata,
    key("source_id"),
    key("key"),
    *required(Integer, "position"),
    *required(TEXT, "url", "status"),
    *optional(TEXT, "parent", "error", "document_id"),
    *optional(Integer, "crawl_id"),
    Index("source_pages_in_order", "source_id", "position"),
    Index("source_pages_by_crawl", "crawl_id"),
    Index("source_pages_by_document", "document_id"),
)

schedules = Table(
    "schedules",
    metadata,
    key("id"),
    *required(Integer, "knowledge_base_id"),
    *required(TEXT, "tenant", "sealed"),
    *required(JSON, "config", "runs"),
    *required(Boolean, "is_active"),
    *required(Double, "created_at"),
    *optional(TEXT, "source_id", "source_kind"),
    *optional(Double, "next_run_at", "waiting_since"),
    Index("schedules_by_tenant", "tenant", "id"),
    Index("schedules_by_next_run", "next_run_at"),
)

tasks = Table(
    "tasks",
    metadata,
    key("kind"),
    key("subject"),
    *optional(Double, "due_at", "issued_at"),
    *optional(TEXT, "ticket", "holder", "tenant", "waits_in"),
)

workers = Table("workers", metadata, key("id"), *required(Double, "seen_at"))

hosts = Table(
    "hosts",
    metadata,
    key("site"),
    *required(Double, "sent_at", "paused_until"),
    *optional(Double, "gap", "slow_sent_at", "slow_gap"),
)
