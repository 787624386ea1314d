"""Finds the tables whose columns are parted by rules."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from sitewell.extraction.documents.markup import is_amount
from sitewell.extraction.documents.pdf.drawings import THIN
from sitewell.extraction.documents.pdf.lines import Box, Line, rows_of, whole_lines
from sitewell.extraction.documents.pdf.tables import Cell, Table, column_of, rows_without_rules, split_at

_MOST_RULES = 600  # Once joined end to end. More than this is a drawing.
_MOST_LINES_IN_A_LONE_ROW = 8  # More are columns of prose with a rule between them.
_MOST_CELLS = 20_000
_NARROWEST_CELL = 4.5  # Points. Anything less lies between the two lines of a double border.


class _Rule(NamedTuple):
    at: float
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - THIN <= position <= self.end + THIN


def ruled_tables(lines: list[Line], rules: list[Box], shades: list[Box]) -> tuple[list[Table], list[Line]]:
    """The tables, and the lines that are in none."""
    level = _joined(_Rule((r.bottom + r.top) / 2, r.left, r.right) for r in rules if r.top - r.bottom <= THIN)
    upright = _joined(_Rule((r.left + r.right) / 2, r.bottom, r.top) for r in rules if r.right - r.left <= THIN)
    if len(level) + len(upright) > _MOST_RULES:
        return [], lines
    tables = []
    # The smallest first, so that a frame around the page does not take a table's text.
    for grid in sorted(_grids(level, upright), key=lambda grid: grid.xs[-1] - grid.xs[0]):
        grid.add_shaded_header(shades)
        held = [line for line in lines if grid.holds(line)]
        if held and (table := grid.table(held)):
            tables.append(table)
            lines = [line for line in lines if not grid.holds(line)]
    return tables, lines


def _joined(rules: Iterable[_Rule]) -> list[_Rule]:
    """Programs draw a long rule cell by cell."""
    tracks: list[list[_Rule]] = []
    for rule in sorted(rules):
        if not tracks or rule.at - tracks[-1][0].at > THIN:
            tracks.append([])
        tracks[-1].append(rule)
    whole: list[_Rule] = []
    for track in tracks:
        for index, rule in enumerate(sorted(track, key=lambda rule: rule.start)):
            if index and rule.start <= whole[-1].end + THIN:
                whole[-1] = whole[-1]._replace(end=max(rule.end, whole[-1].end))
            else:
                whole.append(rule)
    return whole


def _grids(level: list[_Rule], upright: list[_Rule]) -> list["_Grid"]:
    """One for each set of rules that touch."""
    groups: list[tuple[set[_Rule], list[_Rule]]] = []
    for wall in upright:
        lids, walls = {lid for lid in level if lid.covers(wall.at) and wall.covers(lid.at)}, [wall]
        for group in [group for group in groups if not lids.isdisjoint(group[0])]:
            groups.remove(group)
            lids, walls = lids | group[0], walls + group[1]
        if lids:
            groups.append((lids, walls))
    grids = [_Grid(list(lids), walls) for lids, walls in groups]
    return [
        grid for grid in grids if len(grid.xs) > 2 and len(grid.ys) > 1 and len(grid.xs) * len(grid.ys) < _MOST_CELLS
    ]


class _Grid:
    def __init__(self, lids: list[_Rule], walls: list[_Rule]) -> None:
        self._walls = walls
        # A table may have no rules at its sides, or none where it runs on to the next page.
        self.xs = _distinct(
            [*(wall.at for wall in walls), min(lid.start for lid in lids), max(lid.end for lid in lids)]
        )
        # An underline may touch one side of its cell.
        self._lids = lids = [lid for lid in lids if sum(lid.covers(x) for x in self.xs) > 1]
        self.ys = _distinct([*(lid.at for lid in lids), min(w.start for w in walls), max(w.end for w in walls)])

    def add_shaded_header(self, shades: list[Box]) -> None:
        """A bar that lies on the top rule is a row, though no rule goes round it."""
        left, right, top = self.xs[0], self.xs[-1], self.ys[-1]
        bars = [
            bar for bar in shades if abs(bar.bottom - top) < THIN and left - THIN < bar.left < bar.right < right + THIN
        ]
        if sum(bar.right - bar.left for bar in bars) > 0.9 * (right - left):
            self.ys.append(max(bar.top for bar in bars))

    def holds(self, line: Line) -> bool:
        is_within = self.xs[0] - THIN < line.left < self.xs[-1]
        return is_within and self.ys[0] < line.baseline + line.size / 4 < self.ys[-1]

    def table(self, lines: list[Line]) -> Table | None:
        """None for a drawing, or a frame around other things."""
        bands: list[list[Line]] = [[] for _ in self.ys[1:]]
        for line in lines:
            bands[len(self.ys) - 1 - bisect(self.ys, line.baseline + line.size / 4)].append(line)
        rows: list[list[Cell]] = []
        for band, (top, bottom) in zip(bands, pairwise(reversed(self.ys)), strict=True):
            rows.append(self._row(band, top, bottom, rows[-1] if rows else None))
        rows = self._with_rows_parted(rows)
        for cell in {id(cell): cell for row in rows for cell in row}.values():
            cell[:] = whole_lines(cell)
        rows = [row for row in rows if any(row)]
        if not any(len({id(cell) for cell in row if cell}) > 1 for row in rows):
            return None
        if len(rows) == 1 and max(map(len, rows[0])) > _MOST_LINES_IN_A_LONE_ROW:
            return None
        box = Box(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])
        return Table(rows, self.xs, box, min(line.order for line in lines), is_ruled=True)

    def _row(self, lines: list[Line], top: float, bottom: float, above: list[Cell] | None) -> list[Cell]:
        """A cell with no rule between it and its neighbour is one with it."""
        walls = [wall.at for wall in self._walls if wall.start <= (top + bottom) / 2 <= wall.end]
        lids = [lid for lid in self._lids if abs(lid.at - top) <= _NARROWEST_CELL]
        walled = [x for x in self.xs[1:-1] if any(abs(wall - x) <= _NARROWEST_CELL for wall in walls)]
        edges = [self.xs[0], *walled, self.xs[-1]]
        held = defaultdict(list)
        for line in lines:
            for piece in split_at(line, edges):
                held[column_of((piece.left + piece.right) / 2, edges)].append(piece)
        row: list[Cell] = []
        for index, (left, right) in enumerate(pairwise(edges)):
            xs = [x for x in self.xs if left <= x <= right]
            if len(xs) > 2 and (parts := _parted(held[index], xs)):
                row += parts
                continue
            cell = held[index]
            is_open = not any(lid.start <= (left + right) / 2 <= lid.end for lid in lids)
            if above and is_open and above[len(row)] is above[len(row) + len(xs) - 2]:
                cell = above[len(row)]
                cell += held[index]
            row += [cell] * (len(xs) - 1)
        return row

    def _with_rows_parted(self, rows: list[list[Cell]]) -> list[list[Cell]]:
        """Some tables are ruled only under the header, or between groups of rows."""
        parted = []
        for index, row in enumerate(rows):
            lines = [line for cell in {id(cell): cell for cell in row}.values() for line in cell]
            neighbours = {
                id(cell) for other in rows[max(index - 1, 0) : index + 2] if other is not row for cell in other
            }
            if neighbours.isdisjoint(map(id, row)) and _holds_rows(
                row, is_body=len(rows) == 1 or (index == 1 and len(rows) <= 3)
            ):
                parted += rows_without_rules(lines, self.xs, [])
            else:
                parted.append(row)
        return parted


def _parted(lines: list[Line], xs: list[float]) -> list[Cell] | None:
    """A shaded header has no rules between its cells, but its names keep to their columns."""
    cells: list[Cell] = [[] for _ in xs[1:]]
    for line in lines:
        column = column_of(line.left + 1, xs)
        if column != column_of(line.right - 1, xs):
            return None
        cells[column].append(line)
    return cells if sum(map(bool, cells)) > 1 else None


def _holds_rows(row: list[Cell], *, is_body: bool) -> bool:
    """Whether what lies between two rules is several rows, rather than one whose cells have several lines."""
    columns = [whole_lines(cell) for cell in {id(cell): cell for cell in row}.values() if cell]
    if len(columns) < 2 or len(columns[0]) < 2:
        return False
    levels = rows_of(line for column in columns for line in column)
    labelled = [level for level in levels if len(level) > 1 and level[0] in columns[0]]
    if len(labelled) < 2:
        return False
    if any(len(column) > 1 and all(is_amount(line.text) for line in column) for column in columns[1:] + columns[:1]):
        return is_body or len(labelled) == len(columns[0]) > 2
    starts = sum(not line.text[0].islower() for line in columns[0])
    return is_body and len(labelled) > 2 and starts * 3 > len(columns[0]) * 2


def _distinct(positions: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for position in sorted(positions):
        if not kept or position > kept[-1] + _NARROWEST_CELL:
            kept.append(position)
    return kept
