"""Gathers the text and inline markup of one paragraph, then writes it as Markdown and as plain text."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sitewell.extraction.markdown import emphasis
from sitewell.extraction.markdown.escaping import escape, escape_label, escape_paragraph
from sitewell.extraction.markdown.marks import ATOM, BREAK, CODE, EMPHASIS_CLOSE, LINK

_GAP = " " + BREAK
_BREAKS = re.compile(f" ?{BREAK}[ {BREAK}]*")
_PIECES = re.compile(f"{CODE}+|[{ATOM}{LINK}]")
_BACKTICKS = re.compile("`+")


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
    """Links and emphasis may span blocks in HTML, so those still open carry over to the next paragraph."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.in_link = False
        self.in_emphasis = False
        # What each ATOM, CODE and LINK in `parts` stands for.
        self._markdowns: list[str] = []
        self._texts: list[str] = []
        self._open: list[tuple[str, str, int, int]] = []  # Mark, link target, places in `parts` and in `_texts`.

    def add_atom(self, markdown: str, text: str, mark: str = ATOM) -> None:
        self.parts.append(mark)
        self._markdowns.append(markdown)
        self._texts.append(text)

    def add_code(self, source: str) -> None:
        code = " ".join(source.replace("\u200b", "").split())
        if source[:1].isspace():
            self.parts.append(" ")
        if code:
            self.add_atom(_code_span(code), code, CODE)
            if source[-1].isspace():
                self.parts.append(" ")

    def add_link(self, text: str, target: str) -> None:
        """A shortcut for the many links that hold nothing but words."""
        if text.isascii() and text and text == " ".join(text.split()):
            self.add_atom(f"[{escape_label(text)}]({target})", text, LINK)
        else:
            self.open(LINK, target)
            self.parts.append(text)
            self.close()

    def ends_in_break(self) -> bool:
        return next((part for part in reversed(self.parts) if not part.isspace()), "") == BREAK

    def ends_in_digit(self) -> bool:
        return bool(self.parts) and self.parts[-1][-1:].isdigit()

    def open(self, mark: str, target: str = "") -> None:
        self._open.append((mark, target, len(self.parts), len(self._texts)))
        if mark == LINK:
            self.in_link = True
        else:
            self.in_emphasis = True

    def close(self) -> None:
        mark, target, start, first = self._open.pop()
        parts = self.parts
        inner = "".join(parts[start:])
        if mark == LINK:
            self.in_link = False
            if inner == CODE:  # Most links in a manual.
                parts[start:] = LINK
                self._markdowns[-1] = f"[{self._markdowns[-1]}]({target})"
                return
        else:
            self.in_emphasis = False
        # Spaces and breaks go outside the markup, where Markdown wants them.
        spaced = _spaced(f".{inner}.")[1:-1]
        core = spaced.strip(_GAP)
        if not core:
            return
        before, _, after = ("", "", "") if len(core) == len(spaced) else spaced.partition(core)
        if mark == LINK:
            label, text = _write(core, self._markdowns[first:], self._texts[first:], _LABEL)
            self._markdowns[first:], self._texts[first:] = [f"[{label}]({target})"], [text]
            parts[start:] = (before, LINK, after) if before or after else LINK
        else:
            parts[start:] = [f"{before}{mark}{core}{EMPHASIS_CLOSE}{after}"]

    def finish(self, place: Place) -> tuple[str, str]:
        """The Markdown and the plain text gathered since the last call."""
        if len(self.parts) == len(self._texts) == 1 and not self._open and len(self.parts[0]) == 1:
            self.parts.clear()  # A lone link or piece of code, as in most cells and lists of contents.
            return self._markdowns.pop(), self._texts.pop()
        still_open = self._open.copy()
        for _ in still_open:
            self.close()
        line = _spaced("".join(self.parts))
        written = _write(line, self._markdowns, self._texts, place) if line else ("", "")
        self.parts.clear()
        self._markdowns.clear()
        self._texts.clear()
        for mark, target, _, _ in still_open:
            self.open(mark, target)
        return written


def _spaced(raw: str) -> str:
    """With the whitespace that a browser would show."""
    if "\xad" in raw or "\u200b" in raw or "\ufeff" in raw:
        raw = raw.replace("\xad", "").replace("\u200b", "").replace("\ufeff", "")
    return " ".join(raw.split())


def _code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = "`" * (max(map(len, _BACKTICKS.findall(code))) + 1)
    return f"{ticks} {code} {ticks}"


def _write(line: str, markdowns: list[str], texts: list[str], place: Place) -> tuple[str, str]:
    if line.isascii():  # So it holds no marks.
        return place.escape(line), line
    has_breaks = BREAK in line
    if has_breaks:
        line = _BREAKS.sub(BREAK, line).strip(BREAK)
    has_emphasis = EMPHASIS_CLOSE in line
    if has_emphasis:
        line = emphasis.settled(line)
    if CODE + CODE in line:
        line, markdowns, texts = _with_touching_code_joined(line, markdowns, texts)
    markdown, text = place.escape(line), line
    if has_emphasis:
        markdown, text = emphasis.delimited(markdown), emphasis.unmarked(text)
    if has_breaks:
        markdown, text = markdown.replace(BREAK, place.line_break), text.replace(BREAK, place.text_break)
    if not texts:
        return markdown, text
    slots = _with_slots(markdown)
    return slots % tuple(markdowns), ((slots if text is markdown else _with_slots(text)) % tuple(texts)).strip()


def _with_slots(line: str) -> str:
    return line.replace("%", "%%").replace(CODE, "%s").replace(LINK, "%s").replace(ATOM, "%s")


def _with_touching_code_joined(line: str, markdowns: list[str], texts: list[str]) -> tuple[str, list[str], list[str]]:
    """Two code spans that touch would not read as two."""
    pending = zip(markdowns, texts, strict=True)
    joined: list[tuple[str, str]] = []

    def one(marks: re.Match[str]) -> str:
        pieces = [next(pending) for _ in marks[0]]
        code = "".join([text for _, text in pieces])
        joined.append(pieces[0] if len(pieces) == 1 else (_code_span(code), code))
        return marks[0][0]

    line = _PIECES.sub(one, line)
    return line, [markdown for markdown, _ in joined], [text for _, text in joined]
