"""Removes what no reader can see. What a click unfolds stays."""

import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import islice

from turbohtml import Element, Text

_MAYBE_HIDDEN = (
    "[hidden], [aria-hidden=true], [style]:is([style*=none i], [style*=hidden i], [style*='-999']),"
    " [class]:is([class*=hid], [class*=d-none], [class*=invisible])"
)
_HIDING_STYLE = re.compile(
    r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top|text-indent)\s*:\s*-999\d)", re.I
)
_HIDING_CLASSES = frozenset(
    {"hidden", "hide", "d-none", "is-hidden", "u-hidden", "uk-hidden", "ng-hide", "tw-hidden", "invisible"}
    | {"w-hidden", "w-condition-invisible"}
)
# Shown again on a wider screen or in some state, as in `hidden md:block` and `d-none d-lg-flex`.
_SHOWING_CLASS = re.compile(
    r":!?(?:tw-)?(?:block|flex|grid|inline|table|contents|visible)|\bd-(?:sm|md|lg|x+l)-(?!none)"
)
SPOKEN_ONLY = "[class*=sr-only], [class*=visually-hidden], [class*=visuallyhidden], [class*=screen-reader]"

_FOLDED_NAME = re.compile(
    r"accordion|collaps|answer|faq|tab-?pane|tabbed|tab[-_]*content|spoiler|expand|toggle|fold"
    r"|(?:read|show|see|view)[-_]?(?:more|all)|\bmore\b"
    r"|\bwow\b|animat|reveal|fade-?in",  # These come into sight as the reader scrolls.
    re.I,
)
_FOLDED = (
    "[role=tabpanel], [role=region], [hidden=until-found], [x-show], [x-collapse], [v-show], [data-state], dd,"
    " [data-tab], [data-tab-content], [data-panel], [data-pane], [data-aos]"
)
_POINTERS = ("aria-controls", "data-target", "data-bs-target", "data-toggle", "data-tab", "onclick", "href")
_POINTING = ", ".join([f"[{name}]" for name in _POINTERS[:-1]] + ["a[href^='#']", "a[href^='javascript:']"])
_CLICKABLE = (
    "button, summary, label[for], [onclick], [role=button], [aria-expanded], [data-toggle], [data-bs-toggle],"
    " a[href='#'], a[href^='javascript:'], [class*=toggle i], [class*=question i], [class*=trigger i],"
    " [class*=cursor-pointer]"
)
_HEADINGS = ("h2", "h3", "h4", "h5", "h6", "dt")
_SHOWS_MORE = re.compile(
    r"\b(?:more|all|full|expand|show|mehr|alle|weiter\w*|plus|tou[st]|suite|más|tod[oa]s?|mais|altro|tutt[ei]|meer)\b"
    r"|ещё|все|もっと|すべて|続き|更多|全部|展开|더\s?보기",
    re.I,
)
_QUESTION_MARKS = ("?", "？", "؟")
_TOKEN = re.compile(r"[\w-]+")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_SIGN = re.compile(r"[\w✓✔✅☑✗✘✕✖❌×★☆$€£¥%+−–—-]")
_LONGEST_LABEL = 200
_SHORTEST_HIDDEN_PAGE = 200
_LEVELS_TO_A_BUTTON = 3
_DEEPEST = 100


def remove_unseen(root: Element) -> None:
    page = _Page(root)
    for box in root.select("nav"):  # Webflow makes every dropdown a `nav`.
        if _is_an_answer(box):
            _unfold(box)
    unseen: set[Element] = set()
    for element in root.select(_MAYBE_HIDDEN):
        is_hidden = _is_hidden(element)
        if not is_hidden and element.attr("aria-hidden") != "true":
            continue
        if unseen and not unseen.isdisjoint(islice(element.ancestors, _DEEPEST)):
            continue
        if not page.can_be_shown(element) if is_hidden else page.is_ornament(element):
            unseen.add(element)
        elif is_hidden and _is_an_answer(element):
            _unfold(element)
    for element in unseen:
        if element.tag in ("td", "th"):
            element.clear()  # Or the cells after it would move to other columns.
        else:
            element.extract()


def _is_an_answer(element: Element) -> bool:
    label = _neighbour(element, -1)
    if label is None or not 0 < len(words := label.text.strip()) <= _LONGEST_LABEL:
        return False
    is_asked = words.endswith(_QUESTION_MARKS) or label.tag in _HEADINGS or label.select_one("h2, h3, h4") is not None
    return is_asked and 2 * sum(len(link.text) for link in element.iter_elements("a")) < len(element.text)


def _unfold(answer: Element) -> None:
    """So that nothing later takes it for a menu or a dialog that is closed."""
    answer.tag = "div" if answer.tag == "nav" else answer.tag
    for name in ("hidden", "aria-hidden", "style"):
        answer.attrs.pop(name, None)
    if _has_hiding_class(answer.attr("class")) or "dropdown" in (answer.attr("class") or ""):
        del answer.attrs["class"]
    answer.add_class("accordion")


