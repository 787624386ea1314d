"""The tables of every store. A change to them needs a migration in migrations.py."""

from sqlalchemy import DDL, JSON, Boolean, Double, Index, Integer, LargeBinary, MetaData, Table, event, text

from sitewell.store.columns import BIG_INTEGER, TEXT, key, optional, required

metadata = MetaData()

store_format = Table("store_format", metadata, key("version", Integer))

knowledge_bases = Table(
    "knowledge_bases",
    metadata,
    key("id", Integer),
    *required(JSON, "sites"),
    *required(BIG_INTEGER, "last_change_seq"),
    sqlite_autoincrement=True,  # The id of a deleted row is never given out again.
)

sources = Table(
    "sources",
    metadata,
    key("id"),
    *required(Integer, "knowledge_base_id"),
    *required(TEXT, "kind", "name"),
    *required(JSON, "start_urls", "options"),
    *required(Double, "created_at"),
    *optional(TEXT, "sealed"),
    *optional(JSON, "link_detection", "profile"),
    *optional(Double, "updated_at"),
    Index("sources_by_knowledge_base", "knowledge_base_id", "id"),
)

crawls = Table(
    "crawls",
    metadata,
    key("id", Integer),
    *required(Integer, "knowledge_base_id", "kept", "requested", "last_seq"),
    *required(JSON, "start_urls", "options", "roots", "site_names", "steps_done", "spent"),
    *required(TEXT, "status"),
    *required(Double, "started_at"),
    *optional(TEXT, "stopped_by", "error", "error_code", "source_id"),
    *optional(JSON, "profile"),
    *optional(Double, "trusted_since", "finished_at"),
    Index("crawls_by_knowledge_base", "knowledge_base_id"),
    sqlite_autoincrement=True,
)

frontier = Table(
    "frontier",
    metadata,
    key("crawl_id", Integer),
    key("key"),
    *required(TEXT, "url", "state"),
    *required(Integer, "depth", "level", "barren"),
    *optional(TEXT, "found_on", "outcome", "reason", "detail", "change", "fingerprint", "code"),
    *optional(Integer, "status"),
    *optional(Double, "claimed_until"),  # Only where several processes fetch for one crawl.
    Index("frontier_in_turn", "crawl_id", "state", "level", "url"),
    Index("frontier_by_fingerprint", "crawl_id", "fingerprint"),
)

# A row never changes, so events can point at it.
contents = Table(
    "contents",
    metadata,
    key("knowledge_base_id", Integer),
    key("id"),
    # SQLite reads a row from its start, so the short and often read columns come first.
    *optional(Integer, "size"),  # Of its text, in characters. Format 1 had none.
    *required(TEXT, "content_hash", "fingerprint", "title", "links"),
    *optional(TEXT, "signals"),
    *required(TEXT, "details", "markdown", "text"),
    *optional(TEXT, "reply"),
    *optional(LargeBinary, "original"),
)

snapshots = Table(
    "snapshots",
    metadata,
    key("knowledge_base_id", Integer),
    key("source_id"),
    key("key"),
    *required(TEXT, "url", "content_id", "recipe"),
    *required(Integer, "crawl_id"),
    *optional(TEXT, "etag", "last_modified"),
    *required(Double, "fetched_at"),
)

documents = Table(
    "documents",
    metadata,
    key("knowledge_base_id", Integer),
    key("id"),
    *required(TEXT, "key", "url", "title", "content_id", "content_hash"),
    *required(Integer, "depth", "version"),
    *required(Double, "fetched_at"),
    *optional(Double, "checked_at", "gone_at", "failing_since"),
    *optional(TEXT, "error", "reason", "name", "source_id"),
    Index("documents_by_key", "knowledge_base_id", "key", unique=True),
    Index("documents_by_name", "knowledge_base_id", "name", sqlite_where=text("name IS NOT NULL")),
    Index("documents_by_title", "knowledge_base_id", "title").ddl_if(dialect="sqlite"),
)
# A title can be longer than an entry of PostgreSQL's usual index. `postgresql_using` would slow every start.
_BY_TITLE_HASH = DDL("CREATE INDEX documents_by_title_hash ON documents USING hash (title)")  # type: ignore[no-untyped-call]
event.listen(documents, "after_create", _BY_TITLE_HASH.execute_if(dialect="postgresql"))

holdings = Table(
    "holdings",
    metadata,
    key("knowledge_base_id", Integer),
    key("document_id"),
    key("source_id"),
    *required(Boolean, "is_signed_in", "is_chosen"),
    *required(Integer, "depth"),
    *required(TEXT, "recipe", "content_id", "content_hash"),
    *required(Double, "read_at"),
)

# Other addresses of a document: redirects and duplicates.
aliases = Table("aliases", metadata, key("knowledge_base_id", Integer), key("key"), *required(TEXT, "target_key"))

# Pages that are walked through but not kept, at the user's wish.
exclusions = Table(
    "exclusions",
    metadata,
    key("knowledge_base_id", Integer),
    key("key"),
    *required(TEXT, "reason"),
    *optional(TEXT, "fingerprint"),
    Index("exclusions_by_fingerprint", "knowledge_base_id", "fingerprint"),
)

events = Table(
    "events",
    metadata,
    key("crawl_id", Integer),
    key("seq", Integer),
    *required(Integer, "knowledge_base_id"),
    *required(TEXT, "kind"),
    *required(Double, "at"),
    *optional(BIG_INTEGER, "change_seq"),
    *optional(Integer, "depth", "status"),
    *optional(TEXT, "url", "change", "document_id", "content_id", "previous_content_id", "error"),
    *optional(TEXT, "reason", "previous_url"),
    Index("events_by_change", "knowledge_base_id", "change_seq"),
)

cursors = Table("cursors", metadata, key("knowledge_base_id", Integer), key("reader"), *required(JSON, "position"))

files = Table(
    "files",
    metadata,
    key("knowledge_base_id", Integer),
    key("owner"),
    *required(TEXT, "path", "folded_path"),
    *optional(TEXT, "digest", "etag", "last_modified"),
    Index("files_by_folded_path", "knowledge_base_id", "folded_path", unique=True),
    Index("files_by_path", "knowledge_base_id", "path"),
)
