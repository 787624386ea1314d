"""How a crawl begins, or takes up an unfinished one, and how it ends."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from sitewell import urls
from sitewell.crawling.outcomes import why_no_page
from sitewell.crawling.ownership import let_go
from sitewell.crawling.site.profile import SiteProfile
from sitewell.errors import ErrorCode, OptionError, PageError, UsageError
from sitewell.fetch.access.access import Access
from sitewell.options import CrawlOptions, RunOptions, Tag, tagged
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import (
    FOLDER_SOURCE,
    Crawl,
    Event,
    EventKind,
    Reason,
    Source,
    SourceKind,
    State,
    Status,
)

_TRUSTED_SECONDS = 86_400
_BATCH = 500
_SKIPPED_AT_ONCE = 1_000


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
    if not typed_urls:
        return whole
    whole = whole.given_for(typed_urls)
    if whole.cookie_file:
        _check_cookie_file(whole)
    return whole


def _check_cookie_file(options: RunOptions) -> None:
    """Only for the given sites: an odd cookie of another must not spoil a whole browser's export."""
    cookies = Access(options).file_cookies
    if not cookies:
        raise OptionError("cookie_file", f"holds no cookie for {urls.split(options.sites[0]).host}")
    for cookie in cookies:
        if not cookie.fits_a_header:
            raise OptionError("cookie_file", f"the cookie {cookie.name!r} holds a semicolon or a control character")


def is_same_job(crawl: Crawl, start_urls: Sequence[str], options: RunOptions) -> bool:
    return crawl.start_urls == _addresses(start_urls) and not _differs(crawl, options, Tag.SCOPE | Tag.TEXT)


def begin(base: KnowledgeBase, start_urls: Sequence[str], options: RunOptions) -> Crawl:
    """A new crawl of a folder's one source, in place of any unfinished one."""
    with base.transaction():
        last, source = base.last_crawl(), folder_source(base, _addresses(start_urls), options.dump(with_secrets=False))
        crawl = base.add_crawl(source.start_urls, options.without_secrets(), source)
        if last and _goes_further(last, options):
            crawl.trusted_since = max(last.trusted_since or last.started_at, crawl.started_at - _TRUSTED_SECONDS)
            crawl.profile = crawl.profile | {"is_catching_up": last.error_code == ErrorCode.RETRY_LATER}
            base.save_crawl(crawl)
        if last and last.status == Status.RUNNING:
            abandon(base, last, Status.CANCELLED)
    return crawl


def folder_source(base: KnowledgeBase, start_urls: list[str], options: dict[str, Any]) -> Source:
    new = Source(FOLDER_SOURCE, base.id, SourceKind.IMPORT, "", [], {}, time.time())
    source = (base.sources.one(id=FOLDER_SOURCE) or new)._replace(start_urls=start_urls, options=options)
    base.sources.put([source])
    return source


def abandon(base: KnowledgeBase, crawl: Crawl, status: Status) -> None:
    """The changes that it held back are left for the next run to find."""
    frontier = base.frontier(crawl)
    frontier.skip_the_rest(Reason.STOPPED)
    frontier.drop_held()
    crawl.kept = frontier.count_in(State.KEPT)
    end(base, crawl, status)


def close_frontier(base: KnowledgeBase, crawl: Crawl, options: RunOptions, limit: Reason | None) -> None:
    frontier = base.frontier(crawl)
    if limit and frontier.next_level() is not None:
        frontier.skip_the_rest(limit)
        crawl.stopped_by = None if limit is Reason.STOPPED else limit
    elif options.depth and frontier.tally()[Reason.DEPTH_LIMIT]:
        crawl.stopped_by = Reason.DEPTH_LIMIT


def shrink_frontier(base: KnowledgeBase, crawl: Crawl, reason: Reason) -> None:
    """Skips most of a large frontier in short transactions, leaving a few entries for the one that ends the crawl."""
    while True:
        with base.transaction():
            if not base.frontier(crawl).skip_the_last(reason, _SKIPPED_AT_ONCE):
                return
        base.database.give_way()


def prune(base: KnowledgeBase, crawl: Crawl, options: RunOptions) -> Iterator[bool]:
    """Deletes the gone documents, if the run may. Pauses after each transaction."""
    if options.prune and crawl.kept and crawl.error is None and not _why_failed(base, crawl, options):
        batches = parts(base.documents.to_prune(crawl.source_id), _BATCH)
        while True:
            with base.transaction():
                if not (gone := next(batches, None)):
                    return
                let_go(base, crawl, crawl.source_id, gone)
            base.database.give_way()
            yield True


def finish(base: KnowledgeBase, crawl: Crawl, options: RunOptions, profile: SiteProfile) -> None:
    with base.transaction():
        # Pages that were turned away with a time to come back are no outage.
        is_open = crawl.error is None or (crawl.error_code == ErrorCode.OUTAGE and _long_wait(crawl))
        if is_open and (error := _why_failed(base, crawl, options)):
            crawl.error, crawl.error_code = str(error), error.code
        for source in base.sources.where(id=crawl.source_id):
            base.sources.change(source, profile=profile.lasting())
        end(base, crawl, Status.FAILED if crawl.error else Status.COMPLETED)


def _why_failed(base: KnowledgeBase, crawl: Crawl, options: RunOptions) -> PageError | None:
    if error := _long_wait(crawl):
        return error
    frontier = base.frontier(crawl)
    is_walled = not crawl.kept and frontier.count(key=urls.page_key(crawl.start_urls[0]), code=ErrorCode.SAME_ANSWER)
    if is_walled or not crawl.roots:
        return start_error(base, crawl)
    if not options.skip_404 and (broken := frontier.first_broken_link()):
        where = f" on {broken.found_on}" if broken.found_on else ""
        return PageError(f"broken link{where}: {broken.url} gave {broken.detail}", code=ErrorCode.BROKEN_LINK)
    return None


def _long_wait(crawl: Crawl) -> PageError | None:
    """A site that the crawl has only wandered to does not fail it."""
    own = {urls.split(url).site for url in crawl.start_urls + crawl.roots}
    for site, why in crawl.profile.get("closed", {}).items():
        if site in own or site.endswith(tuple(f".{each}" for each in own)):
            return PageError(why, code=ErrorCode.RETRY_LATER)
    return None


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
        return PageError(f"{start.url}: {start.detail}", start.status, start.code or ErrorCode.UNREADABLE)
    return PageError(
        f"{start.url}: {why_no_page(start.reason, start.detail)}", start.status, start.code or start.reason or ""
    )


def _goes_further(last: Crawl, options: RunOptions) -> bool:
    """Whether this run carries on where the last one stopped, rather than refreshing it."""
    is_cut_short = last.status == Status.RUNNING or last.error_code == ErrorCode.RETRY_LATER
    return is_cut_short or bool(last.stopped_by and _differs(last, options, Tag.LIMIT))


def _differs(crawl: Crawl, options: RunOptions, tags: Tag) -> bool:
    # An option that the release which stored the crawl did not have was at its default.
    before, now = RunOptions().without_secrets() | crawl.options, options.without_secrets()
    return any(before[name] != now[name] for name in tagged(tags) if name in now)


def _addresses(start_urls: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(urls.page_address, start_urls)))
