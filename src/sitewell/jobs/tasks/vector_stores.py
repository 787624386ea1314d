"""A few seconds of keeping one vector store equal to its knowledge base.

It follows the feed. It also compares the two in full: at first, daily, and whenever the feed may not tell everything.
Progress is saved only after the store has confirmed a step, and every step can be repeated.
"""

import asyncio
import logging
import time
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from typing import Any, TypeVar

from sitewell.deliver.connectors.collection import Collection, check_fit, opened, required_embedder
from sitewell.deliver.connectors.providers import VECTOR_STORES
from sitewell.deliver.connectors.records import RecordWriter, live_documents
from sitewell.deliver.connectors.vector_stores import VectorStore
from sitewell.deliver.sending import DeliveryError
from sitewell.errors import EmbeddingError, SitewellError
from sitewell.jobs.engine import Engine
from sitewell.jobs.waiting import ReleaseSlot
from sitewell.search.vectors.embedder import Embedder
from sitewell.search.vectors.models import StillLoadingError
from sitewell.service.knowledge_bases import vector_stores
from sitewell.service.knowledge_bases.vector_stores import Phase, Progress
from sitewell.service.service import Service
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import DeliveryCursor, KnowledgeBaseRow, Task

Result = TypeVar("Result")

_TURN_SECONDS = 4
_SLOW_SECONDS = 1  # A store that takes longer is waited for without a slot.
_MODEL_SECONDS = 2
_DOCUMENTS_AT_ONCE = 100
_REMOVALS_AT_ONCE = 1_000
_COMPARE_SECONDS = 86_400
_LONGEST_BACKOFF = 300

log = logging.getLogger(__name__)


class _EditedError(Exception):
    """The connector or its knowledge base has changed during the turn, which has asked for another."""


def keep_in_step(service: Service, engine: Engine, task: Task, release_slot: ReleaseSlot) -> float | None:
    """Gives the time when there is more to do."""
    base_id, kind = task.subject.split()
    base, link = service.store.base(int(base_id)), _Link(service, engine, task, release_slot)
    progress = Progress.read(base, kind)  # Before the settings, so that an edit between the two is noticed.
    base_row = service.store.catalogue.one(knowledge_base_id=base.id)
    if base_row is None:
        order = service.store.delivery_cursors.one(id=task.subject)
        return _empty(service, link, order) if order else None
    store = vector_stores.stores_of(service, base_row).get(kind)
    if store is None or progress is None:
        return None
    try:
        return _Turn(service, link, base, base_row, store, progress).run()
    except _EditedError:
        return None


class _Link:
    """A worker's way to the store."""

    def __init__(self, service: Service, engine: Engine, task: Task, release_slot: ReleaseSlot) -> None:
        self._tasks, self._engine, self._task, self._release_slot = service.store.tasks, engine, task, release_slot
        self._ends_at = time.monotonic() + _TURN_SECONDS

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._ends_at and not self._engine.is_stopping.is_set()

    def fence(self) -> None:
        self._tasks.fence(self._task)

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        try:
            self.fence()  # The store cannot tell a worker that was replaced from its successor.
        except SitewellError:
            work.close()
            raise
        return self._engine.run(self._waited_for(work))

    @contextmanager
    def collection(self, store: VectorStore, owner_id: str) -> Iterator[Collection]:
        stack = AsyncExitStack()
        try:
            yield self.run(stack.enter_async_context(opened(store, owner_id, self._engine.transports)))
        finally:
            self._engine.run(stack.aclose())

    async def _waited_for(self, work: Coroutine[Any, Any, Result]) -> Result:
        timer = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._release_slot)
        try:
            return await work
        finally:
            timer.cancel()


