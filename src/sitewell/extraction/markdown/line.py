"""Gathers the text and inline markup of one paragraph, then writes it as Markdown and as plain text."""

import re
from collections.abc import Callable
from typing import NamedTuple
from unicodedata import category

from sitewell.extraction.markdown.escaping import escape, escape_label, escape_paragraph
from sitewell.extraction.markdown.marks import BOLD, BREAK, EMPHASIS_CLOSE, EMPHASIS_OPEN, ITALIC, MARKS, SLOT, STRUCK

_GAP = " " + BREAK
_BREAKS = re.compile(f" ?{BREAK}[ {BREAK}]*")
_BACKTICKS = re.compile("`+")
# Within a line, these need neither a backslash nor any other care.
_INERT = bytes(set(range(32, 127)) - set(b"\\`*_~<&[]!%")) + f"\n{SLOT}".encode()


_SPAN = re.compile(f"([{EMPHASIS_OPEN}])([^{EMPHASIS_CLOSE}]*){EMPHASIS_CLOSE}((?:\\1[^{EMPHASIS_CLOSE}]*.)*)")
_EDGES = EMPHASIS_OPEN + EMPHASIS_CLOSE


class Place(NamedTuple):
    """Where a line stands, which decides what it may hold."""

    escape: Callable[[str], str]
    line_break: str
    text_break: str


PARAGRAPH = Place(escape_paragraph, "  \n", "\n")
HEADING = Place(escape, " ", " ")
CELL = Place(escape, "<br>", " ")
_LABEL = Place(escape_label, " ", " ")


class Line:
    """Links and emphasis may span blocks in HTML, so those still open carry over to the next paragraph.

    This is the busiest code in a crawl, hence the shortcuts for what is common.
    """

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.in_link = False
        self.in_emphasis = False
        # What each SLOT in `parts` stands for.
        self._markdowns: list[str] = []
        self._texts: list[str] = []
        self._open: list[tuple[str, str, int, int]] = []  # Mark, link target, places in `parts` and in `_texts`.

    def add(self, markdown: str, text: str) -> None:
        self.parts.append(SLOT)
        self._markdowns.append(markdown)
        self._texts.append(text)

    def add_code(self, source: str) -> None:
        if is_one_word(source):
            self.parts.append(SLOT)
            self._markdowns.append(f"`{source}`")
            self._texts.append(source)
            return
        code = " ".join(source.replace("\u200b", "").split())
        if source[:1].isspace():
            self.parts.append(" ")
        if code:
            self.add(code_span(code), code)
            if source[-1].isspace():
                self.parts.append(" ")

    def add_link(self, text: str, target: str) -> None:
        """For a link that holds nothing but words."""
        if text and text.isprintable() and text[0] != " " != text[-1] and "  " not in text:
            self.add(f"[{escape_label(text)}]({target})", text)
        else:
            self.open(SLOT, target)
            self.parts.append(text)
            self.close()

    def ends_in_break(self) -> bool:
        return next((part for part in reversed(self.parts) if not part.isspace()), "") == BREAK

    def ends_in_digit(self) -> bool:
        return bool(self.parts) and self.parts[-1][-1:].isdigit()

    def open(self, mark: str, target: str = "") -> None:
        """The mark of a link is SLOT."""
        self._open.append((mark, target, len(self.parts), len(self._texts)))
        if mark is SLOT:
            self.in_link = True
        else:
            self.in_emphasis = True

    def close(self) -> None:
        mark, target, start, first = self._open.pop()
        parts = self.parts
        inner = "".join(parts[start:])
        if mark is SLOT:
            self.in_link = False
            if inner == SLOT:
                self._markdowns[-1] = f"[{self._markdowns[-1]}]({target})"
                return
        else:
            self.in_emphasis = False
            if inner == SLOT or (inner[:1].isalnum() and inner[-1].isalnum()):
                parts[start:] = [f"{mark}{inner}{EMPHASIS_CLOSE}"]
                return
        # Spaces and breaks go outside the markup, where Markdown wants them.
        spaced = _spaced(f".{inner}.")[1:-1]
        core = spaced.strip(_GAP)
        if not core:
            return
        before, _, after = ("", "", "") if len(core) == len(spaced) else spaced.partition(core)
        if mark is SLOT:
            label, text = _write(core, self._markdowns[first:], self._texts[first:], _LABEL)
            self._markdowns[first:], self._texts[first:] = [f"[{label}]({target})"], [text]
            parts[start:] = (before, SLOT, after) if before or after else SLOT
        else:
            parts[start:] = [f"{before}{mark}{core}{EMPHASIS_CLOSE}{after}"]

    def finish(self, place: Place) -> tuple[str, str]:
        """The Markdown and the plain text gathered since the last call."""
        if self._open:
            return self._finish_within_markup(place)
        raw, markdowns, texts = "".join(self.parts), self._markdowns, self._texts
        self.parts.clear()
        if raw == SLOT:
            return markdowns.pop(), texts.pop()
        if texts:
            self._markdowns, self._texts = [], []
        if not raw.isascii() or raw.encode().translate(None, _INERT):
            return _write(_spaced(raw), markdowns, texts, place)
        # Twice as quick as parting every word.
        line = (" ".join(map(str.strip, raw.split("\n"))) if "\n" in raw else raw).strip()
        if "  " in line:
            line = " ".join(line.split())
        if place is PARAGRAPH and not (line[:1].isalpha() or line[:1] == SLOT):
            return _write(line, markdowns, texts, place)
        if not texts:
            return line, line
        if SLOT + SLOT in line:
            return _write(line, markdowns, texts, place)
        line = line.replace(SLOT, "%s")
        return line % tuple(markdowns), (line % tuple(texts)).strip()

    def _finish_within_markup(self, place: Place) -> tuple[str, str]:
        still_open = self._open.copy()
        for _ in still_open:
            self.close()
        written = self.finish(place)
        for mark, target, _, _ in still_open:
            self.open(mark, target)
        return written


