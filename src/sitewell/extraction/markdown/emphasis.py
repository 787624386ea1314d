"""Italic, bold and struck text, marked only where CommonMark would read the marks."""

import re
from unicodedata import category

from sitewell.extraction.markdown.marks import BOLD, BREAK, EMPHASIS_CLOSE, EMPHASIS_OPEN, ITALIC, MARKS, STRUCK

_SPAN = re.compile(f"([{EMPHASIS_OPEN}])([^{EMPHASIS_CLOSE}]*){EMPHASIS_CLOSE}((?:\\1[^{EMPHASIS_CLOSE}]*.)*)")
_EDGES = EMPHASIS_OPEN + EMPHASIS_CLOSE
_GAP = " " + BREAK


def settled(line: str) -> str:
    """Joins like spans that touch, and unmarks those that the flanking rules would not read.

    Each span that is left has its opening mark at both ends.
    """
    kept_until = -1

    def one(span: re.Match[str]) -> str:
        nonlocal kept_until
        mark, inner, touching = span.groups()
        start, end = span.span()
        if touching:
            inner += touching.replace(mark, "").replace(EMPHASIS_CLOSE, "")
        before, after = line[start - 1] if start else " ", line[end : end + 1] or " "
        if start == kept_until or not (_flanks(inner[0], before) and _flanks(inner[-1], after)):
            return inner
        kept_until = end
        return mark + inner + mark

    return _SPAN.sub(one, line)


def delimited(line: str) -> str:
    return line.replace(ITALIC, "*").replace(BOLD, "**").replace(STRUCK, "~~")


def unmarked(line: str) -> str:
    return line.replace(ITALIC, "").replace(BOLD, "").replace(STRUCK, "")


def _flanks(inside: str, outside: str) -> bool:
    if outside in _GAP or inside.isalnum():
        return True
    # A neighbouring span may yet lose its marks, so they do not count as punctuation.
    return outside not in _EDGES and (outside in MARKS or category(outside)[0] == "P")
