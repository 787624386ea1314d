"""The half of the writer that walks the tree and handles what stands inside a paragraph."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from turbohtml import Element, Text

from sitewell.extraction.links import Resolver
from sitewell.extraction.markdown import images, marks
from sitewell.extraction.markdown.line import Line, Place
from sitewell.extraction.markdown.roles import role_of
from sitewell.extraction.settings import Settings
from sitewell.markdown_links import as_label

_DEEPEST = 150  # Below this, elements give only their text; Python's stack is finite.
_PERMALINK_MARKS = frozenset({"¶", "#", "§", "🔗", "⚓", "∞", "◆", "↩", "↩︎", "\uf0c1", "permalink"})
_FOLDING_BUTTON = "[aria-expanded], [aria-controls], [class*=accordion i], [class*=faq i], :is(h2, h3, h4, dt) > *"


@lru_cache(maxsize=8192)
def _method(writer: type, tag: str, classes: str | None) -> Callable[[Any, Element], None]:
    return getattr(writer, f"_{role_of(tag, classes)}")  # type: ignore[no-any-return]


class InlineWriter:
    def __init__(self, resolver: Resolver, settings: Settings) -> None:
        self.blocks: list[str] = []
        self.texts: list[str] = []
        self.images: dict[str, None] = {}
        self._resolver = resolver
        self._settings = settings
        self._line = Line()
        self._place = Place.PARAGRAPH
        self._depth = 0

    def write(self, element: Element) -> None:
        _method(type(self), element.tag, element.attr("class"))(self, element)  # type: ignore[arg-type]

    def end_paragraph(self) -> None:
        if self._place is Place.HEADING:
            self._line.parts.append(" ")
        elif self._line.parts:
            markdown, text = self._line.finish(self._place)
            if markdown:
                self.blocks.append(markdown)
                self.texts.append(text)

    def _inline(self, element: Element) -> None:
        add, writer = self._line.parts.append, type(self)
        if self._depth > _DEEPEST:
            element.remove("script, style")
            add(element.text)
            return
        self._depth += 1
        for child in element.children:
            if type(child) is Text:
                add(child.data)
            elif type(child) is Element:
                _method(writer, child.tag, child.attr("class"))(self, child)  # type: ignore[arg-type]
        self._depth -= 1

    def _skip(self, element: Element) -> None:
        pass

    def _break(self, element: Element) -> None:
        if self._line.ends_in_break():
            self.end_paragraph()
        else:
            self._line.parts.append(marks.BREAK)

    def _emphasis(self, element: Element, mark: str) -> None:
        # Nested delimiters are read differently by each Markdown parser, so the outer one wins.
        if self._line.in_emphasis:
            self._inline(element)
        else:
            self._line.open(mark)
            self._inline(element)
            self._line.close()

    def _bold(self, element: Element) -> None:
        if self._place is Place.HEADING:
            self._inline(element)
        else:
            self._emphasis(element, marks.BOLD)

    def _italic(self, element: Element) -> None:
        self._emphasis(element, marks.ITALIC)

    def _struck(self, element: Element) -> None:
        self._emphasis(element, marks.STRUCK)

    def _quoted(self, element: Element) -> None:
        self._line.parts.append("“")
        self._inline(element)
        self._line.parts.append("”")

    def _shifted(self, element: Element) -> None:
        """Without its tags, 2<sup>31</sup> would read as 231."""
        if element.text.strip()[:1] in ("", "[", "®", "™"):
            self._inline(element)
            return
        self._line.add_atom(f"<{element.tag}>", "")
        self._inline(element)
        self._line.add_atom(f"</{element.tag}>", "")

    def _code(self, element: Element) -> None:
        source = element.text
        inner = element.select_one("a[href], br, pre")
        if inner is None:
            self._line.add_code(source)
        elif inner.tag == "pre":
            self._inline(element)
        elif inner.tag == "br":
            self._code_lines(element)
        elif inner.text == source and (target := self._target(inner)):
            self._line.open(marks.LINK_OPEN, target)
            self._line.add_code(source)
            self._line.close()
        else:
            self._line.add_code(source)

    def _code_lines(self, element: Element) -> None:
        for line_break in element.select("br"):
            line_break.replace_with(Text("\0"))
        for line in element.text.split("\0"):
            self._line.add_code(line)
            self._line.parts.append(marks.BREAK)
        self._line.parts.pop()

    def _target(self, link: Element) -> str | None:
        href = link.attr("href")
        if href is None or self._line.in_link or not self._settings.include_links:
            return None
        if self._place is Place.HEADING and href.startswith("#"):
            return None
        return self._resolver.target(href)

    def _link(self, element: Element) -> None:
        text = element.text.strip()
        if text.lower() in _PERMALINK_MARKS and "#" in (element.attr("href") or ""):
            return
        target = self._target(element)
        if target is None:
            self._inline(element)
            return
        self._line.open(marks.LINK_OPEN, target)
        self._inline(element)
        self._line.close()

    def _image(self, element: Element) -> None:
        alt = " ".join((element.attr("alt") or "").split())
        source = images.source_of(element) if self._settings.image_links else None
        if source and (target := self._resolver.target(source)):
            self.images[target] = None
            self._line.add_atom(f"![{as_label(alt)}]({target})", "")
        elif self._place is Place.CELL or (alt and len(alt) <= 2 and not alt.isalnum()):
            self._line.parts.append(alt)  # A tick in a table, or an emoji, is part of the text.

    def _input(self, element: Element) -> None:
        is_task = (element.attr("type") or "").lower() == "checkbox" and element.attr("disabled") is not None
        if is_task and element.closest("li") is not None:
            self._line.add_atom("[ ]" if element.attr("checked") is None else "[x]", "")
            self._line.parts.append(" ")

    def _button(self, element: Element) -> None:
        """Only a button that unfolds an answer says something: it holds the question."""
        if element.matches(_FOLDING_BUTTON) and (self._place is Place.HEADING or len(element.text.split()) > 1):
            is_whole_heading = element.parent is not None and element.parent.text.strip() == element.text.strip()
            if self._place is not Place.HEADING or is_whole_heading:
                self.end_paragraph()
                self._bold(element)
                self.end_paragraph()
