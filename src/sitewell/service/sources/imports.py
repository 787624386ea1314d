"""An import: a crawl from a few start URLs into a knowledge base."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sitewell import urls
from sitewell.deliver.destinations import Connectors, Subscription, Webhook
from sitewell.deliver.routes import Route, routes_of
from sitewell.options import RunOptions
from sitewell.service.crawls.requests import CrawlRequest, checked_urls, submit
from sitewell.service.forms import AnyCase, CamelForm
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import Job, JobKind


class Payload(CamelForm):
    urls: Annotated[list[str], Field(min_length=1, max_length=5)]
    use_sitemap: bool = False
    document_parser: bool = False
    extract_images: bool = False
    respect_robots_txt: bool = True
    timeout: Annotated[int, Field(ge=1, le=600)] = 30
    max_retry: Annotated[int, Field(ge=0, le=10)] = 3
    max_depth: Annotated[int, Field(ge=0, le=10)] | None = 3
    max_pages: Annotated[int, Field(ge=1, le=1000)] | None = 10
    delay: AnyCase[Annotated[float, Field(ge=0, le=300)] | Literal["auto"]] = "auto"
    prune: bool = False
    webhook: Webhook | None = None
    data_connectors: Connectors | None = None

    def shown(self) -> dict[str, Any]:
        destinations = {"webhook": self.webhook, "dataConnectors": self.data_connectors}
        shown = {name: each and each.shown() for name, each in destinations.items()}
        return self.model_dump() | shown | {"urls": list(map(urls.page_address, self.urls))}

    def routes(self, api_key: str) -> list[Route]:
        return change_routes(self.webhook, self.data_connectors, api_key)


def change_routes(webhook: Webhook | None, connectors: Connectors | None, api_key: str) -> list[Route]:
    return routes_of(webhook, connectors, api_key, unasked=Subscription(on_find=True))


def checked(service: Service, payload: Payload, field: str = "urls") -> Payload:
    start_urls = checked_urls(payload.urls, field, service.guard)
    for route in payload.routes(""):
        route.check(service.guard)
    return payload.model_copy(update={"urls": list(dict.fromkeys(start_urls))})


def start(
    service: Service, caller: Caller, base: KnowledgeBase, payload: Payload, schedule_id: str | None = None
) -> Job:
    payload = checked(service, payload)
    options = RunOptions(
        depth=payload.max_depth,
        max_pages=payload.max_pages,
        sitemap=payload.use_sitemap,
        documents=payload.document_parser,
        image_links=payload.extract_images,
        ignore_robots=not payload.respect_robots_txt,
        timeout=payload.timeout,
        retries=payload.max_retry,
        delay=payload.delay,
        prune=payload.prune,
        shares_base=True,
    )
    request, routes = CrawlRequest(payload.urls, options.given_for(payload.urls)), payload.routes(caller.api_key)
    with base.transaction():
        job = submit(service, caller.tenant, JobKind.IMPORT, request, base=base, routes=routes, schedule_id=schedule_id)
        # To name a deleted page is to add it again. A schedule only refreshes.
        if schedule_id is None:
            keys = {urls.page_key(url) for url in payload.urls}
            base.exclusions.remove_by("key", keys | {alias.target_key for alias in base.aliases.by("key", keys)})
    return job
