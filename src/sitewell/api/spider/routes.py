"""Spider's routes."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Discriminator, Field, Tag

from sitewell.api import streams
from sitewell.api.access import TheCaller, TheService
from sitewell.api.spider.request import SpiderRequest
from sitewell.api.spider.translation import Translation, translate
from sitewell.page import digest
from sitewell.service.crawls import repeats
from sitewell.service.crawls.requests import submit
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.server.records import Job, JobKind

_LONGEST_HEADER = 2_000
_LINE_TYPES = ("jsonl", "ndjson")

Asked = Annotated[
    Annotated[SpiderRequest, Tag("[one]")]
    | Annotated[list[SpiderRequest], Field(min_length=1, max_length=20), Tag("[many]")],
    Discriminator(lambda value: "[many]" if isinstance(value, list) else "[one]"),
    Body(),
]

router = APIRouter(tags=["Spider"])


@router.post("/crawl")
def crawl(service: TheService, caller: TheCaller, request: Request, asked: Asked) -> Response:
    """A site's pages: an array, lines if the content type is application/jsonl, or an id if run in the background."""
    return _start(service, caller, request, asked)


@router.post("/scrape")
def scrape(service: TheService, caller: TheCaller, request: Request, asked: Asked) -> Response:
    """The given pages alone."""
    return _start(service, caller, request, asked, follows_links=False)


@router.post("/links")
def links(service: TheService, caller: TheCaller, request: Request, asked: Asked) -> Response:
    """A crawl whose pages have no content."""
    return _start(service, caller, request, asked, only_format="empty")


@router.post("/screenshot")
def screenshot(service: TheService, caller: TheCaller, request: Request, asked: Asked) -> Response:
    """Pictures of the given pages, or with a `limit` of a site's pages."""
    return _start(service, caller, request, asked, follows_links=None, only_format="screenshot")


def _start(
    service: Service,
    caller: Caller,
    request: Request,
    asked: SpiderRequest | list[SpiderRequest],
    *,
    follows_links: bool | None = True,
    only_format: str | None = None,
) -> Response:
    """`follows_links` is None where that takes a `limit`."""
    each_asked = asked if isinstance(asked, list) else [asked]
    is_in_background = any(each.run_in_background for each in each_asked)
    wanted = [
        translate(
            each.model_copy(update={"return_format": only_format or each.return_format}),
            caller.api_key,
            service.guard,
            follows_links="limit" in each.model_fields_set if follows_links is None else follows_links,
        )
        for each in each_asked
    ]
    path, key = request.url.path, request.headers.get("idempotency-key")
    digests = [
        repeats.request_digest(caller, path, str(number), each.model_dump_json())
        for number, each in enumerate(each_asked)
    ]
    with service.store.transaction():
        jobs = [
            _job_for(service, caller, each, same, key, is_in_background=is_in_background)
            for each, same in zip(wanted, digests, strict=True)
        ]
    headers = {"X-Crawl-Id": ", ".join(job.id for job in jobs)}
    if ignored := _as_header(name for each in each_asked for name in each.model_extra or ()):
        headers["X-Ignored-Fields"] = ignored
    if is_in_background:
        ids = [{"crawl_id": job.id} for job in jobs]
        return JSONResponse(ids if isinstance(asked, list) else ids[0], headers=headers)
    wants_lines = any(name in request.state.content_type for name in _LINE_TYPES)
    return (streams.as_lines if wants_lines else streams.as_array)(service, caller, jobs, headers)


def _job_for(
    service: Service, caller: Caller, wanted: Translation, same: str, key: str | None, *, is_in_background: bool
) -> Job:
    """Spider's client posts again when its connection drops, and then gets the job that it started before."""
    key_digest = digest(same, key) if key else None
    job = repeats.with_key(service, caller.tenant, key_digest) if key_digest else None
    if not is_in_background:
        job = job or repeats.take_over(service, caller.tenant, same, may_share=bool(wanted.routes))
    if job:
        return job
    return submit(
        service,
        caller.tenant,
        JobKind.CRAWL,
        wanted.crawl,
        shape=asdict(wanted.shape),
        routes=wanted.routes,
        read_at=None if is_in_background or wanted.routes else service.clock(),
        idempotency_key=key_digest,
        request_digest=None if is_in_background else same,
        replying_in=service.process_name,
    )


def _as_header(names: Iterable[str]) -> str:
    return ", ".join(quote(name, safe="") for name in dict.fromkeys(names) if name)[:_LONGEST_HEADER].strip()
