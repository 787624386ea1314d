"""The half of the writer that walks the tree and handles what stands inside a paragraph."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from turbohtml import Element, Text

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.html.links import Resolver
from sitewell.extraction.markdown import marks, styled
from sitewell.extraction.markdown.line import CELL, HEADING, PARAGRAPH, Line, is_one_word
from sitewell.extraction.markdown.roles import role_of
from sitewell.extraction.settings import Settings
from sitewell.markdown_links import as_label

_DEEPEST = 150  # Below this, elements give only their text; Python's stack is finite.
_LONGEST_MARKDOWN = 5 * limits.PAGE_BYTES
_PERMALINK_MARKS = frozenset({"¶", "#", "§", "🔗", "⚓", "∞", "◆", "↩", "\uf0c1", "permalink", "Permalink"})
_EXPONENT = re.compile(r"[-−+]?(?:\d+|[a-zA-Z])")
_LINE_SEPARATOR = "\u2028"
_PADDING = " \n\t\xa0\u200b\ufe0e\ufe0f"
_FOLDING_BUTTON = "[aria-expanded], [aria-controls], [class*=accordion i], [class*=faq i], :is(h2, h3, h4, dt) > *"

_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "src")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"(\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?\s*(?:,|$)")


@lru_cache(maxsize=8192)
def _method(writer: type, tag: str, classes: str | None) -> Callable[[Any, Element], None]:
    return getattr(writer, "_" + role_of(tag, classes))  # type: ignore[no-any-return]


def _is_one_word_of_code(element: Element, text: str) -> bool:
    """Most links in a manual hold just that, and writing it at once is a good part of their cost saved."""
    return element.tag == "code" and len(element) == 1 and is_one_word(text)


class InlineWriter:
    def __init__(self, resolver: Resolver, settings: Settings) -> None:
        self.blocks: list[str] = []
        self.texts: list[str] = []
        self.images: dict[str, None] = {}
        self._resolver = resolver
        self._settings = settings
        self._line = Line()
        self._place = PARAGRAPH
        self._is_bold_already = False
        self._depth = self._length = 0

    def write(self, element: Element) -> None:
        _method(type(self), element.tag, element.attr("class"))(self, element)  # type: ignore[arg-type]

    def end_paragraph(self) -> None:
        if not self._line.parts:
            return
        if self._place is HEADING:
            self._line.parts.append(" ")
        else:
            markdown, text = self._line.finish(self._place)
            if markdown:
                self.blocks.append(markdown)
                self.texts.append(text)
                self._length += len(markdown)
                if self._length > _LONGEST_MARKDOWN:  # One link left open is written again in every paragraph.
                    raise PageError(f"its Markdown would be longer than {_LONGEST_MARKDOWN // limits.MB} MB")

    def _inline(self, element: Element) -> None:
        parts, writer = self._line.parts, type(self)
        if self._depth > _DEEPEST:
            element.remove("script, style")
            parts.append(element.text)
            return
        self._depth += 1
        for child in element:
            if type(child) is Text:
                text = child.data
                if parts or not text.isspace():
                    parts.append(text)
            elif type(child) is Element:
                _method(writer, child.tag, child.attr("class"))(self, child)  # type: ignore[arg-type]
        self._depth -= 1

    def _skip(self, element: Element) -> None:
        pass

    def _styled(self, element: Element) -> None:
        parts = self._line.parts
        if parts and parts[-1][-1:].isalnum() and styled.starts_a_word(element):
            parts.append(" ")
        self._inline(element)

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
        if self._is_bold_already:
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
        is_power = element.tag == "sup" and self._line.ends_in_digit() and _EXPONENT.fullmatch(element.text)
        self._line.add(f"<{element.tag}>", "^" if is_power else "")
        self._inline(element)
        self._line.add(f"</{element.tag}>", "")

    def _code(self, element: Element) -> None:
        source = element.text
        inner = element.select_one("a[href], br, pre")
        if inner is None:
            self._line.add_code(source)
        elif inner.tag == "pre":
            self._inline(element)
        elif inner.tag == "br":
            self._code_lines(element)
        elif inner.text == source and (target := self._target(inner.attr("href"))):
            self._line.open(marks.SLOT, target)
            self._line.add_code(source)
            self._line.close()
        else:
            self._line.add_code(source)

    def _code_lines(self, element: Element) -> None:
        for line_break in element.select("br"):
            line_break.replace_with(Text(_LINE_SEPARATOR))
        for line in element.text.split(_LINE_SEPARATOR):
            self._line.add_code(line)
            self._line.parts.append(marks.BREAK)
        self._line.parts.pop()

    def _target(self, href: str | None) -> str | None:
        if href is None or self._line.in_link or not self._settings.include_links:
            return None
        if self._place is HEADING and href.startswith("#"):
            return None
        return self._resolver.target(href)

    def _link(self, element: Element) -> None:
        href, text = element.attr("href"), element.text
        if href and "#" in href and text.strip(_PADDING) in _PERMALINK_MARKS:
            return
        target = self._target(href)
        if target is None:
            self._inline(element)
        elif (only := element[0] if len(element) == 1 else None) and type(only) is Text:
            self._line.add_link(text, target)
        elif type(only) is Element and _is_one_word_of_code(only, text):
            self._line.add(f"[`{text}`]({target})", text)
        else:
            self._line.open(marks.SLOT, target)
            self._inline(element)
            self._line.close()

    def _image(self, element: Element) -> None:
        alt = " ".join((element.attr("alt") or "").split())
        source = _image_source(element) if self._settings.image_links else None
        if source and (target := self._resolver.target(source)):
            self.images[target] = None
            self._line.add(f"![{as_label(alt)}]({target})", "")
        elif self._place is CELL or (alt and len(alt) <= 2 and not alt.isalnum()):
            self._line.parts.append(alt)  # A tick in a table, or an emoji, is part of the text.

    def _input(self, element: Element) -> None:
        is_task = (element.attr("type") or "").lower() == "checkbox" and element.attr("disabled") is not None
        if is_task and element.closest("li") is not None:
            self._line.add("[ ]" if element.attr("checked") is None else "[x]", "")
            self._line.parts.append(" ")

    def _button(self, element: Element) -> None:
        """Only a button that unfolds an answer says something: it holds the question."""
        if not element.matches(_FOLDING_BUTTON):
            return
        if self._place is HEADING:
            holder = element.parent if element.matches(":first-of-type") else None
            if holder is not None and holder.text.split() == element.text.split():
                self._inline(element)
        elif len(element.text.split()) > 1:
            self.end_paragraph()
            self._bold(element)
            self.end_paragraph()


def _image_source(image: Element) -> str | None:
    """The address of the picture that an `img` shows once it has loaded."""
    if image.attr("width") in ("0", "1") and image.attr("height") in ("0", "1"):
        return None  # A tracking pixel.
    for name in _SOURCES:
        if (source := (image.attr(name) or "").strip()) and not source.startswith("data:"):
            return source
    picture = image.closest("picture")
    for holder in [image, *(picture.select("source") if picture is not None else ())]:
        for name in _SOURCE_SETS:
            value = holder.attr(name) or ""
            if not value.startswith("data:") and (candidates := _CANDIDATE.findall(value[:10_000])):
                return str(max(candidates, key=lambda candidate: float(candidate[1] or 1))[0])
    return None
