"""The fragments that lead to headings and entries on the live page."""

from itertools import islice
from urllib.parse import unquote

from turbohtml import Element, Text

_SECTION_LEVELS = 5
_MOST_MARKERS = 20
_NAMING_TAGS = ("dfn", "code", "strong", "b")


def of_heading(heading: Element) -> str | None:
    """The fragment that leads to a heading on the live page."""
    # A page's own permalink is surest: the heading's id may be generated anew at each build.
    for link in heading.select('a[href^="#"]'):
        fragment = unquote((link.attr("href") or "")[1:])
        is_permalink = link.attr("class") or not any(map(str.isalnum, link.text)) or "?id=" in fragment
        if fragment and is_permalink and not _is_back_link(link):
            return fragment
    return heading.attr("id") or _section_anchor(heading) or _anchor_name(heading.select_one("[id], a[name]"))


def _is_back_link(link: Element) -> bool:
    return "ref" in (link.attr("class") or "")


def _anchor_name(element: Element | None) -> str | None:
    if element is None:
        return None
    return element.attr("id") or (element.attr("name") if element.tag == "a" else None)


def _section_anchor(heading: Element) -> str | None:
    """The id of the section that the heading opens, or of an empty marker just before it."""
    element, marker = heading, None
    for _ in range(_SECTION_LEVELS):
        for sibling in islice(element.previous_siblings, _MOST_MARKERS):
            if isinstance(sibling, Text | Element) and sibling.text.strip():
                return marker
            if isinstance(sibling, Element) and element is heading:
                marker = marker or _anchor_name(sibling)
        if not isinstance(element.parent, Element) or element.parent.tag in ("body", "main"):
            break
        element = element.parent
        if name := element.attr("id"):
            return name
    return marker


def of_term(term: Element) -> str | None:
    """Its own id, one within it, or that of the entry which it opens."""
    if name := term.attr("id") or _anchor_name(term.select_one("[id], a[name]")):
        return name
    before = next((node for node in islice(term.previous_siblings, 2) if type(node) is Element), None)
    if before is not None:
        return None if before.text.strip() else _anchor_name(before)
    entry = term.parent
    if not isinstance(entry, Element) or entry.tag in ("body", "main") or entry.select_one(":scope > dt ~ dt"):
        return None
    return entry.attr("id") if entry.text.lstrip().startswith(term.text.strip()) else None


def is_an_entry(paragraph: Element) -> bool:
    """Whether it opens with the name that it defines, and one of the two has an id."""
    first = paragraph[0] if len(paragraph) else None
    if type(first) is not Element:
        return False
    if first.tag == "a" and not len(first):  # An empty marker.
        after = first.next_sibling
        return type(after) is Element and after.tag in _NAMING_TAGS and bool(_anchor_name(first))
    return first.tag in _NAMING_TAGS and bool(paragraph.attr("id") or first.attr("id"))
