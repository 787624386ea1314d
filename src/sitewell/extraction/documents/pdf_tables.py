"""Finds the tables on a PDF page: by their rules, or by text that stands in columns."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from sitewell.extraction.documents.pdf_lines import LIST_MARKER, Line, Span, lines_of

_NEAR = 3.0  # Points. Thinner shapes are rules, and closer rules touch.
_MOST_RULES = 5_000  # More than this is a drawing.
_ROW_GAP = 3  # Font sizes.


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Table(NamedTuple):
    rows: list[list[list[Line]]]


Part = Line | Table


class _Grid:
    def __init__(self, rules: list[Box]) -> None:
        self._across = [rule for rule in rules if rule.top - rule.bottom <= _NEAR]
        self._down = [rule for rule in rules if rule.right - rule.left <= _NEAR]
        self.xs = _distinct(x for rule in self._down for x in (rule.left, rule.right))
        self.ys = _distinct(y for rule in self._across for y in (rule.bottom, rule.top))

    def holds(self, span: Span) -> bool:
        return self.xs[0] - _NEAR < span.left < self.xs[-1] and self.ys[0] < span.baseline + 1 < self.ys[-1]

    def table(self, spans: list[Span]) -> Table:
        """A cell with no rule between it and its neighbour is one with it, and is repeated in both places."""
        first: dict[tuple[int, int], tuple[int, int]] = {}
        rows, columns = range(len(self.ys) - 1, 0, -1), range(1, len(self.xs))
        for row in rows:
            y, top = (self.ys[row - 1] + self.ys[row]) / 2, self.ys[row]
            lids = [rule for rule in self._across if abs(rule.bottom - top) <= _NEAR]
            walls = [rule for rule in self._down if rule.bottom <= y <= rule.top]
            for column in columns:
                x, left = (self.xs[column - 1] + self.xs[column]) / 2, self.xs[column - 1]
                if column > 1 and not any(abs(rule.left - left) <= _NEAR for rule in walls):
                    first[row, column] = first[row, column - 1]
                elif row < rows[0] and not any(rule.left <= x <= rule.right for rule in lids):
                    first[row, column] = first[row + 1, column]
                else:
                    first[row, column] = row, column
        held = defaultdict(list)
        for span in spans:
            column = min(max(bisect(self.xs, span.left + 1), 1), columns[-1])
            held[first[bisect(self.ys, span.baseline + 1), column]].append(span)
        cells = {place: lines_of(held[place]) for place in set(first.values())}
        return Table([[cells[first[row, column]] for column in columns] for row in rows])


def parts_of_page(spans: list[Span], shapes: list[Box]) -> list[Part]:
    """The page's lines and tables, in reading order."""
    grids = [grid for grid in map(_Grid, _touching(_rules(shapes))) if len(grid.xs) > 2 and len(grid.ys) > 2]
    owners = [next((grid for grid in grids if grid.holds(span)), None) for span in spans]
    parts: list[Part] = []
    for owner, run in groupby(zip(owners, spans, strict=True), key=lambda pair: pair[0]):
        if owner is None:
            parts += _with_unruled_tables(lines_of(span for _, span in run))
        elif owner in grids:
            grids.remove(owner)
            parts.append(owner.table([span for each, span in zip(owners, spans, strict=True) if each is owner]))
    return parts


def _rules(shapes: list[Box]) -> list[Box]:
    rules = [box for box in shapes if (box.right - box.left <= _NEAR) != (box.top - box.bottom <= _NEAR)]
    return rules if len(rules) <= _MOST_RULES else []


def _touching(rules: list[Box]) -> list[list[Box]]:
    """The rules in bands, from the bottom up, with clear space between one band and the next."""
    bands: list[list[Box]] = []
    reached = float("-inf")
    for rule in sorted(rules, key=lambda rule: rule.bottom):
        if rule.bottom > reached + _NEAR:
            bands.append([])
        bands[-1].append(rule)
        reached = max(reached, rule.top)
    return bands


def _distinct(positions: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for position in sorted(positions):
        if not kept or position > kept[-1] + _NEAR:
            kept.append(position)
    return kept


def _with_unruled_tables(lines: list[Line]) -> list[Part]:
    runs: list[list[tuple[Line, list[Line]]]] = []
    for line in lines:
        is_prose = line.styles == {"code"} or LIST_MARKER.match(line.text)
        cells = [line] if is_prose else line.cells()
        if not runs or not _is_next_row(runs[-1][-1][1], cells):
            runs.append([])
        runs[-1].append((line, cells))
    return [run[0][0] if len(run) == 1 else Table([[[cell] for cell in cells] for _, cells in run]) for run in runs]


def _is_next_row(above: list[Line], below: list[Line]) -> bool:
    if len(below) < 2 or len(above) != len(below):
        return False
    if not 0 < above[0].baseline - below[0].baseline < _ROW_GAP * below[0].size:
        return False
    columns = pairwise(zip(above, below, strict=True))
    return all(max(a.right, b.right) < min(c.left, d.left) for (a, b), (c, d) in columns)
