"""What changed between two versions of a page, line by line."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from io import StringIO
from itertools import chain
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

from sitewell import precedence
from sitewell.page import Content

_MOST_PAIRS = 20_000**2  # The shortest diff takes a bit of memory for each pair of lines.
_MOST_STEPS = 50_000**2  # Lines times edits, beyond that.
_FEW_LINES = 2_000
_MOST_CHARACTERS = 200_000


class Diff(NamedTuple):
    text: str  # Unified, and cut if it is long.
    added: int  # Lines, whether or not the text is cut.
    removed: int


def diff(url: str, old: Content | None, new: Content | None) -> Diff:
    before, after = (content.markdown.split("\n") if content else [] for content in (old, new))
    if old and new and old.title != new.title:
        before.insert(0, f"title: {old.title}")
        after.insert(0, f"title: {new.title}")
    if before == after:
        return Diff("", 0, 0)
    if len(before) + len(after) > _FEW_LINES:
        precedence.give_way()
    matches = _matches(before, after)
    names = [url if content else "/dev/null" for content in (old, new)]
    lines = chain([f"--- {names[0]}", f"+++ {names[1]}"], _hunks(before, after, matches))
    return Diff(_cut(lines), added=len(after) - len(matches), removed=len(before) - len(matches))


def _cut(lines: Iterator[str]) -> str:
    text = StringIO()
    for line in lines:
        text.write(f"{line}\n")
        if text.tell() > _MOST_CHARACTERS:
            return f"{text.getvalue()[:_MOST_CHARACTERS]}\n\\ The rest of this diff is left out\n"
    return text.getvalue()


def _hunks(before: list[str], after: list[str], matches: list[tuple[int, int]]) -> Iterator[str]:
    grouper = SequenceMatcher[str]()  # Only for its grouping: its own matching can take cubic time.
    grouper.get_opcodes = lambda: _opcodes(matches, len(before), len(after))  # type: ignore[method-assign]
    for group in grouper.get_grouped_opcodes():
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in before[old_start:old_end])
            if tag != "equal":
                yield from (f"+{line}" for line in after[new_start:new_end])


def _opcodes(matches: list[tuple[int, int]], old_length: int, new_length: int) -> list[Any]:
    opcodes: list[Any] = []
    old_start = new_start = old_at = new_at = 0
    for old, new in [*matches, (old_length, new_length)]:
        if (old, new) != (old_at, new_at):
            opcodes += [("equal", old_start, old_at, new_start, new_at), ("replace", old_at, old, new_at, new)]
            old_start, new_start = old, new
        old_at, new_at = old + 1, new + 1
    return [*opcodes, ("equal", old_start, old_length, new_start, new_length)]


def _matches(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The numbers, before and after, of each line that stays."""
    start = Prefix.similarity(before, after)
    end = Postfix.similarity(before[start:], after[start:])
    old_end, new_end = len(before) - end, len(after) - end
    # A line that only one side has matches nothing. Without those, most edits leave two equal lists.
    shared = set(before[start:old_end]) & set(after[start:new_end])
    old = [number for number in range(start, old_end) if before[number] in shared]
    new = [number for number in range(start, new_end) if after[number] in shared]
    matches = [(number, number) for number in range(start)]
    for block in _matching_blocks([before[number] for number in old], [after[number] for number in new]):
        matches += zip(old[block.a : block.a + block.size], new[block.b : block.b + block.size], strict=True)
    return matches + [(old_end + number, new_end + number) for number in range(end)]


def _matching_blocks(old: list[str], new: list[str]) -> list[Any]:
    """Of huge pages that are also very different, none are sought."""
    if len(old) * len(new) <= _MOST_PAIRS:
        return Indel.editops(old, new).as_matching_blocks()
    most_edits = _MOST_STEPS // max(len(old), len(new))
    edits = Levenshtein.distance(old, new, score_cutoff=most_edits, score_hint=1)
    return Levenshtein.editops(old, new, score_hint=edits).as_matching_blocks() if edits <= most_edits else []


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"
