"""Whether a knowledge base's webhook and connectors work."""

from collections import defaultdict
from typing import Any

from sitewell.deliver.destinations import Webhook, snake_keys
from sitewell.deliver.routes import Route
from sitewell.errors import UsageError
from sitewell.page import timestamp
from sitewell.service.errors import ConflictError
from sitewell.service.forms import Form, merged, read
from sitewell.service.knowledge_bases import vector_stores
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.service.sources.imports import KnowledgeBaseFeed
from sitewell.service.tenants import keys
from sitewell.service.tenants.keys import Caller
from sitewell.store.server.jobs import Backlog
from sitewell.store.server.records import KnowledgeBaseRow


class DestinationTest(Form):
    """What to test, as an edit would give it. Nothing stands for all that is saved."""

    webhook: dict[str, Any] | None = None
    data_connectors: dict[str, Any] | None = None


def to_test(service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: DestinationTest) -> list[Route]:
    stored = service.vault.open(base_row.sealed)
    saved = list(map(Route.load, stored["routes"]))
    routes = saved + KnowledgeBaseFeed.model_validate(stored["feed"]).vector_routes()
    if given := snake_keys(form.model_dump(exclude_none=True)):
        edited = merged(stored["feed"], given)
        fields = {name: edited[name] for name in given}
        if "data_connectors" in given:
            fields["data_connectors"] = {name: edited["data_connectors"][name] for name in given["data_connectors"]}
        feed = read(KnowledgeBaseFeed, "", fields)
        feed.check(service)
        # A saved webhook is signed with the key that saved it, while that is valid.
        by_destination = {each.destination: each for each in saved if not why_stopped(service, each)}
        routes = [
            by_destination.get(each.destination, each) for each in feed.routes(caller.api_key) + feed.vector_routes()
        ]
    for route in routes:
        if stopped := why_stopped(service, route):
            raise ConflictError(f"{route.destination.kind}: {stopped}")
    if not routes:
        raise UsageError("there is nothing to test: save a webhook or a connector, or give one in the body")
    return routes


def why_stopped(service: Service, route: Route) -> str | None:
    return keys.why_stopped(service.store, route.api_key, service.clock())


def named(caller: Caller, kind: str, target: str) -> dict[str, Any]:
    return {"kind": kind, "target": caller.masked(target) if kind == Webhook.kind else target}


def shown(service: Service, caller: Caller, base_row: KnowledgeBaseRow) -> list[dict[str, Any]]:
    """Its own and its schedules', and any other that one of its crawls is failing to reach."""
    own = list(map(Route.load, service.vault.open(base_row.sealed)["routes"]))
    own_names = {(each.destination.kind, each.destination.target) for each in own}
    routes = own + schedules.routes_in(service, base_row.knowledge_base_id)
    backlogs: dict[tuple[str, str], list[Backlog]] = defaultdict(list)
    backlogs.update({(each.destination.kind, each.destination.target): [] for each in routes})
    for backlog in service.store.retries.backlogs(knowledge_base_id=base_row.knowledge_base_id):
        backlogs[backlog.kind, backlog.target].append(backlog)
    base = service.store.base(base_row.knowledge_base_id)
    stops = {(each.destination.kind, each.destination.target): why_stopped(service, each) for each in reversed(routes)}
    fed = [
        named(caller, *name) | {"own": name in own_names} | _health(service, found) | _failing(stops.get(name))
        for name, found in backlogs.items()
    ]
    return fed + [
        named(caller, kind, store.target)
        | {"own": True, "knowledge_base_id": base_row.global_id}
        | _health(service, [])
        | vector_stores.health(service, base, kind)
        | _failing(vector_stores.why_stopped(service, base_row, kind))
        for kind, store in vector_stores.stores_of(service, base_row).items()
    ]


def _failing(error: str | None) -> dict[str, Any]:
    """So that it shows before anything is owed."""
    return {"status": "failing", "error": error} if error else {}


def _health(service: Service, backlogs: list[Backlog]) -> dict[str, Any]:
    latest = service.store.retries.one(outlet_id=backlogs[-1].outlet_id) if backlogs else None
    return {
        "status": "failing" if backlogs else "ok",
        "error": latest and latest.error,
        "failing_since": timestamp(min(each.first_failed_at for each in backlogs)) if backlogs else None,
        "retrying": sum(each.retrying for each in backlogs),
        "parked": sum(each.parked for each in backlogs),
        "crawl_ids": [each.job_id for each in backlogs],
    }
