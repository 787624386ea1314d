"""Firecrawl's words into the core's."""

import json
import secrets
from dataclasses import asdict, dataclass, replace
from typing import Any

from sitewell import limits, precedence, urls
from sitewell.api.firecrawl import request as firecrawl
from sitewell.crawling import runs
from sitewell.crawling.policy.scope import searcher
from sitewell.deliver.destinations import FirecrawlWebhook, Subscription
from sitewell.deliver.dialects.firecrawl import Shape
from sitewell.deliver.routes import Route
from sitewell.errors import OptionError, UsageError
from sitewell.fetch.guard.addresses import Guard
from sitewell.options import Action, RunOptions, Screenshot
from sitewell.service.crawls.history import History, recipe_of
from sitewell.service.crawls.requests import CrawlRequest, checked_urls

_MOST_CONCURRENCY = 64
_UNASKED_MAX_AGE = 14_400_000  # The Python client adds it to nearly every request, so it shows no wish for a copy.
_DESKTOP, _PHONE = (1_920, 1_080), (360, 800)
_MAP_SECONDS = 30
_PAGES_SEARCHED = 5_000
_LONGEST_WARNING = 1_000
_SENDERS_OWN = ("host", "content-length", "transfer-encoding", "connection", "x-firecrawl-signature")
_FIELDS = {"include_selectors": "includeTags", "exclude_selectors": "excludeTags", "wait_for": "actions"}
_NAMED_PAGES = {
    "depth": 0,
    "max_pages": None,
    "follows_links": False,
    "keeps_start_addresses": True,
    "reads_any_text": True,
}


@dataclass(frozen=True)
class Translation:
    crawl: CrawlRequest
    shape: Shape
    history: History
    routes: list[Route]

    def arguments(self) -> dict[str, Any]:
        """For `submit`."""
        return {"shape": self.shape.dump(), "history": asdict(self.history), "routes": self.routes}


@dataclass(frozen=True)
class Translator:
    guard: Guard
    api_key: str
    server_url: str

    def scrape(self, request: firecrawl.ScrapeRequest) -> Translation:
        rules = _NAMED_PAGES | {"ignore_robots": True, "retries": 1}
        return self._translated(request, request, self._named(request.url), rules)

    def batch(self, request: firecrawl.BatchRequest) -> tuple[Translation, list[str]]:
        """With the URLs that were left out."""
        named, invalid = dict[str, str](), list[str]()
        for typed in filter(None, request.urls):
            precedence.checkpoint()
            try:
                named |= self._named(typed, "urls")
            except UsageError:
                invalid.append(typed)
        if not named or (invalid and not request.ignore_invalid_urls):
            checked_urls(invalid or [""], "urls", self.guard)  # It raises, and names them all.
        return self._translated(request, request, named, _NAMED_PAGES | {"is_by_hand": True}), invalid

    def crawl(self, request: firecrawl.CrawlRequest) -> Translation:
        has_sitemap, depth = request.sitemap != "skip", request.max_discovery_depth
        rules = {
            "depth": 1 if depth == 0 and has_sitemap else depth,  # A sitemap's pages are one hop away here.
            "follows_links": request.sitemap != "only" and depth != 0,
            "sitemap": has_sitemap,
            "max_pages": request.limit,
            "allowed": _patterns("includePaths", request.include_paths),
            "blocked": _patterns("excludePaths", request.exclude_paths),
            "patterns_see_paths": not request.regex_on_full_url,
            "same_path": not request.crawl_entire_domain,
            "allow_subdomains": request.allow_subdomains,
            "reads_linked_sites": request.allow_external_links,
            "drops_queries": request.ignore_query_parameters,
            "ignore_robots": request.ignore_robots_txt,
            "delay": "auto" if request.delay is None else request.delay,
        }
        return self._translated(request, request.scrape_options, self._named(request.url), rules)

    def map(self, request: firecrawl.MapRequest) -> CrawlRequest:
        start_urls = checked_urls([request.url], "url", self.guard)
        is_sitemap_only = request.sitemap == "only"
        options = RunOptions(
            depth=None,
            # A crawl that is full reads no sitemap, so there is room for one page after the first.
            max_pages=2 if is_sitemap_only else max(request.limit, _PAGES_SEARCHED if request.search else 2),
            sitemap=request.sitemap != "skip",
            follows_links=not is_sitemap_only,
            same_path=True,
            allow_subdomains=request.include_subdomains,
            drops_queries=request.ignore_query_parameters,
            headers=_language_header(request.location),
            delay="auto",
            retries=1,
            time_limit=request.timeout / 1000 or _MAP_SECONDS,
            learns_template=False,
        )
        return CrawlRequest(start_urls, runs.checked(options, start_urls))

    def _translated(
        self,
        request: firecrawl.Fields,
        page: firecrawl.ScrapeOptions,
        named: dict[str, str],
        rules: dict[str, Any],
    ) -> Translation:
        """`named` has the start URLs, each with how it was typed."""
        start_urls, tracking = list(named), page.format("changeTracking")
        routes = []
        if isinstance(request, firecrawl.InBackground):
            routes = [self._route(request.webhook)] if request.webhook else []
            if request.max_concurrency:
                concurrency = min(request.max_concurrency, _MOST_CONCURRENCY)
                rules = rules | {"concurrency": concurrency, "has_own_concurrency": True}
        try:
            fields = _content(page) | _fetching(page) | rules
            options = runs.checked(RunOptions(**fields, answers_every_start=True), start_urls)
        except OptionError as error:
            raise OptionError(_FIELDS.get(error.field, error.field), error.problem) from None
        is_crawl = isinstance(request, firecrawl.CrawlRequest)
        shape = Shape(
            formats=[each.type for each in page.formats] or ["markdown"],
            is_batch=not is_crawl,
            with_diffs=tracking is not None and "git-diff" in tracking.modes,
            most_pdf_pages=page.parsers[0].max_pages if page.parsers else None,
            spellings=_spellings(named),
            server_url=self.server_url,
            link_secret=secrets.token_hex(16),
            warning=warning_about(request),
        )
        history = History(recipe=recipe_of(options), offers_copies=page.store_in_cache)
        if tracking:
            history = replace(history, tag=tracking.tag, series=urls.page_key(start_urls[0]) if is_crawl else None)
        elif page.max_age != _UNASKED_MAX_AGE:
            history = replace(history, max_age=page.max_age / 1000)
        return Translation(CrawlRequest(start_urls, options), shape, history, routes)

    def _named(self, typed: str, field: str = "url") -> dict[str, str]:
        return {checked_urls([typed], field, self.guard)[0]: typed}

    def _route(self, webhook: firecrawl.Webhook) -> Route:
        try:
            headers = RunOptions(headers=webhook.headers).headers
        except OptionError as error:
            raise OptionError("webhook.headers", error.problem) from None
        for name in headers:
            if name.lower() in _SENDERS_OWN or name.lower().startswith("webhook-"):
                raise OptionError("webhook.headers", f"{name} is set by the server")
        destination = FirecrawlWebhook(
            url=webhook.url,
            headers=tuple(headers.items()),
            metadata=json.dumps(webhook.metadata),
            events=tuple(webhook.events),
        )
        route = Route(destination, Subscription(on_find="page" in webhook.events, on_website_status=True), self.api_key)
        route.check(self.guard)
        return route


