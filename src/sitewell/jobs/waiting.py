"""Tasks that hold no slot: those that have only to wait for another machine, and urgent ones, which pass the queue."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sitewell import precedence
from sitewell.errors import StoreError
from sitewell.service.service import Service
from sitewell.store.server.records import Task

ReleaseSlot = Callable[[], None]

_MOST_WAITING = 64  # Of one tenant and kind. Each has a thread; any more keep their slots.
_MOST_URGENT = 4  # Of one tenant. Any more go through the queue.


class WaitingTasks:
    def __init__(self, service: Service, run_task: Callable[[Task, ReleaseSlot], None]) -> None:
        self._service, self._run_task = service, run_task
        self._lock = threading.Lock()
        self._waiting: dict[threading.Thread, Task] = {}

    def run(self, task: Task) -> None:
        """Returns, which frees the slot, when the task has ended or only waits."""
        may_return = threading.Event()

        def release_slot() -> None:
            with self._lock:
                alike = sum((each.kind, each.tenant) == (task.kind, task.tenant) for each in self._waiting.values())
                if alike < _MOST_WAITING:
                    self._waiting[thread] = task
                    may_return.set()

        def work() -> None:
            try:
                self._run_task(task, release_slot)
            finally:
                with self._lock:
                    self._waiting.pop(thread, None)
                may_return.set()

        thread = threading.Thread(target=work, name=task.kind, daemon=True)
        thread.start()
        may_return.wait()
        if thread in self._waiting:
            with suppress(StoreError):  # Then it counts as lost, and is done again.
                self._service.store.tasks.wait_in(task, self._service.process_name)

    def start_urgent(self, task: Task, run_task: Callable[[Task], None]) -> None:
        def work() -> None:
            try:
                with precedence.going_first():
                    run_task(task)
            finally:
                with self._lock:
                    del self._waiting[thread]

        thread = threading.Thread(target=work, name="urgent", daemon=True)
        with self._lock:
            # Only an urgent task is born without a slot.
            if (
                sum(each.tenant == task.tenant and bool(each.waits_in) for each in self._waiting.values())
                < _MOST_URGENT
            ):
                self._waiting[thread] = task
                thread.start()
                return
        with suppress(StoreError):  # Then it counts as lost.
            self._service.store.tasks.void(task)
        self._service.has_work.set()

    def lost(self, tasks: list[Task]) -> list[Task]:
        """Those of the waiting tasks whose thread or whose process is gone."""
        service = self._service
        with self._lock:
            mine = {each.ticket for each in self._waiting.values()}
        others = service.store.workers.ids() - {service.process_name} if tasks else set()
        return [task for task in tasks if task.ticket not in mine and task.waits_in not in others]

    def join(self, seconds: float) -> None:
        ends_at = time.monotonic() + seconds
        for thread in list(self._waiting):
            thread.join(max(ends_at - time.monotonic(), 0))
