"""Websites: sources with a chosen list of pages."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from sitewell import limits, urls
from sitewell.errors import OptionError
from sitewell.page import timestamp
from sitewell.service.crawls import lifecycle
from sitewell.service.crawls.requests import checked_urls
from sitewell.service.errors import NotFoundError
from sitewell.service.forms import AnyCase, Form, Name
from sitewell.service.knowledge_bases import documents, exclusions
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.service.sources import progress, settings, updates
from sitewell.service.sources.health import health_of
from sitewell.service.sources.settings import Settings, Sites
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import Source, SourceKind
from sitewell.store.server.records import Job, KnowledgeBaseRow, Schedule, SourcePage, new_id

_CALENDAR_REPEATS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_IN_EVERY_MONTH = 28
_RELEASED_AT_ONCE = 500

Repeat = AnyCase[Literal["never", "hourly", "daily", "weekly", "monthly"]]


class ChosenPage(Form):
    url: str
    parent: str | None = None
    restore: bool = Field(default=False, description="Adds a deleted page again although it has a parent.")


def _page_or_url(value: object) -> object:
    return {"url": value} if isinstance(value, str) else value


class Links(Form):
    pages: Annotated[
        list[Annotated[ChosenPage, BeforeValidator(_page_or_url)]], Field(min_length=1, max_length=limits.SOURCE_PAGES)
    ]


class NewSource(Links):
    name: Name
    settings: Settings = {}
    sites: Sites = None
    repeat: Repeat = "never"


class SourceChanges(Form):
    name: Name | None = None
    settings: Settings | None = None
    sites: Sites = None
    repeat: Repeat | None = None


class _CheckedPage(NamedTuple):
    key: str
    url: str
    parent: str | None
    is_named: bool  # By the user, rather than found by discovery.


class Added(NamedTuple):
    job: Job | None
    pages: int
    left_out: list[str]  # The pages that the user deleted earlier.


def find(service: Service, base_row: KnowledgeBaseRow, source_id: str, kind: str = SourceKind.WEBSITE) -> Source:
    if source := service.store.sources.one(id=source_id, knowledge_base_id=base_row.knowledge_base_id, kind=kind):
        return source
    raise NotFoundError("source" if kind == SourceKind.WEBSITE else kind)


def create(service: Service, base_row: KnowledgeBaseRow, form: NewSource) -> Source:
    options = settings.changed(settings.website_defaults(), form.settings, SourceKind.WEBSITE)
    # A link to another site that was added back stands under its parent, and gets no secrets.
    typed = [page.url for page in form.pages if not page.parent] or [form.pages[0].parent or ""]
    options = settings.with_sites(options, checked_urls(typed, "pages", service.guard))
    source = Source(
        id=new_id(),
        knowledge_base_id=base_row.knowledge_base_id,
        kind=SourceKind.WEBSITE,
        name=form.name,
        start_urls=[],
        options={},
        created_at=service.clock(),
        link_detection=settings.link_detection(None, form.settings),
    )
    source = settings.with_options(service, source, settings.with_chosen_sites(service, options, form.sites))
    pages = _checked(service, form.pages)
    with schedules.changing(service):
        service.store.sources.put([source])
        _add(service, base_row, source.id, pages)
        _repeat(service, base_row, source, form.repeat)
        return source


def change(
    service: Service, caller: Caller, base_row: KnowledgeBaseRow, source_id: str, changes: SourceChanges
) -> Source:
    with schedules.changing(service), service.store.base(base_row.knowledge_base_id).transaction():
        source, given = find(service, base_row, source_id), changes.settings or {}
        old = settings.options_of(service, source)
        options = settings.with_chosen_sites(service, settings.changed(old, given, source.kind), changes.sites)
        settings.check_sites(caller, old, options, given)
        source = settings.with_options(service, source, options)
        source = source._replace(
            name=changes.name or source.name, link_detection=settings.link_detection(source, given)
        )
        service.store.sources.put([source])
        if changes.repeat:
            _repeat(service, base_row, source, changes.repeat)
        return source


def add_links(service: Service, base_row: KnowledgeBaseRow, source_id: str, chosen: Sequence[ChosenPage]) -> Added:
    """Fetches the pages that are new to the source. Their sites get no secrets by that."""
    return _add(service, base_row, source_id, _checked(service, chosen))


def _checked(service: Service, chosen: Sequence[ChosenPage]) -> list[_CheckedPage]:
    """Outside any transaction, as many pages take seconds."""
    addresses = checked_urls((page.url for page in chosen), "pages", service.guard)
    typed_parents = list(dict.fromkeys(page.parent for page in chosen if page.parent))
    parents = dict(zip(typed_parents, checked_urls(typed_parents, "pages.parent", service.guard), strict=True))
    if any(urls.split(url).userinfo for url in addresses):
        raise OptionError("pages", "a URL holds a user name; give an Authorization header in settings.headers instead")
    return [
        _CheckedPage(
            key=urls.page_key(url),
            url=urls.page_address(url),
            parent=page.parent and urls.page_address(parents[page.parent]),
            is_named=page.restore or not page.parent,
        )
        for page, url in zip(chosen, addresses, strict=True)
    ]


def _add(service: Service, base_row: KnowledgeBaseRow, source_id: str, pages: Sequence[_CheckedPage]) -> Added:
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        source = find(service, base_row, source_id)
        # Discovery finds a deleted page again and again, so only naming it brings it back.
        exclusions.lift(base, (page.key for page in pages if page.is_named))
        deleted = {each.key for each in base.exclusions.by("key", [page.key for page in pages])}
        held = {page.key: page for page in store.source_pages.where(source_id=source.id)}
        first = max((page.position for page in held.values()), default=0) + 1
        new, left_out = dict[str, SourcePage](), list[str]()
        for key, url, parent, _ in pages:
            if key in deleted:
                left_out.append(url)
            elif key not in held and key not in new:
                new[key] = SourcePage(source.id, key, first + len(new), url, parent)
        if len(held) + len(new) > limits.SOURCE_PAGES:
            raise OptionError("pages", f"a source holds at most {limits.SOURCE_PAGES:,} pages")
        job = (
            updates.fetch(service, base_row.tenant, source, list(new.values()), is_partial=bool(held)) if new else None
        )
        return Added(job, len(new), left_out)


def remove_page(service: Service, base_row: KnowledgeBaseRow, source: Source, url: str) -> None:
    """Its documents go too, the one that it was and the one that it leads to, unless something else holds them."""
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        page = store.source_pages.one(source_id=source.id, key=urls.page_key(urls.parse_start_url(url)))
        if page is None:
            raise NotFoundError("page")
        progress.drop_page(service, page)
        found = {*base.documents.by("key", [page.key]), *base.documents.by("id", [page.document_id or ""])}
        holdings = base.holdings.of(document.id for document in found)
        own = [document for document in sorted(found) if source.id in holdings.get(document.id, ())]
        deleted = documents.release(service, base_row, source.id, progress.unlisted(service, source.id, own))
        exclusions.add(base, deleted, [page.key] if len(deleted) == len(found) else [])


def delete(service: Service, base_row: KnowledgeBaseRow, source_id: str, kind: str = SourceKind.WEBSITE) -> None:
    """Its documents go too, but for those that another source holds. A batch at a time, and the source last."""
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    for job in updates.running(service, find(service, base_row, source_id, kind).id):
        lifecycle.conclude(service, job, error="its source was deleted")
    while True:
        with schedules.changing(service), base.transaction():
            source = find(service, base_row, source_id, kind)
            store.schedules.remove(source_id=source.id)
            for job in updates.running(service, source.id):  # One that began meanwhile.
                lifecycle.conclude(service, job, error="its source was deleted")
            held = list(islice(base.documents.held_by(source.id), _RELEASED_AT_ONCE))
            documents.release(service, base_row, source.id, held)
            if len(held) < _RELEASED_AT_ONCE:
                store.source_pages.remove(source_id=source.id)
                store.sources.remove(id=source.id)
                base.snapshots(source.id).remove()
                return
        base.database.give_way()


def shown(service: Service, source: Source) -> dict[str, Any]:
    options, schedule = settings.options_of(service, source), service.store.schedules.one(source_id=source.id)
    repeat = next(
        (word for word, unit in _CALENDAR_REPEATS.items() if schedule and schedule.config["repeat"] == unit), "never"
    )
    return {
        "id": source.id,
        "name": source.name,
        "sites": settings.sites_shown(options),
        **health_of(service, source).shown(),
        "settings": settings.shown(options, source.kind, source),
        "repeat": repeat,
        "next_run_at": schedule and schedule.next_run_at and timestamp(schedule.next_run_at),
        "runs": schedule.runs if schedule else [],
        "created_at": timestamp(source.created_at),
        "updated_at": source.updated_at and timestamp(source.updated_at),
    }


def _repeat(service: Service, base_row: KnowledgeBaseRow, source: Source, repeat: str) -> None:
    old, now = service.store.schedules.one(source_id=source.id), service.clock()
    if repeat == "never":
        service.store.schedules.remove(source_id=source.id)
    elif old is None or old.config["repeat"] != _CALENDAR_REPEATS[repeat]:
        start = datetime.fromtimestamp(now, UTC)
        day = start.date().replace(day=min(start.day, _IN_EVERY_MONTH)) if repeat == "monthly" else start.date()
        config = {"startDate": str(day), "time": f"{start:%H:%M}", "repeat": _CALENDAR_REPEATS[repeat]}
        fresh = Schedule(
            new_id(), base_row.tenant, base_row.knowledge_base_id, {}, "", True, now, [], source.id, source.kind
        )
        schedules.register(service, (old or fresh)._replace(config=config))
