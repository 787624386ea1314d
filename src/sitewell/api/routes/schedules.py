"""Crawl schedules."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Query

from sitewell.api.access import TheCaller, TheService, reads, writes
from sitewell.api.lists import After, Json, Limit, Listing, listing
from sitewell.service.knowledge_bases import catalogue
from sitewell.service.schedules import schedules, ticks
from sitewell.service.schedules.schedules import NewSchedule, ScheduleChanges
from sitewell.store.records import SourceKind

router = APIRouter(prefix="/knowledge_base/crawl-schedules", tags=["Schedules"])


@router.post("", status_code=201)
@writes
def create_schedule(service: TheService, caller: TheCaller, form: NewSchedule) -> Json:
    base_row = catalogue.find(service, caller, form.knowledge_base, "knowledgeBase")
    return schedules.shown(service, caller, schedules.create(service, caller, base_row, form))


@router.get("")
@reads
def list_schedules(
    service: TheService,
    caller: TheCaller,
    slug: Annotated[str | None, Query(alias="knowledgeBase")] = None,
    after: After = None,
    limit: Limit = 100,
) -> Listing:
    within = catalogue.within(service, caller, slug, "knowledgeBase")
    found = service.store.schedules.page(
        "id", after, limit + 1, backwards=False, source_kind=SourceKind.IMPORT, **within
    )
    return listing(found, limit, attrgetter("id"), lambda schedule: schedules.shown(service, caller, schedule))


@router.get("/{schedule_id}")
@reads
def get_schedule(service: TheService, caller: TheCaller, schedule_id: str) -> Json:
    return schedules.shown(service, caller, schedules.find(service, caller, schedule_id))


@router.patch("/{schedule_id}")
@writes
def change_schedule(service: TheService, caller: TheCaller, schedule_id: str, changes: ScheduleChanges) -> Json:
    """Merges what it is given."""
    return schedules.shown(service, caller, schedules.change(service, caller, schedule_id, changes))


@router.post("/{schedule_id}/run", status_code=202)
@writes
def run_schedule(service: TheService, caller: TheCaller, schedule_id: str) -> Json:
    """Gives the new entry of its `runs`. If it meets the cap, it runs as soon as a slot is free."""
    return ticks.run_now(service, caller, schedule_id)


@router.delete("/{schedule_id}", status_code=204)
@writes
def delete_schedule(service: TheService, caller: TheCaller, schedule_id: str) -> None:
    """A run that is going is left to finish. Its import and its documents stay."""
    with schedules.changing(service):
        service.store.schedules.remove(id=schedules.find(service, caller, schedule_id).id)
