"""How a job is accepted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from sitewell import limits, urls
from sitewell.deliver.routes import Route
from sitewell.errors import OptionError, UsageError
from sitewell.fetch.guard.addresses import Guard, RefusedError
from sitewell.options import RunOptions
from sitewell.service.errors import BusyError, NotFoundError
from sitewell.service.service import Service
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Source
from sitewell.store.server.records import DeliveryCursor, Job, JobKind, Stage, TaskKind, new_id

_BAD_URLS_NAMED = 50


@dataclass(frozen=True)
class CrawlRequest:
    """What to crawl, and how."""

    start_urls: Sequence[str]
    options: RunOptions
    source: Source | None = None  # None for a crawl whose pages join no knowledge base.
    known_keys: Sequence[str] = ()  # Of the pages that the client has already.


@dataclass(frozen=True)
class JobState:
    """What a job keeps encrypted until it ends."""

    options: RunOptions
    jar: list[list[Any]] = field(default_factory=list)  # The cookies that sites have set so far.
    known_keys: Sequence[str] = ()  # They can be very many, so a slice turns them into rows before it crawls.

    @classmethod
    def of(cls, service: Service, job: Job) -> Self:
        stored = service.vault.open(job.sealed)
        return cls(RunOptions.load(stored["options"]), stored["jar"], stored.get("known_keys", ()))

    def sealed(self, service: Service) -> str:
        return service.vault.seal({"options": self.options.dump(), "jar": self.jar, "known_keys": self.known_keys})


def checked_urls(typed: Iterable[str], field_name: str, guard: Guard) -> list[str]:
    """Names each bad one at once, so that the user can mend them all."""
    good, problems = [], []
    for text in typed:
        try:
            good.append(url := urls.parse_start_url(text))
            guard.check_plainly(url)
        except UsageError as error:
            problems.append(str(error))
        except RefusedError as error:
            problems.append(f"{urls.page_address(url)!r} {error}")
    if problems:
        more = f"; and {len(problems) - _BAD_URLS_NAMED} more" if len(problems) > _BAD_URLS_NAMED else ""
        raise OptionError(field_name, "; ".join(problems[:_BAD_URLS_NAMED]) + more)
    return good


def submit(
    service: Service,
    tenant: str,
    kind: JobKind,
    request: CrawlRequest,
    *,
    base: KnowledgeBase | None = None,
    shape: dict[str, Any] | None = None,
    routes: Sequence[Route] = (),
    **columns: Any,
) -> Job:
    """Once this commits, the job will end whatever happens. Without a knowledge base it gets one of its own."""
    store = service.store
    with base.transaction() if base else store.transaction():
        if not kind.is_edit and store.jobs.count(tenant=tenant, stage=Stage.OPEN) >= limits.UNFINISHED_CRAWLS:
            raise BusyError(f"there are already {limits.UNFINISHED_CRAWLS} unfinished crawls, which is the limit")
        if base:
            if (base_row := store.catalogue.one(knowledge_base_id=base.id)) is None:
                raise NotFoundError("knowledge base")
            routes = [*routes, *map(Route.load, service.vault.open(base_row.sealed)["routes"])]
        base = base or KnowledgeBase.new(store.database)
        addresses = list(dict.fromkeys(map(urls.page_address, request.start_urls)))
        crawl = base.add_crawl(addresses, request.options.without_secrets(), request.source)
        sealed = JobState(request.options, known_keys=request.known_keys).sealed(service)
        job = Job(
            new_id(),
            crawl.id,
            base.id,
            tenant,
            kind,
            shape or {},
            service.clock(),
            sealed,
            source_id=crawl.source_id or None,
            **columns,
        )
        store.jobs.put([job])
        for route in {route.destination: route for route in routes}.values():
            destination = route.destination
            store.delivery_cursors.put(
                [
                    DeliveryCursor(
                        new_id(), job.id, destination.kind, destination.target, service.vault.seal(route.dump())
                    )
                ]
            )
        is_one_page = len(addresses) == 1 and request.options.depth == 0
        enqueue = service.enqueue_urgent_task if is_one_page and job.read_at is not None else service.enqueue_task
        enqueue(TaskKind.SLICE, job.id, tenant=tenant)
    return job
