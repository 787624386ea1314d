"""Which of a job's events a destination is told of. The job's dialect finds the words."""

from collections.abc import Sequence

from sitewell.deliver.destinations import Subscription
from sitewell.deliver.dialects import dialect_of
from sitewell.deliver.routes import Route
from sitewell.deliver.sending import Message
from sitewell.service.crawls.results import page_results, run_result
from sitewell.service.service import Service
from sitewell.store.records import Event, EventKind
from sitewell.store.server.records import Job, JobKind

START = Event("start", 0, seq=0)


def wants_status(job: Job, subscription: Subscription, event: Event) -> bool:
    if event.kind not in (START.kind, EventKind.END) or JobKind(job.kind).is_edit:
        return False
    return subscription.wants_runs or (subscription.wants_failed_runs and event.error is not None)


def messages_of(service: Service, job: Job, route: Route, events: Sequence[Event]) -> list[Message]:
    told = [each for each in events if route.subscription.wants_pages and _is_news(job, each)]
    pages = page_results(service, job, told, with_changes=not job.owns_its_base)
    runs = [run_result(service, job, each) for each in events if wants_status(job, route.subscription, each)]
    return dialect_of(job.shape).messages(job.id, route, [*pages, *runs])


def _is_news(job: Job, event: Event) -> bool:
    """A crawl's pages and failures; of a knowledge base, only the changes."""
    return event.kind in (EventKind.PAGE, EventKind.FAILURE) if job.owns_its_base else event.change is not None
