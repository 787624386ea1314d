"""Adds the URLs that a crawl comes across to its frontier, each with its turn or its reason."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sitewell import limits, urls
from sitewell.crawling.policy import traps
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.site import views
from sitewell.crawling.site.profile import SiteProfile
from sitewell.crawling.sitemaps import Listing
from sitewell.page import NO_SIGNALS, Signals
from sitewell.store.database import parts
from sitewell.store.frontier import Frontier
from sitewell.store.records import Document, Entry, Reason, State

# Turns that come after every real depth.
RECHECK_LEVEL = 1_000_000_000
DEFERRED_LEVEL = RECHECK_LEVEL + 1

_MOST_REMEMBERED = 100_000
_BATCH = 1_000


_MAY_REOPEN = (Reason.ENDLESS, Reason.NOFOLLOW)


class CrowdedPage(NamedTuple):
    """One with so many links that they are added apart from it, in several transactions."""

    content_id: str
    url: str
    level: int
    depth: int
    barren: int
    is_nofollow: bool


class Discovery:
    def __init__(self, frontier: Frontier, scope: Scope, profile: SiteProfile, most_depth: int | None) -> None:
        self._frontier = frontier
        self._scope = scope
        self._profile = profile
        self._most_depth = most_depth
        self._seen: set[str] = set()  # Only saves work: menus repeat on every page.
        self._found: dict[str, Entry] = {}

    def add_starts(self, start_urls: Iterable[str]) -> None:
        entries = (Entry(urls.page_key(url), url, 0, 0) for url in start_urls)
        self._frontier.put((_judged(e, self._scope.objection(e.url, is_start=True)) for e in entries), replace=False)

    def add_links(
        self, links: Iterable[str], found_on: str, depth: int, barren: int = 0, signals: Signals = NO_SIGNALS
    ) -> None:
        """They are stored by the next `flush`."""
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        acting, nofollow = set(signals.acting), set(signals.nofollow)
        for url in links:
            if url in self._seen and url not in acting:
                continue
            entry = Entry("", url, depth, depth, found_on, barren)
            entry = self._add(entry, is_acting=url in acting, is_nofollow=url in nofollow)
            if entry.reason not in _MAY_REOPEN:
                self._seen.add(url)
            if entry.reason == Reason.VIEW and url not in nofollow and (plain := views.unsorted(url)) != url:
                self._add(Entry("", plain, depth, depth, found_on, barren))

    def has_news(self, links: Iterable[str], signals: Signals) -> bool:
        """Whether a link leads to an unseen address that is likely to be a page."""
        unwanted = {*signals.acting, *signals.nofollow}
        addresses = (self._profile.without_noise(url) for url in links if url not in unwanted)
        keys = {
            urls.page_key(url)
            for url in addresses
            if self._profile.is_promising(url) and self._objection(url, 0) is None
        }
        keys -= self._found.keys()
        return len(self._frontier.ways_to(keys)) < len(keys)

    def entries_at(self, keys: Sequence[str]) -> dict[str, Entry]:
        found = {key: self._found[key] for key in keys if key in self._found}
        return found | {entry.key: entry for entry in self._frontier.by("key", keys)}

    def add_sitemap(self, listing: Listing) -> None:
        """It is stored by the next `flush`."""
        if listing.error:
            failed = Entry(urls.page_key(listing.sitemap), listing.sitemap, 1, 1, state=State.FAILED)
            self._found.setdefault(failed.key, failed._replace(detail=str(listing.error)))
        self.add_links(listing.pages, listing.sitemap[: limits.URL_LENGTH + 1], 1)

    def flush(self) -> None:
        known = self._frontier.ways_to(self._found)
        self._frontier.put(each for key, each in self._found.items() if key not in known or _reopens(known[key], each))
        for entry in self._found.values():
            if entry.reason == Reason.ACTION and known.get(entry.key, Reason.ACTION) != Reason.ACTION:
                self._frontier.forbid(entry, _MAY_REOPEN)
        self._found.clear()

    def add_unreached(self, documents: Iterable[Document]) -> None:
        """Not seen does not mean gone, so each is asked for."""
        for batch in parts(documents, _BATCH):
            entries = (Entry(each.key, each.url, each.depth, RECHECK_LEVEL) for each in batch)
            self._frontier.put(_judged(entry, self._objection(entry.url, entry.depth)) for entry in entries)

    def add_remembered(self, pages: Iterable[tuple[str, int]]) -> None:
        """URLs with their depths. One that this crawl has seen stays as it is."""
        entries = (Entry(urls.page_key(url), url, depth, RECHECK_LEVEL) for url, depth in pages)
        self._frontier.put((each for each in entries if not self._objection(each.url, each.depth)), replace=False)

    def _add(self, entry: Entry, *, is_acting: bool = False, is_nofollow: bool = False) -> Entry:
        url = self._profile.without_noise(entry.url)
        if self._scope.drops_queries:
            url = urls.without_parameters(url, lambda _: True)
        reason = self._objection(url, entry.depth)
        if reason is None and is_acting:
            reason = Reason.ACTION
        elif reason is None and not self._scope.is_wanted(url):
            reason = Reason.NOFOLLOW if is_nofollow else Reason.ENDLESS if traps.is_endless(url, entry.barren) else None
        url = url[: limits.URL_LENGTH + 1]
        entry = _judged(Entry(urls.page_key(url), url, *entry[2:6]), reason)
        earlier = self._found.get(entry.key)
        if earlier is None or _reopens(earlier.reason, entry) or reason is Reason.ACTION:
            self._found[entry.key] = entry
        return entry

    def _objection(self, url: str, depth: int) -> Reason | None:
        if reason := self._scope.objection(url):
            return reason
        if views.view_at(url) and not self._scope.is_wanted(url):
            return Reason.VIEW
        return Reason.DEPTH_LIMIT if self._most_depth is not None and depth > self._most_depth else None


def _judged(entry: Entry, reason: Reason | None) -> Entry:
    detail = views.view_at(entry.url) if reason is Reason.VIEW else None
    return entry._replace(state=State.SKIPPED, reason=reason, detail=detail) if reason else entry


def _reopens(known_reason: str | None, found: Entry) -> bool:
    """The first way to a URL stands, unless it was a trap or a link not to follow, and this one is neither."""
    return known_reason in _MAY_REOPEN and found.state == State.OPEN
