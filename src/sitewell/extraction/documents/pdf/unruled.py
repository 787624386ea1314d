"""Finds the tables that only the space between their columns shows."""

import re
from itertools import pairwise

from sitewell.extraction.documents.pdf.lines import BULLETS, CLAUSE_LABEL, DOT_LEADER, Box, Line, joined
from sitewell.extraction.documents.pdf.tables import Table, column_of, rows_without_rules, split_at

Row = list[Line]
Gap = tuple[float, float]

# In font sizes.
_NARROWEST_GAP = 0.3
_WIDEST_ROW_GAP = 3.2
_ALIGNED = 0.25

_MARKER = re.compile(rf"[{BULLETS}\-–*†‡☐☒]|\d{{1,3}}[.)]|{CLAUSE_LABEL.pattern}")


def with_tables(rows: list[Row], dividers: list[Box]) -> list[Line | Table]:
    rows = [[joined(row)] if _is_prose(row) else row for row in rows]
    parts: list[Line | Table] = []
    start = placed = 0
    while start < len(rows):
        end = _end_of_table(rows, start) if len(rows[start]) > 1 and not _is_code(rows[start]) else start
        first = _first_row(rows, start, end, placed) if end - start > 1 else start
        table = _table(rows[first:end], dividers) if end - start > 1 else None
        if table:
            parts += [*map(joined, rows[placed:first]), table]
            placed = end
        start = end if table else start + 1
    return [*parts, *map(joined, rows[placed:])]


def gaps_between(lines: list[Line], narrowest: float) -> list[Gap]:
    """The upright strips that no line crosses, with text on both sides."""
    gaps, reached = [], None
    for left, right in sorted((line.left, line.right) for line in lines):
        if reached is not None and left - reached >= narrowest:
            gaps.append((reached, left))
        reached = right if reached is None else max(reached, right)
    return gaps


def narrowed(gaps: list[Gap], row: Row, narrowest: float) -> list[Gap]:
    """What the row leaves of the gaps."""
    for line in row:
        sides = (((left, min(right, line.left)), (max(left, line.right), right)) for left, right in gaps)
        gaps = [(left, right) for both in sides for left, right in both if right - left >= narrowest]
    return gaps


def _is_code(row: Row) -> bool:
    return all(line.styles == {"code"} for line in row)


def _is_prose(row: Row) -> bool:
    """A list's item or an entry of a table of contents, whose gaps are no columns."""
    if len(row) < 2:
        return False
    if any(DOT_LEADER.search(line.text) for line in row):
        return True
    first, second = row[:2]
    is_near = second.left - first.right < 4 * second.size
    is_footnote = first.baseline > second.baseline + 0.15 * second.size and len(first.text) < 4
    return len(row) == 2 and is_near and (is_footnote or _MARKER.fullmatch(first.text) is not None)


def _end_of_table(rows: list[Row], start: int) -> int:
    """The rows go on while they leave most of the gaps open."""
    size = rows[start][0].size
    gaps, end, alone = gaps_between(rows[start], _NARROWEST_GAP * size), start + 1, 0
    for index in range(start + 1, len(rows)):
        above, row = rows[index - 1], rows[index]
        drop = (above[0].baseline - row[0].baseline) / size
        left = narrowed(gaps, row, _NARROWEST_GAP * size)
        kept = sum(any(old[0] <= gap[0] and gap[1] <= old[1] for gap in left) for old in gaps)
        if drop > _WIDEST_ROW_GAP or not kept or (len(row) == 1 and row[0].size > 1.15 * size):
            break
        if _is_code(row) and not _is_code(above) and (drop > 2.4 or (len(row) == 1 and drop > 1.9)):
            break
        if len(row) > 1 and kept * 2 < len(gaps) and end - start > 1:
            break
        if kept == len(gaps):
            gaps = left
        # A line alone in the first column is a part of the table only if it wraps a cell, or more rows follow.
        is_alone = len(row) == 1 and drop > 0.9 and (row[0].left < gaps[0][0] or kept < len(gaps) or drop > 1.5)
        alone = alone + 1 if is_alone and (alone or drop > 1.4 or not _wraps(above[0], row[0], gaps[0])) else 0
        is_header_again = [line.text for line in row] == [line.text for line in rows[start]]
        if alone > 2 or (alone and row[0].text.endswith(".")) or (is_header_again and end < index):
            break
        if not alone:
            end = index + 1
    return end


def _wraps(above: Line, line: Line, gap: Gap) -> bool:
    is_under = abs(above.left - line.left) < line.size and line.right < gap[1]
    goes_on = " " in above.text or line.text[0].islower()
    return is_under and goes_on and above.right + line.first_word_width + 2 * line.size > gap[0]


