"""The lines that close a run."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sitewell.store.frontier import Frontier
from sitewell.store.records import Change, Crawl, Reason, State

_FAILURES_SHOWN = 5

_WAYS_ON = {
    Reason.PAGE_LIMIT: "Stopped at the page limit. To go on, run it again with a higher --max-pages, or --all.",
    Reason.REQUEST_LIMIT: "Stopped at the request limit. To go on, run it again with a higher --max-requests.",
    Reason.DEPTH_LIMIT: "Some links lie past the depth limit. To go on, run it again with a higher --depth, or --all.",
    Reason.ROBOTS: "robots.txt forbids some pages. If the site allows you, --ignore-robots reads them.",
    Reason.DOCUMENT: "PDF and Office files were left out; --documents reads them.",
}


def summary(crawl: Crawl, frontier: Frontier, folder: Path) -> Iterator[str]:
    tally = frontier.tally()
    changes = ", ".join(f"{tally[change]:,} {change}" for change in (Change.ADDED, Change.CHANGED, Change.GONE))
    yield f"Kept {crawl.kept:,} page{'' if crawl.kept == 1 else 's'} in {folder}: {changes}."
    reasons = ", ".join(f"{tally[reason]:,} {reason}" for reason in Reason if tally[reason])
    yield f"Failed {tally[State.FAILED]:,}. Skipped {tally[State.SKIPPED]:,}{f': {reasons}' if reasons else ''}."
    for entry in islice(frontier.in_state(State.FAILED), _FAILURES_SHOWN):
        yield f"  {entry.url}: {entry.detail}"
    if tally[State.FAILED] > _FAILURES_SHOWN:
        yield f"  and {tally[State.FAILED] - _FAILURES_SHOWN:,} more, listed in {folder / 'metadata.json'}"
    yield from ways_on(tally)


def ways_on(tally: Counter[str]) -> list[str]:
    return [advice for reason, advice in _WAYS_ON.items() if tally[reason]]


def with_advice(error: str) -> str:
    """The core knows no flags, so the one that helps is added here."""
    if "robots.txt" in error:
        return f"{error}; --ignore-robots goes on without it"
    return f"{error}; --documents reads it" if "documents were not asked for" in error else error
