"""A workbook's cells as they are shown, counted against the limits as they come."""

from collections import defaultdict
from typing import NamedTuple

from sitewell.errors import PageError
from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents.converted import Properties, refuse_if_too_long

_MOST_CELLS = 2_000_000
_CELLS_BETWEEN_REPORTS = 10_000


class Range(NamedTuple):
    """Rows and columns count from 0, and the ends are included."""

    top: int
    left: int
    bottom: int
    right: int


class Workbook:
    def __init__(self) -> None:
        self.sheets: list[Sheet] = []
        self.properties = Properties()
        self._cells = self._characters = 0

    def add_sheet(self, name: str) -> "Sheet":
        self.sheets.append(Sheet(name, self))
        return self.sheets[-1]

    def count(self, cells: int, characters: int) -> None:
        """One string can fill any number of cells, so each use of it counts."""
        self._cells += cells
        self._characters += characters
        refuse_if_too_long(self._characters)
        if self._cells > _MOST_CELLS:
            raise PageError(f"the document is too large: its tables span more than {_MOST_CELLS:,} cells")
        if self._cells % _CELLS_BETWEEN_REPORTS == 0:
            report_progress()


class Sheet:
    def __init__(self, name: str, workbook: Workbook) -> None:
        self.name, self.workbook = name, workbook
        self.rows: defaultdict[int, dict[int, str]] = defaultdict(dict)  # Only what is filled.
        self.merged: list[Range] = []
        self.links: dict[tuple[int, int], str] = {}
        self.comments: list[tuple[int, int, str]] = []

    def put(self, row: int, column: int, text: str) -> None:
        if text := text.strip():
            self.workbook.count(1, len(text))
            self.rows[row][column] = text


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"
