"""Imports: sources that follow links from a few start URLs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from sitewell import urls
from sitewell.deliver.connectors.providers import Connectors, KnowledgeBaseConnectors
from sitewell.deliver.destinations import Subscription, Webhook, snake_keys
from sitewell.deliver.routes import Route, routes_of
from sitewell.errors import OptionError
from sitewell.options import RunOptions
from sitewell.page import timestamp
from sitewell.service.crawls.requests import CrawlRequest, checked_urls, submit
from sitewell.service.errors import ConflictError
from sitewell.service.forms import AnyCase, CamelForm, Form, read
from sitewell.service.knowledge_bases import exclusions
from sitewell.service.service import Service
from sitewell.service.sources import settings, updates
from sitewell.service.sources.health import health_of
from sitewell.service.sources.settings import Patterns, Settings, Sites
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Source, SourceKind
from sitewell.store.server.records import Job, JobKind, new_id


class Renames(NamedTuple):
    """The option that a field of the payload stands for."""

    option: str
    is_opposite: bool = False


class Feed(Form):
    """Where changes go."""

    webhook: Webhook | None = None
    data_connectors: Connectors | None = None

    def routes(self, api_key: str, others: Mapping[str, str] | None = None) -> list[Route]:
        """`others` has, by kind, the keys of the destinations that another key set up."""
        unasked = Subscription(on_find=True, on_error=True)
        routes = routes_of(self.webhook, self.data_connectors, api_key, unasked=unasked)
        return [replace(each, api_key=(others or {}).get(each.destination.kind, api_key)) for each in routes]

    def webhook_shown(self, caller: Caller) -> dict[str, Any] | None:
        shown = self.webhook.shown() if self.webhook else None
        return shown and shown | {"url": caller.masked(shown["url"])}

    def check(self, service: Service) -> None:
        for route in self.routes(""):
            route.check(service.guard)


def kinds_named(edit: Mapping[str, Any]) -> set[str]:
    """An edit answers only for the destinations that it names, or it could revive one of a revoked key unawares."""
    fields: dict[str, Any] = snake_keys(dict(edit))
    return set(fields.get("data_connectors") or ()) | ({Webhook.kind} & fields.keys())


class KnowledgeBaseFeed(Feed):
    data_connectors: KnowledgeBaseConnectors | None = None

    def vector_routes(self) -> list[Route]:
        """For checks and tests. No crawl gets them."""
        stores = self.data_connectors.vector_stores() if self.data_connectors else ()
        return [Route(store, Subscription(), "") for store in stores]

    def check(self, service: Service) -> None:
        for route in self.routes("") + self.vector_routes():
            route.check(service.guard)


class Payload(CamelForm):
    """The API's words for an import. Any other option goes in `settings`."""

    urls: Annotated[list[str], Field(min_length=1, max_length=5)]
    use_sitemap: Annotated[bool, Renames("sitemap")] = False
    document_parser: Annotated[bool, Renames("documents")] = False
    extract_images: Annotated[bool, Renames("image_links")] = False
    respect_robots_txt: Annotated[bool, Renames("ignore_robots", is_opposite=True)] = True
    timeout: Annotated[int, Field(ge=1, le=600), Renames("timeout")] = 30
    max_retry: Annotated[int, Field(ge=0, le=10), Renames("retries")] = 3
    max_depth: Annotated[Annotated[int, Field(ge=0, le=10)] | None, Renames("depth")] = 3
    max_pages: Annotated[Annotated[int, Field(ge=1, le=1000)] | None, Renames("max_pages")] = 10
    delay: Annotated[AnyCase[Annotated[float, Field(ge=0, le=300)] | Literal["auto"]], Renames("delay")] = "auto"
    prune: Annotated[bool, Renames("prune")] = False
    filter: Annotated[Patterns, Renames("filter")] = ()
    exclude: Annotated[Patterns, Renames("exclude")] = ()
    same_path: Annotated[bool, Renames("same_path")] = False
    accept_removals: Annotated[bool, Renames("accept_removals")] = False
    settings: Settings = {}
    sites: Sites = None
    webhook: Webhook | None = None
    data_connectors: Connectors | None = None

    @property
    def feed(self) -> Feed:
        return Feed(webhook=self.webhook, data_connectors=self.data_connectors)


_RENAMED = {
    name: each for name, field in Payload.model_fields.items() for each in field.metadata if isinstance(each, Renames)
}


def checked(service: Service, payload: Payload, field: str = "urls") -> Payload:
    start_urls = checked_urls(payload.urls, field, service.guard)
    payload.feed.check(service)
    return payload.model_copy(update={"urls": list(dict.fromkeys(start_urls))})


def find_or_make(service: Service, base: KnowledgeBase, typed_urls: list[str], *, unscheduled: bool = False) -> Source:
    """The same start URLs, in any order and spelling, find the same source. A new one is not stored yet."""
    keys = set(map(urls.page_key, typed_urls))
    for source in base.sources.where(kind=SourceKind.IMPORT):
        if set(map(urls.page_key, source.start_urls)) == keys and not (unscheduled and is_scheduled(service, source)):
            return source
    return Source(new_id(), base.id, SourceKind.IMPORT, "", [], {}, service.clock(), service.vault.seal({}))


