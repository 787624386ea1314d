"""Does one task of any kind, and sees to it that no failure strands the task."""

import logging
import time
from collections import Counter

from sitewell.errors import StoreError
from sitewell.jobs.engine import Engine, StoppedError
from sitewell.jobs.tasks import deliveries, embeddings
from sitewell.jobs.tasks.scouts import run_scout
from sitewell.jobs.tasks.slices import run_slice
from sitewell.jobs.waiting import ReleaseSlot
from sitewell.search.words import index
from sitewell.service.crawls import lifecycle
from sitewell.service.knowledge_bases import erasure
from sitewell.service.schedules import ticks
from sitewell.service.service import Service
from sitewell.store.records import Status
from sitewell.store.server.records import Task, TaskKind
from sitewell.store.server.tasks import SupersededError

_INDEX_SECONDS = 2
_PAUSE_AFTER_OUTAGE = 1
_FAULTS_THAT_END_A_CRAWL = 3

log = logging.getLogger(__name__)


class TaskRunner:
    def __init__(self, service: Service, engine: Engine) -> None:
        self._service, self._engine = service, engine
        self._faults: Counter[tuple[str, str]] = Counter()

    def run(self, ticket: Task, release_slot: ReleaseSlot = lambda: None) -> None:
        """Safe to run again, also while an earlier run is still going."""
        tasks = self._service.store.tasks
        while not self._engine.is_stopping.is_set():
            try:
                if task := tasks.hold(ticket):
                    tasks.finish(task, self._outcome(task, release_slot))
                    self._service.has_work.set()
                return
            except StoreError as error:
                log.warning("waiting for the database", extra={"task": ticket.kind, "error": str(error)})
                time.sleep(_PAUSE_AFTER_OUTAGE)
        tasks.void(ticket)

    def _outcome(self, task: Task, release_slot: ReleaseSlot) -> float | None:
        try:
            again_at = self._do(task, release_slot)
        except SupersededError:
            return None
        except StoppedError:
            return self._service.clock()
        except StoreError:
            raise
        except Exception as error:
            log.exception("a task failed", extra={"task": task.kind, "subject": task.subject})
            return self._after_fault(task, error)
        self._faults.pop((task.kind, task.subject), None)
        return again_at

    def _do(self, task: Task, release_slot: ReleaseSlot) -> float | None:
        service = self._service
        match task.kind:
            case TaskKind.SLICE:
                return run_slice(service, self._engine, task, release_slot)
            case TaskKind.SCOUT:
                run_scout(service, self._engine, task)
                return None
            case TaskKind.DELIVERY:
                return deliveries.deliver(service, self._engine, task, release_slot)
            case TaskKind.INDEX:
                base = service.store.base(int(task.subject))
                is_held = service.store.catalogue.one(knowledge_base_id=base.id)
                is_behind = is_held and not index.catch_up(base, _INDEX_SECONDS)
                if is_held and not is_behind:
                    embeddings.ask_for(service, task)
                return service.clock() if is_behind else erasure.finish(service, base)
            case TaskKind.VECTOR_STORE:
                from sitewell.jobs.tasks.vector_stores import keep_in_step  # It brings NumPy.

                return keep_in_step(service, self._engine, task, release_slot)
            case TaskKind.EMBED:
                return embeddings.run_embedding(service, task)
            case TaskKind.ERASURE:
                lifecycle.clear_away(service, task.tenant or "", task.subject)
                return None
            case TaskKind.TICK:
                return ticks.fire_due(service)
            case TaskKind.SWEEP:
                return lifecycle.sweep(service)
        return service.clock() + 10  # It is of a newer release, and will find one of its workers.

    def _after_fault(self, task: Task, error: Exception) -> float | None:
        self._faults[task.kind, task.subject] += 1
        faults = self._faults[task.kind, task.subject]
        if task.kind != TaskKind.SLICE or faults < _FAULTS_THAT_END_A_CRAWL:
            return self._service.clock() + min(2**faults, 300)
        del self._faults[task.kind, task.subject]
        for job in self._service.store.jobs.where(id=task.subject):
            cause = f"Sitewell failed on it ({type(error).__name__}); the server's log has the details"
            lifecycle.conclude(self._service, job, Status.FAILED, cause)
        return None
