"""What tells an operator that a knowledge base is going stale."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from sitewell.store.records import Status
from sitewell.store.server.store import Store

_RECENT_SECONDS = 86_400


class Freshness(NamedTuple):
    last_success_at: float  # 0 if no run on record has succeeded.
    stale_pages: int
    failed_pages: int  # In the latest run of each source.
    failed_runs: int  # This and the next are recent ones.
    skipped_runs: int


def freshness_of(store: Store, knowledge_base_id: int, now: float) -> Freshness:
    base, since = store.base(knowledge_base_id), now - _RECENT_SECONDS
    ticks = [run for each in store.schedules.where(knowledge_base_id=base.id) for run in each.runs]
    recent = Counter(store.jobs.statuses_of_runs(base.id, since))
    return Freshness(
        last_success_at=store.jobs.last_success_at(base.id),
        stale_pages=base.documents.count_with("failed"),
        failed_pages=sum((job.counts or {}).get("failed", 0) for job in store.jobs.latest_of_each_source(base.id)),
        failed_runs=recent[Status.FAILED],
        skipped_runs=sum(datetime.fromisoformat(run["at"]).timestamp() >= since for run in ticks if run["skipped"]),
    )
