"""The functions that `import sitewell` offers."""

import logging
from base64 import b64decode
from collections.abc import AsyncGenerator, Generator, Iterable, Iterator
from contextlib import aclosing, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, cast

from sitewell import urls as addresses
from sitewell.blocking import iterated
from sitewell.crawling import runs
from sitewell.crawling.temporary import temporary_crawl
from sitewell.errors import PageError, UsageError
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import is_document_or_archive
from sitewell.options import CrawlOptions, RunOptions
from sitewell.page import Content, Page
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Event, EventKind, Reason

_log = logging.getLogger("sitewell")
_LIMITS: dict[str | None, str] = {
    Reason.PAGE_LIMIT: "max_pages",
    Reason.DEPTH_LIMIT: "depth",
    Reason.REQUEST_LIMIT: "max_requests",
}


def extract(html: str | bytes, *, url: str | None = None, options: CrawlOptions | None = None) -> Content:
    """The main content of a page that you already have. With `url`, its links become absolute."""
    from sitewell.extraction.reading import read

    if not isinstance(html, str | bytes):
        raise UsageError(f"html must be str or bytes, not {type(html).__name__}")
    if isinstance(html, bytes) and is_document_or_archive(html):
        raise UsageError("this is a PDF, an Office file or an archive, not HTML; the extract command reads documents")
    address = addresses.page_address(addresses.parse_start_url(url)) if url else None
    reading = read(RawPage(html, url=address), Settings() if options is None else Settings.of(runs.checked(options)))
    if reading.problem:
        raise PageError(reading.problem)
    return reading.content


def scrape(url: str, options: CrawlOptions | None = None) -> Page:
    """One page. Raises SitewellError, with the cause, if it cannot be had."""
    with closing(iterated(_single(url, options))) as pages:
        return next(pages)


async def ascrape(url: str, options: CrawlOptions | None = None) -> Page:
    """`scrape` for async code."""
    async with aclosing(_single(url, options)) as pages:
        return await anext(pages)


def crawl(urls: str | Iterable[str], options: CrawlOptions | None = None) -> "Pages":
    """The pages of a site, shallow ones first. It runs a little ahead of you, and stops when closed."""
    return Pages(acrawl(urls, options))


def acrawl(urls: str | Iterable[str], options: CrawlOptions | None = None) -> "AsyncPages":
    """`crawl` for async code."""
    is_many = isinstance(urls, Iterable) and not isinstance(urls, str | bytes)
    start_urls = [addresses.parse_start_url(url) for url in (urls if is_many else [cast(str, urls)])]
    if not start_urls:
        raise UsageError("no start URL was given")
    checked = runs.checked(options, start_urls)
    ending = _Ending(chosen=options.model_fields_set if options else set())
    return AsyncPages(_pages(start_urls, checked, ending), ending)


@dataclass
class _Ending:
    chosen: set[str]  # The options that the caller set.
    stopped_by: str | None = None

    def note(self, crawl: Crawl) -> None:
        self.stopped_by = crawl.stopped_by and str(crawl.stopped_by)
        if (option := _LIMITS.get(self.stopped_by)) and option not in self.chosen:
            _log.warning("the crawl stopped at the default %s, with pages left; %s=None lifts it", option, option)


class AsyncPages(AsyncGenerator[Page, None]):
    def __init__(self, pages: AsyncGenerator[Page, None], ending: _Ending) -> None:
        self._pages, self._ending = pages, ending

    @property
    def stopped_by(self) -> str | None:
        """After the last page, the limit that left pages unread, if one did."""
        return self._ending.stopped_by

    async def asend(self, value: None) -> Page:
        return await self._pages.asend(value)

    async def athrow(self, *error: Any) -> Page:
        return await self._pages.athrow(*error)

    async def aclose(self) -> None:
        await self._pages.aclose()


class Pages(Generator[Page, None, None]):
    def __init__(self, pages: AsyncPages) -> None:
        self._source, self._pages = pages, iterated(pages)

    @property
    def stopped_by(self) -> str | None:
        """After the last page, the limit that left pages unread, if one did."""
        return self._source.stopped_by

    def send(self, value: None) -> Page:
        return self._pages.send(value)

    def throw(self, *error: Any) -> Page:
        return self._pages.throw(*error)

    def close(self) -> None:
        self._pages.close()


def _single(url: str, options: CrawlOptions | None) -> AsyncGenerator[Page, None]:
    start_urls = [addresses.parse_start_url(url)]
    alone = runs.checked(options, start_urls).model_copy(update={"depth": 0, "filter": (), "subject": None})
    return _pages(start_urls, alone, None)


async def _pages(start_urls: list[str], options: RunOptions, ending: _Ending | None) -> AsyncGenerator[Page, None]:
    """`ending` is None where one page is wanted, and must be had."""
    needs_page = ending is None
    with temporary_crawl(start_urls, options) as run:
        async with aclosing(run.events()) as batches:
            async for events in batches:
                for event in events:
                    # The failure of the only start URL is raised instead.
                    if event.kind == EventKind.FAILURE and (run.crawl.roots or len(start_urls) > 1) and not needs_page:
                        _log.warning("%s: %s", event.url, event.error)
                for page in _pages_of(run.base, events, options):
                    yield page
        if ending is None or not run.crawl.roots:
            raise runs.start_error(run.base, run.crawl)
        ending.note(run.crawl)
        if run.crawl.error:
            raise PageError(run.crawl.error, code=run.crawl.error_code or "")


def _pages_of(base: KnowledgeBase, events: list[Event], options: RunOptions) -> Iterator[Page]:
    kept = [(event, event.content_id or "") for event in events if event.kind == EventKind.PAGE]
    contents = base.contents.load(content_id for _, content_id in kept)
    for event, content_id in kept:
        yield Page(
            **vars(contents[content_id]),
            url=event.url or "",
            depth=event.depth or 0,
            fetched_at=datetime.fromtimestamp(event.at, UTC),
            screenshot=_screenshot(base, content_id) if options.screenshot else None,
        )


def _screenshot(base: KnowledgeBase, content_id: str) -> bytes | None:
    image = base.contents.replies([content_id]).get(content_id, {}).get("screenshot")
    return b64decode(image) if image else None
