"""XLSX files, read as a stream."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from sitewell.errors import PageError
from sitewell.extraction.documents.archives import Archive, local_name
from sitewell.extraction.documents.sheets.number_formats import BUILT_IN, formatter
from sitewell.extraction.documents.sheets.workbook import Range, Sheet, Workbook

_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_THREAD_NOTICE = re.compile(r"\A\[.*?linkid=870924\s*\w+:", re.S)  # What Excel tells its older versions.
_DIGITS = "0123456789"


def read_xlsx(body: bytes, workbook: Workbook) -> None:
    archive = Archive(body, "xlsx")
    main = dict(archive.relations("").values()).get("officeDocument", "xl/workbook.xml")
    if main.endswith(".bin"):
        raise PageError("the workbook is in Excel's binary format, XLSB, which is not read; save it as XLSX")
    book, relations = archive.tree(main), archive.relations(main)
    parts = dict(relations.values())
    is_1904 = any(each.get("date1904") in ("1", "true") for each in book.iterfind("{*}workbookPr"))
    with archive.naming_damage():
        strings = []
        if "sharedStrings" in parts and parts["sharedStrings"] in archive:
            strings = [_text(each) for each in archive.stream(parts["sharedStrings"], ("si",))]
        formats = _formats(archive.tree(parts.get("styles", "")), is_1904)
        for entry in book.iterfind("{*}sheets/{*}sheet"):
            kind, part = relations.get(_relation_id(entry), ("", ""))
            if kind == "worksheet" and entry.get("state", "visible") == "visible":
                _read_sheet(archive, part, workbook.add_sheet(entry.get("name", "")), strings, formats)
    workbook.properties = archive.properties("docProps/core.xml")


def _formats(styles: Element, is_1904: bool) -> list[Callable[[float], str]]:
    own = {int(each.get("numFmtId", "0")): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    codes = BUILT_IN | own
    numbers = [int(style.get("numFmtId", "0")) for style in styles.iterfind("{*}cellXfs/*")] or [0]
    return [formatter(codes.get(number, ""), is_1904=is_1904) for number in numbers]


def _read_sheet(
    archive: Archive, part: str, sheet: Sheet, strings: list[str], formats: list[Callable[[float], str]]
) -> None:
    relations, row = archive.relations(part), -1
    for element in archive.stream(part, ("row", "mergeCell", "hyperlink")):
        match local_name(element.tag):
            case "row":
                row, column = int(element.get("r") or row + 2) - 1, -1
                for cell in element:
                    name = cell.get("r")
                    column = _column(name.rstrip(_DIGITS)) if name else column + 1
                    if len(cell):
                        sheet.put(row, column, _shown(cell, strings, formats))
            case "mergeCell":
                sheet.merged.append(_range(element))
            case "hyperlink" if _relation_id(element) in relations:
                sheet.links[_range(element)[:2]] = relations[_relation_id(element)][1]
    sheet.comments += _comments(archive.tree(dict(relations.values()).get("comments", "")))


def _shown(cell: Element, strings: list[str], formats: list[Callable[[float], str]]) -> str:
    value = formula = ""
    for child in cell:
        if child.tag.endswith("v"):
            value = child.text or ""
        elif child.tag.endswith("is"):
            return _text(child)
        elif child.tag.endswith("f"):
            formula = child.text or ""
    kind = cell.get("t", "n")
    if not value:  # A program that writes a formula often leaves Excel to work it out.
        return f"={formula}" if formula and kind == "n" else ""
    if kind == "s":
        return strings[int(value)]
    if kind == "b":
        return "TRUE" if value in ("1", "true") else "FALSE"
    if kind == "n":
        return formats[min(int(cell.get("s", "0")), len(formats) - 1)](float(value))
    return value


def _text(string: Element) -> str:
    """Without the readings that Japanese text carries."""
    pieces = []
    for child in string:
        if child.tag.endswith("t"):
            pieces.append(child.text or "")
        elif local_name(child.tag) == "r":
            run = child.findtext("{*}t", "")
            is_raised = child.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None
            pieces.append(f"^{run}" if is_raised and run[:1].isdigit() else run)
    text = "".join(pieces)
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _comments(part: Element) -> Iterator[tuple[int, int, str]]:
    for comment in part.iterfind("{*}commentList/*"):
        yield *_range(comment)[:2], _THREAD_NOTICE.sub("", "".join(map(_text, comment)))


def _relation_id(element: Element) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def _range(element: Element) -> Range:
    first, _, last = element.get("ref", "A1").partition(":")
    return Range(*_place(first), *_place(last or first))


def _place(name: str) -> tuple[int, int]:
    letters = name.rstrip(_DIGITS)
    return int(name[len(letters) :] or "1") - 1, _column(letters)


@lru_cache(maxsize=16_384)
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(letters.upper()[:-4:-1])) - 1
