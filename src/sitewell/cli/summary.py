"""The lines that close a run."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sitewell.errors import ErrorCode
from sitewell.store.frontier import Frontier
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, EventKind, Reason, State

_FAILURES_SHOWN = 5
_BATCH = 500
_NO_ARTICLES = (Reason.VIEW, Reason.LISTING, Reason.NOINDEX, Reason.NOFOLLOW)

_ADVICE: dict[str | None, str] = {
    Reason.ROBOTS: "--ignore-robots goes on without it",
    ErrorCode.ROBOTS_UNREADABLE: "--ignore-robots goes on without it",
    Reason.DOCUMENT: "--documents reads it",
    ErrorCode.NEEDS_BROWSER: "drop --no-render-js to read it",
    ErrorCode.SIGN_IN: "sign in with --login-url and --login-user, or give a --cookie",
    ErrorCode.SIGNED_OUT: "check or renew the credentials",
    ErrorCode.OUTAGE: "if the change is real, run it again with --accept-removals",
}

_WAYS_ON = {
    Reason.PAGE_LIMIT: "Stopped at the page limit. To go on, run it again with a higher --max-pages, or --all.",
    Reason.REQUEST_LIMIT: "Stopped at the request limit. To go on, run it again with a higher --max-requests.",
    Reason.DEPTH_LIMIT: "Some links lie past the depth limit. To go on, run it again with a higher --depth, or --all.",
    Reason.ROBOTS: "robots.txt forbids some pages. If the site allows you, --ignore-robots reads them.",
    Reason.DOCUMENT: "PDF, Office and other documents were left out; --documents reads them.",
}


def summary(crawl: Crawl, base: KnowledgeBase, folder: Path, *, is_dry: bool = False) -> Iterator[str]:
    frontier, total = base.frontier(crawl), base.documents.count()
    tally = frontier.tally()
    changes = ", ".join(f"{tally[change]:,} {change}" for change in (Change.ADDED, Change.CHANGED, Change.GONE))
    pruned = f", {_pruned(crawl, base):,} pruned" if crawl.options.get("prune") else ""
    kept = "Nothing was written. It would keep" if is_dry else "Kept"
    yield f"{kept} {_pages(crawl.kept)} in {folder}: {changes}{pruned}."
    if total > crawl.kept:
        yield f"The folder holds {_pages(total)}, counting {total - crawl.kept:,} from earlier runs."
    reasons = ", ".join(f"{tally[reason]:,} {reason}" for reason in Reason if tally[reason])
    yield f"Failed {tally[State.FAILED]:,}. Skipped {tally[State.SKIPPED]:,}{f': {reasons}' if reasons else ''}."
    for entry in islice(frontier.in_state(State.FAILED), _FAILURES_SHOWN):
        yield f"  {entry.url}: {entry.detail}"
    report = "the report of --json" if is_dry else folder / "metadata.json"
    if tally[State.FAILED] > _FAILURES_SHOWN:
        yield f"  and {tally[State.FAILED] - _FAILURES_SHOWN:,} more, listed in {report}"
    if stale := base.documents.count_with("failed"):
        yield f"Not confirmed: {_pages(stale)} saved earlier could not be read, and kept the old text."
    yield from _unread_pages(base)
    if tally[f"code {ErrorCode.NEEDS_BROWSER}"]:
        yield "Some pages are empty until a browser runs their scripts; drop --no-render-js to read them."
    sitemaps = crawl.profile.get("sitemaps", ())
    if sitemaps and crawl.options.get("depth") == 0:
        yield "The pages of a sitemap or a feed are at depth 1; --depth 1 reads them."
    yield from ways_on(tally - Counter({Reason.LISTING: len(sitemaps)}))


def changes_in_full(frontier: Frontier) -> Iterator[str]:
    for change in (Change.ADDED, Change.CHANGED, Change.GONE):
        yield from (f"{change:8}{entry.url}" for entry in frontier.with_change(change))


def ways_on(tally: Counter[str]) -> list[str]:
    lines = [advice for reason, advice in _WAYS_ON.items() if tally[reason]]
    if any(tally[reason] for reason in _NO_ARTICLES):
        lines.append("Views, listings and pages marked noindex or nofollow were left out; --keep PATTERN keeps some.")
    return lines


def with_advice(error: str, code: str | None) -> str:
    """The core knows no flags, so the one that helps is added here."""
    return f"{error}; {_ADVICE[code]}" if code in _ADVICE else error


def _unread_pages(base: KnowledgeBase) -> Iterator[str]:
    documents = list(base.documents.partly_unread())
    if documents:
        yield "Not read: scanned or damaged pages of PDFs. The ocr extra reads scans; sitewell doctor tries it."
    for document in documents[:_FAILURES_SHOWN]:
        content = base.contents.load([document.content_id])[document.content_id]
        yield f"  {document.url}: {_pages(len(content.unread_pages))}"
    if len(documents) > _FAILURES_SHOWN:
        yield f"  and {len(documents) - _FAILURES_SHOWN:,} more, which have unread_pages in content.json"


def _pages(count: int) -> str:
    return f"{count:,} page{'' if count == 1 else 's'}"


def _pruned(crawl: Crawl, base: KnowledgeBase) -> int:
    """Pruning comes last. A deletion before it only merged a moved page with its copy."""
    count, seq = 0, 0
    while events := base.events.of_crawl(crawl.id, seq, _BATCH):
        seq = events[-1].seq
        for event in events:
            if event.kind != EventKind.END:
                count = count + 1 if event.change == Change.DELETED else 0
    return count
