"""A PDF's table, and how lines that stand in columns are gathered into its rows."""

from bisect import bisect
from dataclasses import dataclass
from itertools import groupby, pairwise

from sitewell.extraction.documents.markup import is_amount
from sitewell.extraction.documents.pdf.lines import Box, Line, joined, rows_of

Cell = list[Line]  # A merged cell is the same list in each place that it covers.

_LOOSEST_LEADING = 1.45  # In font sizes. Lines that are further apart are not of one cell.


@dataclass(eq=False)
class Table:
    rows: list[list[Cell]]
    edges: list[float]  # Of its columns, from the left.
    box: Box
    order: int
    is_ruled: bool

    @property
    def texts(self) -> list[list[str]]:
        return [[" ".join([line.text for line in cell]) for cell in row] for row in self.rows]


def column_of(x: float, edges: list[float]) -> int:
    return min(max(bisect(edges, x) - 1, 0), len(edges) - 2)


def split_at(line: Line, edges: list[float]) -> list[Line]:
    """The line in one piece for each column that its words are in."""
    if column_of(line.left + 1, edges) == column_of(line.right - 1, edges):
        return [line]
    columns = groupby(line.words, key=lambda word: column_of((word.left + word.right) / 2, edges))
    return [line.with_words(list(words)) for _, words in columns]


def rows_without_rules(lines: list[Line], edges: list[float], dividers: list[float]) -> list[list[Cell]]:
    """Tells a new row from a cell's next line. `dividers` are the heights of any rules or shading between rows."""
    levels = [_Level(row, edges) for row in rows_of(lines)]
    spacing = _Spacing(levels, dividers)
    rows = _rows_as_drawn(levels, spacing) or _rows_by_spacing(levels, spacing)
    for row in rows:
        for column, cell in enumerate(row[:-1]):
            if cell and not row[column + 1] and max(line.right for line in cell) > edges[column + 1] + 2 * cell[0].size:
                row[column + 1] = cell
    return rows


def _rows_as_drawn(levels: list["_Level"], spacing: "_Spacing") -> list[list[Cell]] | None:
    """Most programs draw cell after cell, and go back up after one of several lines. None if this one did not."""
    placed = sorted(
        ((line.order, column, level) for level in levels for column, line in level.cells.items()),
        key=lambda each: each[:2],
    )
    if not any(one[1] < other[1] and one[2].baseline < other[2].baseline for one, other in pairwise(placed)):
        return None
    rows: list[list[Cell]] = []
    last_column, lowest = len(levels[0].edges), levels[0]
    for _, column, level in placed:
        if column < last_column or (
            level.baseline < lowest.baseline and spacing.is_apart(lowest, level, _LOOSEST_LEADING)
        ):
            if rows and level.baseline >= lowest.baseline:
                return None
            rows.append([[] for _ in level.edges[1:]])
            lowest = level
        cell = rows[-1][column]
        if cell and is_amount(cell[-1].text) and is_amount(level.cells[column].text) and cell[-1].text[-1] != "-":
            return None
        cell.append(level.cells[column])
        last_column, lowest = column, min(lowest, level, key=lambda each: each.baseline)
    return rows if len(rows) > 1 else None


def _rows_by_spacing(levels: list["_Level"], spacing: "_Spacing") -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for index, level in enumerate(levels):
        if not rows or spacing.opens_row(levels[index - 1], level, rows[-1]):
            rows.append([[] for _ in level.edges[1:]])
        for column, line in level.cells.items():
            rows[-1][column].append(line)
    return rows


class _Level:
    """The lines on one baseline, by column."""

    def __init__(self, row: list[Line], edges: list[float]) -> None:
        self.baseline, self.size = row[0].baseline, max(line.size for line in row)
        self.edges = edges
        columns = groupby(row, key=lambda line: column_of(line.left + 1, edges))
        self.cells = {column: joined(list(group)) for column, group in columns}


class _Spacing:
    def __init__(self, levels: list[_Level], dividers: list[float]) -> None:
        self._dividers = sorted(dividers)
        self._rights: dict[int, float] = {}
        above: dict[int, float] = {}
        drops = []
        for level in levels:
            for column, line in level.cells.items():
                if column in above:
                    drops.append((above[column] - line.baseline) / level.size)
                above[column] = line.baseline
                self._rights[column] = max(self._rights.get(column, line.right), line.right)
        self._leading = max(min([_LOOSEST_LEADING, *(drop for drop in drops if drop > 0.9)]), 1)
        # Where most rows are set apart by rules or by space, a line that is not belongs to the row above.
        apart = [self.is_apart(upper, lower, self._leading) for upper, lower in pairwise(levels[1:])]
        self._marks_its_rows = sum(apart) >= max(1, len(apart) / 8)

    def opens_row(self, upper: _Level, level: _Level, row: list[Cell]) -> bool:
        pairs = [(column, row[column][-1], line) for column, line in level.cells.items() if row[column]]
        # A line in another font may stand a little lower than usual.
        runs_on = 0 not in level.cells and all(line.text[0].islower() and " " in above.text for _, above, line in pairs)
        if self.is_apart(upper, level, _LOOSEST_LEADING if pairs and runs_on else self._leading):
            return True
        if not pairs:  # A cell that is centred beside the lines of another.
            return upper.baseline - level.baseline > 0.9 * level.size
        if any(is_amount(above.text) and is_amount(line.text) and above.text[-1] != "-" for _, above, line in pairs):
            return True
        wraps = all(self._wraps(*pair, level.edges) for pair in pairs)
        is_whole = len(level.cells) == len(row)
        if self._marks_its_rows:
            has_own_label = pairs[0][0] == 0 and len(level.cells) > 1 and not self._wraps(*pairs[0], level.edges)
            return (is_whole and not wraps) or (has_own_label and len(self._dividers) < 3)
        if 0 in level.cells:
            first = level.cells[0].text
            goes_on = bool(row[0]) and first[0].islower() and " " in row[0][-1].text and not row[0][0].text[0].islower()
            return not (wraps and goes_on)
        return not (wraps or (runs_on and len(pairs) == 1 == len(level.cells)))

    def is_apart(self, upper: _Level, lower: _Level, leading: float) -> bool:
        if bisect(self._dividers, lower.baseline + 0.5 * lower.size) != bisect(self._dividers, upper.baseline):
            return True
        return upper.baseline - lower.baseline > (leading + 0.09) * max(upper.size, lower.size)

    def _wraps(self, column: int, above: Line, line: Line, edges: list[float]) -> bool:
        """Whether the line's first word had no room on the line above."""
        limit = max(self._rights[column], edges[column + 1] - 1.5 * line.size)
        return above.right + line.first_word_width + 0.5 * line.size > limit
