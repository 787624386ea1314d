"""PowerPoint files, and Word files from before 2007, through office-oxide."""

import json
import re
from itertools import takewhile
from typing import Any, Literal

import office_oxide
import turbohtml
from turbohtml import Document, Element, Text

from sitewell.errors import PageError
from sitewell.extraction.documents.archives import Archive
from sitewell.extraction.documents.converted import Converted, Properties, is_fixed_width
from sitewell.extraction.html.parsing import refuse_if_too_intricate

_TITLE_POINTS = 18
_FONT_SIZE = re.compile(r"font-size:(\d{1,3})")


def convert_office(body: bytes, kind: Literal["pptx", "ppt", "doc"]) -> Converted:
    if kind == "pptx":
        Archive(body, kind).refuse_if_too_intricate()
    try:
        with office_oxide.Document.from_bytes(body, kind) as file:
            html = file.to_html()
            refuse_if_too_intricate(html)
            model = json.loads(file.to_ir_json(), object_hook=_without_content)
    except office_oxide.OfficeOxideError as error:
        state = "encrypted" if "encrypt" in str(error).lower() else "broken"
        raise PageError(f"the {kind.upper()} file is {state}: {error}") from None

    tree = turbohtml.parse(html, positions=False)
    tree.remove("header, footer")
    if kind == "doc":
        _number_clauses(tree, body)
    else:
        _name_slides(tree)
    _mark_title(tree)
    _mark_code(tree)
    _mark_header_rows(tree)
    for notes in tree.select("aside.speaker-notes"):
        notes.attrs["class"] = "note"
    tree.remove("body > hr")

    about, sections = model["metadata"], model["sections"]
    # Where the author gave no title, office-oxide makes one of a heading.
    is_made_up = any(about.get("title") == section.get("title") for section in sections)
    properties = Properties(
        title=None if is_made_up else about.get("title"),
        description=about.get("subject") or about.get("description"),
        language=about.get("language"),
        author=about.get("author"),
        published=about.get("created"),
        modified=about.get("modified"),
    )
    return Converted(tree.html, properties)


def _without_content(node: dict[str, Any]) -> dict[str, Any] | None:
    """Only the metadata and the names of sections are wanted from the model, which is many times the file's size."""
    return None if "type" in node else node


def _name_slides(tree: Document) -> None:
    """A slide with no title would read as a part of the one before."""
    for number, rule in enumerate(tree.select("body > hr"), 2):
        first = next((node for node in rule.next_siblings if isinstance(node, Element)), None)
        if first is not None and first.tag not in ("h1", "h2", "hr"):
            rule.insert_after(Element("h2", {}, [Text(f"Slide {number}")]))


def _number_clauses(tree: Document, body: bytes) -> None:
    """office-oxide counts every list from 1. anydoc shows deleted text, so it gives only the numbers."""
    from sitewell.extraction.documents.word.model import labels_by_text, parsed

    try:
        labels = labels_by_text(parsed(body, "doc"))
    except PageError:
        return
    for items in tree.select("ol, ul"):
        items.tag = "div"
    for item in tree.select("li, h1, h2, h3, h4, h5, h6"):
        own = [node for node in item.children if not (isinstance(node, Element) and node.tag == "div")]
        text = "".join([node.text for node in own if isinstance(node, Element | Text)])
        waiting = labels.get("".join(text.split()))
        label = waiting.pop(0) if waiting else None
        if label:
            (own[0] if isinstance(own[0], Element) else item).insert(0, Text(f"{label} "))
        if item.tag == "li":
            item.tag = "div" if label or not text.strip() else "li"
            if item.tag == "li":
                item.wrap(Element("ul"))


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
