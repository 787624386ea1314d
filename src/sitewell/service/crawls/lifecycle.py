"""How a job ends, and what is left of it afterwards."""

import logging
from functools import partial

from sitewell import limits
from sitewell.crawling import runs
from sitewell.search.words import index
from sitewell.service.crawls import history
from sitewell.service.disk import remove_abandoned_scratch
from sitewell.service.knowledge_bases import vector_stores
from sitewell.service.service import Service
from sitewell.service.sources import progress
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, Reason, State, Status
from sitewell.store.server.records import DeliveryCursor, Job, Stage, TaskKind

_COUNTED = (State.KEPT, State.FAILED, State.SKIPPED, Change.ADDED, Change.CHANGED, Change.GONE)
_CONTENTS_AT_ONCE = 20
_URLS_COUNTED_A_SECOND = 50_000

log = logging.getLogger(__name__)


def counts_of(base: KnowledgeBase, crawl: Crawl) -> dict[str, int]:
    tally = base.frontier(crawl).tally()
    return {str(name): tally[name] for name in _COUNTED} | {"pending": tally[State.OPEN]}


def counts_so_far(service: Service, job: Job, crawl: Crawl) -> dict[str, int]:
    """Counting reads the whole frontier, so polling a large crawl would take a core if it were counted each time."""
    now = service.clock()
    recent = {each: kept for each, kept in service.recent_counts.items() if kept[0] > now}
    if job.id in recent:
        return recent[job.id][1]
    counts = counts_of(service.store.base(job.knowledge_base_id), crawl)
    seen = sum(counts[name] for name in (State.KEPT, State.FAILED, State.SKIPPED, "pending"))
    if seconds := seen // _URLS_COUNTED_A_SECOND:
        service.recent_counts = recent | {job.id: (now + seconds, counts)}
    return counts


def announce(service: Service, job: Job) -> None:
    """Passes the job's new events on to all that follow them."""
    ask_for_deliveries(service, job)
    if not job.owns_its_base:
        service.enqueue_task(TaskKind.INDEX, str(job.knowledge_base_id), tenant=job.tenant)
        vector_stores.wake(service, job.knowledge_base_id)


def ask_for_deliveries(service: Service, job: Job) -> None:
    for delivery in service.store.delivery_cursors.where(job_id=job.id):
        service.enqueue_task(TaskKind.DELIVERY, delivery.id, tenant=job.tenant)


def conclude(service: Service, job: Job, unfinished_as: Status = Status.CANCELLED, error: str | None = None) -> None:
    """Ends the job, and its crawl if that is still running. A slice at work can commit no more after this."""
    store, base = service.store, service.store.base(job.knowledge_base_id)
    if (crawl := base.crawl(job.crawl_id)) is None:
        return
    # A frontier can be large. That of an ended crawl no longer changes, so it is counted before the transaction.
    counts = None if crawl.status == Status.RUNNING else counts_of(base, crawl)
    if crawl.status == Status.RUNNING:
        runs.shrink_frontier(base, crawl, Reason.STOPPED)
    with base.transaction():
        if store.jobs.one(id=job.id, stage=Stage.OPEN) is None or (crawl := base.crawl(job.crawl_id)) is None:
            return
        if crawl.status == Status.RUNNING:
            crawl.error = error
            runs.abandon(base, crawl, unfinished_as)
        store.tasks.remove(kind=TaskKind.SLICE, subject=job.id)
        store.jobs.change(
            job, stage=Stage.ENDED, ended_at=service.clock(), counts=counts or counts_of(base, crawl), sealed=None
        )
        if job.schedule_id:
            service.enqueue_task(TaskKind.TICK)  # Another schedule may be waiting for its slot.
        if job.source_id:
            progress.close(service, job, base, crawl)
        announce(service, job)
        facts = {"crawl_id": job.id, "tenant": job.tenant, "status": crawl.status, "kept": crawl.kept}
        log.info("crawl ended", extra=facts)
        store.database.after_commit(partial(service.notifier.notify, job.id))


def expire(service: Service, job: Job) -> None:
    """Its results go. Its counts stay, and its changes in the feed."""
    with service.store.base(job.knowledge_base_id).transaction():
        _drop_deliveries(service, job)
        service.store.jobs.change(job, stage=Stage.EXPIRED)
        service.enqueue_task(TaskKind.ERASURE, f"results {job.id}", tenant=job.tenant)


