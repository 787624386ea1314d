"""Removes what surrounds content: menus, banners and Prev/Next bars."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import islice

from turbohtml import Element, Node, Text

_NAVIGATION_ROLES = frozenset({"navigation", "search", "menu", "menubar", "dialog", "alertdialog", "contentinfo"})
_BOILERPLATE_NAME = re.compile(
    r"[ _-](?:breadcrumbs?|pagination|pager|prev-?next|cookies?-?(?:banner|notice|consent|bar)"
    r"|skip-?(?:link|to)|social-?share|share-?buttons|edit-?(?:this-?)?page|on-this-page|back-to-top)(?:$|[ _-])"
)
_CONTAINERS = ("div", "nav", "ul", "ol", "aside", "footer", "form", "dialog")
_PAGER_LABEL = re.compile(
    r"[«‹←< ]*(?:Prev|Previous|Next|PREV|PREVIOUS|NEXT)(?: (?i:page|post|article|chapter|section|topic|lesson))?"
    r"(?:[»›→> ]*$| ?:(?!:))|[«←](?!.*»)"
)
_PARTS_OF_CONTENT = ":is(li, td, dt, dd, h1, h2, h3, h4), :is(li, dt, dd, h1, h2, h3, h4) *"
_LONGEST_PAGER = 250
_MOST_PAGER_LINKS = 5
_MOST_PAGERS = 20
_DEEPEST_PAGER = 6
_SHORTEST_PROSE = 20
_FOLDED_ANSWER = (
    "[class*=answer i], [class*=faq i], [class*=accordion i], :is([class*=faq i], [class*=accordion i]) > *"
)

_ACCEPTS = re.compile(
    r"\W*(?:i |alle[sn]? |tout |j')?(?:accept|agree|allow|got it|ok\b|understand|akzeptier|zustimm|einverstanden|acept"
    r"|accett|aceit|akkoord|godkänn|принять|同意|承諾|接受)",
    re.I,
)
_ABOUT_CONSENT = re.compile(r"cookie|consent|gdpr|куки|クッキー", re.I)
_LONGEST_BUTTON = 40
_LONGEST_REQUEST = 20_000
_MOST_REQUESTS = 10
_DEEPEST_BUTTON = 8


def remove_navigation(root: Element, own: Collection[Node] = ()) -> None:
    """`own` holds text that no other page of the site has."""
    doomed = [element for element in root.iter_elements(_CONTAINERS) if _is_named_navigation(element)]
    holders = {holder for node in own for holder in (node, *node.ancestors)} if doomed else ()
    # A page with a title outside the box has content outside it too.
    page_length = len(root.text) if doomed and root.select_one("h1") is None else None
    for element in doomed:
        if element != root and element not in holders and not _holds_content(element, page_length):
            element.extract()


def remove_consent_requests(body: Element) -> None:
    """Known by a button that accepts, since their text can be longer and more like prose than the page's."""
    buttons = (
        each for each in body.select("button, a[role=button], a[class*=btn], a[class*=button]") if _accepts(each)
    )
    for button in list(islice(buttons, _MOST_REQUESTS)):
        request = None
        for box in islice(button.ancestors, _DEEPEST_BUTTON):
            if not isinstance(box, Element) or box == body or box.select_one("h1, main, article, pre") is not None:
                break
            is_named = bool(_ABOUT_CONSENT.search(f"{box.attr('id')} {box.attr('class')}"))
            if len(text := box.text) > _LONGEST_REQUEST or (not is_named and box.closest("main, article") is not None):
                continue
            if is_named or (request is None and len(text) > 2 * _LONGEST_BUTTON and _ABOUT_CONSENT.search(text)):
                request = box
        if request is not None and request.text.strip() != body.text.strip():
            request.extract()


def _accepts(button: Element) -> bool:
    label = button.text.strip()
    return len(label) <= _LONGEST_BUTTON and _ACCEPTS.match(label) is not None


def _is_named_navigation(element: Element) -> bool:
    if element.tag in ("nav", "dialog") or element.attr("role") in _NAVIGATION_ROLES:
        return True
    return _is_boilerplate_name(element.attr("class"))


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
        is_a_row_of_data = (
            table is not None and link.closest("tr:has(> td ~ td):is(tr + tr, thead + * > *)") is not None
        )
        if (bar == link and not _stands_alone(link)) or (
            is_a_row_of_data and bar.closest("td") is not None and len(bar.select("a")) < 2
        ):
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
    if _letters(table.text) > _LONGEST_PAGER or table.select_one("h1, pre, code, p") is not None:
        return False
    # A bar has its links side by side. One under the other, they are the rows of a table about them.
    return len({link.closest("tr") for link in links if _turns_the_page(link)}) == 1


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


def _holds_content(element: Element, page_length: int | None) -> bool:
    """A name is only a guess. Sentences outweigh it, unless they are a small dialog's or a notice's."""
    if element.select_one("h1, pre, main, article") is not None:
        return True
    text = element.text
    letters = _letters(text)
    if letters < _SHORTEST_PROSE or 2 * _letters("".join([link.text for link in element.iter_elements("a")])) > letters:
        return False
    is_the_page = page_length and 2 * len(text) > page_length and element.select_one("button, form") is None
    if is_the_page and element.matches("[role=dialog], dialog"):
        return True
    if element.matches("[role*=dialog], dialog, [role=contentinfo], [class*=cookie i], [class*=breadcrumb i]"):
        return False
    return element.matches(_FOLDED_ANSWER) or any(
        _letters(each.text) > 3 * _SHORTEST_PROSE for each in element.select("p")
    )
