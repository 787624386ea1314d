"""A knowledge base's webhook and connectors: how they are doing, and a test."""

import asyncio

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool

from sitewell.api.access import TheBaseRow, TheCaller, TheService, reads, writes
from sitewell.api.lists import Listing
from sitewell.deliver.probe import probe
from sitewell.service.knowledge_bases import destinations
from sitewell.service.knowledge_bases.destinations import DestinationTest

router = APIRouter(prefix="/knowledge_base/{slug}/destinations", tags=["Knowledge bases"])


@router.get("")
@reads
def list_destinations(service: TheService, caller: TheCaller, base_row: TheBaseRow) -> Listing:
    """Each with whether deliveries to it are failing, and why."""
    return Listing(items=destinations.shown(service, caller, base_row), next=None)


@router.post("/test")
@writes
async def test_destinations(
    service: TheService, caller: TheCaller, base_row: TheBaseRow, form: DestinationTest | None = None
) -> Listing:
    """Tries each once, and says in a sentence what happened. It saves nothing."""
    routes = await run_in_threadpool(destinations.to_test, service, caller, base_row, form or DestinationTest())
    outcomes = await asyncio.gather(*(probe(route, service.guard) for route in routes))
    items = [
        destinations.named(caller, route.destination.kind, route.destination.target) | outcome._asdict()
        for route, outcome in zip(routes, outcomes, strict=True)
    ]
    return Listing(items=items, next=None)
