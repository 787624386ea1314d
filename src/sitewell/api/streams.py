"""Jobs' pages as a reply that is written while they come. Never compressed: Spider's client would read nothing."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from functools import partial

from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from sitewell import precedence
from sitewell.deliver.dialects.spider import Shape
from sitewell.deliver.sending import as_json
from sitewell.errors import StoreError
from sitewell.service.crawls import repeats
from sitewell.service.crawls.following import attending, follow
from sitewell.service.crawls.results import page_results
from sitewell.service.errors import ForbiddenError
from sitewell.service.service import Service
from sitewell.service.tenants import keys
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import Event
from sitewell.store.server.records import Job

_KEEP_ALIVE_SECONDS = 5
_UNBUFFERED = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}


class _Stream(StreamingResponse):
    """Its jobs have a reader for as long as the connection lasts."""

    def __init__(
        self,
        service: Service,
        jobs: Sequence[Job],
        body: AsyncIterator[bytes],
        headers: Mapping[str, str],
        media_type: str,
    ) -> None:
        super().__init__(body, headers=_UNBUFFERED | dict(headers), media_type=media_type)
        self._service, self._jobs = service, jobs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with attending(self._service, self._jobs):
                await super().__call__(scope, receive, send)
        finally:
            await _note(repeats.note_left, self._service, self._jobs)


def as_lines(
    service: Service, caller: Caller, jobs: Sequence[Job], headers: Mapping[str, str], after: int = 0
) -> StreamingResponse:
    async def body() -> AsyncIterator[bytes]:
        async for pages in _batches(service, caller, jobs, after):
            yield b"\n".join(pages) + b"\n"

    return _Stream(service, jobs, body(), headers, "application/jsonl")


def as_array(service: Service, caller: Caller, jobs: Sequence[Job], headers: Mapping[str, str]) -> StreamingResponse:
    async def body() -> AsyncIterator[bytes]:
        comma = b""
        yield b"["
        async for pages in _batches(service, caller, jobs, 0):
            yield comma + b",".join(pages) if pages else b"\n"
            comma = b"," if pages else comma
        yield b"]"

    return _Stream(service, jobs, body(), headers, "application/json")


async def _batches(service: Service, caller: Caller, jobs: Sequence[Job], after: int) -> AsyncIterator[list[bytes]]:
    """An empty one is a keep-alive. The stream breaks off once the caller's key is revoked or expires."""
    sent_at = checked_at = time.monotonic()
    for job in jobs:
        async with aclosing(follow(service, job, after, partial(_encoded, service, job))) as batches:
            async for pages in batches:
                if time.monotonic() - checked_at > _KEEP_ALIVE_SECONDS:
                    with suppress(StoreError):
                        if not await asyncio.to_thread(
                            keys.authenticate, service.store, caller.api_key, service.clock()
                        ):
                            raise ForbiddenError("the key of this stream is no longer valid")
                    checked_at = time.monotonic()
                if pages or time.monotonic() - sent_at > _KEEP_ALIVE_SECONDS:
                    yield pages
                    sent_at = time.monotonic()
    await _note(repeats.note_answered, service, jobs)  # Before the last bytes, after which the client may ask anew.


async def _note(note: Callable[[Service, Job], None], service: Service, jobs: Sequence[Job]) -> None:
    for job in (each for each in jobs if each.request_digest):
        with suppress(StoreError):
            await asyncio.to_thread(note, service, job)


def _encoded(service: Service, job: Job, events: list[Event]) -> list[bytes]:
    shape, pages = Shape.of(job.shape), []
    for result in page_results(service, job, events):
        precedence.checkpoint()
        pages.append(as_json(shape.page(result)))
    return pages