class _Turn:
    def __init__(
        self,
        service: Service,
        link: _Link,
        base: KnowledgeBase,
        base_row: KnowledgeBaseRow,
        store: VectorStore,
        progress: Progress,
    ) -> None:
        self._service, self._link, self._base, self._base_row = service, link, base, base_row
        self._store, self._progress = store, progress

    def run(self) -> float:
        now = self._service.clock
        if now() < self._progress.next_try_at:
            return self._progress.next_try_at
        try:
            if self._has_work() or self._progress.identity != required_embedder(_MODEL_SECONDS).identity:
                with self._link.collection(self._store, self._base_row.global_id) as collection:
                    self._work(collection)
        except StillLoadingError:
            return now() + _MODEL_SECONDS
        except (DeliveryError, EmbeddingError) as error:
            return self._fail(str(error))
        return now() if self._has_work() else self._progress.compared_at + _COMPARE_SECONDS

    def _has_work(self) -> bool:
        progress = self._progress
        is_behind = progress.change_seq < self._base.events.last_change_seq()
        return is_behind or progress.phase is not None or self._is_comparison_due()

    def _is_comparison_due(self) -> bool:
        is_old = self._service.clock() >= self._progress.compared_at + _COMPARE_SECONDS
        return is_old or self._progress.compared_for != vector_stores.occasion(self._service, self._base)

    def _work(self, collection: Collection) -> None:
        link = self._link
        found = link.run(collection.dimensions())
        if found is not None:
            self._remove_ahead(collection)
        if stopped := vector_stores.why_stopped(self._service, self._base_row, self._store.kind):
            raise DeliveryError(stopped)
        embedder = required_embedder(_MODEL_SECONDS)
        check_fit(collection, found, embedder.dimensions)
        if found is None or embedder.identity != self._progress.identity:
            self._begin_comparison(embedder)  # Saved first, or a kill could leave a new collection empty.
        link.run(collection.prepare(embedder.dimensions))
        writer = RecordWriter(self._base, self._base_row, embedder, collection, link.run)
        while self._step(collection, writer, embedder) and link.has_time:
            pass
        self._save(error=None, failures=0, failing_since=None)

    def _step(self, collection: Collection, writer: RecordWriter, embedder: Embedder) -> bool:
        """False when there was nothing to do."""
        progress, last_seq = self._progress, self._base.events.last_change_seq()
        if progress.change_seq < last_seq:
            self._follow_feed(writer, last_seq)
        elif progress.phase == Phase.DOCUMENTS:
            documents = self._base.documents.after(progress.after or "", _DOCUMENTS_AT_ONCE)
            if not documents:
                self._save(phase=Phase.RECORDS, after=None)
            elif done := writer.sync([each.id for each in documents], _TURN_SECONDS):
                self._save(after=documents[done - 1].key)
        elif progress.phase == Phase.RECORDS:
            records, after = self._link.run(collection.listed(None, progress.after))
            _remove_dead(self._link, collection, self._base, [each.document_id for each in records])
            self._save(phase=after and Phase.RECORDS, after=after)
        elif self._is_comparison_due():
            self._begin_comparison(embedder)
        else:
            return False
        return True

    def _follow_feed(self, writer: RecordWriter, last_seq: int) -> None:
        seq = self._progress.change_seq
        changes = self._base.events.changes(seq, _DOCUMENTS_AT_ONCE)
        if not changes or changes[-1].change_seq != seq + len(changes):  # They have expired, or this is a restore.
            self._save(change_seq=last_seq, compared_for="")
            return
        ids = list(dict.fromkeys(each.document_id or "" for each in changes))
        undone = ids[writer.sync(ids, _TURN_SECONDS) :]
        done = next((place for place, each in enumerate(changes) if each.document_id in undone), len(changes))
        self._save(change_seq=seq + done)

    def _remove_ahead(self, collection: Collection) -> None:
        """What was deleted waits neither for other pages to be embedded, nor for the model."""
        seq = max(self._progress.removed_seq, self._progress.change_seq)
        if changes := self._base.events.changes(seq, _REMOVALS_AT_ONCE):
            _remove_dead(self._link, collection, self._base, [each.document_id or "" for each in changes])
            self._save(removed_seq=changes[-1].change_seq)

    def _begin_comparison(self, embedder: Embedder) -> None:
        self._save(
            phase=Phase.DOCUMENTS,
            after=None,
            compared_for=vector_stores.occasion(self._service, self._base),
            compared_at=self._service.clock(),
            model=embedder.name,
            identity=embedder.identity,
            dimensions=embedder.dimensions,
        )

    def _fail(self, error: str) -> float:
        now, progress = self._service.clock(), self._progress
        log.warning(
            "a vector store failed", extra={"kind": self._store.kind, "slug": self._base_row.slug, "error": error}
        )
        self._save(
            error=error,
            failures=progress.failures + 1,
            failing_since=progress.failing_since or now,
            next_try_at=now + min(2 ** min(progress.failures, 20), _LONGEST_BACKOFF),
            compared_for="",  # A write that timed out may still land, or the store may come back from a backup.
        )
        return self._progress.next_try_at

    def _save(self, **changes: Any) -> None:
        base, kind, progress = self._base, self._store.kind, self._progress._replace(**changes)
        with base.transaction():
            self._link.fence()
            stored = Progress.read(base, kind)
            if not (
                stored and stored.id == progress.id and self._service.store.catalogue.one(knowledge_base_id=base.id)
            ):
                raise _EditedError
            progress.write(base, kind)
        self._progress = progress


def _remove_dead(link: _Link, collection: Collection, base: KnowledgeBase | None, ids: Sequence[str]) -> None:
    live = live_documents(base, [each for each in ids if each.isalnum()]) if base else {}
    if dead := sorted(set(ids).difference(live)):
        link.run(collection.remove(dead))


def _empty(service: Service, link: _Link, order: DeliveryCursor) -> float | None:
    """Of a deleted knowledge base."""
    state, now = service.vault.open(order.sealed), service.clock()
    try:
        with link.collection(VECTOR_STORES[order.kind].model_validate(state["store"]), state["id"]) as collection:
            is_done = link.run(collection.dimensions()) is None
            while not is_done:
                records, state["after"] = link.run(collection.listed(None, state.get("after")))
                _remove_dead(link, collection, None, [each.document_id for each in records])
                is_done = state["after"] is None or now >= state["until"]
                if not is_done and not link.has_time:
                    service.store.delivery_cursors.change(order, sealed=service.vault.seal(state))
                    return now
    except DeliveryError as error:
        log.warning("a vector store failed", extra={"kind": order.kind, "slug": state["slug"], "error": str(error)})
        if now < state["until"]:
            return now + _LONGEST_BACKOFF
    service.store.delivery_cursors.remove(id=order.id)
    return None
