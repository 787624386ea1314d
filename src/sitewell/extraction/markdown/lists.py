"""Bulleted and numbered lists. An item is a list of blocks of Markdown."""

import re

from turbohtml import Element

_START = re.compile(r"\s*(\d{1,8})\s*")
_LINE_START = re.compile(r"\n(?=[^\n])")


class _TightList(str):
    """A list that may follow a paragraph with no blank line between."""


def first_number(element: Element) -> int | None:
    """None for a bulleted list."""
    if element.tag != "ol":
        return None
    start = _START.fullmatch(element.attr("start") or "")
    return int(start[1]) if start else 1


def as_markdown(items: list[list[str]], first: int | None) -> str:
    is_tight = {type(block) for item in items for block in item[1:]} <= {_TightList}
    gap = "\n" if is_tight else "\n\n"
    written = []
    for marker, item in zip(_markers(first, len(items)), items, strict=True):
        text = gap.join(item)
        if "\n" in text:
            line_start = "\n" + " " * len(marker)
            text = _LINE_START.sub(line_start, text) if "\n\n" in text else text.replace("\n", line_start)
        written.append(marker + text)
    return _TightList(gap.join(written)) if is_tight and first in (None, 1) else gap.join(written)


def in_cell(items: list[list[str]], first: int | None) -> list[str]:
    return [marker + "<br>".join(item) for marker, item in zip(_markers(first, len(items)), items, strict=True)]


def _markers(first: int | None, count: int) -> list[str]:
    return ["- "] * count if first is None else [f"{number}. " for number in range(first, first + count)]
