"""Events as the entries of a change feed."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from io import StringIO
from itertools import chain
from typing import Any

from rapidfuzz.distance import Indel, Postfix, Prefix

from sitewell import precedence
from sitewell.page import Content, timestamp
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Event

_MOST_COMPARED_LINES = 20_000  # Comparing takes a bit of memory for each pair of lines.
_FEW_LINES = 2_000
_MOST_DIFF_CHARACTERS = 200_000


def change_objects(base: KnowledgeBase, events: Sequence[Event]) -> list[dict[str, Any]]:
    return [_change(base, event) for event in events]


def diff(url: str, old: Content | None, new: Content | None) -> str:
    before, after = (content.markdown.split("\n") if content else [] for content in (old, new))
    if old and new and old.title != new.title:
        before.insert(0, f"title: {old.title}")
        after.insert(0, f"title: {new.title}")
    if before == after:
        return ""
    text = StringIO()
    names = [url if content else "/dev/null" for content in (old, new)]
    if len(before) + len(after) > _FEW_LINES:
        precedence.give_way()
    for line in chain([f"--- {names[0]}", f"+++ {names[1]}"], _hunks(before, after)):
        text.write(f"{line}\n")
        if text.tell() > _MOST_DIFF_CHARACTERS:
            return f"{text.getvalue()[:_MOST_DIFF_CHARACTERS]}\n\\ The rest of this diff is left out\n"
    return text.getvalue()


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


def _hunks(before: list[str], after: list[str]) -> Iterator[str]:
    grouper = SequenceMatcher[str]()  # Only for its grouping: its own matching can take cubic time.
    grouper.get_opcodes = lambda: _edits(before, after)  # type: ignore[method-assign]
    for group in grouper.get_grouped_opcodes():
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in before[old_start:old_end])
            if tag != "equal":
                yield from (f"+{line}" for line in after[new_start:new_end])


def _edits(before: list[str], after: list[str]) -> list[Any]:
    """As difflib's opcodes."""
    edits: list[Any] = []
    old_at = new_at = 0
    for old_start, new_start, size in [*_matches(before, after), (len(before), len(after), 0)]:
        if (old_start, new_start) != (old_at, new_at):
            edits.append(("replace", old_at, old_start, new_at, new_start))
        old_at, new_at = old_start + size, new_start + size
        if size:
            edits.append(("equal", old_start, old_at, new_start, new_at))
    return edits


def _matches(before: list[str], after: list[str]) -> list[tuple[int, int, int]]:
    """The runs of lines that both have. Between a first and a last change that are too far apart, none is sought."""
    start, end = Prefix.similarity(before, after), Postfix.similarity(before, after)
    end = min(end, len(before) - start, len(after) - start)
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    blocks = Indel.editops(old, new).as_matching_blocks() if len(old) * len(new) <= _MOST_COMPARED_LINES**2 else []
    middle = [(start + block.a, start + block.b, block.size) for block in blocks]
    return [match for match in [(0, 0, start), *middle, (len(before) - end, len(after) - end, end)] if match[2]]


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"
