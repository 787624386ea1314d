"""The schema. A change to it needs a new FORMAT and a migration."""

from typing import Any

from sqlalchemy import JSON, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

FORMAT = 1

metadata = MetaData()


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


store_format = Table("store_format", metadata, _key("version", Integer))

knowledge_bases = Table(
    "knowledge_bases",
    metadata,
    _key("id", Integer),
    *_required(JSON, "sites"),
    *_required(Integer, "last_change_seq"),
)

crawls = Table(
    "crawls",
    metadata,
    _key("id", Integer),
    *_required(Integer, "knowledge_base_id", "kept", "requested", "last_seq"),
    *_required(JSON, "start_urls", "options", "roots", "site_names", "steps_done"),
    *_required(Text, "status"),
    *_required(Double, "started_at"),
    *_optional(Text, "stopped_by", "error"),
    *_optional(Double, "trusted_since", "finished_at"),
)

frontier = Table(
    "frontier",
    metadata,
    _key("crawl_id", Integer),
    _key("key"),
    *_required(Text, "url", "state"),
    *_required(Integer, "depth", "level", "barren"),
    *_optional(Text, "found_on", "outcome", "reason", "detail", "change", "fingerprint"),
    *_optional(Integer, "status"),
    Index("frontier_in_turn", "crawl_id", "state", "level", "url"),
    Index("frontier_by_fingerprint", "crawl_id", "fingerprint"),
)

# A row never changes, so events can point at it.
contents = Table(
    "contents",
    metadata,
    _key("knowledge_base_id", Integer),
    _key("id"),
    # SQLite reads a row from its start, so the short and often read columns come first.
    *_required(Text, "content_hash", "fingerprint", "title", "links", "details", "markdown", "text"),
    *_optional(LargeBinary, "original"),
)

snapshots = Table(
    "snapshots",
    metadata,
    _key("knowledge_base_id", Integer),
    _key("key"),
    *_required(Text, "url", "content_id", "recipe"),
    *_optional(Text, "etag", "last_modified"),
    *_required(Double, "fetched_at"),
)

documents = Table(
    "documents",
    metadata,
    _key("knowledge_base_id", Integer),
    _key("id"),
    *_required(Text, "key", "url", "title", "content_id", "content_hash"),
    *_required(Integer, "depth", "version"),
    *_required(Double, "fetched_at"),
    *_optional(Double, "gone_at"),
    Index("documents_by_key", "knowledge_base_id", "key", unique=True),
    Index("documents_by_title", "knowledge_base_id", "title"),
)

# Other addresses of a document: redirects and duplicates.
aliases = Table("aliases", metadata, _key("knowledge_base_id", Integer), _key("key"), *_required(Text, "target_key"))

events = Table(
    "events",
    metadata,
    _key("crawl_id", Integer),
    _key("seq", Integer),
    *_required(Integer, "knowledge_base_id"),
    *_required(Text, "kind"),
    *_required(Double, "at"),
    *_optional(Integer, "change_seq", "depth", "status"),
    *_optional(Text, "url", "change", "document_id", "content_id", "previous_content_id", "error"),
    Index("events_by_change", "knowledge_base_id", "change_seq"),
)

cursors = Table("cursors", metadata, _key("knowledge_base_id", Integer), _key("reader"), *_required(JSON, "position"))

files = Table(
    "files",
    metadata,
    _key("knowledge_base_id", Integer),
    _key("owner"),
    *_required(Text, "path", "folded_path"),
    *_optional(Text, "digest", "etag", "last_modified"),
    Index("files_by_folded_path", "knowledge_base_id", "folded_path", unique=True),
    Index("files_by_path", "knowledge_base_id", "path"),
)
