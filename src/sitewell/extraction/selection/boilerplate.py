"""Removes what surrounds content: menus, banners, and whatever a reader is never shown."""

import re
from functools import lru_cache
from itertools import islice

from turbohtml import Element, Text

_HIDDEN = '[hidden], [aria-hidden="true"], [style*="display:none" i], [style*="display: none" i]'
_FOLDED = re.compile(r"accordion|collaps|answer|faq|tab-?pane|tabbed|tab-?content|spoiler|expand|toggle-content", re.I)
_NAVIGATION_ROLES = frozenset({"navigation", "search", "menu", "menubar", "dialog", "alertdialog", "contentinfo"})
_BOILERPLATE_NAME = re.compile(
    r"[ _-](?:breadcrumbs?|pagination|pager|prev-?next|cookies?-?(?:banner|notice|consent|bar)"
    r"|skip-?(?:link|to)|social-?share|share-?buttons|edit-?(?:this-?)?page|on-this-page|back-to-top)(?:$|[ _-])"
)
_CONTAINERS = ("div", "nav", "ul", "ol", "aside", "footer", "form")
_PAGER_LABEL = re.compile(
    r"[«‹←< ]*(?:Prev|Previous|Next|PREV|PREVIOUS|NEXT)(?: (?i:page|post|article|chapter|section|topic|lesson))?"
    r"(?:[»›→> ]*$| ?:(?!:))|[«←](?!.*»)"
)
_PARTS_OF_CONTENT = ":is(li, td, dt, dd, h1, h2, h3, h4), :is(li, dt, dd, h1, h2, h3, h4) *"
_LONGEST_PAGER = 250
_MOST_PAGER_LINKS = 5
_MOST_PAGERS = 20
_DEEPEST_PAGER = 6
_SHORTEST_HIDDEN_PAGE = 200


def remove_hidden(root: Element) -> None:
    """Tabs and folded answers are hidden too, but only until a click."""
    hidden = root.select(_HIDDEN)
    if not hidden:
        return
    unfolded = {
        name for button in root.select("[aria-controls]") for name in (button.attr("aria-controls") or "").split()
    }
    most = max(len(root.text) // 2, _SHORTEST_HIDDEN_PAGE)
    for element in hidden:
        if element == root or element.attr("id") in unfolded or _is_folded(element):
            continue
        # Some pages hide everything until their script has run.
        if len(element.text) <= most and element.select_one("main") is None:
            element.extract()


def _is_folded(element: Element) -> bool:
    if element.attr("role") in ("tabpanel", "region") or element.attr("hidden") == "until-found":
        return True
    if element.tag in ("span", "a", "i", "svg", "button"):
        return element.select_one("math") is not None
    return bool(_FOLDED.search(element.attr("class") or "")) or element.select_one("pre, math") is not None


def remove_navigation(root: Element) -> None:
    for element in list(root.iter_elements(_CONTAINERS)):
        named = element.tag == "nav" or element.attr("role") in _NAVIGATION_ROLES
        if (named or _is_boilerplate_name(element.attr("class"))) and element != root and not _holds_content(element):
            element.extract()


def remove_pagers(root: Element) -> None:
    """Prev/Next bars, known by their links alone."""
    for link in list(islice(filter(_turns_the_page, root.iter_elements("a")), _MOST_PAGERS)):
        bar = link
        table = link.closest("table")
        if table is not None and _is_pager_table(table):
            table.clear()
        for holder in islice(link.ancestors, _DEEPEST_PAGER):
            if not isinstance(holder, Element) or holder == root or not _is_only_a_few_links(holder):
                break
            bar = holder
        if bar == link and not _stands_alone(link):
            continue
        if not bar.matches(_PARTS_OF_CONTENT) and bar.closest("pre, code") is None:  # `Next` also names methods.
            bar.clear()


def _turns_the_page(link: Element) -> bool:
    return link.attr("rel") in ("prev", "next") or bool(_PAGER_LABEL.match(next(link.stripped_strings, "")))


def _is_pager_table(table: Element) -> bool:
    """Its other cells name the pages that the links lead to."""
    links = list(islice(table.iter_elements("a"), _MOST_PAGER_LINKS + 1))
    if len(links) > _MOST_PAGER_LINKS or sum(map(_turns_the_page, links)) < 2:
        return False
    return _letters(table.text) <= _LONGEST_PAGER and table.select_one("h1, pre, code, p") is None


def _is_only_a_few_links(element: Element) -> bool:
    links = list(islice(element.iter_elements("a"), _MOST_PAGER_LINKS + 1))
    if len(links) > _MOST_PAGER_LINKS or element.select_one("h1, pre") is not None:
        return False
    length = _letters(element.text)
    return length <= _LONGEST_PAGER and length == sum(_letters(link.text) for link in links)


def _stands_alone(link: Element) -> bool:
    return not any(type(node) is Text and _letters(node.data) for node in (link.previous_sibling, link.next_sibling))


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text[: 20 * _LONGEST_PAGER]))


@lru_cache(maxsize=4096)
def _is_boilerplate_name(classes: str | None) -> bool:
    return bool(classes and _BOILERPLATE_NAME.search(f" {classes.lower()}"))


def _holds_content(element: Element) -> bool:
    return element.select_one("h1, pre, main, article") is not None
