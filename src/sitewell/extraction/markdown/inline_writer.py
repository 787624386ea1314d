"""The half of the writer that walks the tree and handles what stands inside a paragraph."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import Any

from turbohtml import Element, Text

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.html.appearance import is_in_a_sentence
from sitewell.extraction.html.links import Resolver
from sitewell.extraction.markdown import marks, media, styled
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
_FOLDING_BUTTON = "[aria-expanded], [aria-controls], [class*=accordion i], [class*=faq i], dt > *"
_CONTROLS = "a, button, summary, label, h1, h2, h3, h4, h5, h6"  # An icon in one of these only decorates it.
_LONGEST_ICON_NAME = 40


@lru_cache(maxsize=8192)
def _method(writer: type, tag: str, classes: str | None) -> Callable[[Any, Element], None]:
    return getattr(writer, "_" + role_of(tag, classes))  # type: ignore[no-any-return]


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
                text = child.text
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
        elif len(element) == 1 and type(only := element[0]) is Text and (word := only.text).isalnum():
            self._line.parts.append(f"{mark}{word}{marks.EMPHASIS_CLOSE}")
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
        """Unlike emphasis, this must never be dropped, so where `~~` might not be read it is written as HTML."""
        text, parts = element.text.strip(), self._line.parts
        touches = bool(parts) and not parts[-1][-1:].isspace()
        if not text[-1:].isalnum():
            touches = touches or not _is_followed_by_a_gap(element)
        is_one_line = element.select_one("p, div, li, br, pre, table") is None
        if text and is_one_line and (touches or self._line.in_emphasis):
            self._line.add("<del>", "")
            self._inline(element)
            self._line.add("</del>", "")
        else:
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
        before = element.previous_sibling
        if type(before) is Element and before.tag == "a" and _are_words_apart(before, element):
            self._line.parts.append(" ")
        target = self._target(href)
        if target is None:
            self._inline(element)
        elif (only := element[0] if len(element) == 1 else None) and type(only) is Text:
            self._line.add_link(text, target)
        elif type(only) is Element and only.tag == "code" and len(only) == 1 and is_one_word(text):
            self._line.add(f"[`{text}`]({target})", text)  # Most links in a manual hold just that.
        else:
            self._line.open(marks.SLOT, target)
            self._inline(element)
            self._line.close()

    def _image(self, element: Element) -> None:
        alt = " ".join((element.attr("alt") or "").split())
        source = media.image_source(element) if self._settings.image_links else None
        if source and (target := self._resolver.target(source)):
            self.images[target] = None
            self._line.add(f"![{as_label(alt)}]({target})", "")
        elif (alt and self._place is CELL) or (0 < len(alt) <= 2 and not alt.isalnum()):
            self._line.parts.append(alt)  # A tick in a table, or an emoji, is part of the text.
        else:
            self._icon(element)

    def _icon(self, element: Element) -> None:
        """An icon says something in a cell, as a word of a sentence, or as a tick or a cross."""
        name = element.text.strip()  # An icon font draws its words as pictures.
        if name and "material" not in (element.attr("class") or "") and element.tag != "svg":
            (self._italic if element.tag == "i" else self._styled)(element)
            return
        label, sign = styled.label_of_icon(element), styled.sign_of_icon(element)
        if not (label or sign or name) or element.closest(_CONTROLS) is not None:
            return
        parts = self._line.parts
        is_a_word = bool(parts) and is_in_a_sentence(element)
        if self._place is CELL and label and not (parts or is_in_a_sentence(element)):
            parts.append(f"{label} ")
        elif is_a_word and 0 < len(label or name) <= _LONGEST_ICON_NAME and (label or not sign):
            parts.append(_spaced_from(parts[-1], label or name, element))
        elif sign:
            parts.append(f" {sign.removesuffix(':') if parts or _ends_its_line(element) else sign} ")

    def _player(self, element: Element) -> None:
        source = media.played_source(element)
        if source and (target := self._target(source)):
            kind = "Audio" if element.tag == "audio" else "Video"
            title = " ".join((element.attr("title") or element.attr("aria-label") or "").split())
            self._line.parts.append(" ")
            self._line.add(f"[{as_label(f'{kind}: {title}' if title else kind)}]({target})", "")

    def _input(self, element: Element) -> None:
        if (element.attr("type") or "").lower() != "checkbox":
            return
        if self._place is CELL or (element.attr("disabled") is not None and element.closest("li") is not None):
            self._line.add("[ ]" if element.attr("checked") is None else "[x]", "")
            self._line.parts.append(" ")

    def _button(self, element: Element) -> None:
        if self._place is HEADING:
            holder = element.parent if element.matches(":first-of-type") else None
            if holder is not None and holder.text.split() == element.text.split():
                self._inline(element)
        elif is_in_a_sentence(element) and self._line.parts:
            if _ends_its_line(element) and styled.only_works_the_page(element):
                return
            if element.text.strip():
                self._inline(element)
            else:
                self._line.parts.append(styled.label_of_icon(element))
        elif not styled.only_works_the_page(element):
            is_question = element.text.rstrip().endswith(("?", "？")) or element.matches(_FOLDING_BUTTON)
            self.end_paragraph()
            (self._bold if is_question else self._inline)(element)
            self.end_paragraph()


def _ends_its_line(element: Element) -> bool:
    return not any(node.text.strip() for node in islice(element.next_siblings, 3))


def _are_words_apart(link: Element, following: Element) -> bool:
    """Two links that touch are set apart by a style sheet, unless an editor split one in two."""
    return link.attr("href") != following.attr("href") and link.text[-1:].isalnum() and following.text[:1].isalnum()


def _is_followed_by_a_gap(element: Element) -> bool:
    after = element.next_sibling
    if after is None:
        return isinstance(element.parent, Element) and element.parent.tag in ("p", "li", "td", "div")
    return type(after) is Text and after.data[:1].isspace()


def _spaced_from(before: str, word: str, icon: Element) -> str:
    """A picture needs no spaces to stand apart from its neighbours, but its name does."""
    after = icon.next_sibling
    touches = type(after) is Text and after.data[:1].isalnum()
    return f"{' ' * before[-1:].isalnum()}{word}{' ' * touches}"
