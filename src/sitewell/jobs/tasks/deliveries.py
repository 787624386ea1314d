"""A few seconds of deliveries to one destination. A failed one gets a retry row, and the cursor goes on."""

import asyncio
import logging
import random
import time
from collections.abc import Sequence

from sitewell import limits
from sitewell.deliver.routes import Route
from sitewell.deliver.sending import UNSUBSCRIBED, DeliveryError, Message
from sitewell.jobs.engine import Engine
from sitewell.jobs.tasks.messages import START, messages_of, wants_status
from sitewell.jobs.waiting import ReleaseSlot
from sitewell.service.service import Service
from sitewell.service.tenants import keys
from sitewell.store.records import Event, EventKind
from sitewell.store.server.records import DeliveryCursor, Job, Retry, Stage, Task, TaskKind

_TURN_SECONDS = 5
_LINGER_SECONDS = 0.1
_IDLE_SECONDS = 1  # Then the crawl has to ask again.
_SLOW_SECONDS = 1  # A receiver that takes longer is waited for without a slot.
_BATCH = 48
_AT_ONCE = 8
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 900

log = logging.getLogger(__name__)


def deliver(service: Service, engine: Engine, task: Task, release_slot: ReleaseSlot) -> float | None:
    """Gives the time when there is more to do, if it is known."""
    delivery = service.store.delivery_cursors.one(id=task.subject)
    job = delivery and service.store.jobs.one(id=delivery.job_id)
    return _Delivery(service, engine, task, job, delivery).run(release_slot) if delivery and job else None


def after_failure(earlier: Retry, error: str, now: float) -> Retry:
    backoff = min(_FIRST_BACKOFF * 2 ** min(earlier.attempts, 20), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
    is_parked = error == UNSUBSCRIBED or now - earlier.first_failed_at >= limits.DELIVERY_TRIES_SECONDS
    return earlier._replace(attempts=earlier.attempts + 1, error=error, due_at=None if is_parked else now + backoff)


class _Delivery:
    def __init__(self, service: Service, engine: Engine, task: Task, job: Job, delivery: DeliveryCursor) -> None:
        self._service, self._store, self._engine, self._task = service, service.store, engine, task
        self._job, self._delivery = job, delivery
        self._base = service.store.base(job.knowledge_base_id)
        self._events = self._base.events
        route = Route.load(service.vault.open(delivery.sealed))
        self._route, self._subscription, self._sender = route, route.subscription, route.sender(engine.transports)

        # Until the user asks for the parked deliveries to be tried again.
        self._is_unsubscribed = bool(self._store.retries.one(outlet_id=delivery.id, error=UNSUBSCRIBED, due_at=None))

    def run(self, release_slot: ReleaseSlot) -> float | None:
        ends_at, busy_at = time.monotonic() + _TURN_SECONDS, time.monotonic()
        while not self._engine.is_stopping.is_set():
            is_open, cursor = self._job.stage == Stage.OPEN, self._delivery.cursor
            is_busy = self._send_some(release_slot)
            busy_at = time.monotonic() if is_busy else busy_at
            is_late = time.monotonic() > min(ends_at, busy_at + _IDLE_SECONDS)
            if not is_busy and (is_late or not is_open or self._engine.is_busy):
                self._wake_those_waiting()
                return self._next_turn()
            if is_late:
                break
            if is_open and self._delivery.cursor - cursor < _AT_ONCE:
                time.sleep(_LINGER_SECONDS)
            self._job = self._store.jobs.one(id=self._job.id) or self._job
        return self._service.clock()

    def _next_turn(self) -> float | None:
        due_at = self._store.retries.next_due_at(self._delivery.id)
        if due_at and self._engine.is_busy and self._job.stage == Stage.OPEN:
            return max(due_at, self._service.clock() + _TURN_SECONDS)  # Retries go with the next pages.
        return due_at

    def _send_some(self, release_slot: ReleaseSlot) -> bool:
        store, delivery = self._store, self._delivery
        retries = {each.seq: each for each in store.retries.due(delivery.id, self._service.clock(), _BATCH)}
        fresh = self._fresh_events()
        if not fresh and not retries:
            return False
        owed = self._events.numbered(self._job.crawl_id, list(retries))
        again = self._base.first_batch(owed)
        for event in owed[len(again) :]:
            del retries[event.seq]
        again += [START] if START.seq in retries else []
        messages = messages_of(self._service, self._job, self._route, again + fresh)
        stopped = keys.why_stopped(store, self._route.api_key, self._service.clock())
        errors: list[str | None] = [stopped] * len(messages)
        if not stopped:
            errors = self._engine.run(self._send_all(messages, release_slot))
        now = self._service.clock()
        failed = [
            after_failure(
                retries.get(each.seq) or Retry(delivery.id, each.seq, each.body["url"], 0, now, "", None), error, now
            )
            for each, error in zip(messages, errors, strict=True)
            if error
        ]
        with store.transaction():
            store.tasks.fence(self._task)
            store.retries.settle(delivery.id, list(retries))
            store.retries.put(failed)
            cursor, delivered = fresh[-1].seq if fresh else delivery.cursor, delivery.delivered + errors.count(None)
            self._delivery = store.delivery_cursors.change(delivery, cursor=cursor, delivered=delivered)
        if failed:
            facts = {"crawl_id": self._job.id, "kind": delivery.kind, "count": len(failed), "error": failed[0].error}
            log.warning("deliveries failed", extra=facts)
        return True

    def _fresh_events(self) -> list[Event]:
        if self._delivery.cursor < START.seq:
            return [START]
        events = self._base.first_batch(self._events.of_crawl(self._job.crawl_id, self._delivery.cursor, _BATCH))
        if events and events[-1].kind == EventKind.END and wants_status(self._job, self._subscription, events[-1]):
            return events if self._is_all_settled() else events[:-1]
        return events

    def _is_all_settled(self) -> bool:
        """Whether all that comes before the crawl's end has reached every destination, or is parked."""
        if self._job.stage == Stage.OPEN:
            return False
        end = self._events.last_seq(self._job.crawl_id)
        deliveries = self._store.delivery_cursors.where(job_id=self._job.id)
        return all(each.cursor >= end - 1 and not self._store.retries.tally(each.id, end)[0] for each in deliveries)

    def _wake_those_waiting(self) -> None:
        if self._is_all_settled():
            end = self._events.last_seq(self._job.crawl_id)
            for delivery in self._store.delivery_cursors.where(job_id=self._job.id):
                if delivery.cursor < end:
                    self._service.enqueue_task(TaskKind.DELIVERY, delivery.id, tenant=self._job.tenant)

    async def _send_all(self, messages: Sequence[Message], release_slot: ReleaseSlot) -> list[str | None]:
        room = asyncio.Semaphore(_AT_ONCE)

        async def send(message: Message) -> str | None:
            try:
                async with room:
                    if self._is_unsubscribed:
                        return UNSUBSCRIBED
                    await self._sender.send(message)
            except DeliveryError as error:
                self._is_unsubscribed |= str(error) == UNSUBSCRIBED
                return str(error) or "the delivery failed"
            return None

        timer = asyncio.create_task(self._engine.after_waiting(_SLOW_SECONDS, release_slot))
        try:
            return await asyncio.gather(*map(send, messages))
        finally:
            timer.cancel()
