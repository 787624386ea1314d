"""Applies the judge's verdicts to one batch's rows, so that the store is asked once a batch and not once a page."""

import time
from collections.abc import Sequence

from sitewell import urls
from sitewell.crawling.outcomes import Failed, Fetched, Outcome, Skipped, to_json
from sitewell.crawling.ownership import let_go
from sitewell.crawling.session import Session
from sitewell.crawling.site.judge import Circumstances, Verdict, judge, right_of
from sitewell.store.documents import Alias
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, Document, Entry, Event, EventKind, Holding, Reason, Snapshot, State

# A known page that is skipped for one of these is no longer current. Any other reason says nothing of it.
WITHDRAWING = frozenset(
    {
        *(Reason.REDIRECT, Reason.DUPLICATE, Reason.EMPTY, Reason.ROBOTS, Reason.NOINDEX),
        *(Reason.EXCLUDED, Reason.FILTER, Reason.SUBJECT, Reason.ACTION, Reason.VIEW, Reason.LISTING),
    }
)


def as_settled(entry: Entry, outcome: Outcome) -> Outcome | None:
    """What a settled entry says of the page at its own address. None if it says nothing."""
    if entry.state == State.KEPT:
        return outcome
    if entry.code:
        return Failed(entry.url, entry.detail or "", entry.status, code=entry.code, checked_at=outcome.checked_at)
    if urls.page_key(outcome.url) != entry.key and outcome.url != entry.url:
        return Skipped(entry.url, Reason.REDIRECT, outcome.url, checked_at=outcome.checked_at)
    if entry.reason in WITHDRAWING:
        return Skipped(entry.url, entry.reason, entry.detail, checked_at=outcome.checked_at)
    return None


