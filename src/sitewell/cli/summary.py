"""The lines that close a run."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sitewell.crawling.visit import NEEDS_BROWSER
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, EventKind, Reason, State

_FAILURES_SHOWN = 5
_BATCH = 500
_REDIRECTS = "redirects to "

_WAYS_ON = {
    Reason.PAGE_LIMIT: "Stopped at the page limit. To go on, run it again with a higher --max-pages, or --all.",
    Reason.REQUEST_LIMIT: "Stopped at the request limit. To go on, run it again with a higher --max-requests.",
    Reason.DEPTH_LIMIT: "Some links lie past the depth limit. To go on, run it again with a higher --depth, or --all.",
    Reason.ROBOTS: "robots.txt forbids some pages. If the site allows you, --ignore-robots reads them.",
    Reason.DOCUMENT: "PDF and Office files were left out; --documents reads them.",
}


def summary(crawl: Crawl, base: KnowledgeBase, folder: Path) -> Iterator[str]:
    frontier, total = base.frontier(crawl), base.documents.count()
    tally = frontier.tally()
    changes = ", ".join(f"{tally[change]:,} {change}" for change in (Change.ADDED, Change.CHANGED, Change.GONE))
    pruned = f", {_pruned(crawl, base):,} pruned" if crawl.options.get("prune") else ""
    yield f"Kept {_pages(crawl.kept)} in {folder}: {changes}{pruned}."
    if total > crawl.kept:
        yield f"The folder holds {_pages(total)}, counting {total - crawl.kept:,} from earlier runs."
    reasons = ", ".join(f"{tally[reason]:,} {reason}" for reason in Reason if tally[reason])
    yield f"Failed {tally[State.FAILED]:,}. Skipped {tally[State.SKIPPED]:,}{f': {reasons}' if reasons else ''}."
    for entry in islice(frontier.in_state(State.FAILED), _FAILURES_SHOWN):
        yield f"  {entry.url}: {entry.detail}"
    if tally[State.FAILED] > _FAILURES_SHOWN:
        yield f"  and {tally[State.FAILED] - _FAILURES_SHOWN:,} more, listed in {folder / 'metadata.json'}"
    if total > crawl.kept:
        yield from _diversions(crawl, base, total)
    if tally[Reason.EMPTY] and any(entry.detail == NEEDS_BROWSER for entry in frontier.in_state(State.SKIPPED)):
        yield "Some pages are empty until a browser runs their scripts; drop --no-render-js to read them."
    yield from ways_on(tally)


def ways_on(tally: Counter[str]) -> list[str]:
    return [advice for reason, advice in _WAYS_ON.items() if tally[reason]]


def with_advice(error: str) -> str:
    """The core knows no flags, so the one that helps is added here."""
    if "robots.txt" in error:
        return f"{error}; --ignore-robots goes on without it"
    if NEEDS_BROWSER in error:
        return f"{error}; drop --no-render-js to read it"
    return f"{error}; --documents reads it" if "documents were not asked for" in error else error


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


def _diversions(crawl: Crawl, base: KnowledgeBase, total: int) -> Iterator[str]:
    """Saved pages that now lead to one page, as they do once a sign-in has expired."""
    targets: Counter[str] = Counter()
    for entries in parts(base.frontier(crawl).in_state(State.SKIPPED), _BATCH):
        led = {
            entry.key: entry.detail.removeprefix(_REDIRECTS).partition("?")[0]  # The query names the way back.
            for entry in entries
            if entry.detail and (entry.reason == Reason.REDIRECT or entry.detail.startswith(_REDIRECTS))
        }
        # A page that moved for good has a new key by now, or is marked gone.
        targets.update(led[known.key] for known in base.documents.by("key", led) if known.gone_at is None)
    for target, count in targets.most_common(1):
        if count > 1 or total - crawl.kept == count == total - 1:
            yield (
                f"Not refreshed: {_pages(count)} saved earlier now redirect{'s' * (count == 1)} to {target}."
                " If that is a sign-in page, renew the --cookie, --header or --token."
            )