def stop(service: Service, job: Job) -> None:
    """Before it is erased. A slice at work can commit no more after this."""
    store = service.store
    with store.base(job.knowledge_base_id).transaction():
        store.tasks.remove(kind=TaskKind.SLICE, subject=job.id)
        store.jobs.change(job, stage=Stage.EXPIRED, ended_at=job.ended_at or service.clock(), sealed=None)


def erase(service: Service, job: Job) -> None:
    """Its row goes last, so that the sweep finds what a crash leaves."""
    store, base = service.store, service.store.base(job.knowledge_base_id)
    stop(service, job)
    _drop_deliveries(service, job)
    history.forget(service, job)
    if job.owns_its_base:
        base.erase()
    else:
        base.forget_crawl(job.crawl_id)
    store.jobs.remove(id=job.id)


def clear_away(service: Service, tenant: str, subject: str) -> None:
    """Deletes, in short transactions, what users can no longer reach: `results <job>` or `base <knowledge base>`."""
    store = service.store
    store.database.give_way()
    kind, name = subject.split()
    if kind == "base":
        _erase_base(service, tenant, store.base(int(name)))
    elif job := store.jobs.one(id=name):
        base = store.base(job.knowledge_base_id)
        history.forget(service, job)
        if job.owns_its_base:
            base.erase(keep_crawls=True)
        else:
            base.forget_results(job.crawl_id)
            drop_unused_contents(service, base)


def _erase_base(service: Service, tenant: str, base: KnowledgeBase) -> None:
    store = service.store
    history.erase_texts(service, tenant, (each.key for each in base.documents.all()))
    for job in store.jobs.where(knowledge_base_id=base.id):
        erase(service, job)
    for source in store.sources.where(knowledge_base_id=base.id):
        store.source_pages.remove(source_id=source.id)
    base.erase()
    index.forget(base)  # Last, as nothing builds it again once the knowledge base's own row is gone.
    service.enqueue_task(TaskKind.INDEX, str(base.id))  # It empties SQLite's log.


def drop_unused_contents(service: Service, base: KnowledgeBase) -> bool:
    """A running crawl stores content before anything points at it, so this gives way to one, and gives False."""

    def latest_job() -> list[str]:
        return [job.id for job in jobs.page("id", None, 1, backwards=True, knowledge_base_id=base.id)]

    jobs = service.store.jobs
    before = latest_job()
    if jobs.count(knowledge_base_id=base.id, stage=Stage.OPEN):
        return False
    for ids in parts(base.unused_contents(), _CONTENTS_AT_ONCE):
        with base.transaction():
            if latest_job() != before:
                return False
            base.contents.remove_by("id", ids)
        base.database.give_way()
    return True


def _drop_deliveries(service: Service, job: Job) -> None:
    for delivery in service.store.delivery_cursors.where(job_id=job.id):
        drop_delivery(service, delivery)


def drop_delivery(service: Service, delivery: DeliveryCursor) -> None:
    store = service.store
    store.tasks.remove(kind=TaskKind.DELIVERY, subject=delivery.id)
    store.retries.remove(outlet_id=delivery.id)
    store.delivery_cursors.remove(id=delivery.id)


_JOBS_AT_ONCE = 100
_PAUSE_SECONDS = 15


def sweep(service: Service) -> float:
    """Gives the time for the next sweep."""
    store, now = service.store, service.clock()
    # After a restart, readers get their full time to come back.
    if now - service.started_at >= limits.READER_AWAY_SECONDS:
        for job in store.jobs.unheard_since(now - limits.READER_AWAY_SECONDS):
            conclude(service, job, error="its last reader left")
    ended = store.jobs.delivered_and_ended_before(now - limits.RESULTS_KEPT_SECONDS, _JOBS_AT_ONCE)
    for job in ended:
        expire(service, job)
    expired = store.jobs.expired_and_ended_before(now - limits.CHANGES_KEPT_SECONDS, _JOBS_AT_ONCE)
    for job in expired:
        erase(service, job)
    for base in map(store.base, {job.knowledge_base_id for job in expired if not job.owns_its_base}):
        drop_unused_contents(service, base)
    store.baselines.forget_before(now - limits.CHANGES_KEPT_SECONDS)
    service.reserve.refill()
    remove_abandoned_scratch()
    if store.database.is_postgres:
        store.hosts.forget_idle()
    return now if _JOBS_AT_ONCE in (len(ended), len(expired)) else now + _PAUSE_SECONDS
