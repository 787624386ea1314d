"""A crawled folder into a knowledge base, as one run of an import that asks the site for nothing."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from sitewell import urls
from sitewell.crawling import runs
from sitewell.crawling.outcomes import Failed, Fetched, Outcome
from sitewell.crawling.pending_writes import PendingWrites
from sitewell.crawling.session import Session, lone_session
from sitewell.errors import ErrorCode, UsageError
from sitewell.folder.folder import Folder
from sitewell.options import RunOptions, Tag, tagged
from sitewell.service.crawls import lifecycle
from sitewell.service.crawls.requests import CrawlRequest, submit
from sitewell.service.errors import ConflictError
from sitewell.service.forms import read
from sitewell.service.knowledge_bases import catalogue
from sitewell.service.knowledge_bases.catalogue import NewKnowledgeBase
from sitewell.service.service import Service
from sitewell.service.sources import imports, settings
from sitewell.service.tenants import keys
from sitewell.service.tenants.keys import Caller
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import FOLDER_SOURCE, Crawl, Document, Entry, Source, State, Status
from sitewell.store.server.records import JobKind, Stage

_BATCH = 100


def checked_names(tenant: str, slug: str, name: str | None) -> tuple[Caller, NewKnowledgeBase]:
    try:
        form = read(NewKnowledgeBase, "", {"slug": slug, "name": name})
    except UsageError:
        raise UsageError(
            "a slug is up to 63 letters, digits, hyphens and underscores, and a name 1 to 300 characters"
        ) from None
    return Caller(keys.checked_tenant(tenant), api_key=""), form


def load(
    service: Service, caller: Caller, form: NewKnowledgeBase, folder: Folder, start_urls: list[str], options: RunOptions
) -> Counter[str]:
    """All or nothing, into a new knowledge base or beside an earlier one's other sources. Counts the changes."""
    store = service.store
    if folder.options().include_images:
        options = options.model_copy(update={"image_links": True})

    async def with_session() -> Counter[str]:
        async with lone_session(options) as session:  # It says how the source reads each page, and sends nothing.
            with store.transaction():
                known = store.catalogue.one(tenant=caller.tenant, slug=form.slug)
                base = store.base((known or catalogue.create(service, caller, form)).knowledge_base_id)
                return _load(service, caller, base, folder, start_urls, session)

    return asyncio.run(with_session())


def _load(
    service: Service, caller: Caller, base: KnowledgeBase, folder: Folder, start_urls: list[str], session: Session
) -> Counter[str]:
    with base.transaction():
        source = _source(service, base, folder, start_urls, session.options)
        if service.store.jobs.count(source_id=source.id, stage=Stage.OPEN):
            raise ConflictError("the server is crawling this site just now; load the folder when that has ended")
        request = CrawlRequest(source.start_urls, settings.options_of(service, source), source)
        job = submit(service, caller.tenant, JobKind.IMPORT, request, base=base)
        crawl, last = base.crawl(job.crawl_id), folder.base.last_crawl()
        assert crawl and last
        crawl.roots, crawl.site_names = last.roots, last.site_names
        for site in folder.base.sites():
            base.add_site(site)
        for documents in parts(folder.base.documents.all(), _BATCH):
            _copy(folder.base, base, crawl, session, documents)
        # What the server has learned of a page since then stands.
        heard_at = max(each.checked_at for each in folder.base.documents.all())
        for documents in parts(base.documents.held_by(source.id), _BATCH):
            older = [each for each in documents if each.checked_at <= heard_at and each.gone_at is None]
            _note_losses(folder.base, base, crawl, session, older)
        for aliases in parts(folder.base.aliases.all(), _BATCH):
            base.aliases.put(aliases, replace=False)
        runs.end(base, crawl, Status.COMPLETED)
        lifecycle.conclude(service, job)
        return base.frontier(crawl).tally()


def _source(
    service: Service, base: KnowledgeBase, folder: Folder, start_urls: list[str], options: RunOptions
) -> Source:
    """One that has a schedule or secrets keeps its options, unless secrets are given now."""
    source = imports.find_or_make(service, base, start_urls)
    is_set_up = imports.is_scheduled(service, source) or settings.options_of(service, source).secrets()
    given = options.model_dump(mode="json", exclude_defaults=True, exclude=set(tagged(Tag.LOCAL)))
    if set(options.secrets()) - {"proxy"} or not is_set_up:
        source = settings.with_options(service, source, RunOptions(**given))
    crawled = folder.base.sources.one(id=FOLDER_SOURCE)
    source = source._replace(
        start_urls=source.start_urls or list(dict.fromkeys(map(urls.page_address, start_urls))),
        profile=source.profile or (crawled and crawled.profile),
    )
    base.sources.put([source])
    return source


def _copy(
    origin: KnowledgeBase, base: KnowledgeBase, crawl: Crawl, session: Session, documents: Sequence[Document]
) -> None:
    page_keys = [each.key for each in documents]
    excluded = {each.key for each in base.exclusions.by("key", page_keys)}  # The user deleted them on the server.
    held = {each.key for each in base.documents.by("key", page_keys)}
    live = [each for each in documents if each.gone_at is None and each.key not in excluded]
    rows = origin.contents.packed(each.content_id for each in live)
    base.contents.add(rows.values())
    snapshots = {each.key: each for each in origin.snapshots(FOLDER_SOURCE).by("key", page_keys)}
    batch: list[tuple[Entry, Outcome]] = []
    for each in live:
        # Validators let the server's first refresh download nothing, if it reads the page in the same way.
        snapshot = snapshots.get(each.key)
        is_alike = snapshot and (snapshot.url, snapshot.recipe) == (each.url, session.cache_recipe(each.url))
        page = Fetched(
            url=each.url,
            content=rows[each.content_id].stored,
            status=200,
            fetched_at=each.fetched_at,
            checked_at=each.checked_at,
            validators=[snapshot.etag, snapshot.last_modified] if snapshot and is_alike else [None, None],
        )
        batch.append((Entry(each.key, each.url, each.depth, each.depth, state=State.KEPT, status=200), page))
    crawl.kept += len(batch)
    batch += [_gone(each, each.gone_at) for each in documents if each.gone_at and each.key in held]
    _write(base, crawl, session, batch)


def _note_losses(
    origin: KnowledgeBase, base: KnowledgeBase, crawl: Crawl, session: Session, documents: Sequence[Document]
) -> None:
    """Of the server's documents, those that the folder has pruned are gone, and those that it could not read stale."""
    in_folder = {each.key: each for each in origin.documents.by("key", [each.key for each in documents])}
    _write(base, crawl, session, [_gone(each, 0) for each in documents if each.key not in in_folder])
    for document in documents:
        if (twin := in_folder.get(document.key)) and twin.is_stale and document.source_id == crawl.source_id:
            base.documents.change(document, error=twin.error, reason=twin.reason)


def _gone(document: Document, at: float) -> tuple[Entry, Outcome]:
    error, code = document.error or "it is no longer in the folder", document.reason or ErrorCode.HTTP
    entry = Entry(document.key, document.url, document.depth, document.depth, state=State.FAILED, status=410)
    return entry._replace(detail=error, code=code), Failed(document.url, error, 410, code=code, checked_at=at)


def _write(base: KnowledgeBase, crawl: Crawl, session: Session, batch: list[tuple[Entry, Outcome]]) -> None:
    writes = PendingWrites(base, crawl, session, batch)
    for entry, outcome in batch:
        writes.release(entry, outcome, site_answers=True, is_outage=False)
    writes.write()
