"""Decides, in their order, which outcomes are pages to keep, and follows their links."""

from collections.abc import Sequence
from dataclasses import replace

from sitewell import urls
from sitewell.crawling.discovery import DEFERRED_LEVEL, RECHECK_LEVEL, CrowdedPage, Discovery
from sitewell.crawling.outcomes import Failed, Fetched, Outcome, Skipped, from_json, to_json, why_no_page
from sitewell.crawling.pending_writes import PendingWrites
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.relevance import THRESHOLD, Subject, names_of_site
from sitewell.crawling.session import Session
from sitewell.crawling.site import views
from sitewell.crawling.site.profile import SiteProfile
from sitewell.errors import ErrorCode
from sitewell.page import Content, Signals
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry, Reason, State

_MANY_LINKS = 5_000  # More would make the page's transaction too long for a server's other writers.
_MOST_SITE_NAMES = 20
_NOTHING_NEW = (Reason.DUPLICATE, Reason.VIEW, Reason.NOINDEX, Reason.EMPTY, Reason.REDIRECT)

_Objection = tuple[str, str | None]  # A reason, and its detail.


class Settlement:
    """One batch. Its result does not depend on where the batches were cut, so a resumed run ends the same."""

    def __init__(
        self,
        base: KnowledgeBase,
        crawl: Crawl,
        session: Session,
        scope: Scope,
        profile: SiteProfile,
        discovery: Discovery,
        batch: Sequence[tuple[Entry, Outcome]],
    ) -> None:
        self._base, self._crawl, self._options, self._scope = base, crawl, session.options, scope
        self._profile, self._discovery, self._batch = profile, discovery, batch
        self._writes = writes = PendingWrites(base, crawl, session, batch)
        self._links = base.contents.links(outcome.content_id for _, outcome in batch if outcome.content_id)
        self._contents: dict[str, Content] = {}
        pages = {urls.page_key(page.url): page.content for _, page in batch if isinstance(page, Fetched)}
        self._twins: dict[str, Entry] = {}  # By fingerprint: the kept page with that text, or else the first.
        for entry in base.frontier(crawl).by("fingerprint", {content.fingerprint for content in pages.values()}):
            self._note_twin(entry)
        news = [
            content
            for key, content in pages.items()
            if key not in writes.documents or writes.documents[key].content_hash != content.content_hash
        ]
        has_past = crawl.source_id != ""
        self._unchecked = base.documents.unchecked_by_title(crawl, {each.title for each in news if has_past})
        self._exclusions = {each.key: each.reason for each in base.exclusions.by("key", writes.keys)}
        self._deleted_texts = {
            each.fingerprint for each in base.exclusions.by("fingerprint", {each.fingerprint for each in news})
        }

    def write(self) -> None:
        self._learn_from_starts()
        for entry, outcome in self._batch:
            if self._writes.entries[entry.key].state == State.OPEN:  # Or a redirect got here first.
                self._settle(entry._replace(outcome=None), outcome)
        self._writes.write()
        self._discovery.flush()

    def look_ahead(self) -> None:
        """Only finds where the batch leads, just as settling it later will."""
        self._learn_from_starts()
        for entry, outcome in self._batch if self._options.follows_links else ():
            self._add_links(entry, outcome, barren=entry.barren + 1 if isinstance(outcome, Skipped) else 0)
        self._discovery.flush()

    def _learn_from_starts(self) -> None:
        starts = [outcome for entry, outcome in self._batch if entry.level == 0]
        for outcome in starts:
            if outcome.content_id:
                self._learn_from_start(outcome, outcome.content_id)
        for site in dict.fromkeys(
            urls.split(each.url).site for each in starts if each.content_id and _is_reached(each)
        ):
            self._base.add_site(site)

    def _learn_from_start(self, outcome: Outcome, content_id: str) -> None:
        parts, crawl = urls.split(outcome.url), self._crawl
        # Intranets and staging sites tell search engines to stay away from every page. The user still wants them.
        robots = list(self._links[content_id][1].robots)
        if "noindex" in robots:
            self._profile.blanket_robots[parts.site] = robots
        if not _is_reached(outcome):
            return
        if isinstance(outcome, Skipped) and outcome.reason == Reason.LISTING:
            self._profile.sitemaps += [outcome.url] * (outcome.url not in self._profile.sitemaps)
        if (root := parts.origin + parts.folder) not in crawl.roots:
            crawl.roots.append(root)
            self._scope.add_root(root)
        if len(crawl.site_names) < _MOST_SITE_NAMES:
            names = names_of_site(outcome.url, *self._base.contents.title_and_site_name(content_id))
            crawl.site_names = list(dict.fromkeys(crawl.site_names + names))

    def _settle(self, entry: Entry, outcome: Outcome) -> None:
        is_linked = 0 < entry.level < RECHECK_LEVEL
        if is_linked and self._is_given_up(entry):
            outcome = Skipped(entry.url, Reason.ENDLESS, "other addresses of this shape gave nothing new")
        self._note_closing(entry, outcome)
        is_unasked = isinstance(outcome, Skipped) and outcome.reason in (Reason.ROBOTS, Reason.ENDLESS, Reason.STOPPED)
        self._crawl.requested += not is_unasked and entry.level != DEFERRED_LEVEL
        is_copy = isinstance(outcome, Fetched) and outcome.content.fingerprint in self._twins
        redirected = f"redirects to {outcome.url}" if outcome.url != entry.url else None
        match outcome:
            case Fetched():
                self._settle_page(entry, outcome)
            case Failed():
                self._fail(entry, replace(outcome, error=f"{outcome.error} ({redirected})") if redirected else outcome)
            case Skipped() if entry.level == 0 and self._options.answers_every_start:
                why = why_no_page(outcome.reason, outcome.detail)
                self._fail(entry, Failed(entry.url, why, outcome.status, code=outcome.code or outcome.reason))
            case Skipped():
                skipped = entry._replace(status=outcome.status, code=outcome.code)
                self._skip(skipped, outcome, outcome.reason, redirected or outcome.detail)
        if entry.level < RECHECK_LEVEL and self._options.follows_links:
            self._follow(entry, outcome, is_copy=is_copy)

    def _note_closing(self, entry: Entry, outcome: Outcome) -> None:
        match outcome:
            case Failed(code=ErrorCode.RETRY_LATER, error=why) | Skipped(reason=Reason.STOPPED, detail=str(why)):
                self._profile.closed.setdefault(urls.split(entry.url).site, why)

    def _is_given_up(self, entry: Entry) -> bool:
        is_barren = self._profile.is_barren(entry.url, entry.found_on)
        return is_barren and not self._writes.is_mine(entry.key) and not self._scope.is_wanted(entry.url)

    def _links_of(self, outcome: Outcome) -> tuple[list[str], Signals]:
        links, signals = self._links[outcome.content_id] if outcome.content_id else ([], Signals())
        if self._scope.is_linked_site(outcome.url):
            return [], signals
        if "nofollow" in self._directives(outcome.url, signals):
            signals = signals._replace(nofollow=links)
        return links, signals

    def _follow(self, entry: Entry, outcome: Outcome, *, is_copy: bool) -> None:
        links, signals = self._links_of(outcome)
        arrival = self._writes.entries.get(urls.page_key(outcome.url), self._writes.entries[entry.key])
        is_barren = is_copy or isinstance(outcome, Skipped)
        if entry.level and (is_copy or arrival.reason in _NOTHING_NEW):
            if not self._discovery.has_news(links[:_MANY_LINKS], signals):
                is_barren = True
                self._profile.note_barren(entry.url, entry.found_on)
        elif isinstance(outcome, Fetched) and arrival.state != State.OPEN:
            self._profile.note_fruitful(entry.url, entry.found_on)
        self._add_links(entry, outcome, barren=entry.barren + 1 if is_barren else 0)

    def _add_links(self, entry: Entry, outcome: Outcome, *, barren: int) -> None:
        links, signals = self._links_of(outcome)
        if len(links) <= _MANY_LINKS:
            self._discovery.add_links(links, outcome.url, entry.depth + 1, barren, signals)
        else:
            assert outcome.content_id
            page = CrowdedPage(
                outcome.content_id, outcome.url, entry.level, entry.depth, barren, signals.nofollow is links
            )
            self._profile.crowded.append(list(page))

    def _settle_page(self, entry: Entry, page: Fetched) -> None:
        writes, key = self._writes, urls.page_key(page.url)
        # Where a known page now leads may be a wall, or its new address.
        is_held = key != entry.key and writes.is_mine(entry.key)
        if key != entry.key:
            self._skip(entry, page, Reason.REDIRECT, page.url)
            target = writes.entries.get(key)
            if target and target.status and target.state != State.FAILED:
                return
            entry = target if target and target.depth <= entry.depth else entry._replace(key=key)
        entry = Entry(key, page.url, entry.depth, entry.level, entry.found_on, entry.barren)
        if entry.level < RECHECK_LEVEL and not is_held and self._must_wait(entry, page):
            writes.put(entry._replace(level=DEFERRED_LEVEL, outcome=to_json(page)))
        else:
            self._keep_or_skip(entry._replace(status=page.status), page, is_held=is_held)

    def _must_wait(self, entry: Entry, page: Fetched) -> bool:
        """It may be another page at a new address, or its copy; that is clear once the other one is settled."""
        known = self._writes.documents.get(entry.key)
        for key, content_hash in self._unchecked.get(page.content.title, {}).items():
            is_alike = known is None or known.content_hash != content_hash == page.content.content_hash
            if is_alike and key != entry.key and key not in self._writes.settled:
                return True
        return entry.depth > 0 and any(each.state == State.OPEN for each in self._originals(page))

    def _keep_or_skip(self, entry: Entry, page: Fetched, *, is_held: bool) -> None:
        twin = self._twins.get(page.content.fingerprint)
        marked = entry._replace(fingerprint=page.content.fingerprint)
        is_deleted = (
            entry.depth > 0
            and page.content.fingerprint in self._deleted_texts
            and entry.key not in self._writes.documents
        )
        is_asked_for = entry.level == 0 and self._options.answers_every_start
        if exclusion := self._exclusions.get(entry.key) or (Reason.DELETED if is_deleted else None):
            self._skip(entry if twin else marked, page, exclusion)
        elif twin and _stands_for_its_text(twin) and not is_asked_for:
            self._profile.note_copies(page.url, twin.url)
            # A twin that is held may yet turn out to be a wall.
            page = replace(page, validators=None) if twin.outcome and not self._writes.is_mine(entry.key) else page
            self._skip(entry, page, Reason.DUPLICATE, twin.url)
        elif objection := self._why_no_article(entry, page) or self._why_unwanted(page):
            self._skip(entry if twin else marked, page, *objection)
        elif self._options.is_over_budget(page.url, self._crawl.spent):
            self._skip(entry, page, Reason.BUDGET)
        else:
            self._crawl.kept += 1
            for prefix in self._options.budgets_of(page.url):
                self._crawl.spent[prefix] = self._crawl.spent.get(prefix, 0) + 1
            self._put(marked._replace(state=State.KEPT), page, hold=is_held)

    def _why_no_article(self, entry: Entry, page: Fetched) -> _Objection | None:
        if entry.depth == 0 or self._scope.is_wanted(page.url):
            return None
        links, signals = self._links[page.content_id]
        if "noindex" in self._directives(page.url, signals):
            return Reason.NOINDEX, None
        if views.leads_to_other_dates(page.url, links) and views.is_calendar(page.url, self._content(page.content_id)):
            return Reason.VIEW, "a calendar"
        if views.may_be_listing(page.url, signals) and views.is_listing(
            page.url, self._content(page.content_id), signals
        ):
            return Reason.LISTING, None
        for original in self._originals(page):
            original_id = self._content_id_at(original) if original.state == State.KEPT else None
            if original_id and views.is_view_of(
                page.url, self._content(page.content_id), signals, self._content(original_id)
            ):
                return Reason.VIEW, f"of {original.url}"
        return None

    def _why_unwanted(self, page: Fetched) -> _Objection | None:
        if not self._scope.passes_filter(page.url):
            return Reason.FILTER, None
        if self._options.subject:
            subject = Subject(self._options.subject, self._crawl.site_names)
            if (relevance := subject.relevance(self._content(page.content_id), page.url)) < THRESHOLD:
                return Reason.SUBJECT, f"relevance {relevance:g}"
        return None

    def _directives(self, url: str, signals: Signals) -> Sequence[str]:
        blanket = self._profile.blanket_robots.get(urls.split(url).site, ())
        return [each for each in signals.robots if each not in blanket]

    def _originals(self, page: Fetched) -> list[Entry]:
        keys = list(map(urls.page_key, views.originals_of(page.url, self._links[page.content_id][1])))
        if not keys:
            return []
        seen = self._discovery.entries_at(keys) | self._writes.settled
        return [seen[key] for key in keys if key in seen and key != urls.page_key(page.url)]

    def _content_id_at(self, kept: Entry) -> str | None:
        if kept.outcome:
            return from_json(kept.outcome).content_id
        written = self._writes.snapshots.get(kept.key) or self._base.snapshots(self._crawl.source_id).one(key=kept.key)
        return written.content_id if written else None

    def _content(self, content_id: str) -> Content:
        if content_id not in self._contents:
            self._contents |= self._base.contents.load([content_id])
        return self._contents[content_id]

    def _fail(self, entry: Entry, failure: Failed) -> None:
        entry = entry._replace(status=failure.status)
        if failure.code == ErrorCode.SIGNED_OUT and self._crawl.error is None:
            self._crawl.error, self._crawl.error_code = failure.error, failure.code
        if exclusion := self._exclusions.get(entry.key):
            self._skip(entry, failure, exclusion, failure.error)
        else:
            self._put(entry._replace(state=State.FAILED, detail=failure.error, code=failure.code), failure)

    def _skip(self, entry: Entry, outcome: Outcome, reason: str, detail: str | None = None) -> None:
        self._put(entry._replace(state=State.SKIPPED, reason=reason, detail=detail), outcome)

    def _put(self, entry: Entry, outcome: Outcome, *, hold: bool = False) -> None:
        self._writes.settle(entry, outcome, hold=hold)
        self._note_twin(self._writes.entries[entry.key])

    def _note_twin(self, entry: Entry) -> None:
        if entry.fingerprint and (_stands_for_its_text(entry) or entry.fingerprint not in self._twins):
            self._twins[entry.fingerprint] = entry


def _stands_for_its_text(entry: Entry) -> bool:
    """Whether a copy of it is a duplicate: it was kept, or the user has it already or wants it gone."""
    return entry.state == State.KEPT or entry.reason in (Reason.BLACKLISTED, Reason.DELETED)


def _is_reached(outcome: Outcome) -> bool:
    """Whether the site gave a page, even one of no use. A wall is none."""
    is_a_page = not isinstance(outcome, Failed) or outcome.code == ErrorCode.UNREADABLE
    return is_a_page and outcome.status is not None and outcome.status < 400
