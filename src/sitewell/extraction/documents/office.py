"""Word, PowerPoint and Excel files, through office-oxide."""

import json
import re
from itertools import takewhile
from typing import Any

import office_oxide
import turbohtml
from turbohtml import Document, Element, Text

from sitewell.errors import PageError
from sitewell.extraction.documents.archives import refuse_if_too_large
from sitewell.extraction.documents.converted import Converted, is_fixed_width
from sitewell.extraction.html.parsing import refuse_if_too_intricate
from sitewell.media import OfficeFormat

_TITLE_POINTS = 18
_SPAN_TAG = re.compile("</?span[^>]*>")
_TYPED_BREAK = re.compile("\n(?<!>\n)")
_FONT_SIZE = re.compile(r"font-size:(\d{1,3})")


def convert_office(body: bytes, kind: OfficeFormat) -> Converted:
    if kind in ("docx", "xlsx", "pptx"):
        refuse_if_too_large(body, kind)
    try:
        with office_oxide.Document.from_bytes(body, kind) as file:
            html = _with_bare_cells(file.to_html()) if kind.startswith("xls") else file.to_html()
            refuse_if_too_intricate(html)
            model = json.loads(file.to_ir_json(), object_hook=_without_content)
    except office_oxide.OfficeOxideError as error:
        state = "encrypted" if "encrypt" in str(error).lower() else "broken"
        raise PageError(f"the {kind.upper()} file is {state}: {error}") from None

    tree = turbohtml.parse(html, positions=False)
    tree.remove("header, footer")
    if kind.startswith("xls"):
        _tidy_sheets(tree, model["sections"])
    else:
        _mark_title(tree)
        _mark_code(tree)
        _mark_header_rows(tree)
    for notes in tree.select("aside.speaker-notes"):
        notes.attrs["class"] = "note"
    tree.remove("body > hr")

    about, sections = model["metadata"], model["sections"]
    # Where the author gave no title, office-oxide makes one of a sheet's name or of a heading.
    is_made_up = any(about.get("title") == section.get("title") for section in sections)
    return Converted(
        html=tree.html,
        title=None if is_made_up else about.get("title"),
        description=about.get("subject") or about.get("description"),
        language=about.get("language"),
        author=about.get("author"),
        published=about.get("created"),
        modified=about.get("modified"),
    )


def _with_bare_cells(html: str) -> str:
    """Sheets with a third of the tags, and with the line breaks that were typed in cells."""
    return _TYPED_BREAK.sub("<br>", _SPAN_TAG.sub("", html).replace("<td><p>", "<td>").replace("</p></td>", "</td>"))


def _without_content(node: dict[str, Any]) -> dict[str, Any] | None:
    """Only the metadata and the names of sections are wanted from the model, which is many times the file's size."""
    return None if "type" in node else node


def _tidy_sheets(tree: Document, sheets: list[dict[str, Any]]) -> None:
    hidden = {sheet.get("title") for sheet in sheets if sheet.get("hidden")}
    for heading in tree.select("body > h2"):
        parts: list[Element] = []
        for sibling in heading.next_siblings:
            if isinstance(sibling, Element):
                if sibling.tag == "hr":
                    break
                parts.append(sibling)
        if heading.text in hidden or not parts:
            for part in (heading, *parts):
                part.extract()
    for table in tree.select("table"):
        _lift_titles(table)
    _mark_header_rows(tree)


def _lift_titles(table: Element) -> None:
    """People put a title and a date above their header row, each alone in its row."""
    rows = table.select("tr")[:6]
    filled = [sum(bool(cell.text.strip()) for cell in row.select("td, th")) for row in rows]
    header = next((index for index, count in enumerate(filled) if count > 1), 0)
    for row in rows[:header]:
        table.insert_before(Element("p", {}, [Text(row.extract().text)]))


def _mark_header_rows(tree: Document) -> None:
    """Few authors mark the header row, but nearly all have one."""
    for cell in tree.select("tr:first-child:not(:last-child) > td"):
        cell.tag = "th"
    for groups in tree.select("tr:first-child:has(> th + th):has(> [colspan])"):  # Columns are named under these.
        if (names := next((row for row in groups.next_siblings if isinstance(row, Element)), None)) is not None:
            for cell in names.select(":scope > td"):
                cell.tag = "th"


def _mark_title(tree: Document) -> None:
    """Word's Title style is no heading, only an opening paragraph in large type."""
    opening = tree.select_one("body > p:first-child")
    size = _FONT_SIZE.search(opening.inner_html) if opening is not None else None
    if opening is not None and size and int(size[1]) >= _TITLE_POINTS:
        opening.tag = "h1"


def _mark_code(tree: Document) -> None:
    for span in tree.select("span[style]"):
        if is_fixed_width(span.attr("style") or ""):
            span.tag = "code"
    listing: Element | None = None
    for paragraph in tree.select(":not(td, th) > p:has(> code)"):
        if "".join(code.text for code in paragraph.select("code")).split() != paragraph.text.split():
            continue
        paragraph.strip_tags("code")
        earlier = (node for node in paragraph.previous_siblings if isinstance(node, Element))
        blanks = list(takewhile(lambda node: node.tag == "p" and not len(node), earlier))
        if listing is None or _element_before(blanks[-1] if blanks else paragraph) != listing:
            listing, blanks = Element("pre"), []
            paragraph.insert_before(listing)
        if isinstance(gap := paragraph.previous_sibling, Text) and gap.data.isspace():
            gap.extract()  # Or each later line would have to look back past them all.
        listing.extend([*blanks, paragraph])


def _element_before(element: Element) -> Element | None:
    return next((node for node in element.previous_siblings if isinstance(node, Element)), None)