def is_one_word(code: str) -> bool:
    """Whether it can stand between backticks just as it is."""
    return " " not in code and "`" not in code and code.isprintable() and code != ""


def _spaced(raw: str) -> str:
    """With the whitespace that a browser would show."""
    if "\xad" in raw or "\u200b" in raw or "\ufeff" in raw:
        raw = raw.replace("\xad", "").replace("\u200b", "").replace("\ufeff", "")
    return " ".join(raw.split())


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = "`" * (max(map(len, _BACKTICKS.findall(code))) + 1)
    return f"{ticks} {code} {ticks}"


def _write(line: str, markdowns: list[str], texts: list[str], place: Place) -> tuple[str, str]:
    has_breaks = BREAK in line
    if has_breaks:
        line = _BREAKS.sub(BREAK, line).strip(BREAK)
    has_emphasis = EMPHASIS_CLOSE in line
    if has_emphasis:
        line = _valid_emphasis(line)
    if texts and SLOT + SLOT in line:
        line, markdowns, texts = _with_touching_code_joined(line, markdowns, texts)
    markdown, text = place.escape(line), line
    if has_emphasis:
        markdown, text = _with_delimiters(markdown), _without_emphasis(text)
    if has_breaks:
        markdown, text = markdown.replace(BREAK, place.line_break), text.replace(BREAK, place.text_break)
    if not texts:
        return markdown, text
    if "!" in markdown:
        markdown = _without_false_images(markdown, markdowns)
    slots = markdown.replace("%", "%%").replace(SLOT, "%s")
    text_slots = slots if text is markdown else text.replace("%", "%%").replace(SLOT, "%s")
    return slots % tuple(markdowns), (text_slots % tuple(texts)).strip()


def _without_false_images(line: str, markdowns: list[str]) -> str:
    """An exclamation mark just before a link would make an image of it."""
    pieces = line.split(SLOT)
    for index, markdown in enumerate(markdowns):
        if pieces[index].endswith("!") and markdown.startswith("["):
            pieces[index] = f"{pieces[index][:-1]}\\!"
    return SLOT.join(pieces)


def _with_touching_code_joined(line: str, markdowns: list[str], texts: list[str]) -> tuple[str, list[str], list[str]]:
    """Two code spans that touch would not read as two."""
    *before_each, end = line.split(SLOT)
    runs: list[tuple[str, str, list[str]]] = []
    for before, markdown, text in zip(before_each, markdowns, texts, strict=True):
        if runs and not before and markdown[0] == runs[-1][1][0] == "`":
            runs[-1][2].append(text)
        else:
            runs.append((before, markdown, [text]))
    return (
        SLOT.join([*(before for before, _, _ in runs), end]),
        [markdown if len(run) == 1 else code_span("".join(run)) for _, markdown, run in runs],
        ["".join(run) for _, _, run in runs],
    )


def _valid_emphasis(line: str) -> str:
    """Joins like spans that touch, and unmarks those that the flanking rules would not read.

    Each span that is left has its opening mark at both ends.
    """
    if line.count(EMPHASIS_CLOSE) == 1 and line[0] in EMPHASIS_OPEN and line[-1] == EMPHASIS_CLOSE:
        return line[:-1] + line[0]  # The whole of a term or a title.
    kept_until = -1

    def one(span: re.Match[str]) -> str:
        nonlocal kept_until
        mark, inner, touching = span.groups()
        start, end = span.span()
        if touching:
            inner += touching.replace(mark, "").replace(EMPHASIS_CLOSE, "")
        if start == kept_until:
            return inner
        if not inner.isalnum():
            before, after = line[start - 1] if start else " ", line[end : end + 1] or " "
            if not (_flanks(inner[0], before) and _flanks(inner[-1], after)):
                return inner
        kept_until = end
        return mark + inner + mark

    return _SPAN.sub(one, line)


def _with_delimiters(line: str) -> str:
    return line.replace(ITALIC, "*").replace(BOLD, "**").replace(STRUCK, "~~")


def _without_emphasis(line: str) -> str:
    return line.replace(ITALIC, "").replace(BOLD, "").replace(STRUCK, "")


def _flanks(inside: str, outside: str) -> bool:
    if outside in _GAP or inside.isalnum():
        return True
    # A neighbouring span may yet lose its marks, so they do not count as punctuation.
    return outside not in _EDGES and (outside in MARKS or category(outside)[0] == "P")
