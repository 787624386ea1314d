"""The fragment that leads to a heading on the live page."""

from itertools import islice
from urllib.parse import unquote

from turbohtml import Element, Text

_SECTION_LEVELS = 5
_MOST_MARKERS = 20


def anchor_of(heading: Element) -> str | None:
    # A page's own permalink is surest: the heading's id may be generated anew at each build.
    for link in heading.select('a[href^="#"]'):
        fragment = unquote((link.attr("href") or "")[1:])
        if fragment and (link.attr("class") or not any(map(str.isalnum, link.text))) and not _is_back_link(link):
            return fragment
    return heading.attr("id") or _of_section(heading) or _name(heading.select_one("[id], a[name]"))


def _is_back_link(link: Element) -> bool:
    return "ref" in (link.attr("class") or "")


def _name(element: Element | None) -> str | None:
    if element is None:
        return None
    return element.attr("id") or (element.attr("name") if element.tag == "a" else None)


def _of_section(heading: Element) -> str | None:
    """The id of the section that the heading opens, or of an empty marker just before it."""
    element, marker = heading, None
    for _ in range(_SECTION_LEVELS):
        for sibling in islice(element.previous_siblings, _MOST_MARKERS):
            if isinstance(sibling, Text | Element) and sibling.text.strip():
                return marker
            if isinstance(sibling, Element) and element is heading:
                marker = marker or _name(sibling)
        if not isinstance(element.parent, Element) or element.parent.tag in ("body", "main"):
            break
        element = element.parent
        if name := element.attr("id"):
            return name
    return marker
