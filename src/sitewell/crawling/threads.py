"""Keeps work whose size a site decides off the event loop, which a server's crawls share."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from sitewell import precedence

Result = TypeVar("Result")


async def in_thread(step: Callable[..., Result], *arguments: Any) -> Result:
    """A step that writes must not outlive its crawl, so a cancellation waits for it."""
    await precedence.turn()
    running = asyncio.ensure_future(asyncio.to_thread(step, *arguments))
    try:
        result = await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise
    await precedence.turn()
    return result
