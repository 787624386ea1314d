"""Tables as rectangular grids, and the difference between a table of data and a page layout."""

import re
from typing import NamedTuple

from turbohtml import Element

_MOST_CELLS = 500_000
_MOST_COLUMNS = 200
_MOST_REPEATED_CHARACTERS = 2_000_000
_LAYOUT_CELL_CHARACTERS = 1_500
_LONGEST_NAME = 500
_PARAGRAPH_START = re.compile(r"[^\W\d]|[\[*(]|`(?!``)|\d+(?![\d.])")
_NUMBER = re.compile(r"\s*(\d{1,6})")


class Grid(NamedTuple):
    rows: list[list[Element | None]]  # A cell that spans stands in every place that it covers.
    header_rows: int

    @property
    def width(self) -> int:
        return len(self.rows[0])


def grid_of(table: Element) -> Grid | None:
    """None if the table lays out a page, or is too large to fill in."""
    if table.attr("role") in ("presentation", "none"):
        return None
    rows = [(row, cells) for row in _rows(table) if (cells := _children(row, ("td", "th")))]
    has_spans = table.select_one("[colspan], [rowspan]") is not None
    placed = (_place if has_spans else _padded)([cells for _, cells in rows])
    if not placed:
        return None
    header_rows = 0
    for row, cells in rows[: max(len(rows) - 1, 1)]:
        if not _is_header(row, cells):
            break
        header_rows += 1
    if len(placed[0]) < 2 and (header_rows in (0, len(rows)) or holds_blocks(table)):
        return None
    if header_rows:
        return Grid(placed, header_rows)
    if _lays_out_a_page(table, [cells for _, cells in rows]):
        return None
    return Grid(placed, int(_is_bold(rows[0][1]) and not _is_bold(rows[1][1])))


def holds_blocks(table: Element) -> bool:
    """Whether a cell holds what a GFM cell cannot: a table or a listing. A `pre` of one line fits as a code span."""
    inner = table.select("table, pre, div.fragment")
    return any(each.tag != "pre" or "\n" in each.text.strip() or each.select_one("br") for each in inner)


def column_names(header: list[list[str]], width: int) -> list[str]:
    """Several header rows become one, with the words of each column from top to bottom."""
    return [" ".join(dict.fromkeys(row[column] for row in header if row[column])) for column in range(width)]


def under_name(name: str, blocks: list[str]) -> list[str]:
    """One cell of a table that is written out row by row."""
    if not blocks or not 0 < len(name) <= _LONGEST_NAME:
        return blocks
    name = name.replace("<br>", " ").removesuffix(":") + ":"
    label = name if "*" in name else f"**{name}**"
    return [f"{label} {blocks[0]}", *blocks[1:]] if _PARAGRAPH_START.match(blocks[0]) else [label, *blocks]


def as_markdown(rows: list[list[str]], header_rows: int) -> str:
    width = len(rows[0])
    body = [row for row in rows[header_rows:] if any(row)]
    lines = [column_names(rows[:header_rows], width), *body]
    used = [column for column in range(width) if any(line[column] for line in lines)]
    lines.insert(1, ["---"] * width)
    written = ("| " + " | ".join([line[column].replace("|", "\\|") for column in used]) + " |" for line in lines)
    return "\n".join(written) if used else ""


def _children(parent: Element, tags: tuple[str, ...]) -> list[Element]:
    return [child for child in parent if type(child) is Element and child.tag in tags]


def _rows(table: Element) -> list[Element]:
    groups = _children(table, ("thead", "tbody", "tfoot", "tr"))
    groups.sort(key=lambda group: group.tag == "tfoot")
    return [row for group in groups for row in ([group] if group.tag == "tr" else _children(group, ("tr",)))]


def _span(cell: Element, name: str) -> int:
    value = cell.attr(name)
    number = _NUMBER.match(value) if value else None
    return int(number[1]) if number else 1


def _padded(rows: list[list[Element]]) -> list[list[Element | None]]:
    width = max(map(len, rows), default=0)
    return [] if width * len(rows) > _MOST_CELLS else [[*cells, *[None] * (width - len(cells))] for cells in rows]


def _place(rows: list[list[Element]]) -> list[list[Element | None]]:
    places: list[dict[int, Element]] = [{} for _ in rows]
    width = filled = repeated = 0
    for index, cells in enumerate(rows):
        column, place = 0, places[index]
        for cell in cells:
            while column in place:
                column += 1
            if column >= width:
                width = column + 1
            if cell.attr("colspan") is None and cell.attr("rowspan") is None:
                place[column] = cell
                column += 1
                continue
            across = range(column, column + min(_span(cell, "colspan") or 1, _MOST_COLUMNS))
            down = places[index : index + (_span(cell, "rowspan") or len(rows))]
            filled += len(across) * len(down)
            repeated += len(cell.html) * (len(across) * len(down) - 1)
            if filled > _MOST_CELLS or repeated > _MOST_REPEATED_CHARACTERS:
                return []
            for covered in down:
                for each in across:
                    covered.setdefault(each, cell)
            column = across.stop
    if width * len(rows) > _MOST_CELLS:
        return []
    return [[place.get(column) for column in range(width)] for place in places]


def _is_header(row: Element, cells: list[Element]) -> bool:
    if isinstance(row.parent, Element) and row.parent.tag == "thead":
        return True
    return any(cell.tag == "th" for cell in cells) and all(c.tag == "th" or not c.text.strip() for c in cells)


def _is_bold(cells: list[Element]) -> bool:
    """Editors with no button for header cells leave authors to embolden the first row."""
    bold = ["".join([each.text for each in cell.select("b, strong")]).split() for cell in cells]
    return any(bold) and bold == [cell.text.split() for cell in cells]


def _lays_out_a_page(table: Element, rows: list[list[Element]]) -> bool:
    if len(rows) == 1 or table.select_one("table, pre, h1, h2, h3, div.fragment") is not None:
        return True
    if table.select_one("th") is not None:
        return False
    return any(len(cell.text) > _LAYOUT_CELL_CHARACTERS for cells in rows for cell in cells)
