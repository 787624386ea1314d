"""An event loop for crawling and sending, on a thread of its own. A server has an urgent one and a bulk one."""

import asyncio
import math
import selectors
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, TypeVar

from sitewell import precedence
from sitewell.crawling.resources import Resources
from sitewell.deliver.sending import Transports
from sitewell.errors import SitewellError
from sitewell.extraction.pool import Pool
from sitewell.jobs.sessions import Sessions
from sitewell.service.service import Service

Result = TypeVar("Result")

_BUSY_SHARE = 0.6
_LOOK_SECONDS = 0.1
_THREADS = 128  # With asyncio's few, one tenant's long steps could take them all.


class StoppedError(SitewellError):
    """The process is shutting down, and leaves this work to the next."""


class _Selector(selectors.DefaultSelector):
    """Times its loop's work. Unless the loop is urgent, each turn is a checkpoint."""

    def __init__(self, is_urgent: bool) -> None:
        super().__init__()
        self._is_urgent, self._woken_at = is_urgent, time.monotonic()
        self.idle_seconds = self.busy_share = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        began_at = time.monotonic()
        ready = super().select(timeout)
        worked, idled = began_at - self._woken_at, 0 if timeout == 0 else time.monotonic() - began_at
        self.idle_seconds += idled
        # An average over about a second.
        self.busy_share = (1 - (1 - self.busy_share) * math.exp(-worked)) * math.exp(-idled)
        if not self._is_urgent:
            precedence.checkpoint()
        self._woken_at = time.monotonic()
        return ready


class Engine:
    def __init__(self, service: Service, *, is_urgent: bool = False) -> None:
        self.is_stopping = threading.Event()
        self._selector = _Selector(is_urgent)
        # On Windows, a selector's loop cannot start processes.
        self._loop = asyncio.new_event_loop() if sys.platform == "win32" else asyncio.SelectorEventLoop(self._selector)
        self._loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        self._running: set[asyncio.Task[Any]] = set()
        threading.Thread(target=self._loop.run_forever, name="engine", daemon=True).start()
        self.run(self._start(service, is_urgent))

    @property
    def is_busy(self) -> bool:
        """Then work is better done in large batches than promptly."""
        return self._selector.busy_share > _BUSY_SHARE

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        """From any other thread."""
        try:
            return asyncio.run_coroutine_threadsafe(self._tracked(work), self._loop).result()
        except CancelledError:
            raise StoppedError from None

    async def after_waiting(self, seconds: float, then: Callable[[], None]) -> None:
        """Only the loop's idle time counts. Work that is late because this process is busy is not waiting."""
        ends_at = self._selector.idle_seconds + seconds
        while (left := ends_at - self._selector.idle_seconds) > 0:
            await asyncio.sleep(max(left, _LOOK_SECONDS))
        then()

    def drain(self, seconds: float) -> None:
        """Gives the work in hand that long to end, and cancels the rest."""
        self.is_stopping.set()
        asyncio.run_coroutine_threadsafe(self._drain(seconds), self._loop).result()

    def close(self) -> None:
        self.run(self.sessions.close())
        self.run(self.transports.session.close())
        self.run(self.resources.__aexit__())

    async def _start(self, service: Service, is_urgent: bool) -> None:
        hosts = service.store.hosts if service.store.database.is_postgres else None
        self.resources = Resources(service.guard, hosts, Pool(is_urgent=is_urgent))
        assert self.resources.guard_proxy is not None
        self.sessions = Sessions(self.resources, service.settings.concurrency)
        self.transports = Transports.behind(service.guard, self.resources.guard_proxy)
        if is_urgent:
            await self.resources.pool.warm_up(1)

    async def _tracked(self, work: Coroutine[Any, Any, Result]) -> Result:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await task

    async def _drain(self, seconds: float) -> None:
        if self._running:
            _, late = await asyncio.wait(self._running, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
