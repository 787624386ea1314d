"""Health, metrics, and a line in the log for each request."""

import logging
import time
from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitewell.api.access import TheCaller, TheService, reads
from sitewell.api.lists import Json
from sitewell.service.knowledge_bases.freshness import freshness_of
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import Status
from sitewell.store.server.store import Store
from sitewell.version import VERSION

_SECONDS = Histogram(
    "sitewell_http_request_seconds", "Until a reply's headers are sent.", ("method", "route", "status")
)
_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE")
_FRESHNESS = {
    "last_success_at": ("last_success_timestamp_seconds", "When a run last completed, or 0."),
    "stale_pages": ("stale_pages", "Documents whose latest try failed."),
    "failed_pages": ("failed_pages", "URLs that failed in the latest run of each import and source."),
    "failed_runs": ("failed_runs", "In the last 24 hours."),
    "skipped_runs": ("skipped_runs", "Scheduled runs that did not start, in the last 24 hours."),
}

log = logging.getLogger(__name__)
router = APIRouter(tags=["Operations"])


@router.get("/health")
async def health(service: TheService) -> Json:
    """It needs no key, and asks no database. A full disk gives 200 too, as this process can still answer searches."""
    return {"status": "disk_full" if service.reserve.is_disk_full() else "ok", "version": VERSION}


@router.get("/metrics", response_class=Response)
@reads
def metrics(service: TheService, caller: TheCaller) -> Response:
    """For Prometheus: this process, and the caller's own crawls, deliveries and knowledge bases."""
    text = generate_latest(_KnowledgeBases(service, caller))
    if caller.slugs is None:
        text += generate_latest(REGISTRY) + generate_latest(_Stored(service.store, caller.tenant))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


class _KnowledgeBases(Collector):
    def __init__(self, service: Service, caller: Caller) -> None:
        self._service, self._caller = service, caller

    def collect(self) -> Iterator[Metric]:
        store, now = self._service.store, self._service.clock()
        base_rows = store.catalogue.where(**self._caller.visible(store))
        found = {each.slug: freshness_of(store, each.knowledge_base_id, now) for each in base_rows}
        for field, (name, meaning) in _FRESHNESS.items():
            gauge = GaugeMetricFamily(f"sitewell_knowledge_base_{name}", meaning, labels=["knowledge_base"])
            for slug, freshness in found.items():
                gauge.add_metric([slug], getattr(freshness, field))
            yield gauge


class _Stored(Collector):
    def __init__(self, store: Store, tenant: str) -> None:
        self._store, self._tenant = store, tenant

    def collect(self) -> Iterator[Metric]:
        store, counts = self._store, self._store.jobs.by_status(self._tenant)
        crawls = GaugeMetricFamily(
            "sitewell_crawls", "Crawls on record. Queued ones count as running.", labels=["status"]
        )
        for status in Status:
            crawls.add_metric([status], counts.get(status, 0))
        deliveries = GaugeMetricFamily("sitewell_deliveries", "Deliveries that have failed so far.", labels=["state"])
        for state, count in zip(("retrying", "parked"), store.retries.tally_of_tenant(self._tenant), strict=True):
            deliveries.add_metric([state], count)
        yield from (crawls, deliveries)
        yield GaugeMetricFamily(
            "sitewell_pages", "Pages kept by the crawls on record.", store.jobs.pages_kept(self._tenant)
        )
        yield GaugeMetricFamily("sitewell_workers", "Processes that share the work.", max(store.workers.count(), 1))
        yield GaugeMetricFamily(
            "sitewell_tasks_waiting", "Tasks that wait for a free slot.", store.tasks.count_waiting()
        )


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                seconds, route = time.perf_counter() - started, getattr(scope.get("route"), "path", "")
                method = scope["method"] if scope["method"] in _METHODS else "other"
                _SECONDS.labels(method, route, message["status"]).observe(seconds)
                if route != "/health":
                    # Without the query, which may hold what someone searched for.
                    facts = {
                        "method": method,
                        "path": scope["path"],
                        "status": message["status"],
                        "ms": round(seconds * 1000),
                    }
                    state = scope.get("state", {})
                    facts |= {"tenant": state.get("tenant"), "key_id": state.get("key_id")}
                    log.info("request", extra=facts | ({"tool": state["tool"]} if "tool" in state else {}))
            await send(message)

        await self._app(scope, receive, noting)
