"""Spider's words into the core's."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from sitewell import limits, precedence, urls
from sitewell.api.spider.request import SpiderRequest
from sitewell.crawling import runs
from sitewell.crawling.policy.scope import searcher
from sitewell.deliver.destinations import Subscription
from sitewell.deliver.dialects.spider import Shape
from sitewell.deliver.routes import Route, routes_of
from sitewell.errors import OptionError, UsageError
from sitewell.fetch.guard.addresses import Guard
from sitewell.options import RunOptions
from sitewell.service.crawls.requests import CrawlRequest, checked_urls

# A line end, or a comma before a space or a URL. Starting with a set lets `re` skip fast through a long text.
_BETWEEN_URLS = re.compile(r"[,\r\n](?:(?<!,)|(?=\s|(?i:https?://)))")
# Dots, question marks, plus signs and brackets all occur in real URLs.
_ONLY_IN_A_PATTERN = re.compile(r"[\\*]|\.\+|\$$|\(\?|\[\^|\][+?{]|\([^()?|]*\|[^()]*\)")
_MOST_PATTERNS = 200
_MOST_CONCURRENCY = 64
_LONGEST_TIMEOUT_IN_SECONDS = 255  # Spider's clients disagree on the unit; those that mean seconds stop here.
_FIELDS = {"include_selectors": "root_selector", "exclude_selectors": "exclude_selector", "sleep": "wait_for.delay",
           "implicit_timeout": "wait_for", "timeout": "request_timeout"}  # fmt: skip


@dataclass(frozen=True)
class Translation:
    crawl: CrawlRequest
    shape: Shape
    routes: list[Route]


def translate(request: SpiderRequest, api_key: str, guard: Guard, *, follows_links: bool) -> Translation:
    typed = _each_url(request.url)
    if len(typed) > limits.START_URLS:
        raise OptionError("url", f"there may be at most {limits.START_URLS:,}")
    start_urls = checked_urls(typed, "url", guard)
    routes = routes_of(request.webhook, request.data_connectors, api_key, unasked=Subscription())
    routes += routes_of(request.webhooks, None, api_key, unasked=Subscription())
    for route in routes:
        route.check(guard)
    shape = Shape(
        formats=request.return_format,
        metadata=request.metadata,
        links=request.return_page_links,
        headers=request.return_headers,
        binary=request.binary,
    )
    known = _known_keys(request.blacklist)
    rules: dict[str, Any] = {
        "blocked": _patterns("blacklist", [text for text in request.blacklist if text not in known]),
        "allowed": _patterns("whitelist", request.whitelist),
        "other_hosts": _hosts(request.external_domains),
        "budget": _budget(request, start_urls),
        "sitemap_path": request.sitemap_path,
        "time_limit": request.crawl_timeout.seconds or None,
        "follows_links": follows_links and not request.sitemap_only,
        "has_own_concurrency": bool(request.concurrency_limit),
        "answers_every_start": True,
        "keeps_html": "raw" in shape.formats,
        "keeps_headers": shape.headers or any(route.subscription.on_find_metadata for route in routes),
    }
    try:
        reach = (
            _reach(request, len(start_urls)) if follows_links else {"depth": 0, "max_pages": None, "documents": True}
        )
        options = runs.checked(
            RunOptions(**rules, **reach, **_requests(request), **_browser(request), **_content(request)), start_urls
        )
    except OptionError as error:
        raise OptionError(_FIELDS.get(error.field, error.field), error.problem) from None
    return Translation(CrawlRequest(start_urls, options, known_keys=list(known.values())), shape, routes)


def _each_url(texts: list[str]) -> list[str]:
    if sum(map(len, texts)) > limits.START_URLS * (limits.URL_LENGTH + len(",\r\n")):
        raise OptionError("url", f"it is longer than {limits.START_URLS:,} URLs of {limits.URL_LENGTH:,} characters")
    found = [part for text in texts for part in map(str.strip, _BETWEEN_URLS.split(text)) if part]
    return found or [""]


def _reach(request: SpiderRequest, starts: int) -> dict[str, Any]:
    caps = (min(request.limit * starts, 10**9), request.budget.get("*", 0))
    return {
        "depth": request.depth or None,
        "max_pages": min(filter(None, caps), default=None),
        "max_requests": None,  # A resumed crawl walks through every page that its client has.
        "documents": request.limit == 1,  # That is how the official client scrapes.
        "same_domain": "*" not in request.external_domains,
        "allow_subdomains": request.subdomains,
        "sitemap": request.sitemap or request.sitemap_only or bool(request.sitemap_path),
    }


def _requests(request: SpiderRequest) -> dict[str, Any]:
    timeout = request.request_timeout
    given = {
        "timeout": timeout / 1000 if timeout > _LONGEST_TIMEOUT_IN_SECONDS else timeout,
        "concurrency": min(request.concurrency_limit, _MOST_CONCURRENCY),
        "user_agent": request.user_agent,
        "cookies": request.cookies,
        "headers": request.headers,
        "ignore_robots": not request.respect_robots,
    }
    return {name: value for name, value in given.items() if value} | {
        "delay": "auto" if request.delay is None else request.delay / 1000
    }


def _browser(request: SpiderRequest) -> dict[str, Any]:
    wait_for = request.wait_for if request.wait_for and request.wait_for.model_fields_set else None
    extent = ("full" if request.full_page else "viewport") if "screenshot" in request.return_format else None
    if request.request == "http":
        if extent:
            raise OptionError("request", 'is "http", but a screenshot needs a browser')
        if wait_for or request.scroll:
            raise OptionError("wait_for" if wait_for else "scroll", 'needs a browser, but request is "http"')
        return {"render_js": False}
    options: dict[str, Any] = {
        "scroll": "step" if request.scroll else None,
        "screenshot": extent,
        "viewport": request.viewport and (request.viewport.width, request.viewport.height),
    }
    if wait_for and (element := wait_for.selector or wait_for.dom):
        options["wait_for"] = element.selector or None
        options |= {"implicit_timeout": element.timeout.seconds} if element.timeout.seconds else {}
    if wait_for and wait_for.delay:
        options["sleep"] = wait_for.delay.timeout.seconds
    return options | {"render_js": True if wait_for or request.request != "smart" else None}


def _content(request: SpiderRequest) -> dict[str, Any]:
    is_main_only = request.readability or (request.filter_main_only and request.filter_output_main_only)
    return {
        "include_selectors": request.root_selector or (() if is_main_only else "body"),
        "exclude_selectors": request.exclude_selector or (),
        "image_links": not (request.filter_images or request.filter_output_images),
    }


def _budget(request: SpiderRequest, start_urls: list[str]) -> dict[str, int]:
    budget = {f"/{path.removeprefix('/')}": most for path, most in request.budget.items() if path != "*"}
    sites = Counter(urls.split(url).site for url in start_urls)
    if request.limit and len(sites) > 1:  # The limit is for each start URL.
        budget |= {f"{site}/": request.limit * count for site, count in sites.items()}
    return budget


def _known_keys(blacklist: list[str]) -> dict[str, str]:
    """By the entries that are plain URLs."""
    keys = {}
    for text in blacklist:
        precedence.checkpoint()
        if url := _plain_url(text):
            keys[text] = urls.page_key(url)
    return keys


def _plain_url(text: str) -> str | None:
    url = None if _ONLY_IN_A_PATTERN.search(text) else urls.resolve("about:blank", text)
    return url if url and urls.is_web(url) else None


def _patterns(field: str, texts: list[str]) -> list[str]:
    patterns = list(filter(None, texts))
    if len(patterns) > _MOST_PATTERNS:
        raise OptionError(field, f"there may be at most {_MOST_PATTERNS} patterns")
    try:
        searcher(patterns)
    except UsageError as error:
        raise OptionError(field, str(error)) from None
    return patterns


def _hosts(domains: list[str]) -> list[str]:
    try:
        return [urls.split(urls.parse_start_url(each)).site for each in domains if each != "*"]
    except UsageError as error:
        raise OptionError("external_domains", str(error)) from None
