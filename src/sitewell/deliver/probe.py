"""One try at a destination, for someone who is setting it up."""

import asyncio
import secrets
from contextlib import closing
from typing import NamedTuple

from sitewell import limits
from sitewell.deliver.connectors.collection import check_fit, opened, required_embedder
from sitewell.deliver.connectors.vector_stores import VectorStore
from sitewell.deliver.destinations import Webhook
from sitewell.deliver.routes import Route
from sitewell.deliver.sending import DeliveryError, Message, Transports
from sitewell.errors import EmbeddingError
from sitewell.fetch.guard.addresses import Guard
from sitewell.fetch.guard.proxy import GuardProxy


class Outcome(NamedTuple):
    ok: bool
    message: str


async def probe(route: Route, guard: Guard) -> Outcome:
    with closing(GuardProxy(guard)) as proxy:
        transports = Transports.behind(guard, proxy)
        async with transports.session:
            try:
                return Outcome(ok=True, message=await _tried(route, transports))
            except (DeliveryError, EmbeddingError) as error:
                return Outcome(ok=False, message=f"The test failed: {str(error).rstrip('.: ')}.")


async def _tried(route: Route, transports: Transports) -> str:
    if isinstance(route.destination, VectorStore):
        return await _rehearsed(route.destination, transports)
    if not isinstance(route.destination, Webhook):
        return await route.connector(transports).test()
    name = f"test-{secrets.token_hex(8)}"  # Receivers drop an id that they have seen.
    body = {"crawl_id": name, "seq": 0, "url": "https://example.com/", "mode": "test"}
    await route.sender(transports).send(Message(name, 0, body))
    return "The receiver accepted a signed test message."


async def _rehearsed(store: VectorStore, transports: Transports) -> str:
    embedder = await asyncio.to_thread(required_embedder, limits.DELIVERY_SECONDS)
    async with opened(store, "", transports) as collection:
        found = await collection.dimensions()
        check_fit(collection, found, embedder.dimensions)
        await collection.rehearse(embedder.dimensions)
    doing = "can write to" if found else "connected, and will make"
    return f"Sitewell {doing} {collection.name}, with vectors of {embedder.dimensions} dimensions from {embedder.name}."
