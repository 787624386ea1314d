"""Positioned pieces of text, gathered into lines."""

import re
from collections.abc import Iterable
from html import escape
from itertools import groupby
from typing import NamedTuple

# Gaps, in font sizes.
_WORD_GAP = 0.15
_CELL_GAP = 1.1
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})

# Symbol fonts put their bullets in the private use area, and the Windows encoding has a second one at 127.
LIST_MARKER = re.compile(r"(?:[•◦▪▫■●○‣∙·\x7f\ue000-\uf8ff]\s*|(?:[-–*]|(?P<number>\d{1,3})[.)])\s+)(?=\S)")


class Span(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float  # Grows towards the top of the page.
    size: float
    style: str  # An HTML tag, or nothing.


class Line:
    def __init__(self, spans: list[Span]) -> None:
        self.spans = sorted(spans, key=lambda span: span.left)
        self.left, self.right = self.spans[0].left, max(span.right for span in spans)
        longest = max(spans, key=lambda span: len(span.text.strip()))
        self.baseline, self.size = longest.baseline, longest.size
        self.styles = {span.style for span in spans if span.text.strip()}
        self.runs = self._runs()
        self.text = "".join([text for _, text in self.runs]).strip()

    def cells(self) -> list["Line"]:
        """The line, parted at each gap too wide for a space."""
        groups = [[self.spans[0]]]
        for span in self.spans[1:]:
            if span.left - groups[-1][-1].right > _CELL_GAP * self.size:
                groups.append([])
            groups[-1].append(span)
        return [self] if len(groups) == 1 else [Line(group) for group in groups]

    def as_code(self, margin: float) -> str:
        """The text with its indentation and alignment, which are often drawn as gaps."""
        longest = max(self.spans, key=lambda span: len(span.text))
        width = max((longest.right - longest.left) / len(longest.text), 1)
        code, reached = "", margin
        for span in self.spans:
            code += " " * min(round((span.left - reached) / width), 200) + span.text
            reached = span.right
        return code.rstrip()

    def _runs(self) -> list[tuple[str, str]]:
        letters = "".join([span.text for span in self.spans])
        is_reversed = len(_RIGHT_TO_LEFT.findall(letters)) * 2 > len(letters)
        runs: list[tuple[str, str]] = []
        last = None
        for span in reversed(self.spans) if is_reversed else self.spans:
            gap = max(span.left - last.right, last.left - span.right) if last else 0
            if gap > _WORD_GAP * self.size:
                runs.append((span.style if last and last.style == span.style else "", " "))
            is_raised = span.size < 0.75 * self.size and span.baseline >= self.baseline and span.text.isalnum()
            runs.append(("sup" if is_raised else span.style, span.text.translate(_LIGATURES)))
            last = span
        return runs


def lines_of(spans: Iterable[Span]) -> list[Line]:
    groups: list[list[Span]] = []
    for span in spans:
        last = groups[-1][-1] if groups else None
        if last is None or abs(span.baseline - last.baseline) > 0.55 * max(span.size, last.size):
            groups.append([])
        groups[-1].append(span)
    return [line for line in map(Line, groups) if line.text]


def inline_html(runs: list[tuple[str, str]]) -> str:
    pieces = []
    for style, alike in groupby(runs, key=lambda run: run[0]):
        text = escape("".join([text for _, text in alike]), quote=False)
        pieces.append(f"<{style}>{text}</{style}>" if style else text)
    return "".join(pieces)