def is_scheduled(service: Service, source: Source) -> bool:
    return service.store.schedules.count(source_id=source.id) > 0


def configured(
    service: Service, caller: Caller, source: Source, payload: Payload, *, is_edit: bool = False, within: str = ""
) -> Source:
    """The source as the payload describes it. A setting that it leaves out stays; in an edit, so does any field."""
    old = settings.options_of(service, source)
    named = {name: each for name, each in _RENAMED.items() if name in payload.model_fields_set or not is_edit}
    given: dict[str, Any] = {
        each.option: not getattr(payload, name) if each.is_opposite else getattr(payload, name)
        for name, each in named.items()
    }
    options = settings.changed(
        RunOptions(**old.dump() | given), payload.settings, SourceKind.IMPORT, f"{within}settings"
    )
    options = options.given_for(payload.urls)
    if payload.sites is not None and (payload.sites != settings.sites_shown(old) or not is_edit):
        options = settings.with_chosen_sites(service, options, payload.sites, f"{within}sites")
    else:
        options = settings.with_sites(options, _sites_after(source, old, payload))
        if any(parts.userinfo and parts.origin not in options.sites for parts in map(urls.split, payload.urls)):
            raise OptionError(
                f"{within}sites", "must name the site of a password, which then gets the other secrets too"
            )
    settings.check_sites(caller, old, options, payload.settings)
    source = source._replace(
        start_urls=list(dict.fromkeys(map(urls.page_address, payload.urls))),
        link_detection=settings.link_detection(source, payload.settings),
    )
    return settings.with_options(service, source, options)


def _sites_after(source: Source, old: RunOptions, payload: Payload) -> list[str]:
    """A site goes with its last start URL. A new one joins only if no secret from before would reach it."""
    if not old.secrets():
        return payload.urls
    before, now = ({urls.split(url).site for url in each} for each in (source.start_urls, payload.urls))
    sites = [each for each in old.sites if urls.split(each).site not in before - now]
    if settings.keeps_a_secret(old, payload.settings):
        return sites
    return sites + [url for url in payload.urls if urls.split(url).site not in before or urls.split(url).userinfo]


def start(service: Service, caller: Caller, base: KnowledgeBase, payload: Payload) -> Job:
    payload = checked(service, payload)
    with base.transaction():
        source = configured(service, caller, find_or_make(service, base, payload.urls), payload)
        if not is_scheduled(service, source):  # A schedule keeps its own options.
            base.sources.put([source])
        exclusions.lift(base, map(urls.page_key, payload.urls))  # To name a deleted page is to add it again.
        return run(service, caller.tenant, source, payload.feed.routes(caller.api_key))


def change(service: Service, caller: Caller, source: Source, changes: dict[str, Any]) -> Source:
    """Call it in the knowledge base's transaction. Any field that `changes` leaves out stays."""
    payload = checked(service, read(Payload, "", {"urls": source.start_urls} | changes))
    if payload.webhook or payload.data_connectors:
        raise OptionError("webhook", "an import keeps no destination; set it on its schedule or its knowledge base")
    source = configured(service, caller, source, payload, is_edit=True)
    service.store.sources.put([source])
    return source


def run_again(service: Service, tenant: str, source: Source, routes: Sequence[Route], *, accept_removals: bool) -> Job:
    """Removals are accepted for one run, so what an earlier run was allowed does not hold for this one."""
    with service.store.base(source.knowledge_base_id).transaction():
        if updates.running(service, source.id):
            raise ConflictError("this import is running already")
        this_run = source._replace(options=source.options | {"accept_removals": accept_removals})
        return run(service, tenant, this_run, routes)


def run(service: Service, tenant: str, source: Source, routes: Sequence[Route], schedule_id: str | None = None) -> Job:
    request = CrawlRequest(source.start_urls, settings.options_of(service, source), source)
    base = service.store.base(source.knowledge_base_id)
    return submit(service, tenant, JobKind.IMPORT, request, base=base, routes=routes, schedule_id=schedule_id)


def payload_shown(service: Service, source: Source) -> dict[str, Any]:
    options = settings.options_of(service, source)
    rest = settings.shown(options, SourceKind.IMPORT, source)
    named = {
        Payload.model_fields[name].alias or name: not rest.pop(each.option)
        if each.is_opposite
        else rest.pop(each.option)
        for name, each in _RENAMED.items()
    }
    return {"urls": source.start_urls, **named, "settings": rest, "sites": settings.sites_shown(options)}


def shown(service: Service, source: Source) -> dict[str, Any]:
    schedule = service.store.schedules.one(source_id=source.id)
    return {
        "id": source.id,
        "payload": payload_shown(service, source),
        **health_of(service, source).shown(),
        "schedule_id": schedule and schedule.id,
        "next_run_at": schedule and schedule.next_run_at and timestamp(schedule.next_run_at),
        "created_at": timestamp(source.created_at),
        "updated_at": source.updated_at and timestamp(source.updated_at),
    }
