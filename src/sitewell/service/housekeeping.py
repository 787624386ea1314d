"""What the passing of time does to jobs."""

from sitewell import limits
from sitewell.service import endings
from sitewell.service.service import Service
from sitewell.store.server.records import Stage

_JOBS_AT_ONCE = 100
_PAUSE_SECONDS = 15


def sweep(service: Service) -> float:
    """Gives the time for the next sweep."""
    store, now = service.store, service.clock()
    # After a restart, readers get their full time to come back.
    if now - service.started_at >= limits.READER_AWAY_SECONDS:
        for job in store.jobs.unheard_since(now - limits.READER_AWAY_SECONDS):
            endings.conclude(service, job, error="its last reader left")
    ended = store.jobs.delivered_and_ended_before(now - limits.RESULTS_KEPT_SECONDS, _JOBS_AT_ONCE)
    for job in ended:
        endings.expire(service, job)
    expired = store.jobs.expired_and_ended_before(now - limits.CHANGES_KEPT_SECONDS, _JOBS_AT_ONCE)
    for job in expired:
        endings.erase(service, job)
    for base in map(store.base, {job.knowledge_base_id for job in ended + expired if not job.owns_its_base}):
        with base.transaction():
            if not store.jobs.count(knowledge_base_id=base.id, stage=Stage.OPEN):
                base.drop_unused_contents()
    if store.database.is_postgres:
        store.hosts.forget_idle()
    return now if _JOBS_AT_ONCE in (len(ended), len(expired)) else now + _PAUSE_SECONDS
