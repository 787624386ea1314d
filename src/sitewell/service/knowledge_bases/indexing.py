"""Restarts indexing that a search has found unfinished, as after a restore, an upgrade or a change of model."""

from contextlib import suppress

from sitewell.errors import DiskFullError
from sitewell.service.service import Service
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import TaskKind


def resume(service: Service, base: KnowledgeBase, tenant: str) -> None:
    if not any(service.store.tasks.count(kind=kind, subject=str(base.id)) for kind in (TaskKind.INDEX, TaskKind.EMBED)):
        with suppress(DiskFullError):
            service.enqueue_task(TaskKind.INDEX, str(base.id), tenant=tenant)