def warning_about(request: firecrawl.Fields) -> str | None:
    names = ", ".join(dict.fromkeys(request.ignored()))
    return f"Sitewell ignores these fields: {names}"[:_LONGEST_WARNING] if names else None


def _content(page: firecrawl.ScrapeOptions) -> dict[str, Any]:
    return {
        "include_selectors": list(filter(None, page.include_tags)) or (() if page.only_main_content else "body"),
        "exclude_selectors": list(filter(None, page.exclude_tags)),
        "image_links": True,
        "documents": page.parsers != [],
        "keeps_details": True,
        "keeps_html": page.format("rawHtml") is not None,
        "keeps_content_html": page.format("html") is not None,
        "learns_template": page.format("changeTracking") is None,
    }


def _fetching(page: firecrawl.ScrapeOptions) -> dict[str, Any]:
    if page.wait_for + sum(each.milliseconds or 0 for each in page.actions) > 1000 * limits.ACTION_SECONDS:
        raise OptionError("actions", f"the waits and waitFor add up to more than {limits.ACTION_SECONDS} s")
    options: dict[str, Any] = {
        "headers": _language_header(page.location) | {name.title(): value for name, value in page.headers.items()},
        "delay": "auto",
        "checks_certificates": not page.skip_tls_verification,
        "sleep": page.wait_for / 1000,
        "actions": list(map(_action, page.actions)),
        "render_js": True if page.actions or page.mobile else None,
        "viewport": _PHONE if page.mobile else _DESKTOP,
        "is_mobile": page.mobile,
    }
    if page.mobile:
        options["user_agent"] = f"{RunOptions.model_fields['user_agent'].default} Mobile"
    if page.timeout:
        options |= {"timeout": page.timeout / 1000, "page_load_timeout": page.timeout}
    if picture := page.format("screenshot"):
        options |= {"screenshot": "full" if picture.full_page else "viewport", "screenshot_quality": picture.quality}
        options |= {"viewport": picture.viewport.size} if picture.viewport else {}
    return options


def _action(action: firecrawl.Action) -> Action:
    if action.selector:
        runs.checked(RunOptions(wait_for=action.selector))
    viewport = action.viewport.size if action.viewport else None
    fields = {
        "kind": "snapshot" if action.type == "scrape" else action.type,
        "selector": action.selector,
        "every": action.all,
        "text": (action.key if action.type == "press" else action.text) or "",
        "seconds": (action.milliseconds or 0) / 1000,
        "screens": -1 if action.direction == "up" else 1,
        "screenshot": Screenshot(full_page=action.full_page, quality=action.quality, viewport=viewport),
    }
    return Action.model_validate(fields)


def _language_header(location: firecrawl.Location | None) -> dict[str, str]:
    return {"Accept-Language": ",".join(location.languages)} if location and location.languages else {}


def _spellings(named: dict[str, str]) -> dict[str, str]:
    """Not of one that holds a password."""
    pairs = ((url, text) for url, text in named.items() if not urls.split(url).userinfo)
    return {address: text for url, text in pairs if (address := urls.page_address(url)) != text}


def _patterns(field: str, texts: list[str]) -> list[str]:
    patterns = list(filter(None, texts))
    try:
        searcher(patterns)
    except UsageError as error:
        raise OptionError(field, str(error)) from None
    return patterns
