"""When a destination is changed or removed, the deliveries that it is still owed follow."""

from collections.abc import Iterable, Sequence

from sitewell.deliver.routes import Route
from sitewell.service.crawls import lifecycle
from sitewell.service.service import Service
from sitewell.store.server.records import DeliveryCursor, Job, Stage

UNEXPIRED = frozenset({Stage.OPEN, Stage.ENDED})


def reroute(
    service: Service, jobs: Iterable[Job], old: Sequence[Route], new: Sequence[Route], others: Sequence[Route]
) -> None:
    """`others` are set elsewhere, and keep a destination that they share with `old`."""
    replaced = {each.destination for each in old if each not in new}
    shared, heirs = {each.destination for each in others}, {each.destination.kind: each for each in new}
    for job in jobs if replaced else ():
        for delivery in service.store.delivery_cursors.where(job_id=job.id):
            destination = Route.load(service.vault.open(delivery.sealed)).destination
            if destination not in replaced or not _is_owed(service, job, delivery):
                continue
            if heir := heirs.get(delivery.kind):
                sealed = service.vault.seal(heir.dump())
                service.store.delivery_cursors.change(delivery, target=heir.destination.target, sealed=sealed)
            elif destination not in shared:
                lifecycle.drop_delivery(service, delivery)
                lifecycle.ask_for_deliveries(service, job)  # A closing status may have waited for it.


def _is_owed(service: Service, job: Job, delivery: DeliveryCursor) -> bool:
    last_seq = service.store.base(job.knowledge_base_id).events.last_seq(job.crawl_id)
    return (
        job.stage == Stage.OPEN or delivery.cursor < last_seq or service.store.retries.count(outlet_id=delivery.id) > 0
    )
