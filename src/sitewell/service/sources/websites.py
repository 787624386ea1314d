"""Sources: websites in a knowledge base, each with its chosen pages."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from sitewell import limits, urls
from sitewell.errors import OptionError
from sitewell.page import timestamp
from sitewell.service.crawls import lifecycle
from sitewell.service.crawls.requests import checked_urls
from sitewell.service.errors import NotFoundError
from sitewell.service.forms import AnyCase, Form, Name
from sitewell.service.knowledge_bases import documents
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.service.sources import updates
from sitewell.service.sources.settings import settings_of
from sitewell.store.server.records import Job, KnowledgeBaseRow, PageStatus, Schedule, Source, SourcePage, new_id

_CALENDAR_REPEATS = {"daily": "day", "weekly": "week", "monthly": "month"}
_IN_EVERY_MONTH = 28

Repeat = AnyCase[Literal["never", "daily", "weekly", "monthly"]]
SettingsGiven = Annotated[dict[str, Any], Field(description="Any of the fields that `GET .../sources/defaults` shows.")]


class ChosenPage(Form):
    url: str
    parent: str | None = None


def _page_or_url(value: object) -> object:
    return {"url": value} if isinstance(value, str) else value


class Links(Form):
    pages: Annotated[
        list[Annotated[ChosenPage, BeforeValidator(_page_or_url)]], Field(min_length=1, max_length=limits.SOURCE_PAGES)
    ]


class NewSource(Links):
    name: Name
    settings: SettingsGiven = {}
    repeat: Repeat = "never"


class SourceChanges(Form):
    name: Name | None = None
    settings: SettingsGiven | None = None
    repeat: Repeat | None = None


def find(service: Service, base_row: KnowledgeBaseRow, source_id: str) -> Source:
    if source := service.store.sources.one(id=source_id, knowledge_base_id=base_row.knowledge_base_id):
        return source
    raise NotFoundError("source")


def create(service: Service, base_row: KnowledgeBaseRow, form: NewSource) -> Source:
    sealed = service.vault.seal(settings_of(service, None, form.settings).model_dump())
    source = Source(new_id(), base_row.knowledge_base_id, form.name, sealed, [], service.clock())
    with schedules.changing(service):
        service.store.sources.put([source])
        add_links(service, base_row, source.id, form.pages)
        _repeat(service, base_row, source, form.repeat)
        return find(service, base_row, source.id)


def change(service: Service, base_row: KnowledgeBaseRow, source_id: str, changes: SourceChanges) -> Source:
    with schedules.changing(service):
        source = find(service, base_row, source_id)
        sealed = service.vault.seal(settings_of(service, source, changes.settings).model_dump())
        if changes.repeat:
            _repeat(service, base_row, source, changes.repeat)
        return service.store.sources.change(source, name=changes.name or source.name, sealed=sealed)


def add_links(
    service: Service, base_row: KnowledgeBaseRow, source_id: str, chosen: Sequence[ChosenPage]
) -> tuple[Job | None, int]:
    """Fetches the pages that are new to the source. Also says how many those are."""
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    addresses = checked_urls((page.url for page in chosen), "pages", service.guard)
    parents = [page.parent and checked_urls([page.parent], "pages.parent", service.guard)[0] for page in chosen]
    if any(urls.split(url).userinfo for url in addresses):
        raise OptionError("pages", "a URL holds a user name; give an Authorization header in settings.headers instead")
    with base.transaction():
        source = find(service, base_row, source_id)
        held = {page.key: page for page in store.source_pages.where(source_id=source.id)}
        first, new = max((page.position for page in held.values()), default=0) + 1, dict[str, SourcePage]()
        for url, parent in zip(map(urls.page_address, addresses), parents, strict=True):
            if (key := urls.page_key(url)) not in held:
                new.setdefault(
                    key, SourcePage(source.id, key, first + len(new), url, parent and urls.page_address(parent))
                )
        if len(held) + len(new) > limits.SOURCE_PAGES:
            raise OptionError("pages", f"a source holds at most {limits.SOURCE_PAGES:,} pages")
        if not new:
            return None, 0
        # A link to another site that was added back stands under its parent, and gets no credentials.
        homes = {f"{urls.split(page.url).origin}/" for page in new.values() if not page.parent}
        homes = homes or (set() if source.homes else {next(iter(new.values())).parent or ""})
        source = store.sources.change(source, homes=sorted({*source.homes, *homes}))
        base.exclusions.remove_by("key", [*new, *(alias.target_key for alias in base.aliases.by("key", new))])
        return updates.fetch(service, base_row.tenant, source, list(new.values())), len(new)


def remove_page(service: Service, base_row: KnowledgeBaseRow, source: Source, url: str) -> None:
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with base.transaction():
        page = store.source_pages.one(source_id=source.id, key=urls.page_key(urls.parse_start_url(url)))
        if page is None:
            raise NotFoundError("page")
        store.source_pages.drop(source.id, [page.key])
        documents.delete(service, base_row, base.documents.by("id", [page.document_id or ""]), [page.key])


def delete(service: Service, base_row: KnowledgeBaseRow, source_id: str) -> None:
    """Its documents go too, but for those that another source shows."""
    store, base = service.store, service.store.base(base_row.knowledge_base_id)
    with schedules.changing(service), base.transaction():
        source = find(service, base_row, source_id)
        for job in updates.running(service, source.id):
            lifecycle.conclude(service, job, error="its source was deleted")
        store.schedules.remove(source_id=source.id)
        store.source_pages.remove(source_id=source.id)
        store.sources.remove(id=source.id)
        own = list(base.documents.of_source(source.id))
        heirs = {page.document_id: page.source_id for page in store.source_pages.showing([each.id for each in own])}
        base.documents.put(each._replace(source_id=heirs[each.id]) for each in own if each.id in heirs)
        documents.drop(service, base_row, [each for each in own if each.id not in heirs])


def shown(service: Service, source: Source) -> dict[str, Any]:
    store = service.store
    schedule, tally = store.schedules.one(source_id=source.id), store.source_pages.tally(source.id)
    latest = store.jobs.page(
        "id", None, 1, backwards=True, knowledge_base_id=source.knowledge_base_id, source_id=source.id
    )
    repeat = next(
        (word for word, unit in _CALENDAR_REPEATS.items() if schedule and schedule.config["repeat"] == unit), "never"
    )
    crawl = store.base(source.knowledge_base_id).crawl(latest[0].crawl_id) if latest else None
    return {
        "id": source.id,
        "name": source.name,
        "sites": source.homes,
        "status": "updating" if updates.running(service, source.id) else "failed" if crawl and crawl.error else "ready",
        "error": crawl and crawl.error,
        "counts": {status.value: tally[status] for status in PageStatus} | {"total": tally.total()},
        "crawl_id": latest[0].id if latest else None,
        "settings": settings_of(service, source).shown(),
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
        fresh = Schedule(new_id(), base_row.tenant, base_row.knowledge_base_id, {}, "", True, now, [], source.id)
        schedules.register(service, (old or fresh)._replace(config=config))
