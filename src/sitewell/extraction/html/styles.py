"""The few things that a page's own style sheets say about what its text means. Linked sheets are never fetched."""

import re

from turbohtml import Document

_LONGEST_SHEETS = 100_000  # More is a framework, whose rules depend on the screen and on scripts.
_MOST_RULES = 100
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_PIECE = re.compile(r"([^{}]*+)([{}])")
_TELLING = re.compile(r"display\s*:\s*(?:none|(?:inline-)?flex)|line-through|white-space\s*:\s*pre", re.I)
_SIMPLE_SELECTOR = re.compile(r"(?:[a-z][a-z0-9]*)?([.#][A-Za-z][\w-]*)", re.A)
_NAME = re.compile(r"[.#][\w-]+")
_PROPERTIES = ("display", "text-decoration", "white-space")


def inline_simple_rules(document: Document) -> None:
    """Copies rules for one class or id into `style` attributes, unless another rule might overrule them."""
    sheets = "".join([sheet.text for sheet in document.select("style:not([media*=print], noscript *)")])
    if len(sheets) > _LONGEST_SHEETS or not _TELLING.search(sheets):
        return
    simple: list[tuple[str, str, str]] = []
    disputes: dict[tuple[str, str], int] = {}
    for selectors, declarations, is_conditional in _rules(sheets):
        properties = [name for name in _PROPERTIES if name in declarations]
        for selector in map(str.strip, selectors.split(",")) if properties else ():
            for name in _NAME.findall(selector.rpartition(" ")[2]):
                disputes.update({(name, each): disputes.get((name, each), 0) + 1 for each in properties})
            if not is_conditional and (plain := _SIMPLE_SELECTOR.fullmatch(selector)):
                simple += [(selector, plain[1], declarations)] if _TELLING.search(declarations) else []
    for selector, name, declarations in simple[:_MOST_RULES]:
        if any(disputes.get((name, each), 0) > 1 for each in _PROPERTIES):
            continue
        for element in document.select(selector):
            own = element.attr("style") or ""
            if not any(each in own and each in declarations for each in _PROPERTIES):
                element.attrs["style"] = f"{' '.join(declarations[:500].split())};{own}"


def _rules(sheets: str) -> list[tuple[str, str, bool]]:
    """Selectors, declarations, and whether the rule stands within another, such as `@media`."""
    rules = []
    opened: list[str] = []
    for text, brace in _PIECE.findall(_COMMENT.sub("", sheets) + "}"):
        if brace == "{":
            opened.append(text.rpartition(";")[2])
        elif opened:
            rules.append((opened.pop(), text, bool(opened)))
    return rules
