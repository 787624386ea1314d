"""Looks at a site for the user to choose from, and saves nothing."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field

from sitewell import limits, urls
from sitewell.crawling import runs
from sitewell.options import RunOptions
from sitewell.service.crawls import lifecycle
from sitewell.service.crawls.following import until_ended
from sitewell.service.crawls.requests import CrawlRequest, checked_urls, submit
from sitewell.service.forms import Form
from sitewell.service.knowledge_bases import exclusions
from sitewell.service.service import Service
from sitewell.service.sources import settings, websites
from sitewell.service.sources.settings import LinkDetection, Settings, Sites
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry, Reason, SourceKind, State
from sitewell.store.server.records import Job, JobKind, KnowledgeBaseRow

Result = TypeVar("Result")

_PREVIEW_SECONDS = 120
_OUTSIDE = (Reason.OTHER_SITE, Reason.OUTSIDE_PATH)
# Not worth the user's look: the same page by another address, or never a page.
_UNLISTED = (Reason.REDIRECT, Reason.DEPTH_LIMIT, Reason.FILE_TYPE, Reason.URL_TOO_LONG)


class _Look(Form):
    settings: Settings = {}
    source_id: str | None = Field(default=None, description="Starts from this source's settings and secrets.")
    sites: Sites = None


class Search(_Look, LinkDetection):
    urls: Annotated[list[str], Field(min_length=1, max_length=limits.START_URLS)]
    subpages: bool = True


class Preview(_Look):
    url: str


async def discover(service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: Search) -> dict[str, Any]:
    this_run = {
        "depth": form.depth if form.subpages else 0,
        "max_pages": limits.SOURCE_PAGES,
        "same_path": True,
        "documents": not form.subpages,
        "click": form.click if form.subpages else (),
        "ignore_robots": not form.respect_robots,
        "include_selectors": (),
        "retries": 1,
        "time_limit": form.timeout,
        "follows_links": form.subpages,
    }
    return await _look(service, caller, base_row, form, checked_urls(form.urls, "urls", service.guard), this_run, _tree)


async def preview(service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: Preview) -> dict[str, Any]:
    this_run = {
        "depth": 0,
        "documents": True,
        "retries": 0,
        "time_limit": _PREVIEW_SECONDS,
        "follows_links": False,
        "is_by_hand": True,
    }
    return await _look(service, caller, base_row, form, checked_urls([form.url], "url", service.guard), this_run, _text)


async def _look(
    service: Service,
    caller: Caller,
    base_row: KnowledgeBaseRow,
    form: _Look,
    start_urls: list[str],
    this_run: dict[str, Any],
    result: Callable[[KnowledgeBase, Crawl], Result],
) -> Result:
    def begin() -> Job:
        old = settings.website_defaults().given_for(start_urls)
        if form.source_id:  # Its secrets were given for its own sites, whatever is looked at.
            old = settings.options_of(service, websites.find(service, base_row, form.source_id))
        options = settings.changed(old, form.settings, SourceKind.WEBSITE)
        options = settings.with_chosen_sites(service, options, form.sites)
        settings.check_sites(caller, old, options, form.settings)
        request = CrawlRequest(start_urls, runs.checked(RunOptions(**options.dump() | this_run)))
        deleted = service.store.base(base_row.knowledge_base_id).exclusions.where()
        with service.store.transaction():
            job = submit(service, base_row.tenant, JobKind.DISCOVERY, request, read_at=service.clock())
            base = service.store.base(job.knowledge_base_id)
            base.exclusions.put(deleted)
            exclusions.lift(base, map(urls.page_key, start_urls))
        return job

    def read() -> Result:
        base = service.store.base(job.knowledge_base_id)
        crawl = base.crawl(job.crawl_id)
        assert crawl is not None
        return result(base, crawl)

    job = await asyncio.to_thread(begin)
    try:
        await until_ended(service, job)
        return await asyncio.to_thread(read)
    finally:
        await asyncio.to_thread(lifecycle.erase, service, job)


def _text(base: KnowledgeBase, crawl: Crawl) -> dict[str, Any]:
    if (document := next(base.documents.all(), None)) is None:
        return {
            "url": crawl.start_urls[0],
            "title": None,
            "markdown": None,
            "error": str(runs.start_error(base, crawl)),
        }
    markdown = base.contents.load([document.content_id])[document.content_id].markdown
    return {"url": document.url, "title": document.title, "markdown": markdown, "error": None}


def _tree(base: KnowledgeBase, crawl: Crawl) -> dict[str, Any]:
    """Each page stands under the nearest kept page on the way that led to it."""
    frontier, titles = base.frontier(crawl), {each.key: each.title for each in base.documents.all()}
    entries = {
        entry.key: entry for state in (State.KEPT, State.FAILED, State.SKIPPED) for entry in frontier.in_state(state)
    }
    kept = sorted(
        (each for each in entries.values() if each.state == State.KEPT), key=lambda each: (each.depth, each.url)
    )
    nodes: dict[str, Any] = {
        each.key: {"url": each.url, "title": titles.get(each.key), "children": []} for each in kept
    }

    def parent_of(entry: Entry) -> Any:
        while entry.found_on and (above := entries.get(urls.page_key(entry.found_on))) and above.depth < entry.depth:
            if above.key in nodes:
                return nodes[above.key]
            entry = above
        return None

    roots: list[Any] = []
    for entry in kept:
        (parent["children"] if (parent := parent_of(entry)) else roots).append(nodes[entry.key])
    for start in (each for each in entries.values() if each.depth == 0 and each.reason == Reason.REDIRECT):
        node = nodes.get(urls.page_key(start.detail or start.url))
        if node and urls.split(node["url"]).site != urls.split(start.url).site:
            node["url"] = start.url  # A page without a parent gets the secrets, and the user did not name that site.
    typed = {url: number for number, url in enumerate(crawl.start_urls)}
    roots.sort(key=lambda node: typed.get(node["url"], len(typed)))
    listed = (each for each in entries.values() if each.state != State.KEPT and _is_listed(each))
    skipped = [
        {"url": each.url, "reason": _reason(each), "detail": each.detail, "found_on": each.found_on}
        for each in sorted(listed, key=lambda each: (each.depth, each.url))[: limits.SOURCE_PAGES]
    ]
    return {"pages": roots, "skipped": skipped, "timed_out": crawl.stopped_by == Reason.TIMEOUT}


def _is_listed(entry: Entry) -> bool:
    return entry.reason not in _UNLISTED or (entry.depth == 0 and entry.reason != Reason.REDIRECT)


def _reason(entry: Entry) -> str | None:
    return "failed" if entry.state == State.FAILED else "outside" if entry.reason in _OUTSIDE else entry.reason
