"""What every part of one server or worker process shares."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from functools import partial

from sitewell import precedence
from sitewell.errors import UsageError
from sitewell.fetch.guard.addresses import Guard
from sitewell.service.crawls.notifier import CommitNotifier
from sitewell.service.disk import Reserve, remove_abandoned_scratch
from sitewell.service.knowledge_bases import feed
from sitewell.service.settings import Settings
from sitewell.service.storage import BACKUP_MARK, open_store, vault_for
from sitewell.service.tenants.revocations import REVOKED
from sitewell.store.server.records import Task, TaskKind

_RESTORED = (
    "this data is %s: documents that were deleted since are back, and so are revoked keys that it was not told of; "
    "check sitewell keys list"
)

log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings, guard: Guard, clock: Callable[[], float] = time.time) -> None:
        if settings.database_url and not settings.secret_key:
            raise UsageError(
                "SITEWELL_SECRET_KEY is missing: with SITEWELL_DATABASE_URL every process needs the same one, "
                "to read the stored credentials"
            )
        self.settings, self.guard, self.clock = settings, guard, clock
        self.started_at = clock()
        self.process_name = f"sitewell-{secrets.token_hex(6)}"
        self.store = open_store(settings, settings.database, self.process_name)
        self.vault = vault_for(settings, self.store)
        if not settings.database_url:  # From now on it is a server's data, which no backup may replace.
            for name in (BACKUP_MARK, REVOKED):
                (settings.data / name).unlink(missing_ok=True)
        if origin := feed.note_start(self.store):
            log.warning(_RESTORED, origin)
        remove_abandoned_scratch()
        self.reserve = Reserve(self.store.database, None if settings.database_url else settings.data)
        self.notifier = CommitNotifier()
        self.recent_counts: dict[str, tuple[float, dict[str, int]]] = {}  # By job, with the time that they expire.
        self.has_work = threading.Event()
        self.start_urgent: Callable[[Task], None] | None = None  # Set by this process's worker.

    def close(self) -> None:
        self.reserve.close()
        self.store.database.close()

    def enqueue_task(
        self, kind: TaskKind, subject: str = "", at: float | None = None, *, tenant: str | None = None
    ) -> None:
        """For a worker to do something, now or at a time. Tenants share the slots fairly."""
        self.store.tasks.enqueue(kind, subject, self.clock() if at is None else at, tenant)
        self.store.database.after_commit(self.has_work.set)

    def enqueue_urgent_task(self, kind: TaskKind, subject: str, *, tenant: str) -> None:
        """For a small, new task whose caller is waiting. It passes the queue, if the caller's request is urgent."""
        if self.start_urgent is None or not precedence.is_urgent():
            return self.enqueue_task(kind, subject, tenant=tenant)
        task = self.store.tasks.issue_to(self.process_name, Task(kind, subject, tenant=tenant), self.clock())
        return self.store.database.after_commit(partial(self.start_urgent, task))
