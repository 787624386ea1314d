"""Gathers the text and inline markup of one paragraph, then writes it as Markdown and as plain text."""

import re
from enum import Enum, auto
from unicodedata import category

from sitewell.extraction.markdown.escaping import escape, escape_line_starts
from sitewell.extraction.markdown.marks import (
    ATOM,
    BOLD,
    BREAK,
    CODE,
    EMPHASIS_CLOSE,
    EMPHASIS_OPEN,
    ITALIC,
    LINK_CLOSE,
    LINK_OPEN,
    MARKS,
    STRUCK,
)

_OPENS = LINK_OPEN + EMPHASIS_OPEN
_CLOSES = LINK_CLOSE + EMPHASIS_CLOSE
_DELIMITERS = {ITALIC: "*", BOLD: "**", STRUCK: "~~"}
_ANY_MARK = re.compile(f"[{MARKS}]")
_VISIBLE = re.compile(rf"[^\s{BREAK}{_OPENS}{_CLOSES}\xad\u200b\ufeff]")
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")
_INNER_SPACE = re.compile(f"[{_OPENS}][{_OPENS} {BREAK}]*[ {BREAK}]|[ {BREAK}][{_CLOSES} {BREAK}]*[{_CLOSES}]")
_BREAKS = re.compile(f" ?{BREAK}[ {BREAK}]*")
_EMPHASIS = re.compile(f"([{EMPHASIS_OPEN}])([^{EMPHASIS_CLOSE}]*){EMPHASIS_CLOSE}((?:\\1[^{EMPHASIS_CLOSE}]*.)*)")
_STRUCTURE = re.compile(f"[{_OPENS}{_CLOSES}]")
_PAYLOAD = re.compile(f"{CODE}+|[{ATOM}{LINK_CLOSE}]")
_BACKTICKS = re.compile("`+")


class Place(Enum):
    PARAGRAPH = auto()
    HEADING = auto()
    CELL = auto()


_BREAK_AS = {Place.PARAGRAPH: "  \n", Place.HEADING: " ", Place.CELL: "<br>"}


class Line:
    """Links and emphasis may span blocks in HTML, so those still open carry over to the next paragraph."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._payloads: list[tuple[str, str]] = []  # Markdown and text for each ATOM, CODE and LINK_CLOSE.
        self._open: list[tuple[str, str, int]] = []  # Mark, link target, place in `parts`.
        self.in_link = False
        self.in_emphasis = False

    def add_atom(self, markdown: str, text: str) -> None:
        self.parts.append(ATOM)
        self._payloads.append((markdown, text))

    def add_code(self, source: str) -> None:
        code = " ".join(source.replace("\u200b", "").split())
        if source[:1].isspace():
            self.parts.append(" ")
        if code:
            self.parts.append(CODE)
            self._payloads.append((code, code))
            if source[-1].isspace():
                self.parts.append(" ")

    def ends_in_break(self) -> bool:
        return next((part for part in reversed(self.parts) if not part.isspace()), "") == BREAK

    def open(self, mark: str, target: str = "") -> None:
        self._open.append((mark, target, len(self.parts)))
        self.parts.append(mark)
        if mark == LINK_OPEN:
            self.in_link = True
        else:
            self.in_emphasis = True

    def close(self) -> None:
        mark, target, start = self._open.pop()
        if mark == LINK_OPEN:
            self.in_link = False
        else:
            self.in_emphasis = False
        if not _VISIBLE.search("".join(self.parts[start:])):
            self.parts[start] = ""
        elif mark == LINK_OPEN:
            self.parts.append(LINK_CLOSE)
            self._payloads.append((f"]({target})", ""))
        else:
            self.parts.append(EMPHASIS_CLOSE)

    def finish(self, place: Place) -> tuple[str, str]:
        """The Markdown and the plain text gathered since the last call."""
        still_open = self._open.copy()
        for _ in still_open:
            self.close()
        raw, payloads = "".join(self.parts), self._payloads
        self.parts.clear()
        self._payloads = []
        for mark, target, _ in still_open:
            self.open(mark, target)
        return _write(raw, payloads, place) if raw and not raw.isspace() else ("", "")


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = "`" * (max(map(len, _BACKTICKS.findall(code))) + 1)
    return f"{ticks} {code} {ticks}"


def _write(raw: str, payloads: list[tuple[str, str]], place: Place) -> tuple[str, str]:
    plain = raw.isascii()
    line = " ".join((raw if plain else _INVISIBLE.sub("", raw)).split())
    if plain or not _ANY_MARK.search(line):
        markdown = escape(line)
        return escape_line_starts(markdown) if place is Place.PARAGRAPH else markdown, line

    line, moved = _INNER_SPACE.subn(_space_outside, line)
    if moved:
        line = " ".join(line.split())
    if BREAK in line:
        line = _BREAKS.sub(BREAK, line).strip(BREAK)
    text = _plain_text(line, payloads).replace(BREAK, "\n" if place is Place.PARAGRAPH else " ")

    if EMPHASIS_CLOSE in line:
        line = _without_unreadable_emphasis(line)
    line = escape(line)
    if place is Place.PARAGRAPH:
        line = escape_line_starts(line)
    if EMPHASIS_CLOSE in line:
        line = _EMPHASIS.sub(lambda span: f"{_DELIMITERS[span[1]]}{span[2]}{_DELIMITERS[span[1]]}", line)
    line = line.replace(LINK_OPEN, "[").replace(BREAK, _BREAK_AS[place])
    if payloads:
        pending = iter(payloads)

        def filled(marks: re.Match[str]) -> str:
            if marks[0][0] == CODE:  # Two code spans that touch would not read as two.
                return code_span("".join([next(pending)[0] for _ in marks[0]]))
            return next(pending)[0]

        line = _PAYLOAD.sub(filled, line)
    return line, text


def _plain_text(line: str, payloads: list[tuple[str, str]]) -> str:
    if payloads:
        pieces = line.replace(CODE, ATOM).replace(LINK_CLOSE, ATOM).split(ATOM)
        line = pieces[0] + "".join([text + after for (_, text), after in zip(payloads, pieces[1:], strict=True)])
    return _STRUCTURE.sub("", line).strip()


def _space_outside(run: re.Match[str]) -> str:
    marks = run[0].replace(" ", "").replace(BREAK, "")
    space = BREAK if BREAK in run[0] else " "
    return space + marks if marks[0] in _OPENS else marks + space


def _without_unreadable_emphasis(line: str) -> str:
    """Joins like spans that touch, and unmarks those that CommonMark's flanking rules would not read."""
    kept_until = -1

    def settled(span: re.Match[str]) -> str:
        nonlocal kept_until
        inner = span[2] + span[3].replace(span[1], "").replace(EMPHASIS_CLOSE, "")
        before, after = line[max(span.start() - 1, 0) : span.start()], line[span.end() : span.end() + 1]
        if span.start() == kept_until or not (_flanks(inner[0], before) and _flanks(inner[-1], after)):
            return inner
        kept_until = span.end()
        return span[1] + inner + EMPHASIS_CLOSE

    return _EMPHASIS.sub(settled, line)


def _flanks(inside: str, outside: str) -> bool:
    if inside.isalnum() or outside in ("", " "):
        return True
    # A neighbouring span may yet lose its marks, so they do not count as punctuation.
    return outside not in EMPHASIS_OPEN + EMPHASIS_CLOSE and (outside in MARKS or category(outside)[0] == "P")
