"""Adds the URLs that a crawl comes across to its frontier, each with its turn or its reason."""

from collections.abc import Iterable

from sitewell import limits, urls
from sitewell.crawling.policy import traps
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.sitemaps import Listing
from sitewell.store.database import parts
from sitewell.store.frontier import Frontier
from sitewell.store.records import Document, Entry, Reason, State

# Turns that come after every real depth.
RECHECK_LEVEL = 1_000_000_000
DEFERRED_LEVEL = RECHECK_LEVEL + 1

_MOST_REMEMBERED = 100_000
_BATCH = 1_000


class Discovery:
    def __init__(self, frontier: Frontier, scope: Scope, most_depth: int | None) -> None:
        self._frontier = frontier
        self._scope = scope
        self._most_depth = most_depth
        self._seen: set[str] = set()  # Only saves work: menus repeat on every page.
        self._found: dict[str, Entry] = {}

    def add_starts(self, start_urls: Iterable[str]) -> None:
        entries = (Entry(urls.page_key(url), url, 0, 0) for url in start_urls)
        self._frontier.put((_judged(e, self._scope.objection(e.url, is_start=True)) for e in entries), replace=False)

    def add_links(self, links: Iterable[str], found_on: str, depth: int, barren: int = 0) -> None:
        """They are stored by the next `flush`."""
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        for url in links:
            if url in self._seen:
                continue
            reason = self._objection(url, depth) or (Reason.ENDLESS if traps.is_endless(url, barren) else None)
            if reason is not Reason.ENDLESS:
                self._seen.add(url)
            if reason is Reason.URL_TOO_LONG:
                url = url[: limits.URL_LENGTH + 1]
            entry = _judged(Entry(urls.page_key(url), url, depth, depth, found_on, barren), reason)
            if entry.key not in self._found or _replaces(self._found[entry.key].reason, entry):
                self._found[entry.key] = entry

    def add_sitemap(self, listing: Listing) -> None:
        if listing.error:
            failed = Entry(urls.page_key(listing.sitemap), listing.sitemap, 1, 1, state=State.FAILED)
            self._frontier.put([failed._replace(detail=str(listing.error))], replace=False)
        for pages in parts(listing.pages, _BATCH):
            self.add_links(pages, listing.sitemap, 1)
            self.flush()

    def flush(self) -> None:
        known = self._frontier.ways_to(self._found)
        self._frontier.put(each for key, each in self._found.items() if key not in known or _replaces(known[key], each))
        self._found.clear()

    def add_unreached(self, documents: Iterable[Document]) -> None:
        """Not seen does not mean gone, so each is asked for."""
        for batch in parts(documents, _BATCH):
            entries = (Entry(each.key, each.url, each.depth, RECHECK_LEVEL) for each in batch)
            self._frontier.put(_judged(entry, self._objection(entry.url, entry.depth)) for entry in entries)

    def _objection(self, url: str, depth: int) -> Reason | None:
        is_too_deep = self._most_depth is not None and depth > self._most_depth
        return self._scope.objection(url) or (Reason.DEPTH_LIMIT if is_too_deep else None)


def _judged(entry: Entry, reason: Reason | None) -> Entry:
    return entry._replace(state=State.SKIPPED, reason=reason) if reason else entry


def _replaces(known_reason: str | None, found: Entry) -> bool:
    """The first way to a URL stands, unless it led through a trap and this one does not."""
    return known_reason == Reason.ENDLESS and found.state == State.OPEN
