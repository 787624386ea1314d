"""Embeds a knowledge base's new chunks, a few seconds at a time."""

import logging

from sitewell.errors import EmbeddingError
from sitewell.search.vectors.models import StillLoadingError, embedder_for, is_switched_off
from sitewell.service.service import Service
from sitewell.store.server.records import Stage, Task, TaskKind

_SLICE_SECONDS = 4
_RETRY_SECONDS = 60

log = logging.getLogger(__name__)


def ask_for(service: Service, indexing: Task) -> None:
    if not is_switched_off():
        service.enqueue_task(TaskKind.EMBED, indexing.subject, tenant=indexing.tenant)


def run_embedding(service: Service, task: Task) -> float | None:
    base = service.store.base(int(task.subject))
    if is_switched_off() or service.store.catalogue.one(knowledge_base_id=base.id) is None:
        return None
    try:
        embedder = embedder_for(base, _SLICE_SECONDS)
    except StillLoadingError:
        return service.clock()
    except EmbeddingError as error:
        log.warning("search is by words only", extra={"error": str(error)})
        return None  # The next crawl asks again, and so does a search once there is a model.
    from sitewell.search.vectors.index import embed

    is_crawling = service.store.jobs.count(stage=Stage.OPEN) > 0
    try:
        is_done = embed(base, embedder, _SLICE_SECONDS, threads=1 if is_crawling else None, in_background=True)
    except EmbeddingError as error:
        log.warning("embedding failed", extra={"error": str(error)})
        return service.clock() + _RETRY_SECONDS
    return None if is_done else service.clock()
