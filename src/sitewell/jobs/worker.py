"""A process's share of the work, from its start to its drain."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sitewell.errors import StoreError
from sitewell.jobs.engine import Engine
from sitewell.jobs.queue import TaskQueue
from sitewell.jobs.runner import TaskRunner
from sitewell.jobs.waiting import WaitingTasks
from sitewell.service.knowledge_bases import vector_stores
from sitewell.service.service import Service
from sitewell.store.server.records import TaskKind

_DRAIN_SECONDS = 10
_LAST_WRITE_SECONDS = 3
_ISSUED_AT_ONCE = 4  # Enqueuing takes a while, and another tenant's new task waits for it.

_DISPATCH_SECONDS = 0.25
_BEAT_SECONDS = 2
_SILENCE_SECONDS = 10
_MENDING_SECONDS = 5

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, service: Service) -> None:
        self._service, self._store = service, service.store
        self._is_shared = service.store.database.is_postgres
        self._is_closed = threading.Event()
        self._last_beat = self._beating_since = time.monotonic()
        if self._is_shared:
            self._store.workers.beat(service.process_name)
        else:  # Whatever was issued was this process's own, before it died.
            for task in self._store.tasks.issued_before(float("inf")):
                self._store.tasks.void(task)
        self._engine, self._urgent_engine = Engine(service), Engine(service, is_urgent=True)
        if self._is_shared:
            self._every(_BEAT_SECONDS, self._beat)
        self._waiting = WaitingTasks(service, TaskRunner(service, self._engine).run)
        self._queue = TaskQueue(service, self._waiting.run)
        service.start_urgent = partial(
            self._waiting.start_urgent, run_task=TaskRunner(service, self._urgent_engine).run
        )
        service.enqueue_task(TaskKind.TICK)
        service.enqueue_task(TaskKind.SWEEP)
        vector_stores.wake(service)  # The model or the release may be new, or the database restored.
        self._every(0, self._dispatch)
        self._every(_MENDING_SECONDS, self._mend)
        if self._is_shared:
            self._every(_BEAT_SECONDS, self._take_over)

    def close(self) -> None:
        self._service.start_urgent = None
        ends_at = time.monotonic() + _DRAIN_SECONDS
        self._urgent_engine.is_stopping.set()
        self._engine.drain(_DRAIN_SECONDS)
        self._urgent_engine.drain(max(ends_at - time.monotonic(), 0))
        self._is_closed.set()
        self._queue.close()
        self._waiting.join(_LAST_WRITE_SECONDS)
        self._engine.close()
        self._urgent_engine.close()
        if self._is_shared:
            with suppress(StoreError):
                self._store.workers.leave(self._service.process_name)

    def _every(self, seconds: float, step: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self._is_closed.wait(seconds):
                try:
                    step()
                except Exception as error:  # The database may be restarting, and the step must outlast that.
                    if not self._is_closed.is_set():
                        facts = {"step": step.__name__.strip("_"), "error": str(error)}
                        log.warning("a step failed", extra=facts, exc_info=not isinstance(error, StoreError))
                        time.sleep(1)

        threading.Thread(target=repeat, name=step.__name__.strip("_"), daemon=True).start()

    def _dispatch(self) -> None:
        self._service.has_work.wait(_DISPATCH_SECONDS)
        self._service.has_work.clear()
        if not self._engine.is_stopping.is_set():
            self._queue.enqueue(issued := self._store.tasks.issue(self._service.clock(), _ISSUED_AT_ONCE))
            if len(issued) == _ISSUED_AT_ONCE:
                self._service.has_work.set()

    def _mend(self) -> None:
        issued = self._store.tasks.issued_before(self._service.clock() - _MENDING_SECONDS)
        lost = self._queue.lost([task for task in issued if not task.waits_in])
        for task in lost + self._waiting.lost([task for task in issued if task.waits_in]):
            self._store.tasks.void(task)
        self._queue.forget_finished()
        for engine in (self._engine, self._urgent_engine):
            engine.run(engine.sessions.close_idle())

    def _beat(self) -> None:
        self._store.workers.beat(self._service.process_name)
        now = time.monotonic()
        if now - self._last_beat > _SILENCE_SECONDS / 2:
            self._beating_since = now
        self._last_beat = now

    def _take_over(self) -> None:
        # After an outage everyone has been silent, so each gets a few beats' time to be heard again.
        now = time.monotonic()
        if now - self._last_beat > _SILENCE_SECONDS / 2 or now - self._beating_since < 2 * _BEAT_SECONDS:
            return
        for worker_id in set(self._store.workers.silent_for(_SILENCE_SECONDS)) - {self._service.process_name}:
            log.info("taking over", extra={"worker": worker_id})
            self._store.workers.disconnect(worker_id)
            self._queue.take_over(worker_id)
            self._store.workers.forget(worker_id, _SILENCE_SECONDS)


@contextmanager
def working(service: Service) -> Iterator[None]:
    worker = Worker(service)
    try:
        yield
    finally:
        worker.close()
