"""Firecrawl's routes."""

import asyncio
import hmac
from base64 import b64decode
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import RedirectResponse

from sitewell import urls
from sitewell.api.access import TheCaller, TheService, reads, writes
from sitewell.api.errors import FirecrawlFailure, failure
from sitewell.api.firecrawl import replies
from sitewell.api.firecrawl.request import (
    NEEDS_A_MODEL,
    UNSUPPORTED,
    BatchRequest,
    CrawlRequest,
    MapRequest,
    ScrapeRequest,
)
from sitewell.api.firecrawl.translation import Translation, Translator
from sitewell.api.routes.crawls import TheJob
from sitewell.deliver.dialects.firecrawl import Shape
from sitewell.errors import UsageError
from sitewell.page import digest
from sitewell.service.crawls import history, lifecycle, repeats
from sitewell.service.crawls.following import until_ended
from sitewell.service.crawls.requests import submit
from sitewell.service.errors import ConflictError, NotFoundError
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import Status
from sitewell.store.server.records import Job, JobKind, Stage

_SCRAPE_SECONDS = 300
_QUEUE_SECONDS = 3  # What a map may take beyond its own time. JavaScript's client allows five.
_DOCUMENTS_AT_ONCE = 100
_LARGEST_NUMBER = 2**31 - 1
_REFUSED = {
    "search": "needs a web search engine, which Sitewell does not have",
    **dict.fromkeys(("extract", "agent", "crawl/params-preview"), NEEDS_A_MODEL),
    **dict.fromkeys(("parse", "browser", "monitor", "team", "concurrency-check"), UNSUPPORTED),
}

router = APIRouter(prefix="/v2", tags=["Firecrawl"], responses={"4XX": {"model": FirecrawlFailure}})


async def _server_url(request: Request) -> str:
    """As this caller reaches it. It goes only into links for the same caller, so a proxy's header is believed."""
    is_behind_tls = request.headers.get("x-forwarded-proto", "").lower().startswith("https")
    return str(request.base_url.replace(scheme="https") if is_behind_tls else request.base_url).rstrip("/")


ServerUrl = Annotated[str, Depends(_server_url)]


async def _translator(service: TheService, caller: TheCaller, server_url: ServerUrl) -> Translator:
    return Translator(service.guard, caller.api_key, server_url)


async def _unexpired(job: TheJob) -> Job:
    if job.stage == Stage.EXPIRED:
        raise NotFoundError("crawl; its results have expired")
    return job


TheTranslator = Annotated[Translator, Depends(_translator)]
TheLiveJob = Annotated[Job, Depends(_unexpired)]
IdempotencyKey = Annotated[str | None, Header(alias="x-idempotency-key", max_length=255)]


@router.post("/scrape")
async def scrape(
    service: TheService, caller: TheCaller, translator: TheTranslator, request: Request, asked: ScrapeRequest
) -> Response:
    """One page, when it has been read."""

    def begin() -> Job:
        wanted = translator.scrape(asked)
        # A second job would compare the page with what the first one read, and the change would never be told.
        same = None if wanted.history.tag is None else repeats.request_digest(caller, asked.model_dump_json())
        with service.store.transaction():
            if same and (job := repeats.take_over(service, caller.tenant, same)):
                return job
            return submit(
                service,
                caller.tenant,
                JobKind.CRAWL,
                wanted.crawl,
                **wanted.arguments(),
                read_at=service.clock(),
                request_digest=same,
                replying_in=service.process_name,
            )

    job, seconds = await asyncio.to_thread(begin), asked.timeout / 1000 or _SCRAPE_SECONDS
    note = repeats.note_left
    try:
        await _end_within(service, job, seconds)
        answer = await asyncio.to_thread(replies.scraped, service, job, seconds)
        note = note if await request.is_disconnected() else repeats.note_answered
        return answer
    finally:
        await asyncio.to_thread(note, service, job)


@router.post("/map")
async def map_site(service: TheService, caller: TheCaller, translator: TheTranslator, asked: MapRequest) -> Response:
    """A site's addresses, from its sitemaps and its links."""
    wanted = await asyncio.to_thread(translator.map, asked)
    job = await asyncio.to_thread(submit, service, caller.tenant, JobKind.DISCOVERY, wanted, read_at=service.clock())
    seconds = wanted.options.time_limit or 0
    await _end_within(service, job, seconds + _QUEUE_SECONDS)
    answer = await asyncio.to_thread(replies.mapped, service, job, asked, seconds)
    await asyncio.to_thread(lifecycle.expire, service, job)
    return answer


@router.post("/crawl")
def start_crawl(
    service: TheService, caller: TheCaller, translator: TheTranslator, asked: CrawlRequest, key: IdempotencyKey = None
) -> Response:
    return _start(service, caller, translator.crawl(asked), key, "crawl")


@router.post("/batch/scrape")
def start_batch(
    service: TheService, caller: TheCaller, translator: TheTranslator, asked: BatchRequest, key: IdempotencyKey = None
) -> Response:
    wanted, invalid = translator.batch(asked)
    return _start(service, caller, wanted, key, "batch/scrape", invalidURLs=invalid)