class PendingWrites:
    def __init__(
        self, base: KnowledgeBase, crawl: Crawl, session: Session, batch: Sequence[tuple[Entry, Outcome]]
    ) -> None:
        self._base, self._crawl, self._session = base, crawl, session
        self.keys = {entry.key for entry, _ in batch}
        self.keys.update(urls.page_key(page.url) for _, page in batch if isinstance(page, Fetched))
        self.entries = {entry.key: entry for entry in base.frontier(crawl).by("key", self.keys)}
        self.documents = {document.key: document for document in base.documents.by("key", self.keys)}
        self._holdings = base.holdings.of(document.id for document in self.documents.values())
        self.settled: dict[str, Entry] = {}
        self.snapshots: dict[str, Snapshot] = {}
        self._events: list[Event] = []
        self._saved: dict[str, Document] = {}
        self._saved_holdings: dict[str, Holding] = {}
        self._deleted: list[str] = []
        self._given_up: list[Document] = []
        self._aliases: dict[str, str] = {}

    def is_mine(self, key: str) -> bool:
        """Whether the run's source holds a live document there."""
        known = self.documents.get(key)
        return known is not None and known.gone_at is None and self._crawl.source_id in self._holdings.get(known.id, ())

    def put(self, entry: Entry) -> None:
        self.entries[entry.key] = self.settled[entry.key] = entry

    def settle(self, entry: Entry, outcome: Outcome, *, hold: bool = False) -> None:
        """What would cost a known page its text is held until the run's end shows how the site as a whole is."""
        known = self.documents.get(entry.key)
        if entry.state != State.KEPT:
            hold = hold or (self.is_mine(entry.key) and as_settled(entry, outcome) is not None)
        if hold:
            self.put(entry._replace(outcome=to_json(outcome)))
            return
        verdict = self._verdict(known, entry, as_settled(entry, outcome))
        if verdict.change == Change.CHANGED:
            self.put(entry._replace(outcome=to_json(outcome)))
        else:
            self._record(known, entry, outcome, verdict)

    def release(self, entry: Entry, outcome: Outcome, *, site_answers: bool, is_outage: bool) -> None:
        known, settled = self.documents.get(entry.key), as_settled(entry, outcome)
        is_own_choice = isinstance(settled, Skipped) and settled.reason != Reason.REDIRECT
        if known and is_own_choice and len(self._holdings.get(known.id, ())) > 1:
            self._given_up.append(known)  # It stays current for the other sources.
            settled = None
        verdict = self._verdict(known, entry, settled, site_answers=site_answers, is_outage=is_outage)
        self._record(known, entry, outcome, verdict)

    def move(self, old: Entry, page: Fetched) -> bool:
        """Lets a document follow its permanent redirect, unless an older one is there."""
        key = urls.page_key(page.url)
        moving, occupant, arrival = self.documents.get(old.key), self.documents.get(key), self.entries.get(key)
        if moving is None or arrival is None or arrival.state != State.KEPT:
            return False
        if occupant and not (arrival.change == Change.ADDED and occupant.version == 1):
            return False
        verdict = self._verdict(moving, arrival, page)
        if verdict.change is None:
            return False
        if occupant:  # This run took the moved page for a new one. The old document is the one that users know.
            del self.documents[key]
            self._deleted.append(occupant.id)
            self._events.append(Event.of_removal(occupant, Change.DELETED))
        self._record(None, old, page, Verdict(None))
        self._record(moving, arrival, page, verdict)
        return True

    def write(self) -> None:
        base, crawl = self._base, self._crawl
        base.frontier(crawl).put(self.settled.values())
        base.documents.remove_by("id", self._deleted)
        base.holdings.remove_by("document_id", self._deleted)
        base.documents.put(self._saved.values())
        base.holdings.put(self._saved_holdings.values())
        base.snapshots(crawl.source_id).put(self.snapshots.values())
        base.aliases.put(map(Alias._make, self._aliases.items()))
        base.events.append(crawl.id, self._events)
        if self._given_up:
            let_go(base, crawl, crawl.source_id, self._given_up)

    def _verdict(
        self,
        known: Document | None,
        entry: Entry,
        outcome: Outcome | None,
        *,
        site_answers: bool = False,
        is_outage: bool = False,
    ) -> Verdict:
        if outcome is None:
            return Verdict(known)
        given = Circumstances(
            self._crawl.source_id, entry.depth, time.time(), site_answers=site_answers, is_outage=is_outage
        )
        if known is None:
            return judge(None, outcome, given)
        holdings = self._holdings.get(known.id, {})
        reading = before = holdings.get(self._crawl.source_id)
        if isinstance(outcome, Fetched):
            reading = self._reading(known, entry, outcome)
            is_changed = (
                before is not None and before.recipe == reading.recipe and before.content_hash != reading.content_hash
            )
            given = given._replace(
                is_news=before is not None and is_changed and known.fetched_at <= before.read_at,
                has_new_anchors=self._has_new_anchors(known, before, outcome),
            )
        return judge(known, outcome, given._replace(right=right_of(reading, holdings.get(known.source_id or ""))))

    def _has_new_anchors(self, known: Document, before: Holding | None, page: Fetched) -> bool:
        is_compared = page.content.id in (known.content_id, before and before.content_id)
        if is_compared or page.content.content_hash != known.content_hash:
            return False
        anchors = self._base.contents.anchors([known.content_id, page.content.id])
        return anchors[known.content_id] != anchors[page.content.id]

    def _reading(self, document: Document, entry: Entry, page: Fetched) -> Holding:
        return Holding(
            source_id=self._crawl.source_id,
            document_id=document.id,
            is_signed_in=self._session.is_signed_in_at(page.url),
            is_chosen=self._session.options.is_by_hand,
            depth=entry.depth,
            recipe=self._session.recipe(page.url),
            content_id=page.content.id,
            content_hash=page.content.content_hash,
            read_at=page.fetched_at,
        )

    def _record(self, known: Document | None, entry: Entry, outcome: Outcome, verdict: Verdict) -> None:
        document, change = verdict
        self.put(entry._replace(outcome=None, change=change))
        if document and document != known:
            self.documents.pop(known.key if known else "", None)
            self.documents[document.key] = self._saved[document.id] = document
        if entry.reason in (Reason.REDIRECT, Reason.DUPLICATE) and entry.detail:
            self._aliases[entry.key] = urls.page_key(entry.detail)
        if isinstance(outcome, Fetched) and entry.state != State.FAILED and entry.reason != Reason.REDIRECT:
            self._remember(entry, outcome, document)
        if entry.state != State.SKIPPED or change:
            self._events.append(_event(entry, outcome, known, verdict))

    def _remember(self, entry: Entry, page: Fetched, document: Document | None) -> None:
        """Validators are stored only now, so that those of a wall never are."""
        if page.validators is not None and entry.reason != Reason.DELETED:
            etag, last_modified = page.validators
            recipe = self._session.cache_recipe(page.url)
            self.snapshots[entry.key] = Snapshot(
                entry.key, page.url, page.content.id, recipe, etag, last_modified, page.fetched_at, self._crawl.id
            )
        if document and entry.state == State.KEPT:
            reading, holdings = self._reading(document, entry, page), self._holdings.setdefault(document.id, {})
            if holdings.get(reading.source_id) != reading:
                holdings[reading.source_id] = self._saved_holdings[document.id] = reading


def _event(entry: Entry, outcome: Outcome, known: Document | None, verdict: Verdict) -> Event:
    document, change = verdict
    is_kept = entry.state == State.KEPT
    is_reread = change == Change.CHANGED and known is not None and known.key == entry.key
    cause = outcome.reason if is_reread and isinstance(outcome, Fetched) else None
    return Event(
        kind=EventKind.PAGE if is_kept else EventKind.FAILURE if entry.state == State.FAILED else EventKind.REMOVAL,
        at=time.time(),
        url=outcome.url if is_kept else entry.url,
        depth=entry.depth,
        change=change,
        document_id=document.id if document else None,
        content_id=outcome.content.id if is_kept and isinstance(outcome, Fetched) else None,
        previous_content_id=known.content_id if known and change else None,
        status=entry.status,
        error=None if is_kept else document.error if document and change else entry.detail,
        reason=cause or (document.reason if document and change else entry.code),
        previous_url=known.url if known and document and known.key != document.key else None,
    )
