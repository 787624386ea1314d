"""How a crawl begins, or takes up an unfinished one, and how it ends."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from sitewell import urls
from sitewell.errors import PageError, UsageError
from sitewell.options import CrawlOptions
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Document, Event, EventKind, Reason, State, Status

# They change how a run goes, not what it finds.
_MANNERS = ("delay", "timeout", "retries", "concurrency", "implicit_timeout", "page_load_timeout", "script_timeout")
_SELECTORS = ("include_selectors", "exclude_selectors", "click")
_LIMITS = ("depth", "max_pages", "max_requests")
_TRUSTED_SECONDS = 86_400
_BATCH = 500

_START_PROBLEMS: dict[str | None, str] = {
    Reason.ROBOTS: "robots.txt forbids it",
    Reason.EXCLUDED: "it matches an exclude pattern",
    Reason.FILE_TYPE: "it is not a web page",
    Reason.DOCUMENT: "it is a PDF or Office document, and documents were not asked for",
    Reason.EMPTY: "the page has no content",
    Reason.URL_TOO_LONG: "its address is too long",
    Reason.TIMEOUT: "the time limit came first",
    Reason.DUPLICATE: "it has the same text as another page",
}


def checked(options: CrawlOptions | None) -> CrawlOptions:
    """With the selectors checked too, which takes the HTML parser."""
    if options is None:
        return CrawlOptions()
    if not isinstance(options, CrawlOptions):
        raise UsageError(f"options must be a CrawlOptions, not {type(options).__name__}")
    selectors = [(field, each) for field in _SELECTORS for each in getattr(options, field)]
    for field, selector in selectors + ([("wait_for", options.wait_for)] if options.wait_for else []):
        from sitewell.extraction.html.parsing import check_selector

        check_selector(field, selector)
    return options


def is_same_job(crawl: Crawl, start_urls: Sequence[str], options: CrawlOptions) -> bool:
    return crawl.start_urls == _addresses(start_urls) and not _differing(crawl, options) - set(_MANNERS)


def begin(base: KnowledgeBase, start_urls: Sequence[str], options: CrawlOptions) -> Crawl:
    """A new crawl, in place of any unfinished one."""
    with base.transaction():
        last = base.last_crawl()
        crawl = base.add_crawl(_addresses(start_urls), options.without_credentials())
        if last and _goes_further(last, options):
            crawl.trusted_since = max(last.trusted_since or last.started_at, crawl.started_at - _TRUSTED_SECONDS)
            base.save_crawl(crawl)
        if last and last.status == Status.RUNNING:
            abandon(base, last, Status.CANCELLED)
    return crawl


def abandon(base: KnowledgeBase, crawl: Crawl, status: Status) -> None:
    base.frontier(crawl).skip_the_rest(Reason.STOPPED)
    end(base, crawl, status)


def finish(
    base: KnowledgeBase, crawl: Crawl, options: CrawlOptions, limit: Reason | None, is_mine: Callable[[Document], bool]
) -> None:
    frontier = base.frontier(crawl)
    with base.transaction():
        if limit and frontier.next_level() is not None:
            frontier.skip_the_rest(limit)
            crawl.stopped_by = None if limit is Reason.STOPPED else limit
        elif options.depth and frontier.tally()[Reason.DEPTH_LIMIT]:
            crawl.stopped_by = Reason.DEPTH_LIMIT

        if not crawl.roots:
            crawl.error = str(start_error(base, crawl))
        elif not options.skip_404 and (broken := frontier.first_broken_link()):
            where = f" on {broken.found_on}" if broken.found_on else ""
            crawl.error = f"broken link{where}: {broken.url} gave {broken.detail}"
        elif options.prune and crawl.kept:
            for gone in parts(filter(is_mine, base.documents.gone()), _BATCH):
                base.delete_documents(crawl, gone)
        end(base, crawl, Status.FAILED if crawl.error else Status.COMPLETED)


def end(base: KnowledgeBase, crawl: Crawl, status: Status) -> None:
    crawl.status, crawl.finished_at = status, time.time()
    base.save_crawl(crawl)
    base.events.append(crawl.id, [Event(EventKind.END, crawl.finished_at, error=crawl.error)])


def start_error(base: KnowledgeBase, crawl: Crawl) -> PageError:
    """Why the first start URL gave no page."""
    url = crawl.start_urls[0]
    start = next(iter(base.frontier(crawl).by("key", [urls.page_key(url)])), None)
    if start is None or start.state == State.OPEN:
        return PageError(f"{url}: {crawl.error or 'the crawl ended before it was read'}")
    if start.state == State.FAILED:
        return PageError(f"{start.url}: {start.detail}", start.status)
    return PageError(f"{start.url}: {why_no_page(start.reason, start.detail)}", start.status)


def why_no_page(reason: str | None, detail: str | None) -> str:
    return _START_PROBLEMS.get(reason, f"it was skipped ({reason})") + (f" ({detail})" if detail else "")


def _goes_further(last: Crawl, options: CrawlOptions) -> bool:
    """Whether this run carries on where the last one stopped, rather than refreshing it."""
    return last.status == Status.RUNNING or bool(last.stopped_by and _differing(last, options) & set(_LIMITS))


def _differing(crawl: Crawl, options: CrawlOptions) -> set[str]:
    # An option that the release which stored the crawl did not have was at its default.
    before: dict[str, Any] = CrawlOptions().without_credentials() | crawl.options
    now = options.without_credentials()
    return {name for name in before if before[name] != now.get(name)}


def _addresses(start_urls: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(urls.page_address, start_urls)))
