"""Finds the job that a request has started already, so that posting it again starts no second one."""

import hmac

from sitewell import limits
from sitewell.page import digest
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import Status
from sitewell.store.server.records import Job, Stage


def request_digest(caller: Caller, *parts: str) -> str:
    """Keyed, as a request can hold a password."""
    return hmac.new(caller.api_key.encode(), digest(*parts).encode(), "sha256").hexdigest()


def with_key(service: Service, tenant: str, idempotency_key: str) -> Job | None:
    """Within the transaction that would submit the job."""
    service.store.database.lock(f"requests {tenant}")
    found = service.store.jobs.where(tenant=tenant, idempotency_key=idempotency_key)
    return next((job for job in found if job.stage != Stage.EXPIRED), None)


def take_over(service: Service, tenant: str, request: str, *, may_share: bool = False) -> Job | None:
    """The job of this same request, if its reply broke off. Within the transaction that would submit another.

    With `may_share` a reply that still seems to be going out counts too, as a lost connection can go unnoticed.
    """
    store = service.store
    store.database.lock(f"requests {tenant}")
    for job in reversed(store.jobs.where(tenant=tenant, request_digest=request)):
        is_being_answered = job.replying_in == service.process_name
        if (may_share or not is_being_answered) and _is_still_of_use(service, job):
            return store.jobs.change(job, replying_in=service.process_name, left_at=None)
    return None


def note_answered(service: Service, job: Job) -> None:
    """From now on the same request means a new job."""
    if job.request_digest:
        service.store.jobs.change(job, request_digest=None, replying_in=None)


def note_left(service: Service, job: Job) -> None:
    if job.request_digest and service.store.jobs.count(id=job.id, replying_in=service.process_name):
        service.store.jobs.change(job, replying_in=None, left_at=service.clock())


def _is_still_of_use(service: Service, job: Job) -> bool:
    """A killed server notes no time, and then the job's end stands in for it."""
    since = job.left_at or job.ended_at or service.clock()
    if job.stage == Stage.EXPIRED or since < service.clock() - limits.REPOST_SECONDS:
        return False
    crawl = service.store.base(job.knowledge_base_id).crawl(job.crawl_id)
    return crawl is not None and crawl.status != Status.CANCELLED