def _first_row(rows: list[Row], start: int, end: int, least: int) -> int:
    """A cell of several lines may begin above its neighbours, and a header may have one name alone."""
    size = rows[start][0].size
    gaps = gaps_between([line for row in rows[start:end] for line in row], _NARROWEST_GAP * size)
    while gaps and start > least and len(rows[start - 1]) == 1:
        line, drop = rows[start - 1][0], (rows[start - 1][0].baseline - rows[start][0].baseline) / size
        is_in_a_column = not any(line.left < left and right < line.right for left, right in gaps)
        if not is_in_a_column or drop > (1.4 if line.left > gaps[0][0] else 0.8):
            break
        start -= 1
    if start > least and len(rows[start - 1]) == len(gaps) + 1 > 1:  # Names that are centred over their columns.
        start -= rows[start - 1][0].baseline - rows[start][0].baseline < _WIDEST_ROW_GAP * size
    return start


def _table(rows: list[Row], dividers: list[Box]) -> Table | None:
    lines = [line for row in rows for line in row]
    edges = _edges(rows)
    header: Row = []
    # A name may be centred, or stand to the left of its figures. Then only its place in the row tells its column.
    is_in_place = [column_of(name.left + 1, edges) for name in rows[0]] == list(range(len(edges) - 1))
    if len(rows) > 2 and not is_in_place and len(own := _edges(rows[1:])) == len(rows[0]) + 1:
        header, edges = rows[0], own
    if len(edges) < 3 or not _is_aligned(rows, edges):
        return None
    box = Box(edges[0], rows[-1][0].baseline, edges[-1], rows[0][0].baseline + rows[0][0].size)
    # An underline or the shading behind a word is too short to part two rows.
    covered: dict[int, float] = {}
    for each in dividers:
        if box.bottom < each.top < box.top:
            width = min(each.right, box.right) - max(each.left, box.left)
            covered[round(each.top)] = covered.get(round(each.top), 0) + max(width, 0)
    heights = [float(y) for y, width in covered.items() if width > 0.9 * (box.right - box.left)]
    pieces = [piece for line in lines if line not in header for piece in _in_columns(line, edges)]
    cells = [[[name] for name in header]] * bool(header) + rows_without_rules(pieces, edges, heights)
    if len(cells) < 2:
        return None
    return Table(cells, edges, box, min(line.order for line in lines), is_ruled=False)


def _edges(rows: list[Row]) -> list[float]:
    """Where each column begins, and the last ends. A few lines may run across a gap, as merged cells do."""
    lines = [line for row in rows for line in row]
    narrowest = _NARROWEST_GAP * lines[0].size
    gaps = [(one.right, other.left) for row in rows for one, other in pairwise(row)]
    ends = sorted(right - narrowest for _, right in gaps)
    candidates = [x for before, x in pairwise([float("-inf"), *ends]) if x - before > 0.5]

    def crossing(x: float) -> int:
        return sum(line.left < x + narrowest / 2 and x - narrowest / 2 < line.right for line in lines)

    edges = [min(line.left for line in lines), max(line.right for line in lines)]
    for x in sorted(set(candidates), key=lambda x: (crossing(x), -x)):
        column = column_of(x, edges)
        # It must part cells of one row that no other edge parts.
        parted = sum(edges[column] < start <= x + narrowest and x < stop <= edges[column + 1] for start, stop in gaps)
        if parted and parted > 2 * crossing(x):
            edges.insert(column + 1, x)
    return edges


def _is_aligned(rows: list[Row], edges: list[float]) -> bool:
    """Chance gaps in prose and formulas do not line up: a column's cells share a side or a middle."""
    columns: dict[int, list[Line]] = {}
    for row in rows:
        for line in row if len(row) > 1 else ():
            columns.setdefault(column_of(line.left + 1, edges), []).append(line)
    tolerance = _ALIGNED * rows[0][0].size
    aligned = 0
    for lines in columns.values():
        sides = (sorted(line.left * share + line.right * (1 - share) for line in lines) for share in (0, 0.5, 1))
        alike = max(sum(after - before < tolerance for before, after in pairwise(side)) for side in sides)
        aligned += alike > 0 and alike * 2 >= len(lines) - 1
    return aligned >= max(2, len(columns) / 2) or _is_a_grid(rows, edges)


def _is_a_grid(rows: list[Row], edges: list[float]) -> bool:
    """Rows that each fill three columns or more need no other sign, as when names are centred over their figures."""
    return len(edges) > 3 and sum(len(row) == len(edges) - 1 for row in rows) > 1


def _in_columns(line: Line, edges: list[float]) -> list[Line]:
    """Text that fills its cell runs into the next, which still begins at its column's edge."""
    pieces = split_at(line, edges)
    starts = [piece.left - edges[column_of(piece.left + 1, edges)] for piece in pieces[1:]]
    return pieces if all(-1 < start < 2 * _NARROWEST_GAP * line.size for start in starts) else [line]
