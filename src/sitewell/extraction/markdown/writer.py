"""Writes elements as Markdown and as plain text in one walk. This half handles blocks."""

import re
from collections.abc import Callable

from turbohtml import Element, Text

from sitewell.extraction.html.links import Resolver
from sitewell.extraction.markdown import alerts, anchors, code, lists, maths, styled, tables
from sitewell.extraction.markdown.inline_writer import InlineWriter
from sitewell.extraction.markdown.line import CELL, HEADING, PARAGRAPH, code_span
from sitewell.extraction.settings import Settings
from sitewell.page import Heading, Term

_RULE = "---"
_CLOSING_HASHES = re.compile(r"(?:^| )(?=#+$)")
_DEEPEST_INDENT = 24
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_CODE_LINE = "div.line, .crayon-line, .cm-line, .CodeMirror-line, td.blob-code"

_LONGEST_TERM = 200


class Writer(InlineWriter):
    def __init__(self, resolver: Resolver, settings: Settings) -> None:
        super().__init__(resolver, settings)
        self.outline: list[Heading] = []
        self.terms: list[Term] = []
        self._indent = 0
        self._in_alert = False

    def markdown(self) -> str:
        self.end_paragraph()
        while self.blocks and self.blocks[-1] == _RULE:
            self.blocks.pop()
        return "\n\n".join(self.blocks)

    def text(self) -> str:
        return "\n\n".join(filter(None, self.texts))

    def _gather(self, write: Callable[[Element], None], element: Element) -> list[str]:
        """The blocks that `write` makes, kept apart so that the caller can indent or join them."""
        parts = self._line.parts
        if parts:
            self.end_paragraph()
        outer, self.blocks = self.blocks, []
        self._indent += 1
        write(element)
        if parts:
            self.end_paragraph()
        self._indent -= 1
        inner, self.blocks = self.blocks, outer
        return inner

    def _must_stay_flat(self) -> bool:
        return self._place is not PARAGRAPH or self._indent > _DEEPEST_INDENT

    def _block(self, element: Element) -> None:
        parts = self._line.parts  # Looking first saves most of the calls on the busiest path.
        if parts:
            self.end_paragraph()
        self._inline(element)
        if parts:
            self.end_paragraph()

    def _term(self, element: Element) -> None:
        self.end_paragraph()
        if element.tag == "summary" and element.select_one(_HEADINGS) is not None:
            self._inline(element)
        else:
            self._bold(element)
        self._end_term(element)

    def _end_term(self, element: Element) -> None:
        """Notes the anchor of a function, an option or any other entry that has one."""
        count = len(self.texts)
        self.end_paragraph()
        if len(self.texts) > count and self._place is PARAGRAPH and (anchor := anchors.of_term(element)):
            self.terms.append(Term(self.texts[-1][:_LONGEST_TERM], anchor))

    def _paragraph(self, element: Element) -> None:
        parts = self._line.parts
        if parts:
            self.end_paragraph()
        self._inline(element)
        if anchors.is_an_entry(element):
            self._end_term(element)
        elif parts:
            self.end_paragraph()

    def _signature(self, element: Element) -> None:
        element.remove("a.headerlink, .viewcode-link")
        for line_break in list(element.iter_elements(("br", "dl", "dd"))):
            line_break.insert_before(Text(" "))
        self.end_paragraph()
        if words := " ".join(element.text.replace("\u200b", "").split()):
            bold = "" if self._is_bold_already or self._line.in_emphasis or self._place is HEADING else "**"
            self._line.add(f"{bold}{code_span(words)}{bold}", words)
        self._end_term(element)

    def _heading(self, element: Element) -> None:
        if self._place is not PARAGRAPH:
            self._term(element)
            return
        self.end_paragraph()
        anchor = anchors.of_heading(element)
        self._place, self._is_bold_already = HEADING, True
        self._inline(element)
        self._place, self._is_bold_already = PARAGRAPH, False
        markdown, text = self._line.finish(HEADING)
        if markdown:
            level = int(element.tag[1])
            if markdown.endswith("#"):
                markdown = _CLOSING_HASHES.sub(r"\g<0>\\", markdown)
            self.blocks.append(f"{'#' * level} {markdown}")
            self.texts.append(text)
            self.outline.append(Heading(level, text, anchor))

    def _rule(self, element: Element) -> None:
        self.end_paragraph()
        if self.blocks and self.blocks[-1] != _RULE and not self._indent:
            self.blocks.append(_RULE)

    def _lined_listing(self, element: Element) -> None:
        (self._block if element.select_one(_CODE_LINE) is None else self._listing)(element)

    def _code_or_listing(self, element: Element) -> None:
        """Some highlighters style a `code` element as a block, with no `pre` around it."""
        is_block = "\n" in element.text.strip() and not self._line.parts and element.closest("p") is None
        (self._listing if is_block else self._code)(element)

    def _listing(self, element: Element) -> None:
        self.end_paragraph()
        for language, source in code.listings(element) if self._settings.include_code else ():
            if self._place is not PARAGRAPH:
                self._line.add_code(source)
                self.end_paragraph()
            elif source:
                if language and self.blocks[-1:] == self.texts[-1:] == [language]:  # The label in its title bar.
                    del self.blocks[-1], self.texts[-1]
                self.blocks.append(code.fenced(language, source))
                self.texts.append(source)

    def _list(self, element: Element) -> None:
        if self._place is HEADING or self._indent > _DEEPEST_INDENT:
            self._block(element)
            return
        items, labels = self._items(element)
        if not items:
            return
        if element.tag == "ul" and all(item[0].startswith(("# ", "## ", "### ")) for item in items):
            self.blocks += [block for item in items for block in item]  # Sections or cards, laid out as a list.
            return
        if self._place is CELL:
            self.blocks += lists.in_a_cell(items, labels)
        else:
            self.blocks.append(lists.as_markdown(items, labels))

    def _items(self, element: Element) -> tuple[list[lists.Item], list[str | None]]:
        self.end_paragraph()
        is_ordered = element.tag == "ol"
        numbered = lists.labels_of(element) if is_ordered else {}
        items: list[lists.Item] = []
        labels: list[str | None] = []
        for child in element:
            if type(child) is Text:
                if child.text.isspace():
                    continue
                child = Element("li", {}, [Text(child.data)])
            if type(child) is Element and (blocks := self._gather(self.write, child)):
                # A sublist or a note that is written beside its item, not in it.
                if items and (child.tag in ("ul", "ol") or (numbered and child not in numbered)):
                    items[-1] += blocks
                else:
                    items.append(blocks)
                    labels.append(numbered.get(child) if numbered or not is_ordered else str(len(items)))
        return items, labels

    def _quote(self, element: Element) -> None:
        if self._must_stay_flat():
            self._block(element)
        elif not self._in_alert and alerts.named_by_opening(element):
            self._alert(element)
        elif blocks := self._gather(self._inline, element):
            self.blocks.append(_quoted("\n\n".join(blocks)))

    def _alert(self, element: Element) -> None:
        if self._must_stay_flat() or self._in_alert:
            self._block(element)
            return
        alert = alerts.alert_of(element)
        alerts.settle_title(element, alert)
        self._in_alert = True
        blocks = self._gather(self._inline, element)
        self._in_alert = False
        if blocks:
            self.blocks.append(_quoted(f"[!{alert}]\n" + "\n\n".join(blocks)))

    def _table(self, element: Element) -> None:
        grid = None if self._must_stay_flat() else tables.grid_of(element)
        if grid is None:
            self._block(element)
            return
        self.end_paragraph()
        for caption in element.children:
            if isinstance(caption, Element) and caption.tag == "caption":
                self._term(caption)
        if tables.holds_blocks(element):
            self._records(grid)
        elif table := tables.as_markdown(self._cells(grid.rows, grid.header_rows), grid.header_rows):
            self.blocks.append(table)

    def _cells(self, rows: list[list[Element | None]], header_rows: int) -> list[list[str]]:
        written: dict[Element | None, str] = {None: ""}
        self._place = CELL
        for index, row in enumerate(rows):
            self._is_bold_already = index < header_rows
            texts_before = len(self.texts)
            for cell in row:
                if cell is not None and cell not in written:
                    written[cell] = "<br>".join(self._gather(self.write, cell) or self._gather(self._sign, cell))
            self.texts[texts_before:] = ["\t".join(self.texts[texts_before:])]
        self._place, self._is_bold_already = PARAGRAPH, False
        return [[written[cell] for cell in row] for row in rows]

    def _sign(self, cell: Element) -> None:
        self._line.parts.append(styled.meaning_of_cell(cell))

    def _records(self, grid: tables.Grid) -> None:
        """A table whose cells hold listings: each row in turn, each cell under its column's name."""
        names = tables.column_names(self._cells(grid.rows[: grid.header_rows], grid.header_rows), grid.width)
        written: dict[Element, list[str]] = {}
        for row in grid.rows[grid.header_rows :]:
            for column, cell in enumerate(row):
                if cell is None or (column and cell == row[column - 1]):
                    continue
                if cell not in written:
                    written[cell] = self._gather(self.write, cell)
                self.blocks += tables.under_name(names[column], written[cell])

    def _script(self, element: Element) -> None:
        if (element.attr("type") or "").startswith("math/tex"):
            self._formula(element)

    def _formula(self, element: Element) -> None:
        found = maths.formula(element)
        if found is None:
            (self._block if element.tag in ("div", "p") else self._inline)(element)
            return
        tex, own_line = found
        if not tex:
            return
        if own_line and self._place is PARAGRAPH:
            self.end_paragraph()
            self.blocks.append("\n".join(["$$", *filter(None, map(str.strip, tex.splitlines())), "$$"]))
            self.texts.append(tex)
        else:
            tex = " ".join(tex.split())
            self._line.add(f"${tex}$", tex)


def _quoted(markdown: str) -> str:
    return "\n".join([f"> {line}" if line else ">" for line in markdown.split("\n")])
