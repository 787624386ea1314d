"""Lists: the number or letter that a reader sees on each item, and their Markdown."""

import re
from string import ascii_lowercase

from turbohtml import Element

_NUMBER = re.compile(r"\s*(-?\d{1,8})\s*")
_LINE_START = re.compile(r"\n(?=[^\n])")
_OPENS_A_BLOCK = re.compile(r"```|#{1,6} |[>|]|- |\d+\. |\$\$")
_STYLE = re.compile(r"(lower|upper)-?(alpha|latin|roman)")
_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)

Item = list[str]  # Blocks of Markdown.


class _TightList(str):
    """A list that may follow a paragraph with no blank line between."""


def labels_of(element: Element) -> dict[Element, str]:
    """For each item of an ordered list, as a browser counts them."""
    items = [child for child in element if type(child) is Element and child.tag == "li"]
    step = 1 if element.attr("reversed") is None else -1
    number = _number(element.attr("start"), 1 if step > 0 else len(items))
    kind = _kind(element, "1")
    labels = {}
    for item in items:
        number = _number(item.attr("value"), number)
        labels[item] = _label(number, _kind(item, kind))
        number += step
    return labels


def as_markdown(items: list[Item], labels: list[str | None]) -> str:
    """Markdown counts only upwards by ones, in digits. Any other labels are written out, after bullets."""
    first = _first_of_a_plain_count(labels)
    if first is None:
        items = [_labelled(item, label) if label else item for item, label in zip(items, labels, strict=True)]
    is_tight = {type(block) for item in items for block in item[1:]} <= {_TightList}
    gap = "\n" if is_tight else "\n\n"
    written = []
    for place, item in enumerate(items):
        marker, text = "- " if first is None else f"{first + place}. ", gap.join(item)
        if "\n" in text:
            line_start = "\n" + " " * len(marker)
            text = _LINE_START.sub(line_start, text) if "\n\n" in text else text.replace("\n", line_start)
        written.append(marker + text)
    return _TightList(gap.join(written)) if is_tight and first in (None, 1) else gap.join(written)


def in_a_cell(items: list[Item], labels: list[str | None]) -> list[str]:
    return [(f"{label}. " if label else "- ") + "<br>".join(item) for item, label in zip(items, labels, strict=True)]


def _first_of_a_plain_count(labels: list[str | None]) -> int | None:
    if not (labels[0] and labels[0].isdecimal()):
        return None
    first = int(labels[0])
    return first if labels == [str(number) for number in range(first, first + len(labels))] else None


def _labelled(item: Item, label: str) -> Item:
    mark = f"{label}\\." if label.isdecimal() else f"{label}."
    return [mark, *item] if _OPENS_A_BLOCK.match(item[0]) else [f"{mark} {item[0]}", *item[1:]]


def _number(text: str | None, default: int) -> int:
    number = _NUMBER.fullmatch(text) if text else None
    return int(number[1]) if number else default


def _kind(element: Element, default: str) -> str:
    """As the `type` attribute names it."""
    if style := _STYLE.search(f"{element.attr('style')} {element.attr('class')}"):
        kind = "i" if style[2] == "roman" else "a"
        return kind.upper() if style[1] == "upper" else kind
    declared = (element.attr("type") or "").strip()
    return declared if declared in ("1", "a", "A", "i", "I") else default


def _label(number: int, kind: str) -> str:
    if kind == "1" or not 0 < number < 4_000:
        return str(number)
    label = ""
    if kind in "iI":
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            label += letters * count
    while number:
        number, place = divmod(number - 1, len(ascii_lowercase))
        label = ascii_lowercase[place] + label
    return label.upper() if kind.isupper() else label
