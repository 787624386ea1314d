"""All that touches DBOS. It gives each ticket to one worker with a free slot, and to another if that one dies.

Each queue has a partition for each tenant, and a free slot goes to any of them alike, however long its line is.
"""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta

from dbos import DBOS, DBOSConfig, SetEnqueueOptions, SetWorkflowID

from sitewell import precedence
from sitewell.service.service import Service
from sitewell.store.engines import postgres_url
from sitewell.store.server.records import Task, TaskKind

# DBOS recovers only the workflows of its own version. Ours keep all their state in our tables, so it never changes.
_VERSION = "1"
_UNFINISHED = ["ENQUEUED", "PENDING"]
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_DELIVERY_SLOTS = 32
_OTHER_SLOTS = {TaskKind.SCOUT: 1, TaskKind.INDEX: 2, TaskKind.EMBED: 1, TaskKind.VECTOR_STORE: 2, "chores": 4}
_HISTORY = timedelta(minutes=1)
_FORGOTTEN_AT_ONCE = 5_000


class TaskQueue:
    def __init__(self, service: Service, run_task: Callable[[Task], None]) -> None:
        self._slots = {TaskKind.SLICE: service.settings.crawl_slots, TaskKind.DELIVERY: _DELIVERY_SLOTS, **_OTHER_SLOTS}
        config: DBOSConfig = {
            "name": "sitewell",
            "application_version": _VERSION,
            "log_level": "WARNING",
            "enable_otlp": False,
            "use_listen_notify": False,
            "sys_db_pool_size": 6,
            "db_engine_kwargs": {"pool_events": [(lambda *_: precedence.checkpoint(), "checkout")]},
            "max_executor_threads": 2 * sum(self._slots.values()),
        }
        DBOS(config=config | _place(service))

        @DBOS.workflow(name="task")
        def task(kind: str, subject: str, ticket: str, tenant: str | None = None) -> None:
            run_task(Task(kind, subject, ticket=ticket, tenant=tenant))

        self._workflow = task
        DBOS.launch()
        # On SQLite every ticket is this process's own, and wakes its queue.
        interval = 0.25 if service.store.database.is_postgres else 1
        for queue, slots in self._slots.items():
            DBOS.register_queue(
                str(queue),
                worker_concurrency=slots,
                partition_worker_concurrency=share_of(slots),
                polling_interval_sec=interval,
                on_conflict="always_update",
            )
        _drop_unpartitioned()

    def enqueue(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            queue = task.kind if task.kind in self._slots else "chores"
            with SetWorkflowID(task.ticket or ""), SetEnqueueOptions(queue_partition_key=f"tenant:{task.tenant or ''}"):
                DBOS.enqueue_workflow(queue, self._workflow, task.kind, task.subject, task.ticket or "", task.tenant)
            DBOS.wake_queue(queue)

    def lost(self, tasks: Sequence[Task]) -> list[Task]:
        """Those whose workflow never began, or ended without finishing them."""
        if not tasks:
            return []
        tickets = [task.ticket or "" for task in tasks]
        found = DBOS.list_workflows(workflow_ids=tickets, status=_UNFINISHED, load_input=False, load_output=False)
        alive = {workflow.workflow_id for workflow in found}
        return [task for task in tasks if task.ticket not in alive]

    def take_over(self, worker_id: str) -> None:
        DBOS.recover_workflows([worker_id])

    def forget_finished(self) -> None:
        before = (datetime.now(UTC) - _HISTORY).isoformat()
        old = DBOS.list_workflows(
            status=_FINISHED, end_time=before, limit=_FORGOTTEN_AT_ONCE, load_input=False, load_output=False
        )
        if old:
            DBOS.delete_workflows([workflow.workflow_id for workflow in old])

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=3)


def share_of(slots: int) -> int:
    """The most that one tenant may hold, so that another's work need not wait for a slot."""
    return max(slots * 3 // 4, 1)


def _drop_unpartitioned() -> None:
    """Version 0.1 left them, and no partitioned queue would start them. Their tasks get new tickets."""
    unfinished = DBOS.list_workflows(status=_UNFINISHED, load_input=False, load_output=False)
    if stranded := [each.workflow_id for each in unfinished if each.queue_partition_key is None]:
        DBOS.delete_workflows(stranded)


def _place(service: Service) -> DBOSConfig:
    if url := service.settings.database_url:
        address = postgres_url(url, service.process_name).render_as_string(hide_password=False)
        return {"system_database_url": address, "executor_id": service.process_name}
    path = (service.settings.data / "workflows.db").resolve()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")  # DBOS would leave it in a mode where readers block writers.
    return {"system_database_url": f"sqlite:///{path}", "executor_id": "sitewell"}
