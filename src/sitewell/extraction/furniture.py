"""Removes what surrounds content: menus, banners, and whatever a reader is never shown."""

import re
from functools import lru_cache

from turbohtml import Element

_HIDDEN = '[hidden], [aria-hidden="true"], [style*="display:none" i], [style*="display: none" i]'
_FOLDED = re.compile(r"accordion|collaps|answer|faq|tab-?pane|tabbed|tab-?content|spoiler|expand|toggle-content", re.I)
_NAVIGATION_ROLES = frozenset({"navigation", "search", "menu", "menubar", "dialog", "alertdialog", "contentinfo"})
_FURNITURE_NAME = re.compile(
    r"(?:^|[ _-])(?:breadcrumbs?|pagination|pager|prev-?next|cookies?-?(?:banner|notice|consent|bar)"
    r"|skip-?(?:link|to)|social-?share|share-?buttons|edit-?(?:this-?)?page|on-this-page|back-to-top)(?:$|[ _-])",
    re.I,
)
_CONTAINERS = ("div", "nav", "ul", "ol", "aside", "footer", "form")


def remove_hidden(root: Element) -> None:
    """Tabs and folded answers are hidden too, but only until a click."""
    hidden = root.select(_HIDDEN)
    if not hidden:
        return
    unfolded = {
        name for button in root.select("[aria-controls]") for name in (button.attr("aria-controls") or "").split()
    }
    total = len(root.text)
    for element in hidden:
        if element == root or element.attr("id") in unfolded or _is_folded(element):
            continue
        if len(element.text) * 2 <= total:  # Some pages hide everything until their script has run.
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
        if (named or _is_furniture_name(element.attr("class"))) and element != root and not _holds_content(element):
            element.extract()


@lru_cache(maxsize=4096)
def _is_furniture_name(classes: str | None) -> bool:
    return bool(classes and _FURNITURE_NAME.search(classes))


def _holds_content(element: Element) -> bool:
    return element.select_one("h1, pre, main, article") is not None
