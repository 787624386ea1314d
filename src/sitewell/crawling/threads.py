"""Keeps work whose size a site decides off the event loop, which a server's crawls share."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


async def in_thread(step: Callable[..., Result], *arguments: Any) -> Result:
    """A step that writes must not outlive its crawl, so a cancellation waits for it."""
    running = asyncio.ensure_future(asyncio.to_thread(step, *arguments))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise
