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
from sitewell.api.spider.repeats import repeated
from sitewell.api.spider.request import SpiderRequest
from sitewell.api.spider.translation import translate
from sitewell.service.crawls.requests import submit
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.documents import Exclusion
from sitewell.store.records import Reason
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
    return _start(service, caller, request, asked, has_content=False)


def _start(
    service: Service,
    caller: Caller,
    request: Request,
    asked: SpiderRequest | list[SpiderRequest],
    *,
    follows_links: bool = True,
    has_content: bool = True,
) -> Response:
    each_asked, jobs = asked if isinstance(asked, list) else [asked], list[Job]()
    is_in_background = any(each.run_in_background for each in each_asked)
    wanted = [
        translate(each, caller.api_key, service.guard, follows_links=follows_links, has_content=has_content)
        for each in each_asked
    ]
    with service.store.transaction():
        for each in wanted:
            if not is_in_background and (job := repeated(service, caller.tenant, each, jobs)):
                jobs.append(job)
                continue
            read_at = None if is_in_background or each.routes else service.clock()
            job = submit(
                service,
                caller.tenant,
                JobKind.CRAWL,
                each.crawl,
                shape=asdict(each.shape),
                routes=each.routes,
                read_at=read_at,
            )
            service.store.base(job.knowledge_base_id).exclusions.put(
                Exclusion(key, Reason.BLACKLISTED) for key in each.known_keys
            )
            jobs.append(job)
    headers = {"X-Crawl-Id": ", ".join(job.id for job in jobs)}
    if ignored := _as_header(name for each in each_asked for name in each.model_extra or ()):
        headers["X-Ignored-Fields"] = ignored
    if is_in_background:
        ids = [{"crawl_id": job.id} for job in jobs]
        return JSONResponse(ids if isinstance(asked, list) else ids[0], headers=headers)
    wants_lines = any(name in request.state.content_type for name in _LINE_TYPES)
    return (streams.as_lines if wants_lines else streams.as_array)(service, caller, jobs, headers)


def _as_header(names: Iterable[str]) -> str:
    return ", ".join(quote(name, safe="") for name in dict.fromkeys(names) if name)[:_LONGEST_HEADER].strip()
