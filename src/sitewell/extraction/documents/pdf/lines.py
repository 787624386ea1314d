"""Positioned words, gathered into lines.

Positions are in points, on the page as it is read: x grows along a line, and y towards the first line. A turned page
is turned back and a right-to-left page is mirrored before any of this.
"""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from html import escape
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from sitewell.extraction.documents.pdf.bidi import RIGHT_TO_LEFT, in_logical_order

# Gaps, in font sizes.
_WORD_GAP = 0.17
_UNTYPED_GAP = 0.45
_CELL_GAP = 0.95
_WIDEST_SPACE = 5.0

UNSPACED_SCRIPT = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
BULLETS = "•◦▪▫■●○‣∙·◆◇►➢➤❖"
LIST_MARKER = re.compile(rf"(?:[{BULLETS}]\s*|(?:[-–*]|(?P<number>\d{{1,3}})[.)])\s+)(?=\S)")
CLAUSE_LABEL = re.compile(
    r"\(?(?:[a-zA-Z]|[ivx]{1,5}|[IVX]{1,5})\)|[a-z]\.|\(\d{1,3}\)|\[\d{1,3}\]|\d{1,2}(?:\.\d{1,2})+\.?"
)
DOT_LEADER = re.compile(r"(?:[.·] *){5,}")


class Space(IntEnum):
    """What comes before a word."""

    NONE = 0
    GAP = 1  # Only room, in a file that draws its spaces so.
    TYPED = 2
    KERNED = 3  # Only room, within one drawing operation.
    JUMP = 4  # Only room, in a file that types its spaces. So it is a tab or another cell.


class Word(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    style: str  # An HTML tag, or nothing.
    space: Space = Space.GAP


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Line:
    """Words on one baseline. `order` is its place in the file, which is nearly always the order of reading."""

    __slots__ = ("baseline", "is_mirrored", "left", "order", "right", "runs", "size", "styles", "text", "words")

    def __init__(self, words: list[Word], order: int, *, is_mirrored: bool) -> None:
        self.words = words = sorted(words, key=attrgetter("left"))
        self.order, self.is_mirrored = order, is_mirrored
        _, lefts, rights, _, sizes, styles, _ = zip(*words, strict=True)
        self.left: float = lefts[0]
        self.right: float = max(rights)
        is_even = max(sizes) - min(sizes) < 0.1
        main = words[0] if is_even else max(words, key=lambda word: word.size * len(word.text))
        self.baseline, self.size = main.baseline, main.size
        self.styles = set(styles)
        self.runs = self._runs()
        self.text = "".join([text for _, text in self.runs])

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def first_word_width(self) -> float:
        if UNSPACED_SCRIPT.match(self.text):
            return self.size
        return self.width * len(self.text.partition(" ")[0]) / len(self.text)

    def with_words(self, words: list[Word]) -> "Line":
        return Line(words, self.order, is_mirrored=self.is_mirrored)

    def as_code(self, margin: float) -> str:
        """The text with its indentation and alignment, which are often drawn as gaps."""
        longest = max(self.words, key=lambda word: len(word.text))
        width = max((longest.right - longest.left) / len(longest.text), 1)
        code, last = "", None
        for word in self.words:
            spaces = round((word.left - (last.right if last else margin)) / width)
            code += " " * max(min(spaces, 200), last is not None and _is_spaced(last, word)) + word.text
            last = word
        return code

    def _runs(self) -> list[tuple[str, str]]:
        """Each stretch of text with its style."""
        runs: list[tuple[str, str]] = []
        last, small = None, 0.85 * self.size
        for word in self.words:
            style = word.style
            if last is not None and (word.space is Space.TYPED or _is_spaced(last, word)):
                runs.append((style if last.style == style else "", " "))
            if word.size < small and len(word.text) < 12:
                rise = (word.baseline - self.baseline) / self.size
                style = "sup" if rise > 0.15 else "sub" if rise < -0.08 else style
            if len(runs) == 1 and runs[0][1].isdigit() and word.size > 1.15 * self.words[0].size:
                runs = [("sup", runs[0][1]), ("", " ")]  # A footnote's number.
            runs.append((style, word.text))
            last = word
        if self.is_mirrored or RIGHT_TO_LEFT.search("".join([text for _, text in runs])):
            runs = in_logical_order(runs, is_mirrored=self.is_mirrored)
        return [(style, "".join([text for _, text in alike])) for style, alike in groupby(runs, key=lambda run: run[0])]


def _is_spaced(last: Word, word: Word) -> bool:
    gap = (word.left - last.right) / max(word.size, last.size)
    if word.space != Space.TYPED and gap < 0.9 and word.text[0] >= "\u2e80" <= last.text[-1]:
        return not (UNSPACED_SCRIPT.match(word.text) and UNSPACED_SCRIPT.match(last.text[-1])) and gap > _WORD_GAP
    return gap > _WORD_GAP or word.space == Space.TYPED or (word.space != Space.NONE and abs(gap) > 0.02)


def pieces_of(words: list[Word]) -> Iterator[list[Word]]:
    """The runs of words that are drawn one after another, with no more than a space between them."""
    piece: list[Word] = []
    for index, word in enumerate(words):
        if piece:
            last = piece[-1]
            size, gap = max(word.size, last.size), word.left - last.right
            most = _UNTYPED_GAP if word.space == Space.JUMP else _CELL_GAP
            if gap >= most * size and _is_justified(words, index):
                most = _WIDEST_SPACE
            if abs(word.baseline - last.baseline) > 0.55 * size or not -size < gap < most * size:
                yield piece
                piece = []
        piece.append(word)
    if piece:
        yield piece


def _is_justified(words: list[Word], index: int) -> bool:
    """Whether the gap before that word is a stretched space. Prose stretches all of a line's spaces alike."""
    word = words[index]
    gap = word.left - words[index - 1].right
    for other in (index - 1, index + 1):
        if 0 < other < len(words) and {word.space, words[other].space} <= {Space.TYPED, Space.KERNED}:
            three = words[min(index, other) - 1 : max(index, other) + 1]
            is_alike = abs(words[other].left - words[other - 1].right - gap) < 0.1 * word.size
            if (
                is_alike
                and any(each.text[-1].islower() and len(each.text) > 1 for each in three)
                and len({each.text for each in three}) == 3
            ):
                return True
    return False


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """The lines that share a baseline, from the top down and each from the left."""
    rows: list[list[Line]] = []
    first = None
    for line in sorted(lines, key=lambda line: -line.baseline):
        if first is None or not _is_level(first, line):
            rows.append([])
            first = line
        elif line.size > first.size:
            first = line
        rows[-1].append(line)
    return [sorted(row, key=attrgetter("left")) for row in rows]


def _is_level(upper: Line, lower: Line) -> bool:
    is_raised = upper.size < 0.85 * lower.size and len(upper.text) < 5
    return upper.baseline - lower.baseline < (0.6 * lower.size if is_raised else 0.4 * min(upper.size, lower.size))


def joined(row: list[Line]) -> Line:
    if len(row) == 1:
        return row[0]
    words = list(chain.from_iterable(line.words for line in row))
    return Line(words, min(line.order for line in row), is_mirrored=row[0].is_mirrored)


def whole_lines(pieces: Iterable[Line]) -> list[Line]:
    return [joined(row) for row in rows_of(pieces)]


def inline_html(runs: list[tuple[str, str]]) -> str:
    pieces = []
    for style, alike in groupby(runs, key=lambda run: run[0]):
        text = escape("".join([text for _, text in alike]), quote=False)
        pieces.append(f"<{style}>{text}</{style}>" if style else text)
    return "".join(pieces)
