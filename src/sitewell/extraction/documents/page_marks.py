"""Carries a PDF's page breaks through the Markdown writer, as marks in the text that are then taken out."""

import re
from dataclasses import replace

from sitewell.page import Content

# Unicode keeps these two for a program's own use.
_MARK = re.compile("\n\n\ufdd0(\\d+)\ufdd1(?=\n\n|\\Z)|\ufdd0(\\d+)\ufdd1")


def page_mark(number: int) -> str:
    """Follows the last word before that page. At the start of a line it would hide what needs an escape."""
    return f"\ufdd0{number}\ufdd1"


def with_page_starts(content: Content) -> Content:
    starts, removed = [0], 0
    for mark in _MARK.finditer(content.markdown):
        starts += [mark.start() - removed] * (int(mark[1] or mark[2]) - len(starts))
        removed += len(mark[0])
    markdown = _MARK.sub("", content.markdown)
    blank = len(markdown) - len(markdown.lstrip("\n"))  # Where the first pages are empty.
    return replace(
        content,
        title=_MARK.sub("", content.title),
        markdown=markdown[blank:],
        text=_MARK.sub("", content.text).lstrip("\n"),
        outline=tuple(heading._replace(text=_MARK.sub("", heading.text)) for heading in content.outline),
        page_starts=tuple(max(start - blank, 0) for start in starts),
    )
