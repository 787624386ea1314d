"""Whether a knowledge base is true to its sites, and what needs its owner."""

from collections.abc import Iterator
from typing import Any

from sitewell.errors import ErrorCode
from sitewell.page import timestamp
from sitewell.service.knowledge_bases import destinations
from sitewell.service.service import Service
from sitewell.service.sources.health import Health, health_of
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import Change, Reason, Source, SourceKind
from sitewell.store.server.records import KnowledgeBaseRow, Schedule

_CHANGES_SECONDS = 7 * 86_400
_OVERDUE_SECONDS = 900
_BY_ERROR_CODE: dict[str | None, str] = {
    ErrorCode.SIGNED_OUT: "signed_out",
    ErrorCode.SIGN_IN: "signed_out",
    ErrorCode.OUTAGE: "held_removals",
}
_CUT_SHORT = (Reason.PAGE_LIMIT, Reason.REQUEST_LIMIT)


def status_of(service: Service, caller: Caller, base_row: KnowledgeBaseRow) -> dict[str, Any]:
    store, now = service.store, service.clock()
    base = store.base(base_row.knowledge_base_id)
    schedules = {each.source_id: each for each in store.schedules.where(knowledge_base_id=base.id)}
    sources = [(source, health_of(service, source), schedules.get(source.id)) for source in base.sources.where()]
    documents, changes = base.documents.tally(), base.events.tally_since(now - _CHANGES_SECONDS)
    problems = [
        _problem(kind, message, source.id)
        for source, health, schedule in sources
        for kind, message in _problems_of(source, health, schedule, now)
    ]
    healths = [health for _, health, _ in sources]
    # Those of a source that failed are part of its problem.
    if documents["failed"] > sum(each.counts["failed"] for each in healths if each.error):
        problems.append(_problem("stale", "the latest try failed, so they keep their last good text"))
    if any(each["status"] == "failing" for each in destinations.shown(service, caller, base_row)):
        problems.append(_problem("deliveries", "a webhook or a connector is not getting the changes"))
    last_success_at = max(filter(None, (each.last_success_at for each in healths)), default=None)
    next_run_at = min(filter(None, (each.next_run_at for each in schedules.values())), default=None)
    return {
        "status": _overall({each.status for each in healths}, bool(problems), bool(documents["indexed"])),
        "last_success_at": last_success_at and timestamp(last_success_at),
        "next_run_at": next_run_at and timestamp(next_run_at),
        "counts": {
            "indexed": documents["indexed"],
            "stale": documents["failed"],
            "gone": documents["gone"],
            "failed": _failed_pages(service, base.id, sources),
        },
        "changes": {kind.value: changes[kind] for kind in Change},
        "problems": problems,
        "sources": [_source_shown(*each) for each in sources],
    }


def _overall(statuses: set[Any], has_problems: bool, has_documents: bool) -> str:
    if "failed" in statuses:
        return "failed"
    if has_problems:
        return "warning"
    if "updating" in statuses:
        return "updating"
    return "ok" if has_documents else "empty"


def _problem(kind: str, message: str, source_id: str | None = None) -> dict[str, Any]:
    return {"kind": kind, "message": message, "source_id": source_id}


def _problems_of(source: Source, health: Health, schedule: Schedule | None, now: float) -> Iterator[tuple[str, str]]:
    if health.status == "updating":
        return
    if health.error:
        yield _BY_ERROR_CODE.get(health.error_code, "failed"), health.error
    elif source.kind == SourceKind.WEBSITE and health.counts["failed"]:
        yield "failed_pages", f"{health.counts['failed']:,} of its {health.counts['total']:,} pages could not be read"
    elif health.stopped_by in _CUT_SHORT:
        yield "cut_short", "its last run stopped at a limit, so some pages were not read"
    if schedule is None or schedule.next_run_at is None:
        return
    if now - schedule.next_run_at > _OVERDUE_SECONDS:
        yield "overdue", f"it was due at {timestamp(schedule.next_run_at)}, and no worker has taken it up"
    elif schedule.runs and schedule.runs[-1]["skipped"] not in (None, "already_running"):
        yield "skipped", schedule.runs[-1]["skipped"]


def _failed_pages(service: Service, base_id: int, sources: list[tuple[Source, Health, Schedule | None]]) -> int:
    """A website's run may have read only some of its pages, so those are counted as they stand."""
    chosen = {source.id: health.counts["failed"] for source, health, _ in sources if source.kind == SourceKind.WEBSITE}
    runs = [job for job in service.store.jobs.latest_of_each_source(base_id) if job.source_id not in chosen]
    return sum(chosen.values()) + sum((job.counts or {}).get("failed", 0) for job in runs)


def _source_shown(source: Source, health: Health, schedule: Schedule | None) -> dict[str, Any]:
    return {
        "id": source.id,
        "kind": source.kind,
        "name": source.name or ", ".join(source.start_urls),
        **health.shown(),
        "schedule_id": schedule.id if schedule and source.kind == SourceKind.IMPORT else None,
        "next_run_at": schedule and schedule.next_run_at and timestamp(schedule.next_run_at),
    }
