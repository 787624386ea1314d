"""A server's whole database."""

from collections.abc import Callable
from pathlib import Path

from sitewell.store import tables as core
from sitewell.store.database import Database
from sitewell.store.frontier import Frontier
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Source
from sitewell.store.rows import Rows
from sitewell.store.server import tables
from sitewell.store.server.cluster import Hosts, Workers
from sitewell.store.server.history import Baselines
from sitewell.store.server.jobs import Jobs, Retries
from sitewell.store.server.records import (
    ApiKey,
    CachedPage,
    Comparison,
    DeliveryCursor,
    Fact,
    Job,
    KnowledgeBaseRow,
    Session,
)
from sitewell.store.server.sources import Schedules, SourcePages
from sitewell.store.server.tasks import Tasks

SCHEMAS = (core.metadata, tables.metadata)


class Store:
    def __init__(
        self, place: Path | str, process_name: str = "sitewell", secret: Callable[[], str] | None = None
    ) -> None:
        """`secret` is asked for only if encrypted rows have to be migrated."""
        self.database = database = Database(place, SCHEMAS, process_name, secret)
        self.transaction = database.transaction
        self.facts = Rows(database, tables.facts, Fact)
        self.keys = Rows(database, tables.api_keys, ApiKey)
        self.sessions = Rows(database, tables.sessions, Session)
        self.catalogue = Rows(database, tables.catalogue, KnowledgeBaseRow)
        self.jobs = Jobs(database)
        self.delivery_cursors = Rows(database, tables.outlets, DeliveryCursor)
        self.cached_pages = Rows(database, tables.cached_pages, CachedPage)
        self.baselines = Baselines(database)
        self.comparisons = Rows(database, tables.comparisons, Comparison)
        self.retries = Retries(database)
        self.sources = Rows(database, core.sources, Source)
        self.source_pages = SourcePages(database)
        self.schedules = Schedules(database)
        self.tasks = Tasks(database)
        self.workers = Workers(database)
        self.hosts = Hosts(database)

    def frontier(self, job: Job) -> Frontier:
        return Frontier(self.database, job.crawl_id)

    def base(self, knowledge_base_id: int, fence: Callable[[], None] | None = None) -> KnowledgeBase:
        return KnowledgeBase(self.database, knowledge_base_id, fence)
