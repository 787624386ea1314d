"""Fires the schedules that are due, or records why not."""

import logging

from sitewell import limits
from sitewell.errors import SitewellError, StoreError
from sitewell.service.crawls import lifecycle
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.service.sources import imports, updates
from sitewell.store.records import SourceKind, Status
from sitewell.store.server.records import Job, Schedule

_RUNS_KEPT = 50
_CAP = "concurrency_cap"

log = logging.getLogger(__name__)


def fire_due(service: Service) -> float | None:
    """In one transaction, so each tick has one run and the cap holds across processes. Gives the next tick's time."""
    store = service.store
    with schedules.changing(service):
        now = service.clock()
        due = sorted(
            store.schedules.due(now), key=lambda each: (each.waiting_since or now + 1, each.next_run_at, each.id)
        )
        running = _holding_slots(service, now) if due else []
        for schedule in due:
            job, skipped = _fire(service, schedule, running)
            running += [job] if job else []
            run = {"at": schedules.local_time(schedule, now), "crawlId": job and job.id, "skipped": skipped}
            waiting_since = None if job else schedule.waiting_since or (now if skipped == _CAP else None)
            # However many ticks were missed, the next is counted from now.
            schedules.register(
                service, schedule._replace(runs=[*schedule.runs, run][-_RUNS_KEPT:], waiting_since=waiting_since)
            )
            log.info("tick", extra={"schedule_id": schedule.id, "crawl_id": run["crawlId"], "skipped": skipped})
        return store.schedules.next_run_at()


def _holding_slots(service: Service, now: float) -> list[Job]:
    holders = []
    for job in service.store.jobs.scheduled():
        if now - (job.alive_at or job.created_at) < limits.SCHEDULE_SLOT_SECONDS:
            holders.append(job)
        else:
            lifecycle.conclude(service, job, Status.FAILED, "it gave no sign of life for 6 hours")
    return holders


def _fire(service: Service, schedule: Schedule, running: list[Job]) -> tuple[Job | None, str | None]:
    if not service.settings.schedules_enabled:
        return None, "feature_flag_off"
    is_updating = schedule.source_kind == SourceKind.WEBSITE and updates.running(service, schedule.source_id)
    if is_updating or any(job.schedule_id == schedule.id for job in running):
        return None, "already_running"
    if len(running) >= service.settings.max_scheduled_crawls:
        return None, _CAP
    try:
        return _start(service, schedule), None
    except StoreError:
        raise
    except Exception as error:  # One schedule's fault must not hold up the others.
        log.warning("a schedule could not start its crawl", exc_info=not isinstance(error, SitewellError))
        return None, f"dispatch_error: {error}"


def _start(service: Service, schedule: Schedule) -> Job:
    (source,) = service.store.sources.where(id=schedule.source_id)
    if source.kind == SourceKind.WEBSITE:
        return updates.update(service, schedule.tenant, source, schedule_id=schedule.id)
    feed, caller = schedules.feed_of(service, schedule)
    return imports.run(service, caller, source, feed, schedule.id)
