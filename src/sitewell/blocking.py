"""Async iteration for callers that are not async."""

import asyncio
import threading
import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator
from contextlib import ExitStack, aclosing, asynccontextmanager
from typing import TypeVar

Item = TypeVar("Item")


def iterated(items: AsyncGenerator[Item, None]) -> Generator[Item, None, None]:
    """Runs in a thread of its own, so it also works where a loop is running already, as in a notebook."""
    from anyio.from_thread import start_blocking_portal

    stack = ExitStack()
    portal = stack.enter_context(start_blocking_portal(name="sitewell"))
    # A generator left open must stop before the interpreter freezes its thread; `finalize` runs at exit.
    stop = weakref.finalize(items, _close, stack, portal.call(threading.current_thread))
    try:
        advance = stack.enter_context(portal.wrap_async_context_manager(_stepping(items)))
        while True:
            yield portal.call(advance)
    except StopAsyncIteration:
        return
    finally:
        stop()


@asynccontextmanager
async def _stepping(items: AsyncGenerator[Item, None]) -> AsyncIterator[Callable[[], Awaitable[Item]]]:
    """Gives a function that gets the next item. On leaving, a step that Ctrl-C left running is cancelled.

    It is cancelled by asyncio, once. anyio would cancel again at each `await` of the generator's clean-up.
    """
    step: asyncio.Future[Item] | None = None

    async def advance() -> Item:
        nonlocal step
        step = asyncio.ensure_future(anext(items))
        return await step

    async with aclosing(items):
        try:
            yield advance
        finally:
            if step is not None and step.cancel():
                await asyncio.wait([step])


def _close(stack: ExitStack, portal_thread: threading.Thread) -> None:
    # The garbage collector can call from any thread, and the portal's own cannot wait for itself.
    if threading.current_thread() is portal_thread:
        threading.Thread(target=stack.close).start()
    else:
        stack.close()
