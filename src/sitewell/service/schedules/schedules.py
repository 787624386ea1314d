"""Schedules as users make, change and see them."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from sitewell.deliver.routes import Route
from sitewell.errors import OptionError
from sitewell.service.crawls import rerouting
from sitewell.service.errors import NotFoundError
from sitewell.service.forms import AnyCase, CamelForm, merged, read
from sitewell.service.schedules.calendar import Calendar, Repeat, fixed_zone, named_zone
from sitewell.service.service import Service
from sitewell.service.sources import imports
from sitewell.service.sources.health import health_of
from sitewell.service.sources.imports import Feed, Payload
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import SourceKind
from sitewell.store.server.records import JobKind, KnowledgeBaseRow, Schedule, TaskKind, new_id


def _as_text(value: object) -> str:
    """A number would be taken for seconds, and 9:00 refused."""
    if not isinstance(value, str):
        raise ValueError("must be text, such as 2031-01-31 for a date or 09:00 for a time")
    return value.strip().zfill(5)


class Config(CamelForm):
    start_date: (
        Annotated[dt.date, Field(ge=dt.date(1971, 1, 1), le=dt.date(3000, 1, 1)), BeforeValidator(_as_text)] | None
    ) = None
    time: Annotated[dt.time, BeforeValidator(_as_text)] = dt.time(9)
    repeat: AnyCase[Repeat] = "weekday"
    utc_offset: str | None = None
    timezone: str | None = None

    @property
    def zone(self) -> dt.tzinfo:
        return named_zone(self.timezone) if self.timezone else fixed_zone(self.utc_offset or "Z")

    @property
    def calendar(self) -> Calendar:
        assert self.start_date is not None
        return Calendar(self.start_date, self.time, self.repeat, self.zone)

    @field_validator("time")
    @classmethod
    def _on_the_wall(cls, value: dt.time) -> dt.time:
        if value.tzinfo:
            raise ValueError("must look like 09:00; the zone goes in utcOffset or timezone")
        return value.replace(microsecond=0)

    @field_serializer("time")
    def _short(self, value: dt.time) -> str:
        return value.isoformat("seconds" if value.second else "minutes")

    @field_validator("utc_offset")
    @classmethod
    def _offset(cls, text: str | None) -> str | None:
        return None if text is None else dt.time(tzinfo=fixed_zone(text)).isoformat("hours")[2:]

    @field_validator("timezone")
    @classmethod
    def _name(cls, text: str | None) -> str | None:
        return None if text is None else named_zone(text).key

    @model_validator(mode="after")
    def _one_zone(self) -> Self:
        if self.utc_offset and self.timezone:
            raise ValueError("give utcOffset or timezone, not both")
        return self


class NewSchedule(CamelForm):
    knowledge_base: AnyCase[str]
    is_active: bool = True
    config: Config = Config()
    payload: Payload


class ScheduleChanges(CamelForm):
    is_active: bool | None = None
    config: dict[str, Any] = Field(default={}, description="Any fields of the config.")
    payload: dict[str, Any] = Field(default={}, description="Any fields of the payload.")
    # So that a schedule can be sent back as it was read.
    id: Any = None
    knowledge_base: Any = None
    next_run_at: Any = None
    runs: Any = None
    outcomes: Any = None
    import_id: Any = None
    status: Any = None
    error: Any = None
    crawl_id: Any = None


@contextmanager
def changing(service: Service) -> Iterator[None]:
    """A transaction in which no tick fires. It comes before any knowledge base's."""
    with service.store.transaction():
        service.store.database.lock("schedules")
        yield


def find(service: Service, caller: Caller, schedule_id: str) -> Schedule:
    if schedule := service.store.schedules.one(id=schedule_id, tenant=caller.tenant, source_kind=SourceKind.IMPORT):
        caller.check_base(service.store, schedule.knowledge_base_id)
        return schedule
    raise NotFoundError("schedule")


def create(service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: NewSchedule) -> Schedule:
    now, payload = service.clock(), imports.checked(service, form.payload, "payload.urls")
    config = _completed(form.config, now, is_start_set=bool({"start_date", "time"} & form.config.model_fields_set))
    base = service.store.base(base_row.knowledge_base_id)
    with changing(service), base.transaction():
        if service.store.catalogue.one(knowledge_base_id=base.id) is None:
            raise NotFoundError("knowledge base")
        source = imports.find_or_make(service, base, payload.urls, unscheduled=True)
        base.sources.put([imports.configured(service, caller, source, payload, within="payload.")])
        schedule = Schedule(
            id=new_id(),
            tenant=caller.tenant,
            knowledge_base_id=base.id,
            config=config,
            sealed=service.vault.seal({"feed": payload.feed.model_dump(), "api_key": caller.api_key}),
            is_active=form.is_active,
            created_at=now,
            runs=[],
            source_id=source.id,
            source_kind=source.kind,
        )
        return register(service, schedule)


def change(service: Service, caller: Caller, schedule_id: str, changes: ScheduleChanges) -> Schedule:
    with changing(service):
        old = find(service, caller, schedule_id)
        given = dict(changes.config)
        for one, other in (("utcOffset", "timezone"), ("timezone", "utcOffset")):
            if given.get(one) and given[one] != old.config[one] and given.get(other) in (None, old.config[other]):
                given[other] = None
        form = read(Config, "config", old.config | given)
        is_start_set = _moves_start(Config.model_validate(old.config), form, service.clock())
        new = old._replace(config=_completed(form, service.clock(), is_start_set=is_start_set))
        if changes.payload:
            new = new._replace(sealed=_change_payload(service, caller, old, changes.payload))
            _reroute(service, old, new)
        if changes.is_active is not None:
            new = new._replace(is_active=changes.is_active)
        if old.is_active and not new.is_active:
            new = new._replace(waiting_since=None)
        if (new.config, new.is_active) != (old.config, old.is_active):
            return register(service, new)
        service.store.schedules.put([new])  # A tick that is due stays due.
        return new


