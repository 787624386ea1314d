"""The server's part of each migration."""

from collections import defaultdict
from typing import Any

from cryptography.fernet import InvalidToken
from sqlalchemy import JSON, Connection, Row, Table, select, text, update

from sitewell import urls
from sitewell.errors import SitewellError
from sitewell.options import RunOptions
from sitewell.store import tables as core
from sitewell.store.migrations import add_what_is_missing
from sitewell.store.records import Holding, Source, SourceKind
from sitewell.store.schema import Secret
from sitewell.store.server import tables
from sitewell.store.server.records import JobKind, new_id
from sitewell.store.server.vault import Vault

# Format 1 kept a schedule's payload in the API's words.
_PAYLOAD_OPTIONS = {
    "useSitemap": "sitemap",
    "documentParser": "documents",
    "extractImages": "image_links",
    "timeout": "timeout",
    "maxRetry": "retries",
    "maxDepth": "depth",
    "maxPages": "max_pages",
    "delay": "delay",
    "prune": "prune",
}
_DEFAULT_INCLUDES = {"main", "[role=main]", "#main-content"}


def give_sources(connection: Connection, secret: Secret) -> None:
    """In format 1, imports and schedules were no sources, and a document named only the website that read it."""
    add_what_is_missing(connection, tables.metadata)
    if secret is None:
        raise SitewellError("this database needs upgrading, which takes its secret; start sitewell serve on it")
    try:
        _SourceMigration(connection, Vault(secret())).run()
    except InvalidToken:
        raise SitewellError("this database needs upgrading, but its credentials have a different secret") from None
    connection.execute(text("DROP TABLE old_sources"))


