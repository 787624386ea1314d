"""From each released format to the next. All of one runs in one transaction."""

from typing import Any

from sqlalchemy import Connection, MetaData, func, inspect, literal, select, text, update
from sqlalchemy.schema import CreateColumn

from sitewell.store import tables
from sitewell.store.records import FOLDER_SOURCE, Source, SourceKind
from sitewell.store.schema import Secret

_document, _crawl = tables.documents.c, tables.crawls.c


def to_format_2(connection: Connection, secret: Secret) -> None:
    """Documents get the sources that hold them, and what a URL gave last time is kept for each source."""
    is_server = inspect(connection).has_table("jobs")
    for name in ("snapshots", "sources") if is_server else ("snapshots",):
        connection.execute(text(f"CREATE TABLE old_{name} AS SELECT * FROM {name}"))
        connection.execute(text(f"DROP TABLE {name}"))
    add_what_is_missing(connection, tables.metadata)
    if connection.dialect.name == "postgresql":  # After a restore, the feed's numbers jump far ahead.
        connection.execute(text("ALTER TABLE knowledge_bases ALTER last_change_seq TYPE bigint"))
        connection.execute(text("ALTER TABLE events ALTER change_seq TYPE bigint"))
    connection.execute(update(tables.crawls).values(source_id="" if is_server else FOLDER_SOURCE, profile={}))
    connection.execute(update(tables.documents).values(checked_at=_document.fetched_at))
    if is_server:
        from sitewell.store.server.migrations import give_sources

        give_sources(connection, secret)
    else:
        _give_folder_a_source(connection)
    connection.execute(
        text("""INSERT INTO snapshots
            (knowledge_base_id, source_id, key, url, content_id, recipe, crawl_id, etag, last_modified, fetched_at)
            SELECT s.knowledge_base_id, coalesce(d.source_id, :fallback), s.key, s.url, s.content_id, s.recipe, 0,
                s.etag, s.last_modified, s.fetched_at
            FROM old_snapshots s
            LEFT JOIN documents d ON d.knowledge_base_id = s.knowledge_base_id AND d.key = s.key"""),
        {"fallback": "" if is_server else FOLDER_SOURCE},
    )
    connection.execute(text("DROP TABLE old_snapshots"))


def add_what_is_missing(connection: Connection, metadata: MetaData) -> None:
    """Tables, optional columns and indexes."""
    stored = inspect(connection)
    for table in metadata.tables.values():
        if not stored.has_table(table.name):
            table.create(connection)
            continue
        present = {column["name"] for column in stored.get_columns(table.name)}
        for column in (each for each in table.c if each.name not in present):
            definition = CreateColumn(column).compile(connection)
            connection.execute(text(f"ALTER TABLE {table.name} ADD COLUMN {definition}"))
        for index in table.indexes:
            index.create(connection, checkfirst=True)


def _give_folder_a_source(connection: Connection) -> None:
    last: Any = connection.execute(select(tables.crawls).order_by(_crawl.id.desc()).limit(1)).first()
    if last is None:
        return
    first_at = connection.execute(select(func.min(_crawl.started_at))).scalar_one()
    source = Source(
        FOLDER_SOURCE, last.knowledge_base_id, SourceKind.IMPORT, "", last.start_urls, last.options, first_at
    )
    connection.execute(tables.sources.insert(), source._asdict())
    connection.execute(update(tables.documents).values(source_id=FOLDER_SOURCE))
    copied = {
        name: _document[name] for name in ("knowledge_base_id", "source_id", "depth", "content_id", "content_hash")
    }
    fixed = {"is_signed_in": literal(False), "is_chosen": literal(False), "recipe": literal("")}
    columns: dict[str, Any] = copied | fixed | {"document_id": _document.id, "read_at": _document.fetched_at}
    connection.execute(tables.holdings.insert().from_select(list(columns), select(*columns.values())))
