"""What a style sheet would show and the text alone does not: gaps between words, and ticks drawn as icons."""

import re

from turbohtml import Element

_ICON_NAMES = ("class", "data-icon", "data-testid", "href", "xlink:href")
_SIGNS = (
    (re.compile(r"(?:^|[ _#-])(?:check|checkmark|tick|yes)(?:$|[ _-])", re.I), "✓"),
    (re.compile(r"(?:^|[ _#-])(?:times|xmark|cross|close|x(?= |$))(?:$|[ _-])", re.I), "✗"),
)


def starts_a_word(span: Element) -> bool:
    """Whether a span that touches the one before it is a word apart, as a type or a badge after a name is.

    Spans that split a word have one letter each, or the same classes.
    """
    before = span.previous_sibling
    if not isinstance(before, Element) or before.tag != "span" or before.attr("class") == span.attr("class"):
        return False
    text = span.text
    return len(text) > 1 and text[0].isalnum() and len(before.text) > 1


def meaning_of_icon(cell: Element) -> str:
    """Tables that compare plans or features say yes and no with icons alone."""
    if (title := cell.select_one("svg > title")) is not None and title.text.strip():
        return title.text
    for icon in cell.select("svg, use, i, span")[:4]:
        if label := icon.attr("aria-label") or (icon.has_class("sr-only") and icon.text):
            return label
        names = " ".join(filter(None, map(icon.attr, _ICON_NAMES)))
        if sign := next((sign for name, sign in _SIGNS if name.search(names)), ""):
            return sign
    return ""
