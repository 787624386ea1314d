"""Async iteration for callers that are not async."""

import asyncio
import threading
import weakref
from collections.abc import AsyncGenerator, Generator
from concurrent.futures import Future
from contextlib import aclosing, suppress
from typing import Generic, TypeVar

Item = TypeVar("Item")


def iterated(items: AsyncGenerator[Item, None]) -> Generator[Item, None, None]:
    """Runs in a thread of its own, so it also works where a loop is running already, as in a notebook."""
    runner = _Runner(items)
    # A generator left open must stop before the interpreter freezes its thread; `finalize` runs at exit.
    stop = weakref.finalize(items, runner.stop)
    try:
        while found := runner.next():
            yield found[0]
    finally:
        stop()


class _Runner(Generic[Item]):
    def __init__(self, items: AsyncGenerator[Item, None]) -> None:
        self._wishes: asyncio.Queue[Future[list[Item]]] = asyncio.Queue()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._serve(items))
        self._thread = threading.Thread(target=self._run, name="sitewell", daemon=True)
        self._thread.start()

    def next(self) -> list[Item]:
        """One item, or none at the end."""
        wish: Future[list[Item]] = Future()
        self._loop.call_soon_threadsafe(self._wishes.put_nowait, wish)
        return wish.result()

    def stop(self) -> None:
        with suppress(RuntimeError):  # The loop has ended by itself.
            self._loop.call_soon_threadsafe(self._task.cancel)
        if threading.current_thread() is not self._thread:  # The garbage collector can call from any thread.
            self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop), suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._task)

    async def _serve(self, items: AsyncGenerator[Item, None]) -> None:
        async with aclosing(items):
            while True:
                wish = await self._wishes.get()
                try:
                    wish.set_result([await anext(items)])
                except StopAsyncIteration:
                    wish.set_result([])
                except Exception as error:  # noqa: BLE001 - it is raised again in the caller's thread.
                    wish.set_exception(error)
