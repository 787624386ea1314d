"""Javadoc nests its sections in lists, builds its tables from a CSS grid, and sets signatures as prose."""

from turbohtml import Element, Text

_LAYOUT_LISTS = "ul.summary-list, ul.details-list, ul.member-list, ul.block-list, ul.blockList, ul.blockListLast"
_SIGNATURES = "div.member-signature, div.type-signature, div.package-signature, div.module-signature, .memberSignature"


def mend(root: Element) -> None:
    for layout in root.select(_LAYOUT_LISTS):
        layout.tag = "div"
    for signature in root.select(_SIGNATURES):
        signature.tag = "dt"
        signature.add_class("sig")
    for grid in root.select("div.summary-table, div.details-table"):
        _as_table(grid)
    for caption in root.select("div.caption"):
        caption.tag = "dt"
    for ancestor in root.select("div.inheritance div.inheritance"):
        ancestor.tag = "span"
        ancestor.insert_before(Text(" → "))


def _as_table(grid: Element) -> None:
    cells = [child for child in grid if isinstance(child, Element)]
    width = sum(cell.has_class("table-header") for cell in cells)
    if not width:
        return
    for index, cell in enumerate(cells):
        cell.tag = "th" if index < width else "td"
    rows = [Element("tr", {}, cells[start : start + width]) for start in range(0, len(cells), width)]
    grid.replace_with(Element("table", {}, rows))
