"""ODT and ODP files, as HTML."""

import re
from collections.abc import Iterable
from html import escape
from xml.etree.ElementTree import Element

from sitewell.errors import PageError
from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents import markup
from sitewell.extraction.documents.archives import Archive, local_name, part_at
from sitewell.extraction.documents.converted import Converted, refuse_if_too_long
from sitewell.extraction.documents.opendocument.package import DRAW, HREF, OFFICE, PRESENTATION, TABLE, TEXT, opened
from sitewell.extraction.documents.opendocument.styles import ListCounter, Styles
from sitewell.media import DocumentFormat

# Deleted text is kept under `tracked-changes`, so leaving that out accepts them all.
_NOT_SHOWN = frozenset(
    {"tracked-changes", "annotation", "forms", "desc", "title", "binary-data", "number", "ruby-text", "notes"}
)
_SLIDE_FURNITURE = ("header", "footer", "date-time", "page-number")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_PLAIN_NUMBER = re.compile(r"(\d+)\.")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_MOST_REPEATS = 200


def convert_opendocument(body: bytes, format_: DocumentFormat) -> Converted:
    archive = opened(body, format_)
    archive.refuse_if_too_intricate()
    content = archive.tree("content.xml")
    with archive.naming_damage():
        writer = _Writer(archive, Styles(archive.tree("styles.xml"), content))
        try:
            html = writer.blocks(content.iterfind(f"{OFFICE}body")) + "".join(writer.notes)
        except RecursionError:
            raise PageError(f"the {format_.upper()} file is too intricate: its parts nest too deep") from None
    return Converted(markup.with_listings_joined(html), archive.properties("meta.xml"))


