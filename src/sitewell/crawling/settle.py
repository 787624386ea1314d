"""Turns outcomes, in their order, into frontier rows, documents and events."""

import time
from collections.abc import Sequence

from sitewell import urls
from sitewell.crawling.discovery import DEFERRED_LEVEL, RECHECK_LEVEL, Discovery
from sitewell.crawling.outcomes import Failed, Fetched, Outcome, Skipped, to_json
from sitewell.crawling.pending_writes import PendingWrites, stands_for_its_text
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.relevance import THRESHOLD, Subject, names_of_site
from sitewell.crawling.runs import why_no_page
from sitewell.crawling.site import judge
from sitewell.options import RunOptions
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, Document, Entry, Event, EventKind, Reason, State

_MOST_SITE_NAMES = 20


class Settlement:
    """One batch. Its result does not depend on where the batches were cut, so a resumed run ends the same."""

    def __init__(
        self,
        base: KnowledgeBase,
        crawl: Crawl,
        options: RunOptions,
        scope: Scope,
        discovery: Discovery,
        batch: Sequence[tuple[Entry, Outcome]],
    ) -> None:
        self._base, self._crawl, self._options, self._scope = base, crawl, options, scope
        self._discovery, self._batch = discovery, batch
        self._writes = PendingWrites(base, crawl, batch)
        content_ids = [outcome.content_id for _, outcome in batch if outcome.content_id]
        self._links = base.contents.links(content_ids)
        self._contents = base.contents.load(content_ids) if options.subject or batch[0][0].level == 0 else {}

    def write(self) -> None:
        for entry, outcome in self._batch:
            if entry.level == 0 and _is_reached(outcome):
                self._add_root(outcome)
        for entry, outcome in self._batch:
            if self._writes.entries[entry.key].state == State.OPEN:  # Or a redirect got here first.
                self._settle(entry._replace(outcome=None), outcome)
        self._writes.write()
        self._discovery.flush()

    def _add_root(self, outcome: Outcome) -> None:
        parts, crawl = urls.split(outcome.url), self._crawl
        if (root := parts.origin + parts.folder) not in crawl.roots:
            crawl.roots.append(root)
            self._scope.add_root(root)
            self._base.add_site(parts.site)
        if outcome.content_id and len(crawl.site_names) < _MOST_SITE_NAMES:
            names = names_of_site(outcome.url, self._contents[outcome.content_id])
            crawl.site_names = list(dict.fromkeys(crawl.site_names + names))

    def _settle(self, entry: Entry, outcome: Outcome) -> None:
        is_turned_away = isinstance(outcome, Skipped) and outcome.reason == Reason.ROBOTS
        self._crawl.requested += not is_turned_away and entry.level != DEFERRED_LEVEL
        is_barren = isinstance(outcome, Skipped) or (
            isinstance(outcome, Fetched) and outcome.content.fingerprint in self._writes.twins
        )
        redirected = f"redirects to {outcome.url}" if outcome.url != entry.url else None
        match outcome:
            case Fetched():
                self._settle_page(entry, outcome)
            case Failed():
                self._fail(entry, outcome, f"{outcome.error} ({redirected})" if redirected else outcome.error)
            case Skipped() if entry.level == 0 and self._options.answers_every_start:
                self._fail(entry, Failed(entry.url, "", outcome.status), why_no_page(outcome.reason, outcome.detail))
            case Skipped():
                self._skip(entry._replace(status=outcome.status), outcome.reason, redirected or outcome.detail)
        if outcome.content_id and entry.level < RECHECK_LEVEL and self._options.follows_links:
            barren = entry.barren + 1 if is_barren else 0
            self._discovery.add_links(self._links[outcome.content_id], outcome.url, entry.depth + 1, barren)

    def _settle_page(self, entry: Entry, page: Fetched) -> None:
        writes, key = self._writes, urls.page_key(page.url)
        moving = None
        if key != entry.key:
            moving = writes.documents.get(entry.key) if page.is_moved else None
            self._skip(entry, Reason.REDIRECT, page.url)
            writes.alias(entry.key, key)
            target = writes.entries.get(key)
            if moving and key in writes.documents:
                self._move_onto(moving, writes.documents[key], page)
                moving = None
            if target and target.status and target.state != State.FAILED:
                return
            entry = target if target and target.depth <= entry.depth else entry._replace(key=key)
        entry = Entry(key, page.url, entry.depth, entry.level, entry.found_on, entry.barren)
        known = moving or writes.documents.get(key)
        if known is None and entry.level < RECHECK_LEVEL and writes.is_title_unchecked(page.content.title):
            # It may be a known page at a new address, or its copy; that is clear once the known one is checked.
            writes.put(entry._replace(level=DEFERRED_LEVEL, outcome=to_json(page)))
        else:
            self._keep_or_skip(entry._replace(status=page.status), page, known)

    def _keep_or_skip(self, entry: Entry, page: Fetched, known: Document | None) -> None:
        writes, fingerprint = self._writes, page.content.fingerprint
        twin = writes.twins.get(fingerprint)
        marked = entry._replace(fingerprint=fingerprint)
        if exclusion := writes.exclusions.get(entry.key):
            self._skip(entry if twin else marked, exclusion)
        elif twin and stands_for_its_text(twin) and not (entry.level == 0 and self._options.answers_every_start):
            self._skip(entry, Reason.DUPLICATE, twin.url)
            writes.alias(entry.key, twin.key)
        elif not self._scope.passes_filter(page.url):
            self._skip(entry if twin else marked, Reason.FILTER)
        elif (relevance := self._relevance(page)) < THRESHOLD:
            self._skip(entry if twin else marked, Reason.SUBJECT, f"relevance {relevance:g}")
        elif self._options.is_over_budget(page.url, self._crawl.spent):
            self._skip(entry, Reason.BUDGET)
        else:
            self._crawl.kept += 1
            for prefix in self._options.budgets_of(page.url):
                self._crawl.spent[prefix] = self._crawl.spent.get(prefix, 0) + 1
            self._keep(marked, page, known)

    def _keep(self, entry: Entry, page: Fetched, known: Document | None) -> None:
        document, change = judge.after_fetch(known, page, entry.depth, self._options.source_id)
        if document != known:
            self._writes.save(document, known)
        self._writes.put(entry._replace(state=State.KEPT, change=change))
        previous = known.content_id if known and change else None
        self._writes.events.append(
            Event(
                EventKind.PAGE,
                time.time(),
                page.url,
                entry.depth,
                change,
                document.id,
                page.content_id,
                previous,
                page.status,
            )
        )

    def _move_onto(self, moving: Document, occupant: Document, page: Fetched) -> None:
        """A permanent redirect to an address that has a document already."""
        writes = self._writes
        arrival = writes.entries.get(occupant.key)
        if arrival and arrival.change == Change.ADDED and occupant.version == 1:
            # This run took the moved page for a new one. The old document is the one that users know.
            writes.delete(occupant)
            self._keep(arrival, page, moving)
        elif moving.gone_at is None:
            writes.save(moving._replace(gone_at=time.time()), moving)
            writes.put(writes.entries[moving.key]._replace(change=Change.GONE))
            writes.events.append(Event.of_removal(moving, Change.GONE))

    def _fail(self, entry: Entry, failure: Failed, error: str) -> None:
        if exclusion := self._writes.exclusions.get(entry.key):
            self._skip(entry._replace(status=failure.status), exclusion, error)
            return
        known, now = self._writes.documents.get(entry.key), time.time()
        change = judge.after_failure(known, failure)
        event = Event(EventKind.FAILURE, now, entry.url, entry.depth, change, status=failure.status, error=error)
        if known and change:
            self._writes.save(known._replace(gone_at=now, error=error), known)
            event = event._replace(previous_content_id=known.content_id)
        elif known and known.gone_at is None:
            self._writes.save(known._replace(error=error), known)
        self._writes.put(entry._replace(state=State.FAILED, status=failure.status, detail=error, change=change))
        self._writes.events.append(event._replace(document_id=known.id if known else None))

    def _skip(self, entry: Entry, reason: str, detail: str | None = None) -> None:
        self._writes.put(entry._replace(state=State.SKIPPED, reason=reason, detail=detail))

    def _relevance(self, page: Fetched) -> float:
        if not self._options.subject:
            return 1
        subject = Subject(self._options.subject, self._crawl.site_names)
        return subject.relevance(self._contents[page.content_id], page.url)


def _is_reached(outcome: Outcome) -> bool:
    """Whether the site gave a page, even one of no use."""
    return outcome.content_id is not None and outcome.status is not None and outcome.status < 400
