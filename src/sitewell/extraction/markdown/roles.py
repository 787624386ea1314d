"""What an element means to the writer, judged by its tag and classes."""

import re
from enum import StrEnum, auto

from sitewell.extraction.markdown.alerts import alert_in
from sitewell.extraction.markdown.styled import sign_named


class Role(StrEnum):
    """Each value names the writer's method for it."""

    SKIP = auto()
    INLINE = auto()
    STYLED = auto()
    BLOCK = auto()
    PARAGRAPH = auto()
    HEADING = auto()
    LINK = auto()
    IMAGE = auto()
    ICON = auto()
    PLAYER = auto()
    BREAK = auto()
    RULE = auto()
    BOLD = auto()
    ITALIC = auto()
    STRUCK = auto()
    QUOTED = auto()
    SHIFTED = auto()
    CODE = auto()
    LISTING = auto()
    LINED_LISTING = auto()
    CODE_OR_LISTING = auto()
    LIST = auto()
    QUOTE = auto()
    ALERT = auto()
    TABLE = auto()
    TERM = auto()
    SIGNATURE = auto()
    FORMULA = auto()
    SCRIPT = auto()
    INPUT = auto()
    BUTTON = auto()


_TAGS = {
    Role.SKIP: "style template noscript canvas object select textarea datalist"
    " head title meta link map rp clipboard-copy noframes",
    Role.PARAGRAPH: "p",
    Role.BLOCK: "div section article main header footer nav aside address figure figcaption details dl dd li"
    " form fieldset center hgroup body html tr td th tbody thead tfoot caption search dialog",
    Role.HEADING: "h1 h2 h3 h4 h5 h6",
    Role.LINK: "a",
    Role.IMAGE: "img",
    Role.ICON: "svg ion-icon iconify-icon",
    Role.PLAYER: "iframe embed video audio lite-youtube",
    Role.BREAK: "br",
    Role.RULE: "hr",
    Role.BOLD: "strong b",
    Role.ITALIC: "em i var dfn cite",
    Role.STRUCK: "del s strike",
    Role.QUOTED: "q",
    Role.SHIFTED: "sup sub",
    Role.CODE: "code kbd samp tt",
    Role.LISTING: "pre xmp listing",
    Role.LIST: "ul ol menu dir",
    Role.QUOTE: "blockquote",
    Role.TABLE: "table",
    Role.TERM: "dt summary legend",
    Role.FORMULA: "math mjx-container",
    Role.SCRIPT: "script",
    Role.INPUT: "input",
    Role.BUTTON: "button",
}
_ROLE_OF_TAG = {tag: role for role, tags in _TAGS.items() for tag in tags.split()}

_UNSEEN = re.compile(
    r" (?:sr-only|visually-?hidden|screen-?reader-(?:text|only)|mathjax(?:_preview|_display|_chtml|_svg)?"
    r"|mw-editsection|linenos|linenodiv|lnt|line-numbers-wrapper|rouge-gutter"
    r"|copy-?(?:button|btn)|ttc|cm-gutters|crayon-nums)(?: |$)"
)
_FORMULA_CLASSES = frozenset({"math", "katex", "arithmatex", "mwe-math-element", "formulainl", "formuladsp"})
_LISTING_CLASSES = frozenset(
    {"fragment", "syntaxhighlighter", "crayon-pre", "cm-content", "codemirror-code", "blob-wrapper"}
)
_TITLE_CLASSES = frozenset(
    {"rubric", "sidebar-title", "topic-title", "sd-tab-label", "code-block-caption", "custom-block-title"}
)
_WHATEVER_THE_CLASS = (Role.SKIP, Role.HEADING, Role.FORMULA, Role.ICON)
_ICON = re.compile(r"icon|material-symbols|(?:^| )(?:fa[bsrl]?|bi|mdi|ti|la)(?:$|[ -])")
_ALERT_TAGS = ("div", "aside", "section", "p", "dl", "blockquote", "details", "table")


def role_of(tag: str, class_attribute: str | None) -> Role:
    role = _ROLE_OF_TAG.get(tag, Role.INLINE)
    if not class_attribute or role in _WHATEVER_THE_CLASS:
        return role
    lowered = class_attribute.lower()
    classes = frozenset(lowered.split())
    if _UNSEEN.search(f" {lowered}") and role is not Role.LISTING:
        return Role.SKIP
    if tag in ("span", "div", "img", "p") and not classes.isdisjoint(_FORMULA_CLASSES):
        return Role.FORMULA
    if tag in ("i", "span") and (_ICON.search(lowered) or sign_named(class_attribute)):
        return Role.ICON
    if tag == "div" and not classes.isdisjoint(_LISTING_CLASSES):
        return Role.LINED_LISTING
    if tag == "code" and "language-" in lowered:
        return Role.CODE_OR_LISTING
    if tag == "dt" and "sig" in classes:
        return Role.SIGNATURE
    if not classes.isdisjoint(_TITLE_CLASSES) or "codeblocktitle" in lowered:
        return Role.TERM
    if tag in _ALERT_TAGS and alert_in(lowered) and not (tag == "details" and "alert" in classes):
        return Role.ALERT
    return Role.STYLED if tag == "span" else role