def _is_hidden(element: Element) -> bool:
    if element.attr("hidden") is not None or _HIDING_STYLE.search(element.attr("style") or ""):
        return True
    # In a listing, such a class names a token or a line that the highlighter folds.
    return _has_hiding_class(element.attr("class")) and element.closest("pre") is None


@lru_cache(maxsize=4096)
def _has_hiding_class(classes: str | None) -> bool:
    return bool(classes and not _HIDING_CLASSES.isdisjoint(classes.split()) and not _SHOWING_CLASS.search(classes))


class _Page:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._texts: dict[Element, Counter[str]] = {}
        self._lengths: dict[Element, int] = {}
        self._offers: dict[Element, bool] = {}

    def can_be_shown(self, element: Element) -> bool:
        text = element.text
        if not text.strip():
            return element.select_one("img, math, iframe, video") is not None and self._is_folded(element)
        if element.select_one("math") is not None:
            return True
        if element.tag in ("a", "i", "svg", "button", "label"):
            return False
        # Some pages hide everything until their script has run.
        if len(text) > _SHORTEST_HIDDEN_PAGE:
            if 2 * len(text) > self._length_of(self._root) or element.select_one("h1") is not None:
                return True
            if (main := element.closest("main")) is not None and 2 * len(text) > self._length_of(main):
                return True
        return element.select_one("main, pre") is not None or self._is_folded(element)

    def is_ornament(self, element: Element) -> bool:
        """`aria-hidden` hides nothing from the eye. It marks ornaments, and copies of what a screen reader gets."""
        text, parent = element.text.strip(), element.parent
        if not text or element.tag in ("td", "th") or not isinstance(parent, Element):
            return False
        if not _SIGN.search(text):
            return True
        if parent not in self._texts:
            spoken = [each for each in parent if type(each) is Element and each.attr("aria-hidden") != "true"]
            self._texts[parent] = Counter(_letters(each.text) for each in spoken)
        if not (letters := _letters(text)) or not self._texts[parent][letters]:
            return False
        for twin in (_neighbour(element, -1), _neighbour(element, 1)):
            if twin is not None and twin.matches(SPOKEN_ONLY):
                del twin.attrs["class"]  # It is the one that is left.
        return True

    def _is_folded(self, element: Element) -> bool:
        if element.matches(_FOLDED) or element.attr("id") in self._pointed_at:
            return True
        if _FOLDED_NAME.search(element.attr("class") or ""):
            return True
        return self._follows_its_question(element) or self._has_a_button_for_more(element)

    def _follows_its_question(self, element: Element) -> bool:
        label = _neighbour(element, -1)
        if label is None or element.tag == "span" or not 0 < len(words := label.text.strip()) <= _LONGEST_LABEL:
            return False
        if words.endswith(_QUESTION_MARKS):
            return True
        if label.tag != "form" and (label.matches(_CLICKABLE) or label.select_one(_CLICKABLE) is not None):
            return True
        is_a_pair = label.matches(":first-child") and element.matches(":last-child")
        return label.tag in _HEADINGS and (is_a_pair or self._headed_boxes > 1)

    def _has_a_button_for_more(self, element: Element) -> bool:
        """Only the rest of a list, a table or a paragraph lies further from its button than the next element."""
        if _asks_for_more(_neighbour(element, 1)):
            return True
        holder = element.parent if element.tag in ("tr", "tbody", "li", "span") else None
        for _ in range(_LEVELS_TO_A_BUTTON):
            if not isinstance(holder, Element) or holder == self._root:
                break
            if holder not in self._offers:
                near = (_neighbour(holder, 1), _neighbour(holder, -1), holder.select_one(":scope > :last-child"))
                self._offers[holder] = any(map(_asks_for_more, near))
            if self._offers[holder]:
                return True
            holder = holder.parent
        return False

    def _length_of(self, holder: Element) -> int:
        if holder not in self._lengths:
            unread = sum(len(each.text) for each in holder.iter_elements(("script", "style")))
            self._lengths[holder] = len(holder.text) - unread
        return self._lengths[holder]

    @cached_property
    def _pointed_at(self) -> set[str]:
        values = [each.attr(name) or "" for each in self._root.select(_POINTING) for name in _POINTERS]
        return {*_TOKEN.findall(" ".join(values)), *" ".join(values).split()}

    @cached_property
    def _headed_boxes(self) -> int:
        """Headings with nothing but a hidden box under them. Several are an accordion, whatever runs it."""
        boxes = [_neighbour(heading, 1) for heading in self._root.iter_elements(_HEADINGS)]
        return sum(box is not None and _is_hidden(box) for box in boxes)


def _asks_for_more(element: Element | None) -> bool:
    if element is None or len(words := element.text.strip()) > _LONGEST_LABEL // 4 or not _SHOWS_MORE.search(words):
        return False
    return element.matches(_CLICKABLE) or element.select_one(_CLICKABLE) is not None


def _neighbour(element: Element, step: int) -> Element | None:
    """The element before or after it, if no words stand between."""
    for node in islice(element.next_siblings if step > 0 else element.previous_siblings, 8):
        if type(node) is Element and node.tag not in ("br", "script", "input"):
            return node
        if type(node) is Text and not node.data.isspace():
            break
    return None


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text[:2_000])
