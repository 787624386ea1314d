"""Gives their proper tags to paragraphs, headings and tables that a page builds from other elements."""

from turbohtml import Element

_TABLES = "[role=table], [role=grid]"
_HEADINGS = {str(level): f"h{level}" for level in range(1, 7)}
_CELLS = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}


def unmask(root: Element) -> None:
    for element in root.select("[role], [data-as]"):
        match element.tag, element.attr("role") or element.attr("data-as"):
            case "span", "p":
                element.tag = "p"
            case "div", "heading":
                element.tag = _HEADINGS.get(element.attr("aria-level") or "", "h2")
            case "div", "table" | "grid":
                _rebuild_table(element)


def _rebuild_table(table: Element) -> None:
    """Tables within its cells are left as plain blocks."""
    rows: dict[Element, list[Element]] = {}
    for cell in table.select("[role]:not(td, th)"):
        row = cell.closest("[role=row]") if cell.attr("role") in _CELLS else None
        if row is not None and row.closest(_TABLES) == table:
            rows.setdefault(row, []).append(cell)
    for inner in table.select(_TABLES):
        del inner.attrs["role"]
    rebuilt = Element("table")
    next(iter(rows), table).insert_before(rebuilt)
    for cells in rows.values():
        for cell in cells:
            cell.tag = _CELLS[cell.attr("role") or ""]
            cell.attrs.update({span: size for span in ("colspan", "rowspan") if (size := cell.attr(f"aria-{span}"))})
        rebuilt.append(Element("tr", {}, cells))