class _SourceMigration:
    def __init__(self, connection: Connection, vault: Vault) -> None:
        self._connection, self._vault = connection, vault
        self._sources: dict[str, tuple[Source, RunOptions]] = {}

    def run(self) -> None:
        for row in self._connection.execute(text("SELECT * FROM old_sources").columns(homes=JSON)).all():
            self._website(row)
        for row in self._rows(tables.schedules):
            self._schedule(row)
        for row in reversed(self._rows(tables.jobs)):  # An import's source gets the options of its latest run.
            self._job(row)
        for row in self._rows(tables.catalogue):
            self._documents(row.knowledge_base_id)

    def _website(self, row: Row[Any]) -> None:
        settings = self._vault.open(row.sealed)
        link_detection = settings.pop("link_detection")
        may_miss = set(settings["include_selectors"]) <= _DEFAULT_INCLUDES
        options = RunOptions(**settings, includes_may_miss=may_miss).given_for(filter(None, row.homes))
        source = Source(row.id, row.knowledge_base_id, SourceKind.WEBSITE, row.name, [], {}, row.created_at)
        self._add(source._replace(link_detection=link_detection, updated_at=row.updated_at), options)

    def _schedule(self, row: Row[Any]) -> None:
        if row.source_id:
            self._change(tables.schedules, row.id, source_kind=SourceKind.WEBSITE)
            return
        stored = self._vault.open(row.sealed)
        payload = stored["payload"]
        renamed = {option: payload[name] for name, option in _PAYLOAD_OPTIONS.items()}
        options = RunOptions(**renamed, ignore_robots=not payload["respectRobotsTxt"]).given_for(payload["urls"])
        source = self._add_import(row.knowledge_base_id, payload["urls"], options, row.created_at)
        feed = {"webhook": payload["webhook"], "data_connectors": payload["dataConnectors"]}
        sealed = self._vault.seal({"feed": feed, "api_key": stored["api_key"]})
        self._change(tables.schedules, row.id, source_id=source.id, source_kind=SourceKind.IMPORT, sealed=sealed)

    def _job(self, job: Row[Any]) -> None:
        (crawl,) = self._rows(core.crawls, id=job.crawl_id)
        source_id = job.source_id or ""
        if job.kind == JobKind.IMPORT:
            source_id = self._import_of(job, crawl).id
            self._change(tables.jobs, job.id, source_id=source_id)
        self._change(core.crawls, crawl.id, source_id=source_id)
        if job.sealed:
            stored = self._vault.open(job.sealed)
            plan = {name: value for name, value in stored["plan"].items() if name not in ("source_id", "shares_base")}
            options = RunOptions(**stored["options"], **plan).given_for(filter(None, stored["homes"]))
            self._change(
                tables.jobs, job.id, sealed=self._vault.seal({"options": options.dump(), "jar": stored["jar"]})
            )

    def _import_of(self, job: Row[Any], crawl: Row[Any]) -> Source:
        for schedule in self._rows(tables.schedules, id=job.schedule_id or ""):
            return self._sources[schedule.source_id][0]
        keys = set(map(urls.page_key, crawl.start_urls))
        for source in self._imports_in(job.knowledge_base_id):
            if set(map(urls.page_key, source.start_urls)) == keys:
                return source
        options = RunOptions(**crawl.options).given_for(crawl.start_urls)
        return self._add_import(job.knowledge_base_id, crawl.start_urls, options, job.created_at)

    def _documents(self, base_id: int) -> None:
        """The log says which runs read a document. Where it no longer does, the nearest start URL decides."""
        event, crawl, page = core.events.c, core.crawls.c, tables.source_pages.c
        read = select(event.document_id, crawl.source_id).where(
            crawl.id == event.crawl_id, event.content_id.is_not(None)
        )
        holders: dict[str, list[str]] = defaultdict(list)
        for document_id, source_id in self._connection.execute(
            read.where(event.knowledge_base_id == base_id).distinct()
        ):
            if source_id in self._sources and self._sources[source_id][0].kind == SourceKind.IMPORT:
                holders[document_id].append(source_id)
        for document_id, source_id in self._connection.execute(select(page.document_id, page.source_id).distinct()):
            holders[document_id].append(source_id)
        for document in sorted(self._rows(core.documents, knowledge_base_id=base_id), key=lambda each: each.depth):
            ids = set(holders[document.id]) | ({document.source_id} & self._sources.keys())
            sources = [self._sources[each][0] for each in sorted(ids)] or [self._import_for(document)]
            owner = document.source_id if document.source_id in ids else _nearest(sources, document.key).id
            rows = [self._holding(source, document)._asdict() | {"knowledge_base_id": base_id} for source in sources]
            self._connection.execute(core.holdings.insert(), rows)
            same = (core.documents.c.knowledge_base_id == base_id, core.documents.c.id == document.id)
            self._connection.execute(update(core.documents).where(*same).values(source_id=owner))

    def _import_for(self, document: Row[Any]) -> Source:
        parts, base_id = urls.split(document.url), document.knowledge_base_id
        imports = [
            each for each in self._imports_in(base_id) if parts.site in (urls.split(u).site for u in each.start_urls)
        ]
        if document.depth == 0:
            imports = [each for each in imports if document.key in map(urls.page_key, each.start_urls)]
        if imports:
            return _nearest(imports, document.key)
        start_url = document.url if document.depth == 0 else f"{parts.origin}/"
        return self._add_import(base_id, [start_url], RunOptions(), document.fetched_at)

    def _holding(self, source: Source, document: Row[Any]) -> Holding:
        options = self._sources[source.id][1]
        has_secrets = bool(options.secrets()) and urls.split(document.url).origin in options.sites
        is_chosen = source.kind == SourceKind.WEBSITE
        return Holding(
            source_id=source.id,
            document_id=document.id,
            is_signed_in=has_secrets,
            is_chosen=is_chosen,
            depth=0 if is_chosen else document.depth,
            recipe=options.recipe(with_secrets=has_secrets),
            content_id=document.content_id,
            content_hash=document.content_hash,
            read_at=document.fetched_at,
        )

    def _imports_in(self, base_id: int) -> list[Source]:
        sources = (source for source, _ in self._sources.values())
        return [each for each in sources if (each.knowledge_base_id, each.kind) == (base_id, SourceKind.IMPORT)]

    def _add_import(self, base_id: int, typed_urls: list[str], options: RunOptions, created_at: float) -> Source:
        start_urls = list(map(urls.page_address, typed_urls))
        return self._add(Source(new_id(), base_id, SourceKind.IMPORT, "", start_urls, {}, created_at), options)

    def _add(self, source: Source, options: RunOptions) -> Source:
        source = source._replace(options=options.dump(with_secrets=False), sealed=self._vault.seal(options.secrets()))
        self._connection.execute(core.sources.insert(), source._asdict())
        self._sources[source.id] = (source, options)
        return source

    def _rows(self, table: Table, **equal: object) -> list[Row[Any]]:
        return list(self._connection.execute(select(table).filter_by(**equal).order_by(*table.primary_key)))

    def _change(self, table: Table, row_id: object, **values: object) -> None:
        self._connection.execute(update(table).where(table.c.id == row_id).values(values))


def _nearest(sources: list[Source], key: str) -> Source:
    """A website, or else the import that starts in the deepest folder above the page."""

    def closeness(source: Source) -> int:
        folders = (f"{parts.site}{parts.folder}" for parts in map(urls.split, source.start_urls))
        return max((len(each) * f"{key}/".startswith(each) for each in folders), default=len(key) + 2)

    return max(sources, key=closeness)