@router.get("/crawl/active")
@reads
def list_active(service: TheService, caller: TheCaller) -> Response:
    crawls = []
    for job in service.store.jobs.where(**caller.visible(service.store), stage=Stage.OPEN, kind=JobKind.CRAWL):
        if not Shape.of(job.shape).is_batch and (
            crawl := service.store.base(job.knowledge_base_id).crawl(job.crawl_id)
        ):
            crawls.append({"id": job.id, "teamId": job.tenant, "url": crawl.start_urls[0]})
    return replies.reply(crawls=crawls)


@router.get("/crawl/{crawl_id}")
@router.get("/batch/scrape/{crawl_id}")
@reads
def get_status(
    service: TheService,
    job: TheLiveJob,
    request: Request,
    server_url: ServerUrl,
    skip: Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)] = 0,
    limit: Annotated[int, Query(ge=1)] = _DOCUMENTS_AT_ONCE,
) -> Response:
    """With a part of its documents. `next` leads to the following part."""
    if skip:
        service.store.database.give_way()  # The clients read every part again, each time that they poll.
    return replies.status(service, job, server_url, request.url.path, skip, min(limit, _DOCUMENTS_AT_ONCE))


@router.get("/crawl/{crawl_id}/errors")
@router.get("/batch/scrape/{crawl_id}/errors")
@reads
def list_errors(service: TheService, job: TheLiveJob) -> Response:
    return replies.errors(service, job)


@router.delete("/crawl/{crawl_id}")
@router.delete("/batch/scrape/{crawl_id}")
@writes
def cancel(service: TheService, job: TheLiveJob) -> Response:
    """The pages that it has are kept and delivered."""
    lifecycle.conclude(service, job)
    crawl = service.store.base(job.knowledge_base_id).crawl(job.crawl_id)
    if crawl and crawl.status != Status.CANCELLED:
        raise ConflictError("it has already ended")
    return replies.reply(status="cancelled")


@router.delete("/tracking")
def stop_tracking(
    service: TheService,
    caller: TheCaller,
    url: str | None = None,
    everything: Annotated[bool, Query(alias="all")] = False,
) -> Response:
    """Sitewell's own. Erases what `changeTracking` keeps of one page, or of all, under every tag."""
    if everything == (url is not None):
        raise UsageError("give either url or all=true")
    history.stop_tracking(service, caller.tenant, None if url is None else urls.parse_start_url(url))
    return replies.reply()


@router.get("/screenshots/{crawl_id}/{seq}/{number}", include_in_schema=False)
def get_screenshot(service: TheService, crawl_id: str, seq: int, number: int, token: str = "") -> Response:
    """The token stands in for a key, as programs hand these links to browsers and other services."""
    job = service.store.jobs.one(id=crawl_id) if crawl_id.isalnum() else None
    shape = Shape.of(job.shape if job and job.stage != Stage.EXPIRED else {})
    if not (job and shape.link_secret and hmac.compare_digest(token.encode(), shape.link_token(seq, number).encode())):
        raise NotFoundError("screenshot")
    base = service.store.base(job.knowledge_base_id)
    ids = [each.content_id or "" for each in base.events.numbered(job.crawl_id, [seq])]
    for kept in base.contents.replies(ids).values():
        image = b64decode(kept["action_screenshots"][number - 1] if number else kept["screenshot"])
        media_type = "image/png" if image.startswith(b"\x89PNG") else "image/jpeg"
        return Response(image, media_type=media_type, headers={"Cache-Control": "private"})
    raise NotFoundError("screenshot")


@router.api_route("/{rest:path}", methods=["GET", "POST", "PATCH", "DELETE"], include_in_schema=False)
@reads
async def refuse(_: TheCaller, request: Request, rest: str) -> Response:
    if rest.endswith("/"):
        return RedirectResponse(request.url.replace(path=request.url.path.rstrip("/")))
    for name, why in _REFUSED.items():
        if f"{rest}/".startswith(f"{name}/"):
            raise UsageError(f"/v2/{name} {why}")
    return failure(404, f"{request.method} /v2/{rest[:100]} {UNSUPPORTED}")


def _start(
    service: Service, caller: Caller, wanted: Translation, key: str | None, path: str, **more: object
) -> Response:
    key_digest = digest(key) if key else None
    with service.store.transaction():
        if key_digest and (job := repeats.with_key(service, caller.tenant, key_digest)):
            return failure(409, f"this idempotency key has been used, and started the job {job.id}", id=job.id)
        job = submit(
            service, caller.tenant, JobKind.CRAWL, wanted.crawl, **wanted.arguments(), idempotency_key=key_digest
        )
    url = f"{wanted.shape.server_url}/v2/{path}/{job.id}"
    return replies.reply(id=job.id, url=url, warning=wanted.shape.warning, **more)


async def _end_within(service: Service, job: Job, seconds: float) -> None:
    try:
        await asyncio.wait_for(until_ended(service, job), seconds)
    except TimeoutError:
        await asyncio.to_thread(lifecycle.conclude, service, job)
