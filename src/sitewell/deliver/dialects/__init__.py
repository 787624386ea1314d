"""Results in each protocol's words. They are not in `api`, as a worker words webhooks without it."""

from collections.abc import Mapping
from typing import Any, Protocol

from sitewell.deliver.dialects import firecrawl, spider
from sitewell.deliver.results import Results
from sitewell.deliver.routes import Route
from sitewell.deliver.sending import Message


class Dialect(Protocol):
    def messages(self, job_id: str, route: Route, results: Results) -> list[Message]:
        """What the route's destination is told of these."""


def dialect_of(shape: Mapping[str, Any]) -> Dialect:
    """From a job's `shape`, which only the dialect that stored it can read."""
    return firecrawl.Shape.of(shape) if shape.get("dialect") == firecrawl.NAME else spider.Shape.of(shape)
