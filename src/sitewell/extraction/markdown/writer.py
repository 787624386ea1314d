"""Writes elements as Markdown and as plain text in one walk. This half handles blocks."""

import re
from collections.abc import Callable

from turbohtml import Element, Text

from sitewell.extraction.links import Resolver
from sitewell.extraction.markdown import code, maths, tables
from sitewell.extraction.markdown.anchors import anchor_of
from sitewell.extraction.markdown.inline_writer import InlineWriter
from sitewell.extraction.markdown.line import Place
from sitewell.extraction.markdown.roles import alert_of
from sitewell.extraction.settings import Settings
from sitewell.page import Heading

_RULE = "---"
_CLOSING_HASHES = re.compile(r"(?:^| )(?=#+$)")
_LINE_START = re.compile(r"\n(?=[^\n])")
_ALERT_TITLE = "h1, h2, h3, h4, h5, h6, dt, summary, [class*=title i], [class*=heading i]"
_LIST_START = re.compile(r"\s*(\d{1,8})\s*")
_DEEPEST_INDENT = 24


class _TightList(str):
    """A list that may follow a paragraph with no blank line between."""


class Writer(InlineWriter):
    def __init__(self, resolver: Resolver, settings: Settings) -> None:
        super().__init__(resolver, settings)
        self.outline: list[Heading] = []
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
        self.end_paragraph()
        outer, self.blocks = self.blocks, []
        self._indent += 1
        write(element)
        self.end_paragraph()
        self._indent -= 1
        inner, self.blocks = self.blocks, outer
        return inner

    def _must_stay_flat(self) -> bool:
        return self._place is not Place.PARAGRAPH or self._indent > _DEEPEST_INDENT

    def _block(self, element: Element) -> None:
        self.end_paragraph()
        self._inline(element)
        self.end_paragraph()

    def _term(self, element: Element) -> None:
        self.end_paragraph()
        self._bold(element)
        self.end_paragraph()

    def _signature(self, element: Element) -> None:
        element.remove("a.headerlink, .viewcode-link")
        self.end_paragraph()
        self._line.add_code(element.text)
        self.end_paragraph()

    def _heading(self, element: Element) -> None:
        if self._place is not Place.PARAGRAPH:
            self._term(element)
            return
        self.end_paragraph()
        anchor = anchor_of(element)
        self._place = Place.HEADING
        self._inline(element)
        self._place = Place.PARAGRAPH
        markdown, text = self._line.finish(Place.HEADING)
        if markdown:
            level = int(element.tag[1])
            self.blocks.append("#" * level + " " + _CLOSING_HASHES.sub(r"\g<0>\\", markdown))
            self.texts.append(text)
            self.outline.append(Heading(level, text, anchor))

    def _rule(self, element: Element) -> None:
        self.end_paragraph()
        if self.blocks and self.blocks[-1] != _RULE and not self._indent:
            self.blocks.append(_RULE)

    def _listing(self, element: Element) -> None:
        if element.tag == "div" and element.select_one("div.line") is None:
            self._block(element)
            return
        self.end_paragraph()
        for language, source in code.listings(element) if self._settings.include_code else ():
            if self._place is not Place.PARAGRAPH:
                self._line.add_code(source)
                self.end_paragraph()
            elif source:
                self.blocks.append(code.fenced(language, source))
                self.texts.append(source)

    def _list(self, element: Element) -> None:
        if self._place is Place.HEADING or self._indent > _DEEPEST_INDENT:
            self._block(element)
            return
        items = self._items(element)
        if not items:
            return
        start = _LIST_START.fullmatch(element.attr("start") or "")
        first = int(start[1]) if start else 1
        markers = [f"{first + n}. " if element.tag == "ol" else "- " for n in range(len(items))]
        if self._place is Place.CELL:
            self.blocks += [marker + "<br>".join(item) for marker, item in zip(markers, items, strict=True)]
            return
        tight = all(isinstance(block, _TightList) for item in items for block in item[1:])
        gap = "\n" if tight else "\n\n"
        written = gap.join(
            [
                marker + _LINE_START.sub("\n" + " " * len(marker), gap.join(item))
                for marker, item in zip(markers, items, strict=True)
            ]
        )
        self.blocks.append(_TightList(written) if tight and first == 1 else written)

    def _items(self, element: Element) -> list[list[str]]:
        self.end_paragraph()
        items: list[list[str]] = []
        for child in element.children:
            if isinstance(child, Element):
                blocks = self._gather(self.write, child)
                if items and child.tag in ("ul", "ol"):  # A sublist written beside its item, not in it.
                    items[-1] += blocks
                elif blocks:
                    items.append(blocks)
            elif isinstance(child, Text) and not child.data.isspace():
                items.append(self._gather(lambda _, text=child: self._line.parts.append(text.data), element))  # type: ignore[misc]
        return [item for item in items if item]

    def _quote(self, element: Element) -> None:
        if self._must_stay_flat():
            self._block(element)
        elif blocks := self._gather(self._inline, element):
            self.blocks.append(_quoted("\n\n".join(blocks)))

    def _alert(self, element: Element) -> None:
        if self._must_stay_flat() or self._in_alert:
            self._block(element)
            return
        alert = alert_of(element.attr("class") or "") or "NOTE"
        title = element.select_one(_ALERT_TITLE)
        if title is not None and title.text.strip().rstrip(":").upper() == alert:
            title.decompose()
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
        elif table := tables.as_markdown(self._cells(grid.rows), grid.header_rows):
            self.blocks.append(table)

    def _cells(self, rows: list[list[Element | None]]) -> list[list[str]]:
        written: dict[Element | None, str] = {None: ""}
        self._place = Place.CELL
        for row in rows:
            texts_before = len(self.texts)
            for cell in row:
                if cell is not None and cell not in written:
                    written[cell] = "<br>".join(self._gather(self.write, cell))
            self.texts[texts_before:] = ["\t".join(self.texts[texts_before:])]
        self._place = Place.PARAGRAPH
        return [[written[cell] for cell in row] for row in rows]

    def _records(self, grid: tables.Grid) -> None:
        """A table whose cells hold listings: each row in turn, each cell under its column's name."""
        names = tables.column_names(self._cells(grid.rows[: grid.header_rows]), grid.width)
        written: dict[Element, list[str]] = {}
        for row in grid.rows[grid.header_rows :]:
            for column, cell in enumerate(row):
                if cell is None or (column and cell == row[column - 1]):
                    continue
                if cell not in written:
                    written[cell] = self._gather(self.write, cell)
                if written[cell] and names[column]:
                    self.blocks.append(names[column] if "*" in names[column] else f"**{names[column]}**")
                self.blocks += written[cell]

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
        if own_line and self._place is Place.PARAGRAPH:
            self.end_paragraph()
            self.blocks.append("\n".join(["$$", *filter(None, map(str.strip, tex.splitlines())), "$$"]))
            self.texts.append(tex)
        else:
            tex = " ".join(tex.split())
            self._line.add_atom(f"${tex}$", tex)


def _quoted(markdown: str) -> str:
    return "\n".join([f"> {line}" if line else ">" for line in markdown.split("\n")])
