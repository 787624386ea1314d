"""Tells readers in this process that a crawl has committed. Readers elsewhere find out by looking."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

_LOOK_SECONDS = 0.25


class Listener:
    def __init__(self) -> None:
        self.committed = asyncio.Event()

    async def wait(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_SECONDS):
                await self.committed.wait()
        self.committed.clear()


class CommitNotifier:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: dict[str, list[Callable[[], object]]] = {}

    def notify(self, job_id: str) -> None:
        with self._lock:
            for call in self._calls.get(job_id, ()):
                call()

    @contextmanager
    def listening(self, job_id: str) -> Iterator[Listener]:
        listener = Listener()
        call = partial(asyncio.get_running_loop().call_soon_threadsafe, listener.committed.set)
        with self._lock:
            self._calls.setdefault(job_id, []).append(call)
        try:
            yield listener
        finally:
            with self._lock:
                self._calls[job_id].remove(call)
                if not self._calls[job_id]:
                    del self._calls[job_id]
