"""Puts a page's lines and tables in reading order, column by column."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from sitewell.extraction.documents.pdf.lines import Line, Word, rows_of
from sitewell.extraction.documents.pdf.pages import Page
from sitewell.extraction.documents.pdf.tables import Table
from sitewell.extraction.documents.pdf.unruled import Row, gaps_between, narrowed, with_tables

Part = Line | Table

# In font sizes.
_NARROWEST_GUTTER = 0.6
_NARROWEST_COLUMN = 8
_NARROWEST_PROSE = 12
_SECTION_GAP = 4

_DEEPEST = 6
_FEWEST_LINES = 6
_MOST_LINES = 4_000  # More than this is a map or a chart, and is read from the top down.


class _Columns(NamedTuple):
    start: int
    end: int
    gutter: float


def parts_in_order(page: Page) -> list[Part]:
    # Each table takes part as a line of its own width, at its top and at its bottom.
    stand_ins = {_stand_in(table, y): table for table in page.tables for y in (table.box.top - 5, table.box.bottom)}
    lines = [*page.lines, *stand_ins]
    regions = _regions(rows_of(lines), 0 if len(lines) < _MOST_LINES else _DEEPEST)
    parts: list[Part] = []
    for region in regions:
        held: list[Row] = []
        for row in region:
            for table in [stand_ins[line] for line in row if line in stand_ins]:
                if table in page.tables:
                    page.tables.remove(table)
                    parts += [*with_tables(held, page.dividers), table]
                    held = []
            if text := [line for line in row if line not in stand_ins]:
                held.append(text)
        parts += with_tables(held, page.dividers)
    return [*parts, *page.asides]


def _stand_in(table: Table, y: float) -> Line:
    box = table.box
    return Line([Word("table", box.left, box.right, y, 10, "")], table.order, is_mirrored=False)


def _regions(rows: list[Row], depth: int) -> Iterator[list[Row]]:
    """Each is read from the top down."""
    columns = _longest_columns(rows) if depth < _DEEPEST else None
    if columns is None:
        yield rows
        return
    lines = [line for row in rows[columns.start : columns.end] for line in row]
    yield from _regions(rows[: columns.start], depth + 1)
    yield from _regions(rows_of(line for line in lines if line.left < columns.gutter), depth + 1)
    yield from _regions(rows_of(line for line in lines if line.left >= columns.gutter), depth + 1)
    yield from _regions(rows[columns.end :], depth + 1)


def _longest_columns(rows: list[Row]) -> _Columns | None:
    found: list[_Columns] = []
    for index, row in enumerate(rows):
        # The lines of two columns need not share a baseline.
        near = [line for each in rows[index : index + 2] for line in each]
        for gap in gaps_between(near, _NARROWEST_GUTTER * row[0].size):
            if not any(each.start <= index < each.end and gap[0] < each.gutter < gap[1] for each in found):
                found.append(_followed(rows, index, gap))
    tables: list[_Columns] = []
    for columns in sorted(found, key=lambda each: each.start - each.end):
        start, end, gutter = columns
        if end - start < 3 or any(table.start <= start and end <= table.end for table in tables):
            continue
        lines = [line for row in rows[start:end] for line in row]
        left, right = [line for line in lines if line.left < gutter], [line for line in lines if line.left >= gutter]
        if len(left) > 1 < len(right) and _are_columns(left, right):
            return _without_what_follows(rows, columns, left, right)
        if within := _drawn_as_columns(rows, columns, lines):
            return within
        if _changes_of_side(left, right) > (end - start) / 3:
            tables.append(columns)
    return None


def _followed(rows: list[Row], index: int, gap: tuple[float, float]) -> _Columns:
    """How far the gap runs up and down the page."""
    size = rows[index][0].size
    bounds = [index, index]
    for side, step in ((1, 1), (0, -1)):
        while 0 <= (following := bounds[side] + step) < len(rows):
            left = narrowed([gap], rows[following], _NARROWEST_GUTTER * size)
            if not left or abs(rows[following][0].baseline - rows[bounds[side]][0].baseline) > _SECTION_GAP * size:
                break
            gap, bounds[side] = max(left, key=lambda each: each[1] - each[0]), following
    return _Columns(bounds[0], bounds[1] + 1, sum(gap) / 2)


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    """And not a table's. The order of drawing tells, and where it does not, the text must be prose."""
    size = median(line.size for line in left + right)
    widths = [max(line.right for line in side) - min(line.left for line in side) for side in (left, right)]
    if min(widths) < _NARROWEST_COLUMN * size:
        return False
    changes, shorter = _changes_of_side(left, right), min(len(left), len(right))
    if changes > 2 + shorter // 8:
        return changes >= shorter and all(_is_prose(side, size, _NARROWEST_PROSE) for side in (left, right))
    if any(_is_prose(side, size, _NARROWEST_COLUMN) for side in (left, right)):
        return changes == 1 or shorter > 3
    # Two lists side by side, unless their lines pair up as those of a table that is drawn column by column.
    rows = rows_of(left + right)
    return shorter > 5 and len(rows_of(left)) + len(rows_of(right)) < 1.8 * len(rows)


def _drawn_as_columns(rows: list[Row], columns: _Columns, lines: list[Line]) -> _Columns | None:
    """A gutter may run on into a table's gap. The columns are then two long stretches of prose, drawn in turn."""
    drawn = sorted(lines, key=lambda line: line.order)
    stretches = [list(side) for _, side in groupby(drawn, key=lambda line: line.left < columns.gutter)]
    for left, right in pairwise(stretches):
        if min(len(left), len(right)) < _FEWEST_LINES or left[0].left > right[0].left:
            continue
        if all(_is_prose(side, median(line.size for line in side), _NARROWEST_PROSE) for side in (left, right)):
            both = {*left, *right}
            held = [index for index in range(columns.start, columns.end) if not both.isdisjoint(rows[index])]
            return columns._replace(start=held[0], end=held[-1] + 1)
    return None


def _changes_of_side(left: list[Line], right: list[Line]) -> int:
    drawn = sorted([(line.order, 0) for line in left] + [(line.order, 1) for line in right])
    return sum(one != other for (_, one), (_, other) in pairwise(drawn))


def _without_what_follows(rows: list[Row], columns: _Columns, left: list[Line], right: list[Line]) -> _Columns:
    """What was drawn after the second column, and lies under it, follows both."""
    end, last = columns.end, max(line.order for line in right)
    if _changes_of_side(left, right) < len(right):
        while all(line.left < columns.gutter and line.order > last for line in rows[end - 1]):
            end -= 1
    return columns._replace(end=end)


def _is_prose(side: list[Line], size: float, narrowest: float) -> bool:
    """Most of its lines run on into the next."""
    rows = rows_of(side)
    left, right = min(line.left for line in side), max(line.right for line in side)
    running_on = sum(
        all(after.left - before.right < 1.5 * size for before, after in pairwise(upper))
        and upper[-1].right + lower[0].first_word_width + 2 * size > right
        and upper[0].baseline - lower[0].baseline < 2 * size
        and not (lower[0].text[0].isupper() or lower[0].text[0].isdigit())
        for upper, lower in pairwise(rows)
    )
    return right - left > narrowest * size and running_on * 2 >= len(rows) - 1 and running_on > 1
