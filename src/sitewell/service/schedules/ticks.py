"""Fires the schedules that are due, or records why not."""

import logging
from typing import Any

from sitewell import limits
from sitewell.errors import SitewellError, StoreError
from sitewell.service.crawls import lifecycle
from sitewell.service.errors import ConflictError
from sitewell.service.schedules import schedules
from sitewell.service.service import Service
from sitewell.service.sources import imports, updates
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import SourceKind, Status
from sitewell.store.server.records import Job, Schedule, TaskKind

_RUNS_KEPT = 50
_CAP = "concurrency_cap"
_LOOK_SECONDS = 60  # For a slot that comes free other than by its crawl's end, which asks for a tick.

log = logging.getLogger(__name__)


def fire_due(service: Service) -> float | None:
    """In one transaction, so each tick has one run and the cap holds across processes. Gives the next tick's time."""

    def place_in_line(schedule: Schedule) -> tuple[int, float, float, str]:
        held = sum(job.tenant == schedule.tenant for job in running)
        return held, schedule.waiting_since or now + 1, schedule.next_run_at or now, schedule.id

    store = service.store
    with schedules.changing(service):
        now = service.clock()
        due = store.schedules.due(now)
        running = _holding_slots(service, now) if due else []
        due.sort(key=place_in_line, reverse=True)
        times = []
        while due:
            schedule = due.pop()
            is_tick = schedule.next_run_at is not None and schedule.next_run_at <= now
            if is_tick or len(running) < service.settings.max_scheduled_crawls:
                job, skipped = _fire(service, schedule, running)
                schedule = _recorded(schedule, now, job, skipped)
                # However many ticks were missed, the next is counted from now.
                schedule = schedules.register(service, schedule)
                if job:
                    running.append(job)
                    due.sort(key=place_in_line, reverse=True)
            if schedule.waiting_since:
                times.append(now + _LOOK_SECONDS)
        return min(filter(None, [store.schedules.next_run_at(), *times]), default=None)


def run_now(service: Service, caller: Caller, schedule_id: str) -> dict[str, Any]:
    """As a tick would, under the same cap, even while it is paused. Its calendar stays as it is."""
    with schedules.changing(service):
        schedule, now = schedules.find(service, caller, schedule_id), service.clock()
        job, skipped = _fire(service, schedule, _holding_slots(service, now))
        if job is None and skipped != _CAP:
            raise ConflictError(f"the schedule cannot run now: {skipped}")
        schedule = _recorded(schedule, now, job, skipped)
        service.store.schedules.put([schedule])
        service.enqueue_task(TaskKind.TICK, at=now + _LOOK_SECONDS)
        return schedule.runs[-1]


def _recorded(schedule: Schedule, now: float, job: Job | None, skipped: str | None) -> Schedule:
    run = {"at": schedules.local_time(schedule, now), "crawlId": job and job.id, "skipped": skipped}
    log.info("tick", extra={"schedule_id": schedule.id, "crawl_id": run["crawlId"], "skipped": skipped})
    waiting_since = (schedule.waiting_since or now) if skipped == _CAP else None
    return schedule._replace(runs=[*schedule.runs, run][-_RUNS_KEPT:], waiting_since=waiting_since)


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
    return imports.run(service, schedule.tenant, source, schedules.routes_of(service, schedule), schedule.id)