def _moves_start(old: Config, new: Config, now: float) -> bool:
    """Once a schedule has begun, its time can change while its start date stays in the past."""
    has_begun = old.calendar.moment_on(old.calendar.start_date) <= now
    return new.start_date != old.start_date or (new.time != old.time and not has_begun)


def register(service: Service, schedule: Schedule) -> Schedule:
    """Stores it with its next run counted from now, so a pause earns no catch-up."""
    next_run_at = Config.model_validate(schedule.config).calendar.next_after(service.clock())
    schedule = schedule._replace(next_run_at=next_run_at if schedule.is_active else None)
    service.store.schedules.put([schedule])
    service.enqueue_task(TaskKind.TICK, at=next_run_at)
    return schedule


def routes_of(service: Service, schedule: Schedule) -> list[Route]:
    stored = service.vault.open(schedule.sealed)
    return Feed.model_validate(stored["feed"]).routes(stored["api_key"], stored.get("api_keys"))


def routes_of_import(service: Service, source_id: str) -> list[Route]:
    """Those of its schedule, if it has one."""
    schedule = service.store.schedules.one(source_id=source_id)
    return routes_of(service, schedule) if schedule else []


def routes_in(service: Service, knowledge_base_id: int) -> list[Route]:
    """Those of all its schedules."""
    found = service.store.schedules.where(knowledge_base_id=knowledge_base_id, source_kind=SourceKind.IMPORT)
    return [route for each in found for route in routes_of(service, each)]


def _reroute(service: Service, old: Schedule, new: Schedule) -> None:
    within = {"knowledge_base_id": old.knowledge_base_id}
    jobs = service.store.jobs.where(stage=rerouting.UNEXPIRED, **within)
    own = [job for job in jobs if job.schedule_id == old.id or JobKind(job.kind).is_edit]
    (base_row,) = service.store.catalogue.where(**within)
    of_base = list(map(Route.load, service.vault.open(base_row.sealed)["routes"]))
    rerouting.reroute(service, own, routes_of(service, old), routes_of(service, new), others=of_base)


def local_time(schedule: Schedule, moment: float) -> str:
    return dt.datetime.fromtimestamp(moment, Config.model_validate(schedule.config).zone).isoformat(timespec="seconds")


def shown(service: Service, caller: Caller, schedule: Schedule) -> dict[str, Any]:
    base_row = service.store.catalogue.one(knowledge_base_id=schedule.knowledge_base_id)
    (source,) = service.store.sources.where(id=schedule.source_id)
    health = health_of(service, source)
    outcomes = service.store.jobs.outcomes([run["crawlId"] for run in schedule.runs if run["crawlId"]])
    return {
        "id": schedule.id,
        "importId": source.id,
        "status": health.status,
        "error": health.error,
        "crawlId": health.crawl_id,
        "knowledgeBase": base_row and base_row.slug,
        "isActive": schedule.is_active,
        "config": schedule.config,
        "payload": _payload_shown(service, caller, schedule),
        "nextRunAt": schedule.next_run_at and local_time(schedule, schedule.next_run_at),
        "runs": schedule.runs,
        "outcomes": {crawl_id: {"status": status, "error": error} for crawl_id, status, error in outcomes},
    }


def _change_payload(service: Service, caller: Caller, schedule: Schedule, changes: dict[str, Any]) -> str:
    """Saves the source, and gives the schedule's own part."""
    base, own = service.store.base(schedule.knowledge_base_id), service.vault.open(schedule.sealed)
    feed = own["feed"]
    with base.transaction():
        (source,) = base.sources.where(id=schedule.source_id)
        stored = {"urls": source.start_urls, "webhook": feed["webhook"], "dataConnectors": feed["data_connectors"]}
        payload = imports.checked(service, read(Payload, "payload", merged(stored, changes)), "payload.urls")
        base.sources.put([imports.configured(service, caller, source, payload, is_edit=True, within="payload.")])
    api_keys = own.get("api_keys", {}) | dict.fromkeys(imports.kinds_named(changes), caller.api_key)
    return service.vault.seal(own | {"feed": payload.feed.model_dump(), "api_keys": api_keys})


def _payload_shown(service: Service, caller: Caller, schedule: Schedule) -> dict[str, Any]:
    (source,) = service.store.sources.where(id=schedule.source_id)
    feed = Feed.model_validate(service.vault.open(schedule.sealed)["feed"])
    return imports.payload_shown(service, source) | {
        "webhook": feed.webhook_shown(caller),
        "dataConnectors": feed.data_connectors and feed.data_connectors.shown(),
    }


def _completed(config: Config, now: float, *, is_start_set: bool) -> dict[str, Any]:
    today = dt.datetime.fromtimestamp(now, config.zone).date()
    offset = config.utc_offset or (None if config.timezone else "+00:00")
    # With no start named, an hourly one begins within the hour rather than at 09:00.
    is_at_once = config.repeat == "hour" and not {"start_date", "time"} & config.model_fields_set
    start = {"start_date": config.start_date or today, "time": dt.time() if is_at_once else config.time}
    whole = config.model_copy(update=start | {"utc_offset": offset})
    # A time alone means its next coming.
    if is_start_set and config.start_date and whole.calendar.moment_on(config.start_date) < now:
        field = "config.startDate" if config.start_date < today else "config.time"
        raise OptionError(
            field, f"the start (startDate and time), {config.start_date} {config.time:%H:%M}, is in the past"
        )
    return whole.model_dump(mode="json")
