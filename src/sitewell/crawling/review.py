"""The end of a run: looks at all that it held back, and then lets it through, or does not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sitewell import urls
from sitewell.crawling.outcomes import Failed, Fetched, Outcome, Skipped, from_json, to_json, why_no_page
from sitewell.crawling.pending_writes import WITHDRAWING, PendingWrites, as_settled
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.session import Session
from sitewell.crawling.site import likeness, outages, walls
from sitewell.crawling.site.outages import Finding
from sitewell.crawling.site.profile import SiteProfile
from sitewell.errors import ErrorCode
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, Document, Entry, Reason, State

_BATCH = 100
# The site is not at fault for these.
_BY_CHOICE = (Reason.EXCLUDED, Reason.FILTER, Reason.SUBJECT, Reason.ACTION, Reason.VIEW, Reason.LISTING)
_HELD_BACK = "its new text was held back, as most of the site failed, vanished or asked for a sign-in"


class Assessment(NamedTuple):
    outages: dict[str, str]  # By site, what went wrong there.
    walls: dict[str, str]  # By key, the signature of the wall that the page gave.
    sites: set[str]


class Review:
    def __init__(self, base: KnowledgeBase, crawl: Crawl, session: Session, profile: SiteProfile) -> None:
        self._base, self._crawl, self._session, self._profile = base, crawl, session, profile
        self._frontier, self._options = base.frontier(crawl), session.options

    def hold_unasked(self) -> None:
        """Known pages that were not even requested, as one that the user has excluded since."""
        for documents in parts(self._base.documents.turned_down(self._crawl, WITHDRAWING), _BATCH):
            entries = self._frontier.by("key", [document.key for document in documents])
            with self._base.transaction():
                self._frontier.put(
                    each._replace(outcome=to_json(Skipped(each.url, each.reason or ""))) for each in entries
                )

    def assess(self) -> Assessment:
        """It only reads, and can take long."""
        findings, answers, sites = list[Finding](), dict[str, str](), set[str]()
        new_addresses: Counter[str] = Counter()
        for entry in self._frontier.held():
            sites.add(urls.split(entry.url).site)
            if entry.reason == Reason.REDIRECT:
                new_addresses[urls.page_key(entry.detail or entry.url)] += 1
        if not sites:
            return Assessment({}, {}, sites)
        for batch in parts(self._frontier.held(), _BATCH):
            for entry, known, finding in self._findings(batch, new_addresses):
                findings += [finding] * (known is not None)
                answers |= {entry.key: finding.answer} if finding.answer else {}
        if self._options.accept_removals:
            return Assessment({}, {}, sites)
        found = outages.walls_among(findings)
        return Assessment(
            outages.outages_among(findings, self._unchanged(findings)),
            {key: answer for key, answer in answers.items() if answer in found},
            sites,
        )

    def record(self, assessment: Assessment) -> None:
        crawl, profile = self._crawl, self._profile
        learned = sorted(set(assessment.walls.values()) - set(profile.walls))
        profile.walls = [] if self._options.accept_removals else profile.walls + learned
        profile.down = sorted(assessment.sites if crawl.error_code == ErrorCode.SIGNED_OUT else assessment.outages)
        if assessment.outages and crawl.error is None:
            crawl.error = f"{next(iter(assessment.outages.values()))}, so nothing of that site was changed"
            crawl.error_code = ErrorCode.OUTAGE
        entries = self._frontier.by("key", assessment.walls)
        self._frontier.put(
            self._failed(each, ErrorCode.SAME_ANSWER, walls.WORDING[ErrorCode.SAME_ANSWER]) for each in entries
        )

    def batches(self) -> Iterator[list[Entry]]:
        """Redirects come first, so that a page moves rather than goes and comes."""
        yield from parts((each for each in self._frontier.held() if each.reason == Reason.REDIRECT), _BATCH)
        yield from parts(self._frontier.held(), _BATCH)

    def release(self, entries: Sequence[Entry]) -> None:
        batch = [(entry, from_json(entry.outcome or "")) for entry in entries]
        writes = PendingWrites(self._base, self._crawl, self._session, batch)
        answering = {
            site for site in {urls.split(entry.url).site for entry in entries} if self._frontier.has_kept_on(site)
        }
        for entry, outcome in batch:
            site = urls.split(entry.url).site
            is_outage = site in self._profile.down
            if is_outage and entry.state != State.FAILED:
                entry = self._failed(entry, ErrorCode.OUTAGE, self._loss(entry, outcome) or _HELD_BACK)
            is_move = entry.reason == Reason.REDIRECT and isinstance(outcome, Fetched) and outcome.is_moved
            if not (is_move and isinstance(outcome, Fetched) and writes.move(entry, outcome)):
                writes.release(entry, outcome, site_answers=site in answering, is_outage=is_outage)
        writes.write()

    def mark_unconfirmed(self, scope: Scope) -> None:
        """After a run that gave up on its site or its log-in. The pages that it never asked for are no better off."""
        base, crawl = self._base, self._crawl
        if crawl.error_code == ErrorCode.SIGNED_OUT:
            code, error = ErrorCode.SIGNED_OUT, "it was not checked, as the log-in failed"
        elif not (crawl.roots or crawl.kept or self._profile.closed):
            code, error = ErrorCode.OUTAGE, "it was not checked, as the site was down"
        else:
            return
        for batch in parts(base.documents.held_by(crawl.source_id), _BATCH):
            keys = [each.key for each in batch if scope.covers(each.url)]
            if self._options.is_partial:
                keys = [entry.key for entry in self._frontier.by("key", keys)]
            with base.transaction():
                base.documents.put(
                    each._replace(error=error, reason=code)
                    for each in base.documents.by("key", keys)
                    if each.source_id == crawl.source_id and each.error is None and each.checked_at < crawl.started_at
                )

    def _findings(
        self, entries: Sequence[Entry], new_addresses: Counter[str]
    ) -> Iterator[tuple[Entry, Document | None, Finding]]:
        outcomes = {entry.key: from_json(entry.outcome or "") for entry in entries}
        pages = {key: page for key, page in outcomes.items() if isinstance(page, Fetched)}
        # A redirect's target and a duplicate's twin.
        others = {
            each.key: urls.page_key(each.detail or each.url)
            for each in entries
            if each.reason in (Reason.REDIRECT, Reason.DUPLICATE)
        }
        documents = {each.key: each for each in self._base.documents.by("key", [*outcomes, *others.values()])}
        settled = {each.key: each for each in self._frontier.by("key", others.values())}
        ids = [page.content.id for page in pages.values()] + [
            documents[key].content_id for key in pages if key in documents
        ]
        contents = self._base.contents.load(ids)
        for entry in entries:
            known, page, other = documents.get(entry.key), pages.get(entry.key), settled.get(others.get(entry.key, ""))
            finding = Finding(urls.split(entry.url).site, entry.url, self._loss(entry, outcomes[entry.key]))
            is_move = entry.reason == Reason.REDIRECT and page is not None and page.is_moved
            if is_move and other and other.state == State.KEPT and new_addresses[other.key] == 1:
                is_free = other.key not in documents or other.change == Change.ADDED
                finding = finding._replace(loss=None) if is_free else finding
            elif page and (entry.state == State.KEPT or (other and other.outcome)):
                new = contents[page.content.id]
                if known is None or likeness.replaces(new, contents[known.content_id]):
                    if known and finding.loss is None and likeness.has_collapsed(new, contents[known.content_id]):
                        finding = finding._replace(loss="its text has shrunk to a line", has_shrunk=True)
                    may_be_wall = not is_move and (len(new.text) <= likeness.SHORT or self._asks_password(page))
                    finding = finding._replace(
                        answer=likeness.signature(new, page.url) if may_be_wall else None,
                        body=likeness.signature(new, page.url, with_title=False),
                    )
            yield entry, known, finding

    def _asks_password(self, page: Fetched) -> bool:
        return any(signals.asks_password for _, signals in self._base.contents.links([page.content.id]).values())

    def _loss(self, entry: Entry, outcome: Outcome) -> str | None:
        match as_settled(entry, outcome):
            case Failed(error=error):
                return error
            case Skipped(reason=reason, detail=detail):
                # Marking a page gone can be undone; a slip in a pattern or a rule must not delete most of a site.
                return why_no_page(reason, detail) if reason not in _BY_CHOICE or self._options.prune else None
        return None

    def _unchanged(self, findings: Sequence[Finding]) -> Counter[str]:
        if not self._options.is_partial:
            return Counter(urls.split(entry.url).site for entry in self._frontier.confirmed())
        live = (each for each in self._base.documents.held_by(self._crawl.source_id) if each.gone_at is None)
        return Counter(urls.split(each.url).site for each in live) - Counter(each.site for each in findings)

    def _failed(self, entry: Entry, code: ErrorCode, error: str) -> Entry:
        self._crawl.kept -= entry.state == State.KEPT
        return entry._replace(state=State.FAILED, reason=None, code=code, detail=error)
