"""Looks at a site for the user to choose from, and saves nothing."""

import asyncio
import heapq
from collections.abc import Callable, Mapping
from functools import partial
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
from sitewell.service.sources import imports, settings, websites
from sitewell.service.sources.imports import Payload
from sitewell.service.sources.settings import LinkDetection, Settings, Sites
from sitewell.service.tenants.keys import Caller
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry, Reason, SourceKind, State
from sitewell.store.server.records import Job, JobKind, KnowledgeBaseRow

Result = TypeVar("Result")

_PREVIEW_SECONDS = 120
_TRIAL_SECONDS, _TRIAL_PAGES, _TRIAL_SKIPS = 20, 200, 1_000
_OUTSIDE = (Reason.OTHER_SITE, Reason.OUTSIDE_PATH)
_BY_CHOICE = (Reason.FILTER, Reason.EXCLUDED, Reason.OUTSIDE_PATH, Reason.PAGE_LIMIT, Reason.DEPTH_LIMIT)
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
    import_id: str | None = Field(default=None, description="As `source_id`, for an import.")


class TrialImport(Payload):
    import_id: str | None = Field(default=None, description="Starts from this import's payload and secrets.")


async def discover(service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: Search) -> dict[str, Any]:
    this_run = {
        "depth": form.depth if form.subpages else 0,
        "max_pages": limits.SOURCE_PAGES,
        "same_path": True,
        "documents": not form.subpages,
        "click": form.click if form.subpages else (),
        "filter": form.filter if form.subpages else (),
        "exclude": form.exclude if form.subpages else (),
        "ignore_robots": not form.respect_robots,
        "include_selectors": (),
        "retries": 1,
        "time_limit": form.timeout,
        "follows_links": form.subpages,
    }

    def tree(base: KnowledgeBase, crawl: Crawl) -> dict[str, Any]:
        known = {page.key for page in service.store.source_pages.where(source_id=form.source_id or "")}
        removed = {each.key for each in service.store.base(base_row.knowledge_base_id).exclusions.where()}
        return _tree(base, crawl, dict.fromkeys(removed, "removed") | dict.fromkeys(known, "known"))

    start_urls = await asyncio.to_thread(checked_urls, form.urls, "urls", service.guard)
    options = partial(_options_for, service, caller, base_row, form, start_urls)
    return await _look(service, base_row, start_urls, options, this_run, tree)


async def preview(service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: Preview) -> dict[str, Any]:
    this_run = {
        "depth": 0,
        "documents": True,
        "filter": (),
        "exclude": (),
        "subject": None,
        "sitemap": False,
        "retries": 0,
        "time_limit": _PREVIEW_SECONDS,
        "follows_links": False,
        "is_by_hand": True,
    }
    start_urls = checked_urls([form.url], "url", service.guard)
    options = partial(_options_for, service, caller, base_row, form, start_urls)
    return await _look(service, base_row, start_urls, options, this_run, _text)


async def try_import(service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: TrialImport) -> dict[str, Any]:
    """The start of the import's own crawl, so that no other code decides what it would keep."""
    payload = imports.checked(service, form)

    def options() -> RunOptions:
        if form.import_id:
            source = websites.find(service, base_row, form.import_id, SourceKind.IMPORT)
        else:
            source = imports.find_or_make(service, service.store.base(base_row.knowledge_base_id), payload.urls)
        source = imports.configured(service, caller, source, payload, is_edit=bool(form.import_id))
        whole = settings.options_of(service, source)
        return whole.model_copy(update={"max_pages": min(whole.max_pages or _TRIAL_PAGES, _TRIAL_PAGES)})

    this_run = {"retries": 0, "time_limit": _TRIAL_SECONDS}
    return await _look(service, base_row, payload.urls, options, this_run, _kept_and_not)


def _options_for(
    service: Service, caller: Caller, base_row: KnowledgeBaseRow, form: _Look, start_urls: list[str]
) -> RunOptions:
    """Saved secrets were given for their source's own sites, whatever is looked at."""
    old, kind = settings.website_defaults().given_for(start_urls), SourceKind.WEBSITE
    if isinstance(form, Preview) and form.import_id:
        kind = SourceKind.IMPORT
        old = settings.options_of(service, websites.find(service, base_row, form.import_id, kind))
    elif form.source_id:
        old = settings.options_of(service, websites.find(service, base_row, form.source_id))
    options = settings.with_chosen_sites(service, settings.changed(old, form.settings, kind), form.sites)
    settings.check_sites(caller, old, options, form.settings)
    return options


async def _look(
    service: Service,
    base_row: KnowledgeBaseRow,
    start_urls: list[str],
    options: Callable[[], RunOptions],
    this_run: dict[str, Any],
    result: Callable[[KnowledgeBase, Crawl], Result],
) -> Result:
    def begin() -> Job:
        request = CrawlRequest(start_urls, runs.checked(RunOptions(**options().dump() | this_run)))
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


def _kept_and_not(base: KnowledgeBase, crawl: Crawl) -> dict[str, Any]:
    frontier = base.frontier(crawl)
    left_out = (each for state in (State.FAILED, State.SKIPPED) for each in frontier.in_state(state))
    listed = (each for each in left_out if each.reason not in (Reason.REDIRECT, Reason.FILE_TYPE))
    return {
        "pages": [{"url": each.url, "title": each.title} for each in base.documents.all()],
        "skipped": [
            {"url": each.url, "reason": each.reason or "failed", "detail": each.detail}
            for each in heapq.nsmallest(
                _TRIAL_SKIPS, listed, key=lambda each: (each.reason not in _BY_CHOICE, each.key)
            )
        ],
        "stopped_by": crawl.stopped_by,
        "error": crawl.error,
    }


def _tree(base: KnowledgeBase, crawl: Crawl, states: Mapping[str, str]) -> dict[str, Any]:
    """Each page stands under the nearest kept page on the way that led to it. `states` has those that are not new."""
    frontier, titles = base.frontier(crawl), {each.key: each.title for each in base.documents.all()}
    entries = {
        entry.key: entry for state in (State.KEPT, State.FAILED, State.SKIPPED) for entry in frontier.in_state(state)
    }
    kept = sorted(filter(_is_page, entries.values()), key=lambda each: (each.depth, each.url))
    nodes: dict[str, Any] = {
        each.key: {"url": each.url, "title": titles.get(each.key), "state": states.get(each.key, "new"), "children": []}
        for each in kept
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
    listed = (each for each in entries.values() if not _is_page(each) and _is_listed(each))
    skipped = [
        {
            "url": each.url,
            "reason": _reason(each),
            "detail": each.detail,
            "found_on": each.found_on,
            "state": states.get(each.key, "new"),
        }
        for each in sorted(listed, key=lambda each: (each.depth, each.url))[: limits.SOURCE_PAGES]
    ]
    return {"pages": roots, "skipped": skipped, "timed_out": crawl.stopped_by == Reason.TIMEOUT}


def _is_page(entry: Entry) -> bool:
    """A file that the user typed has no subpages, but can be a page. Files that are only linked are not downloaded."""
    return entry.state == State.KEPT or (entry.depth == 0 and entry.reason == Reason.DOCUMENT)


def _is_listed(entry: Entry) -> bool:
    return entry.reason not in _UNLISTED or (entry.depth == 0 and entry.reason != Reason.REDIRECT)


def _reason(entry: Entry) -> str | None:
    return "failed" if entry.state == State.FAILED else "outside" if entry.reason in _OUTSIDE else entry.reason
