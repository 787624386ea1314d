"""The pure decisions, as tables."""

import pytest

from sitewell.crawling.outcomes import Failed, Fetched, Skipped
from sitewell.crawling.site.judge import Circumstances, Right, judge, right_of
from sitewell.crawling.site.outages import Finding, outages_among, walls_among
from sitewell.store.records import Document, Holding, Stored

URL, NOW, WEEK = "https://site.test/a", 10_000_000, 7 * 86_400
LIVE = Document("id", "site.test/a", URL, "A", 1, "old", "old hash", 1, 100, 100, source_id="owner")
GONE = LIVE._replace(gone_at=200, error="HTTP 404", reason="http")
STALE = LIVE._replace(error="HTTP 500", reason="http", failing_since=NOW - 60)
SAME = Fetched(URL, Stored("old", "old hash", "", "A"), 304, 100, checked_at=NOW - 5)
EDITED = Fetched(URL, Stored("new", "new hash", "", "A"), 200, NOW - 4, checked_at=NOW - 5)
MOVED = Fetched("https://site.test/b", SAME.content, 200, NOW - 4, is_moved=True, checked_at=NOW - 5)
MISSING, BROKEN = (Failed(URL, f"HTTP {status}", status, code="http", checked_at=NOW - 5) for status in (404, 500))
SOFT, WALL = (Failed(URL, code, 200, code=code) for code in ("soft_404", "sign_in"))


@pytest.mark.parametrize(
    ("known", "outcome", "given", "status", "content_id", "change"),
    [
        (None, EDITED, {}, "indexed", "new", "added"),
        (LIVE, SAME, {}, "indexed", "old", None),
        (STALE, SAME, {}, "indexed", "old", None),
        (LIVE, EDITED, {}, "indexed", "new", "changed"),
        (LIVE, MOVED, {}, "indexed", "old", "changed"),
        (LIVE, SAME, {"has_new_anchors": True}, "indexed", "old", "changed"),
        (GONE, SAME, {}, "indexed", "old", "added"),
        (GONE, BROKEN, {}, "gone", "old", None),
        (LIVE, MISSING, {}, "gone", "old", "gone"),
        (LIVE, Skipped(URL, "empty"), {}, "gone", "old", "gone"),
        (LIVE, BROKEN, {"site_answers": True}, "failed", "old", None),
        (LIVE, WALL, {"site_answers": True}, "failed", "old", None),
        (LIVE, SOFT, {"site_answers": True}, "gone", "old", "gone"),
        (LIVE, SOFT, {}, "failed", "old", None),
        (LIVE, MISSING, {"is_outage": True}, "failed", "old", None),
        (STALE, BROKEN, {"site_answers": True}, "failed", "old", None),
        (STALE, BROKEN, {"site_answers": True, "now": NOW + WEEK}, "gone", "old", "gone"),
        (STALE, BROKEN, {"now": NOW + WEEK}, "failed", "old", None),
        (STALE, BROKEN, {"site_answers": True, "is_outage": True, "now": NOW + WEEK}, "failed", "old", None),
        # A quicker run has been there since, or a clock was ahead.
        (LIVE._replace(checked_at=NOW - 1), EDITED, {}, "indexed", "old", None),
        (LIVE._replace(checked_at=NOW - 1), MISSING, {}, "indexed", "old", None),
        (GONE._replace(gone_at=NOW - 1), SAME, {}, "gone", "old", None),
        (LIVE._replace(checked_at=NOW + 86_400), EDITED, {}, "indexed", "new", "changed"),
        # Another source's document.
        (LIVE, EDITED, {"right": Right.NONE}, "indexed", "old", None),
        (LIVE, MISSING, {"right": Right.NONE}, "indexed", "old", None),
        (LIVE, EDITED, {"right": Right.SHARE}, "indexed", "new", "changed"),
        (LIVE, EDITED, {"right": Right.WITNESS}, "indexed", "old", None),
        (LIVE, EDITED, {"right": Right.WITNESS, "is_news": True}, "failed", "old", None),
        (LIVE, BROKEN, {"right": Right.WITNESS}, "indexed", "old", None),
        (LIVE, MISSING, {"right": Right.WITNESS}, "gone", "old", "gone"),
    ],
)
def test_what_an_outcome_does_to_a_document(known, outcome, given, status, content_id, change):
    document, verdict = judge(known, outcome, Circumstances("run", 1, NOW)._replace(**given))
    assert (document.status, document.content_id, verdict) == (status, content_id, change)


def test_a_week_of_failing_counts_from_the_first_day_on_which_the_site_answered():
    down, _ = judge(LIVE, BROKEN, Circumstances("run", 1, NOW, is_outage=True))
    alone, _ = judge(down, BROKEN, Circumstances("run", 1, NOW + WEEK, site_answers=True))
    assert (down.failing_since, alone.failing_since, alone.checked_at, alone.is_stale) == (None, NOW + WEEK, 100, True)


def holding(source_id, recipe="plain", *, signed_in=False, chosen=False, depth=1):
    return Holding(source_id, "id", signed_in, chosen, depth, recipe, "", "", 0)


@pytest.mark.parametrize(
    ("reading", "owner", "right"),
    [
        (None, holding("a"), Right.NONE),
        (holding("a", "other"), holding("a"), Right.OWN),
        (holding("b"), holding("a"), Right.SHARE),
        (holding("b", "other"), holding("a"), Right.WITNESS),
        (holding("b", "other", depth=0), holding("a"), Right.OWN),
        (holding("b", "other", depth=0), holding("a", chosen=True, depth=0), Right.WITNESS),
        (holding("b", chosen=True, depth=0), holding("a", "cookie", signed_in=True), Right.NONE),
        (holding("b", "cookie", signed_in=True, depth=3), holding("a", chosen=True, depth=0), Right.OWN),
        (holding("b", "hers", signed_in=True), holding("a", "his", signed_in=True), Right.NONE),
    ],
)
def test_whose_word_counts(reading, owner, right):
    assert right_of(reading, owner) is right


def found(count, site="a", **fields):
    return [Finding(site, f"https://{site}/{number}", **fields) for number in range(count)]


@pytest.mark.parametrize(
    ("findings", "unchanged", "down"),
    [
        (found(3, loss="404"), {"a": 2}, {"a"}),
        (found(3, loss="404"), {"a": 3}, set()),
        (found(2, loss="404"), {}, {"a"}),
        (found(1, loss="404"), {}, set()),
        (found(2, loss="404"), {"a": 1}, set()),
        (found(2, loss="shrunk", has_shrunk=True), {"a": 1}, {"a"}),
        (found(1, loss="shrunk", has_shrunk=True), {}, {"a"}),
        (found(1, loss="shrunk", has_shrunk=True), {"a": 1}, set()),
        (found(3, body="error"), {"a": 1}, {"a"}),
        (found(9), {}, set()),
        (found(3, loss="404") + found(3), {}, set()),
        (found(5, answer="sorry"), {}, {"a"}),
        (found(3, body="error"), {"a": 2}, {"a"}),
        (found(5, loss="503") + found(1, "b", loss="404"), {"b": 100}, {"a"}),
    ],
)
def test_an_outage_is_most_of_a_site(findings, unchanged, down):
    assert set(outages_among(findings, unchanged)) == down


def test_two_pages_with_one_new_answer_make_a_wall():
    assert walls_among(found(2, answer="sorry") + found(1, answer="rewritten")) == {"sorry"}
