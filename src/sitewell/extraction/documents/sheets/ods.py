"""ODS files, read as a stream. They store each cell's text as it is shown."""

from xml.etree.ElementTree import Element

from sitewell.extraction.documents.opendocument.package import HREF, OFFICE, STYLE, TABLE, TEXT, opened
from sitewell.extraction.documents.sheets.workbook import Range, Sheet, Workbook

_VALUES = tuple(f"{OFFICE}{name}" for name in ("value", "date-value", "time-value", "boolean-value", "string-value"))
_SPACES = {f"{TEXT}s": " ", f"{TEXT}tab": " ", f"{TEXT}line-break": "\n"}


def read_ods(body: bytes, workbook: Workbook) -> None:
    archive = opened(body, "ods")
    hidden_styles = set()
    sheet, row = Sheet("", workbook), 0
    with archive.naming_damage():
        for element in archive.stream("content.xml", ("style", "table-row", "table")):
            if element.tag == f"{TABLE}table-row":
                row += _read_row(element, sheet, row)
            elif element.tag == f"{TABLE}table":
                sheet.name = element.get(f"{TABLE}name", "")
                if element.get(f"{TABLE}style-name") not in hidden_styles:
                    workbook.sheets.append(sheet)
                sheet, row = Sheet("", workbook), 0
            elif any(properties.get(f"{TABLE}display") == "false" for properties in element):
                hidden_styles.add(element.get(f"{STYLE}name"))
    workbook.properties = archive.properties("meta.xml")


def _read_row(element: Element, sheet: Sheet, top: int) -> int:
    """Gives the number of rows that it stands for."""
    height, left = int(element.get(f"{TABLE}number-rows-repeated", "1")), 0
    for cell in element:
        width = int(cell.get(f"{TABLE}number-columns-repeated", "1"))
        if cell.tag == f"{TABLE}table-cell" and (text := _shown(cell).strip()):
            for row in range(top, top + height):
                for column in range(left, left + width):
                    sheet.put(row, column, text)
            down, across = (int(cell.get(f"{TABLE}number-{way}-spanned", "1")) for way in ("rows", "columns"))
            if down > 1 or across > 1:
                sheet.merged.append(Range(top, left, top + down - 1, left + across - 1))
            for link in cell.iter(f"{TEXT}a"):
                sheet.links[top, left] = link.get(HREF, "")
        for comment in cell.findall(f"{OFFICE}annotation"):
            sheet.comments.append((top, left, _shown(comment)))
        left += width
    return height


def _shown(cell: Element) -> str:
    lines = cell.findall(f"{TEXT}p")
    return "\n".join(map(_text, lines)) if lines else next(filter(None, map(cell.get, _VALUES)), "")


def _text(element: Element) -> str:
    inner = [(_SPACES.get(child.tag) or _text(child)) + (child.tail or "") for child in element]
    return (element.text or "") + "".join(inner)
