"""Tells a bad day of a site from real changes to it, by what became of its known pages in one run. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_MANY_PAGES = 5
_FEWEST_FOR_A_WALL = 2
_FEWEST_WITH_ONE_BODY = 3


class Finding(NamedTuple):
    """A known page that is not as it was."""

    site: str
    url: str
    loss: str | None = None  # What is wrong with it. None for an edit or a move.
    answer: str | None = None  # The signature of a short page, or a password form, that came in its place.
    body: str | None = None  # That of any text that came in its place, without the title.
    has_shrunk: bool = False  # To a line, which would overwrite its text.


def walls_among(findings: Sequence[Finding]) -> set[str]:
    counts = Counter(each.answer for each in findings if each.answer)
    return {answer for answer, count in counts.items() if count >= _FEWEST_FOR_A_WALL}


def outages_among(findings: Sequence[Finding], unchanged: Mapping[str, int]) -> dict[str, str]:
    """By site, what went wrong there. `unchanged` counts each site's other known pages."""
    walls, bodies = walls_among(findings), Counter(each.body for each in findings if each.body)
    known, losses, at_stake = Counter(unchanged), dict[str, list[str]](), set[str]()
    for each in findings:
        known[each.site] += 1
        is_copy = each.answer in walls or (each.body is not None and bodies[each.body] >= _FEWEST_WITH_ONE_BODY)
        if each.loss or is_copy:
            losses.setdefault(each.site, []).append(f"{each.url}: {each.loss or 'it has the same text as other pages'}")
        if each.has_shrunk or (is_copy and each.answer not in walls):
            at_stake.add(each.site)
    return {
        site: f"{len(lost):,} of the {known[site]:,} known pages of {site} failed, vanished or turned into one page"
        f" (such as {lost[0]})"
        for site, lost in losses.items()
        if _is_outage(len(lost), known[site], is_text_at_stake=site in at_stake)
    }


def _is_outage(lost: int, known: int, *, is_text_at_stake: bool) -> bool:
    """Most of a small site can be a page or two. That may pass if the rest answers, and no text is overwritten."""
    return 2 * lost > known and (known >= _MANY_PAGES or lost == known > 1 or is_text_at_stake)
