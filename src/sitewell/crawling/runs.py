"""How a crawl begins, or takes up an unfinished one, and how it ends."""

import time
from collections.abc import Callable, Sequence

from sitewell import urls
from sitewell.errors import PageError, UsageError
from sitewell.options import CrawlOptions, RunOptions, Tag, tagged
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Document, Event, EventKind, Reason, State, Status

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


def checked(options: CrawlOptions | None, typed_urls: Sequence[str] = ()) -> RunOptions:
    """With the selectors checked too, which takes the HTML parser, and the secrets bound to the URLs' sites."""
    if not isinstance(options, CrawlOptions | None):
        raise UsageError(f"options must be a CrawlOptions, not {type(options).__name__}")
    whole = options if isinstance(options, RunOptions) else RunOptions(**dict(options or {}))
    for field in tagged(Tag.SELECTOR):
        given = getattr(whole, field)
        for selector in [given] if isinstance(given, str) else given or ():
            from sitewell.extraction.html.parsing import check_selector

            check_selector(field, selector)
    return whole.given_for(typed_urls) if typed_urls else whole


def is_same_job(crawl: Crawl, start_urls: Sequence[str], options: RunOptions) -> bool:
    return crawl.start_urls == _addresses(start_urls) and not _differs(crawl, options, Tag.SCOPE | Tag.TEXT)


def begin(base: KnowledgeBase, start_urls: Sequence[str], options: RunOptions) -> Crawl:
    """A new crawl, in place of any unfinished one."""
    with base.transaction():
        last = base.last_crawl()
        crawl = base.add_crawl(_addresses(start_urls), options.without_secrets())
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
    base: KnowledgeBase, crawl: Crawl, options: RunOptions, limit: Reason | None, is_mine: Callable[[Document], bool]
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


def _goes_further(last: Crawl, options: RunOptions) -> bool:
    """Whether this run carries on where the last one stopped, rather than refreshing it."""
    return last.status == Status.RUNNING or bool(last.stopped_by and _differs(last, options, Tag.LIMIT))


def _differs(crawl: Crawl, options: RunOptions, tags: Tag) -> bool:
    # An option that the release which stored the crawl did not have was at its default.
    before, now = RunOptions().without_secrets() | crawl.options, options.without_secrets()
    return any(before[name] != now[name] for name in tagged(tags) if name in now)


def _addresses(start_urls: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(urls.page_address, start_urls)))
