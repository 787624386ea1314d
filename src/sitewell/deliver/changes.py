"""Events as the entries of a change feed."""

from collections.abc import Sequence
from difflib import unified_diff
from typing import Any

from sitewell.page import Content, timestamp
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Event

_MOST_COMPARED_LINES = 10_000  # Comparing takes time that grows with the square of the lines.
_MOST_DIFF_CHARACTERS = 200_000


def change_objects(base: KnowledgeBase, events: Sequence[Event]) -> list[dict[str, Any]]:
    return [_change(base, event) for event in events]


def diff(url: str, old: Content | None, new: Content | None) -> str:
    before, after = (content.markdown.split("\n") if content else [] for content in (old, new))
    if old and new and old.title != new.title:
        before.insert(0, f"title: {old.title}")
        after.insert(0, f"title: {new.title}")
    names = [url if content else "/dev/null" for content in (old, new)]
    if old and new and min(len(before), len(after)) > _MOST_COMPARED_LINES:
        lines = [f"--- {url}", f"+++ {url}", *_one_hunk(before, after)]
    else:
        lines = list(unified_diff(before, after, names[0], names[1], lineterm=""))
    text = "".join(f"{line}\n" for line in lines)
    if len(text) <= _MOST_DIFF_CHARACTERS:
        return text
    return f"{text[:_MOST_DIFF_CHARACTERS]}\n\\ The rest of this diff is left out\n"


def _change(base: KnowledgeBase, event: Event) -> dict[str, Any]:
    # A page that comes back after it was gone is new again to whoever follows the feed.
    old_id = None if event.change == Change.ADDED else event.previous_content_id
    contents = base.contents.load(filter(None, (old_id, event.content_id)))
    old, new = contents.get(old_id or ""), contents.get(event.content_id or "")
    return {
        "seq": event.change_seq,
        "kind": event.change,
        "url": event.url,
        "title": next((content.title for content in (new, old) if content), None),
        "previous_url": event.previous_url,
        "document_id": event.document_id,
        "reason": event.reason,
        "at": timestamp(event.at),
        "diff": diff(event.url or "", old, new),
    }


def _one_hunk(before: list[str], after: list[str]) -> list[str]:
    """From the first line that differs to the last."""
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    head = f"@@ -{start + bool(old)},{len(old)} +{start + bool(new)},{len(new)} @@"
    return [head, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(one), len(other)))