class _Writer:
    def __init__(self, archive: Archive, styles: Styles) -> None:
        self.notes: list[str] = []
        self._archive, self._styles = archive, styles
        self._headings = ListCounter()
        self._counters: dict[str | None, ListCounter] = {}  # By a list's id, and the latest by its style.
        self._floating: list[str] = []  # Text boxes, which follow the paragraph that holds them.
        self._in_cell = False
        self._slides = self._repeated = 0

    def blocks(self, elements: Iterable[Element]) -> str:
        return "".join([self._block(element) for element in elements])

    def _block(self, element: Element) -> str:
        name = local_name(element.tag)
        if name.endswith("-source") or name in _NOT_SHOWN or element.get(f"{TEXT}display") == "none":
            return ""
        match name:
            case "p" | "h":
                return self._paragraph(element, is_listed=False)
            case "list":
                return self._list(element, 0, None, None)
            case "table":
                return self._table(element)
            case "page":
                return self._slide(element)
            case "object":
                return self._object(element)
        return self.blocks(element)

    def _paragraph(self, element: Element, *, is_listed: bool) -> str:
        style = element.get(f"{TEXT}style-name")
        outer, self._floating = self._floating, []
        html = self._inlines(element, (style,))
        floating, self._floating = "".join(self._floating), outer
        if element.tag != f"{TEXT}h" and "Title" not in self._styles.ancestry(style):
            return markup.paragraph(html, may_be_code=not (self._in_cell or is_listed)) + floating
        level = int(element.get(f"{TEXT}outline-level", "1"))
        is_counted = element.tag == f"{TEXT}h" and not is_listed and element.get(f"{TEXT}is-list-header") != "true"
        if is_counted and self._styles.list_style_of(style) != "":
            label = self._headings.next_label(self._styles.list_levels(None), level - 1, _start_of(element))
            html = f"{escape(label or '')} {html}"
        return f"<h{min(level, 6)}>{html}</h{min(level, 6)}>{floating}"

    def _inlines(self, element: Element, styles: tuple[str | None, ...]) -> str:
        html = [self._text(_WHITE_SPACE.sub(" ", element.text or ""), styles)]
        for child in element:
            html += self._inline(child, styles), self._text(_WHITE_SPACE.sub(" ", child.tail or ""), styles)
        return "".join(html)

    def _text(self, text: str, styles: tuple[str | None, ...]) -> str:
        tags = self._styles.tags(*styles) if text else None
        if tags is None:
            return ""
        html = escape(text, quote=False)
        for tag in tags:
            html = f"<{tag}>{html}</{tag}>"
        return html

    def _inline(self, element: Element, styles: tuple[str | None, ...]) -> str:
        name = local_name(element.tag)
        if element.tag.startswith(DRAW):
            html = self._block(element)
            if html.startswith("<math"):
                return html
            self._floating.append(html)
            return ""
        match name:
            case "span":
                return self._inlines(element, (*styles, element.get(f"{TEXT}style-name")))
            case "s":
                return self._text(" " * min(int(element.get(f"{TEXT}c", "1")), _MOST_REPEATS), styles)
            case "tab":
                return self._text("\t", styles)
            case "line-break":
                return "<br>"
            case "a" if not element.get(HREF, "#").startswith("#"):
                href = element.get(HREF, "").removeprefix("../")  # The file itself counts as a folder.
                return f'<a href="{escape(href)}">{self._inlines(element, styles)}</a>'
            case "note":
                label = f"[{escape(element.findtext(f'{TEXT}note-citation', ''))}]"
                self.notes.append(markup.labelled(label, self.blocks(element.iterfind(f"{TEXT}note-body"))))
                return label
        return "" if name in _NOT_SHOWN and not element.tag.endswith(f"{TEXT}title") else self._inlines(element, styles)

    def _list(self, element: Element, depth: int, style: str | None, counter: ListCounter | None) -> str:
        style = element.get(f"{TEXT}style-name", style)
        counter = counter or self._counter_of(element, style)
        levels = self._styles.list_levels(style or "")
        items: list[tuple[str | None, str]] = []
        for item in element:
            # An item that only leads to a deeper level shows no number, and takes none.
            is_counted = item.tag == f"{TEXT}list-item" and len(item) and item[0].tag != f"{TEXT}list"
            label = counter.next_label(levels, depth, _start_of(item)) if is_counted else ""
            items.append((label, "".join([self._in_item(child, depth, style, counter) for child in item])))
        if all(label is None for label, _ in items):
            return "<ul>" + "".join([f"<li>{html}</li>" for _, html in items]) + "</ul>"
        first = _PLAIN_NUMBER.fullmatch(items[0][0] or "")
        if first and all(
            label == f"{number}." and html.startswith("<p>")
            for number, (label, html) in enumerate(items, int(first[1]))
        ):
            return f'<ol start="{first[1]}">' + "".join([f"<li>{html}</li>" for _, html in items]) + "</ol>"
        return "".join([_labelled(label, html) for label, html in items])

    def _in_item(self, element: Element, depth: int, style: str | None, counter: ListCounter) -> str:
        if element.tag == f"{TEXT}list":
            return self._list(element, depth + 1, style, counter)
        return self._paragraph(element, is_listed=True) if local_name(element.tag) in ("p", "h") else ""

    def _counter_of(self, element: Element, style: str | None) -> ListCounter:
        continued = element.get(f"{TEXT}continue-list")
        if continued is None and element.get(f"{TEXT}continue-numbering") == "true":
            continued = style
        counter = self._counters.get(continued or "") or ListCounter()
        self._counters[element.get(_XML_ID)] = self._counters[style] = counter
        return counter

    def _table(self, table: Element) -> str:
        report_progress()
        was_in_cell, self._in_cell = self._in_cell, True
        rows = []
        for row in _rows_of(table):
            cells = []
            for cell in row.iterfind(f"{TABLE}table-cell"):
                columns, down, repeats = (
                    min(int(cell.get(f"{TABLE}number-{name}", "1")), _MOST_REPEATS)
                    for name in ("columns-spanned", "rows-spanned", "columns-repeated")
                )
                cells += [markup.Cell(self.blocks(cell), columns, down)] * repeats
                self._count_repeated(cells[-1].html, repeats - 1)
            rows.append(cells)
        self._in_cell = was_in_cell
        return markup.table(rows, len(table.findall(f"{TABLE}table-header-rows/{TABLE}table-row")))

    def _slide(self, page: Element) -> str:
        self._slides += 1
        shapes = [shape for shape in page if shape.get(f"{PRESENTATION}class") not in _SLIDE_FURNITURE]
        titles = [shape for shape in shapes if shape.get(f"{PRESENTATION}class") == "title"]
        title = " ".join([self._inlines(line, ()) for shape in titles for line in shape.iter(f"{TEXT}p")])
        html = self.blocks(shape for shape in shapes if shape not in titles)
        frames = page.iterfind(f"{PRESENTATION}notes/*")
        notes = self.blocks(frame for frame in frames if frame.get(f"{PRESENTATION}class") == "notes")
        return f'<h2>{title.strip() or f"Slide {self._slides}"}</h2>{html}<aside class="note">{notes}</aside>'

    def _object(self, element: Element) -> str:
        """A formula, or the figures behind a chart."""
        href = element.get(HREF)
        inner = self._archive.tree(part_at("", f"{href}/content.xml")) if href else next(iter(element), element)
        if local_name(inner.tag) == "math":
            html = _mathml(inner)
        else:
            html = self.blocks(inner.iterfind(f".//{OFFICE}chart/*/{TABLE}table"))
        self._count_repeated(html, 1)
        return html

    def _count_repeated(self, html: str, times: int) -> None:
        self._repeated += (len(html) + len("<td>")) * times
        refuse_if_too_long(self._repeated)


def _start_of(element: Element) -> str | None:
    return element.get(f"{TEXT}start-value")


def _labelled(label: str | None, html: str) -> str:
    if label is None:
        return f"<ul><li>{html}</li></ul>"
    return markup.labelled(escape(label), html) if label else html


def _rows_of(group: Element) -> Iterable[Element]:
    for child in group:
        yield from [child] if child.tag == f"{TABLE}table-row" else _rows_of(child)


def _mathml(element: Element) -> str:
    name = local_name(element.tag)
    if name == "annotation":
        return ""
    return f"<{name}>{escape(element.text or '')}{''.join(map(_mathml, element))}</{name}>"
